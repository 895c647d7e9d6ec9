//! The driver's statuses as Plinth's errors, and the record of a fatal fault.

use std::ffi::CStr;
use std::ptr;
use std::sync::OnceLock;

use super::sys::{self, CUresult};
use crate::error::error;
use crate::{Error, ErrorKind, Result};

/// The first fatal fault. CUDA refuses all work in the process after one, so it holds for every card.
static LOSS: OnceLock<Error> = OnceLock::new();

/// Remembers an error of the driver's if it is the first fatal one.
pub(super) fn note_loss(failure: &Error) {
    if failure.kind() == ErrorKind::DeviceLost {
        LOSS.get_or_init(|| error!(DeviceLost, "the GPU was lost when an earlier call {}", failure.message()));
    }
}

/// Fails once any driver call has met a fatal fault. It asks nothing of the driver.
pub(in crate::device) fn check_not_lost() -> Result<()> {
    LOSS.get().cloned().map_or(Ok(()), Err)
}

/// Turns the status of the driver call that tried to `action` into a result.
pub(super) fn check(action: &str, status: CUresult) -> Result<()> {
    if status == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    Err(Error::new(kind_of(status), format_args!("could not {action}: {}", name_of(status))))
}

fn kind_of(status: CUresult) -> ErrorKind {
    match status as u32 {
        2 => ErrorKind::OutOfMemory,
        // A stub or mismatched driver, a card that is absent or busy, or one that no kernel was built for.
        34 | 46 | 100..=102 | 209 | 222 | 802..=804 => ErrorKind::NoDevice,
        // Faults after which the driver refuses all further work in the process.
        4 | 214 | 220 | 226 | 700 | 702 | 709 | 710 | 714..=719 | 999 => ErrorKind::DeviceLost,
        _ => ErrorKind::Internal,
    }
}

fn name_of(status: CUresult) -> String {
    let mut name = ptr::null();
    // SAFETY: the driver is loaded, since it gave `status`. It stores null or a static C string.
    unsafe {
        sys::cuGetErrorName(status, &mut name);
        if name.is_null() {
            format!("CUDA error {}", status as u32)
        } else {
            CStr::from_ptr(name).to_string_lossy().into_owned()
        }
    }
}

/// Whatever keeps the driver or a context from starting means that there is no device to use.
pub(super) fn as_no_device(error: Error) -> Error {
    Error::new(ErrorKind::NoDevice, error.message())
}
