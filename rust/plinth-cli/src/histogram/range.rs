//! The range of a histogram, where the command line leaves some of it out.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_cast::cast;
use arrow_schema::DataType as ArrowType;
use plinth::Reduction::{Max, Min};
use plinth::{Batch, DataType, Scalar, Stream, Totals};

use super::bound::{beside, is_float, step};
use crate::failure::Result;
use crate::host;
use crate::query::Prepared;
use crate::query::reading::Reading;

/// Takes the missing bounds from the values. The upper is the greatest float, or a step past the greatest of any other
/// type, which keeps the bins even. The range is never empty for lack of values or of different ones.
pub fn complete(
    given: (Option<Scalar>, Option<Scalar>),
    stream: &Stream,
    values: &Prepared,
    data_type: &DataType,
) -> Result<(Scalar, Scalar)> {
    if let (Some(lower), Some(upper)) = given {
        return Ok((lower, upper));
    }
    let found = if is_float(data_type) { finite_extremes(stream, values)? } else { extremes(stream, values)? };
    Ok(match (given, found) {
        ((None, None), [Scalar::Null, _]) => (Scalar::Integer(0), step(data_type)),
        ((Some(lower), _), [Scalar::Null, _]) => (lower.clone(), beside(&lower, 1)),
        ((_, Some(upper)), [Scalar::Null, _]) => (beside(&upper, -1), upper),
        ((_, Some(upper)), [least, _]) => (least, upper),
        ((lower, None), [least, greatest]) => {
            let lower = lower.unwrap_or(least);
            let ends_at_greatest = is_float(data_type) && as_double(&lower) != as_double(&greatest);
            (lower, if ends_at_greatest { greatest } else { beside(&greatest, 1) })
        }
    })
}

fn as_double(bound: &Scalar) -> Option<f64> {
    bound.to_string().parse().ok()
}

fn extremes(stream: &Stream, values: &Prepared) -> Result<[Scalar; 2]> {
    let (mut reading, mut totals) = (Reading::new(stream, values)?, Totals::new(&[Min, Max]));
    while let Some(batch) = reading.next_batch()? {
        totals.add(stream, &batch.columns()[0])?;
    }
    Ok([0, 1].map(|place| totals.results()[place].clone()))
}

/// Leaves out NaN and the infinities, which no even bin can hold.
fn finite_extremes(stream: &Stream, values: &Prepared) -> Result<[Scalar; 2]> {
    let (mut reading, mut ends) = (Reading::new(stream, values)?, Vec::new());
    while let Some(batch) = reading.next_batch()? {
        match stream.reduce(&batch.columns()[0], &[Min, Max])?.wait()?[..] {
            [Scalar::Float(min), Scalar::Float(max)] if min.is_finite() && max.is_finite() => ends.extend([min, max]),
            _ => ends.extend(finite_ends_on_host(stream, &batch)?.into_iter().flatten()),
        }
    }
    Ok(ends_of(ends.into_iter()).map(|end| end.map_or(Scalar::Null, Scalar::Float)))
}

fn finite_ends_on_host(stream: &Stream, batch: &Batch) -> Result<[Option<f64>; 2]> {
    let doubles = cast(host::copy(stream, batch)?.column(0), &ArrowType::Float64)?;
    Ok(ends_of(doubles.as_primitive::<Float64Type>().iter().flatten().filter(|value| value.is_finite())))
}

fn ends_of(values: impl Iterator<Item = f64>) -> [Option<f64>; 2] {
    let ends = values.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    ends.map_or([None; 2], |ends| ends.map(Some))
}
