//! Random columns of any shape, and their rows as plain values on the host.

use std::ops::Range;

use plinth::{Batch, Buffer, Column, DataType, Offsets, Stream};
use rand::prelude::*;

use crate::support::{buffer_at, column};

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Row {
    Null,
    Bit(bool),
    Bytes(Vec<u8>),
    /// A list's elements or a struct's fields.
    Parts(Vec<Row>),
}

/// Reads a column by Arrow's rules. It panics if the offsets break them.
pub fn rows_of(stream: &Stream, column: &Column) -> Vec<Row> {
    let download = |buffer: &Buffer| stream.to_vec(buffer).unwrap();
    let (validity, values) = (column.validity().map(download), column.values().map(download));
    let offsets = column.offsets().map(|offsets| {
        let number = |bytes: &[u8]| bytes.iter().rfold(0, |number, byte| number << 8 | usize::from(*byte));
        download(offsets.buffer()).chunks(offsets.byte_width() as usize).map(number).collect::<Vec<_>>()
    });
    let children: Vec<_> = column.children().iter().map(|child| rows_of(stream, child)).collect();
    let bit = |bits: &[u8], row: usize| bits[row / 8] >> (row % 8) & 1 == 1;
    let read = |row: usize| match (&offsets, &values, column.data_type().byte_width()) {
        _ if *column.data_type() == DataType::Null || validity.as_ref().is_some_and(|bits| !bit(bits, row)) => {
            Row::Null
        }
        (Some(offsets), Some(bytes), _) => Row::Bytes(bytes[offsets[row]..offsets[row + 1]].to_vec()),
        (Some(offsets), None, _) => Row::Parts(children[0][offsets[row]..offsets[row + 1]].to_vec()),
        (None, Some(bytes), Some(width)) => Row::Bytes(bytes[row * width as usize..][..width as usize].to_vec()),
        (None, Some(bits), None) => Row::Bit(bit(bits, row)),
        (None, None, _) => Row::Parts(children.iter().map(|field| field[row].clone()).collect()),
    };
    (column.offset()..column.offset() + column.len()).map(|row| read(row as usize)).collect()
}

/// The rows of some batches, each with a value for every column.
pub fn records_of(stream: &Stream, batches: &[Batch]) -> Vec<Vec<Row>> {
    let records = |batch: &Batch| {
        let columns = Vec::from_iter(batch.columns().iter().map(|column| rows_of(stream, column)));
        (0..batch.rows() as usize).map(move |row| columns.iter().map(|column| column[row].clone()).collect())
    };
    batches.iter().flat_map(records).collect()
}

pub fn narrow(stream: &Stream, offsets: &[i32]) -> Offsets {
    Offsets::Narrow(stream.buffer_from(bytemuck::cast_slice(offsets)).unwrap())
}

pub fn wide(stream: &Stream, offsets: &[i64]) -> Offsets {
    Offsets::Wide(stream.buffer_from(bytemuck::cast_slice(offsets)).unwrap())
}

/// What `make` builds from offsets that are all zero, and that are changed to these once it has checked them.
pub fn with_offsets_overwritten<T>(stream: &Stream, offsets: &Offsets, make: impl FnOnce(Offsets) -> T) -> T {
    let zeros = stream.buffer_from(&vec![0; offsets.buffer().len() as usize]).unwrap();
    let of_width = if offsets.byte_width() == 4 { Offsets::Narrow } else { Offsets::Wide };
    let made = make(of_width(zeros.clone()));
    stream.copy(offsets.buffer(), &zeros).unwrap();
    made
}

/// Makes columns that are slices of longer ones, with or without nulls, whose bytes and bitmaps lie at any address.
pub struct Maker<'a> {
    pub stream: &'a Stream,
    pub random: StdRng,
}

