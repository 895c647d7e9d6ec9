//! A run of a plan that several threads hold.

use parking_lot::Mutex;
use plinth::{Batch, Block, Canceller, Delivery, Execution, Result};

use crate::exclusive::Exclusive;

pub struct Run {
    pub canceller: Canceller,
    execution: Exclusive<Execution>,
}

/// Where an input leaves what it gives before it returns, so that it can close its own handles at once.
pub type Mailbox = Mutex<Mail>;

#[derive(Default)]
pub struct Mail {
    pub rows: Option<Delivery>,
    pub block: Option<Block>,
}

impl Run {
    pub fn new(execution: Execution) -> Self {
        Self {
            canceller: execution.canceller(),
            execution: Exclusive::new(execution, "an input called its own execution"),
        }
    }

    pub fn next(&self) -> Result<Option<Batch>> {
        self.with(Execution::next_batch)?
    }

    /// Waits for a call on another thread.
    pub fn with<T>(&self, work: impl FnOnce(&mut Execution) -> T) -> Result<T> {
        self.execution.with(work)
    }
}
