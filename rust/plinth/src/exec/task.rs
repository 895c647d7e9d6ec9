//! One run's share of a device, and how its operators keep within that.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::metrics::Meters;
use super::plan::Operator;
use crate::memory::{Enrolment, Handle, Spillable};
use crate::{Batch, Buffer, Canceller, Column, Error, ErrorKind, Result, Stream};

/// What a step takes whatever its rows: tables, flags and the smallest hash table.
const STEP_BYTES: u64 = 16 << 10;

/// One run of a plan, which all of its operators share.
pub(super) struct Task {
    pub stream: Stream,
    pub canceller: Canceller,
    pub meters: Arc<Meters>,
    pub failed_row: Arc<Mutex<Option<Batch>>>,
    /// Whether an input may call into another language.
    pub calls_back: bool,
    /// Counts it among the tasks that share the device, for as long as it lives.
    _enrolment: Enrolment,
}

impl Task {
    pub fn new(stream: &Stream, calls_back: bool) -> Self {
        Self {
            stream: stream.clone(),
            canceller: Canceller::new(),
            meters: Arc::default(),
            failed_row: Arc::default(),
            calls_back,
            _enrolment: stream.device().memory().plans.enrol(),
        }
    }

    /// The memory that it should aim to use. A step may take a quarter, and what an operator keeps an eighth.
    pub fn share(&self) -> u64 {
        self.stream.device().capacity() / self.stream.device().memory().plans.count()
    }

    /// Does one step with about `bytes` reserved, and with the `needed` values on the device.
    pub fn step<T>(&self, bytes: u64, needed: &[&dyn Handle], work: impl FnMut(&Stream) -> Result<T>) -> Result<T> {
        self.stream.with_memory(bytes.saturating_add(STEP_BYTES), needed, &self.canceller, work)
    }

    /// Passes an error on. If it is the overflow of one of these rows, that is the run's failed row.
    pub fn fail_at_row<T>(&self, stream: &Stream, rows: &Batch, error: Error) -> Result<T> {
        if let Some(row) = error.overflowed_row() {
            *self.failed_row.lock() = Some(stream.concat_batches(&[rows.slice(row..row + 1)?])?);
        }
        Err(error)
    }

    /// Takes a lock that another task may hold for long, unless this one is cancelled first.
    pub fn wait_for<'a, T>(&self, lock: &'a Mutex<T>) -> Result<MutexGuard<'a, T>> {
        self.canceller.wait_for(|patience| lock.try_lock_for(patience))
    }

    /// Lets a batch spill while it waits to be worked on.
    pub fn park(&self, batch: Batch) -> Parked {
        let (rows, row_bytes) = (0..batch.rows(), batch.row_bytes());
        Parked { batch: Spillable::new(&self.stream, batch), rows, row_bytes }
    }

    /// Does one step on the rows of some parked batches, which reserves their bytes again, and `scratch` bytes for
    /// each row.
    pub fn step_on<T>(
        &self,
        parked: &[Parked],
        scratch: f64,
        mut work: impl FnMut(&Stream, &[Batch]) -> Result<T>,
    ) -> Result<T> {
        let needed = Vec::from_iter(parked.iter().map(|each| &each.batch as &dyn Handle));
        let outcome = self.step(parked.iter().map(|each| each.bytes_with(scratch)).sum(), &needed, |stream| {
            work(stream, &parked.iter().map(|each| each.lock(stream)).collect::<Result<Vec<_>>>()?)
        });
        outcome.map_err(Error::without_row)
    }

    /// One batch with the rows of one or more.
    pub fn concat(&self, mut parked: Vec<Parked>) -> Result<Parked> {
        match parked.len() {
            1 => Ok(parked.remove(0)),
            _ => self.step_on(&parked, 0.0, |stream, batches| Ok(self.park(stream.concat_batches(batches)?))),
        }
    }

    /// A batch that it may work on and spill: the same, or a copy of one that is on the CPU.
    pub fn adopt(&self, batch: Batch) -> Result<Batch> {
        let is_elsewhere = |buffer: &Buffer| !buffer.device().is_gpu() && !buffer.device().is(self.stream.device());
        if !batch.columns().iter().filter_map(Column::any_buffer).any(is_elsewhere) {
            return Ok(batch);
        }
        self.step(batch.bytes(), &[], |stream| {
            let columns = batch.columns().iter().map(|column| column.uploaded(stream)).collect::<Result<_>>()?;
            Batch::new(batch.schema().clone(), batch.rows(), columns)
        })
    }

    /// An operator that gives what `work` makes of each part of its input, unless that has no rows. Given the bytes of
    /// a row, `bytes_for` estimates those that the work takes for it.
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
#[derive(Clone)]
pub(super) struct Parked {
    batch: Spillable<Batch>,
    rows: Range<u64>,
    pub row_bytes: f64,
}