impl Maker<'_> {
    /// A column with `depth` levels of lists, maps and structs.
    pub fn column(&mut self, len: u64, depth: u32) -> Column {
        let first = self.random.random_range(0..40);
        let (all, has_nulls) = (first + len, self.random.random());
        let validity = Some(self.bytes(all.div_ceil(8), 1)).filter(|_| has_nulls);
        let whole = match self.random.random_range(0..3) {
            0 if depth == 0 => {
                let lengths = [0..2, 0..12, 0..90].choose(&mut self.random).unwrap().clone();
                let (offsets, total) = self.offsets(all, lengths);
                Column::strings(DataType::Binary, all, offsets, self.bytes(total, 1), validity)
            }
            _ if depth == 0 => Ok(self.fixed(all, validity)),
            0 => {
                let (offsets, total) = self.offsets(all, 0..4);
                Column::lists(all, offsets, self.column(total, depth - 1), validity)
            }
            1 => {
                let (offsets, total) = self.offsets(all, 0..3);
                Column::maps(all, offsets, self.fixed(total, None), self.column(total, depth - 1), validity)
            }
            _ => Column::structs(all, [("deep", self.column(all, depth - 1)), ("flat", self.column(all, 0))], validity),
        };
        whole.unwrap().slice(first..all).unwrap()
    }

    /// A column with no list or map in it, and with up to `depth` levels of structs.
    pub fn key(&mut self, len: u64, depth: u32) -> Column {
        if depth == 0 || self.random.random() {
            return self.column(len, 0);
        }
        let validity = Some(self.bytes(len.div_ceil(8) + 1, 1)).filter(|_| self.random.random());
        let fields = [("deep", self.key(len + 3, depth - 1)), ("flat", self.column(len + 3, 0))];
        Column::structs(len + 3, fields, validity).unwrap().slice(3..len + 3).unwrap()
    }

    /// Rows of a column at random, so that they repeat.
    pub fn draw(&mut self, from: &Column, len: u64) -> Column {
        let places = Vec::from_iter((0..len + 5).map(|_| self.random.random_range(0..from.len())));
        let drawn = self.stream.gather(from, &column(self.stream, DataType::UInt64, &places, None)).unwrap();
        drawn.slice(5..len + 5).unwrap()
    }

    /// A batch in some slices, of which any may be empty.
    pub fn cut(&mut self, batch: &Batch) -> Vec<Batch> {
        let mut cuts =
            Vec::from_iter((0..self.random.random_range(0..4)).map(|_| self.random.random_range(0..=batch.rows())));
        cuts.extend([0, batch.rows()]);
        cuts.sort_unstable();
        cuts.windows(2).map(|ends| batch.slice(ends[0]..ends[1]).unwrap()).collect()
    }

    fn fixed(&mut self, len: u64, validity: Option<Buffer>) -> Column {
        let decimal = |precision| DataType::Decimal { precision, scale: 2 };
        let numbers = [DataType::Int8, DataType::UInt16, DataType::Date, DataType::Float64, decimal(30), decimal(60)];
        let (data_type, alignment) = match self.random.random_range(0..4) {
            0 => (DataType::Boolean, 1),
            1 => (DataType::FixedBinary(self.random.random_range(0..20)), 1),
            _ => (numbers.choose(&mut self.random).unwrap().clone(), 8),
        };
        let bytes = data_type.byte_width().map_or(len.div_ceil(8), |width| len * width);
        let mut values = vec![0; bytes as usize];
        self.random.fill_bytes(&mut values);
        if let (DataType::Decimal { .. }, Some(width)) = (&data_type, data_type.byte_width()) {
            // Three quarters of the bytes fit the precision, and the rest extend the sign.
            for (low, high) in values.chunks_mut(width as usize).map(|value| value.split_at_mut(width as usize / 4 * 3))
            {
                high.fill((low[low.len() - 1].cast_signed() >> 7).cast_unsigned());
            }
        }
        let values = buffer_at(self.stream, alignment * self.random.random_range(0..16), &values);
        Column::new(data_type, len, values, validity).unwrap()
    }

    /// Offsets of either width that need not start at 0, and the last of them.
    pub fn offsets(&mut self, rows: u64, lengths: Range<i32>) -> (Offsets, u64) {
        let mut total = 0;
        let step = |_| {
            total += self.random.random_range(lengths.clone());
            total
        };
        let ends: Vec<_> = (0..=rows).map(step).collect();
        let offsets = match self.random.random() {
            true => narrow(self.stream, &ends),
            false => wide(self.stream, &ends.into_iter().map(i64::from).collect::<Vec<_>>()),
        };
        (offsets, total as u64)
    }

    pub fn bytes(&mut self, len: u64, alignment: usize) -> Buffer {
        let mut bytes = vec![0; len as usize];
        self.random.fill_bytes(&mut bytes);
        buffer_at(self.stream, alignment * self.random.random_range(0..16), &bytes)
    }
}
