//! Exact conversions of flat columns to other types. Readers use them to meet a wanted schema.

mod abi;
mod cpu;
mod cuda;

mod rule;

pub(crate) use self::rule::Conversion;
use crate::column::Parts;
use crate::{Buffer, Column, DataType, Offsets, Result, Stream};

/// Converts any number of columns, and waits once at the end to learn whether every value fitted.
pub(crate) struct Converter<'a> {
    stream: &'a Stream,
    /// What the CPU has found.
    overflow: Option<OverflowedRow>,
    /// Where a GPU notes the same. There is none until a conversion could overflow.
    noted: Option<Buffer>,
}

/// A value that did not fit.
#[derive(Clone, Copy)]
pub(crate) struct OverflowedRow {
    pub job: usize,
    pub row: u64,
}

/// One column to convert.
pub(crate) struct Job<'a> {
    /// Numbers ascend from job to job.
    pub number: usize,
    pub conversion: Conversion,
    /// It starts where its buffers do.
    pub column: &'a Column,
    /// The rows that have values. Under a struct that may be fewer than the column's own validity says.
    pub validity: Option<&'a Buffer>,
    pub to: &'a DataType,
}

impl Job<'_> {
    fn values(&self) -> &Buffer {
        self.column.values().expect("only values are converted")
    }

    fn stored_width(&self) -> u64 {
        self.column.data_type().byte_width().expect("only fixed-width values are converted")
    }

    /// The count and the width of the values, or of the offsets, that it makes.
    fn output(&self) -> (u64, u64) {
        let rows = self.column.len();
        match self.to.byte_width() {
            Some(width) => (rows, width),
            None => (rows + 1, Offsets::bytes_each(Offsets::must_be_wide(rows * self.stored_width()))),
        }
    }
}

impl<'a> Converter<'a> {
    pub fn new(stream: &'a Stream) -> Self {
        Self { stream, overflow: None, noted: None }
    }

    /// The column in its new type. It is good only if [`Self::finish`] finds no overflow.
    pub fn convert(&mut self, job: &Job<'_>) -> Result<Column> {
        let column = job.column;
        assert_eq!(column.offset(), 0, "a slice cannot be converted");
        let mut parts = Parts {
            validity: column.validity().cloned(),
            offsets: column.offsets().cloned(),
            values: column.values().cloned(),
            children: Vec::new(),
        };
        match job.conversion {
            Conversion::Relabel => {}
            Conversion::Offsets => parts.offsets = Some(Offsets::of_width(self.run(job)?, job.output().1 == 8)),
            _ => parts.values = Some(self.run(job)?),
        }
        Column::from_parts(job.to.clone(), column.len(), parts)
    }

    fn run(&mut self, job: &Job<'_>) -> Result<Buffer> {
        if self.stream.device().is_gpu() {
            return cuda::convert(self.stream, job, &mut self.noted);
        }
        let (converted, row) = cpu::convert(self.stream, job)?;
        self.overflow = self.overflow.or(row.map(|row| OverflowedRow { job: job.number, row }));
        Ok(converted)
    }

    /// The first value that did not fit, if there is one.
    pub fn finish(self) -> Result<Option<OverflowedRow>> {
        self.noted.map_or(Ok(self.overflow), |noted| cuda::overflow(self.stream, &noted))
    }
}
