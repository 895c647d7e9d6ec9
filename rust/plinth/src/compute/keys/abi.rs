//! What the host and the kernels that read keys share. cbindgen writes `kernels/compute/keys/abi.h` from this file.
//!
//! A key is a series of *parts*, which are words that sort, without sign, as it does: whether it is null, the words of
//! its value from the highest, and for a string its length. A *field* is some bits of a part.

use bytemuck::{NoUninit, Pod, Zeroable};

use crate::column::ColumnView;
use crate::device::{Input, Output};

/// The threads of a block that measures.
pub const MEASURE_THREADS: u32 = 256;

/// The parts of one key.
pub const PRESENCE: u32 = 0;
pub const FIRST_WORD: u32 = 1;
pub const LENGTH: u32 = 0xffff_ffff;

/// A part's number has its key's place above it. This comes after them all.
pub const NO_PART: u64 = 0xffff_ffff_ffff_ffff;

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct OrderedKey {
    pub column: ColumnView,
    pub is_descending: u32,
    pub has_nulls_first: u32,
}

/// The low `bits` of `(part - least) >> shift`. For a null they are zeros.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct KeyField {
    pub least: u64,
    pub key: u32,
    pub part: u32,
    pub shift: u32,
    pub bits: u32,
}

/// What one part holds in some rows. Of no rows it is all zeros.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PartRange {
    pub inverted_least: u64,
    pub greatest: u64,
    /// The bits that are set in some row, and those that are clear in some.
    pub ones: u64,
    pub zeros: u64,
}

#[repr(C)]
pub struct MeasureArgs {
    pub keys: Input<OrderedKey>,
    /// These only name the parts.
    pub fields: Input<KeyField>,
    pub selection: ColumnView,
    pub ranges: Output<PartRange>,
}
