//! What the host and the reducing kernels share. cbindgen writes `kernels/compute/reduce/abi.h` from this file.

use bytemuck::{Pod, Zeroable};

use crate::column::ColumnView;
use crate::device::{Input, Output};

/// The threads of a block that reduces.
pub const REDUCE_THREADS: u32 = 256;

/// A flag of `ReduceArgs::wanted`: find the least value.
pub const WANT_MIN: u32 = 1;
/// A flag of `ReduceArgs::wanted`: find the greatest value.
pub const WANT_MAX: u32 = 2;
/// A flag of `ReduceArgs::wanted`: add the values.
pub const WANT_SUM: u32 = 4;
/// A flag of `ReduceArgs::wanted`: count the values that are not zero.
pub const WANT_NONZERO: u32 = 8;

/// What some rows reduce to. Only what was wanted is meaningful, and only if `count` is not 0.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Totals {
    /// Rows that are not null.
    pub count: u64,
    pub nonzero: u64,
    /// A value in its own width. For a float it is an integer that sorts as the float does.
    pub min: [u64; 4],
    pub max: [u64; 4],
    /// A double, or an integer in two's complement, lowest word first.
    pub sum: [u64; 5],
}

/// A kernel either reduces rows, each block to its own `Totals`, or with one block merges those into one.
#[repr(C)]
pub struct ReduceArgs {
    pub column: ColumnView,
    /// What to merge, in place of the rows.
    pub partials: Input<Totals>,
    pub totals: Output<Totals>,
    pub wanted: u32,
}

/// The threads of a block that folds.
pub const FOLD_THREADS: u32 = 256;

/// A flag of `DetailArgs::wanted`, beside those of `ReduceArgs::wanted`: say in which rows the extremes are.
pub const WANT_ROWS: u32 = 16;
/// A flag of `DetailArgs::wanted`: multiply the values as doubles.
pub const WANT_PRODUCT: u32 = 32;
/// A flag of `DetailArgs::wanted`: add their squares as doubles.
pub const WANT_SQUARES: u32 = 64;
/// A flag of `DetailArgs::wanted`: multiply the values, which are integers.
pub const WANT_EXACT_PRODUCT: u32 = 128;
/// A flag of `DetailArgs::wanted`: add the squares of the values, which are integers.
pub const WANT_EXACT_SQUARES: u32 = 256;
/// A flag of `DetailArgs::wanted`: add their squared distances from their mean.
pub const WANT_SPREAD: u32 = 512;

/// An integer whose magnitude sticks at 2^128 - 1.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SaturatedInteger {
    pub low: u64,
    pub high: u64,
    pub is_negative: u64,
}

/// What some rows reduce to. Only what was wanted is meaningful, and only if there were values.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ReduceDetails {
    /// Here a float is a double, and a string is the position and length of its bytes.
    pub totals: Totals,
    pub min_row: u64,
    pub max_row: u64,
    pub exact_product: SaturatedInteger,
    pub exact_squares: SaturatedInteger,
    pub product: f64,
    pub squares: f64,
    /// One of the values, and how far above it the mean is.
    pub pivot: [u64; 4],
    pub mean: f64,
    /// The sum of squared distances from the mean. Like `mean`, it is of the numbers as they are stored.
    pub spread: f64,
}

/// A kernel either reduces rows, each block to its own `ReduceDetails`, or with one block merges those into one.
#[repr(C)]
pub struct DetailArgs {
    pub column: ColumnView,
    /// What a stored number is divided by: ten to the power of a decimal's scale, else 1.
    pub unit: f64,
    /// What to merge, in place of the rows.
    pub partials: Input<ReduceDetails>,
    pub details: Output<ReduceDetails>,
    pub wanted: u32,
}

/// How many rows, or nodes, a node of the tree in `kernels/compute/reduce/tree.cuh` stands for.
pub const FOLD_FAN: u64 = 256;
/// The rows that one warp scans.
pub const SCAN_ROWS: u64 = 1024;

/// Room for the state of any fold.
#[repr(C)]
pub struct FoldNode {
    pub words: [u64; 8],
}

/// What one launch of a kernel over ranges does.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum FoldPass {
    Tree,
    Lists,
    InclusiveScan,
    ExclusiveScan,
}

/// How a fold's state becomes a result.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum FoldOperation {
    Count,
    Any,
    All,
    /// The extreme, the product or the sum of squares, whichever was wanted.
    Value,
    Position,
    Sum,
    Mean,
    DecimalMean,
    Variance,
    StdDev,
}

/// A column of results.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FoldResults {
    pub values: Output<u8>,
    pub validity: Output<u32>,
    /// One zeroed word, which becomes the complement of the first row that overflows.
    pub overflow: Output<u64>,
    pub count: u64,
    /// The bytes of one value, or 0 for booleans.
    pub width: u64,
    /// The bounds of an exact result, in two's complement.
    pub least: [u64; 4],
    pub greatest: [u64; 4],
    pub operation: FoldOperation,
    /// What gives a decimal the scale of its mean.
    pub mean_factor: u32,
    /// Whether a variance is that of a sample.
    pub is_sample: bool,
}

/// One launch for one reduction of many ranges of a column.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RangeArgs {
    pub column: ColumnView,
    /// What a stored number is divided by: ten to the power of a decimal's scale, else 1.
    pub unit: f64,
    /// The lists that the column holds the elements of. There are none in a scan.
    pub lists: ColumnView,
    /// Any ranges of its rows, in place of lists.
    pub starts: Input<u32>,
    pub ends: Input<u32>,
    pub nodes: Output<FoldNode>,
    pub results: FoldResults,
    pub pass: FoldPass,
    /// The level of the tree to make.
    pub level: u32,
    /// The flags of `DetailArgs::wanted` for the one reduction.
    pub wanted: u32,
}
