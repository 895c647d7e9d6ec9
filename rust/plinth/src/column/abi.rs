//! What the host and the kernels of columns share. cbindgen writes `kernels/column/abi.h` from this file.

use crate::device::{Bytes, Input, Output};

/// The threads of a block, each of which converts one integer.
pub const RESIZE_THREADS: u32 = 256;

/// Little-endian integers of some 32-bit words each, and room for as many of another width.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Resize {
    pub from: Input<u32>,
    pub to: Output<u32>,
    pub from_words: u32,
    pub to_words: u32,
}

/// For giving decimals another width.
#[repr(C)]
pub struct ResizeDecimalsArgs {
    pub values: Resize,
    /// Empty where no row is null.
    pub validity: Bytes,
    /// Rows before this one may hold anything, as null rows may.
    pub first_row: u64,
    /// Starts at 0, and becomes 1 if a value does not fit.
    pub overflow: Output<u32>,
}

/// For making offsets count from `start`. They are untrusted, and are clamped to `start..=end` first.
#[repr(C)]
pub struct RebaseOffsetsArgs {
    pub offsets: Resize,
    pub start: u64,
    pub end: u64,
}

/// The threads of a block, each of which checks one offset.
pub const CHECK_OFFSETS_THREADS: u32 = 256;

/// For finding the first offset that is past `limit` or less than the one before it. One of the two spans is empty.
#[repr(C)]
pub struct CheckOffsetsArgs {
    pub narrow: Input<u32>,
    pub wide: Input<u64>,
    pub limit: u64,
    /// Starts at 0, and becomes the bitwise complement of that offset's index.
    pub first_bad: Output<u64>,
}
