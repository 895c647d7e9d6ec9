//! Starting the driver, and asking it which cards there are. Nothing here makes a context.

use std::ffi::CStr;
use std::fmt;

use once_cell::sync::Lazy;

use super::errors::{as_no_device, check};
use super::sys::{self, CUdevice_attribute as Attribute};
use crate::Result;
use crate::error::error;

/// Every driver call that Plinth makes exists in this version, since each is checked against cudarc's for it.
const OLDEST_DRIVER: CudaVersion = CudaVersion(12_000);

static DRIVER: Lazy<Result<Driver>> = Lazy::new(|| Driver::start().map_err(as_no_device));

/// A release of CUDA in its own numbering, where 12.9 is 12,090.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(in crate::device) struct CudaVersion(pub u32);

impl CudaVersion {
    pub fn first_of_major(self) -> Self {
        Self(self.0 / 1000 * 1000)
    }
}

impl fmt::Display for CudaVersion {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "CUDA {}.{}", self.0 / 1000, self.0 % 1000 / 10)
    }
}

#[derive(Clone)]
struct Driver {
    version: CudaVersion,
    cards: u32,
}

impl Driver {
    fn start() -> Result<Self> {
        if !sys::is_installed() {
            return Err(error!(NoDevice, "the NVIDIA driver (libcuda.so.1) is not installed"));
        }
        let (mut number, mut cards) = (0, 0);
        // SAFETY: the library is there, and the call writes only to `number`.
        check("ask the driver's version", unsafe { sys::cuDriverGetVersion(&mut number) })?;
        let version = CudaVersion(number as u32);
        if version < OLDEST_DRIVER {
            return Err(error!(NoDevice, "the driver supports {version}, and {OLDEST_DRIVER} (driver 525) is needed"));
        }
        // SAFETY: as above, with `cards`.
        unsafe {
            check("start the NVIDIA driver", sys::cuInit(0))?;
            check("count the GPUs", sys::cuDeviceGetCount(&mut cards))?;
        }
        Ok(Self { version, cards: cards as u32 })
    }
}

/// Loads the driver once, and counts the cards that it sees.
pub(in crate::device) fn card_count() -> Result<u32> {
    Ok(DRIVER.clone()?.cards)
}

/// What the driver says of a GPU without making a context on it.
#[derive(Clone)]
pub(in crate::device) struct Card {
    pub ordinal: u32,
    pub name: String,
    /// Of its slice, if the process sees only that.
    pub uuid: [u8; 16],
    pub memory_bytes: u64,
    /// The compute capability, as in `sm_90`.
    pub architecture: u32,
    pub multiprocessors: u32,
    pub driver: CudaVersion,
    pub(super) device: sys::CUdevice,
}

impl Card {
    pub fn describe(ordinal: u32) -> Result<Self> {
        let Driver { version, cards } = DRIVER.clone()?;
        if ordinal >= cards {
            return Err(error!(NoDevice, "there is no GPU {ordinal}; the driver sees {cards}"));
        }
        let (mut device, mut name, mut memory_bytes) = (0, [0u8; 256], 0);
        let mut uuid = sys::CUuuid { bytes: [0; 16] };
        // SAFETY: each call writes only to the local that it is given.
        unsafe {
            check("find the GPU", sys::cuDeviceGet(&mut device, ordinal as i32))?;
            check("name the GPU", sys::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
            check("identify the GPU", sys::cuDeviceGetUuid_v2(&mut uuid, device))?;
            check("size the GPU's memory", sys::cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
        }
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: the call writes only to `value`.
            check("describe the GPU", unsafe { sys::cuDeviceGetAttribute(&mut value, which, device) })?;
            Ok(value as u32)
        };
        Ok(Self {
            ordinal,
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
            uuid: bytemuck::cast(uuid.bytes),
            memory_bytes: memory_bytes as u64,
            architecture: 10 * attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
                + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            driver: version,
            device,
        })
    }
}
