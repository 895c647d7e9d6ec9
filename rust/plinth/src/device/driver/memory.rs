//! The driver's calls that allocate, free, copy and fill memory.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr;

use cudarc::driver::sys::{self, CUpointer_attribute as Attribute};

use super::{Context, Handle, Queue};
use crate::Result;

/// A stream-ordered pool of device memory. It is Plinth's own, so its settings touch no other library.
pub(in crate::device) struct Pool {
    context: &'static Context,
    handle: Handle<sys::CUmemPoolHandle_st>,
}

impl Pool {
    /// A pool that holds on to up to `retained_bytes` of freed memory.
    pub fn new(context: &'static Context, mut retained_bytes: u64) -> Result<Self> {
        let properties = sys::CUmemPoolProps {
            allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
            location: sys::CUmemLocation {
                type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                id: context.card.ordinal as i32,
            },
            win32SecurityAttributes: ptr::null_mut(),
            reserved: [0; 64],
        };
        let handle = context.spare_pools.take_or_make(|handle| {
            // SAFETY: the call writes only to `handle`.
            context.call("create a memory pool", || unsafe { sys::cuMemPoolCreate(handle, &properties) })
        })?;
        let pool = Self { context, handle };
        let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        // SAFETY: this attribute is a 64-bit integer.
        context.call("set up a memory pool", || unsafe {
            sys::cuMemPoolSetAttribute(handle.0, threshold, ptr::from_mut(&mut retained_bytes).cast())
        })?;
        Ok(pool)
    }

    /// Gives all its memory back to the card. The driver does so only for frees that the host has seen finish, and
    /// those may be on any stream.
    fn empty(&self) -> Result<()> {
        self.context.synchronize()?;
        // SAFETY: the pool is alive.
        self.context.call("empty a memory pool", || unsafe { sys::cuMemPoolTrimTo(self.handle.0, 0) })
    }

    /// Memory that `queue` may use from this point in its work on.
    pub fn allocate(&self, queue: &Queue, len: u64) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the pool and the stream are alive, and the call writes only to `address`.
        self.context.call("allocate device memory", || unsafe {
            sys::cuMemAllocFromPoolAsync(&mut address, len as usize, self.handle.0, queue.handle.0)
        })?;
        Ok(address)
    }

    /// # Safety
    ///
    /// `address` must come from [`Self::allocate`], and `queue` must be ordered after every use of it.
    pub unsafe fn free(&self, queue: &Queue, address: u64) -> Result<()> {
        // SAFETY: the caller vouches for it.
        self.context.call("free device memory", || unsafe { sys::cuMemFreeAsync(address, queue.handle.0) })
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // This fails only on a lost device, whose memory is gone anyway.
        let _ = self.empty();
        self.context.spare_pools.keep(self.handle);
    }
}

impl Context {
    /// Device memory in an allocation of its own, whose bounds a sanitizer knows.
    pub fn allocate_exact(&self, len: u64) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the call writes only to `address`.
        self.call("allocate device memory", || unsafe { sys::cuMemAlloc_v2(&mut address, len as usize) })?;
        Ok(address)
    }

    /// # Safety
    ///
    /// `address` must come from [`Self::allocate_exact`], and every use of it must be over.
    pub unsafe fn free_exact(&self, address: u64) -> Result<()> {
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

    /// Pins memory that is already mapped. Unlike that of [`Self::allocate_pinned`], it can be unpinned and stay mapped.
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
