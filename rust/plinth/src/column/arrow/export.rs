//! Copies columns from any device to arrow-rs arrays on the host.

use std::ops::Range;

use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer as HostBytes, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType as ArrowType, FieldRef};

use super::types::arrow_field;
use super::{ArrowArray, ArrowSchema, ExportOptions, zeroed};
use crate::error::error;
use crate::{Batch, Buffer, Column, DataType, Field, Offsets, Result, Stream};

impl Stream {
    /// Copies a batch to the host, as one Arrow struct array with a child for each column. This waits for the batch.
    ///
    /// The copy owns its memory, and holds only the rows of a slice. Strings are passed on as they were stored, so they
    /// may not be valid UTF-8.
    pub fn export(&self, batch: &Batch, options: &ExportOptions) -> Result<(ArrowSchema, ArrowArray)> {
        let data = Exporter { stream: self, options }.batch(batch)?;
        Ok((ArrowSchema::new(data.data_type())?, ArrowArray::on_host(&data)))
    }
}

/// The arrays that it makes are for the C Data interface only: their strings may not be UTF-8.
pub(super) struct Exporter<'a> {
    pub stream: &'a Stream,
    pub options: &'a ExportOptions,
}

/// Everything in an array but its type, length and nulls.
#[derive(Default)]
struct Body {
    wide_offsets: bool,
    buffers: Vec<HostBytes>,
    children: Vec<ArrayData>,
}

impl Exporter<'_> {
    pub fn batch(&self, batch: &Batch) -> Result<ArrayData> {
        self.stream.device().check_alive()?;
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
        let nulls = column.validity().map(|bits| self.bits(bits, &rows).map(NullBuffer::new)).transpose()?;
        let body = match (column.offsets(), column.values()) {
            (Some(offsets), _) => self.sequences(column, offsets, &rows)?,
            (None, Some(values)) => Body { buffers: vec![self.values(column, values, &rows)?], ..Body::default() },
            (None, None) => Body { children: self.children(column, &rows)?, ..Body::default() },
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
        let bytes = self.download(values, rows.start * width..rows.end * width)?;
        let widen =
            matches!(self.options.arrow_type(column.data_type(), false, Vec::new())?, ArrowType::Decimal128(..));
        match width {
            4 if widen => mapped(bytes.typed_data::<i32>(), i128::from),
            8 if widen => mapped(bytes.typed_data::<i64>(), i128::from),
            _ => Ok(bytes),
        }
    }

    /// Strings or lists: their offsets, counted from 0 again, and what lies between the first and the last.
    fn sequences(&self, column: &Column, offsets: &Offsets, rows: &Range<u64>) -> Result<Body> {
        let width = offsets.byte_width();
        let stored = self.download(offsets.buffer(), rows.start * width..(rows.end + 1) * width)?;
        let (span, wide_offsets, offsets) = match offsets {
            Offsets::Narrow(_) => self.rebase(column.data_type(), stored.typed_data::<u32>())?,
            Offsets::Wide(_) => self.rebase(column.data_type(), stored.typed_data::<u64>())?,
        };
        let bytes = column.values().map(|bytes| self.download(bytes, span.clone())).transpose()?;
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

    fn bits(&self, bitmap: &Buffer, rows: &Range<u64>) -> Result<BooleanBuffer> {
        let bytes = self.download(bitmap, rows.start / 8..rows.end.div_ceil(8))?;
        Ok(BooleanBuffer::new(bytes, (rows.start % 8) as usize, (rows.end - rows.start) as usize))
    }

    fn download(&self, buffer: &Buffer, bytes: Range<u64>) -> Result<HostBytes> {
        let wanted = buffer.slice(bytes)?;
        let mut host = zeroed(wanted.len() as usize)?;
        self.stream.download_bytes(&wanted, &mut host)?;
        Ok(host.into())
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
