//! An operator's input, taken in amounts that suit it.

use std::collections::VecDeque;

use super::plan::Operator;
use super::task::{Parked, Task};
use crate::Result;

/// A batch of this many bytes is worth its launches, and is not joined to others.
const AMPLE_BATCH_BYTES: u64 = 16 << 20;

pub(super) struct Intake {
    /// There is none once it has ended.
    input: Option<Operator>,
    /// What has been given back.
    unread: VecDeque<Parked>,
}

impl Intake {
    pub fn new(input: Operator) -> Self {
        Self { input: Some(input), unread: VecDeque::new() }
    }

    /// Whether it is known to have no more rows.
    pub fn has_ended(&self) -> bool {
        self.input.is_none() && self.unread.is_empty()
    }

    /// Puts rows back in front of the rest.
    pub fn give_back(&mut self, batches: Vec<Parked>) {
        batches.into_iter().rev().filter(|batch| !batch.is_empty()).for_each(|batch| self.unread.push_front(batch));
    }

    /// The next rows that fit in `most` bytes, counting `scratch` more for each, or else one row. It reads ahead, so
    /// afterwards [`Self::has_ended`] says whether those were the last.
    pub fn take(&mut self, task: &Task, scratch: f64, mut most: u64) -> Result<Vec<Parked>> {
        let mut taken = Vec::new();
        while let Some(mut next) = self.next(task)? {
            let fitting = (most as f64 / (next.row_bytes + scratch).max(1.0)) as u64;
            let first = next.split_first(fitting.max(taken.is_empty().into()));
            most = most.saturating_sub(first.bytes_with(scratch));
            taken.extend((!first.is_empty()).then_some(first));
            if !next.is_empty() {
                self.unread.push_front(next);
                break;
            }
        }
        Ok(taken)
    }

    /// The next batch, joined to those after it while they are small, so that they share their launches.
    pub fn next_coalesced(&mut self, task: &Task) -> Result<Option<Parked>> {
        let (ample, mut small, mut bytes) = (AMPLE_BATCH_BYTES.min(task.share() / 32), Vec::new(), 0);
        while (small.is_empty() || bytes < ample)
            && let Some(next) = self.next(task)?
        {
            bytes += next.bytes_with(0.0);
            if !small.is_empty() && bytes > 2 * ample {
                self.unread.push_front(next);
            } else {
                small.push(next);
            }
        }
        (!small.is_empty()).then(|| task.concat(small)).transpose()
    }

    fn next(&mut self, task: &Task) -> Result<Option<Parked>> {
        if self.unread.is_empty()
            && let Some(input) = &mut self.input
        {
            match input()? {
                Some(batch) => return Ok(Some(task.park(batch))),
                None => self.input = None,
            }
        }
        Ok(self.unread.pop_front())
    }
}
