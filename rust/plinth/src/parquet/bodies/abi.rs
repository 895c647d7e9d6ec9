//! What the host and `kernels/parquet/bodies.cu` share. cbindgen writes `kernels/parquet/bodies/abi.h` from this file.

use crate::device::{Bytes, Input, Output};

pub const BODY_THREADS: u32 = 256;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct CrcArgs {
    pub bodies: Input<Bytes>,
    /// One for each body.
    pub crcs: Output<u32>,
}
