//! What the host and `kernels/parquet/read/rewrite/rewrite.cu` share. cbindgen writes
//! `kernels/parquet/read/rewrite/abi.h` from this file.

use bytemuck::{NoUninit, Pod, Zeroable};

use crate::device::{Bytes, Input, Output};
use crate::parquet::read::abi::{Fault, Page};

pub const REWRITE_THREADS: u32 = 256;

/// One block gathers this many bytes of a page.
pub const GATHER_BYTES: u32 = 16384;

/// An encoding that tiles cannot decode side by side.
#[derive(Clone, Copy, Eq, NoUninit, PartialEq)]
#[repr(u32)]
pub enum Scheme {
    DeltaBinaryPacked,
    DeltaLengthByteArray,
    DeltaByteArray,
    ByteStreamSplit,
    Alp,
}

/// A page to rewrite.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Rewrite {
    pub page: u32,
    pub scheme: Scheme,
}

/// How many items each part of a `Room` needs. A page with a fault needs none.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct RoomSize {
    pub bytes: u32,
    pub starts: u32,
    /// There are as many parents, and twice as many prefixes.
    pub origins: u32,
}

/// Where a page is rewritten to.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Room {
    /// The plain values, at a multiple of 16 bytes, and with padding up to one.
    pub bytes: Output<u8>,
    /// For byte arrays: where each starts, and where the last ends.
    pub starts: Output<u32>,
    /// For DELTA_BYTE_ARRAY: see `kernels/parquet/read/rewrite/prefixes.cuh`.
    pub origins: Output<u32>,
    pub parents: Output<u32>,
    pub prefixes: Output<u32>,
    /// How many blocks gather the pages before this one.
    pub first_block: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct RewriteArgs {
    pub pages: Output<Page>,
    pub faults: Output<Fault>,
    pub rewrites: Input<Rewrite>,
    /// These three have an item for each rewrite.
    pub sizes: Output<RoomSize>,
    pub rooms: Input<Room>,
    pub encoded: Output<Bytes>,
}
