//! What the host and the grouping kernels share. cbindgen writes `kernels/compute/group/abi.h` from this file.
//!
//! A group's *totals* are some 64-bit words, all zero at first: how many values it has, and then what is made of them.
//!
//! Floats are added exactly, as integers. A double is its mantissa times a power of two, and those powers are cut into
//! *bands*. Each band that occurs has totals of its own, in which a mantissa is shifted to its place in the band.

use bytemuck::NoUninit;

use crate::column::{ColumnView, Storage};
use crate::device::{Input, Output};

/// The threads of a block, in every kernel but those that accumulate.
pub const GROUP_THREADS: u32 = 256;
/// The threads of a block that accumulates.
pub const ACCUMULATE_THREADS: u32 = 512;

/// The exponents in a band. A mantissa that is shifted by fewer than this fits 127 bits.
pub const BAND_EXPONENTS: u32 = 74;
/// What is added to a double's stored exponent before it is divided into bands.
pub const BAND_BIAS: u32 = 40;
/// The band of zeros, and of the numbers from 2^-27 up to 2^47.
pub const USUAL_BAND: u32 = 14;
/// This band counts values instead: in its first word infinities and NaNs, and in its second their negatives.
pub const INFINITE_BAND: u32 = 29;
/// The words of a band's totals, the count included.
pub const BAND_WORDS: u32 = 4;
/// The words that hold the sum of all bands.
pub const FLOAT_SUM_WORDS: usize = 36;

/// For the kernels that add a column's values to the totals of their groups.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AccumulateArgs {
    pub column: ColumnView,
    /// Each row's group. If there are none, the rows of `selection` make up group 0.
    pub groups: Input<u32>,
    pub selection: ColumnView,
    pub rows: u64,
    pub totals: Output<u64>,
    /// A bit is set here for each other band that has some of the floats.
    pub other_bands: Output<u32>,
    pub band: u32,
    /// Those of one group.
    pub words: u32,
    pub group_count: u32,
    /// Whether the extreme that is wanted is the least.
    pub wants_least: bool,
    /// Otherwise it is enough that a count is 0 just where there are no values, which saves an atomic for each row.
    pub needs_count: bool,
}

/// For the kernel that adds other totals to those of their groups.
#[repr(C)]
pub struct MergeTotalsArgs {
    pub others: Input<u64>,
    /// The group of each of the others. If there are none, it is group 0.
    pub groups: Input<u32>,
    pub totals: Output<u64>,
    pub words: u32,
    /// Whether the totals are extremes, and not sums.
    pub are_extremes: bool,
}

/// For the kernel that compares each group's known extreme with that of some new rows.
#[repr(C)]
pub struct ChooseExtremesArgs {
    pub known: ColumnView,
    pub column: ColumnView,
    /// For each group, how many values the rows have, and the row of their extreme plus 1.
    pub totals: Input<u64>,
    /// For each group, that row if it wins, or else a null pick.
    pub winners: Output<u32>,
    /// For each group, its extreme's place in the known ones followed by the winners.
    pub choices: Output<u32>,
    pub wants_least: bool,
}

/// How a group's totals become a result.
#[derive(Clone, Copy, Eq, PartialEq)]
#[repr(u32)]
pub enum Finish {
    Count,
    Least,
    Greatest,
    ExactSum,
    FloatSum,
    IntegerMean,
    DecimalMean,
    FloatMean,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Band {
    pub totals: Input<u64>,
    pub number: u64,
}

/// For the kernels that make a column of results. Its bitmaps are whole 32-bit words.
#[repr(C)]
pub struct FinishArgs {
    /// A sum of floats has `bands`, in order, and any other result has `totals`.
    pub totals: Input<u64>,
    pub bands: Input<Band>,
    /// If there are any, the totals of a sum of counts, by which a mean is divided.
    pub divisors: Input<u64>,
    /// If there are any, each group's count of partial sums that had overflowed already.
    pub earlier_overflows: Input<u64>,
    pub values: Output<u8>,
    /// Empty where no row can be null.
    pub validity: Output<u32>,
    /// Set to 1 if an exact result is outside `least..=greatest`. Such a result is null, unless it `wraps`.
    pub has_overflowed: Output<u32>,
    pub least: [u64; 4],
    pub greatest: [u64; 4],
    pub groups: u64,
    pub width: u32,
    pub storage: Storage,
    /// The power of ten between the scale of decimals and that of their mean.
    pub rescale: u32,
    pub words: u32,
    pub finish: Finish,
    pub wraps: bool,
}
