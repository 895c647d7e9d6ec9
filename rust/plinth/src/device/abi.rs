//! What the host and all kernels share. cbindgen writes `kernels/device/abi.h` from this file.

use super::{Bytes, Input, Output};

/// The threads of a block that copies part of a table.
pub const TABLE_THREADS: u32 = 256;

/// The bytes of that part.
pub const TABLE_BLOCK_BYTES: u64 = 16384;

#[repr(C)]
pub struct CopyTableArgs {
    pub from: Bytes,
    pub to: Output<u8>,
}

/// A job, and how many tiles the jobs before it have.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tiled<Job> {
    pub first_tile: u64,
    pub job: Job,
}

/// The argument of a kernel that serves many jobs in one launch. Each job has at least one tile.
#[repr(C)]
pub struct TiledJobs<Job> {
    pub jobs: Input<Tiled<Job>>,
    pub tiles: u64,
}
