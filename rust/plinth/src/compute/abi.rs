//! What the host and the prefix sum's kernels share. cbindgen writes `kernels/compute/abi.h` from this file.

use bytemuck::NoUninit;

use crate::device::{Input, Output};

/// The threads of a block that sums.
pub const PREFIX_SUM_THREADS: u32 = 256;
/// The numbers of a long array that one block sums.
pub const PREFIX_SUM_TILE: u64 = 8192;

/// Replaces each number by the sum of those before it.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct PrefixSum {
    pub numbers: Output<u64>,
    /// One number, for the sum of all, or none.
    pub total: Output<u64>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TiledSumArgs {
    pub sum: PrefixSum,
    /// First each tile's sum, and then that of the tiles before it. There are none for a single tile.
    pub tiles: Output<u64>,
}

#[repr(C)]
pub struct PrefixSumsArgs {
    pub sums: Input<PrefixSum>,
}
