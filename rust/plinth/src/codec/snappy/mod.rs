//! Raw Snappy.

mod abi;

use snap::raw::{Decoder, Encoder};

use self::abi::{SNAPPY_FRAGMENT_BYTES, SNAPPY_STRETCH_BYTES, SnappyArgs, SnappyCut};
use super::abi::LZ_THREADS;
use super::matches::{self, Coding, MatchRules, SEGMENT_THREADS, SegmentArgs};
use super::{ChunkStatus, Codec, Jobs, Outcome, with_room};
use crate::Result;
use crate::device::{Input, Output, Work, kernels};

kernels! {
    DECODER = "codec/snappy/decompress" {
        GUESS: SnappyArgs = "snappy_guess", LZ_THREADS;
        JOIN: SnappyArgs = "snappy_join", LZ_THREADS;
        DECOMPRESS: SnappyArgs = "snappy_decompress", LZ_THREADS;
        RETRY: SnappyArgs = "snappy_retry", LZ_THREADS;
    }
    ENCODER = "codec/snappy/compress" {
        MEASURE: SegmentArgs = "snappy_measure", SEGMENT_THREADS;
        WRITE: SegmentArgs = "snappy_write", SEGMENT_THREADS;
    }
}

pub(super) fn compress_bound(plain: u64) -> u64 {
    32 + plain + plain / 6
}

pub(super) fn compress_on_cpu(plain: &[u8], packed: &mut [u8]) -> Outcome {
    with_room(compress_bound(plain.len() as u64), packed, |room| Encoder::new().compress(plain, room).ok())
}

pub(super) fn decompress_on_cpu(packed: &[u8], plain: &mut [u8]) -> Outcome {
    Decoder::new().decompress(packed, plain).map_err(|cause| match cause {
        snap::Error::BufferTooSmall { .. } => ChunkStatus::OutputTooSmall,
        _ => ChunkStatus::Corrupt,
    })
}

/// With no history each 64 KiB stands alone, as other writers have it, so a decoder may take them side by side.
const RULES: MatchRules =
    MatchRules { farthest: 65535, longest: 65535, literal_tail: 0, history: 0, coding: Coding::Bytes };

pub(super) fn compress_on_gpu(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    matches::measure_and_write(work, jobs, RULES, &MEASURE, &WRITE)
}

pub(super) fn decompress_on_gpu(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    // Cutting a chunk means parsing it twice, which pays only if its one block would be left running alone.
    let fair_share = jobs.output_sizes.iter().sum::<u64>() / work.resident_blocks(&DECOMPRESS)?;
    let longest_whole = 2 * fair_share.max(SNAPPY_FRAGMENT_BYTES.into());
    let (mut cuts, mut stretches, mut fragments) = (Vec::new(), 0, 0);
    for (chunk, (&packed, &room)) in (0..).zip(jobs.input_sizes.iter().zip(jobs.output_sizes)) {
        let plain = room.min(packed * Codec::Snappy.most_expansion());
        // A chunk that has hardly shrunk is long literals, which one block copies quickly.
        if plain > longest_whole && packed < plain - plain / 32 {
            cuts.push(SnappyCut { chunk, first_stretch: stretches, first_fragment: fragments });
            stretches += packed.div_ceil(SNAPPY_STRETCH_BYTES.into());
            fragments += plain.div_ceil(SNAPPY_FRAGMENT_BYTES.into());
        }
    }
    let mut args = SnappyArgs { chunks: jobs.args, cuts: Input::EMPTY, stretches: Output::EMPTY };
    if !cuts.is_empty() {
        (args.cuts, args.stretches) = (work.table(&cuts)?, work.array(stretches)?.1);
    }
    work.launch(&GUESS, stretches, args)?;
    work.launch(&JOIN, args.cuts.len(), args)?;
    work.launch(&DECOMPRESS, jobs.args.inputs.len() + fragments, args)?;
    work.launch(&RETRY, args.cuts.len(), args)
}
