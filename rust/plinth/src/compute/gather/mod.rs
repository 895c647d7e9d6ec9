//! Gather and filter. Each turns its argument into row numbers once, and then takes those rows of every column.

mod abi;
mod cpu;
mod cuda;

use std::cell::Cell;
use std::slice;

use super::radix::Buckets;
use crate::column::Parts;
use crate::error::error;
use crate::{Batch, Buffer, Column, DataType, Error, Offsets, Result, Schema, Stream};

impl Stream {
    /// A new column whose row `i` is row `indices[i]` of `column`, or null where that index is null.
    ///
    /// The indices may be of any integer type, and one that is out of range is an invalid argument. This waits to
    /// learn that, and the size of any strings and lists; the last of the copying is only queued.
    pub fn gather(&self, column: &Column, indices: &Column) -> Result<Column> {
        Ok(self.select(slice::from_ref(column), column.len(), Selection::Indices(indices))?.1.remove(0))
    }

    /// [`Self::gather`] for every column of a batch. If the indices have a validity, every field becomes nullable.
    pub fn gather_batch(&self, batch: &Batch, indices: &Column) -> Result<Batch> {
        let (rows, columns) = self.select(batch.columns(), batch.rows(), Selection::Indices(indices))?;
        let fields = batch
            .schema()
            .fields()
            .iter()
            .map(|field| field.clone().with_nullable(field.is_nullable() || indices.validity().is_some()));
        Batch::new(Schema::new(fields), rows, columns)
    }

    /// A new column of the rows at which the Boolean `mask` is true, in order. False and null drop a row.
    ///
    /// This waits to learn the size of the result; the last of the copying is only queued.
    pub fn filter(&self, column: &Column, mask: &Column) -> Result<Column> {
        Ok(self.select(slice::from_ref(column), column.len(), Selection::Mask(mask))?.1.remove(0))
    }

    /// [`Self::filter`] for every column of a batch. The mask is read once.
    pub fn filter_batch(&self, batch: &Batch, mask: &Column) -> Result<Batch> {
        let (rows, columns) = self.select(batch.columns(), batch.rows(), Selection::Mask(mask))?;
        Batch::new(batch.schema().clone(), rows, columns)
    }

    /// [`Self::filter_batch`] for a mask that Plinth made. If that keeps every row, nothing is copied.
    pub(crate) fn keep_rows(&self, batch: &Batch, mask: &Column) -> Result<Batch> {
        fn keep<P: Pick>(stream: &Stream, batch: &Batch, mask: &Column) -> Result<Batch> {
            let picks = P::of_mask(stream, mask)?;
            match picks.len() == batch.rows() {
                true => Ok(batch.clone()),
                false => Batch::new(
                    batch.schema().clone(),
                    picks.len(),
                    take_all(&picks, batch.columns(), false, &Room::any())?,
                ),
            }
        }
        if self.device().is_gpu() {
            keep::<cuda::Picks>(self, batch, mask)
        } else {
            keep::<cpu::Picks>(self, batch, mask)
        }
    }

    /// The rows of some columns that Plinth itself has listed, as `u32`s, so nothing is checked or waited for but the
    /// size of strings and lists. If the list `has_nulls`, `u32::MAX` takes a null.
    pub(crate) fn take_rows(&self, columns: &[Column], rows: &Buffer, has_nulls: bool) -> Result<Vec<Column>> {
        self.take_rows_within(columns, rows, has_nulls, &Room::any())
    }

    /// The same, but it fails before it takes strings or lists for which there is no room.
    pub(crate) fn take_rows_within(
        &self,
        columns: &[Column],
        rows: &Buffer,
        has_nulls: bool,
        room: &Room,
    ) -> Result<Vec<Column>> {
        match self.device().is_gpu() {
            true => take_all(&cuda::Picks::of_rows(self, rows), columns, has_nulls, room),
            false => take_all(&cpu::Picks::of_rows(self, rows)?, columns, has_nulls, room),
        }
    }

    /// The rows of some columns, bucket by bucket.
    pub(super) fn take_buckets(&self, columns: &[Column], buckets: &Buckets) -> Result<Vec<Column>> {
        let moved = |column: &Column| {
            let values = column.own_values().map(|own| buckets.moved[&(own.address(), own.len())].clone());
            Column::from_parts(column.data_type().clone(), column.len(), Parts { values, ..Parts::default() })
        };
        match &buckets.order {
            None => columns.iter().map(moved).collect(),
            Some(order) if self.device().is_gpu() => {
                take_all(&cuda::Picks::of_buckets(self, order, buckets, columns)?, columns, false, &Room::any())
            }
            Some(order) => self.take_rows(columns, order, false),
        }
    }

    /// Waits for the list of the rows at which a mask is true. It has fewer than 2^32.
    pub(crate) fn rows_where(&self, mask: &Column) -> Result<Buffer> {
        match self.device().is_gpu() {
            true => Ok(cuda::Picks::of_mask(self, mask)?.into_list()),
            false => cpu::Picks::of_mask(self, mask)?.into_list(),
        }
    }

