//! Makes columns of another library's arrays. Those on the host are copied, and those on a GPU are shared.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::{mem, slice};

use arrow_buffer::bit_util::get_bit;
use arrow_schema::{DataType as ArrowType, FieldRef};

use super::ffi::{DEVICE_CPU, DEVICE_CUDA, device_code};
use super::types::{plinth_type, stored_type};
use super::{ArrowArray, ArrowDeviceArray, ArrowSchema, views};
use crate::column::resize::Decimals;
use crate::column::{Parts, bitmap_bytes};
use crate::error::error;
use crate::{Buffer, Column, DataType, Error, Offsets, Result, Stream};

/// `Stream::gather`, from the layer above. It takes a dictionary, and then the indices into it.
type Gather = fn(&Stream, &Column, &Column) -> Result<Column>;

impl Stream {
    /// What [`Self::import`] does, with the same demands.
    pub(crate) unsafe fn receive(
        &self,
        schema: &ArrowSchema,
        array: &mut ArrowArray,
        gather: Gather,
    ) -> Result<Column> {
        let column = Receiver { stream: self, owner: None, gather }.whole(schema, array)?;
        *array = ArrowArray::RELEASED;
        Ok(column)
    }

    /// What [`Self::import_device`] does, with the same demands.
    pub(crate) unsafe fn receive_device(
        &self,
        schema: &ArrowSchema,
        array: &mut ArrowDeviceArray,
        gather: Gather,
    ) -> Result<Column> {
        match (array.device_type, array.device_id) {
            // SAFETY: the caller vouches for it.
            (DEVICE_CPU, _) => return unsafe { self.receive(schema, &mut array.array, gather) },
            place if place == device_code(self.device()) => {}
            (DEVICE_CUDA, id) => {
                let here = self.device().choice();
                return Err(error!(InvalidArgument, "the array is on cuda:{id}, and the stream is on {here}"));
            }
            (other, _) => return Err(error!(Unsupported, "the array is on a device of Arrow's type {other}")),
        }
        if array.sync_event != 0 && array.array.release.is_some() {
            // SAFETY: the caller vouches that it points to a `CUevent`.
            unsafe { self.wait_for_event(*(array.sync_event as *const u64))? };
        }
        let owner = Arc::new(OnceLock::new());
        let column = Receiver { stream: self, owner: Some(owner.clone()), gather }.whole(schema, &array.array)?;
        // Buffers that were converted are gone, but each waited for its last use.
        owner.get_or_init(|| mem::replace(&mut array.array, ArrowArray::RELEASED));
        Ok(column)
    }
}

/// Only the two calls above make one, so the pointers that it follows are those that their callers vouched for.
struct Receiver<'a> {
    stream: &'a Stream,
    /// Takes an array on the device once all of it has been accepted. There is none for an array on the host.
    owner: Option<Arc<OnceLock<ArrowArray>>>,
    gather: Gather,
}

/// Some rows of an array, counted in its buffers. They start at a whole byte of its bitmaps.
struct Window<'a> {
    array: &'a ArrowArray,
    rows: Range<u64>,
    /// How many rows come before the wanted ones.
    padding: u64,
}

