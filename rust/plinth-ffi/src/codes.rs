//! The numbers that stand for choices in both C and Java. They arrive as plain integers, and are checked here.

use bytemuck::CheckedBitPattern;
use plinth::{BloomVersion, Buffer, Column, JoinKind, Match, Offsets, PhysicalType, Reduction, Result, Scalar, Split};

use crate::arguments::range;
use crate::status::{internal, invalid, with_article};

pub fn decode<Choice: CheckedBitPattern>(code: u32, what: &str) -> Result<Choice> {
    bytemuck::checked::try_cast(code).map_err(|_| invalid(format_args!("{code} is not {}", with_article(what))))
}

/// A value to compute from a column. Nulls are left out, and all but the count are null if nothing is left.
#[derive(CheckedBitPattern, Clone, Copy)]
#[repr(u32)]
#[expect(dead_code, reason = "`decode` makes them")]
pub enum PlinthReduction {
    /// How many rows are not null.
    Count = 0,
    /// The least value. NaN is greater than every number, -0.0 is less than 0.0, and strings compare as unsigned bytes.
    Min = 1,
    /// The greatest value, in the same order.
    Max = 2,
    /// The sum: exact for integers and decimals, a double for floats, and the number that are true for booleans.
    Sum = 3,
    /// Whether some value is true, or not zero.
    Any = 4,
    /// Whether every value is true, or not zero.
    All = 5,
    /// The mean: a double, or for decimals a decimal with four more places, rounded half away from zero as in Spark.
    Mean = 6,
    /// The first row that holds the least value. Rows count from 0, nulls included.
    MinPosition = 7,
    /// The first row that holds the greatest value.
    MaxPosition = 8,
    /// The product: exact or an overflow for integers, and a double for floats and decimals.
    Product = 9,
    /// The sum of the squares, of the same kind as the product.
    SumOfSquares = 10,
    /// The squared distances from the mean, summed, over one less than the count: a double, or null for one value.
    SampleVariance = 11,
    /// The squared distances from the mean, summed, over the count: a double.
    PopulationVariance = 12,
    /// The square root of the sample variance.
    SampleStdDev = 13,
    /// The square root of the population variance.
    PopulationStdDev = 14,
}

pub fn reduction(code: u32) -> Result<Reduction> {
    Ok(match decode(code, "reduction")? {
        PlinthReduction::Count => Reduction::Count,
        PlinthReduction::Min => Reduction::Min,
        PlinthReduction::Max => Reduction::Max,
        PlinthReduction::Sum => Reduction::Sum,
        PlinthReduction::Any => Reduction::Any,
        PlinthReduction::All => Reduction::All,
        PlinthReduction::Mean => Reduction::Mean,
        PlinthReduction::MinPosition => Reduction::MinPosition,
        PlinthReduction::MaxPosition => Reduction::MaxPosition,
        PlinthReduction::Product => Reduction::Product,
        PlinthReduction::SumOfSquares => Reduction::SumOfSquares,
        PlinthReduction::SampleVariance => Reduction::SampleVariance,
        PlinthReduction::PopulationVariance => Reduction::PopulationVariance,
        PlinthReduction::SampleStdDev => Reduction::SampleStdDev,
        PlinthReduction::PopulationStdDev => Reduction::PopulationStdDev,
    })
}

/// What a reduction gave.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum PlinthScalarKind {
    /// There were no values.
    Null = 0,
    /// A truth value.
    Boolean = 1,
    /// A count, or an integer, date, time or timestamp. A sum may need more than 64 bits.
    Integer = 2,
    /// A float of any width.
    Float = 3,
    /// A decimal.
    Decimal = 4,
    /// A string or binary value.
    Bytes = 5,
    /// An exact result that has more digits than its type holds.
    Overflow = 6,
}

pub fn scalar_kind(scalar: &Scalar) -> Result<PlinthScalarKind> {
    Ok(match scalar {
        Scalar::Null => PlinthScalarKind::Null,
        Scalar::Boolean(_) => PlinthScalarKind::Boolean,
        Scalar::Integer(_) => PlinthScalarKind::Integer,
        Scalar::Float(_) => PlinthScalarKind::Float,
        Scalar::Decimal(_) => PlinthScalarKind::Decimal,
        Scalar::Bytes(_) => PlinthScalarKind::Bytes,
        Scalar::Overflow => PlinthScalarKind::Overflow,
        _ => return Err(internal(format_args!("{scalar:?} has no code"))),
    })
}

/// How a part of a file is chosen.
#[derive(CheckedBitPattern, Clone, Copy)]
#[repr(u32)]
#[expect(dead_code, reason = "`decode` makes them")]
pub enum PlinthSplitKind {
    /// The whole file.
    All = 0,
    /// `length` rows from row `start`. Those past the file's end are left out.
    Rows = 1,
    /// The listed row groups, in that order.
    RowGroups = 2,
    /// The row groups whose midpoint is among `length` bytes from `start`, as Spark shares a file among tasks.
    Bytes = 3,
}

