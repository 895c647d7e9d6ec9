//! Results that are still on their way.

use std::fmt::{self, Debug};

use crate::Result;

/// The result of queued work. Dropping it is safe: the work finishes, and its memory is freed after it.
#[must_use = "the result, and any error, comes from `wait`"]
pub struct Pending<T>(Box<dyn Fn() -> Result<T> + Send + Sync>);

impl<T: Send + Sync + 'static> Pending<T> {
    pub(crate) fn new(finish: impl Fn() -> Result<T> + Send + Sync + 'static) -> Self {
        Self(Box::new(finish))
    }

    pub(crate) fn ready(value: T) -> Self
    where
        T: Clone,
    {
        Self::new(move || Ok(value.clone()))
    }

    pub(crate) fn map<U: Send + Sync + 'static>(self, change: impl Fn(T) -> U + Send + Sync + 'static) -> Pending<U> {
        Pending::new(move || self.wait().map(&change))
    }

    /// Waits for the work, and brings its result to the host. That takes pinned memory, so it can run out of memory,
    /// and may then be called again.
    pub fn wait(&self) -> Result<T> {
        (self.0)()
    }
}

impl<T> Debug for Pending<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Pending")
    }
}
