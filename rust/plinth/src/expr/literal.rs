//! Constants with their types.

use super::types::{Class, exact_range};
use crate::error::error;
use crate::{DataType, Decimal, Result, Scalar};

/// A constant with its type, for [`lit`](super::lit). Rust's booleans, numbers, strings and byte slices convert to
/// one, and so does a [`Decimal`], which takes the least precision that holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Literal {
    pub(crate) data_type: DataType,
    pub(crate) value: Scalar,
}

impl Literal {
    /// A null that takes the type of whatever it is used with.
    pub const NULL: Self = Self { data_type: DataType::Null, value: Scalar::Null };

    /// A constant of any flat type. The value is as a reduction gives it, such as an integer for a timestamp.
    pub fn new(data_type: DataType, value: Scalar) -> Result<Self> {
        let in_range = |value: Option<i128>| value.is_some_and(|value| exact_range(&data_type).contains(&value));
        let fits = match (&value, &data_type) {
            (Scalar::Null, _) => data_type.children().is_empty(),
            (Scalar::Boolean(_), DataType::Boolean) | (Scalar::Float(_), DataType::Float64) => true,
            (Scalar::Float(value), DataType::Float32) => value.is_nan() || f64::from(*value as f32) == *value,
            (Scalar::Bytes(_), DataType::String | DataType::Binary) => true,
            (Scalar::Bytes(bytes), DataType::FixedBinary(width)) => bytes.len() == *width as usize,
            (Scalar::Decimal(value), DataType::Decimal { scale, .. }) => {
                value.scale == *scale && in_range(value.unscaled.to_i128())
            }
            (Scalar::Integer(value), _) => {
                matches!(Class::of(&data_type), Class::Integer | Class::Temporal) && in_range(Some(*value))
            }
            _ => false,
        };
        if !fits {
            return Err(error!(InvalidArgument, "{value} is not a constant of type {data_type}"));
        }
        Ok(Self { data_type, value })
    }

    /// The date that is this many days after 1970-01-01.
    pub fn date(days: i32) -> Self {
        Self { data_type: DataType::Date, value: Scalar::Integer(days.into()) }
    }
}

macro_rules! literals_from {
    ($($rust:ty => $data_type:ident;)+) => {$(
        impl From<$rust> for Literal {
            fn from(value: $rust) -> Self {
                Self { data_type: DataType::$data_type, value: value.into() }
            }
        }
    )+};
}

literals_from! {
    bool => Boolean;
    i8 => Int8;
    i16 => Int16;
    i32 => Int32;
    i64 => Int64;
    u8 => UInt8;
    u16 => UInt16;
    u32 => UInt32;
    u64 => UInt64;
    f32 => Float32;
    f64 => Float64;
    &str => String;
    String => String;
    &[u8] => Binary;
}

impl From<Decimal> for Literal {
    fn from(value: Decimal) -> Self {
        // Spark has no negative scales: 5E+2 is 500.
        let whole = arrow_buffer::i256::from_string(&value.to_string()).filter(|_| value.scale < 0);
        let value = whole.map_or(value, |unscaled| Decimal { unscaled, scale: 0 });
        let digits = value.unscaled.to_string().trim_start_matches('-').len() as u8;
        let precision = digits.max(value.scale.max(0) as u8);
        Self { data_type: DataType::Decimal { precision, scale: value.scale }, value: Scalar::Decimal(value) }
    }
}
