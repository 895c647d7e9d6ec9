//! What the host and the key index's kernels share. cbindgen writes `kernels/compute/key_index/abi.h` from this file.
//!
//! A *reference* names a key while rows are being inserted. Below the number of known keys it is a key's id. From there
//! on it is one of the rows, plus that number.

use crate::column::ColumnView;
use crate::device::{Input, Output};

/// The threads of every block.
pub const KEY_THREADS: u32 = 256;
/// Comparing keys is a chain of dependent loads, which more warps hide better than more rows do.
pub const KEYS_PER_THREAD: u32 = 2;
/// Keys that are one number each are compared without such a chain.
pub const NUMBERS_PER_THREAD: u32 = 4;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct KeyIndexArgs {
    /// The columns of the known keys, and those of the rows.
    pub known: Input<ColumnView>,
    pub keys: Input<ColumnView>,
    pub selection: ColumnView,
    /// The hash table. A slot is 0, or a key's tag of 33 bits above its reference plus 1.
    pub slots: Output<u64>,
    /// For each row, first the reference of its key and then its id.
    pub ids: Output<u32>,
    /// A bit for each row that entered a new key.
    pub entered: Output<u32>,
    /// For each word of `entered`: how many bits it has, then how many come before it, and last that above the word.
    pub ranks: Output<u64>,
    /// The row that entered each new key.
    pub new_rows: Output<u32>,
    /// If some key had to try more than `most_probes` slots, about how many rows had been reached. Otherwise it stays
    /// 0.
    pub crowded_at: Output<u64>,
    pub most_probes: u32,
    pub known_count: u32,
}

/// For looking keys up, which changes nothing.
#[repr(C)]
pub struct ProbeArgs {
    pub known: Input<ColumnView>,
    pub keys: Input<ColumnView>,
    pub selection: ColumnView,
    pub slots: Input<u64>,
    pub ids: Output<u32>,
}

/// For making every NaN one, and -0.0 into 0.0.
#[repr(C)]
pub struct NormalizeArgs {
    pub floats: Output<u8>,
    pub width: u32,
}
