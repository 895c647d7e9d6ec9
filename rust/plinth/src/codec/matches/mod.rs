//! The half of LZ compression that all formats share, on the GPU.
//!
//! Chunks are cut into segments, so that one large chunk fills the card as well as many small ones:
//!
//! 1. [`for_each_round`] finds each segment's sequences.
//! 2. The format's own kernel sets each segment's encoded size. A chunk's header counts as part of its first segment,
//!    and its trailer as part of its last.
//! 3. [`Round::place`] lays each chunk's segments end to end, and the format writes them there. A format that learns
//!    a size only by encoding writes to [`Round::slots`] in step 2, and calls [`Round::gather`] instead.

pub(crate) mod abi;
mod cut;

pub(crate) use self::abi::{
    Coding, DeflateEncodeArgs, ENCODER_THREADS, MatchRules, SEGMENT_THREADS, SegmentArgs, SlotArgs, Slots,
    ZstdEncodeArgs,
};
use self::abi::{MatchArgs, ROOM_ALIGNMENT, SHORTEST_MATCH};
use self::cut::Cut;
use crate::Result;
use crate::codec::Jobs;
use crate::device::{Kernel, Work, kernels};

kernels! {
    FINDER = "codec/matches/find" {
        FIND_FOR_BYTES: MatchArgs = "lz_match_for_bytes", SEGMENT_THREADS;
        FIND_FOR_ENTROPY: MatchArgs = "lz_match_for_entropy", SEGMENT_THREADS;
    }
    PLACER = "codec/matches/place" {
        PLACE: SegmentArgs = "lz_place", SEGMENT_THREADS;
        GATHER: SlotArgs = "lz_gather", SEGMENT_THREADS;
    }
}

/// The segments of some whole chunks, whose sequences have been found.
pub(crate) struct Round {
    pub args: SegmentArgs,
    /// The room of all the segments.
    room: u64,
}

/// Finds the sequences of as many chunks at a time as scratch allows, and has `encode` queue the rest of their work.
/// What it allocates is free again for the next round.
pub(crate) fn for_each_round(
    work: &mut Work<'_>,
    jobs: &Jobs<'_>,
    rules: MatchRules,
    mut encode: impl FnMut(&mut Work<'_>, &Round) -> Result<()>,
) -> Result<()> {
    let mut first = 0;
    while first < jobs.input_sizes.len() {
        let cut = Cut::new(jobs.input_sizes, first);
        work.scope(|work| {
            let round = Round::find(work, jobs, &cut, rules)?;
            encode(work, &round)
        })?;
        first = cut.next_chunk;
    }
    Ok(())
}

/// All three steps, for a format that has a kernel to `measure` each segment and one to `write` it in its place.
pub(crate) fn measure_and_write(
    work: &mut Work<'_>,
    jobs: &Jobs<'_>,
    rules: MatchRules,
    measure: &Kernel<SegmentArgs>,
    write: &Kernel<SegmentArgs>,
) -> Result<()> {
    for_each_round(work, jobs, rules, |work, round| {
        work.launch(measure, round.len(), round.args)?;
        round.place(work)?;
        work.launch(write, round.len(), round.args)
    })
}

impl Round {
    fn find(work: &mut Work<'_>, jobs: &Jobs<'_>, cut: &Cut, rules: MatchRules) -> Result<Self> {
        let count = cut.segments.len() as u64;
        let (_, numbers) = work.array(3 * count)?;
        let [counts, sizes, offsets] = [0, 1, 2].map(|part| numbers.slice(part * count..(part + 1) * count));
        let (_, sequences) = work.array(cut.room / u64::from(SHORTEST_MATCH))?;
        let segments = work.table(&cut.segments)?;
        let args = SegmentArgs { chunks: jobs.args, segments, sequences, counts, sizes, offsets };
        let finder = match rules.coding {
            Coding::Bytes => &FIND_FOR_BYTES,
            Coding::Entropy => &FIND_FOR_ENTROPY,
        };
        work.launch(finder, count, MatchArgs { round: args, rules })?;
        Ok(Self { args, room: cut.room })
    }

    /// How many segments there are.
    pub fn len(&self) -> u64 {
        self.args.segments.len()
    }

    /// Scratch with a slot for each segment, of its size and at least `margin` bytes more.
    pub fn slots(&self, work: &mut Work<'_>, margin: u64) -> Result<Slots> {
        let margin = margin.next_multiple_of(ROOM_ALIGNMENT.into());
        let (_, bytes) = work.array(self.room + self.len() * margin)?;
        Ok(Slots { bytes, margin })
    }

    /// Turns the segments' sizes into their offsets, and sets each chunk's result.
    fn place(&self, work: &mut Work<'_>) -> Result<()> {
        work.launch_warps(&PLACE, self.len(), self.args)
    }

    /// Places the segments, and copies each from the start of its slot to its chunk's output.
    pub fn gather(&self, work: &mut Work<'_>, slots: Slots) -> Result<()> {
        self.place(work)?;
        work.launch(&GATHER, self.len(), SlotArgs { round: self.args, slots })
    }
}
