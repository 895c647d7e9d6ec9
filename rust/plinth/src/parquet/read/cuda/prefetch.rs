//! Uploading the next batch's bytes while this one is decoded, which keeps the link busy from batch to batch.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::fetch::{self, Coming, Fetch};
use crate::parquet::read::plan::{BatchPlan, ChunkKey, ChunkPlan};
use crate::parquet::read::session::Session;
use crate::{Result, Stream};

/// Holds whole chunks that set out for the device before they are asked for.
#[derive(Default)]
pub(in crate::parquet::read) struct Prefetcher {
    chunks: Mutex<HashMap<ChunkKey, Coming>>,
    /// The batch that should come next, and the most bytes to hold of it.
    next: Mutex<Option<(BatchPlan, u64)>>,
}

impl Prefetcher {
    pub fn held_bytes(&self) -> u64 {
        self.chunks.lock().values().map(|(buffer, _)| buffer.len()).sum()
    }

    pub fn expect(&self, next: Option<(BatchPlan, u64)>) {
        *self.next.lock() = next;
    }

    /// Expects only a part of the next batch.
    pub fn narrow(&self, part_of: impl FnOnce(&BatchPlan) -> Result<BatchPlan>) -> Result<()> {
        self.next.lock().as_mut().map_or(Ok(()), |(next, _)| part_of(next).map(|part| *next = part))
    }

    pub fn clear(&self) {
        self.chunks.lock().clear();
        self.expect(None);
    }

    /// Drops what it holds of a plan's row groups, which a filter may have found no use for.
    pub fn forget(&self, plan: &BatchPlan) {
        let mut chunks = self.chunks.lock();
        for place in plan.segments.iter().flat_map(|segment| segment.places()) {
            chunks.remove(&place.key());
        }
    }

    /// Hands over those of the chunks that it holds, and starts to fetch the others.
    pub(super) fn fetch(&self, session: &Session, stream: &Stream, plans: &[&ChunkPlan<'_>]) -> Result<Fetch> {
        let take = |plan: &&ChunkPlan<'_>| self.chunks.lock().remove(&plan.place.key()).filter(|_| plan.is_whole());
        let held: Vec<_> = plans.iter().map(take).collect();
        let absent: Vec<_> =
            plans.iter().zip(&held).filter(|(_, held)| held.is_none()).map(|(plan, _)| *plan).collect();
        let mut fetched = Fetch::start(session, stream, &absent)?.chunks.into_iter();
        Ok(Fetch { chunks: held.into_iter().filter_map(|held| held.or_else(|| fetched.next())).collect() })
    }

    /// Starts on the next batch's bytes, which may still be coming when this batch is given.
    pub(super) fn start_next(&self, session: &Session, stream: &Stream) {
        let Some((next, room)) = self.next.lock().take() else { return };
        let plans = self.choose(&next, room);
        // A failure here is not this batch's: the batch that needs the bytes will meet it again.
        if let Ok(fetch) = Fetch::start(session, stream, &Vec::from_iter(&plans)) {
            self.chunks.lock().extend(plans.iter().map(|plan| plan.place.key()).zip(fetch.chunks));
        }
    }

    /// The first chunks of `next` that are wanted whole, are worth fetching early, and fit in `room`.
    fn choose<'a>(&self, next: &'a BatchPlan, mut room: u64) -> Vec<ChunkPlan<'a>> {
        let whole = next.segments.iter().filter(|segment| segment.len() == segment.group_rows());
        let chunks =
            whole.flat_map(|segment| (0..next.schema.fields().len()).flat_map(|column| segment.chunks(column)));
        let fits = |plan: &ChunkPlan<'_>| room.checked_sub(plan.stored_bytes()).map(|left| room = left).is_some();
        let is_absent = |plan: &ChunkPlan<'_>| !self.chunks.lock().contains_key(&plan.place.key());
        chunks.map_while(Result::ok).filter(fetch::is_staged).take_while(fits).filter(is_absent).collect()
    }
}
