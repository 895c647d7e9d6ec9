//! The CUDA driver's objects, each owned by a Rust value, and its errors in Plinth's kinds.

mod context;
mod event;
mod loss;
mod memory;
mod queue;
mod spares;
mod sys;

use std::ffi::CStr;
use std::ptr;

pub(super) use context::{Card, Context, CudaVersion, Function, card_count};
pub(super) use event::Event;
pub(super) use loss::check_not_lost;
pub(super) use memory::Route;
pub(super) use queue::Queue;

use self::spares::Spares;
use self::sys::CUresult;
use crate::{Error, ErrorKind, Result};

/// Turns the status of the driver call that tried to `action` into a result.
fn check(action: &str, status: CUresult) -> Result<()> {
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

/// A driver handle, which any thread may use.
#[derive(Clone, Copy)]
struct Handle<T>(*mut T);

// SAFETY: the driver API is thread-safe, and only the driver looks behind a handle.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}
