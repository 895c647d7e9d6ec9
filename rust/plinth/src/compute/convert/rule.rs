//! Which types can become which, and how. No conversion rounds: a value is kept exactly, or it does not fit.

use std::ops::RangeInclusive;

use arrow_buffer::i256;

use super::abi::{NANOSECONDS_PER_DAY, Numbers};
use crate::column::numbers;
use crate::{DataType, TimeUnit};

/// How the values of one type become those of another.
#[derive(Clone, Debug)]
pub(crate) enum Conversion {
    /// The bytes stay as they are.
    Relabel,
    /// Integers, decimals and times are multiplied.
    Scale(Scale),
    /// Numbers become floats that hold them all.
    Float,
    /// Parquet's 12-byte timestamps become nanoseconds.
    Int96,
    /// Byte strings of one length get offsets.
    Offsets,
}

#[derive(Clone, Debug)]
pub(crate) struct Scale {
    pub(super) factor: i256,
    /// The values that fit once they are multiplied.
    pub(super) fitting: RangeInclusive<i256>,
    can_overflow: bool,
}

impl Conversion {
    /// The conversion between two types that are not nested, if there is one. It is never [`Self::Int96`].
    pub fn between(from: &DataType, to: &DataType) -> Option<Self> {
        use DataType::*;
        match (from, to) {
            _ if from == to => Some(Self::Relabel),
            (Binary | String, Binary | String) => Some(Self::Relabel),
            (FixedBinary(_), Binary | String) => Some(Self::Offsets),
            (Int8 | Int16 | UInt8 | UInt16 | Float16, Float32 | Float64) => Some(Self::Float),
            (Int32 | UInt32 | Float32, Float64) => Some(Self::Float),
            _ => Some(Self::scale(from, to, factor(from, to)?)),
        }
    }

    fn scale(from: &DataType, to: &DataType, factor: i256) -> Self {
        let ranges = [numbers::stored_range(from), numbers::declared_range(from), numbers::declared_range(to)];
        let [stored, declared, target] = ranges.map(|range| range.expect("only exact types are scaled"));
        let fitting = (*target.start() / factor).max(*stored.start())..=(*target.end() / factor).min(*stored.end());
        let all_fit = fitting.contains(declared.start()) && fitting.contains(declared.end());
        match all_fit && factor == i256::ONE && from.byte_width() == to.byte_width() {
            true => Self::Relabel,
            false => Self::Scale(Scale { factor, can_overflow: fitting != stored, fitting }),
        }
    }

    pub(super) fn can_overflow(&self) -> bool {
        matches!(self, Self::Int96 | Self::Scale(Scale { can_overflow: true, .. }))
    }
}

/// How many of the units of `to` make one of `from`, where that is a whole number and the two measure the same.
fn factor(from: &DataType, to: &DataType) -> Option<i256> {
    use DataType::*;
    let power_of_ten = |digits: i32| i256::from(10).checked_pow(digits.try_into().ok()?);
    let ratio = |from: i64, to: i64| (from >= to).then(|| i256::from(from / to));
    match (from, to) {
        (Decimal { scale: from, .. }, Decimal { scale: to, .. }) => power_of_ten(i32::from(*to) - i32::from(*from)),
        (_, Decimal { scale, .. }) if from.is_integer() => power_of_ten((*scale).into()),
        (Time(from), Time(to)) | (Timestamp { unit: from, .. }, Timestamp { unit: to, .. }) => {
            ratio(nanoseconds(*from), nanoseconds(*to))
        }
        (Date, Timestamp { unit, utc: false }) => ratio(NANOSECONDS_PER_DAY, nanoseconds(*unit)),
        (Int32, Date) => Some(i256::ONE),
        (Date | Time(_) | Timestamp { .. }, _) if to.is_integer() => Some(i256::ONE),
        _ => (from.is_integer() && to.is_integer()).then_some(i256::ONE),
    }
}

fn nanoseconds(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}

impl Numbers {
    pub(super) fn of(data_type: &DataType) -> Self {
        match data_type {
            _ if data_type.is_unsigned() => Self::Unsigned,
            _ if data_type.is_float() => Self::Float,
            _ => Self::Signed,
        }
    }
}
