//! A lock for objects that call back into the caller's code.

use std::cell::RefCell;

use parking_lot::ReentrantMutex;
use plinth::Result;

use crate::status::invalid;

/// Other threads wait their turn. A callback that uses the object which called it gets an error rather than a deadlock.
pub struct Exclusive<T> {
    value: ReentrantMutex<RefCell<T>>,
    reentry_message: &'static str,
}

impl<T> Exclusive<T> {
    pub fn new(value: T, reentry_message: &'static str) -> Self {
        Self { value: ReentrantMutex::new(RefCell::new(value)), reentry_message }
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        let turn = self.value.lock();
        let mut value = turn.try_borrow_mut().map_err(|_| invalid(self.reentry_message))?;
        Ok(work(&mut value))
    }
}
