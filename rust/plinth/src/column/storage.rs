//! A column and its buffers.
//!
//! ```text
//! validity   a bit a row, lowest first; 0 is null. Absent where no row is null.
//! offsets    rows + 1 integers. Row i spans offsets[i]..offsets[i + 1] of the values or of the child.
//! values     fixed-width values, a bit a row for booleans, or the bytes of all strings.
//! children   a list's elements, or a struct's fields.
//! ```
//!
//! A slice shares all of these, and starts [`Column::offset`] rows into the validity, offsets and fixed-width values,
//! and into a struct's children.

use std::ops::Range;

use super::{DataType, Offsets};
use crate::error::error;
use crate::{Buffer, HostBuffer, Result, Stream};

/// Values of one type on a device. Clones and slices share their buffers.
#[derive(Clone, Debug)]
pub struct Column {
    data_type: DataType,
    len: u64,
    offset: u64,
    validity: Option<Buffer>,
    offsets: Option<Offsets>,
    values: Option<Buffer>,
    children: Vec<Column>,
}

/// What a column is made of, before anything is checked.
#[derive(Default)]
pub(crate) struct Parts {
    pub validity: Option<Buffer>,
    pub offsets: Option<Offsets>,
    pub values: Option<Buffer>,
    pub children: Vec<Column>,
}

impl Column {
    /// A column of `len` booleans or fixed-width values, over buffers that the caller filled.
    ///
    /// As in Arrow, numbers must be aligned to their width, or to 8 bytes if they are wider. Bitmaps and fixed-length
    /// binary may lie anywhere.
    pub fn new(data_type: DataType, len: u64, values: Buffer, validity: Option<Buffer>) -> Result<Self> {
        if data_type != DataType::Boolean && data_type.byte_width().is_none() {
            return Err(error!(InvalidArgument, "a {data_type} column cannot be made from one buffer of values"));
        }
        data_type.validate()?;
        if let Some(validity) = &validity {
            validity.check_on(Some(values.device()))?;
        }
        Self::from_parts(data_type, len, Parts { validity, values: Some(values), ..Parts::default() })
    }

    /// Checks that the buffers are long enough and aligned. It does not read the offsets. A caller can write over
    /// them after any check, so kernels clamp them.
    pub(crate) fn from_parts(data_type: DataType, len: u64, parts: Parts) -> Result<Self> {
        let Parts { validity, offsets, values, children } = parts;
        if let Some(validity) = &validity {
            check_holds("validity", validity, len.div_ceil(8), 1, 1)?;
        }
        if let Some(offsets) = &offsets {
            let width = offsets.byte_width();
            check_holds("offsets", offsets.buffer(), len.saturating_add(1), width, width)?;
        }
        match (&values, &data_type, data_type.byte_width()) {
            (Some(bits), DataType::Boolean, _) => check_holds("values", bits, len.div_ceil(8), 1, 1)?,
            (Some(bytes), DataType::FixedBinary(_), Some(width)) => check_holds("values", bytes, len, width, 1)?,
            (Some(numbers), _, Some(width)) => check_holds("values", numbers, len, width, width.min(8))?,
            _ => {}
        }
        Ok(Self { data_type, len, offset: 0, validity, offsets, values, children })
    }

    /// The type of its values.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// The number of rows.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// How many rows into its buffers the column starts.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// A bit a row, 0 for null. There is none where no row is null, and for [`DataType::Null`].
    pub fn validity(&self) -> Option<&Buffer> {
        self.validity.as_ref()
    }

    /// The offsets of strings, lists and maps.
    pub fn offsets(&self) -> Option<&Offsets> {
        self.offsets.as_ref()
    }

    /// Fixed-width values, the bits of booleans, or the bytes of strings.
    pub fn values(&self) -> Option<&Buffer> {
        self.values.as_ref()
    }

    /// A list's elements, a map's entries or a struct's fields.
    pub fn children(&self) -> &[Self] {
        &self.children
    }

    /// Whether a row can be null, as far as is known without reading the validity.
    pub(crate) fn may_have_nulls(&self) -> bool {
        self.validity.is_some() || self.data_type == DataType::Null
    }

    /// Where its rows lie in its buffers.
    pub(crate) fn own_rows(&self) -> Range<u64> {
        self.offset..self.offset + self.len
    }

    /// The values of just its own rows, if they have a fixed width in bytes.
    pub(crate) fn own_values(&self) -> Option<Buffer> {
        let (values, width, rows) = (self.values()?, self.data_type.byte_width()?, self.own_rows());
        Some(values.slice(rows.start * width..rows.end * width).expect("the buffer was checked to hold them"))
    }

    /// How many bytes or elements its offsets point into.
    pub(crate) fn contents_len(&self) -> u64 {
        self.values().map_or_else(|| self.children[0].len, Buffer::len)
    }

    /// Its validity, offsets and values.
    pub(crate) fn own_buffers(&self) -> [Option<&Buffer>; 3] {
        [self.validity(), self.offsets().map(Offsets::buffer), self.values()]
    }

