//! From the plan of a batch to its columns, on the back end of the reader's device.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::budget::Attempt;
use super::cpu::{self, Allowance};
use super::cuda::{self, Prefetcher};
use super::directory::Directory;
use super::header_walk;
use super::plan::{BatchPlan, ChunkKey, ChunkPlace};
use super::session::Session;
use crate::{Batch, Result};

pub(super) struct Decoder {
    pub session: Session,
    /// The bytes reserved for the batch in progress, if it ends inside a row group that is too large for one batch.
    cutting_within: Option<u64>,
    back_end: BackEnd,
    /// The directories of the chunks whose headers were walked. A damaged one has none.
    walked: Mutex<HashMap<ChunkKey, Option<Arc<Directory>>>>,
}

enum BackEnd {
    Cpu(Arc<Allowance>),
    Cuda(Prefetcher),
}

impl Decoder {
    pub fn new(session: Session) -> Self {
        let back_end = match session.stream.device().is_gpu() {
            true => BackEnd::Cuda(Prefetcher::default()),
            false => BackEnd::Cpu(Arc::default()),
        };
        Self { session, cutting_within: None, back_end, walked: Mutex::default() }
    }

    /// Starts on a batch, for which the caller asked for `asked_bytes`.
    pub fn begin(&mut self, attempt: &Attempt, asked_bytes: u64) {
        self.session.stream = attempt.permit.stream.clone();
        self.cutting_within = attempt.is_cut.then(|| attempt.permit.account().granted);
        match &mut self.back_end {
            BackEnd::Cpu(allowance) => {
                *allowance = Arc::new(Allowance::new(self.session.stream.device().capacity(), asked_bytes));
            }
            BackEnd::Cuda(prefetcher) => prefetcher.expect(attempt.successor.clone()),
        }
    }

    /// What uploads the next batch's bytes early. The CPU has none.
    pub fn prefetcher(&self) -> Option<&Prefetcher> {
        if let BackEnd::Cuda(prefetcher) = &self.back_end { Some(prefetcher) } else { None }
    }

    /// Whether the batch was stopped because its pages expanded too far, so that fewer rows may do.
    pub fn has_expanded_too_far(&self) -> bool {
        matches!(&self.back_end, BackEnd::Cpu(allowance) if allowance.check().is_err())
    }

    /// Fetches and decodes a plan's rows, and gives them the wanted schema.
    pub fn decode(&self, plan: &BatchPlan) -> Result<Batch> {
        self.session.canceller.check()?;
        let located = self.locate_pages(plan)?;
        let columns = match &self.back_end {
            BackEnd::Cpu(allowance) => cpu::read(&self.session, allowance, &located)?,
            BackEnd::Cuda(prefetcher) => cuda::read(&self.session, prefetcher, &located)?,
        };
        plan.conform(&self.session.stream, &Batch::new(located.schema, located.rows, columns)?)
    }

    /// The plan, with directories for the row groups of which it wants only some rows.
    pub fn locate_pages(&self, plan: &BatchPlan) -> Result<BatchPlan> {
        let partial = plan.segments.iter().filter(|segment| segment.len() < segment.group_rows());
        let places: Vec<_> = partial.flat_map(|segment| segment.places()).collect();
        let indexed = self.session.directories(&places)?;
        let mut walked = self.walked.lock();
        let unknown =
            places.iter().zip(&indexed).filter(|(place, index)| index.is_none() && !walked.contains_key(&place.key()));
        let unknown: Vec<_> = unknown.map(|(place, _)| *place).filter(|place| self.is_worth_walking(place)).collect();
        for of_file in unknown.chunk_by(|place, next| place.key().file == next.key().file) {
            let found = header_walk::directories(&self.session, of_file, self.cutting_within.unwrap_or(0))?;
            walked.extend(of_file.iter().map(|place| place.key()).zip(found.into_iter().map(|it| it.map(Arc::new))));
        }
        let found = places.iter().zip(indexed).map(|(place, index)| (place.key(), index));
        let found = found.filter_map(|(key, index)| Some((key, index.or_else(|| walked.get(&key)?.clone())?)));
        Ok(plan.with_directories(found.collect()))
    }

    /// Walking a remote chunk's headers reads it all, and a repeated column must be decompressed too, which pays only
    /// when several batches follow. The CPU's decoders cannot start in the middle of a row.
    fn is_worth_walking(&self, place: &ChunkPlace<'_>) -> bool {
        match place.descriptor().max_rep_level() {
            0 => self.cutting_within.is_some() || place.segment.file.source().is_local(),
            _ => self.cutting_within.is_some() && matches!(self.back_end, BackEnd::Cuda(_)),
        }
    }
}
