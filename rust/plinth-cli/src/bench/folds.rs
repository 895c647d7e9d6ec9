//! Variances, scans and reductions of lists. Each is checked against a plain reduction of the same column.

use plinth::{Column, DataType, Offsets, Reduction, Scalar, Stream};

use super::Session;
use super::common::repeated;
use crate::failure::Result;

/// `column` holds whole numbers, so that every sum is exact.
pub(super) fn run(session: &mut Session<'_>, name: &str, column: &Column) -> Result<()> {
    let stream = &session.stream.clone();
    let bytes = column.len() * column.data_type().byte_width().unwrap_or(1);
    let sum = |column: &Column| stream.reduce(column, &[Reduction::Sum])?.wait();

    let moments = [Reduction::PopulationVariance, Reduction::Sum];
    let (pending, time) = session.median(|| stream.time(|| stream.reduce(column, &moments)))?;
    session.report(&format!("reduce/{name}/variance"), time, bytes, || {
        let squares = stream.reduce(column, &[Reduction::SumOfSquares])?.wait()?;
        let (found, rows) = (pending.wait()?, column.len() as f64);
        let wanted = real(&squares[0]) / rows - (real(&found[1]) / rows).powi(2);
        Ok(found[1..] == sum(column)? && (real(&found[0]) / wanted - 1.0).abs() < 1e-9)
    })?;

    let (sums, time) = session.median(|| stream.time(|| stream.inclusive_scan(column, Reduction::Sum)))?;
    let is_right = || Ok(sum(&sums.slice(sums.len() - 1..sums.len())?)? == sum(column)?);
    session.report(&format!("scan/{name}/sum"), time, bytes, is_right)?;

    for length in [4, 64, 300, 1 << 24] {
        let lists = lists_of(stream, column, length)?;
        let (sums, time) = session.median(|| stream.time(|| stream.reduce_lists(&lists, Reduction::Sum)))?;
        let is_right = || Ok(sum(&sums)? == sum(&column.slice(0..lists.len() * length)?)?);
        session.report(&format!("lists/{name}/sum-of-{length}"), time, bytes, is_right)?;
    }
    Ok(())
}

/// As many lists of one length as there are elements for.
fn lists_of(stream: &Stream, elements: &Column, length: u64) -> plinth::Result<Column> {
    let count = elements.len() / length;
    let lengths = repeated(stream, &length.to_le_bytes(), 8 * (count + 1))?;
    let starts = stream.exclusive_scan(&Column::new(DataType::Int64, count + 1, lengths, None)?, Reduction::Sum)?;
    let offsets = starts.values().expect("sums have values").clone();
    Column::lists(count, Offsets::Wide(offsets), elements.clone(), None)
}

fn real(scalar: &Scalar) -> f64 {
    match *scalar {
        Scalar::Integer(value) => value as f64,
        Scalar::Float(value) => value,
        _ => f64::NAN,
    }
}
