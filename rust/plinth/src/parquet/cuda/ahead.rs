//! Uploading the next batch's bytes while this one is decoded, which keeps the link busy from batch to batch.

use std::collections::HashMap;

use super::fetch::{self, Coming, Fetch};
use crate::parquet::plan::{BatchPlan, ChunkKey, ChunkPlan};

/// Whole chunks that set out for the device before they are asked for.
#[derive(Default)]
pub(in crate::parquet) struct ReadAhead {
    chunks: HashMap<ChunkKey, Coming>,
    /// The batch that should come next, and the most bytes to hold of it.
    pub wish: Option<(BatchPlan, u64)>,
}

impl ReadAhead {
    pub fn held_bytes(&self) -> u64 {
        self.chunks.values().map(|(buffer, _)| buffer.len()).sum()
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }

    /// Drops what it holds of a plan's row groups, which a filter may have found no use for.
    pub fn forget(&mut self, plan: &BatchPlan) {
        for place in plan.segments.iter().flat_map(|segment| segment.places()) {
            self.chunks.remove(&place.key());
        }
    }

    fn has(&self, plan: &ChunkPlan<'_>) -> bool {
        plan.is_whole() && self.chunks.contains_key(&plan.place.key())
    }

    pub(super) fn keep(&mut self, plans: &[ChunkPlan<'_>], fetch: Fetch) {
        self.chunks.extend(plans.iter().map(|plan| plan.place.key()).zip(fetch.chunks));
    }

    pub(super) fn take(&mut self, plan: &ChunkPlan<'_>) -> Option<Coming> {
        self.chunks.remove(&plan.place.key()).filter(|_| plan.is_whole())
    }

    /// The first chunks of `next` that are wanted whole, are worth fetching early, and fit in `room`.
    pub(super) fn choose<'a>(&self, next: &'a BatchPlan, mut room: u64) -> Vec<ChunkPlan<'a>> {
        let whole = next.segments.iter().filter(|segment| segment.len() == segment.group_rows());
        let chunks =
            whole.flat_map(|segment| (0..next.schema.fields().len()).flat_map(|column| segment.chunks(column)));
        let fits = |plan: &ChunkPlan<'_>| room.checked_sub(plan.stored_bytes()).map(|left| room = left).is_some();
        chunks.map_while(Result::ok).filter(fetch::is_staged).take_while(fits).filter(|plan| !self.has(plan)).collect()
    }
}
