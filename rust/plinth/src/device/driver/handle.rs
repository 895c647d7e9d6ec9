//! The driver's handles, and pools of those that can be used again.

use std::ptr;

use parking_lot::Mutex;

use crate::Result;

/// A driver handle, which any thread may use.
#[derive(Clone, Copy)]
pub(super) struct Handle<T>(pub *mut T);

// SAFETY: the driver API is thread-safe, and only the driver looks behind a handle.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

/// Idle events or streams. Plinth destroys none, since making or destroying one stops every other thread in the driver.
/// The pool holds no more than were ever in use at once.
pub(super) struct Spares<T>(Mutex<Vec<Handle<T>>>);

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Spares<T> {
    /// The one that came back last, or else the one that `make` stores.
    pub fn take_or_make(&self, make: impl FnOnce(&mut *mut T) -> Result<()>) -> Result<Handle<T>> {
        if let Some(spare) = self.0.lock().pop() {
            return Ok(spare);
        }
        let mut made = ptr::null_mut();
        make(&mut made).map(|()| Handle(made))
    }

    pub fn keep(&self, handle: Handle<T>) {
        self.0.lock().push(handle);
    }
}
