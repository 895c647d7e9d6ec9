//! The structs of Arrow's [C Data](https://arrow.apache.org/docs/format/CDataInterface.html) and
//! [C Device](https://arrow.apache.org/docs/format/CDeviceDataInterface.html) interfaces.

use std::ffi::c_void;
use std::{mem, ptr};

use arrow_data::ArrayData;
use arrow_data::ffi::FFI_ArrowArray;
use arrow_schema::DataType as ArrowType;
use arrow_schema::ffi::FFI_ArrowSchema;

use crate::error::error;
use crate::{Device, DeviceChoice, Result};

pub(super) const DEVICE_CPU: i32 = 1;
pub(super) const DEVICE_CUDA: i32 = 2;

/// Laid out as C's `struct ArrowSchema`. To hand it over, write it to the consumer's address, or transmute it to
/// another library's type for the same struct. Dropping it calls its `release`.
#[derive(Debug)]
#[repr(transparent)]
pub struct ArrowSchema(pub(super) FFI_ArrowSchema);

impl ArrowSchema {
    pub(super) fn new(data_type: &ArrowType) -> Result<Self> {
        let schema = FFI_ArrowSchema::try_from(data_type);
        schema.map(Self).map_err(|cause| error!(Unsupported, "Arrow cannot describe the schema: {cause}"))
    }
}

/// Laid out as C's `struct ArrowArray`, and handed over or dropped in the same way as an [`ArrowSchema`].
#[derive(Debug)]
#[repr(C)]
pub struct ArrowArray {
    pub(super) length: i64,
    pub(super) null_count: i64,
    pub(super) offset: i64,
    pub(super) n_buffers: i64,
    pub(super) n_children: i64,
    pub(super) buffers: *const *const c_void,
    pub(super) children: *const *const ArrowArray,
    pub(super) dictionary: *const ArrowArray,
    pub(super) release: Option<unsafe extern "C" fn(*mut ArrowArray)>,
    pub(super) private_data: *mut c_void,
}

// SAFETY: the interface makes an array immutable, and lets any thread release it.
unsafe impl Send for ArrowArray {}
// SAFETY: as above.
unsafe impl Sync for ArrowArray {}

impl ArrowArray {
    /// What is left of an array that was moved, and what ends a stream.
    pub(super) const RELEASED: Self = Self {
        length: 0,
        null_count: 0,
        offset: 0,
        n_buffers: 0,
        n_children: 0,
        buffers: ptr::null(),
        children: ptr::null(),
        dictionary: ptr::null(),
        release: None,
        private_data: ptr::null_mut(),
    };

    pub(super) fn on_host(data: &ArrayData) -> Self {
        // SAFETY: both types are C's `struct ArrowArray`.
        unsafe { mem::transmute::<FFI_ArrowArray, Self>(FFI_ArrowArray::new(data)) }
    }
}

impl Drop for ArrowArray {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: the producer gave it to be called once, with this array.
            unsafe { release(self) }
        }
    }
}

/// Laid out as C's `struct ArrowDeviceArray`, and handed over or dropped in the same way as an [`ArrowSchema`].
#[derive(Debug)]
#[repr(C)]
pub struct ArrowDeviceArray {
    pub(super) array: ArrowArray,
    pub(super) device_id: i64,
    pub(super) device_type: i32,
    /// The address of a `CUevent`, or 0.
    pub(super) sync_event: usize,
    reserved: [i64; 3],
}

impl ArrowDeviceArray {
    pub(super) fn new(array: ArrowArray, device: &Device, sync_event: usize) -> Self {
        let (device_type, device_id) = device_code(device);
        Self { array, device_id, device_type, sync_event, reserved: [0; 3] }
    }
}

/// Arrow's type and id for a device.
pub(super) fn device_code(device: &Device) -> (i32, i64) {
    match device.choice() {
        DeviceChoice::Cuda(ordinal) => (DEVICE_CUDA, ordinal.into()),
        DeviceChoice::Cpu | DeviceChoice::Auto => (DEVICE_CPU, -1),
    }
}
