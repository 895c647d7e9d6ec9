//! From batches of any size to row groups of the chosen size.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;

use super::WriteOptions;
use crate::{Batch, Column, Offsets, Result, Stream};

/// Each gathered batch has buffers of its own, so this bounds what a stream of tiny ones takes beyond its bytes.
const MOST_SLICES: usize = 4096;

/// The rows of one row group, or of the start of one.
#[derive(Clone, Default)]
pub(super) struct Rows {
    /// None is empty.
    pub slices: Vec<Batch>,
    /// How many rows of the file come before them.
    pub first: u64,
    pub count: u64,
    pub bytes: u64,
    /// For some leaves, the values that their dictionaries must start with, as batches of one column.
    pub categories: BTreeMap<usize, Vec<Batch>>,
}

impl Rows {
    /// The empty start of the next row group.
    pub fn following(&self) -> Self {
        Self { first: self.first + self.count, ..Self::default() }
    }

    fn push(&mut self, slice: Batch, bytes: u64) {
        if slice.rows() > 0 {
            self.count += slice.rows();
            self.bytes += bytes;
            self.slices.push(slice);
        }
    }
}

/// Cuts one batch into row groups. The first starts with the rows that were gathered before it.
pub(super) struct Cutter<'a> {
    stream: &'a Stream,
    options: &'a WriteOptions,
    gathered: Rows,
    rest: Batch,
}

impl<'a> Cutter<'a> {
    pub fn new(stream: &'a Stream, options: &'a WriteOptions, gathered: Rows, batch: Batch) -> Self {
        Self { stream, options, gathered, rest: batch }
    }

    /// The next full row group. Once there is none, the remaining rows are gathered.
    pub fn next_group(&mut self) -> Result<Option<Rows>> {
        let (left, room) = (self.rest.rows(), self.options.most_rows_from(self.gathered.first) - self.gathered.count);
        if left == 0 {
            return Ok(None);
        }
        let (rows, bytes) = self.rows_that_fit(left.min(room))?;
        let (slice, rest) = (self.rest.slice(0..rows)?, self.rest.slice(rows..left)?);
        let is_full =
            rows < left || rows == room || bytes >= self.room() || self.gathered.slices.len() + 1 >= MOST_SLICES;
        // The caller may change or free its batch, so rows that stay are copied.
        self.gathered.push(if is_full { slice } else { self.stream.concat_batches(&[slice])? }, bytes);
        self.rest = rest;
        let next = self.gathered.following();
        Ok(is_full.then(|| mem::replace(&mut self.gathered, next)))
    }

    /// The start of a row group that later batches will fill. It shares nothing with this one.
    pub fn into_gathered(self) -> Rows {
        self.gathered
    }

    fn room(&self) -> u64 {
        self.options.most_row_group_bytes().saturating_sub(self.gathered.bytes)
    }

    /// How many of the next `most` rows join the row group, and their bytes. A row group has at least one row.
    fn rows_that_fit(&self, most: u64) -> Result<(u64, u64)> {
        let bytes_of = |rows| -> Result<u64> {
            let slice = self.rest.slice(0..rows)?;
            slice.columns().iter().map(|column| column_bytes(self.stream, column)).sum()
        };
        let (room, all) = (self.room(), bytes_of(most)?);
        if all <= room {
            return Ok((most, all));
        }
        // Measuring waits for the device, so the search starts where even rows would end, and stops when it is close.
        let (mut fit, mut too_many) = ((0, 0), most);
        let mut guess = (u128::from(most) * u128::from(room - room / 32) / u128::from(all)) as u64;
        while too_many - fit.0 > 1 && fit.1 < room - room / 16 {
            let rows = guess.clamp(fit.0 + 1, too_many - 1);
            match bytes_of(rows)? {
                bytes if bytes <= room => fit = (rows, bytes),
                _ => too_many = rows,
            }
            guess = fit.0.midpoint(too_many);
        }
        Ok(if fit.0 == 0 && self.gathered.count == 0 { (1, room) } else { fit })
    }
}

/// The bytes that a column's own rows take in memory, counting a bit for the validity whether it has one or not.
fn column_bytes(stream: &Stream, column: &Column) -> Result<u64> {
    let (width, inner) = match column.offsets() {
        Some(offsets) => (offsets.byte_width(), span(stream, column, offsets)?),
        None => (column.data_type().byte_width().unwrap_or(0), column.own_rows()),
    };
    let inside = match (column.offsets(), column.values()) {
        (Some(_), Some(_)) => inner.end - inner.start,
        (None, Some(_)) if width == 0 => column.len().div_ceil(8),
        _ => column
            .children()
            .iter()
            .map(|child| column_bytes(stream, &child.slice(inner.clone())?))
            .sum::<Result<_>>()?,
    };
    Ok(column.len().div_ceil(8) + column.len() * width + inside)
}

/// The bytes or elements that the rows of strings or lists span, clamped as the encoders clamp them.
fn span(stream: &Stream, column: &Column, offsets: &Offsets) -> Result<Range<u64>> {
    let rows = column.own_rows();
    let end = offsets.fetch(stream, rows.end)?.min(column.contents_len());
    Ok(offsets.fetch(stream, rows.start)?.min(end)..end)
}
