//! The driver's calls that allocate, free, copy and fill memory.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr;

use super::sys::{self, CUpointer_attribute as Attribute};

use super::{Context, Queue};
use crate::Result;

impl Context {
    /// Device memory. This is slow, and freeing it waits for all the card's work.
    pub fn allocate(&self, len: u64) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the call writes only to `address`.
        self.call("allocate device memory", || unsafe { sys::cuMemAlloc_v2(&mut address, len as usize) })?;
        Ok(address)
    }

    /// # Safety
    ///
    /// `address` must come from [`Self::allocate`], and every use of it must be over.
    pub unsafe fn free(&self, address: u64) -> Result<()> {
        // SAFETY: the caller vouches for it.
        self.call("free device memory", || unsafe { sys::cuMemFree_v2(address) })
    }

    /// Page-locked host memory, which every card can copy to and from at full speed.
    pub fn allocate_pinned(&self, len: u64) -> Result<u64> {
        let mut address = ptr::null_mut();
        // SAFETY: the call writes only to `address`.
        self.call("allocate pinned memory", || unsafe {
            sys::cuMemHostAlloc(&mut address, len as usize, sys::CU_MEMHOSTALLOC_PORTABLE)
        })?;
        Ok(address as u64)
    }

    /// # Safety
    ///
    /// `address` must come from [`Self::allocate_pinned`], and every use of it must be over.
    pub unsafe fn free_pinned(&self, address: u64) -> Result<()> {
        // SAFETY: the caller vouches for it.
        self.call("free pinned memory", || unsafe { sys::cuMemFreeHost(address as *mut c_void) })
    }

    /// Pins memory that is already mapped. Unlike that of [`Self::allocate_pinned`], it can be unpinned and stay
    /// mapped.
    ///
    /// # Safety
    ///
    /// The bytes must be whole pages, which stay mapped until [`Self::unregister`].
    pub unsafe fn register(&self, address: u64, len: u64) -> Result<()> {
        // SAFETY: the caller vouches for it.
        self.call("pin host memory", || unsafe {
            sys::cuMemHostRegister_v2(address as *mut c_void, len as usize, sys::CU_MEMHOSTREGISTER_PORTABLE)
        })
    }

    /// # Safety
    ///
    /// `address` must have been given to [`Self::register`], and every copy that uses it must be over.
    pub unsafe fn unregister(&self, address: u64) -> Result<()> {
        // SAFETY: the caller vouches for it.
        self.call("unpin host memory", || unsafe { sys::cuMemHostUnregister(address as *mut c_void) })
    }

    /// The allocation on this card that holds `address`, if there is one.
    pub fn allocation_around(&self, address: u64) -> Result<Option<Range<u64>>> {
        let (mut memory_type, mut ordinal, mut start, mut len) = (0u32, 0u32, 0u64, 0u64);
        let mut attributes = [
            Attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
            Attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
            Attribute::CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
            Attribute::CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        ];
        let mut answers: [*mut c_void; 4] =
            [(&raw mut memory_type).cast(), (&raw mut ordinal).cast(), (&raw mut start).cast(), (&raw mut len).cast()];
        // SAFETY: each answer has its attribute's type. The driver takes any address, and does not read from it.
        self.call("look up an address", || unsafe {
            sys::cuPointerGetAttributes(4, attributes.as_mut_ptr(), answers.as_mut_ptr(), address)
        })?;
        let is_here = memory_type == sys::CUmemorytype::CU_MEMORYTYPE_DEVICE as u32 && ordinal == self.card.ordinal;
        Ok(is_here.then_some(start..start + len))
    }
}

/// Where a copy's two ends lie. The host's end is pinned.
#[derive(Clone, Copy)]
pub(in crate::device) enum Route {
    ToDevice,
    ToHost,
    OnDevice,
}

impl Queue {
    /// # Safety
    ///
    /// Both ends must hold `len` bytes, lie where `route` says, and outlive the copy.
    pub unsafe fn copy(&self, route: Route, from: u64, to: u64, len: u64) -> Result<()> {
        let (len, stream) = (len as usize, self.handle.0);
        // SAFETY: the caller vouches for it.
        self.context.call("copy memory", || unsafe {
            match route {
                Route::ToDevice => sys::cuMemcpyHtoDAsync_v2(to, from as *const c_void, len, stream),
                Route::ToHost => sys::cuMemcpyDtoHAsync_v2(to as *mut c_void, from, len, stream),
                Route::OnDevice => sys::cuMemcpyDtoDAsync_v2(to, from, len, stream),
            }
        })
    }

    /// # Safety
    ///
    /// `address` must hold `len` bytes of device memory that outlive the work.
    pub unsafe fn zero(&self, address: u64, len: u64) -> Result<()> {
        // SAFETY: the caller vouches for it.
        self.context.call("zero memory", || unsafe { sys::cuMemsetD8Async(address, 0, len as usize, self.handle.0) })
    }
}
