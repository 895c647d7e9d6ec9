//! The plain sizes that chunks state, read without decompressing them.

use zstd::zstd_safe::{find_frame_compressed_size, get_frame_content_size};

use super::abi::PLAIN_SIZE_THREADS;
use super::{ChunkStatus, Codec, CodecArgs, Jobs, Outcome};
use crate::Result;
use crate::device::{Kernel, Work, kernels};

kernels! {
    READERS = "codec/plain_size" {
        SNAPPY: CodecArgs = "snappy_plain_size", PLAIN_SIZE_THREADS;
        GZIP: CodecArgs = "gzip_plain_size", PLAIN_SIZE_THREADS;
        ZSTD: CodecArgs = "zstd_plain_size", PLAIN_SIZE_THREADS;
    }
}

pub(super) fn snappy_on_cpu(packed: &[u8]) -> Outcome {
    let size = snap::raw::decompress_len(packed).ok().filter(|_| !packed.is_empty());
    within_limit(size.ok_or(ChunkStatus::Corrupt)? as u64)
}

/// The last member's size, which ends the chunk.
pub(super) fn gzip_on_cpu(packed: &[u8]) -> Outcome {
    const SHORTEST_MEMBER: usize = 20;
    match *packed {
        [0x1f, 0x8b, 8, .., a, b, c, d] if packed.len() >= SHORTEST_MEMBER => {
            within_limit(u32::from_le_bytes([a, b, c, d]).into())
        }
        _ => Err(ChunkStatus::Corrupt),
    }
}

pub(super) fn zstd_on_cpu(mut packed: &[u8]) -> Outcome {
    let mut total = 0_u64;
    loop {
        let frame_size = find_frame_compressed_size(packed).map_err(|_| ChunkStatus::Corrupt)?;
        let frame = packed.split_off(..frame_size).ok_or(ChunkStatus::Corrupt)?;
        let stated = get_frame_content_size(frame).ok().flatten();
        total = total.saturating_add(stated.unwrap_or(u64::MAX));
        if packed.is_empty() {
            return within_limit(total);
        }
    }
}

fn within_limit(size: u64) -> Outcome {
    if size > Codec::MAX_CHUNK_BYTES { Err(ChunkStatus::Unsupported) } else { Ok(size as usize) }
}

pub(super) fn snappy_on_gpu(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    launch(&SNAPPY, work, jobs)
}

pub(super) fn gzip_on_gpu(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    launch(&GZIP, work, jobs)
}

pub(super) fn zstd_on_gpu(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    launch(&ZSTD, work, jobs)
}

fn launch(kernel: &Kernel<CodecArgs>, work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    work.launch(kernel, jobs.args.inputs.len().div_ceil(PLAIN_SIZE_THREADS.into()), jobs.args)
}
