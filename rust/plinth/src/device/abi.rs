//! What the host and the device layer's kernel share. cbindgen writes `kernels/device/abi.h` from this file.

use super::{Bytes, Output};

/// The threads of a block that copies part of a table.
pub const TABLE_THREADS: u32 = 256;

/// The bytes of that part.
pub const TABLE_BLOCK_BYTES: u64 = 16384;

#[repr(C)]
pub struct CopyTableArgs {
    pub from: Bytes,
    pub to: Output<u8>,
}
