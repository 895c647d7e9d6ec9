//! The driver's functions, from `libcuda.so.1`, with cudarc's types.
//!
//! cudarc would try `libcuda.so` first, which in an image with the toolkit is a stub that only the linker should see.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{c_char, c_int, c_uchar, c_uint, c_void};

pub(super) use cudarc::driver::sys::*;
use libloading::Library;
use once_cell::sync::Lazy;

// SAFETY: the driver's library may be loaded at any time.
static LIBRARY: Lazy<Option<Library>> = Lazy::new(|| unsafe { Library::new("libcuda.so.1") }.ok());

pub(super) fn is_installed() -> bool {
    LIBRARY.is_some()
}

/// Each is as unsafe as the driver's own, and is checked to have the type that cudarc declares for CUDA 12.0.
macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*);)+) => {$(
        const _: unsafe fn($($type),*) -> CUresult = cudarc::driver::sys::$name;

        pub(super) unsafe fn $name($($argument: $type),*) -> CUresult {
            static FOUND: Lazy<Option<unsafe extern "C" fn($($type),*) -> CUresult>> = Lazy::new(|| {
                // SAFETY: that is the symbol's type, and the library is never unloaded.
                unsafe { LIBRARY.as_ref()?.get(stringify!($name)).ok().map(|symbol| *symbol) }
            });
            // SAFETY: the caller vouches for it.
            FOUND.map_or(CUresult::CUDA_ERROR_NOT_FOUND, |function| unsafe { function($($argument),*) })
        }
    )+};
}

functions! {
    cuCtxPopCurrent_v2(pctx: *mut CUcontext);
    cuCtxPushCurrent_v2(ctx: CUcontext);
    cuCtxSynchronize();
    cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    cuDeviceGetAttribute(pi: *mut c_int, attrib: CUdevice_attribute, dev: CUdevice);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGetName(name: *mut c_char, len: c_int, dev: CUdevice);
    cuDeviceGetUuid_v2(uuid: *mut CUuuid, dev: CUdevice);
    cuDevicePrimaryCtxRetain(pctx: *mut CUcontext, dev: CUdevice);
    cuDeviceTotalMem_v2(bytes: *mut usize, dev: CUdevice);
    cuDriverGetVersion(driver_version: *mut c_int);
    cuEventCreate(event: *mut CUevent, flags: c_uint);
    cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
    cuEventQuery(event: CUevent);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventSynchronize(event: CUevent);
    cuGetErrorName(error: CUresult, str: *mut *const c_char);
    cuInit(flags: c_uint);
    cuLaunchKernel(
        f: CUfunction, grid_dim_x: c_uint, grid_dim_y: c_uint, grid_dim_z: c_uint, block_dim_x: c_uint,
        block_dim_y: c_uint, block_dim_z: c_uint, shared_mem_bytes: c_uint, stream: CUstream,
        kernel_params: *mut *mut c_void, extra: *mut *mut c_void
    );
    cuMemAlloc_v2(dptr: *mut CUdeviceptr, bytesize: usize);
    cuMemFreeHost(p: *mut c_void);
    cuMemFree_v2(dptr: CUdeviceptr);
    cuMemHostAlloc(pp: *mut *mut c_void, bytesize: usize, flags: c_uint);
    cuMemHostRegister_v2(p: *mut c_void, bytesize: usize, flags: c_uint);
    cuMemHostUnregister(p: *mut c_void);
    cuMemcpyDtoDAsync_v2(dst_device: CUdeviceptr, src_device: CUdeviceptr, byte_count: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(dst_host: *mut c_void, src_device: CUdeviceptr, byte_count: usize, stream: CUstream);
    cuMemcpyHtoDAsync_v2(dst_device: CUdeviceptr, src_host: *const c_void, byte_count: usize, stream: CUstream);
    cuMemsetD8Async(dst_device: CUdeviceptr, uc: c_uchar, n: usize, stream: CUstream);
    cuModuleGetFunction(hfunc: *mut CUfunction, hmod: CUmodule, name: *const c_char);
    cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(
        num_blocks: *mut c_int, func: CUfunction, block_size: c_int, dynamic_smem_size: usize
    );
    cuPointerGetAttributes(
        num_attributes: c_uint, attributes: *mut CUpointer_attribute, data: *mut *mut c_void, ptr: CUdeviceptr
    );
    cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    cuStreamSynchronize(stream: CUstream);
    cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
}
