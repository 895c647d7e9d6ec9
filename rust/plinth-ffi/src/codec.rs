//! A codec as plain numbers, and a queued batch that can be waited for more than once.

use bytemuck::CheckedBitPattern;
use parking_lot::Mutex;
use plinth::{CascadedLayers, CascadedOptions, CascadedType, ChunkResults, ChunkStatus, Codec, Pending, Result};

use crate::codes::decode;
use crate::status::{internal, invalid};
use crate::types::PlinthTypeKind;

/// A format of compressed chunks.
#[derive(CheckedBitPattern, Clone, Copy)]
#[repr(u32)]
#[expect(dead_code, reason = "`decode` makes them")]
pub enum PlinthCodecKind {
    /// Raw Snappy, with no framing.
    Snappy = 0,
    /// One LZ4 block, with no frame. Parquet calls it LZ4_RAW.
    Lz4 = 1,
    /// Raw Deflate (RFC 1951).
    Deflate = 2,
    /// One or more GZIP members (RFC 1952).
    Gzip = 3,
    /// One or more Zstandard frames (RFC 8878) that need no dictionary.
    Zstd = 4,
    /// Plinth's own format for integers.
    Cascaded = 5,
}

/// Cascaded's layers, to combine with `|`.
#[repr(u32)]
pub enum PlinthLayers {
    /// Each tile gets the layers that make it smallest.
    Automatic = 0,
    /// No layers but those that this is combined with.
    None = 1,
    /// Keeps one value and a length for each run of equal values.
    RunLength = 2,
    /// Keeps the differences between values. It saves nothing without bit-packing.
    Delta = 4,
    /// Keeps how far each number lies above the least, in as few bits as that takes.
    BitPacking = 8,
}

/// How one chunk of a batch ended.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum PlinthChunkStatus {
    /// The chunk is done.
    Ok = 0,
    /// The input breaks the rules of its format, is cut short, or has bytes after its end.
    Corrupt = 1,
    /// The output cannot hold the result. Damage to the input can look like this too.
    OutputTooSmall = 2,
    /// The input needs what Plinth does not have, such as a dictionary.
    Unsupported = 3,
}

pub fn codec(kind: u32, value_type: u32, layers: u64) -> Result<Codec> {
    Ok(match decode(kind, "codec")? {
        PlinthCodecKind::Cascaded => Codec::Cascaded(cascaded_options(value_type, layers)?),
        _ if (value_type, layers) != (0, 0) => return Err(invalid("only Cascaded has a value type and layers")),
        PlinthCodecKind::Snappy => Codec::Snappy,
        PlinthCodecKind::Lz4 => Codec::Lz4,
        PlinthCodecKind::Deflate => Codec::Deflate,
        PlinthCodecKind::Gzip => Codec::Gzip,
        PlinthCodecKind::Zstd => Codec::Zstd,
    })
}

fn cascaded_options(value_type: u32, layers: u64) -> Result<CascadedOptions> {
    let mut options = CascadedOptions::new(cascaded_type(value_type)?);
    if layers != PlinthLayers::Automatic as u64 {
        options.layers = Some(cascaded_layers(layers)?);
    }
    Ok(options)
}

fn cascaded_type(code: u32) -> Result<CascadedType> {
    Ok(match decode(code, "kind of type")? {
        PlinthTypeKind::Null => CascadedType::default(),
        PlinthTypeKind::Int8 => CascadedType::Int8,
        PlinthTypeKind::Int16 => CascadedType::Int16,
        PlinthTypeKind::Int32 => CascadedType::Int32,
        PlinthTypeKind::Int64 => CascadedType::Int64,
        PlinthTypeKind::Uint8 => CascadedType::UInt8,
        PlinthTypeKind::Uint16 => CascadedType::UInt16,
        PlinthTypeKind::Uint32 => CascadedType::UInt32,
        PlinthTypeKind::Uint64 => CascadedType::UInt64,
        other => return Err(invalid(format_args!("Cascaded compresses integers, not {other:?}"))),
    })
}

fn cascaded_layers(flags: u64) -> Result<CascadedLayers> {
    let (mut layers, mut unknown) = (CascadedLayers::NONE, flags & !(PlinthLayers::None as u64));
    for (flag, layer) in [
        (PlinthLayers::RunLength as u64, &mut layers.run_length),
        (PlinthLayers::Delta as u64, &mut layers.delta),
        (PlinthLayers::BitPacking as u64, &mut layers.bit_packing),
    ] {
        *layer = flags & flag != 0;
        unknown &= !flag;
    }
    if unknown == 0 { Ok(layers) } else { Err(invalid(format_args!("{flags} is not a set of layers"))) }
}

pub fn chunk_status(status: ChunkStatus) -> Result<PlinthChunkStatus> {
    Ok(match status {
        ChunkStatus::Ok => PlinthChunkStatus::Ok,
        ChunkStatus::Corrupt => PlinthChunkStatus::Corrupt,
        ChunkStatus::OutputTooSmall => PlinthChunkStatus::OutputTooSmall,
        ChunkStatus::Unsupported => PlinthChunkStatus::Unsupported,
        _ => return Err(internal(format_args!("{status:?} has no code"))),
    })
}

/// A queued batch. Its results are fetched once, which frees the device's copy of them.
pub struct ChunkJob(Mutex<Progress>);

enum Progress {
    Queued(Pending<ChunkResults>),
    Fetched(ChunkResults),
}

impl ChunkJob {
    pub fn new(pending: Pending<ChunkResults>) -> Self {
        Self(Mutex::new(Progress::Queued(pending)))
    }

    /// After an error it may be tried again.
    pub fn wait(&self) -> Result<ChunkResults> {
        let mut progress = self.0.lock();
        match &*progress {
            Progress::Queued(pending) => {
                pending.wait().inspect(|results| *progress = Progress::Fetched(results.clone()))
            }
            Progress::Fetched(results) => Ok(results.clone()),
        }
    }
}
