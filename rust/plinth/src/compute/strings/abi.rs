//! What the host and the kernels of strings share. cbindgen writes `kernels/compute/strings/abi.h` from this file.

use crate::column::ColumnView;
use crate::device::Output;

/// The threads of a block, each of which has one row.
pub const STRING_THREADS: u32 = 256;

#[repr(C)]
pub struct SubstringArgs {
    pub strings: ColumnView,
    pub positions: ColumnView,
    pub lengths: ColumnView,
    pub selection: ColumnView,
    /// Where each row's part starts and stops among the bytes, and then their end.
    pub ends: Output<u64>,
    /// Whether it counts characters of UTF-8, and not bytes.
    pub is_text: bool,
}