    /// The same, and its children. A caller that replaces a buffer must put the same bytes back before any use.
    pub(crate) fn parts_mut(&mut self) -> ([Option<&mut Buffer>; 3], &mut [Self]) {
        let offsets = self.offsets.as_mut().map(|(Offsets::Narrow(buffer) | Offsets::Wide(buffer))| buffer);
        ([self.validity.as_mut(), offsets, self.values.as_mut()], &mut self.children)
    }

    /// Adds its buffers and then its children's to a list.
    pub(crate) fn list_buffers<'a>(&'a self, list: &mut Vec<&'a Buffer>) {
        list.extend(self.own_buffers().into_iter().flatten());
        self.children.iter().for_each(|child| child.list_buffers(list));
    }

    /// About how many bytes a row takes. For a slice of strings or lists it is the average of all that it shares.
    pub(crate) fn row_bytes(&self) -> f64 {
        let inside = self.children.iter().map(Self::row_bytes).sum::<f64>();
        let Some(offsets) = &self.offsets else {
            return 0.125 + self.data_type.byte_width().unwrap_or(0) as f64 + inside;
        };
        let (width, each) = (offsets.byte_width(), if self.children.is_empty() { 1.0 } else { inside });
        0.125 + width as f64 + each * self.contents_len() as f64 / (offsets.buffer().len() / width - 1).max(1) as f64
    }

    /// One of its buffers or its children's, which all lie on one device.
    pub(crate) fn any_buffer(&self) -> Option<&Buffer> {
        let own = self.values().or(self.offsets().map(Offsets::buffer)).or(self.validity());
        own.or_else(|| self.children.iter().find_map(Self::any_buffer))
    }

    /// The same rows as a type that [is like](DataType::is_like) its own.
    pub(crate) fn relabelled(&self, to: &DataType) -> Self {
        let children =
            self.children.iter().zip(to.children()).map(|(child, field)| child.relabelled(field.data_type()));
        Self { data_type: to.clone(), children: children.collect(), ..self.clone() }
    }

    /// The same values with another validity, which starts where they do.
    pub(crate) fn with_validity(self, validity: Buffer) -> Self {
        Self { validity: Some(validity), ..self }
    }

    /// A struct's validity alone, as a struct of no fields. Any other column stays as it is.
    pub(crate) fn without_fields(&self) -> Self {
        match self.data_type {
            DataType::Struct(_) => {
                Self { data_type: DataType::Struct([].into()), children: Vec::new(), ..self.clone() }
            }
            _ => self.clone(),
        }
    }

    /// A copy on the stream's device of all that a column on the CPU shares.
    pub(crate) fn uploaded(&self, stream: &Stream) -> Result<Self> {
        let upload = |buffer: &Buffer| stream.buffer_from(&buffer.cpu_bytes()?);
        let offsets = self.offsets().map(|it| upload(it.buffer()).map(|to| Offsets::of_width(to, it.is_wide())));
        Ok(Self {
            validity: self.validity().map(upload).transpose()?,
            offsets: offsets.transpose()?,
            values: self.values().map(upload).transpose()?,
            children: self.children.iter().map(|child| child.uploaded(stream)).collect::<Result<_>>()?,
            data_type: self.data_type.clone(),
            ..*self
        })
    }

    /// Some of the rows, not copied.
    pub fn slice(&self, rows: Range<u64>) -> Result<Self> {
        if rows.start > rows.end || rows.end > self.len {
            return Err(error!(InvalidArgument, "rows {rows:?} are not inside a column of {}", self.len));
        }
        Ok(Self { offset: self.offset + rows.start, len: rows.end - rows.start, ..self.clone() })
    }
}

impl Stream {
    /// Copies the values of a fixed-width column's own rows to the start of `to`, as [`Self::download`] does, and gives
    /// the number of bytes. What a null row holds is unspecified.
    pub fn download_values(&self, column: &Column, to: &HostBuffer) -> Result<u64> {
        let Some(values) = column.own_values() else {
            return Err(error!(InvalidArgument, "a {} column's values have no fixed width in bytes", column.data_type));
        };
        let len = values.len();
        if len > to.len() {
            return Err(error!(InvalidArgument, "the values take {len} bytes, and there is room for {}", to.len()));
        }
        self.download(&values, &to.slice(0..len)?).map(|()| len)
    }
}

/// The bytes of a bitmap that hold the bits of some rows.
pub(crate) fn bitmap_bytes(rows: &Range<u64>) -> Range<u64> {
    rows.start / 8..rows.end.div_ceil(8)
}

fn check_holds(what: &str, buffer: &Buffer, count: u64, width: u64, alignment: u64) -> Result<()> {
    let needed = u128::from(count) * u128::from(width);
    if needed > u128::from(buffer.len()) {
        return Err(error!(InvalidArgument, "the {what} buffer has {} bytes, and {needed} are needed", buffer.len()));
    }
    if !buffer.is_empty() && !buffer.address().is_multiple_of(alignment) {
        return Err(error!(InvalidArgument, "the {what} buffer is not aligned to {alignment} bytes"));
    }
    Ok(())
}
