//! What the host and the Snappy decoder share. cbindgen writes `kernels/codec/snappy/abi.h` from this file.

use bytemuck::NoUninit;

use crate::codec::abi::CodecArgs;
use crate::device::{Input, Output};

/// Common writers compress each so many plain bytes with no matches into those before.
pub const SNAPPY_FRAGMENT_BYTES: u32 = 65536;

/// One block measures this many bytes of input.
pub const SNAPPY_STRETCH_BYTES: u32 = 3840;

/// A chunk that is decoded in fragments. The others' stretches and fragments come before its own.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct SnappyCut {
    pub chunk: u64,
    pub first_stretch: u64,
    pub first_fragment: u64,
}

/// Where the elements that start in a stretch of input begin and end, in the input and in the output.
#[repr(C)]
pub struct SnappyStretch {
    pub input_begin: u32,
    pub output_begin: u32,
    pub input_end: u32,
    pub output_end: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SnappyArgs {
    pub chunks: CodecArgs,
    /// In the order of their chunks.
    pub cuts: Input<SnappyCut>,
    pub stretches: Output<SnappyStretch>,
}
