//! LZ4 on the GPU.

use crate::Result;
use crate::codec::Jobs;
use crate::codec::abi::{CodecArgs, LZ_THREADS};
use crate::codec::matches::{self, Coding, MatchRules, SEGMENT_THREADS, SegmentArgs};
use crate::device::{Work, kernels};

kernels! {
    DECODER = "codec/lz4_decompress" {
        DECOMPRESS: CodecArgs = "lz4_decompress", LZ_THREADS;
        DECOMPRESS_LEGACY: CodecArgs = "lz4_decompress_legacy", LZ_THREADS;
    }
    ENCODER = "codec/lz4_compress" {
        MEASURE: SegmentArgs = "lz4_measure", SEGMENT_THREADS;
        WRITE: SegmentArgs = "lz4_write", SEGMENT_THREADS;
    }
}

/// A block's last 5 bytes must be literals, and no match may start in its last 11. A tail of 8 sees to both.
const RULES: MatchRules =
    MatchRules { farthest: 65535, longest: 65535, literal_tail: 8, history: 16 << 10, coding: Coding::Bytes };

pub(crate) fn compress(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    matches::measure_and_write(work, jobs, RULES, &MEASURE, &WRITE)
}

pub(crate) fn decompress(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    work.launch(&DECOMPRESS, jobs.args.inputs.len(), jobs.args)
}

/// Each chunk is a page of Parquet's older codec LZ4, in any of its framings.
pub(crate) fn decompress_legacy(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    work.launch(&DECOMPRESS_LEGACY, jobs.args.inputs.len(), jobs.args)
}
