//! What the host and the Parquet kernels share. cbindgen writes `kernels/parquet/abi.h` from this file.

#![expect(dead_code, reason = "some items are used or made only by kernels")]

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::codec::ChunkResult;
use crate::device::{Bytes, Input, Output};

/// The threads of a block whose warps each have a job of their own: a chunk, a page or a tile.
pub const WARP_JOB_THREADS: u32 = 128;

/// The threads of a block that sums one column's tiles.
pub const SCAN_THREADS: u32 = 1024;

/// A tile is the part of a page that falls in one window of this many output rows.
pub const TILE_ROWS: u32 = 512;

/// One warp copies at most this many bytes of a column's strings.
pub const SLICE_BYTES: u64 = 131072;

/// In place of an index.
pub const NONE: u32 = 0xffff_ffff;

/// Why a page cannot be decoded.
#[derive(Clone, Copy, CheckedBitPattern, Debug, Eq, PartialEq)]
#[repr(u32)]
pub enum Fault {
    None,
    MissingPage,
    BadHeader,
    BodyPastChunk,
    WrongCrc,
    BadCompression,
    UnsupportedCompression,
    ShortLevels,
    LevelTooHigh,
    ShortValues,
    BadDeltas,
    PageTooLarge,
    BadBitWidth,
    IndexPastDictionary,
    DecimalTooWide,
}

/// A column chunk whose page headers are wanted.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct ChunkWalk {
    pub bytes: Bytes,
    /// The walk ends with the page that reaches this many values.
    pub values: u64,
}

/// The fields of a page header that a reader needs, with the format's numbers for types and encodings.
#[derive(Clone, Copy, CheckedBitPattern, Debug)]
#[repr(C)]
pub struct PageHeader {
    /// Where the page's body starts in its chunk.
    pub body: u64,
    pub chunk: u32,
    /// A header with a fault ends its chunk, and its later fields mean nothing.
    pub fault: Fault,
    pub page_type: u32,
    pub compressed_bytes: u32,
    pub uncompressed_bytes: u32,
    pub values: u32,
    pub encoding: u32,
    /// Of a v1 page.
    pub definition_encoding: u32,
    /// Of a v2 page.
    pub repetition_bytes: u32,
    pub definition_bytes: u32,
    pub is_compressed: u32,
    pub has_crc: u32,
    pub crc: u32,
}

#[repr(C)]
pub struct WalkArgs {
    pub chunks: Input<ChunkWalk>,
    /// Each chunk's headers are in order, but mixed with those of the others.
    pub headers: Output<PageHeader>,
    /// One counter, which goes on counting when `headers` is full.
    pub found: Output<u64>,
}

/// Where a page's definition levels are.
#[derive(Clone, Copy, Eq, NoUninit, PartialEq, Zeroable)]
#[repr(u8)]
pub enum Levels {
    /// There are none: every row has a value.
    Absent,
    /// In front of the values, after their length, as in a v1 page.
    Prefixed,
    /// In `Page::levels`, as in a v2 page.
    Apart,
}

/// How a page's values are encoded.
#[derive(Clone, Copy, Eq, NoUninit, PartialEq, Zeroable)]
#[repr(u8)]
pub enum Encoding {
    /// The page is a dictionary: plain values, which fill no rows.
    Entries,
    Plain,
    /// A bit width, then runs of indices into a dictionary.
    Indices,
    /// A length, then runs of booleans.
    BooleanRuns,
}

/// How one plain value is stored, and so how it becomes a value of the column.
#[derive(Clone, Copy, Eq, NoUninit, PartialEq, Zeroable)]
#[repr(u8)]
pub enum Stored {
    Bit,
    /// A little-endian number of 4 or 8 bytes, whose low bytes are kept.
    Number,
    /// A little-endian integer of 4 or 8 bytes, which must fit the column.
    Decimal,
    /// Nanoseconds of the day, and a Julian day.
    Int96,
    /// Bytes that are kept as they are.
    Binary,
    /// A big-endian integer, which must fit the column.
    BinaryDecimal,
}

/// A dictionary, or a data page of which some rows are wanted.
#[derive(Clone, Copy, NoUninit, Zeroable)]
#[repr(C)]
pub struct Page {
    pub levels: Bytes,
    /// The body, decompressed. The kernels take off its front whatever is not values.
    pub values: Bytes,
    /// For plain values of any length: room for where each one starts, and for where the last ends.
    pub starts: Output<u32>,
    /// The row of the column that the first wanted row goes to.
    pub first_row: u64,
    pub first_tile: u64,
    pub column: u32,
    /// The page that `Encoding::Indices` refers to.
    pub dictionary: u32,
    /// The job that decompresses `values`, or `NONE`.
    pub job: u32,
    /// The rows before the wanted ones, and the wanted ones. A dictionary takes all its entries.
    pub skip_rows: u32,
    pub take_rows: u32,
    /// The same without the nulls. A page with a fault takes no values.
    pub skip_values: u32,
    pub take_values: u32,
    /// The bytes of a plain value, unless each has its own length.
    pub stored_width: u32,
    /// Of the values in runs.
    pub bit_width: u16,
    /// Of the length in front of each plain value that has one. It is 0 where `starts` is known from the encoding.
    pub length_bytes: u16,
    pub level_place: Levels,
    pub encoding: Encoding,
    pub stored: Stored,
    pub has_lengths: bool,
}

/// Where a warp can start in the middle of a page.
#[repr(C)]
pub struct Tile {
    /// `NONE` if the page has a fault.
    pub page: u32,
    /// The tile's first value, counted from the page's first.
    pub first_value: u32,
    /// Where the run with that value starts, and how many values come before it in the run.
    pub run_position: u32,
    pub run_skip: u32,
}

/// Where a column's rows go.
#[derive(Clone, Copy, NoUninit, Zeroable)]
#[repr(C)]
pub struct ColumnTarget {
    /// Zeroed at first. Empty if the column cannot have nulls.
    pub validity: Output<u32>,
    /// Fixed-width values, or the bytes of strings once their total is known. Booleans are zeroed at first.
    pub values: Output<u8>,
    /// A string column has one of these two.
    pub narrow_offsets: Output<u32>,
    pub wide_offsets: Output<u64>,
    /// The bytes of a fixed-width value.
    pub width: u64,
    pub first_tile: u64,
    pub tiles: u64,
    /// How many slices of `SLICE_BYTES` the string columns before this one have.
    pub first_slice: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ColumnTotals {
    pub nulls: u64,
    pub string_bytes: u64,
}

/// The tables of some columns that are decoded together. String columns, and their tiles, come first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct DecodeArgs {
    pub columns: Input<ColumnTarget>,
    /// Zeroed at first.
    pub totals: Output<ColumnTotals>,
    pub pages: Output<Page>,
    /// One for each page, zeroed at first.
    pub faults: Output<Fault>,
    pub decompressed: Input<ChunkResult>,
    pub tiles: Output<Tile>,
    /// One for each tile of strings: first its bytes, then the bytes before it in its column.
    pub tile_bytes: Output<u64>,
    pub string_columns: u64,
    pub slices: u64,
}
