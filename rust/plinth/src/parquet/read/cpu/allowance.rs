//! How far the pages of one batch may expand on the CPU.
//!
//! A GPU measures first and then allocates, which can fail. The parquet crate grows its buffers as it decodes, and a
//! failure there ends the process. So what a page will take is counted here before the crate sees it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::error;
use crate::{Result, limits};

/// A page is decoded whole however few of its rows are wanted, so a device's limit is not held to below this.
const LEAST_MEMORY: u64 = 64 << 20;

/// All the tasks of a batch share one.
#[derive(Default)]
pub(in crate::parquet::read) struct Allowance {
    memory: u64,
    /// What the caller asked for, as the size of a batch.
    asked: u64,
    spent: AtomicU64,
}

impl Allowance {
    pub fn new(device_memory: u64, asked: u64) -> Self {
        Self { memory: device_memory.max(LEAST_MEMORY), asked, spent: AtomicU64::new(0) }
    }

    pub fn spend(&self, bytes: u64) -> Result<()> {
        let _ = self.spent.fetch_update(Relaxed, Relaxed, |spent| Some(spent.saturating_add(bytes)));
        self.check()
    }

    /// After a failure, a batch of fewer rows may do.
    pub fn check(&self) -> Result<()> {
        let (spent, memory) = (self.spent.load(Relaxed), self.memory);
        limits::ROW.check(spent.saturating_sub(self.asked))?;
        if spent > memory { Err(error!(OutOfMemory, "{spent} bytes are needed, of {memory}")) } else { Ok(()) }
    }
}
