//! Threads that end within the call that starts them.

use std::panic;
use std::thread::{Builder, Scope, ScopedJoinHandle};

use crate::Result;
use crate::error::error;

pub(super) struct Worker<'scope, T>(ScopedJoinHandle<'scope, T>);

impl<'scope, T: Send + 'scope> Worker<'scope, T> {
    pub fn start(
        scope: &'scope Scope<'scope, '_>,
        thread: Builder,
        work: impl FnOnce() -> T + Send + 'scope,
    ) -> Result<Self> {
        thread
            .spawn_scoped(scope, work)
            .map(Self)
            .map_err(|cause| error!(OutOfMemory, "could not start a thread: {cause}"))
    }

    /// Waits for its result. If it panicked, the panic goes on in this thread.
    pub fn join(self) -> T {
        self.0.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    }
}
