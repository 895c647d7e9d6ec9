//! What the host and the kernels that concatenate share. cbindgen writes `kernels/compute/concat/abi.h` from this file.

use bytemuck::NoUninit;

use crate::column::{ColumnView, NewPositions, Positions};
use crate::device::{Bytes, Input, Output};

/// The threads of every block.
pub const CONCAT_THREADS: u32 = 256;
/// The bytes that a block copies.
pub const CONCAT_TILE_BYTES: u64 = 32768;
/// The words of a bitmap, or the offsets, that a block copies.
pub const CONCAT_TILE_ITEMS: u64 = 2048;

/// For fetching the first and the last offset of each of some columns.
#[repr(C)]
pub struct SpanArgs {
    pub columns: Input<ColumnView>,
    pub ends: Output<u64>,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct CopyBytes {
    pub from: Bytes,
    pub to: Output<u8>,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct CopyBits {
    /// Empty where every bit is set.
    pub from: Bytes,
    pub from_bit: u64,
    pub count: u64,
    /// It starts as zeros.
    pub to: Output<u32>,
    pub to_bit: u64,
}

/// The offsets are untrusted, and are clamped to `start..=end`. Then `start` becomes `base`.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct CopyOffsets {
    pub from: Positions,
    pub start: u64,
    pub end: u64,
    pub base: u64,
    pub to: NewPositions,
}
