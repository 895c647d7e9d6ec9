//! What the host and the kernel that hashes rows share. cbindgen writes `kernels/compute/hash/abi.h` from this file.

use crate::column::ColumnView;
use crate::device::{Input, Output};

/// The threads of a block, each of which hashes one row.
pub const HASH_THREADS: u32 = 256;

/// What Spark hashes a value as.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(u8)]
pub enum HashedAs {
    Int,
    Long,
    Float,
    Double,
    /// The fewest bytes that hold it in two's complement, highest first.
    BigInteger,
    ByteString,
}

#[repr(C)]
pub struct HashArgs {
    pub columns: Input<ColumnView>,
    /// One for each column.
    pub hashed_as: Input<HashedAs>,
    /// The other rows are not read.
    pub selection: ColumnView,
    pub hashes: Output<u32>,
    pub seed: u32,
}
