//! What the host and the kernels that partition share. cbindgen writes `kernels/compute/partition/abi.h` from this
//! file.

use crate::device::{Input, Output};

/// The threads of a block, whose warps each have a tile of their own.
pub const PARTITION_THREADS: u32 = 128;
/// The rows of a tile.
pub const PARTITION_TILE_ROWS: u64 = 2048;
/// The bits of a partition's number by which one pass sorts the rows.
pub const PARTITION_DIGIT_BITS: u32 = 8;

/// One pass of a stable radix sort of rows by their partitions.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PartitionArgs {
    /// Each row's hash. Its partition is that, as a signed number, modulo `partitions`.
    pub hashes: Input<u32>,
    /// The rows in the order that the last pass left. The first pass has none.
    pub order: Input<u32>,
    /// For each digit and then each tile: first how many rows it has, and then where they go.
    pub counts: Output<u64>,
    pub new_order: Output<u32>,
    /// After the last pass, where each partition ends in `order`.
    pub ends: Output<u32>,
    pub partitions: u32,
    /// Where the pass's digit starts, and how many values it can have.
    pub shift: u32,
    pub digits: u32,
}
