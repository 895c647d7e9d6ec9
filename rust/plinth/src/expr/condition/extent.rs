//! What is known of a column's values without reading them.

use super::possible::{Interval, Possible};
use crate::expr::calendar::ticks_in_day;
use crate::expr::number::{self, Value};
use crate::expr::types::{Class, scale_of};
use crate::{DataType, Decimal, Scalar};

/// A summary of some rows of a column. Each flag says what there may be.
#[derive(Clone, Debug)]
pub(crate) struct Extent {
    /// The type that the values are stored as. They are converted to the one that the condition expects, without loss.
    pub data_type: DataType,
    /// No value but NaN is outside these.
    pub bounds: Option<(Scalar, Scalar)>,
    pub has_nulls: bool,
    pub has_values: bool,
    pub has_nans: bool,
}

impl Extent {
    /// Rows that are all null.
    pub const NULLS: Self =
        Self { data_type: DataType::Null, bounds: None, has_nulls: true, has_values: false, has_nans: false };

    /// Rows of which nothing is known.
    pub fn unknown(data_type: DataType) -> Self {
        Self { data_type, bounds: None, has_nulls: true, has_values: true, has_nans: true }
    }

    /// Its values as those of the type `to`.
    pub(super) fn possible(&self, to: &DataType) -> Possible<'_> {
        let stated = self.bounds.as_ref().and_then(|(min, max)| {
            Some(Interval { low: self.converted(Value::of(min)?, to)?, high: self.converted(Value::of(max)?, to)? })
        });
        Possible {
            interval: self.has_values.then(|| stated.unwrap_or_else(|| Interval::of_column(to))),
            nan: self.has_values && self.has_nans && Class::of(&self.data_type) == Class::Float,
            null: self.has_nulls,
            overflow: false,
        }
    }

    fn converted<'a>(&self, value: Value<'a>, to: &DataType) -> Option<Value<'a>> {
        match (value, &self.data_type, to) {
            (_, from, _) if from == to && Class::of(to) != Class::Opaque => Some(value),
            (Value::Exact(days), DataType::Date, DataType::Timestamp { .. }) => {
                Some(Value::Exact(days * ticks_in_day(to)))
            }
            _ => number::cast(value, &self.cast_from(to)?, to),
        }
    }

    /// The one stored value that could become this value of the type `to`, if that is known.
    pub(super) fn stored(&self, value: Value<'_>, to: &DataType) -> Option<Scalar> {
        Some(match (uncast(value, &self.cast_from(to)?, to)?, &self.data_type) {
            (Value::Exact(unscaled), DataType::Decimal { scale, .. }) => {
                Scalar::Decimal(Decimal::new(unscaled, *scale))
            }
            (Value::Exact(integer), _) => Scalar::Integer(integer),
            (Value::Float(float), _) => Scalar::Float(float),
            (Value::Bytes(bytes), _) => Scalar::Bytes(bytes.to_vec()),
            (Value::Null, _) => return None,
        })
    }

    /// The type from which a cast does what the conversion to `to` does, if there is one.
    fn cast_from(&self, to: &DataType) -> Option<DataType> {
        let from = &self.data_type;
        match (Class::of(from), Class::of(to)) {
            (Class::Opaque | Class::Null, _) | (_, Class::Opaque | Class::Null) => None,
            (Class::Temporal, Class::Integer) => Some(DataType::Int64),
            (Class::Temporal, Class::Temporal) if (*from == DataType::Date) != (*to == DataType::Date) => None,
            (Class::Integer, Class::Temporal) => (*to == DataType::Date).then(|| from.clone()),
            (stored, wanted) => (stored == wanted || stored.is_number() && wanted.is_number()).then(|| from.clone()),
        }
    }
}

/// The only value of `from` that a cast to `to` could turn into this one. There is none if the cast merges values.
pub(super) fn uncast<'a>(value: Value<'a>, from: &DataType, to: &DataType) -> Option<Value<'a>> {
    let keeps_apart = match (Class::of(from), Class::of(to)) {
        (Class::Float, Class::Float) => from.byte_width() <= to.byte_width(),
        (Class::Float, _) | (_, Class::Float) => false,
        _ => scale_of(from) <= scale_of(to),
    };
    keeps_apart.then(|| number::cast(value, to, from))?
}
