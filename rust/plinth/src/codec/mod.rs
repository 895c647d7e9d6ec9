//! Batched compression and decompression of chunks in device memory. `docs/codecs.md` describes them.

mod abi;
mod batch;
mod chunks;
pub(crate) mod cpu;
pub(crate) mod crc;
pub(crate) mod cuda;
mod matches;
mod plain_size;
mod results;

mod cascaded;
mod deflate;
mod lz4;
mod snappy;
mod zstd;

use std::fmt::{self, Display};
use std::str::FromStr;

pub use abi::ChunkStatus;
pub(crate) use abi::{ChunkResult, CodecArgs};
pub(crate) use cascaded::CASCADED_MAGIC;
pub use cascaded::{CascadedLayers, CascadedOptions, CascadedType};
pub use chunks::Chunks;
pub use results::ChunkResults;

use crate::error::error;
use crate::{Error, Result, names};

/// A format of compressed chunks. It displays as its name in lower case, and parses from any case with default options.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Codec {
    /// Raw Snappy, with no framing.
    Snappy,
    /// One LZ4 block, with no frame. Parquet calls it LZ4_RAW.
    Lz4,
    /// Raw Deflate (RFC 1951).
    Deflate,
    /// One or more GZIP members (RFC 1952).
    Gzip,
    /// One or more Zstandard frames (RFC 8878) that need no dictionary.
    Zstd,
    /// Plinth's own format for integers, which `docs/cascaded.md` specifies. Only compression uses the options.
    Cascaded(CascadedOptions),
}

impl Codec {
    /// The most bytes on either side of a chunk, which is also Parquet's limit for a page.
    pub const MAX_CHUNK_BYTES: u64 = abi::MOST_CHUNK_BYTES as u64;

    /// An output size that is enough to compress any `plain` bytes, on any device.
    pub fn compress_bound(self, plain: u64) -> Result<u64> {
        check_chunk_size(plain)?;
        Ok(match self {
            Self::Snappy => snappy::compress_bound(plain),
            Self::Lz4 => lz4::compress_bound(plain),
            Self::Deflate => deflate::compress_bound(plain),
            Self::Gzip => deflate::gzip_bound(plain),
            Self::Zstd => zstd::compress_bound(plain),
            Self::Cascaded(options) => cascaded::compress_bound(options, plain),
        })
    }

    /// The most plain bytes that one compressed byte can stand for.
    pub(crate) fn most_expansion(self) -> u64 {
        match self {
            // A match of 64 bytes takes 3.
            Self::Snappy => 22,
            // Each byte of a length adds 255.
            Self::Lz4 => 255,
            // A match of 258 bytes takes 2 bits.
            Self::Deflate | Self::Gzip => 1032,
            // A block of 128 KiB of one byte takes 4.
            Self::Zstd => 32 << 10,
            // A tile of 8 KiB takes 14, with its place in the directory.
            Self::Cascaded(_) => 586,
        }
    }
}

impl Display for Codec {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Snappy => "snappy",
            Self::Lz4 => "lz4",
            Self::Deflate => "deflate",
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Cascaded(_) => "cascaded",
        })
    }
}

impl FromStr for Codec {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [Self::Snappy, Self::Lz4, Self::Deflate, Self::Gzip, Self::Zstd, Self::Cascaded(Default::default())];
        names::find("codec", &all, name)
    }
}

fn check_chunk_size(size: u64) -> Result<()> {
    if size > Codec::MAX_CHUNK_BYTES {
        return Err(error!(InvalidArgument, "a chunk has at most {} bytes, not {size}", Codec::MAX_CHUNK_BYTES));
    }
    Ok(())
}

/// A batch for a GPU back end. The buffers that it points into are named in the work that runs it.
pub(crate) struct Jobs<'a> {
    pub args: CodecArgs,
    /// The host's copy of each input's length, and of each output's.
    pub input_sizes: &'a [u64],
    pub output_sizes: &'a [u64],
}

/// What a CPU back end gives for one chunk: a size, or a status other than `Ok`.
pub(crate) type Outcome = Result<usize, ChunkStatus>;

/// Runs an encoder that needs `room` bytes to work in, even where what it writes would fit in less.
fn with_room(room: u64, packed: &mut [u8], encode: impl FnOnce(&mut [u8]) -> Option<usize>) -> Outcome {
    if packed.len() as u64 >= room {
        return encode(packed).ok_or(ChunkStatus::OutputTooSmall);
    }
    let mut spare = vec![0; room as usize];
    let size = encode(&mut spare).filter(|&size| size <= packed.len()).ok_or(ChunkStatus::OutputTooSmall)?;
    packed[..size].copy_from_slice(&spare[..size]);
    Ok(size)
}
