//! A column as the CPU back ends read it.

use std::ops::{Deref, Range};

use arrow_buffer::bit_util::get_bit;
use arrow_buffer::i256;
use bytemuck::{Pod, pod_read_unaligned};

use super::{Column, DataType, Offsets, numbers};
use crate::{Buffer, Result};

/// A column on the CPU device, whose own buffers nothing writes to while this lives.
pub(crate) struct Held<'a> {
    column: &'a Column,
    /// Its validity, offsets and values.
    buffers: [Option<Box<dyn Deref<Target = [u8]> + 'a>>; 3],
}

impl Column {
    pub(crate) fn hold<'a>(&'a self) -> Result<Held<'a>> {
        let hold = |buffer: &'a Buffer| Ok(Box::new(buffer.cpu_bytes()?) as Box<dyn Deref<Target = [u8]>>);
        let [validity, offsets, values]: [Result<_>; 3] = self.own_buffers().map(|buffer| buffer.map(hold).transpose());
        Ok(Held { column: self, buffers: [validity?, offsets?, values?] })
    }
}

impl Held<'_> {
    pub fn view(&self) -> View<'_> {
        let [validity, offsets, values] = self.buffers.each_ref().map(|bytes| bytes.as_deref().map(Deref::deref));
        View {
            column: self.column,
            first: self.column.offset() as usize,
            width: self.column.data_type().byte_width().unwrap_or(0) as usize,
            is_all_null: matches!(self.column.data_type(), DataType::Null),
            validity,
            offsets: offsets.unwrap_or_default(),
            values: values.unwrap_or_default(),
        }
    }
}

/// The rows of a [`Held`] column, for any thread. They count from the column's first, wherever it lies in its buffers.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub column: &'a Column,
    first: usize,
    width: usize,
    is_all_null: bool,
    validity: Option<&'a [u8]>,
    offsets: &'a [u8],
    values: &'a [u8],
}

impl<'a> View<'a> {
    #[inline]
    pub fn is_valid(&self, row: usize) -> bool {
        self.validity.map_or(!self.is_all_null, |bits| get_bit(bits, self.first + row))
    }

    #[inline]
    pub fn boolean(&self, row: usize) -> bool {
        get_bit(self.values, self.first + row)
    }

    /// Whether a boolean is true, and so not null.
    #[inline]
    pub fn is_true(&self, row: usize) -> bool {
        self.is_valid(row) && self.boolean(row)
    }

    /// A value whose width is that of `T`.
    #[inline]
    pub fn value<T: Pod>(&self, row: usize) -> T {
        element(self.values, self.first + row)
    }

    /// An integer, date, time or timestamp, or a decimal without its point.
    pub fn integer(&self, row: usize) -> i256 {
        numbers::integer(self.bytes(row), !self.column.data_type().is_unsigned())
    }

    pub fn float(&self, row: usize) -> f64 {
        numbers::float(self.bytes(row))
    }

    /// A string, or any value of a fixed width.
    #[inline]
    pub fn bytes(&self, row: usize) -> &'a [u8] {
        match self.column.offsets() {
            Some(_) => &self.values[self.extent(row)],
            None => &self.values[(self.first + row) * self.width..][..self.width],
        }
    }

    /// The bytes of a string or the elements of a list. They are clamped to those that exist, as kernels clamp them.
    #[inline]
    pub fn extent(&self, row: usize) -> Range<usize> {
        let end = self.offset(row + 1).min(self.column.contents_len() as usize);
        self.offset(row).min(end)..end
    }

    /// Where a string or a list says that it starts.
    #[inline]
    pub fn offset(&self, row: usize) -> usize {
        match self.column.offsets() {
            Some(Offsets::Narrow(_)) => element::<u32>(self.offsets, self.first + row) as usize,
            _ => element::<u64>(self.offsets, self.first + row) as usize,
        }
    }
}

#[inline]
fn element<T: Pod>(bytes: &[u8], index: usize) -> T {
    pod_read_unaligned(&bytes[index * size_of::<T>()..][..size_of::<T>()])
}
