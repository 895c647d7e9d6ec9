//! What the host and the kernels of columns share. cbindgen writes `kernels/column/abi.h` from this file.

use bytemuck::NoUninit;

use crate::device::{Bytes, Input, Output};

/// How a column's values are stored. The kinds of number lie together, each from its narrowest.
#[derive(Clone, Copy, Eq, NoUninit, Ord, PartialEq, PartialOrd)]
#[repr(u32)]
pub enum Storage {
    Bits,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
    I128,
    I256,
    /// Byte strings, of one length unless there are offsets.
    Strings,
    /// All the values are one string, which every row has.
    OneString,
    /// Nothing but the validity and any offsets is read, as of a list.
    Opaque,
    /// Every row is null.
    Null,
}

/// Offsets or row numbers, in 32 or 64 bits. The other span is empty.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Positions {
    pub narrow: Input<u32>,
    pub wide: Input<u64>,
}

/// `Positions` to be written.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct NewPositions {
    pub narrow: Output<u32>,
    pub wide: Output<u64>,
}

/// A column or a slice, as every kernel reads one. It has the whole of each buffer, and those that it lacks are empty.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct ColumnView {
    pub values: Bytes,
    pub validity: Bytes,
    /// They are untrusted.
    pub offsets: Positions,
    pub first_row: u64,
    pub rows: u64,
    /// The bytes of one value, or 0.
    pub width: u32,
    pub storage: Storage,
}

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

/// For finding the first offset that is past `limit` or less than the one before it.
#[repr(C)]
pub struct CheckOffsetsArgs {
    pub offsets: Positions,
    pub limit: u64,
    /// Starts at 0, and becomes the bitwise complement of that offset's index.
    pub first_bad: Output<u64>,
}
