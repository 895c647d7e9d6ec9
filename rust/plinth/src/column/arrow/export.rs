//! Copies columns from any device to arrow-rs arrays on the host.

use std::ops::Range;

use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer as HostBytes, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType as ArrowType, FieldRef};

use super::types::arrow_field;
use super::{ArrowArray, ArrowSchema, ExportOptions, zeroed};
use crate::column::bitmap_bytes;
use crate::device::SmallCopies;
use crate::error::error;
use crate::{Batch, Buffer, Column, DataType, Field, Offsets, Result, Stream};

impl Stream {
    /// Copies a batch to the host, as one Arrow struct array with a child for each column. This waits for the batch.
    ///
    /// The copy owns its memory, and holds only the rows of a slice. Strings are passed on as they were stored, so they
    /// may not be valid UTF-8.
    pub fn export(&self, batch: &Batch, options: &ExportOptions) -> Result<(ArrowSchema, ArrowArray)> {
        let data = array_of(self, batch, options)?;
        Ok((ArrowSchema::new(data.data_type())?, ArrowArray::on_host(&data)))
    }
}

/// The array is for the C Data interface only: its strings may not be UTF-8.
pub(super) fn array_of(stream: &Stream, batch: &Batch, options: &ExportOptions) -> Result<ArrayData> {
    stream.device().check_alive()?;
    let own = batch.columns().iter().flat_map(|column| [validity_bytes(column), offset_or_value_bytes(column)]);
    let small = stream.download_small(&own.filter_map(Result::transpose).collect::<Result<Vec<_>>>()?)?;
    Exporter { stream, options, small }.batch(batch)
}

struct Exporter<'a> {
    stream: &'a Stream,
    options: &'a ExportOptions,
    /// The columns' small buffers, which were fetched together beforehand.
    small: SmallCopies,
}

/// Everything in an array but its type, length and nulls.
#[derive(Default)]
struct Body {
    wide_offsets: bool,
    buffers: Vec<HostBytes>,
    children: Vec<ArrayData>,
}