impl Receiver<'_> {
    fn whole(&self, schema: &ArrowSchema, array: &ArrowArray) -> Result<Column> {
        self.stream.device().check_alive()?;
        if schema.0.release().is_none() || array.release.is_none() {
            return Err(error!(InvalidArgument, "the Arrow schema or array was already released"));
        }
        let stored = stored_type(schema)?;
        self.column(&plinth_type(&stored)?, &stored, array, 0..count(array.length)?)
    }

    fn column(&self, data_type: &DataType, stored: &ArrowType, array: &ArrowArray, rows: Range<u64>) -> Result<Column> {
        if let ArrowType::Dictionary(indices, values) = stored {
            // SAFETY: by the interface, it is null or an array.
            let dictionary = unsafe { array.dictionary.as_ref() };
            let dictionary = dictionary.ok_or_else(|| error!(InvalidArgument, "its dictionary is null"))?;
            let values = self.column(data_type, values, dictionary, 0..count(dictionary.length)?)?;
            return (self.gather)(self.stream, &values, &self.column(&plinth_type(indices)?, indices, array, rows)?);
        }
        check_shape(data_type, stored, array, &rows)?;
        let (start, end) = (count(array.offset)? + rows.start, count(array.offset)? + rows.end);
        if *data_type == DataType::Null {
            return Column::from_parts(DataType::Null, end - start, Parts::default());
        }
        let has_nulls = array.null_count != 0 && address(array, 0) != 0 && start < end;
        let padding = if has_nulls || *data_type == DataType::Boolean && start < end { start % 8 } else { 0 };
        let window = Window { array, rows: start - padding..end, padding };
        let mut parts = Parts { validity: has_nulls.then(|| self.bits(&window, 0)).transpose()?, ..Parts::default() };
        match data_type {
            DataType::Boolean => parts.values = Some(self.bits(&window, 1)?),
            DataType::Struct(_) => parts.children = self.children(data_type, stored, array, &window.rows)?,
            _ if has_views(stored) => self.views(&window, has_nulls, &mut parts)?,
            _ if data_type.byte_width().is_none() => self.sequences(data_type, stored, &window, &mut parts)?,
            _ => parts.values = Some(self.values(data_type, stored, &window, parts.validity.as_ref())?),
        }
        Column::from_parts(data_type.clone(), padding + end - start, parts)?.slice(padding..padding + end - start)
    }

    fn children(
        &self,
        of: &DataType,
        stored: &ArrowType,
        array: &ArrowArray,
        rows: &Range<u64>,
    ) -> Result<Vec<Column>> {
        // Collecting from an iterator would take much more stack for each level.
        let mut columns = Vec::with_capacity(of.children().len());
        for (index, (field, stored)) in of.children().iter().zip(stored_children(stored)).enumerate() {
            let here = |error: Error| error.at(format_args!("field {:?}", field.name()));
            // SAFETY: the number of children was checked.
            let child = unsafe { array.children.add(index).read().as_ref() };
            let child = child.ok_or_else(|| here(error!(InvalidArgument, "its array is null")))?;
            columns.push(self.column(field.data_type(), stored.data_type(), child, rows.clone()).map_err(here)?);
        }
        Ok(columns)
    }

    fn values(
        &self,
        of: &DataType,
        stored: &ArrowType,
        window: &Window<'_>,
        validity: Option<&Buffer>,
    ) -> Result<Buffer> {
        let wanted = of.byte_width().expect("the type has a fixed width");
        let width = stored.primitive_width().map_or(wanted, |width| width as u64);
        let alignment = if matches!(of, DataType::FixedBinary(_)) { 1 } else { width.min(8) };
        let values = &self.buffer(window.array, 1, &window.rows, width, alignment)?;
        Decimals { values, width, validity, first_row: window.padding }.resize(self.stream, wanted)
    }

    /// Strings or lists. Of those on the host, only what the wanted rows hold is copied.
    fn sequences(&self, of: &DataType, stored: &ArrowType, window: &Window<'_>, parts: &mut Parts) -> Result<()> {
        let Window { array, rows, padding } = window;
        let wide = matches!(stored, ArrowType::LargeBinary | ArrowType::LargeUtf8 | ArrowType::LargeList(_));
        let width = Offsets::bytes_each(wide);
        // Some producers give an empty array no offsets at all.
        let offsets = match rows.is_empty() {
            true => self.stream.buffer_from(&[0; 8][..width as usize])?,
            false => self.buffer(array, 1, &(rows.start..rows.end + 1), width, width)?,
        };
        let mut offsets = Offsets::of_width(offsets, wide);
        let wanted = *padding..rows.end - rows.start;
        // Offsets in order end with the greatest, which is then held against a child's length or a GPU's allocation.
        offsets.check(self.stream, &wanted, u64::MAX)?;
        let mut contents = offsets.span(self.stream, &wanted)?;
        if self.owner.is_some() {
            contents.start = 0;
        } else if contents.start > 0 {
            offsets = offsets.rebase(self.stream, &contents, wide)?;
        }
        parts.offsets = Some(offsets);
        match of {
            DataType::Binary | DataType::String => parts.values = Some(self.buffer(array, 2, &contents, 1, 1)?),
            _ => parts.children = self.children(of, stored, array, &contents)?,
        }
        Ok(())
    }

    /// The last buffer has the sizes of those between it and the views.
    fn views(&self, Window { array, rows, padding }: &Window<'_>, has_nulls: bool, parts: &mut Parts) -> Result<()> {
        if self.owner.is_some() {
            return Err(error!(Unsupported, "Plinth takes string views only from the host; cast them first"));
        }
        let last = array.n_buffers as usize - 1;
        let sizes = self.on_host(array, last, &(0..last as u64 - 2), 8)?.as_chunks().0;
        let data = (2..)
            .zip(sizes)
            .map(|(index, size)| self.on_host(array, index, &(0..count(i64::from_le_bytes(*size))?), 1));
        let validity = has_nulls.then(|| self.on_host(array, 0, &bitmap_bytes(rows), 1)).transpose()?;
        let is_wanted = |row| row >= *padding as usize && validity.is_none_or(|bits| get_bit(bits, row));
        let (offsets, bytes) = views::upload(
            self.stream,
            self.on_host(array, 1, rows, 16)?,
            &data.collect::<Result<Vec<_>>>()?,
            is_wanted,
        )?;
        (parts.offsets, parts.values) = (Some(offsets), Some(bytes));
        Ok(())
    }

    fn bits(&self, window: &Window<'_>, index: usize) -> Result<Buffer> {
        let bytes = if window.rows.is_empty() { 0..0 } else { bitmap_bytes(&window.rows) };
        self.buffer(window.array, index, &bytes, 1, 1)
    }

    /// Some items of `width` bytes from one of an array's buffers.
    fn buffer(
        &self,
        array: &ArrowArray,
        index: usize,
        items: &Range<u64>,
        width: u64,
        alignment: u64,
    ) -> Result<Buffer> {
        let bytes = extent(array, index, items, width)?;
        match &self.owner {
            _ if bytes.is_empty() => self.stream.allocate(0),
            None => self.stream.buffer_from(self.on_host(array, index, items, width)?),
            Some(_) if !bytes.start.is_multiple_of(alignment) => {
                Err(error!(InvalidArgument, "its buffer {index} is not aligned to {alignment} bytes"))
            }
            // SAFETY: the array outlives this call, and after that the owner has it.
            Some(owner) => unsafe { self.stream.wrap(bytes.start, bytes.end - bytes.start, owner.clone()) },
        }
    }

    /// The same items, borrowed from an array on the host.
    fn on_host<'a>(&self, array: &'a ArrowArray, index: usize, items: &Range<u64>, width: u64) -> Result<&'a [u8]> {
        let Range { start, end } = extent(array, index, items, width)?;
        // SAFETY: by the interface, the buffer holds what the array's length and offsets say.
        Ok(if start == end { &[] } else { unsafe { slice::from_raw_parts(start as *const u8, (end - start) as _) } })
    }
}

