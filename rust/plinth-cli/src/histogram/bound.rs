//! The edges of bins, from the command line.

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal256Type, Int64Type};
use arrow_array::{ArrowPrimitiveType, StringArray};
use arrow_cast::cast;
use arrow_schema::DataType as ArrowType;
use plinth::{DataType, Decimal, Scalar};

use crate::failure::{Result, invalid};
use crate::host;

type Unscaled = <Decimal256Type as ArrowPrimitiveType>::Native;

/// A number, or for a date, time or timestamp also what `stats` prints.
pub fn parse(text: &str, data_type: &DataType) -> Result<Scalar> {
    let bound = decimal(text).or_else(|| text.parse().ok().map(Scalar::Float)).or_else(|| time(text, data_type));
    let cause = || format!("{text:?} is not a bound for a column of {data_type}");
    Ok(bound.ok_or_else(|| invalid(cause()))?)
}

pub fn is_float(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Float16 | DataType::Float32 | DataType::Float64)
}

/// The distance between two neighbouring values, or 1 for floats.
pub fn step(data_type: &DataType) -> Scalar {
    match data_type {
        DataType::Decimal { scale, .. } => Scalar::Decimal(Decimal::new(1, *scale)),
        _ => Scalar::Integer(1),
    }
}

/// A bound that is one in its last digit away, in the direction of `sign`. For a float it is a whole 1 if that shows.
pub fn beside(bound: &Scalar, sign: i8) -> Scalar {
    match *bound {
        Scalar::Integer(bound) => Scalar::Integer(bound + i128::from(sign)),
        Scalar::Float(bound) if sign > 0 => Scalar::Float((bound + 1.0).max(bound.next_up())),
        Scalar::Float(bound) => Scalar::Float((bound - 1.0).min(bound.next_down())),
        Scalar::Decimal(bound) => {
            let unscaled = Unscaled::from_le_bytes(bound.to_le_bytes()).wrapping_add(sign.into());
            Scalar::Decimal(Decimal::from_le_bytes(unscaled.to_le_bytes(), bound.scale()))
        }
        _ => bound.clone(),
    }
}

/// Keeps every digit, which a double would not.
fn decimal(text: &str) -> Option<Scalar> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_plain = whole.strip_prefix('-').unwrap_or(whole).bytes().chain(fraction.bytes()).all(|c| c.is_ascii_digit());
    let unscaled = is_plain.then(|| Unscaled::from_string(&format!("{whole}{fraction}")))??;
    Some(Scalar::Decimal(Decimal::from_le_bytes(unscaled.to_le_bytes(), fraction.len().try_into().ok()?)))
}

fn time(text: &str, data_type: &DataType) -> Option<Scalar> {
    let local = match host::data_type(data_type).ok().filter(ArrowType::is_temporal)? {
        ArrowType::Timestamp(unit, _) => ArrowType::Timestamp(unit, None),
        other => other,
    };
    let stored = cast(&cast(&StringArray::from(vec![text]), &local).ok()?, &ArrowType::Int64).ok()?;
    stored.as_primitive::<Int64Type>().iter().next()?.map(|time| Scalar::Integer(time.into()))
}
