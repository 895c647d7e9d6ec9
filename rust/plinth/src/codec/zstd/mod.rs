//! Zstandard.

mod abi;

use zstd::zstd_safe::zstd_sys::ZSTD_ErrorCode::{ZSTD_error_dictionary_wrong, ZSTD_error_dstSize_tooSmall};
use zstd::zstd_safe::{self, CLEVEL_DEFAULT, is_error_kind};

use self::abi::{
    ZSTD_AHEAD_THREADS, ZSTD_BYTES_PER_CHAIN, ZSTD_BYTES_PER_CHECKPOINT, ZSTD_CHAINS_PER_WARP, ZstdDecodeArgs,
};
use super::abi::LZ_THREADS;
use super::matches::{self, Coding, ENCODER_THREADS, MatchRules, ZstdEncodeArgs};
use super::{ChunkStatus, Jobs, Outcome, with_room};
use crate::Result;
use crate::device::{Work, kernels};

kernels! {
    ENCODER = "codec/zstd/compress" {
        WRITE_LITERALS: ZstdEncodeArgs = "zstd_compress_literals", ENCODER_THREADS;
        WRITE_SEQUENCES: ZstdEncodeArgs = "zstd_compress_sequences", ENCODER_THREADS;
    }
    AHEAD = "codec/zstd/decompress_ahead" {
        LIST_CHAINS: ZstdDecodeArgs = "zstd_list_chains", ZSTD_AHEAD_THREADS;
        FOLLOW_CHAINS: ZstdDecodeArgs = "zstd_follow_chains", ZSTD_AHEAD_THREADS;
    }
    DECODER = "codec/zstd/decompress" {
        DECOMPRESS: ZstdDecodeArgs = "zstd_decompress", LZ_THREADS;
    }
}

pub(super) fn compress_bound(plain: u64) -> u64 {
    64 + plain + plain / 256
}

pub(super) fn compress_on_cpu(plain: &[u8], packed: &mut [u8]) -> Outcome {
    let room = compress_bound(plain.len() as u64);
    with_room(room, packed, |room| zstd_safe::compress(room, plain, CLEVEL_DEFAULT).ok())
}

pub(super) fn decompress_on_cpu(packed: &[u8], plain: &mut [u8]) -> Outcome {
    // The library takes no bytes for no frames, and the format wants at least one.
    if packed.is_empty() {
        return Err(ChunkStatus::Corrupt);
    }
    zstd_safe::decompress(plain, packed).map_err(|code| match code {
        _ if is_error_kind(code, ZSTD_error_dstSize_tooSmall) => ChunkStatus::OutputTooSmall,
        _ if is_error_kind(code, ZSTD_error_dictionary_wrong) => ChunkStatus::Unsupported,
        _ => ChunkStatus::Corrupt,
    })
}

const RULES: MatchRules =
    MatchRules { farthest: 65535, longest: 65535, literal_tail: 0, history: 16 << 10, coding: Coding::Entropy };

/// The headers of a frame, of a block and of raw literals.
const SLOT_MARGIN: u64 = 10 + 3 + 3;

pub(super) fn compress_on_gpu(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    matches::for_each_round(work, jobs, RULES, |work, round| {
        let (slots, literals) = (round.slots(work, SLOT_MARGIN)?, round.slots(work, 0)?);
        let args = ZstdEncodeArgs { round: round.args, slots, literals };
        work.launch_warps(&WRITE_LITERALS, round.len(), args)?;
        work.launch_warps(&WRITE_SEQUENCES, round.len(), args)?;
        round.gather(work, slots)
    })
}

/// The most literals in a block.
const MOST_LITERALS: u64 = 128 << 10;

/// Scratch is five sixths of the outputs' size, and a block's literals for each chunk that is being decoded at once.
pub(super) fn decompress_on_gpu(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    let chunks = jobs.args.inputs.len();
    let capacity: u64 = jobs.output_sizes.iter().sum();
    let most_chains = capacity / u64::from(ZSTD_BYTES_PER_CHAIN);
    let followers = most_chains.div_ceil(ZSTD_CHAINS_PER_WARP.into()).min(work.resident_blocks(&FOLLOW_CHAINS)?);
    let decoders = chunks.min(work.resident_blocks(&DECOMPRESS)?);
    let literals_per_block = jobs.output_sizes.iter().max().map_or(0, |&most| most.min(MOST_LITERALS));
    let args = ZstdDecodeArgs {
        chunks: jobs.args,
        counters: work.zeroed(1)?.1,
        chains: work.array(most_chains)?.1,
        checkpoints: work.array(capacity / u64::from(ZSTD_BYTES_PER_CHECKPOINT))?.1,
        first_checkpoints: work.array(chunks)?.1,
        literals: work.array(decoders * literals_per_block)?.1,
        literals_per_block,
    };
    work.launch(&LIST_CHAINS, chunks.div_ceil(ZSTD_AHEAD_THREADS.into()), args)?;
    work.launch(&FOLLOW_CHAINS, followers, args)?;
    work.launch(&DECOMPRESS, decoders, args)
}
