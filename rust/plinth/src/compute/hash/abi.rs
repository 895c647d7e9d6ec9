//! What the host and the kernels that hash share. cbindgen writes `kernels/compute/hash/abi.h` from this file.

use bytemuck::NoUninit;

use crate::column::ColumnView;
use crate::device::{Input, Output};

/// The threads of every block, and the rows that each hashes.
pub const HASH_THREADS: u32 = 256;
pub const HASHED_PER_THREAD: u32 = 4;
/// The lists and maps that may lie in one another.
pub const MOST_LIST_LEVELS: u32 = 32;

/// What Spark hashes a value as.
#[derive(Clone, Copy, Eq, NoUninit, PartialEq)]
#[repr(u64)]
pub enum HashedAs {
    Int,
    Long,
    Float,
    Double,
    /// The fewest bytes that hold it in two's complement, highest first.
    BigInteger,
    ByteString,
    /// Its elements or entries in turn.
    List,
    /// Its fields in turn, which have its own rows.
    Struct,
}

/// A column, which those inside it follow.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct HashNode {
    pub column: ColumnView,
    pub hashed_as: HashedAs,
    /// The place after the last of those.
    pub end: u32,
    /// That of the innermost list that it is in, if there is one.
    pub outer_list: u32,
}

#[repr(C)]
pub struct HashArgs {
    pub nodes: Input<HashNode>,
    /// The other rows are not read.
    pub selection: ColumnView,
    pub hashes: Output<u8>,
    pub seed: u32,
    /// Unless this is 0, each hash is a signed number modulo this.
    pub partitions: i32,
}

/// What Spark stores before the bits of a Bloom filter.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BloomShape {
    pub version: u32,
    /// The bits that an item has.
    pub hashes: u32,
    pub seed: u32,
    /// Those of the filter, of 64 bits each.
    pub words: u32,
}

#[repr(C)]
pub struct BloomArgs {
    pub items: ColumnView,
    pub filter: Input<u32>,
    pub written: Output<u32>,
    pub shape: BloomShape,
}
