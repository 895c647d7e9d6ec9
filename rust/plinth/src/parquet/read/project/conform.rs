//! From decoded columns to wanted ones: their order, their names, their types, and nulls for what is missing.

use super::matching::Origins;
use crate::column::{Parts, numbers};
use crate::compute::{Conversion, ConversionJob, Converter};
use crate::error::error;
use crate::parquet::read::plan::BatchPlan;
use crate::{Batch, Buffer, Column, DataType, Error, Field, Offsets, Result, Stream};

impl BatchPlan {
    /// The wanted columns, given the decoded ones. They are complete when this returns.
    pub fn conform(&self, stream: &Stream, decoded: &Batch) -> Result<Batch> {
        let (projection, rows) = (&self.segments[0].projection, decoded.rows());
        let mut conformer = Conformer { stream, converter: Converter::new(stream), path: Vec::new(), jobs: Vec::new() };
        let wanted = projection.wanted.fields();
        let columns = conformer.fields(wanted, &projection.in_decoded, decoded.columns(), rows, None)?;
        if projection.added_row_bytes() > 0.0 {
            stream.synchronize()?;
        }
        match conformer.converter.finish()? {
            None => Batch::new(projection.wanted.clone(), rows, columns),
            Some(overflow) => Err(self.overflow(stream, &conformer.jobs[overflow.job], overflow.row)?),
        }
    }

    /// The error for a value of the last column on `path`.
    fn overflow(&self, stream: &Stream, path: &[Step<'_>], mut row: u64) -> Result<Error> {
        for offsets in path.iter().rev().skip(1).filter_map(|step| step.decoded.offsets()) {
            row = list_of(stream, offsets, row)?;
        }
        let mut end = 0;
        let segment = self.segments.iter().find(|segment| {
            end += segment.len();
            row < end
        });
        let segment = segment.expect("every row is in a segment");
        let names: Vec<_> = path.iter().map(|step| step.wanted.name()).collect();
        let (name, to) = (names.join("."), path[path.len() - 1].wanted.data_type());
        let place = format_args!("{}: column {name:?}, row group {}", segment.file.name(), segment.row_group);
        Ok(error!(InvalidArgument, "{place}: a value does not fit {to}"))
    }
}

/// Which list holds an element.
fn list_of(stream: &Stream, offsets: &Offsets, element: u64) -> Result<u64> {
    let starts = stream.to_vec(offsets.buffer())?;
    let started = starts
        .chunks_exact(offsets.byte_width() as usize)
        .take_while(|bytes| numbers::unsigned(bytes) <= element)
        .count();
    Ok(started as u64 - 1)
}

#[derive(Clone, Copy)]
struct Step<'a> {
    wanted: &'a Field,
    decoded: &'a Column,
}

struct Conformer<'a> {
    stream: &'a Stream,
    converter: Converter<'a>,
    /// From a top-level column down to the present one.
    path: Vec<Step<'a>>,
    /// The path of each conversion so far.
    jobs: Vec<Vec<Step<'a>>>,
}

impl<'a> Conformer<'a> {
    /// Siblings of `rows` rows, under a struct that has this `validity`.
    fn fields(
        &mut self,
        wanted: &'a [Field],
        origins: &Origins,
        decoded: &'a [Column],
        rows: u64,
        validity: Option<&Buffer>,
    ) -> Result<Vec<Column>> {
        let mut columns = Vec::with_capacity(wanted.len());
        for (wanted, origin) in wanted.iter().zip(origins) {
            let Some(origin) = origin else {
                columns.push(Column::nulls(self.stream, wanted.data_type(), rows)?);
                continue;
            };
            let step = Step { wanted, decoded: &decoded[origin.index] };
            let validity = step.decoded.validity().or(validity);
            self.path.push(step);
            columns.push(match step.decoded.children() {
                [] => self.leaf(step, validity)?,
                _ => self.nested(step, &origin.children, validity)?,
            });
            self.path.pop();
        }
        Ok(columns)
    }

    fn nested(&mut self, step: Step<'a>, origins: &Origins, validity: Option<&Buffer>) -> Result<Column> {
        let (to, decoded) = (step.wanted.data_type(), step.decoded);
        assert_eq!(decoded.offset(), 0, "a slice cannot be conformed");
        let (rows, validity) = match to {
            DataType::Struct(_) => (decoded.len(), validity),
            _ => (decoded.children()[0].len(), None),
        };
        let parts = Parts {
            validity: decoded.validity().cloned(),
            offsets: decoded.offsets().cloned(),
            values: None,
            children: self.fields(to.children(), origins, decoded.children(), rows, validity)?,
        };
        Column::from_parts(to.clone(), decoded.len(), parts)
    }

    fn leaf(&mut self, step: Step<'a>, validity: Option<&Buffer>) -> Result<Column> {
        let (column, to) = (step.decoded, step.wanted.data_type());
        if column.data_type() == to {
            return Ok(column.clone());
        }
        // Matching refused every other pair that has no conversion.
        let conversion = Conversion::between(column.data_type(), to).unwrap_or(Conversion::Int96);
        self.jobs.push(self.path.clone());
        self.converter.convert(&ConversionJob { number: self.jobs.len() - 1, conversion, column, validity, to })
    }
}
