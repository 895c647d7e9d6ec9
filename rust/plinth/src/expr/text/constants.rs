//! Reads and writes constants, and reads the names of types.

use std::fmt::{self, Display, Formatter};

use super::iso8601::{date_text, parse_date, parse_time, parse_timestamp, time_text, timestamp_text};
use crate::expr::Literal;
use crate::expr::types::scale_of;
use crate::{DataType, Decimal, Scalar, TimeUnit};

/// As in Spark, a number with a point is a decimal, one with an exponent is a double, and a suffix can say otherwise.
pub(super) fn number(text: &str) -> Option<Literal> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let decimal = || {
        let scale = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        Some(Decimal::new(digits.replacen('.', "", 1).parse().ok()?, scale.try_into().ok()?).into())
    };
    match text[digits.len()..].to_lowercase().as_str() {
        "y" => parsed::<i8>(digits),
        "s" => parsed::<i16>(digits),
        "l" => parsed::<i64>(digits),
        "f" => parsed::<f32>(digits),
        "d" => parsed::<f64>(digits),
        "bd" => decimal(),
        "" if digits.contains(['e', 'E']) => parsed::<f64>(digits),
        "" => parsed::<i32>(digits).or_else(|| parsed::<i64>(digits)).or_else(decimal),
        _ => None,
    }
}

fn parsed<T: std::str::FromStr + Into<Literal>>(text: &str) -> Option<Literal> {
    text.parse::<T>().ok().map(T::into)
}

/// A constant such as `date '1994-01-01'`.
pub(super) fn typed(name: &str, text: &str) -> Option<Literal> {
    let unit = |scale| match scale {
        3 => TimeUnit::Millisecond,
        6 => TimeUnit::Microsecond,
        _ => TimeUnit::Nanosecond,
    };
    match name.to_lowercase().as_str() {
        "date" => Some(Literal::date(parse_date(text)?.try_into().ok()?)),
        "time" => {
            let (ticks, scale) = parse_time(text)?;
            Literal::new(DataType::Time(unit(scale)), Scalar::Integer(ticks)).ok()
        }
        "timestamp" => {
            let (ticks, scale) = parse_timestamp(text.strip_suffix('Z').unwrap_or(text))?;
            Literal::new(DataType::Timestamp { unit: unit(scale), utc: text.ends_with('Z') }, Scalar::Integer(ticks))
                .ok()
        }
        "x" if text.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
            let bytes = (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok());
            Some(bytes.collect::<Option<Vec<_>>>()?.as_slice().into())
        }
        name => match type_named(name)? {
            DataType::Float32 => parsed::<f32>(text),
            DataType::Float64 => parsed::<f64>(text),
            _ => None,
        },
    }
}

/// A type without parameters, by Plinth's name for it or Spark's.
pub(super) fn type_named(name: &str) -> Option<DataType> {
    Some(match name.to_lowercase().as_str() {
        "boolean" => DataType::Boolean,
        "int8" | "tinyint" => DataType::Int8,
        "int16" | "smallint" => DataType::Int16,
        "int32" | "int" => DataType::Int32,
        "int64" | "bigint" => DataType::Int64,
        "uint8" => DataType::UInt8,
        "uint16" => DataType::UInt16,
        "uint32" => DataType::UInt32,
        "uint64" => DataType::UInt64,
        "float32" | "float" => DataType::Float32,
        "float64" | "double" => DataType::Float64,
        "date" => DataType::Date,
        "string" => DataType::String,
        "binary" => DataType::Binary,
        _ => return None,
    })
}

impl Display for Literal {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Self { data_type, value } = self;
        match (value, data_type) {
            (Scalar::Boolean(_), _) | (_, DataType::Null) | (Scalar::Integer(_), DataType::Int32) => {
                write!(out, "{value}")
            }
            (Scalar::Integer(_), DataType::Int8) => write!(out, "{value}Y"),
            (Scalar::Integer(_), DataType::Int16) => write!(out, "{value}S"),
            (Scalar::Integer(_), DataType::Int64) => write!(out, "{value}L"),
            (Scalar::Integer(days), DataType::Date) => write!(out, "date '{}'", date_text(*days as i64)),
            (Scalar::Integer(ticks), DataType::Time(_)) => {
                write!(out, "time '{}'", time_text(*ticks, scale_of(data_type)))
            }
            (Scalar::Integer(ticks), DataType::Timestamp { utc, .. }) => {
                write!(
                    out,
                    "timestamp '{}{}'",
                    timestamp_text(*ticks, scale_of(data_type)),
                    if *utc { "Z" } else { "" }
                )
            }
            (Scalar::Float(value), _) if !value.is_finite() => write!(out, "{data_type} '{value}'"),
            (Scalar::Float(value), DataType::Float32) => write!(out, "{:?}F", *value as f32),
            (Scalar::Float(value), _) => write!(out, "{value:?}D"),
            (Scalar::Decimal(value), _) if *self == Self::from(*value) => {
                write!(out, "{value}{}", if value.scale > 0 { "" } else { "BD" })
            }
            (Scalar::Bytes(bytes), _) => match std::str::from_utf8(bytes) {
                Ok(text) if *data_type == DataType::String => write!(out, "'{}'", text.replace('\'', "''")),
                _ => write!(out, "x'{}'", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()),
            },
            _ => write!(out, "cast({value} as {data_type})"),
        }
    }
}
