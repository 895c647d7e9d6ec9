//! Choosing batches that keep within a scan's limits and the device's memory.
//!
//! Footers give only estimates: a dictionary page of a few bytes may stand for gigabytes of text. So a batch is planned
//! from them, and its memory is reserved first. One that turns out too large is dropped, and what it showed corrects
//! the estimates for the next try, and for later batches.

use std::collections::VecDeque;

use parquet::basic::Compression;

use super::Scan;
use super::plan::{BatchPlan, ChunkPlan, Segment};
use crate::device::Account;
use crate::memory::Permit;
use crate::{Batch, Canceller, Device, Result, Stream};

/// By default the batches of a device's readers share this much of its memory, and the rest is for working on them.
const DEFAULT_SHARE_OF_MEMORY: f64 = 0.5;
const DEFAULT_CPU_BATCH_BYTES: u64 = 1 << 30;
/// No more than this many times the stored bytes is made ready on a footer's word alone.
const USUAL_EXPANSION: f64 = 16.0;
/// What a corrected estimate leaves to spare, since the next rows will differ a little.
const MARGIN: f64 = 1.125;

/// A scan's limits, and what its batches have shown of the estimates.
#[derive(Clone)]
pub(super) struct Budget {
    batch_bytes: Option<u64>,
    /// The most bytes that a batch aims for, where the scan does not set `batch_bytes`.
    pub share: u64,
    working_bytes: u64,
    /// The ratios of real sizes to estimated ones. Neither falls below 1.
    batch_ratio: f64,
    working_ratio: f64,
    /// A bound on estimates, after a batch that expanded too far to be measured.
    most_estimated: f64,
}

/// A batch to try, and the memory for it.
pub(super) struct Attempt {
    pub plan: BatchPlan,
    pub permit: Permit,
    /// Whether it ends in a row group because that is too large.
    pub is_cut: bool,
    /// The batch that should follow this one, and how many of its bytes to prefetch.
    pub successor: Option<(BatchPlan, u64)>,
    estimate: Estimate,
    /// Whether no more memory is to be had.
    has_all: bool,
}

/// What footers suggest of some rows, in bytes.
#[derive(Clone, Copy, Default)]
struct Estimate {
    decoded: f64,
    stored: f64,
    scratch: f64,
}

impl Estimate {
    fn of(plan: &BatchPlan) -> Result<Self> {
        let mut sum = Self::default();
        for segment in &plan.segments {
            let share = segment.len() as f64 / segment.group_rows() as f64;
            sum.decoded += segment.len() as f64 * segment.projection.added_row_bytes();
            for (column, field) in plan.schema.fields().iter().enumerate() {
                for chunk in segment.chunks(column) {
                    let chunk = chunk?;
                    sum.decoded += share * chunk.decoded_bytes(field.data_type().byte_width());
                    sum.stored += share * chunk.stored_bytes() as f64;
                    sum.scratch += share * scratch_bytes(&chunk);
                }
            }
        }
        Ok(sum)
    }

    fn working(self) -> f64 {
        self.decoded + self.stored + self.scratch
    }
}

/// The decompressed pages, and about as much again for the tables of a Zstd decoder.
fn scratch_bytes(plan: &ChunkPlan<'_>) -> f64 {
    let copies = match plan.chunk.codec {
        Compression::UNCOMPRESSED => 0.0,
        Compression::ZSTD(_) => 2.0,
        _ => 1.0,
    };
    copies * plan.chunk.uncompressed_bytes as f64
}

/// The batch that should follow `plan` among the unread `rows`.
fn successor(plan: &BatchPlan, estimate: Estimate, rows: &VecDeque<Segment>) -> Option<BatchPlan> {
    let mut rest = rows.clone();
    plan.take_from(&mut rest);
    BatchPlan::first(&rest, (estimate.decoded * MARGIN) as u64).ok()?
}

impl Budget {
    pub fn new(scan: &Scan) -> Self {
        let working_bytes = scan.working_bytes.unwrap_or(u64::MAX);
        Self {
            batch_bytes: scan.batch_bytes,
            share: u64::MAX,
            working_bytes,
            batch_ratio: 1.0,
            working_ratio: 1.0,
            most_estimated: f64::INFINITY,
        }
    }

