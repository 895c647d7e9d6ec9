//! What the host and the conversion kernels share. cbindgen writes `kernels/compute/convert/abi.h` from this file.

use crate::device::{Bytes, Output};

/// The threads of a block that converts.
pub const CONVERT_THREADS: u32 = 256;
/// The 64-bit words of the widest value.
pub const CONVERT_WORDS: usize = 4;
/// The low bits of `ConvertArgs::overflow`, which hold the row.
pub const CONVERT_ROW_BITS: u32 = 40;

/// The day of 1970-01-01, as INT96 counts.
pub const JULIAN_DAY_OF_EPOCH: i64 = 2_440_588;
pub const NANOSECONDS_PER_DAY: i64 = 86_400_000_000_000;

/// How the bits of a value are read.
#[derive(Clone, Copy, Eq, PartialEq)]
#[repr(u32)]
pub enum Numbers {
    Signed,
    Unsigned,
    Float,
}

#[repr(C)]
pub struct ConvertArgs {
    pub from: Bytes,
    /// Empty where no row is null.
    pub validity: Bytes,
    pub to: Output<u8>,
    pub rows: u64,
    pub numbers: Numbers,
    pub from_width: u32,
    pub to_width: u32,
    /// An exact number from `least` to `greatest` is multiplied by `factor`. Each has its lowest word first.
    pub least: [u64; CONVERT_WORDS],
    pub greatest: [u64; CONVERT_WORDS],
    pub factor: [u64; CONVERT_WORDS],
    pub job: u64,
    /// One word for all jobs: zero, or the complement of the first job and row that did not fit.
    pub overflow: Output<u64>,
}
