//! Reading a scan, batch by batch.

use std::collections::VecDeque;
use std::fmt::{self, Debug};
use std::ops::Range;

use super::budget::Budget;
use super::cuda::Prefetcher;
use super::decoder::Decoder;
use super::filter::Filtering;
use super::plan::{BatchPlan, Segment};
use super::session::Session;
use super::{ReadMetrics, Scan};
use crate::memory::Enrolment;
use crate::{Batch, Canceller, ErrorKind, Result, Schema, Stream};

/// Gives a scan's rows as batches in device memory.
///
/// Each call reserves its working memory before it starts, and waits its turn if other readers have it. Between calls
/// a reader holds at most the stored bytes of its next batch.
pub struct BatchReader {
    stream: Stream,
    decoder: Decoder,
    scan: Scan,
    budget: Budget,
    filtering: Filtering,
    unread: VecDeque<Segment>,
    _enrolment: Enrolment,
}

impl Stream {
    /// A reader at the start of a scan.
    pub fn read(&self, scan: &Scan) -> BatchReader {
        self.read_for_task(scan, Canceller::new())
    }

    /// The same, for a task that has a canceller already.
    pub(crate) fn read_for_task(&self, scan: &Scan, canceller: Canceller) -> BatchReader {
        BatchReader {
            stream: self.clone(),
            decoder: Decoder::new(Session::new(self.clone(), scan, canceller)),
            scan: scan.clone(),
            budget: Budget::new(scan),
            filtering: Filtering::new(scan.filter.clone()),
            unread: scan.segments.iter().cloned().collect(),
            _enrolment: self.device().memory().readers.enrol(),
        }
    }
}

impl BatchReader {
    /// The schema of its batches.
    pub fn schema(&self) -> &Schema {
        self.scan.schema()
    }

    /// Reads the next batch, or gives `None` after the last. The batch has rows, is complete when this returns, and may
    /// outlive the reader. After an error no row is lost, so the call may be tried again.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        self.stream.device().check_alive()?;
        self.decoder.session.canceller.check()?;
        self.filtering.prune(&self.decoder.session, &mut self.unread)?;
        while !self.unread.is_empty() {
            let batch = self.advance()?;
            if batch.rows() > 0 {
                return Ok(Some(batch));
            }
        }
        Ok(None)
    }

    /// Keeps the batches that follow to about `bytes`, unless the scan has a size for them.
    pub(crate) fn aim_at(&mut self, bytes: u64) {
        self.budget.share = bytes;
    }

    /// Reads the first unread rows, of which a filter may leave none.
    fn advance(&mut self) -> Result<Batch> {
        let mut budget = self.budget.clone();
        let (batch, plan) = loop {
            let outcome = self.try_batch(&mut budget);
            if let Ok(Some(read)) = outcome {
                break read;
            }
            self.decoder.prefetcher().inspect(|prefetcher| prefetcher.clear());
            outcome?;
        };
        self.budget = budget;
        plan.take_from(&mut self.unread);
        self.filtering.count(&self.decoder.session, &plan, &batch);
        self.decoder.session.metrics().rows += batch.rows();
        Ok(batch)
    }

    /// Reads the first unread rows, or gives `None` if the budget has learnt that it should plan them otherwise.
    fn try_batch(&mut self, budget: &mut Budget) -> Result<Option<(Batch, BatchPlan)>> {
        let held = self.decoder.prefetcher().map_or(0, Prefetcher::held_bytes);
        let attempt = budget.attempt(&self.unread, &self.stream, held, &self.canceller())?;
        self.decoder.begin(&attempt, self.scan.batch_bytes.filter(|_| attempt.plan.rows > 1).unwrap_or(0));
        let outcome = self.filtering.read(&self.decoder, &attempt.plan);
        self.canceller().check()?;
        self.decoder.session.metrics().note_peak(attempt.permit.account().peak + held);
        match outcome {
            Ok(batch) => Ok(budget.accepts(&attempt, &batch).then_some((batch, attempt.plan))),
            Err(_) if self.decoder.has_expanded_too_far() && budget.cuts_down(&attempt) => Ok(None),
            Err(error) if error.kind() != ErrorKind::OutOfMemory => Err(error),
            Err(_) if budget.retries(&attempt) => Ok(None),
            Err(error) => {
                let granted = attempt.permit.account().granted;
                drop(attempt);
                self.stream.spill_for_driver(granted, &[], &self.canceller())?.then_some(None).ok_or(error)
            }
        }
    }

    /// The rows that it has yet to give, skip or filter out, for a report of progress.
    pub fn unread_rows(&self) -> u64 {
        self.unread.iter().map(Segment::len).fold(0, u64::saturating_add)
    }

    /// Where another reader would have to go on from: the first part of the scan that has rows left, counted from 0,
    /// and the first of those rows, counted from its file's first. There is none at the end.
    pub fn position(&self) -> Option<(usize, u64)> {
        let segment = self.unread.front()?;
        Some((segment.part, segment.first_row().saturating_add(segment.rows.ranges()[0].start)))
    }

    /// The bytes that it expects to ask its sources for from here on, in that order, each with its part of the scan.
    /// A source that is slow to answer can fetch them ahead. This reads the metadata by which rows are skipped.
    pub fn planned_reads(&mut self) -> Result<Vec<(usize, Range<u64>)>> {
        self.filtering.prune(&self.decoder.session, &mut self.unread)?;
        if self.unread.is_empty() {
            return Ok(Vec::new());
        }
        let mut reads = Vec::new();
        for segment in self.decoder.locate_pages(&BatchPlan::new(self.unread.clone().into()))?.segments {
            let first = reads.len();
            for chunk in (0..segment.projection.decoded().fields().len()).flat_map(|column| segment.chunks(column)) {
                reads.extend(chunk?.parts.into_iter().map(|part| (segment.part, part.bytes)));
            }
            reads[first..].sort_by_key(|(_, bytes)| bytes.start);
        }
        Ok(reads)
    }

    /// What stops this reader from another thread.
    pub fn canceller(&self) -> Canceller {
        self.decoder.session.canceller.clone()
    }

    /// What it has done so far.
    pub fn metrics(&self) -> ReadMetrics {
        *self.decoder.session.metrics()
    }
}

impl Debug for BatchReader {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "BatchReader({:?})", self.stream)
    }
}
