//! What the host and `kernels/parquet/format/bodies/checks.cu` share. cbindgen writes
//! `kernels/parquet/format/bodies/abi.h` from this file.

use bytemuck::NoUninit;

use crate::device::{Bytes, Input, Output};

pub const BODY_THREADS: u32 = 64;

/// A page that is being written.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct CrcStamp {
    pub body: Bytes,
    /// The five bytes of its header that hold the CRC, as a zigzag varint.
    pub crc: Output<u8>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct StampArgs {
    pub stamps: Input<CrcStamp>,
}
