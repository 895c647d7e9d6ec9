//! What the host and the kernels that sort share. cbindgen writes `kernels/compute/sort/abi.h` from this file.
//!
//! The rows that a round sorts are its *items*. A *run* is those that no bit has told apart so far.

use crate::compute::keys::{KeyField, OrderedKey};
use crate::device::{Input, Output};

/// The threads of every block, and the items that each packs.
pub const SORT_THREADS: u32 = 256;
pub const PACKED_PER_THREAD: u32 = 4;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ties {
    /// All the rows, in the order that has been found so far.
    pub order: Output<u32>,
    /// Each item's place among those, and the number of its run. The first round has neither, and takes every row.
    pub places: Input<u32>,
    pub runs: Input<u32>,
}

/// For making each item's word: its run, its next fields, and zeros.
#[repr(C)]
pub struct PackArgs {
    pub keys: Input<OrderedKey>,
    pub fields: Input<KeyField>,
    pub ties: Ties,
    pub words: Output<u64>,
    pub rows: Output<u32>,
    pub spare_bits: u32,
}

/// What is left for the next round, with a word for each 32 items.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Left {
    /// A bit for each item that is in a long run, and for each that starts one.
    pub items: Output<u32>,
    pub starts: Output<u32>,
    /// How many of the latter there are, above how many of the former; and then the same of all the words before.
    pub counts: Output<u64>,
}

#[repr(C)]
pub struct SettleArgs {
    pub keys: Input<OrderedKey>,
    pub ties: Ties,
    pub words: Input<u64>,
    pub rows: Input<u32>,
    pub left: Left,
    /// The first part that the words do not hold whole.
    pub next_part: u64,
    pub sorted_bits: u32,
}

#[repr(C)]
pub struct ListTiesArgs {
    pub ties: Ties,
    pub left: Left,
    /// Those of the next round.
    pub places: Output<u32>,
    pub runs: Output<u32>,
}

#[repr(C)]
pub struct DifferenceArgs {
    pub keys: Input<OrderedKey>,
    pub ties: Ties,
    pub next_part: u64,
    /// Starts at 0, and becomes the bitwise complement of the number of the part.
    pub inverted_first: Output<u64>,
}

/// For counting the sorted rows that come before each of some others.
#[repr(C)]
pub struct SearchArgs {
    pub sorted: Input<OrderedKey>,
    pub keys: Input<OrderedKey>,
    pub counts: Output<u32>,
    pub counts_ties: bool,
}

/// For finding the rows that a stable sort would not put after one of them.
#[repr(C)]
pub struct UpToArgs {
    pub keys: Input<OrderedKey>,
    /// That one row.
    pub last: Input<u32>,
    pub bitmap: Output<u32>,
}
