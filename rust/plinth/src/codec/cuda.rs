//! Picks the GPU back end of a codec. Each only queues work, which sets every chunk's result.

pub(crate) use super::lz4::cuda::decompress_legacy as decompress_legacy_lz4;
use super::{Codec, Jobs, plain_size};
use crate::Result;
use crate::device::Work;

type BackEnd = fn(&mut Work<'_>, &Jobs<'_>) -> Result<()>;

pub(crate) fn compress(codec: Codec, work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    match codec {
        Codec::Snappy => super::snappy::cuda::compress(work, jobs),
        Codec::Lz4 => super::lz4::cuda::compress(work, jobs),
        Codec::Deflate => super::deflate::cuda::compress(work, jobs),
        Codec::Gzip => super::gzip::cuda::compress(work, jobs),
        Codec::Zstd => super::zstd::cuda::compress(work, jobs),
        Codec::Cascaded(options) => super::cascaded::cuda::compress(options, work, jobs),
    }
}

pub(crate) fn decompress(codec: Codec, work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    match codec {
        Codec::Snappy => super::snappy::cuda::decompress(work, jobs),
        Codec::Lz4 => super::lz4::cuda::decompress(work, jobs),
        Codec::Deflate => super::deflate::cuda::decompress(work, jobs),
        Codec::Gzip => super::gzip::cuda::decompress(work, jobs),
        Codec::Zstd => super::zstd::cuda::decompress(work, jobs),
        Codec::Cascaded(_) => super::cascaded::cuda::decompress(work, jobs),
    }
}

/// What reads the chunks' plain sizes, if the format states them. Its jobs have no outputs.
pub(super) fn size_reader(codec: Codec) -> Option<BackEnd> {
    match codec {
        Codec::Snappy => Some(plain_size::cuda::snappy),
        Codec::Gzip => Some(plain_size::cuda::gzip),
        Codec::Zstd => Some(plain_size::cuda::zstd),
        Codec::Cascaded(_) => Some(super::cascaded::cuda::plain_size),
        Codec::Lz4 | Codec::Deflate => None,
    }
}
