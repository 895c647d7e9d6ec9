//! Picks the GPU back end of a codec. Each only queues work, which sets every chunk's result.

pub(crate) use super::lz4::decompress_legacy as decompress_legacy_lz4;
use super::{ChunkResult, Codec, CodecArgs, Jobs, cascaded, deflate, lz4, plain_size, snappy, zstd};
use crate::Result;
use crate::device::{Bytes, Output, Work};

type BackEnd = fn(&mut Work<'_>, &Jobs<'_>) -> Result<()>;

/// Uploads the tables of a batch whose chunks are already spans of `work`, and has `queue` launch its kernels.
pub(crate) fn with_jobs(
    work: &mut Work<'_>,
    inputs: &[Bytes],
    outputs: &[Output<u8>],
    results: Output<ChunkResult>,
    queue: impl FnOnce(&mut Work<'_>, &Jobs<'_>) -> Result<()>,
) -> Result<()> {
    let input_sizes: Vec<_> = inputs.iter().map(|input| input.len()).collect();
    let output_sizes: Vec<_> = outputs.iter().map(|output| output.len()).collect();
    let args = CodecArgs { inputs: work.table(inputs)?, outputs: work.table(outputs)?, results };
    queue(work, &Jobs { args, input_sizes: &input_sizes, output_sizes: &output_sizes })
}

pub(crate) fn compress(codec: Codec, work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    match codec {
        Codec::Snappy => snappy::compress_on_gpu(work, jobs),
        Codec::Lz4 => lz4::compress_on_gpu(work, jobs),
        Codec::Deflate => deflate::compress_on_gpu(work, jobs),
        Codec::Gzip => deflate::gzip_on_gpu(work, jobs),
        Codec::Zstd => zstd::compress_on_gpu(work, jobs),
        Codec::Cascaded(options) => cascaded::cuda::compress(options, work, jobs),
    }
}

pub(crate) fn decompress(codec: Codec, work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    match codec {
        Codec::Snappy => snappy::decompress_on_gpu(work, jobs),
        Codec::Lz4 => lz4::decompress_on_gpu(work, jobs),
        Codec::Deflate => deflate::decompress_on_gpu(work, jobs),
        Codec::Gzip => deflate::gunzip_on_gpu(work, jobs),
        Codec::Zstd => zstd::decompress_on_gpu(work, jobs),
        Codec::Cascaded(_) => cascaded::cuda::decompress(work, jobs),
    }
}

/// What reads the chunks' plain sizes, if the format states them. Its jobs have no outputs.
pub(super) fn size_reader(codec: Codec) -> Option<BackEnd> {
    match codec {
        Codec::Snappy => Some(plain_size::snappy_on_gpu),
        Codec::Gzip => Some(plain_size::gzip_on_gpu),
        Codec::Zstd => Some(plain_size::zstd_on_gpu),
        Codec::Cascaded(_) => Some(cascaded::cuda::plain_size),
        Codec::Lz4 | Codec::Deflate => None,
    }
}
