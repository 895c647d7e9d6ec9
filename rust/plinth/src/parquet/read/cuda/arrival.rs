//! Pieces of files that the transfer threads are reading and uploading.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Condvar, Mutex};

use crate::device::{Core, transfer_threads};
use crate::error::error;
use crate::{Error, Result};

/// Dropping it abandons the pieces that have not begun, and waits for the others, so none outlives its reader.
#[derive(Default)]
pub(super) struct Arrival(Arc<Progress>);

#[derive(Default)]
struct Progress {
    /// The pieces whose copies are not queued yet, and the first failure.
    state: Mutex<(usize, Option<Error>)>,
    ended: Condvar,
    is_abandoned: AtomicBool,
}

/// Counts a piece as ended when it is dropped, as it is after a panic too.
struct Ending(Arc<Progress>, Result<()>);

impl Arrival {
    /// Has a transfer thread upload one more piece, after all that were added before to any arrival.
    pub fn add(&self, upload: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
        let threads = transfer_threads()?;
        self.0.state.lock().0 += 1;
        let ending = Ending(self.0.clone(), Err(error!(Internal, "a transfer thread panicked")));
        threads.spawn_fifo(move || {
            // In this order, what `upload` holds is let go before the piece ends.
            let (mut ending, upload) = (ending, upload);
            let _core = Core::for_copying();
            ending.1 = if ending.0.is_abandoned.load(Ordering::Relaxed) { Ok(()) } else { upload() };
        });
        Ok(())
    }

    /// Whether waiting would return at once.
    pub fn is_over(&self) -> bool {
        self.0.state.lock().0 == 0
    }

    /// Waits until every copy is queued.
    pub fn wait(&self) -> Result<()> {
        let mut state = self.0.state.lock();
        self.0.ended.wait_while(&mut state, |(pieces, _)| *pieces > 0);
        state.1.clone().map_or(Ok(()), Err)
    }
}

impl Drop for Arrival {
    fn drop(&mut self) {
        self.0.is_abandoned.store(true, Ordering::Relaxed);
        let _ = self.wait();
    }
}

impl Drop for Ending {
    fn drop(&mut self) {
        let (pieces, failure) = &mut *self.0.state.lock();
        *pieces -= 1;
        *failure = failure.take().or(self.1.clone().err());
        if *pieces == 0 {
            self.0.ended.notify_all();
        }
    }
}
