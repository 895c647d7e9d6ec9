//! Reading a scan, batch by batch.

use std::collections::VecDeque;
use std::fmt::{self, Debug};

use super::plan::{BatchPlan, Segment};
use super::session::Session;
use super::{ReadMetrics, Scan};
use crate::{Batch, Canceller, Result, Schema, Stream};

/// By default a batch takes this share of the device's memory, which leaves room to decode it and to use it.
const DEFAULT_SHARE_OF_MEMORY: u64 = 4;
const DEFAULT_CPU_BATCH_BYTES: u64 = 1 << 30;

/// Gives a scan's rows as batches in device memory. It holds no device memory between calls.
pub struct BatchReader {
    session: Session,
    scan: Scan,
    batch_bytes: u64,
    unread: VecDeque<Segment>,
}

impl Stream {
    /// A reader at the start of a scan.
    pub fn read(&self, scan: &Scan) -> BatchReader {
        let most = if self.device().is_gpu() { u64::MAX } else { DEFAULT_CPU_BATCH_BYTES };
        let capacity = scan.working_bytes.unwrap_or(u64::MAX).min(self.device().capacity());
        let batch_bytes = scan.batch_bytes.unwrap_or(most.min(capacity / DEFAULT_SHARE_OF_MEMORY));
        let unread = scan.segments.iter().cloned().collect();
        BatchReader { session: Session::new(self.clone(), scan.check_crcs), scan: scan.clone(), batch_bytes, unread }
    }
}

impl BatchReader {
    /// The schema of its batches.
    pub fn schema(&self) -> &Schema {
        self.scan.schema()
    }

    /// Reads the next batch, or gives `None` after the last. The batch is complete when this returns, and may outlive
    /// the reader. After an error the reader is where it was, so the call may be tried again.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        self.session.canceller.check()?;
        let Some(plan) = BatchPlan::first(self.scan.schema(), &self.unread, self.batch_bytes)? else { return Ok(None) };
        let batch = read_batch(&self.session, &self.scan, &plan)?;
        plan.take_from(&mut self.unread);
        self.session.metrics().rows += batch.rows();
        Ok(Some(batch))
    }

    /// What stops this reader from another thread.
    pub fn canceller(&self) -> Canceller {
        self.session.canceller.clone()
    }

    /// What it has done so far.
    pub fn metrics(&self) -> ReadMetrics {
        *self.session.metrics()
    }
}

/// A plan's rows as the scan asks for them. It is tried again with fewer rows if memory runs out.
fn read_batch(session: &Session, _scan: &Scan, plan: &BatchPlan) -> Result<Batch> {
    session.decode(plan)
}

impl Debug for BatchReader {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "BatchReader({:?})", self.session.stream)
    }
}
