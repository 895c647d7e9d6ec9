//! What the host and the codec kernels share. cbindgen writes `kernels/codec/abi.h` from this file.

use bytemuck::{CheckedBitPattern, NoUninit};

use crate::device::{Bytes, Input, Output};

/// The threads of a block that decompresses one chunk.
pub const LZ_THREADS: u32 = 256;

/// The most bytes on either side of a chunk, which is also Parquet's limit for a page.
pub const MOST_CHUNK_BYTES: u32 = 0x7fff_ffff;

/// The threads of a block that reads stated sizes, one for each chunk.
pub const PLAIN_SIZE_THREADS: u32 = 64;

/// How one chunk of a batch ended.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
#[repr(u32)]
pub enum ChunkStatus {
    /// The chunk is done.
    Ok,
    /// The input breaks the rules of its format, is cut short, or has bytes after its end.
    Corrupt,
    /// The output cannot hold the result. Damage to the input can look like this too.
    OutputTooSmall,
    /// The input needs what Plinth does not have, such as a dictionary.
    Unsupported,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ChunkResult {
    pub status: ChunkStatus,
    /// The bytes written, if the status is `Ok`.
    pub size: u32,
}

// These are not derived, since `ChunkStatus` is public and would need another crate's traits too.
// SAFETY: it is two 32-bit words with no padding.
unsafe impl NoUninit for ChunkResult {}
// SAFETY: any size is valid, and the statuses are numbered from 0.
unsafe impl CheckedBitPattern for ChunkResult {
    type Bits = [u32; 2];

    fn is_valid_bit_pattern([status, _]: &[u32; 2]) -> bool {
        *status <= ChunkStatus::Unsupported as u32
    }
}

/// A batch of chunks. Either side of a chunk may lie at any address, and has at most `MOST_CHUNK_BYTES`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CodecArgs {
    pub inputs: Input<Bytes>,
    pub outputs: Input<Output<u8>>,
    pub results: Output<ChunkResult>,
}

/// The threads of a block that computes one CRC.
pub const CRC_THREADS: u32 = 64;

#[repr(C)]
pub struct CrcArgs {
    pub inputs: Input<Bytes>,
    /// One for each input.
    pub crcs: Output<u32>,
}
