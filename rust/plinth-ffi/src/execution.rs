//! A run of a plan that several threads hold.

use std::cell::RefCell;

use parking_lot::{Mutex, ReentrantMutex};
use plinth::{Batch, Block, Canceller, Delivery, Execution, Result};

use crate::status::invalid;

pub struct Run {
    pub canceller: Canceller,
    /// Reentrant, so that an input that calls its own run gets an error rather than a deadlock.
    execution: ReentrantMutex<RefCell<Execution>>,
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
        Self { canceller: execution.canceller(), execution: ReentrantMutex::new(RefCell::new(execution)) }
    }

    pub fn next(&self) -> Result<Option<Batch>> {
        self.with(Execution::next_batch)?
    }

    /// Waits for a call on another thread.
    pub fn with<T>(&self, work: impl FnOnce(&mut Execution) -> T) -> Result<T> {
        let turn = self.execution.lock();
        let mut execution = turn.try_borrow_mut().map_err(|_| invalid("an input called its own execution"))?;
        Ok(work(&mut execution))
    }
}
