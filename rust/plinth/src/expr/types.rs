//! Spark's rules for the types of results, with ANSI mode on and precision loss allowed.

use std::ops::RangeInclusive;

use super::tree::Arithmetic;
use crate::column::numbers;
use crate::{DataType, Field, TimeUnit};

/// The most digits that Spark's decimals have.
pub(super) const MAX_DIGITS: u8 = 38;
/// The digits after the point that a result keeps even when its whole part then has too few.
const LEAST_KEPT_SCALE: i32 = 6;

/// What can be done with a type.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Class {
    Null,
    Boolean,
    Integer,
    Decimal,
    Float,
    Temporal,
    Bytes,
    /// No evaluator reads it, but to test it for null.
    Opaque,
}

impl Class {
    pub fn of(data_type: &DataType) -> Self {
        use DataType::*;
        match data_type {
            Null => Self::Null,
            Boolean => Self::Boolean,
            Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => Self::Integer,
            Decimal { precision: precision @ 1..=MAX_DIGITS, scale } if (0..=*precision as i8).contains(scale) => {
                Self::Decimal
            }
            Float16 | Float32 | Float64 => Self::Float,
            Date | Time(_) | Timestamp { .. } => Self::Temporal,
            FixedBinary(_) | Binary | String => Self::Bytes,
            Decimal { .. } | List(_) | Map(_) | Struct(_) => Self::Opaque,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal | Self::Float)
    }
}

/// The unscaled values of a boolean, integer, decimal or time.
pub(super) fn exact_range(data_type: &DataType) -> RangeInclusive<i128> {
    let bits = 8 * data_type.byte_width().unwrap_or(0).min(8);
    match data_type {
        DataType::Decimal { precision, .. } => {
            let greatest = 10i128.pow((*precision).min(MAX_DIGITS).into()) - 1;
            -greatest..=greatest
        }
        _ if bits == 0 => 0..=1,
        _ if data_type.is_unsigned() => 0..=(1 << bits) - 1,
        _ => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
    }
}

/// The same for a column's values. Nothing holds a file's or a caller's decimals to their precision, only to their
/// width.
pub(super) fn column_range(data_type: &DataType) -> RangeInclusive<i128> {
    match numbers::stored_range(data_type).filter(|_| Class::of(data_type) == Class::Decimal) {
        Some(stored) => stored.start().as_i128()..=stored.end().as_i128(),
        None => exact_range(data_type),
    }
}

/// Digits after the point. A time counts as a decimal number of seconds.
pub(super) fn scale_of(data_type: &DataType) -> u32 {
    match data_type {
        DataType::Decimal { scale, .. } => scale.unsigned_abs().into(),
        DataType::Time(unit) | DataType::Timestamp { unit, .. } => match unit {
            TimeUnit::Millisecond => 3,
            TimeUnit::Microsecond => 6,
            TimeUnit::Nanosecond => 9,
        },
        _ => 0,
    }
}

/// The type that Spark reads a column of this type as.
pub(super) fn in_spark(data_type: &DataType) -> DataType {
    match data_type {
        DataType::UInt8 => DataType::Int16,
        DataType::UInt16 => DataType::Int32,
        DataType::UInt32 => DataType::Int64,
        DataType::UInt64 => decimal(20, 0),
        DataType::Float16 => DataType::Float32,
        DataType::FixedBinary(_) => DataType::Binary,
        other => other.clone(),
    }
}

pub(super) fn decimal(precision: i32, scale: i32) -> DataType {
    DataType::Decimal { precision: precision as u8, scale: scale as i8 }
}

pub(super) fn microseconds(utc: bool) -> DataType {
    DataType::Timestamp { unit: TimeUnit::Microsecond, utc }
}

/// The digits before and after the point of an integer or decimal.
fn digits(data_type: &DataType) -> (i32, i32) {
    match in_spark(data_type) {
        DataType::Decimal { precision, scale } => (i32::from(precision) - i32::from(scale), scale.into()),
        DataType::Int8 => (3, 0),
        DataType::Int16 => (5, 0),
        DataType::Int32 => (10, 0),
        _ => (20, 0),
    }
}

