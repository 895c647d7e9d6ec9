//! Devices and streams.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr;

use plinth::{Device, Result, Stream};

use super::pointers::{open, permanent, store, text};
use super::{PlinthHandle, boundary, sized};
use crate::arguments::nth;
use crate::handles::get;
use crate::status::PlinthStatus;

/// A GPU or the CPU, with its memory pools.
pub type PlinthDevice = PlinthHandle;

/// A device's queue of work. Queued work keeps its buffers alive, and use of a buffer on another stream waits for it.
/// On the CPU each call does its work before it returns.
pub type PlinthStream = PlinthHandle;

/// A device that this machine has. Its strings last as long as the process.
#[repr(C)]
pub struct PlinthDeviceInfo {
    pub size: usize,
    /// What to ask for to open it.
    pub choice: *const c_char,
    /// Its name for people.
    pub name: *const c_char,
    /// Why it cannot be used, or null if it can.
    pub problem: *const c_char,
    /// A GPU's memory, or 0.
    pub memory_bytes: u64,
}

/// How to open a device.
#[derive(Default)]
#[repr(C)]
pub struct PlinthDeviceOptions {
    pub size: usize,
    /// "cpu", "cuda", "cuda:N", or "auto" or null for the first GPU that works, or else the CPU.
    pub choice: *const c_char,
    /// For runs under compute-sanitizer: gives every GPU buffer its own allocation of exact size, so that it sees
    /// overruns, and calls the driver from one thread at a time, so that it can follow. This is slow.
    pub checking: bool,
    /// The most bytes that the device's buffers may hold at once, or 0 for no limit.
    pub memory_limit: u64,
    /// The most pinned host memory that a GPU may hold: at least 64 KiB, or 0 for 4 GiB.
    pub pinned_limit: u64,
}

/// An open device. Its strings last as long as the process.
#[repr(C)]
pub struct PlinthDeviceState {
    pub size: usize,
    /// Which device was opened: "cpu" or "cuda:N".
    pub choice: *const c_char,
    /// Its name for people.
    pub name: *const c_char,
    /// Why "auto" took the CPU, or null if it did not.
    pub fallback_reason: *const c_char,
    /// Whether work runs on a GPU.
    pub is_gpu: bool,
    /// Bytes in device buffers now, scratch included and wrapped memory left out.
    pub live_bytes: u64,
    /// The most that `live_bytes` has been.
    pub peak_bytes: u64,
    /// Bytes of pinned host memory that the device holds, in use or kept for the next transfer.
    pub pinned_bytes: u64,
}

/// Counts the list of devices: every GPU and then the CPU. Where no GPU is found, one entry says why.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_device_list_count(count: Option<&mut MaybeUninit<usize>>) -> PlinthStatus {
    boundary(|| store(count, "count", || Ok(plinth::devices().len())))
}

/// Describes one entry of the list of devices, without opening it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_device_list_entry(index: usize, info: *mut PlinthDeviceInfo) -> PlinthStatus {
    boundary(|| {
        let device = nth(&plinth::devices(), index, "device")?.clone();
        let entry = PlinthDeviceInfo {
            size: 0,
            choice: permanent(&device.choice.to_string()),
            name: permanent(&device.name),
            problem: device.problem.as_deref().map_or(ptr::null(), permanent),
            memory_bytes: device.memory_bytes.unwrap_or(0),
        };
        // SAFETY: the header's rules.
        unsafe { sized::write(info, "info", entry) }
    })
}

/// Opens a device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_device_open(
    options: *const PlinthDeviceOptions,
    device: Option<&mut MaybeUninit<PlinthDevice>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| open(device, "device", || unsafe { open_device(&sized::read_or_default(options, "options")?) }))
}

/// # Safety
///
/// The choice must be null or a C string.
unsafe fn open_device(options: &PlinthDeviceOptions) -> Result<Device> {
    let mut builder = Device::builder().checking(options.checking);
    if !options.choice.is_null() {
        // SAFETY: the caller vouches for it.
        builder = builder.choice(unsafe { text(options.choice, "choice")? }.parse()?);
    }
    if options.memory_limit != 0 {
        builder = builder.memory_limit(options.memory_limit);
    }
    if options.pinned_limit != 0 {
        builder = builder.pinned_limit(options.pinned_limit);
    }
    builder.open()
}

/// Says which device this is, and how much memory is in use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_device_describe(device: PlinthDevice, state: *mut PlinthDeviceState) -> PlinthStatus {
    boundary(|| {
        let device = get::<Device>(device)?;
        let counts = device.memory_use();
        let now = PlinthDeviceState {
            size: 0,
            choice: permanent(&device.choice().to_string()),
            name: permanent(&device.name()),
            fallback_reason: device.fallback_reason().map_or(ptr::null(), permanent),
            is_gpu: device.is_gpu(),
            live_bytes: counts.live_bytes,
            peak_bytes: counts.peak_bytes,
            pinned_bytes: counts.pinned_bytes,
        };
        // SAFETY: the header's rules.
        unsafe { sized::write(state, "state", now) }
    })
}

/// Makes a stream.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_stream_new(
    device: PlinthDevice,
    stream: Option<&mut MaybeUninit<PlinthStream>>,
) -> PlinthStatus {
    boundary(|| open(stream, "stream", || get::<Device>(device)?.new_stream()))
}

/// Uses the caller's `CUstream` or `cudaStream_t`, which may not be a default stream. It must belong to this GPU's
/// primary context, and outlive the result and its readers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_stream_wrap(
    device: PlinthDevice,
    cuda_stream: u64,
    stream: Option<&mut MaybeUninit<PlinthStream>>,
) -> PlinthStatus {
    // SAFETY: the caller vouches for the stream.
    boundary(|| open(stream, "stream", || unsafe { get::<Device>(device)?.wrap_stream(cuda_stream) }))
}

/// Gives the `CUstream`, for ordering the caller's own kernels with Plinth's, or 0 on the CPU.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_stream_cuda_handle(
    stream: PlinthStream,
    cuda_stream: Option<&mut MaybeUninit<u64>>,
) -> PlinthStatus {
    boundary(|| store(cuda_stream, "cuda_stream", || Ok(get::<Stream>(stream)?.cuda_handle().unwrap_or(0))))
}

/// Waits for all the work queued so far.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_stream_synchronize(stream: PlinthStream) -> PlinthStatus {
    boundary(|| get::<Stream>(stream)?.synchronize())
}