impl Exporter<'_> {
    fn batch(&self, batch: &Batch) -> Result<ArrayData> {
        let fields = batch.schema().fields();
        let columns = fields
            .iter()
            .zip(batch.columns())
            .map(|(field, column)| self.column(column).map_err(|error| error.in_column(field.name())));
        let body = Body { children: columns.collect::<Result<_>>()?, ..Body::default() };
        let data_type = ArrowType::Struct(body.fields(fields)?.into());
        Ok(body.array(data_type, batch.rows(), None))
    }

    fn column(&self, column: &Column) -> Result<ArrayData> {
        let rows = column.own_rows();
        let nulls = validity_bytes(column)?.map(|bytes| self.bits(&bytes, &rows).map(NullBuffer::new)).transpose()?;
        let body = match (column.offsets(), offset_or_value_bytes(column)?) {
            (Some(offsets), Some(bytes)) => self.sequences(column, offsets, &bytes)?,
            (None, Some(bytes)) => Body { buffers: vec![self.values(column, &bytes, &rows)?], ..Body::default() },
            (_, None) => Body { children: self.children(column, &rows)?, ..Body::default() },
        };
        let data_type = column.data_type();
        let arrow_type = self.options.arrow_type(data_type, body.wide_offsets, body.fields(data_type.children())?)?;
        Ok(body.array(arrow_type, column.len(), nulls))
    }

    fn children(&self, column: &Column, rows: &Range<u64>) -> Result<Vec<ArrayData>> {
        column.children().iter().map(|child| self.column(&child.slice(rows.clone())?)).collect()
    }

    fn values(&self, column: &Column, values: &Buffer, rows: &Range<u64>) -> Result<HostBytes> {
        let Some(width) = column.data_type().byte_width() else { return Ok(self.bits(values, rows)?.sliced()) };
        let bytes = self.download(values)?;
        let widen =
            matches!(self.options.arrow_type(column.data_type(), false, Vec::new())?, ArrowType::Decimal128(..));
        match width {
            4 if widen => mapped(bytes.typed_data::<i32>(), i128::from),
            8 if widen => mapped(bytes.typed_data::<i64>(), i128::from),
            _ => Ok(bytes),
        }
    }

    /// Strings or lists: their offsets, counted from 0 again, and what lies between the first and the last.
    fn sequences(&self, column: &Column, offsets: &Offsets, own: &Buffer) -> Result<Body> {
        let stored = self.download(own)?;
        let (span, wide_offsets, offsets) = match offsets {
            Offsets::Narrow(_) => self.rebase(column.data_type(), stored.typed_data::<u32>())?,
            Offsets::Wide(_) => self.rebase(column.data_type(), stored.typed_data::<u64>())?,
        };
        let bytes = column.values().map(|bytes| self.download(&bytes.slice(span.clone())?)).transpose()?;
        let buffers = [offsets].into_iter().chain(bytes).collect();
        Ok(Body { wide_offsets, buffers, children: self.children(column, &span)? })
    }

    /// What the offsets span, whether that takes 64 bits, and the offsets within it.
    fn rebase<T>(&self, data_type: &DataType, offsets: &[T]) -> Result<(Range<u64>, bool, HostBytes)>
    where
        T: Copy + Into<u64> + Ord,
    {
        if !offsets.is_sorted() {
            return Err(error!(InvalidArgument, "its offsets are out of order"));
        }
        let span = offsets[0].into()..offsets[offsets.len() - 1].into();
        let wide = self.options.has_wide_offsets(data_type, span.end - span.start)?;
        let rebased = match wide {
            true => mapped(offsets, |offset| offset.into() - span.start)?,
            false => mapped(offsets, |offset| (offset.into() - span.start) as u32)?,
        };
        Ok((span, wide, rebased))
    }

    fn bits(&self, own: &Buffer, rows: &Range<u64>) -> Result<BooleanBuffer> {
        Ok(BooleanBuffer::new(self.download(own)?, (rows.start % 8) as usize, (rows.end - rows.start) as usize))
    }

    fn download(&self, buffer: &Buffer) -> Result<HostBytes> {
        let mut host = zeroed(buffer.len() as usize)?;
        match self.small.of(buffer) {
            Some(bytes) => host.copy_from_slice(bytes),
            None => self.stream.download_bytes(buffer, &mut host)?,
        }
        Ok(host.into())
    }
}

/// The part of its validity that a column's own rows lie in.
fn validity_bytes(column: &Column) -> Result<Option<Buffer>> {
    column.validity().map(|bits| bits.slice(bitmap_bytes(&column.own_rows()))).transpose()
}

/// The same of its offsets, or else of its values.
fn offset_or_value_bytes(column: &Column) -> Result<Option<Buffer>> {
    let rows = column.own_rows();
    match (column.offsets(), column.values(), column.data_type().byte_width()) {
        (Some(offsets), ..) => Ok(Some(offsets.of_rows(&rows)?.buffer().clone())),
        (None, Some(bits), None) => bits.slice(bitmap_bytes(&rows)).map(Some),
        (None, ..) => Ok(column.own_values()),
    }
}

impl Body {
    /// The children's fields, with the types that the children came out as.
    fn fields(&self, fields: &[Field]) -> Result<Vec<FieldRef>> {
        fields.iter().zip(&self.children).map(|(field, child)| arrow_field(field, child.data_type().clone())).collect()
    }

    fn array(self, data_type: ArrowType, len: u64, nulls: Option<NullBuffer>) -> ArrayData {
        let array = ArrayData::builder(data_type).len(len as usize).nulls(nulls);
        // SAFETY: each buffer and child was cut to exactly these rows, and offsets were checked. Strings were not, but
        // nothing in Plinth reads the array as `str`.
        unsafe { array.buffers(self.buffers).child_data(self.children).build_unchecked() }
    }
}

fn mapped<From: Copy, To: ArrowNativeType>(values: &[From], map: impl Fn(From) -> To) -> Result<HostBytes> {
    let mut buffer = zeroed(values.len() * size_of::<To>())?;
    buffer.typed_data_mut().iter_mut().zip(values).for_each(|(to, &from)| *to = map(from));
    Ok(buffer.into())
}
