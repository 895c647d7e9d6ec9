//! Concatenating columns. All the columns of a call are planned together, and then copied together.

mod abi;
mod transfer;

use std::ops::Range;

pub(super) use self::transfer::{Transfer, concat_bits, spans, transfer};
use crate::column::Parts;
use crate::error::error;
use crate::{Batch, Buffer, Column, DataType, Offsets, Result, Schema, Stream};

impl Stream {
    /// A new column with the rows of one or more columns of one type, in order. It shares nothing with them.
    ///
    /// This waits once for each level of strings and lists, to learn their size. The copying is only queued.
    pub fn concat(&self, columns: &[Column]) -> Result<Column> {
        Ok(self.concat_each(vec![columns.to_vec()])?.remove(0))
    }

    /// [`Self::concat`] for each column of one or more batches. It has the first one's names, and a field is nullable
    /// if it is so in any.
    pub fn concat_batches(&self, batches: &[Batch]) -> Result<Batch> {
        let fields =
            batches.first().ok_or_else(|| error!(InvalidArgument, "there are no batches to join"))?.schema().fields();
        if let Some(other) = batches.iter().map(|batch| batch.columns().len()).find(|other| *other != fields.len()) {
            return Err(error!(InvalidArgument, "one batch has {} columns, and another {other}", fields.len()));
        }
        let pieces = |place: usize| batches.iter().map(|batch| batch.columns()[place].clone()).collect();
        let is_nullable = |place: usize| batches.iter().any(|batch| batch.schema().fields()[place].is_nullable());
        let schema =
            Schema::new(fields.iter().enumerate().map(|(at, field)| field.clone().with_nullable(is_nullable(at))));
        let columns = self.concat_each((0..fields.len()).map(pieces).collect())?;
        Batch::new(schema, total(batches.iter().map(Batch::rows))?, columns)
    }

    /// Concatenates the pieces of each of some columns.
    pub(crate) fn concat_each(&self, columns: Vec<Vec<Column>>) -> Result<Vec<Column>> {
        self.device().check_alive()?;
        columns.iter().try_for_each(|pieces| check_alike(self, pieces))?;
        let mut concatenator = Concatenator { stream: self, transfers: Vec::new() };
        let joined = concatenator.level(&columns)?;
        transfer(self, &concatenator.transfers).map(|()| joined)
    }
}

fn check_alike(stream: &Stream, pieces: &[Column]) -> Result<()> {
    let first = pieces.first().ok_or_else(|| error!(InvalidArgument, "there are no columns to join"))?.data_type();
    if let Some(other) = pieces.iter().map(Column::data_type).find(|other| *other != first) {
        let [first, other] = first.contrast(other);
        return Err(error!(InvalidArgument, "a {first} column cannot be joined to one of {other}"));
    }
    pieces.iter().filter_map(Column::any_buffer).try_for_each(|buffer| buffer.check_on(Some(stream.device())))
}

/// Allocates the results, and lists the copies that will fill them.
struct Concatenator<'a> {
    stream: &'a Stream,
    transfers: Vec<Transfer>,
}

