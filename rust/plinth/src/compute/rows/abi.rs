//! What the host and the kernels for lists of rows share. cbindgen writes `kernels/compute/rows/abi.h` from this file.

use crate::column::ColumnView;
use crate::device::{Input, Output};

/// The threads of every block, and the rows that each has.
pub const LIST_THREADS: u32 = 256;
pub const LISTED_PER_THREAD: u32 = 4;

/// In a list of rows or of keys' ids, none.
pub const NO_ROW: u32 = 0xffff_ffff;

/// For the numbers `(first + row * step) % modulus`.
#[repr(C)]
pub struct NumberArgs {
    pub numbers: Output<u32>,
    pub first: u64,
    pub step: u64,
    pub modulus: u64,
}

/// For finding the rows in which none of some columns is null.
#[repr(C)]
pub struct ValidArgs {
    pub columns: Input<ColumnView>,
    pub bitmap: Output<u32>,
    /// That of the first row. Those before it are clear.
    pub first_bit: u32,
}

/// For setting more bits of a bitmap.
#[repr(C)]
pub struct ListArgs {
    pub list: Input<u32>,
    pub bitmap: Output<u32>,
}
