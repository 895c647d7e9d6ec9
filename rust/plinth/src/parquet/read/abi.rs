//! What the host and the Parquet kernels share. cbindgen writes `kernels/parquet/read/abi.h` from this file.

#![expect(dead_code, reason = "some items are used or made only by kernels")]

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::codec::ChunkResult;
use crate::device::{Bytes, Input, Output};

/// The threads of a block whose warps each have a job of their own: a chunk, a page or a tile.
pub const WARP_JOB_THREADS: u32 = 128;

/// The threads of a block that sums one column's tiles.
pub const SCAN_THREADS: u32 = 1024;

/// The threads of a block that sums the counts of one nested chunk.
pub const LEVEL_SCAN_THREADS: u32 = 256;

/// The threads of a block that shares the runs of one long page.
pub const LONG_PAGE_THREADS: u32 = 1024;

/// From this many values on, such a block finds the runs of a page's tiles.
pub const LONG_PAGE_VALUES: u32 = 131072;

/// A tile is the part of a piece that falls in one window of this many output rows.
pub const TILE_ROWS: u32 = 512;

/// A nested leaf's pages are cut into tiles of this many levels.
pub const TILE_ENTRIES: u32 = 1024;

/// One warp copies at most this many bytes of a column's strings.
pub const SLICE_BYTES: u64 = 131072;

/// In place of an index.
pub const NONE: u32 = 0xffff_ffff;

/// In place of a chunk's count of values, where that is not known.
pub const ALL_VALUES: u64 = 0x7fff_ffff_ffff_ffff;

/// Why a page cannot be decoded.
#[derive(Clone, Copy, CheckedBitPattern, Debug, Eq, PartialEq)]
#[repr(u32)]
pub enum Fault {
    None,
    MissingPage,
    BadHeader,
    BodyPastChunk,
    BadCompression,
    UnsupportedCompression,
    ShortLevels,
    LevelTooHigh,
    BadNesting,
    LeavesDisagree,
    ShortValues,
    BadDeltas,
    BadAlp,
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
    /// The walk ends with the page that reaches this many values. For `ALL_VALUES`, it ends with the bytes.
    pub values: u64,
}

/// The fields of a page header that a reader needs, with the format's numbers for types and encodings.
#[derive(Clone, Copy, CheckedBitPattern, Debug)]
#[repr(C)]
pub struct PageHeader {
    /// Where the header and the page's body start in their chunk.
    pub start: u64,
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
    pub repetition_encoding: u32,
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
    /// A counter of all headers, which passes their room if that is too small, and then one for each chunk.
    pub found: Output<u64>,
}

/// Where a page's repetition levels are, or its definition levels.
#[derive(Clone, Copy, Eq, NoUninit, PartialEq, Zeroable)]
#[repr(u8)]
pub enum Levels {
    /// There are none, since the highest is 0.
    Absent,
    /// In front of the values, after their length, as in a v1 page.
    Prefixed,
    /// In front of the values, with no runs and the highest bit first, as in the oldest v1 pages.
    BitPacked,
    /// In `Page::levels`, as in a v2 page.
    Apart,
    /// There too, but a kernel has undone their runs.
    Unrolled,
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

/// A dictionary, or a data page that may have wanted rows.
#[derive(Clone, Copy, NoUninit, Zeroable)]
#[repr(C)]
pub struct Page {
    /// Of a v2 page: `repetition_bytes` of repetition levels, and then the definition levels.
    pub levels: Bytes,
    /// The body, decompressed. The kernels take off its front whatever is not values.
    pub values: Bytes,
    /// For plain values of any length: room for where each one starts, and for where the last ends.
    pub starts: Output<u32>,
    pub column: u32,
    /// The page that `Encoding::Indices` refers to.
    pub dictionary: u32,
    /// The job that decompresses `values`, or `NONE`.
    pub job: u32,
    /// The header's count, which takes in nulls and empty lists.
    pub entries: u32,
    /// Once the levels are decoded: the values before the first wanted one, and those up to the last. A dictionary
    /// wants all of them, and a page with a fault none.
    pub skip_values: u32,
    pub value_count: u32,
    pub repetition_bytes: u32,
    /// The bytes of a plain value, unless each has its own length.
    pub stored_width: u32,
    /// Of the values in runs.
    pub bit_width: u32,
    /// Of the length in front of each plain value that has one. It is 0 where `starts` is known from the encoding.
    pub length_bytes: u32,
    pub repetition_place: Levels,
    pub definition_place: Levels,
    /// The bits of a level.
    pub repetition_width: u8,
    pub definition_width: u8,
    pub encoding: Encoding,
    pub stored: Stored,
    pub has_lengths: bool,
    pub is_nested: bool,
}

/// Consecutive rows of a page that are wanted. Those of a nested leaf are its own rows, not the table's.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Piece {
    /// The row of the column that the first goes to.
    pub first_row: u64,
    pub first_tile: u64,
    /// The page's rows before them.
    pub skip_rows: u32,
    pub rows: u32,
    /// The page's values before them, and up to their end. For a flat column, the kernels count these.
    pub first_value: u32,
    pub end_value: u32,
}

/// The pieces of one page, which are in order.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PagePieces {
    pub first: u32,
    pub count: u32,
}

