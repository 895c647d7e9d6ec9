//! What reductions need to know of a column's type, and the types of their results.

use std::ops::RangeInclusive;

use arrow_buffer::i256;

use crate::column::numbers::decimal_range;
use crate::{DataType, Reduction};

/// Spark's decimals have no more digits than this, and results keep to it unless the values have more.
const SPARK_PRECISION: u8 = 38;
/// The digits that Spark adds before the point of a sum.
const SUM_DIGITS: u8 = 10;
/// The digits that Spark adds after the point of a mean.
const MEAN_DIGITS: u8 = 4;

/// What kind of values a type has.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Bits,
    Signed { bytes: u64 },
    Unsigned { bytes: u64 },
    Float { bytes: u64 },
    Decimal { bytes: u64, scale: i8 },
    ByteStrings,
}

impl Kind {
    pub fn of(data_type: &DataType) -> Self {
        let bytes = data_type.byte_width().unwrap_or(0);
        match data_type {
            DataType::Boolean => Self::Bits,
            _ if data_type.is_unsigned() => Self::Unsigned { bytes },
            _ if data_type.is_float() => Self::Float { bytes },
            DataType::Decimal { scale, .. } => Self::Decimal { bytes, scale: *scale },
            DataType::FixedBinary(_) | DataType::Binary | DataType::String => Self::ByteStrings,
            _ => Self::Signed { bytes },
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Signed { .. } | Self::Unsigned { .. })
    }
}

/// What a stored number is divided by.
pub(super) fn unit_of(data_type: &DataType) -> f64 {
    10f64.powi(data_type.decimal_scale().into())
}

/// The type that Spark gives to a mean of decimals.
pub(super) struct MeanOfDecimals {
    pub precision: u8,
    pub scale: i8,
    /// What an unscaled value is multiplied by to have this scale.
    pub factor: u32,
}

impl MeanOfDecimals {
    pub fn of(data_type: &DataType) -> Option<Self> {
        let &DataType::Decimal { precision, scale } = data_type else { return None };
        let most = most_digits(precision);
        let finer = scale.saturating_add_unsigned(MEAN_DIGITS).min(most as i8).max(scale);
        let factor = 10u32.pow(finer.abs_diff(scale).into());
        Some(Self { precision: (precision + MEAN_DIGITS).min(most), scale: finer, factor })
    }
}

/// The type of a column of results.
pub(crate) fn result_type(reduction: Reduction, values: &DataType) -> DataType {
    use Reduction::*;
    match (reduction, values) {
        (Count | MinPosition | MaxPosition, _) => DataType::Int64,
        (Min | Max, _) => values.clone(),
        (Any | All, _) => DataType::Boolean,
        (Mean, _) => MeanOfDecimals::of(values)
            .map_or(DataType::Float64, |mean| DataType::Decimal { precision: mean.precision, scale: mean.scale }),
        (Sum, &DataType::Decimal { precision, scale }) => {
            DataType::Decimal { precision: (precision + SUM_DIGITS).min(most_digits(precision)), scale }
        }
        (Sum | Product | SumOfSquares, _) => match Kind::of(values) {
            Kind::Bits | Kind::Signed { .. } => DataType::Int64,
            Kind::Unsigned { .. } => DataType::UInt64,
            _ => DataType::Float64,
        },
        (SampleVariance | PopulationVariance | SampleStdDev | PopulationStdDev, _) => DataType::Float64,
    }
}

/// The exact results that fit a column of this [`result_type`].
pub(crate) fn result_range(results: &DataType) -> RangeInclusive<i256> {
    match results {
        DataType::Decimal { precision, .. } => decimal_range(*precision),
        DataType::UInt64 => i256::ZERO..=i256::from_i128(u64::MAX.into()),
        _ => i64::MIN.into()..=i64::MAX.into(),
    }
}

fn most_digits(precision: u8) -> u8 {
    if precision <= SPARK_PRECISION { SPARK_PRECISION } else { DataType::MAX_PRECISION }
}
