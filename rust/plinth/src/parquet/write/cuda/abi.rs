//! What the host and the writer's kernels share. cbindgen writes `kernels/parquet/write/cuda/abi.h` from this file.
//!
//! An *entry* is one pair of levels: a value, a null or an empty list. A *piece* is one leaf of one slice of rows.

use bytemuck::{NoUninit, Pod, Zeroable};

use crate::device::{Bytes, Input, Output};

/// The threads of a block whose warps each have a tile of their own.
pub const WRITE_THREADS: u32 = 128;
/// The threads of a block that shares one job or tile.
pub const WRITE_BLOCK_THREADS: u32 = 256;

/// The entries in a tile that is shredded.
pub const SHRED_TILE: u32 = 512;
/// The values in a tile that goes into a dictionary, and the slots in a tile of its table.
pub const DICTIONARY_TILE: u32 = 256;
/// The values in a tile that goes into a Bloom filter.
pub const BLOOM_TILE: u32 = 256;
/// The values in a tile whose extremes are sought.
pub const EXTREMES_TILE: u32 = 1024;
/// The numbers in a tile that is encoded as runs or as differences.
pub const CODED_TILE: u32 = 2048;
/// The bytes in a tile that is copied, or the values in one that is split.
pub const COPY_TILE: u32 = 4096;

/// The differences in a block of DELTA_BINARY_PACKED, which has miniblocks of 32.
pub const DELTA_BLOCK_VALUES: u32 = 128;
/// Statistics look at this much of a byte string.
pub const EXTREME_BYTES: u32 = 65;
/// The length before a PLAIN string takes this many bytes.
pub const STRING_PREFIX: u32 = 4;

/// The validity of a column on the way to a list or a leaf. Where there are no bytes, every row is null.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct ShredMask {
    pub bits: Bytes,
    /// The bit of position 0.
    pub first: u64,
    /// The level of an entry that is null here.
    pub definition: u32,
    pub is_required: u32,
}

/// An entry on its way down a leaf's path.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct ShredEntry {
    /// Its row in the column that it has reached, or all ones if a null or an empty list has ended it.
    pub position: u64,
    pub definition: u32,
    pub repetition: u32,
}

/// Entries of a piece, and their way through any structs to the next list or to the leaf.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Descent {
    /// None at the top of the path, where each row is an entry.
    pub entries: Input<ShredEntry>,
    pub count: u64,
    /// From the outermost on.
    pub masks: Input<ShredMask>,
    /// The offsets of the lists or strings at the end, in one of two widths, and the most that they may be.
    pub narrow_offsets: Input<u32>,
    pub wide_offsets: Input<u64>,
    pub most_offset: u64,
    /// The levels of an entry that gets to the end, and of an element that is not its list's first.
    pub definition: u32,
    pub repetition: u32,
    /// One number: it is set if a required field has a null.
    pub fault: Output<u64>,
}

/// Replaces each entry that reaches a list with elements by one for each element.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct UnnestJob {
    pub descent: Descent,
    /// Where each old entry's new ones start among those of its tile, and where each tile's start.
    pub starts: Output<u64>,
    pub tile_starts: Output<u64>,
    pub unnested: Output<ShredEntry>,
}

/// Values end to end as PLAIN has them, but with a byte for each boolean. Numbers are aligned.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct DenseValues {
    pub bytes: Bytes,
    /// For strings alone: where each one's length lies in the bytes, and where the last ends.
    pub starts: Output<u64>,
    pub count: u64,
    /// The bytes of each of any other type.
    pub width: u64,
}

/// How much of a leaf comes before some row.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct LeafPlace {
    pub rows: u64,
    pub entries: u64,
    pub values: u64,
    pub bytes: u64,
}

/// One leaf of a row group, with nothing left of its columns' slicing or nesting.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct ShreddedLeaf {
    pub end: LeafPlace,
    /// Each entry's level, and the entries before each row. Neither is there outside lists.
    pub repetitions: Output<u8>,
    pub row_entries: Output<u64>,
    /// Each entry's level, and the values before each row. Neither is there if every entry is a value.
    pub definitions: Output<u8>,
    pub row_values: Output<u64>,
    pub values: DenseValues,
}

/// How a column's value becomes a dense one.
#[derive(Clone, Copy, Eq, NoUninit, PartialEq)]
#[repr(u32)]
pub enum DenseForm {
    /// A bit becomes a byte.
    Boolean,
    /// A signed integer of one or two bytes takes four.
    SignExtended,
    /// Any other number stays as it is, or gains zeros up to four bytes.
    Number,
    /// Bytes at any address stay as they are.
    FixedBytes,
    /// A decimal's bytes are turned around.
    BigEndian,
    /// A timestamp takes the 12 bytes of INT96.
    Int96OfMicroseconds,
    Int96OfNanoseconds,
    String,
}

/// A piece whose entries have passed their last list.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct ShredPiece {
    pub descent: Descent,
    /// The column's values, and which of them has position 0.
    pub source: Bytes,
    pub first: u64,
    pub form: DenseForm,
    pub source_width: u32,
    pub width: u64,
    /// For each tile, how many of these it has, and then how many the tiles before it have.
    pub tile_rows: Output<u64>,
    pub tile_values: Output<u64>,
    pub tile_bytes: Output<u64>,
}

