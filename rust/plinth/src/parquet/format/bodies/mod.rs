//! The bodies of pages as they are stored: how they are compressed, and their checksums.

mod abi;
pub(in crate::parquet) mod cpu;
pub(in crate::parquet) mod cuda;

use std::fmt::{self, Display};

use parquet::basic::{Compression, CompressionCodec};

use crate::error::error;
use crate::{Codec, Error, Result};

/// How the pages of a chunk are compressed.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(in crate::parquet) enum Packing {
    /// Each is one chunk of a codec.
    Chunk(Codec),
    /// Writers have meant three things by the codec LZ4: Hadoop's framing, LZ4's own frames, and a bare block.
    LegacyLz4,
    Brotli,
}

impl Packing {
    /// What a footer's codec stands for, or `None` if the pages are not compressed.
    pub fn of(codec: Compression) -> Option<Self> {
        Some(match codec {
            Compression::UNCOMPRESSED => return None,
            Compression::SNAPPY => Self::Chunk(Codec::Snappy),
            Compression::GZIP(_) => Self::Chunk(Codec::Gzip),
            Compression::ZSTD(_) => Self::Chunk(Codec::Zstd),
            Compression::LZ4_RAW => Self::Chunk(Codec::Lz4),
            // The format has no id for Cascaded, which borrows this one. Each page's magic decides.
            Compression::LZO => Self::Chunk(Codec::Cascaded(Default::default())),
            Compression::LZ4 => Self::LegacyLz4,
            Compression::BROTLI(_) => Self::Brotli,
        })
    }

    /// The other way: the codec that a footer gives for it.
    pub fn codec_id(packing: Option<Self>) -> CompressionCodec {
        match packing {
            None => CompressionCodec::UNCOMPRESSED,
            Some(Self::Chunk(Codec::Snappy)) => CompressionCodec::SNAPPY,
            Some(Self::Chunk(Codec::Lz4)) => CompressionCodec::LZ4_RAW,
            Some(Self::Chunk(Codec::Gzip | Codec::Deflate)) => CompressionCodec::GZIP,
            Some(Self::Chunk(Codec::Zstd)) => CompressionCodec::ZSTD,
            // An id of its own would make other readers refuse the whole file. This one costs them only the column.
            Some(Self::Chunk(Codec::Cascaded(_))) => CompressionCodec::LZO,
            Some(Self::Brotli) => CompressionCodec::BROTLI,
            Some(Self::LegacyLz4) => CompressionCodec::LZ4,
        }
    }

    pub fn is_cascaded(self) -> bool {
        matches!(self, Self::Chunk(Codec::Cascaded(_)))
    }

    /// Refuses a header that claims more plain bytes than the stored ones can stand for.
    pub fn check_size(self, stored: u64, plain: u64) -> Result<()> {
        let most_expansion = match self {
            Self::Chunk(codec) => codec.most_expansion(),
            Self::LegacyLz4 => Codec::Lz4.most_expansion(),
            // A meta-block of 16 MiB takes more than 4.
            Self::Brotli => 4 << 20,
        };
        if plain > stored * most_expansion {
            return Err(error!(CorruptInput, "{stored} bytes of {self} cannot make a page of {plain}"));
        }
        Ok(())
    }

    /// The error for a page whose status is *unsupported*.
    pub fn unsupported(packing: Option<Self>) -> Error {
        match packing {
            Some(Self::Chunk(Codec::Cascaded(_))) => {
                error!(Unsupported, "the codec is LZO, or a later version of Cascaded")
            }
            _ => error!(Unsupported, "the compressed data needs a dictionary"),
        }
    }
}

impl Display for Packing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Chunk(codec) => codec.fmt(out),
            Self::LegacyLz4 => out.write_str("legacy lz4"),
            Self::Brotli => out.write_str("brotli"),
        }
    }
}

/// The error for a page whose body does not have the CRC that its header states.
pub(in crate::parquet) fn wrong_crc() -> Error {
    error!(CorruptInput, "the page's CRC is wrong")
}
