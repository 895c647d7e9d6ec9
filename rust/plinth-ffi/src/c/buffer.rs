//! Device and host buffers, and copies between them.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use plinth::{Buffer, Device, HostBuffer, Stream};

use super::callbacks::{Owner, PlinthRelease};
use super::device::{PlinthDevice, PlinthStream};
use super::pointers::open;
use super::{PlinthHandle, boundary, sized};
use crate::arguments::{host_memory, range};
use crate::handles::get;
use crate::status::PlinthStatus;

/// Bytes in a device's memory. They are freed when every slice and column that shares them is closed, and the last
/// queued use is over.
pub type PlinthDeviceBuffer = PlinthHandle;

/// Bytes in the host's memory, shared in the same way.
pub type PlinthHostBuffer = PlinthHandle;

/// Where a device buffer lies.
#[repr(C)]
pub struct PlinthDeviceBufferInfo {
    pub size: usize,
    /// A device pointer on a GPU, a host pointer on the CPU.
    pub address: u64,
    pub length: u64,
}

/// Where a host buffer lies.
#[repr(C)]
pub struct PlinthHostBufferInfo {
    pub size: usize,
    /// Whether a GPU copies to and from it directly, without blocking the caller.
    pub is_pinned: bool,
    pub is_read_only: bool,
    /// Call plinth_host_buffer_wait() before using the bytes.
    pub data: *mut c_void,
    pub length: u64,
}

/// Allocates device memory of unspecified content, aligned for any value.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_device_buffer_allocate(
    stream: PlinthStream,
    length: u64,
    buffer: Option<&mut MaybeUninit<PlinthDeviceBuffer>>,
) -> PlinthStatus {
    boundary(|| open(buffer, "buffer", || get::<Stream>(stream)?.allocate(length)))
}

/// Uses device memory that the caller already has; on the CPU that is host memory. Plinth's uses of it come after the
/// work queued on the stream so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_device_buffer_wrap(
    stream: PlinthStream,
    address: u64,
    length: u64,
    release: PlinthRelease,
    context: *mut c_void,
    buffer: Option<&mut MaybeUninit<PlinthDeviceBuffer>>,
) -> PlinthStatus {
    let owner = Owner::new(release, context);
    // SAFETY: the caller keeps the memory valid until its release.
    boundary(|| open(buffer, "buffer", || unsafe { get::<Stream>(stream)?.wrap(address, length, owner) }))
}

/// Gives some of the bytes, not copied.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_device_buffer_slice(
    buffer: PlinthDeviceBuffer,
    offset: u64,
    length: u64,
    slice: Option<&mut MaybeUninit<PlinthDeviceBuffer>>,
) -> PlinthStatus {
    boundary(|| open(slice, "slice", || get::<Buffer>(buffer)?.slice(range(offset, length))))
}

/// Says where the bytes lie.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_device_buffer_describe(
    buffer: PlinthDeviceBuffer,
    info: *mut PlinthDeviceBufferInfo,
) -> PlinthStatus {
    boundary(|| {
        let buffer = get::<Buffer>(buffer)?;
        let place = PlinthDeviceBufferInfo { size: 0, address: buffer.address(), length: buffer.len() };
        // SAFETY: the header's rules.
        unsafe { sized::write(info, "info", place) }
    })
}

/// Allocates host memory of unspecified content. A GPU's is pinned.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_host_buffer_allocate(
    device: PlinthDevice,
    length: u64,
    buffer: Option<&mut MaybeUninit<PlinthHostBuffer>>,
) -> PlinthStatus {
    boundary(|| open(buffer, "buffer", || get::<Device>(device)?.allocate_host(length)))
}

/// Uses the caller's host memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_host_buffer_wrap(
    data: *mut c_void,
    length: u64,
    release: PlinthRelease,
    context: *mut c_void,
    buffer: Option<&mut MaybeUninit<PlinthHostBuffer>>,
) -> PlinthStatus {
    let owner = Owner::new(release, context);
    // SAFETY: the caller keeps the memory valid until its release.
    boundary(|| open(buffer, "buffer", || unsafe { host_memory(data as u64, length, false, owner) }))
}

/// Uses host memory that Plinth must not write to, such as a mapped file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_host_buffer_wrap_read_only(
    data: *const c_void,
    length: u64,
    release: PlinthRelease,
    context: *mut c_void,
    buffer: Option<&mut MaybeUninit<PlinthHostBuffer>>,
) -> PlinthStatus {
    let owner = Owner::new(release, context);
    // SAFETY: the caller keeps the memory valid until its release.
    boundary(|| open(buffer, "buffer", || unsafe { host_memory(data as u64, length, true, owner) }))
}

/// Gives some of the bytes, not copied.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_host_buffer_slice(
    buffer: PlinthHostBuffer,
    offset: u64,
    length: u64,
    slice: Option<&mut MaybeUninit<PlinthHostBuffer>>,
) -> PlinthStatus {
    boundary(|| open(slice, "slice", || get::<HostBuffer>(buffer)?.slice(range(offset, length))))
}

/// Says where the bytes lie.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_host_buffer_describe(
    buffer: PlinthHostBuffer,
    info: *mut PlinthHostBufferInfo,
) -> PlinthStatus {
    boundary(|| {
        let buffer = get::<HostBuffer>(buffer)?;
        let place = PlinthHostBufferInfo {
            size: 0,
            is_pinned: buffer.is_pinned(),
            is_read_only: buffer.is_read_only(),
            data: buffer.address() as *mut c_void,
            length: buffer.len(),
        };
        // SAFETY: the header's rules.
        unsafe { sized::write(info, "info", place) }
    })
}

/// Waits for the queued copies to and from a host buffer.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_host_buffer_wait(buffer: PlinthHostBuffer) -> PlinthStatus {
    boundary(|| get::<HostBuffer>(buffer)?.wait())
}

/// Copies host bytes to a device buffer of the same length. From pinned memory the copy is only queued; other memory
/// may be changed as soon as this returns.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_copy_to_device(
    stream: PlinthStream,
    from: PlinthHostBuffer,
    to: PlinthDeviceBuffer,
) -> PlinthStatus {
    boundary(|| get::<Stream>(stream)?.upload(&*get(from)?, &*get(to)?))
}

/// Copies device bytes to a host buffer of the same length. To pinned memory the copy is only queued; other memory is
/// filled when this returns.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_copy_to_host(
    stream: PlinthStream,
    from: PlinthDeviceBuffer,
    to: PlinthHostBuffer,
) -> PlinthStatus {
    boundary(|| get::<Stream>(stream)?.download(&*get(from)?, &*get(to)?))
}

/// Queues a copy between two device buffers of the same length, which must not overlap.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_copy_on_device(
    stream: PlinthStream,
    from: PlinthDeviceBuffer,
    to: PlinthDeviceBuffer,
) -> PlinthStatus {
    boundary(|| get::<Stream>(stream)?.copy(&*get(from)?, &*get(to)?))
}
