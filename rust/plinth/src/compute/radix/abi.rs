//! What the host and the radix sort's kernels share. cbindgen writes `kernels/compute/radix/abi.h` from this file.

use bytemuck::NoUninit;

use crate::device::{Bytes, Input, Output};

/// The threads of a block.
pub const RADIX_THREADS: u32 = 512;
/// The items that a block sorts at a time.
pub const RADIX_TILE: u32 = 4096;
/// The bits by which one pass sorts.
pub const DIGIT_BITS: u32 = 8;

/// Item `i` has the digit that starts at bit `shift` of `words[i * stride]`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Digits {
    pub words: Input<u32>,
    pub stride: u32,
    pub shift: u32,
}

/// An array whose values have 1, 2, 4 or 8 bytes, and are aligned.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Moved {
    /// If it is empty, each item's value is its own number.
    pub from: Bytes,
    pub to: Output<u8>,
    pub width: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct RadixArgs {
    pub digits: Digits,
    pub arrays: Input<Moved>,
    /// For each digit and then each block: first how many items it has, and then where they go.
    pub counts: Output<u64>,
    /// Where the items of each of the first digits end, if that is wanted.
    pub ends: Output<u32>,
    pub items: u32,
}

#[repr(C)]
pub struct BucketEndsArgs {
    /// Each row's bucket. They are sorted already.
    pub buckets: Input<u32>,
    pub ends: Output<u32>,
}
