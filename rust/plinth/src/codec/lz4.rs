//! LZ4 blocks.

use lz4_flex::block::{DecompressError, compress_into, decompress_into};

use super::abi::{CodecArgs, LZ_THREADS};
use super::matches::{self, Coding, MatchRules, SEGMENT_THREADS, SegmentArgs};
use super::{ChunkStatus, Jobs, Outcome, with_room};
use crate::Result;
use crate::device::{Work, kernels};

kernels! {
    DECODER = "codec/lz4/decompress" {
        DECOMPRESS: CodecArgs = "lz4_decompress", LZ_THREADS;
        DECOMPRESS_LEGACY: CodecArgs = "lz4_decompress_legacy", LZ_THREADS;
    }
    ENCODER = "codec/lz4/compress" {
        MEASURE: SegmentArgs = "lz4_measure", SEGMENT_THREADS;
        WRITE: SegmentArgs = "lz4_write", SEGMENT_THREADS;
    }
}

pub(super) fn compress_bound(plain: u64) -> u64 {
    20 + plain + plain / 10
}

pub(super) fn compress_on_cpu(plain: &[u8], packed: &mut [u8]) -> Outcome {
    with_room(compress_bound(plain.len() as u64), packed, |room| compress_into(plain, room).ok())
}

pub(super) fn decompress_on_cpu(packed: &[u8], plain: &mut [u8]) -> Outcome {
    decompress_into(packed, plain).map_err(|cause| match cause {
        DecompressError::OutputTooSmall { .. } => ChunkStatus::OutputTooSmall,
        _ => ChunkStatus::Corrupt,
    })
}

/// A block's last 5 bytes must be literals, and no match may start in its last 11. A tail of 8 sees to both.
const RULES: MatchRules =
    MatchRules { farthest: 65535, longest: 65535, literal_tail: 8, history: 16 << 10, coding: Coding::Bytes };

pub(super) fn compress_on_gpu(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    matches::measure_and_write(work, jobs, RULES, &MEASURE, &WRITE)
}

pub(super) fn decompress_on_gpu(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    work.launch(&DECOMPRESS, jobs.args.inputs.len(), jobs.args)
}

/// Each chunk is a page of Parquet's older codec LZ4, in any of its framings.
pub(crate) fn decompress_legacy(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    work.launch(&DECOMPRESS_LEGACY, jobs.args.inputs.len(), jobs.args)
}
