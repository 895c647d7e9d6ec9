//! What the host and the kernels that join share. cbindgen writes `kernels/compute/join/abi.h` from this file.

use crate::column::ColumnView;
use crate::compute::keys::{KeyField, OrderedKey};
use crate::device::{Bytes, Input, Output};

/// The threads of every block, and the rows or pairs that each has.
pub const JOIN_THREADS: u32 = 256;
pub const JOINED_PER_THREAD: u32 = 4;

/// Either side's keys, and the fields that make the built ones into words.
#[repr(C)]
pub struct PackedKeys {
    pub keys: Input<OrderedKey>,
    pub fields: Input<KeyField>,
}

#[repr(C)]
pub struct EnterArgs {
    pub packed: PackedKeys,
    pub selection: ColumnView,
    /// Both start as zeros.
    pub table: Output<u8>,
    pub filter: Output<u32>,
    pub has_duplicates: Output<u32>,
    pub rows: u32,
}

#[repr(C)]
pub struct FindArgs {
    pub packed: PackedKeys,
    pub table: Bytes,
    pub filter: Input<u32>,
    pub ids: Output<u32>,
}

#[repr(C)]
pub struct CountPairsArgs {
    /// The id of each probing row's key, and where each id's built rows end.
    pub ids: Input<u32>,
    pub ends: Input<u32>,
    pub counts: Output<u64>,
}

/// For listing some consecutive pairs.
#[repr(C)]
pub struct ListPairsArgs {
    pub ids: Input<u32>,
    /// The number of each probing row's first pair.
    pub starts: Input<u64>,
    /// The built rows by their ids.
    pub order: Input<u32>,
    pub ends: Input<u32>,
    pub first_pair: u64,
    pub probe_rows: Output<u32>,
    pub built_rows: Output<u32>,
}
