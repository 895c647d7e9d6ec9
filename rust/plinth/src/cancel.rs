//! Stopping work from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::Result;
use crate::error::error;

/// How often a thread that waits looks at its canceller.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Cancels the reader, the writer or the run of a plan that gave it, from any thread. Clones do the same.
#[derive(Clone, Debug)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    /// Makes the call in progress end soon, and it and all later ones fail as *cancelled*.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.0.load(Ordering::Relaxed) {
            true => Err(error!(Cancelled, "the caller stopped the work")),
            false => Ok(()),
        }
    }

    /// Calls `attempt` with a timeout, again and again, until it gives a value or this is cancelled.
    pub(crate) fn wait_for<T>(&self, mut attempt: impl FnMut(Duration) -> Option<T>) -> Result<T> {
        loop {
            self.check()?;
            if let Some(outcome) = attempt(POLL_INTERVAL) {
                return Ok(outcome);
            }
        }
    }
}