pub fn split(code: u32, start: u64, length: u64, row_groups: &[usize]) -> Result<Split> {
    Ok(match decode(code, "kind of split")? {
        PlinthSplitKind::All => Split::All,
        PlinthSplitKind::Rows => Split::Rows(range(start, length)),
        PlinthSplitKind::RowGroups => Split::RowGroups(row_groups.to_vec()),
        PlinthSplitKind::Bytes => Split::Bytes(range(start, length)),
    })
}

/// How a wanted field finds its own among a file's columns or a struct's fields. One that finds several is an error.
#[derive(CheckedBitPattern, Clone, Copy)]
#[repr(u32)]
#[expect(dead_code, reason = "`decode` makes them")]
pub enum PlinthMatch {
    /// By its exact name.
    Name = 0,
    /// By its name in lower case.
    NameIgnoringCase = 1,
    /// By its id alone, or by its exact name if it has no id. A file with no ids at all cannot give a field that has.
    FieldId = 2,
    /// The same, but a field with no id goes by its name in lower case.
    FieldIdIgnoringCase = 3,
}

pub fn matching(code: u32) -> Result<Match> {
    Ok(match decode(code, "way to match")? {
        PlinthMatch::Name => Match::Name,
        PlinthMatch::NameIgnoringCase => Match::NameIgnoringCase,
        PlinthMatch::FieldId => Match::FieldId,
        PlinthMatch::FieldIdIgnoringCase => Match::FieldIdIgnoringCase,
    })
}

/// One of Parquet's few ways to store a value.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum PlinthPhysicalType {
    Boolean = 0,
    Int32 = 1,
    Int64 = 2,
    /// Legacy timestamps: the nanoseconds since midnight, and a Julian day.
    Int96 = 3,
    Float = 4,
    Double = 5,
    ByteArray = 6,
    FixedLenByteArray = 7,
}

pub fn physical_type(physical: PhysicalType) -> Result<PlinthPhysicalType> {
    Ok(match physical {
        PhysicalType::Boolean => PlinthPhysicalType::Boolean,
        PhysicalType::Int32 => PlinthPhysicalType::Int32,
        PhysicalType::Int64 => PlinthPhysicalType::Int64,
        PhysicalType::Int96 => PlinthPhysicalType::Int96,
        PhysicalType::Float => PlinthPhysicalType::Float,
        PhysicalType::Double => PlinthPhysicalType::Double,
        PhysicalType::ByteArray => PlinthPhysicalType::ByteArray,
        PhysicalType::FixedLenByteArray => PlinthPhysicalType::FixedLenByteArray,
        _ => return Err(internal(format_args!("{physical} has no code"))),
    })
}

/// One of a column's buffers, which have Arrow's layout.
#[derive(CheckedBitPattern, Clone, Copy)]
#[repr(u32)]
#[expect(dead_code, reason = "`decode` makes them")]
pub enum PlinthBufferRole {
    /// A bit a row, lowest first, and 0 for null. There may be none where no row is null.
    Validity = 0,
    /// For strings, lists and maps: row i spans offsets[i] to offsets[i + 1] of the values or of the child.
    Offsets = 1,
    /// Fixed-width values, the bits of booleans, or the bytes of all strings.
    Values = 2,
}

pub fn column_buffer(column: &Column, code: u32) -> Result<Option<Buffer>> {
    Ok(match decode(code, "buffer role")? {
        PlinthBufferRole::Validity => column.validity().cloned(),
        PlinthBufferRole::Offsets => column.offsets().map(Offsets::buffer).cloned(),
        PlinthBufferRole::Values => column.values().cloned(),
    })
}

/// Which rows a join gives.
#[derive(CheckedBitPattern, Clone, Copy)]
#[repr(u32)]
#[expect(dead_code, reason = "`decode` makes them")]
pub enum PlinthJoinKind {
    /// Each pair that matches: the left row's columns, and then the right's.
    Inner = 0,
    /// Those, and each left row that is in none, beside nulls.
    LeftOuter = 1,
    /// The same for the right rows.
    RightOuter = 2,
    /// The same for both.
    FullOuter = 3,
    /// Each left row that matches some right one.
    Semi = 4,
    /// Each left row that matches none.
    Anti = 5,
    /// SQL's `not in`: the same, but a null key matches any other.
    NullAwareAnti = 6,
    /// Each left row, with one more column, `exists`, that says whether it matches some right one.
    Existence = 7,
}

pub fn join_kind(code: u32) -> Result<JoinKind> {
    Ok(match decode(code, "kind of join")? {
        PlinthJoinKind::Inner => JoinKind::Inner,
        PlinthJoinKind::LeftOuter => JoinKind::LeftOuter,
        PlinthJoinKind::RightOuter => JoinKind::RightOuter,
        PlinthJoinKind::FullOuter => JoinKind::FullOuter,
        PlinthJoinKind::Semi => JoinKind::Semi,
        PlinthJoinKind::Anti => JoinKind::Anti,
        PlinthJoinKind::NullAwareAnti => JoinKind::NullAwareAnti,
        PlinthJoinKind::Existence => JoinKind::Existence,
    })
}

pub fn bloom_version(number: u32) -> Result<BloomVersion> {
    match number {
        1 => Ok(BloomVersion::V1),
        2 => Ok(BloomVersion::V2),
        _ => Err(invalid(format_args!("Spark's Bloom filters have no version {number}"))),
    }
}