impl Concatenator<'_> {
    /// Concatenates the columns at one level of nesting, after all their children.
    fn level(&mut self, columns: &[Vec<Column>]) -> Result<Vec<Column>> {
        let with_offsets = Vec::from_iter(columns.iter().flatten().filter(|piece| piece.offsets().is_some()));
        let mut found = spans(self.stream, &with_offsets)?.into_iter();
        let mut span_of = |piece: &Column| piece.offsets().and_then(|_| found.next()).unwrap_or(piece.own_rows());
        let spans = Vec::from_iter(columns.iter().map(|pieces| Vec::from_iter(pieces.iter().map(&mut span_of))));
        let mut inner = Vec::new();
        for (pieces, spans) in columns.iter().zip(&spans) {
            for child in 0..pieces[0].children().len() {
                let slices = pieces.iter().zip(spans).map(|(piece, span)| piece.children()[child].slice(span.clone()));
                inner.push(slices.collect::<Result<_>>()?);
            }
        }
        let mut children = if inner.is_empty() { Vec::new() } else { self.level(&inner)? }.into_iter();
        let concat = |(pieces, spans): (&Vec<Column>, &Vec<_>)| {
            self.column(pieces, spans, children.by_ref().take(pieces[0].children().len()).collect())
        };
        columns.iter().zip(&spans).map(concat).collect()
    }

    /// `spans` are the pieces' own bytes or elements if they have offsets, and otherwise their own rows.
    fn column(&mut self, pieces: &[Column], spans: &[Range<u64>], children: Vec<Column>) -> Result<Column> {
        let (data_type, rows) = (pieces[0].data_type(), total(pieces.iter().map(Column::len))?);
        let has_nulls = pieces.iter().any(|piece| piece.validity().is_some());
        let values = match data_type {
            DataType::Boolean => Some(self.bits(pieces, rows, Column::values)?),
            _ if pieces[0].values().is_some() => {
                Some(self.bytes(pieces, spans, data_type.byte_width().unwrap_or(1))?)
            }
            _ => None,
        };
        let validity = has_nulls.then(|| self.bits(pieces, rows, Column::validity)).transpose()?;
        let offsets = data_type.has_offsets().then(|| self.offsets(pieces, spans, rows)).transpose()?;
        Column::from_parts(data_type.clone(), rows, Parts { validity, offsets, values, children })
    }

    fn bits(&mut self, pieces: &[Column], rows: u64, bitmap: fn(&Column) -> Option<&Buffer>) -> Result<Buffer> {
        let pieces = pieces.iter().map(|piece| (bitmap(piece).cloned(), piece.own_rows()));
        concat_bits(self.stream, rows, pieces, &mut self.transfers)
    }

    fn bytes(&mut self, pieces: &[Column], spans: &[Range<u64>], width: u64) -> Result<Buffer> {
        let (joined, mut end) = (self.stream.allocate(total_len(spans)?.saturating_mul(width))?, 0);
        for (values, span) in pieces.iter().filter_map(Column::values).zip(spans) {
            let from = values.slice(span.start * width..span.end * width)?;
            end += from.len();
            self.transfers.push(Transfer::Bytes { to: joined.slice(end - from.len()..end)?, from });
        }
        Ok(joined)
    }

    fn offsets(&mut self, pieces: &[Column], spans: &[Range<u64>], rows: u64) -> Result<Offsets> {
        let is_wide = Offsets::must_be_wide(total_len(spans)?);
        let joined = Offsets::allocate(rows + 1, is_wide, |bytes| self.stream.allocate(bytes))?;
        let (mut row, mut base) = (0, 0);
        for (index, (piece, span)) in pieces.iter().zip(spans).enumerate() {
            // A later piece's first offset is the last of the one before it.
            let (skipped, own) = (u64::from(index > 0), piece.own_rows());
            if let Some(from) = piece.offsets().filter(|_| piece.len() >= skipped) {
                let (from, to) = (
                    from.of_rows(&(own.start + skipped..own.end))?,
                    joined.of_rows(&(row + skipped..row + piece.len()))?,
                );
                self.transfers.push(Transfer::Offsets { from, span: span.clone(), base, to });
            }
            (row, base) = (row + piece.len(), base + (span.end - span.start));
        }
        Ok(joined)
    }
}

/// Columns of nulls take no memory, so their rows can add up to any number.
fn total(mut counts: impl Iterator<Item = u64>) -> Result<u64> {
    let total = counts.try_fold(0, u64::checked_add).filter(|total| i64::try_from(*total).is_ok());
    total.ok_or_else(|| error!(InvalidArgument, "the joined column would have 2^63 rows or elements, or more"))
}

fn total_len(spans: &[Range<u64>]) -> Result<u64> {
    total(spans.iter().map(|span| span.end - span.start))
}