    /// How many of the `rows` rows are selected, and those rows of each column.
    fn select(&self, columns: &[Column], rows: u64, selection: Selection<'_>) -> Result<(u64, Vec<Column>)> {
        self.device().check_alive()?;
        selection.check(rows)?;
        let (Selection::Indices(selector) | Selection::Mask(selector)) = selection;
        for buffer in columns.iter().chain([selector]).filter_map(Column::any_buffer) {
            buffer.check_on(Some(self.device()))?;
        }
        match self.device().is_gpu() {
            true => selection.apply::<cuda::Picks>(self, columns, rows),
            false => selection.apply::<cpu::Picks>(self, columns, rows),
        }
    }
}

/// The bytes that strings and the elements of lists may still take. Where rows repeat, no average foretells those.
pub(crate) struct Room(Cell<Option<u64>>);

impl Room {
    pub fn of(bytes: u64) -> Self {
        Self(Cell::new(Some(bytes)))
    }

    pub fn any() -> Self {
        Self::of(u64::MAX)
    }

    /// Whether a failure was for want of it.
    pub fn is_spent(&self) -> bool {
        self.0.get().is_none()
    }

    /// Makes room for some of a column's bytes or elements.
    fn spend(&self, column: &Column, count: u64) -> Result<()> {
        let each = column.children().first().map_or(1, |child| 4 + child.data_type().byte_width().unwrap_or(4));
        self.0.set(self.0.get().and_then(|left| left.checked_sub(count.saturating_mul(each))));
        if self.is_spent() { Err(error!(OutOfMemory, "the rows are too large to take at once")) } else { Ok(()) }
    }
}

#[derive(Clone, Copy)]
enum Selection<'a> {
    Indices(&'a Column),
    Mask(&'a Column),
}

impl Selection<'_> {
    fn check(self, rows: u64) -> Result<()> {
        match self {
            Self::Indices(indices) if !indices.data_type().is_integer() => {
                Err(error!(InvalidArgument, "indices must be integers, not {}", indices.data_type()))
            }
            Self::Mask(mask) if *mask.data_type() != DataType::Boolean => {
                Err(error!(InvalidArgument, "a mask must be boolean, not {}", mask.data_type()))
            }
            Self::Mask(mask) if mask.len() != rows => {
                Err(error!(InvalidArgument, "a mask of {} rows cannot filter {rows}", mask.len()))
            }
            _ => Ok(()),
        }
    }

    fn apply<P: Pick>(self, stream: &Stream, columns: &[Column], rows: u64) -> Result<(u64, Vec<Column>)> {
        let picks = match self {
            Self::Indices(indices) => P::of_indices(stream, indices, rows)?,
            Self::Mask(mask) => P::of_mask(stream, mask)?,
        };
        let adds_nulls = matches!(self, Self::Indices(indices) if indices.validity().is_some());
        Ok((picks.len(), take_all(&picks, columns, adds_nulls, &Room::any())?))
    }
}

/// A back end's list of row numbers, some perhaps null, and its way to take those rows of each kind of buffer.
/// A null pick takes zeros, and a null pick or row takes an empty string or list.
trait Pick: Sized {
    fn of_indices(stream: &Stream, indices: &Column, rows: u64) -> Result<Self>;
    fn of_mask(stream: &Stream, mask: &Column) -> Result<Self>;
    fn len(&self) -> u64;
    /// Bits of one of the column's bitmaps. A missing bitmap is all ones.
    fn bits(&self, column: &Column, bitmap: Option<&Buffer>) -> Result<Buffer>;
    /// `values` holds just the column's own rows, of `width` bytes each.
    fn values(&self, values: &Buffer, width: u64) -> Result<Buffer>;
    fn strings(&self, column: &Column, room: &Room) -> Result<(Offsets, Buffer)>;
    /// The offsets of the picked lists, and which of the child's rows fill them.
    fn lists(&self, column: &Column, room: &Room) -> Result<(Offsets, Self)>;
}

fn take_all(picks: &impl Pick, columns: &[Column], adds_nulls: bool, room: &Room) -> Result<Vec<Column>> {
    columns.iter().map(|column| take(picks, column, adds_nulls, room)).collect()
}

fn take(picks: &impl Pick, column: &Column, adds_nulls: bool, room: &Room) -> Result<Column> {
    let (data_type, mut parts) = (column.data_type(), Parts::default());
    match (data_type, column.own_values().zip(data_type.byte_width())) {
        (_, Some((values, width))) => parts.values = Some(picks.values(&values, width)?),
        (DataType::Boolean, _) => parts.values = Some(picks.bits(column, column.values())?),
        (DataType::Binary | DataType::String, _) => {
            let (offsets, bytes) = picks.strings(column, room)?;
            (parts.offsets, parts.values) = (Some(offsets), Some(bytes));
        }
        (DataType::List(_) | DataType::Map(_), _) => {
            let (offsets, elements) = picks.lists(column, room)?;
            (parts.offsets, parts.children) =
                (Some(offsets), vec![take(&elements, &column.children()[0], false, room)?]);
        }
        _ => {
            let fields =
                column.children().iter().map(|field| take(picks, &field.slice(column.own_rows())?, adds_nulls, room));
            parts.children = fields.collect::<Result<_>>()?;
        }
    }
    if *data_type != DataType::Null && (adds_nulls || column.validity().is_some()) {
        parts.validity = Some(picks.bits(column, column.validity())?);
    }
    Column::from_parts(data_type.clone(), picks.len(), parts)
}

fn out_of_range(index: i128, position: u64, rows: u64) -> Error {
    error!(InvalidArgument, "index {index}, at position {position}, is not one of {rows} rows")
}
