//! Figures: single values, as JSON and as text.

use arrow_array::{Array, Int64Array, LargeBinaryArray};
use arrow_cast::cast;
use arrow_schema::DataType as ArrowType;
use clap::ValueEnum;
use plinth::{DataType, Error, ErrorKind, Scalar};
use serde_json::{Number, Value};

use super::cell;
use crate::failure::Result;
use crate::host;

/// How a subcommand prints its figures.
#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// For people
    Table,
    /// For programs
    Json,
}

/// A number keeps every digit. What JSON has no number for is a string, written as `cat` writes it.
pub fn figure(scalar: &Scalar, data_type: &DataType) -> Result<Value> {
    let as_cell = |one: &dyn Array| Ok(cell::formatter(one)?.value(0).to_string().into());
    let is_time = matches!(data_type, DataType::Date | DataType::Time(_) | DataType::Timestamp { .. });
    Ok(match scalar {
        Scalar::Null => Value::Null,
        Scalar::Boolean(value) => (*value).into(),
        Scalar::Integer(time) if is_time => return as_cell(&time_array(*time as i64, data_type)?),
        Scalar::Bytes(bytes) if *data_type != DataType::String => {
            return as_cell(&LargeBinaryArray::from_iter_values([bytes]));
        }
        Scalar::Float(value) if value.is_finite() => (*value).into(),
        Scalar::Integer(_) | Scalar::Decimal(_) => exact_number(&scalar.to_string())?.into(),
        _ => scalar.to_string().into(),
    })
}

pub fn text_of(figure: Value) -> String {
    figure.as_str().map_or_else(|| figure.to_string(), str::to_owned)
}

fn time_array(time: i64, data_type: &DataType) -> Result<impl Array> {
    let data_type = host::data_type(data_type)?;
    let integer = if data_type.primitive_width() == Some(4) { ArrowType::Int32 } else { ArrowType::Int64 };
    let stored = cast(&Int64Array::from(vec![time]), &integer)?.into_data();
    Ok(arrow_array::make_array(stored.into_builder().data_type(data_type).build()?))
}

fn exact_number(digits: &str) -> plinth::Result<Number> {
    digits.parse().map_err(|cause| Error::new(ErrorKind::Internal, cause))
}