/// Where a warp can start in the middle of a page.
#[repr(C)]
pub struct Tile {
    pub first_row: u64,
    pub rows: u32,
    /// `NONE` if the page has a fault.
    pub page: u32,
    /// The tile's first value, counted from the page's first.
    pub first_value: u32,
    /// Where the run with that value starts, and how many values come before it in the run.
    pub run_position: u32,
    pub run_skip: u32,
}

/// Where the rows of a column go, at any depth.
#[derive(Clone, Copy, NoUninit, Zeroable)]
#[repr(C)]
pub struct ColumnTarget {
    /// Zeroed at first. Empty if the column cannot have nulls.
    pub validity: Output<u32>,
    /// Fixed-width values, or the bytes of strings once their total is known. Booleans are zeroed at first.
    pub values: Output<u8>,
    /// Strings, lists and maps have one of these two.
    pub narrow_offsets: Output<u32>,
    pub wide_offsets: Output<u64>,
    /// The last offset of lists and maps.
    pub elements: u64,
    /// The bytes of a fixed-width value.
    pub width: u64,
    /// Of strings.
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

/// The tables of some columns that are decoded together. The tiles of strings come first.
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
    /// One for each page.
    pub page_pieces: Input<PagePieces>,
    pub pieces: Output<Piece>,
    pub tiles: Output<Tile>,
    /// One for each tile of strings: first its bytes, then the bytes before it in its column.
    pub tile_bytes: Output<u64>,
    pub slices: u64,
}

#[repr(C)]
pub struct LongIndexArgs {
    pub decode: DecodeArgs,
    /// All the pages that may have `LONG_PAGE_VALUES` in runs.
    pub long_pages: Input<u32>,
}

/// A page with very many levels.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct LongPage {
    /// For its levels without their runs, each kind in whole words. Zeroed at first.
    pub room: Output<u32>,
    pub page: u64,
}

#[repr(C)]
pub struct LongPageArgs {
    pub long_pages: Input<LongPage>,
    /// As in `DecodeArgs`.
    pub pages: Output<Page>,
    pub faults: Output<Fault>,
    pub decompressed: Input<ChunkResult>,
}

/// One of the columns from a table's own down to a leaf, and what that leaf's definition levels say of it.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct PathNode {
    pub column: u32,
    /// It is null below this level.
    pub valid_level: u16,
    /// A list or a map has an element from this level on. For other columns it is 0.
    pub element_level: u16,
}

/// The chunk of a nested leaf. `kernels/parquet/read/level_tile.cuh` explains the terms.
#[derive(Clone, Copy, NoUninit, Zeroable)]
#[repr(C)]
pub struct NestedChunk {
    pub path: Input<PathNode>,
    /// The levels without their runs, with room for `TILE_ENTRIES` in every tile. Zeroed at first.
    pub repetitions: Output<u32>,
    pub definitions: Output<u32>,
    pub counts: Output<u64>,
    pub first_tile: u64,
    pub tiles: u64,
    /// Where its cuts start in `LevelArgs::cuts`. There are two for each range of wanted rows.
    pub first_cut: u64,
    pub cuts: u64,
    /// The lists and maps on its path.
    pub depth: u8,
    pub highest_repetition: u8,
    pub highest_definition: u8,
    pub repetition_width: u8,
    pub definition_width: u8,
    /// Whether it is the first leaf of a column that has more.
    pub is_followed: bool,
    /// How much of its path is above an earlier leaf too.
    pub shared_nodes: u16,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct NestedPage {
    pub first_tile: u64,
    pub page: u32,
    pub chunk: u32,
}

#[repr(C)]
pub struct LevelTile {
    pub page: u32,
    pub chunk: u32,
    pub entries: u32,
}

/// What a nested page's levels hold.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PageCounts {
    /// The table's rows that start in it, and whether its first entry starts one.
    pub rows: u32,
    pub starts_row: u32,
    /// The leaf's own rows, and those that are not null.
    pub slots: u32,
    pub values: u32,
}

/// A place in a nested chunk: where a row starts, or else the end of its first `tiles` tiles.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct RowCut {
    pub row: u64,
    pub tiles: u64,
    pub chunk: u32,
    /// Among the chunk's cuts.
    pub number: u32,
}

/// The tables of the nested leaves among some columns that are decoded together.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub struct LevelArgs {
    /// As in `DecodeArgs`. The first two are there only once the levels are counted.
    pub columns: Input<ColumnTarget>,
    pub totals: Output<ColumnTotals>,
    pub pages: Output<Page>,
    pub faults: Output<Fault>,
    pub decompressed: Input<ChunkResult>,
    /// One for each of `pages`, zeroed at first.
    pub page_counts: Output<PageCounts>,
    pub chunks: Input<NestedChunk>,
    pub nested_pages: Input<NestedPage>,
    pub tiles: Output<LevelTile>,
    pub row_cuts: Input<RowCut>,
    /// For each cut, what its chunk has before it: the slots of each depth, the values, and the entries with the unused
    /// ends of tiles.
    pub cuts: Output<u64>,
    /// In the same places, for a cut that starts a range: the row that its next slot of each depth goes to.
    pub first_rows: Input<u64>,
}
