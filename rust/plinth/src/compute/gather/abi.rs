//! What the host and the gather kernels share. cbindgen writes `kernels/compute/gather/abi.h` from this file.
//!
//! A *pick* is the number of a row to take. One that is past the last row takes a null.

use crate::column::{ColumnView, NewPositions, Positions};
use crate::device::{Bytes, Input, Output};

/// The threads of every block.
pub const GATHER_THREADS: u32 = 256;
/// The indices, bits or pieces of values that a thread moves, all in flight at once.
pub const ITEMS_PER_THREAD: u32 = 4;
/// The rows of a mask that a block reads: a word a thread.
pub const MASK_TILE_ROWS: u32 = 32 * GATHER_THREADS;
/// The strings or lists that a warp measures and joins.
pub const SEQUENCE_TILE_ROWS: u32 = 256;
/// No warp writes more bytes of strings, or elements of lists, than this.
pub const SEQUENCE_SLICE: u64 = 16384;

/// A column's own rows of a bitmap.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RowBits {
    /// Empty where every bit is set.
    pub bytes: Bytes,
    pub first_row: u64,
    pub rows: u64,
}

/// For turning a column of indices into picks.
#[repr(C)]
pub struct IndexArgs {
    pub indices: ColumnView,
    /// The rows that there are to pick from.
    pub rows: u64,
    pub picks: NewPositions,
    /// How far from the end the first index out of range is. It starts at 0, for none.
    pub fault: Output<u64>,
}

/// For turning a mask into picks.
#[repr(C)]
pub struct MaskArgs {
    pub mask: ColumnView,
    /// Each tile's size, and once they are placed, its start. One more entry takes the total.
    pub tiles: Output<u64>,
    pub picks: NewPositions,
}

/// For taking bits.
#[repr(C)]
pub struct TakeBitsArgs {
    pub picks: Positions,
    pub from: RowBits,
    pub to: Output<u32>,
}

/// For taking fixed-width values, each as some pieces of the kernel's own width, for which both ends are aligned.
#[repr(C)]
pub struct TakeValuesArgs {
    pub picks: Positions,
    pub pieces_per_value: u64,
    pub from: Bytes,
    pub to: Output<u8>,
}

/// For taking strings or lists.
#[repr(C)]
pub struct SequenceArgs {
    pub picks: Positions,
    pub column: ColumnView,
    /// The bytes or elements that there are.
    pub limit: u64,
    /// As for a mask.
    pub tiles: Output<u64>,
    /// The order in which to take the tiles, if it is not their own.
    pub schedule: Input<u32>,
    pub new_offsets: NewPositions,
    /// For strings.
    pub new_bytes: Output<u8>,
    /// For lists: the rows to take from the child.
    pub elements: NewPositions,
}