/// Puts a piece in its place in a leaf, all but the bytes of its strings.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct ShredJob {
    pub piece: ShredPiece,
    pub place: LeafPlace,
    pub leaf: ShreddedLeaf,
    /// The bytes of the leaf's values, to be written.
    pub dense: Output<u8>,
    /// For each of the piece's strings, where its bytes start in the source.
    pub string_sources: Output<u64>,
}

/// What becomes of the lengths of strings that are joined.
#[derive(Clone, Copy, NoUninit)]
#[repr(u64)]
pub enum JoinLengths {
    /// The input has none, and `starts` leaves room for them.
    Added,
    /// The values are copied as they are.
    Kept,
    /// The input is dense strings, which `starts` describes. There are no `sources`.
    Dropped,
}

/// Joins values end to end.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct JoinValuesJob {
    pub input: Bytes,
    /// Where each value lies in the input.
    pub sources: Input<u64>,
    /// Where each goes and where the last ends, counted from any number.
    pub starts: Input<u64>,
    pub lengths: JoinLengths,
    pub to: Output<u8>,
}

/// The distinct values that have been found.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct DictionarySize {
    /// Only these are counted, since the bytes tell how many there are of any other type.
    pub strings: u64,
    pub bytes: u64,
}

/// A hash table of a leaf's values, of which there are fewer than 2^32.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct InsertJob {
    pub values: DenseValues,
    /// The job starts with this tile of them.
    pub skipped_tiles: u64,
    /// Zero, or the complement of the index at which a value first occurs.
    pub table: Output<u32>,
    /// Each value's place in the table.
    pub slots: Output<u32>,
    /// One. Once it has more than `most_bytes` the job is given up, and nothing else means anything.
    pub size: Output<DictionarySize>,
    pub most_bytes: u64,
}

/// Numbers a table's values in the order in which they first occur.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct NumberingJob {
    pub values: DenseValues,
    /// Each slot that is in use gets its number.
    pub table: Output<u32>,
    /// A bit for each of the leaf's values, set if it is the first of its kind.
    pub firsts: Output<u32>,
    /// For each tile of the leaf's values, how many such it has, and then how many the tiles before it have.
    pub tile_firsts: Output<u64>,
    /// By number, where each value lies in the dense bytes.
    pub sources: Output<u64>,
    /// Where each starts in the page, and where the last ends. Strings get their sizes here, to be summed.
    pub starts: Output<u64>,
}

/// Adds a leaf's values to a Bloom filter.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct BloomJob {
    pub values: DenseValues,
    /// Whole blocks of eight words.
    pub filter: Output<u32>,
}

/// Finds where a leaf's pages end.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct CutPagesJob {
    pub leaf: ShreddedLeaf,
    /// What an entry's levels and a dense byte count for.
    pub entry_bits: u32,
    pub byte_bits: u32,
    pub most_rows: u64,
    pub most_bits: u64,
    /// In any order.
    pub ends: Output<LeafPlace>,
    /// One number: how many there are.
    pub count: Output<u64>,
}

/// How dense values compare.
#[derive(Clone, Copy, NoUninit)]
#[repr(u64)]
pub enum DenseOrder {
    Signed,
    Unsigned,
    /// IEEE 754's total order, in which a NaN is the least or the greatest.
    Float,
    Bytes,
    BigEndianSigned,
}

/// A value that may be the least or the greatest.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Contender {
    /// It orders the values as far as 64 bits can.
    pub key: u64,
    pub index: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Contenders {
    pub least: Contender,
    pub greatest: Contender,
}

/// A value without its length, cut to `EXTREME_BYTES`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ExtremeValue {
    pub size: u32,
    pub bytes: [u8; 96],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PageExtremes {
    pub least: ExtremeValue,
    pub greatest: ExtremeValue,
    pub nans: u64,
}

/// Finds the least and the greatest of a page's values, of which there is at least one.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct ExtremesJob {
    pub values: DenseValues,
    pub order: DenseOrder,
    pub of_tiles: Output<Contenders>,
    /// One.
    pub extremes: Output<PageExtremes>,
}

/// An encoded stream whose tiles each lie at the start of a slot that has room for the worst case.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct CodedTiles {
    pub slots: Output<u8>,
    pub slot_bytes: u64,
    pub sizes: Output<u32>,
    /// One number: the sum of the sizes.
    pub total: Output<u64>,
}

/// Levels or dictionary indices: either the bytes, or what the table holds at each of the slots.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct RunNumbers {
    pub bytes: Bytes,
    pub slots: Input<u32>,
    pub table: Input<u32>,
    pub count: u32,
    /// The bits of each, from 1 to 32.
    pub width: u32,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct EncodeRunsJob {
    pub numbers: RunNumbers,
    pub to: CodedTiles,
}

/// Encodes integers, or the lengths of strings.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct EncodeDeltasJob {
    pub values: DenseValues,
    pub to: CodedTiles,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct JoinTilesJob {
    pub tiles: CodedTiles,
    pub to: Output<u8>,
}

/// Moves bytes: as they are, each as a bit, or split into `width` streams.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct MoveBytesJob {
    pub from: Bytes,
    pub to: Output<u8>,
    pub width: u64,
}