    /// Plans the first batch of the unread `rows`, of which there must be some, and waits for its memory. The reader
    /// already holds `held` bytes of its files.
    pub fn attempt(
        &self,
        rows: &VecDeque<Segment>,
        stream: &Stream,
        held: u64,
        canceller: &Canceller,
    ) -> Result<Attempt> {
        let device = stream.device();
        // With other readers about, their work fills the gaps in this one's, and they need the memory.
        let prefetches = device.is_gpu() && device.memory().readers.count() == 1;
        let most = self.working_bytes.min(device.capacity());
        let (mut plan, mut estimate) = self.fit(rows, self.aim(device), most, prefetches)?;
        let wanted = self.working(estimate, prefetches).min(most).saturating_sub(held);
        let permit = stream.reserve(wanted, self.working_bytes - held, &[], canceller)?;
        let room = permit.account().granted + held;
        if permit.is_short {
            (plan, estimate) = self.fit(rows, estimate.decoded, room, prefetches)?;
        }
        device.expect_allocations(room.min((estimate.stored * USUAL_EXPANSION) as u64));
        let is_cut = plan.segments[0].len() < rows[0].len();
        let spare = if prefetches && !is_cut { room.saturating_sub(self.working(estimate, false)) } else { 0 };
        let successor = (spare > 0).then(|| successor(&plan, estimate, rows)).flatten().map(|next| (next, spare));
        let has_all = permit.is_short || room >= most;
        Ok(Attempt { plan, permit, is_cut, successor, estimate, has_all })
    }

    /// The estimated size to plan for.
    fn aim(&self, device: &Device) -> f64 {
        let share = (DEFAULT_SHARE_OF_MEMORY * device.capacity() as f64) as u64 / device.memory().readers.count();
        let default = if device.is_gpu() { share } else { share.min(DEFAULT_CPU_BATCH_BYTES) };
        (self.batch_bytes.unwrap_or(default.min(self.share)) as f64 / self.batch_ratio).min(self.most_estimated)
    }

    fn working(&self, estimate: Estimate, prefetches: bool) -> u64 {
        let next_stored = if prefetches { estimate.stored * MARGIN } else { 0.0 };
        (estimate.working() * self.working_ratio + next_stored) as u64
    }

    /// The largest first batch of at most `aim` estimated bytes that should decode in `room`, or else one row.
    fn fit(
        &self,
        rows: &VecDeque<Segment>,
        mut aim: f64,
        room: u64,
        prefetches: bool,
    ) -> Result<(BatchPlan, Estimate)> {
        loop {
            let plan = BatchPlan::first(rows, aim as u64)?.expect("there are unread rows");
            let estimate = Estimate::of(&plan)?;
            let working = self.working(estimate, prefetches);
            if plan.rows == 1 || working <= room {
                return Ok((plan, estimate));
            }
            let too_much = (working as f64 / room as f64).max(1.01);
            match estimate.decoded.min(aim) / too_much {
                smaller if smaller < aim => aim = smaller,
                _ => return Ok((plan, estimate)),
            }
        }
    }

    /// Learns from a batch that was read, and says whether it is small enough to give.
    pub fn accepts(&mut self, attempt: &Attempt, batch: &Batch) -> bool {
        let (bytes, estimate) = (batch.bytes(), attempt.estimate);
        let fits = batch.rows() <= 1 || self.batch_bytes.is_none_or(|limit| bytes <= limit);
        let ratio = bytes as f64 / estimate.decoded.max(1.0);
        self.batch_ratio = match fits {
            true if ratio <= 1.0 || self.batch_bytes.is_none() => ratio.max(1.0),
            true => ratio * MARGIN,
            false => ratio.max(self.batch_ratio) * MARGIN,
        };
        let working_ratio = attempt.permit.account().peak as f64 / estimate.working().max(1.0);
        self.working_ratio = self.working_ratio.min(working_ratio * MARGIN).max(1.0);
        self.most_estimated *= MARGIN;
        fits || attempt.plan.rows == 1
    }

    /// Learns from a batch that was stopped as it expanded, and says whether there is a smaller one to try.
    pub fn cuts_down(&mut self, attempt: &Attempt) -> bool {
        self.most_estimated = attempt.estimate.decoded / 4.0;
        attempt.plan.rows > 1 && self.most_estimated > 0.0
    }

    /// Learns from a batch that ran out of memory, and says whether another try can do better.
    pub fn retries(&mut self, attempt: &Attempt) -> bool {
        let Account { needed, .. } = attempt.permit.account();
        let ratio = needed as f64 / attempt.estimate.working().max(1.0);
        self.working_ratio = (ratio * MARGIN).max(self.working_ratio * 1.5);
        // `needed` is 0 if the driver refused the memory and the reservation did not. The caller deals with that.
        needed > 0 && attempt.estimate.decoded > 0.0 && !(attempt.has_all && attempt.plan.rows == 1)
    }
}