/// The addresses of some items of `width` bytes in one of an array's buffers.
fn extent(array: &ArrowArray, index: usize, items: &Range<u64>, width: u64) -> Result<Range<u64>> {
    if items.is_empty() || width == 0 {
        return Ok(0..0);
    }
    let base = address(array, index);
    let end = items.end.checked_mul(width).and_then(|end| end.checked_add(base));
    let Some(end) = end.filter(|&end| base != 0 && isize::try_from(end).is_ok()) else {
        return Err(error!(InvalidArgument, "its buffer {index} cannot have {} items at {base:#x}", items.end));
    };
    Ok(base + items.start * width..end)
}

fn has_views(stored: &ArrowType) -> bool {
    matches!(stored, ArrowType::BinaryView | ArrowType::Utf8View)
}

fn check_shape(data_type: &DataType, stored: &ArrowType, array: &ArrowArray, rows: &Range<u64>) -> Result<()> {
    let buffers = match data_type {
        _ if has_views(stored) => array.n_buffers.max(3),
        DataType::Null => 0,
        DataType::Struct(_) => 1,
        DataType::Binary | DataType::String => 3,
        _ => 2,
    };
    let children = data_type.children().len() as i64;
    // Some producers give nulls a buffer that holds nothing.
    let has_buffers = buffers == 0 || array.n_buffers == buffers && !array.buffers.is_null();
    if !has_buffers || array.n_children != children || children > 0 && array.children.is_null() {
        return Err(error!(InvalidArgument, "an array of {data_type} needs {buffers} buffers and {children} children"));
    }
    if rows.end > count(array.length)? {
        return Err(error!(InvalidArgument, "it has {} rows, and its parent needs {}", array.length, rows.end));
    }
    Ok(())
}

fn stored_children(stored: &ArrowType) -> &[FieldRef] {
    match stored {
        ArrowType::List(child) | ArrowType::LargeList(child) | ArrowType::Map(child, _) => slice::from_ref(child),
        ArrowType::Struct(fields) => fields,
        _ => &[],
    }
}

/// Where a buffer of an array with a checked shape lies.
fn address(array: &ArrowArray, index: usize) -> u64 {
    assert!((index as i64) < array.n_buffers);
    // SAFETY: the array has that many buffers.
    unsafe { array.buffers.add(index).read() as u64 }
}

fn count(number: i64) -> Result<u64> {
    number.try_into().map_err(|_| error!(InvalidArgument, "an array's length or offset cannot be {number}"))
}