/// The type that holds values of both types, if there is one.
pub(super) fn common(a: &DataType, b: &DataType) -> Option<DataType> {
    let (a, b) = (in_spark(a), in_spark(b));
    match (Class::of(&a), Class::of(&b)) {
        (Class::Null, _) => Some(b),
        (_, Class::Null) => Some(a),
        _ if a == b => Some(a),
        (Class::Opaque, _) | (_, Class::Opaque) => a.is_like(&b).then(|| loosened(&a)),
        (Class::Bytes, Class::Bytes) => Some(DataType::Binary),
        (Class::Temporal, Class::Temporal) => finer_time(a, b),
        (left, right) if !left.is_number() || !right.is_number() => None,
        (Class::Float, _) | (_, Class::Float) => Some(DataType::Float64),
        (Class::Integer, Class::Integer) => Some(std::cmp::max_by_key(a, b, DataType::byte_width)),
        _ => {
            let ((a_whole, a_scale), (b_whole, b_scale)) = (digits(&a), digits(&b));
            let whole = a_whole.max(b_whole);
            let scale = a_scale.max(b_scale).min(i32::from(MAX_DIGITS) - whole);
            Some(decimal(whole + scale, scale))
        }
    }
}

/// The same type, with nulls allowed wherever they can be.
fn loosened(data_type: &DataType) -> DataType {
    let loose = |field: &Field| Field::new(field.name(), loosened(field.data_type()), true);
    match data_type {
        DataType::List(element) => DataType::list(loose(element)),
        DataType::Map(entry) => {
            DataType::map(loose(&entry.data_type().children()[0]), loose(&entry.data_type().children()[1]))
        }
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(loose).collect()),
        flat => flat.clone(),
    }
}

fn finer_time(a: DataType, b: DataType) -> Option<DataType> {
    let alike = match (&a, &b) {
        (DataType::Time(_), DataType::Time(_)) => true,
        (DataType::Timestamp { utc: a, .. }, DataType::Timestamp { utc: b, .. }) => a == b,
        _ => false,
    };
    alike.then(|| std::cmp::max_by_key(a, b, scale_of))
}

/// The type of a date with days added or taken away, or of the days between two dates.
pub(super) fn date_result(operation: Arithmetic, a: &DataType, b: &DataType) -> Option<DataType> {
    let is_days = |side| Class::of(side) == Class::Integer;
    match (operation, a, b) {
        (Arithmetic::Subtract, DataType::Date, DataType::Date) => Some(DataType::Int32),
        (Arithmetic::Add | Arithmetic::Subtract, DataType::Date, days) | (Arithmetic::Add, days, DataType::Date) => {
            is_days(days).then_some(DataType::Date)
        }
        _ => None,
    }
}

/// The type of arithmetic on integers and decimals, of which one at least is a decimal.
pub(super) fn decimal_result(operation: Arithmetic, a: &DataType, b: &DataType) -> DataType {
    let ((a_whole, a_scale), (b_whole, b_scale)) = (digits(a), digits(b));
    let (whole, scale) = match operation {
        Arithmetic::Add | Arithmetic::Subtract => (a_whole.max(b_whole) + 1, a_scale.max(b_scale)),
        Arithmetic::Multiply => (a_whole + b_whole + 1, a_scale + b_scale),
        Arithmetic::Divide => (a_whole + b_scale, LEAST_KEPT_SCALE.max(a_scale + b_whole + b_scale + 1)),
        Arithmetic::Remainder => (a_whole.min(b_whole), a_scale.max(b_scale)),
    };
    let most = i32::from(MAX_DIGITS);
    if whole + scale <= most {
        return decimal(whole + scale, scale);
    }
    decimal(most, (most - whole).max(scale.min(LEAST_KEPT_SCALE)))
}
