//! One run's share of a device, and how its operators keep within that.

use std::ops::Range;
use std::sync::Arc;

use super::plan::Operator;
use crate::memory::{Enrolment, Handle, Spillable};
use crate::{Batch, Canceller, ErrorKind, Result, Schema, Stream};

/// What a step takes whatever its rows: tables, flags and the smallest hash table.
const STEP_BYTES: u64 = 16 << 10;
/// A batch of this many bytes is worth its launches, and is not joined to others.
const AMPLE_BATCH_BYTES: u64 = 32 << 20;

pub(super) struct Task {
    pub stream: Stream,
    pub canceller: Canceller,
    _enrolment: Enrolment,
}

impl Task {
    pub fn new(stream: &Stream) -> Self {
        Self { stream: stream.clone(), canceller: Canceller::new(), _enrolment: stream.device().memory().plans.enrol() }
    }

    /// The memory that it should aim to use. A step may take a quarter, and what an operator keeps an eighth.
    pub fn share(&self) -> u64 {
        self.stream.device().capacity() / self.stream.device().memory().plans.count()
    }

    /// Does one step with about `bytes` reserved, and with the `needed` values on the device.
    pub fn step<T>(&self, bytes: u64, needed: &[&dyn Handle], work: impl FnMut(&Stream) -> Result<T>) -> Result<T> {
        self.stream.with_memory(bytes.saturating_add(STEP_BYTES), needed, &self.canceller, work)
    }

    pub fn park(&self, batch: Batch) -> Parked {
        let (schema, rows, row_bytes) = (batch.schema().clone(), 0..batch.rows(), batch.row_bytes());
        Parked { batch: Spillable::new(&self.stream, batch), schema, rows, row_bytes }
    }

    /// An operator that gives what `work` makes of each part of its input, unless that has no rows. A row's work takes
    /// `bytes_for` its own bytes.
    pub fn map(
        self: &Arc<Self>,
        mut input: Operator,
        bytes_for: impl Fn(f64) -> f64 + Send + 'static,
        work: impl Fn(&Stream, &Batch) -> Result<Batch> + Send + 'static,
    ) -> Operator {
        let (task, mut unfinished) = (self.clone(), None);
        Box::new(move || {
            loop {
                let next =
                    if unfinished.is_some() { unfinished.take() } else { input()?.map(|batch| task.park(batch)) };
                let Some(mut parked) = next else { return Ok(None) };
                let batch = parked.take_part(&task, bytes_for(parked.row_bytes), 0, None, &work)?;
                unfinished = (!parked.is_empty()).then_some(parked);
                if batch.rows() > 0 {
                    return Ok(Some(batch));
                }
            }
        })
    }
}

/// The rows of a batch that an operator has yet to work on. They may spill meanwhile.
pub(super) struct Parked {
    batch: Spillable<Batch>,
    schema: Schema,
    rows: Range<u64>,
    pub row_bytes: f64,
}

impl Parked {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Takes off as many of the first rows as one step can work on, given the bytes that it needs for each and for
    /// all. If memory runs out even so, it tries half as many.
    pub fn take_part<T>(
        &mut self,
        task: &Task,
        row_bytes: f64,
        other_bytes: u64,
        also_needed: Option<&dyn Handle>,
        mut work: impl FnMut(&Stream, &Batch) -> Result<T>,
    ) -> Result<T> {
        let needed = Vec::from_iter(also_needed.into_iter().chain([&self.batch as &dyn Handle]));
        let mut count = (((task.share() / 4) as f64 / row_bytes) as u64).clamp(1, self.rows.end - self.rows.start);
        loop {
            let part = self.rows.start..self.rows.start + count;
            let bytes = other_bytes.saturating_add((count as f64 * row_bytes) as u64);
            match task.step(bytes, &needed, |stream| work(stream, &self.batch.lock(stream)?.slice(part.clone())?)) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory && count > 1 => count /= 2,
                outcome => return outcome.inspect(|_| self.rows.start = part.end),
            }
        }
    }

    fn bytes(&self) -> u64 {
        ((self.rows.end - self.rows.start) as f64 * self.row_bytes) as u64
    }
}

/// Joins up small batches of one schema that follow each other, so that they share their launches.
pub(super) struct Coalescer<Source> {
    source: Source,
    /// The batch that did not fit beside the last ones.
    left_over: Option<Parked>,
    has_ended: bool,
}

impl<Source: FnMut() -> Result<Option<Parked>>> Coalescer<Source> {
    pub fn new(source: Source) -> Self {
        Self { source, left_over: None, has_ended: false }
    }

    pub fn next(&mut self, task: &Task) -> Result<Option<Parked>> {
        let (ample, mut pieces) = (AMPLE_BATCH_BYTES.min(task.share() / 16), Vec::from_iter(self.left_over.take()));
        let mut bytes = pieces.iter().map(Parked::bytes).sum::<u64>();
        while (pieces.is_empty() || bytes < ample / 2) && !self.has_ended && self.left_over.is_none() {
            match (self.source)()? {
                None => self.has_ended = true,
                Some(next)
                    if pieces
                        .first()
                        .is_none_or(|first| first.schema == next.schema && bytes + next.bytes() <= ample) =>
                {
                    bytes += next.bytes();
                    pieces.push(next);
                }
                next => self.left_over = next,
            }
        }
        if pieces.len() <= 1 {
            return Ok(pieces.pop());
        }
        let needed = Vec::from_iter(pieces.iter().map(|piece| &piece.batch as &dyn Handle));
        task.step(bytes, &needed, |stream| {
            let batches = pieces.iter().map(|piece| piece.batch.lock(stream).map(|batch| batch.clone()));
            Ok(Some(task.park(stream.concat_batches(&batches.collect::<Result<Vec<_>>>()?)?)))
        })
    }
}