impl Parked {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn len(&self) -> u64 {
        self.rows.end - self.rows.start
    }

    pub fn handle(&self) -> &Spillable<Batch> {
        &self.batch
    }

    /// Its rows, for a step that has named its handle.
    pub fn lock(&self, stream: &Stream) -> Result<Batch> {
        self.batch.lock(stream)?.slice(self.rows.clone())
    }

    /// Takes off up to `count` of the first rows.
    pub fn split_first(&mut self, count: u64) -> Self {
        let first = self.rows.start..self.rows.start + count.min(self.len());
        self.rows.start = first.end;
        Self { rows: first, ..self.clone() }
    }

    /// Takes off as many of the first rows as one step can work on, and gives what `work` makes of them. The step
    /// reserves `row_bytes` for each row, and `other_bytes` once.
    ///
    /// If memory runs out even so, it tries half as many. If a row overflows, it takes those before, so that a limit
    /// which they satisfy never meets the error.
    pub fn take_part<T>(
        &mut self,
        task: &Task,
        row_bytes: f64,
        other_bytes: u64,
        also_needed: Option<&dyn Handle>,
        mut work: impl FnMut(&Stream, &Batch) -> Result<T>,
    ) -> Result<T> {
        let needed = Vec::from_iter(also_needed.into_iter().chain([&self.batch as &dyn Handle]));
        let mut count = (((task.share() / 4) as f64 / row_bytes) as u64).clamp(1, self.len());
        loop {
            let part = self.rows.start..self.rows.start + count;
            let bytes = other_bytes.saturating_add((count as f64 * row_bytes) as u64);
            let outcome = task.step(bytes, &needed, |stream| {
                let rows = self.batch.lock(stream)?.slice(part.clone())?;
                work(stream, &rows).or_else(|error| match error.overflowed_row() {
                    Some(0) => task.fail_at_row(stream, &rows, error),
                    _ => Err(error),
                })
            });
            count = match outcome.as_ref().map_err(|error| (error.kind(), error.overflowed_row())) {
                Err((ErrorKind::OutOfMemory, _)) if count > 1 => count / 2,
                Err((_, Some(row @ 1..))) => row,
                _ => return outcome.inspect(|_| self.rows.start = part.end).map_err(Error::without_row),
            };
        }
    }

    /// Has `work` copy some of the first rows, which have about `bytes`. Only the rows that it copies are taken off.
    pub fn take_first(
        &mut self,
        task: &Task,
        bytes: u64,
        work: impl FnMut(&Stream, &Batch) -> Result<Batch>,
    ) -> Result<Batch> {
        /// Leaves room for rows that are a little larger than the average.
        const MARGIN: f64 = 0.9;
        let (Range { start, end }, fitting) = (self.rows.clone(), (MARGIN * bytes as f64 / self.row_bytes) as u64);
        self.rows.end = end.min(start.saturating_add(fitting.max(1)));
        let outcome = self.take_part(task, self.row_bytes, 0, None, work);
        self.rows = start + outcome.as_ref().map_or(0, Batch::rows)..end;
        outcome
    }

    /// About the bytes of its rows, plus `scratch` bytes for each.
    pub fn bytes_with(&self, scratch: f64) -> u64 {
        (self.len() as f64 * (self.row_bytes + scratch)) as u64
    }
}
