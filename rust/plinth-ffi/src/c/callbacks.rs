//! What all the caller's functions share: a context to release, and a way to fail.

use std::ffi::{CStr, c_char, c_void};

use plinth::{Error, ErrorKind, Result};

/// Called once, on any thread, when Plinth is done with wrapped memory, a source or a sink, or if the call that takes
/// it fails. These must stay valid until then. It may be null where there is nothing to release.
pub type PlinthRelease = Option<unsafe extern "C" fn(context: *mut c_void)>;

/// Calls the caller's release when dropped.
pub struct Owner {
    release: PlinthRelease,
    context: usize,
}

impl Owner {
    pub fn new(release: PlinthRelease, context: *mut c_void) -> Self {
        Self { release, context: context as usize }
    }

    pub fn context(&self) -> *mut c_void {
        self.context as *mut c_void
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: the caller gave it to be called once with this context, on any thread.
            unsafe { release(self.context()) }
        }
    }
}

/// What a callback's answer means: null is success, and anything else is the message of an I/O error.
///
/// # Safety
///
/// Unless it is null, `message` must end with a NUL.
pub unsafe fn io_outcome(message: *const c_char) -> Result<()> {
    if message.is_null() {
        return Ok(());
    }
    // SAFETY: the caller vouches for it.
    Err(Error::new(ErrorKind::Io, unsafe { CStr::from_ptr(message) }.to_string_lossy()))
}
