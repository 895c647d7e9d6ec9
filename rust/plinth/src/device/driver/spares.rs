//! Driver objects that wait to be used again. Plinth destroys no event or stream, since making or destroying one stops
//! every other thread in the driver.

use std::ptr;

use parking_lot::Mutex;

use super::Handle;
use crate::Result;

/// It holds no more than were ever in use at once.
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
