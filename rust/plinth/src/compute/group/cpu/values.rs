//! Single values, read from columns and built into them.

use std::cmp::Ordering;

use arrow_buffer::{BooleanBuffer, i256};

use crate::column::{Parts, View, numbers};
use crate::compute::scalar::float_order;
use crate::{Column, DataType, Offsets, Result, Stream};

/// A value that is not null. `Bytes` is what holds a string.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub enum Value<Bytes = Box<[u8]>> {
    Integer(i256),
    /// The bits of a double.
    Float(u64),
    String(Bytes),
}

impl<Bytes> Value<Bytes> {
    /// There is only one NaN.
    pub fn float(value: f64) -> Self {
        Self::Float(if value.is_nan() { f64::NAN } else { value }.to_bits())
    }
}

impl<'a> Value<&'a [u8]> {
    /// There is none for a null. The column must not be nested.
    pub fn at(view: &View<'a>, row: usize) -> Option<Self> {
        view.is_valid(row).then(|| match view.column.data_type() {
            DataType::Boolean => Self::Integer(i32::from(view.boolean(row)).into()),
            DataType::FixedBinary(_) | DataType::Binary | DataType::String => Self::String(view.bytes(row)),
            float if float.is_float() => Self::float(view.float(row)),
            _ => Self::Integer(view.integer(row)),
        })
    }

    pub fn owned(self) -> Value {
        match self {
            Self::Integer(value) => Value::Integer(value),
            Self::Float(bits) => Value::Float(bits),
            Self::String(bytes) => Value::String(bytes.into()),
        }
    }

    /// The one value that stands for all that this one groups with.
    pub fn into_key(self) -> Value {
        if self == Self::float(-0.0) { Value::float(0.0) } else { self.owned() }
    }

    pub fn order(self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(a), Value::Integer(b)) => Some(a.cmp(b)),
            (Self::Float(a), Value::Float(b)) => Some(float_order(&f64::from_bits(a), &f64::from_bits(*b))),
            (Self::String(a), Value::String(b)) => Some(a.cmp(b)),
            _ => None,
        }
    }
}

pub fn build(stream: &Stream, data_type: &DataType, values: &[Option<Value>]) -> Result<Column> {
    let bitmap = |holds: fn(&Option<Value>) -> bool| {
        stream.buffer_from(values.iter().map(holds).collect::<BooleanBuffer>().values())
    };
    let mut parts = match data_type {
        DataType::Null => return Column::from_parts(DataType::Null, values.len() as u64, Parts::default()),
        DataType::Boolean => {
            Parts { values: Some(bitmap(|value| *value == Some(Value::Integer(i256::ONE)))?), ..Parts::default() }
        }
        _ => bytes_of(stream, data_type.byte_width().map(|width| width as usize), values)?,
    };
    parts.validity = values.contains(&None).then(|| bitmap(Option::is_some)).transpose()?;
    Column::from_parts(data_type.clone(), values.len() as u64, parts)
}

/// The values and, if they have no one `width`, their offsets.
fn bytes_of(stream: &Stream, width: Option<usize>, values: &[Option<Value>]) -> Result<Parts> {
    let (mut bytes, mut offsets) = (Vec::new(), vec![0]);
    for value in values {
        match (value, width.unwrap_or(0)) {
            (None, width) => bytes.resize(bytes.len() + width, 0),
            (Some(Value::String(string)), _) => bytes.extend_from_slice(string),
            (Some(Value::Integer(integer)), width) => bytes.extend_from_slice(&integer.to_le_bytes()[..width]),
            (Some(Value::Float(bits)), width) => {
                bytes.extend(&numbers::float_bits(f64::from_bits(*bits), width).to_le_bytes()[..width]);
            }
        }
        offsets.push(bytes.len() as u64);
    }
    let narrow = offsets.iter().map(|offset| i32::try_from(*offset)).collect::<Result<Vec<_>, _>>();
    let offsets = match (width, narrow) {
        (Some(_), _) => None,
        (None, Ok(narrow)) => Some(Offsets::Narrow(stream.buffer_from(bytemuck::cast_slice(&narrow))?)),
        (None, Err(_)) => Some(Offsets::Wide(stream.buffer_from(bytemuck::cast_slice(&offsets))?)),
    };
    Ok(Parts { values: Some(stream.buffer_from(&bytes)?), offsets, ..Parts::default() })
}
