//! Picks the CPU back end of a codec. Each takes one chunk.

use super::{Codec, Outcome, cascaded, deflate, lz4, plain_size, snappy, zstd};

pub(crate) fn compress(codec: Codec, plain: &[u8], packed: &mut [u8]) -> Outcome {
    match codec {
        Codec::Snappy => snappy::compress_on_cpu(plain, packed),
        Codec::Lz4 => lz4::compress_on_cpu(plain, packed),
        Codec::Deflate => deflate::compress_on_cpu(plain, packed),
        Codec::Gzip => deflate::gzip_on_cpu(plain, packed),
        Codec::Zstd => zstd::compress_on_cpu(plain, packed),
        Codec::Cascaded(options) => cascaded::cpu::compress(options, plain, packed),
    }
}

pub(crate) fn decompress(codec: Codec, packed: &[u8], plain: &mut [u8]) -> Outcome {
    match codec {
        Codec::Snappy => snappy::decompress_on_cpu(packed, plain),
        Codec::Lz4 => lz4::decompress_on_cpu(packed, plain),
        Codec::Deflate => deflate::decompress_on_cpu(packed, plain),
        Codec::Gzip => deflate::gunzip_on_cpu(packed, plain),
        Codec::Zstd => zstd::decompress_on_cpu(packed, plain),
        Codec::Cascaded(_) => cascaded::cpu::decompress(packed, plain),
    }
}

/// What reads a chunk's plain size, if the format states it.
pub(super) fn size_reader(codec: Codec) -> Option<fn(&[u8]) -> Outcome> {
    match codec {
        Codec::Snappy => Some(plain_size::snappy_on_cpu),
        Codec::Gzip => Some(plain_size::gzip_on_cpu),
        Codec::Zstd => Some(plain_size::zstd_on_cpu),
        Codec::Cascaded(_) => Some(cascaded::cpu::plain_size),
        Codec::Lz4 | Codec::Deflate => None,
    }
}
