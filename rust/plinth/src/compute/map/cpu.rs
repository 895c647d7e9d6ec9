//! Runs a function on the host's cores. Each twin reads a [`Row`], may add to an [`Out`], and gives a [`Value`].

use std::fmt;
use std::ops::{Range, RangeInclusive};

use arrow_buffer::BooleanBufferBuilder;
use bytemuck::{Pod, cast_slice};
use rayon::prelude::*;

use super::{Made, Mapping, Op, buffers, digests, digits, floats, math, nested, regex, text, time};
use crate::column::{Held, Storage, View, numbers};
use crate::compute::host::{LEAST_TASK, words};
use crate::error::error;
use crate::{Buffer, Column, DataType, Offsets, Result, Stream};

/// One row's result.
pub(super) enum Value {
    Null,
    Failure,
    /// It fails if its type cannot hold it.
    Exact(i128),
    /// Its low bits count.
    Bits(i128),
    Real(f64),
    /// It is what has been added to the [`Out`].
    Written,
}

impl Value {
    pub fn exact(number: Option<impl Into<i128>>) -> Self {
        number.map_or(Self::Failure, |number| Self::Exact(number.into()))
    }
}

/// The arguments of one row, by their places.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub mapping: &'a Mapping<'a>,
    views: &'a [View<'a>],
    elements: Option<&'a View<'a>>,
    pub number: usize,
}

/// One value of a column.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a>(&'a View<'a>, usize);

impl<'a> Cell<'a> {
    pub fn data_type(self) -> &'a DataType {
        self.0.column.data_type()
    }

    pub fn storage(self) -> Storage {
        Storage::of(self.data_type())
    }

    pub fn is_valid(self) -> bool {
        self.0.is_valid(self.1)
    }

    pub fn bytes(self) -> &'a [u8] {
        self.0.bytes(self.1)
    }

    /// A boolean, an integer, a time, or a decimal without its point.
    pub fn exact(self) -> i128 {
        match self.data_type() {
            DataType::Boolean => self.0.boolean(self.1).into(),
            DataType::Int32 | DataType::Date => self.0.value::<i32>(self.1).into(),
            DataType::Int64 | DataType::Timestamp { .. } => self.0.value::<i64>(self.1).into(),
            _ => self.0.integer(self.1).as_i128(),
        }
    }

    pub fn real(self) -> f64 {
        self.0.float(self.1)
    }
}

impl<'a> Row<'a> {
    pub fn count(self) -> usize {
        self.views.len()
    }

    pub fn cell(self, place: usize) -> Cell<'a> {
        Cell(&self.views[place], if self.views[place].column.len() == 1 { 0 } else { self.number })
    }

    pub fn cells(self, first: usize) -> impl ExactSizeIterator<Item = Cell<'a>> + Clone {
        (first..self.count()).map(move |place| self.cell(place))
    }

    pub fn bytes(self, place: usize) -> &'a [u8] {
        self.cell(place).bytes()
    }

    pub fn integer(self, place: usize) -> i64 {
        self.cell(place).exact() as i64
    }

    pub fn integer_or(self, place: usize, otherwise: i64) -> i64 {
        if place < self.count() { self.integer(place) } else { otherwise }
    }

    /// A constant that the host has made for the function. It is empty if it was not given.
    pub fn table<T: Pod>(self, place: usize) -> &'a [T] {
        let bytes = if place < self.count() { self.bytes(place) } else { &[] };
        words(&bytes[..bytes.len() / size_of::<T>() * size_of::<T>()])
    }

    /// The rows among the elements that the first argument's list has.
    pub fn list(self) -> Range<usize> {
        let Cell(lists, row) = self.cell(0);
        lists.extent(row)
    }

    pub fn elements(self) -> impl ExactSizeIterator<Item = Cell<'a>> + Clone {
        self.list().map(move |row| Cell(self.elements.expect("lists have elements"), row))
    }
}

/// The results of some rows.
#[derive(Default)]
pub(super) struct Out {
    bytes: Vec<u8>,
    /// Where each string ends among the bytes, and each list among the strings.
    string_ends: Vec<u64>,
    list_ends: Vec<u64>,
    /// Results can be far larger than their arguments, and a failed allocation must not abort the process.
    is_short_of_memory: bool,
}

impl Out {
    pub fn add(&mut self, bytes: &[u8]) -> Value {
        self.repeat(bytes, 1)
    }

    pub fn repeat(&mut self, bytes: &[u8], times: usize) -> Value {
        self.is_short_of_memory |= self.bytes.try_reserve(bytes.len().saturating_mul(times)).is_err();
        if !self.is_short_of_memory && !bytes.is_empty() {
            (0..times).for_each(|_| self.bytes.extend_from_slice(bytes));
        }
        Value::Written
    }

    pub fn character(&mut self, character: char) -> Value {
        self.add(character.encode_utf8(&mut [0; 4]).as_bytes())
    }

    pub fn write_fmt(&mut self, text: fmt::Arguments<'_>) -> Value {
        fmt::write(self, text).map_or(Value::Failure, |()| Value::Written)
    }

    /// The bytes since the last item make one more.
    pub fn end_item(&mut self) -> Value {
        self.string_ends.push(self.bytes.len() as u64);
        Value::Written
    }
}

impl fmt::Write for Out {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.add(text.as_bytes());
        Ok(())
    }
}

/// What one task makes.
struct Part {
    out: Out,
    /// The results if they are booleans, the validity, and the failures.
    bitmaps: [BooleanBufferBuilder; 3],
}

/// With no rows it reads nothing, and so serves any device.
pub(super) fn run(stream: &Stream, mapping: &Mapping<'_>) -> Result<Made> {
    let (rows, elements) = (mapping.rows as usize, mapping.elements()?);
    let columns = mapping.arguments.iter().chain(&elements).chain(mapping.selection).filter(|_| rows > 0);
    let held = columns.map(Column::hold).collect::<Result<Vec<_>>>()?;
    let (views, range) = (Vec::from_iter(held.iter().map(Held::view)), mapping.range());
    let task = |first: usize| {
        let (arguments, others) = views.split_at(mapping.arguments.len());
        let selection = mapping.selection.and(others.last());
        let mut part = Part { out: Out::default(), bitmaps: [(); 3].map(|()| BooleanBufferBuilder::new(0)) };
        for number in first..rows.min(first + LEAST_TASK) {
            let row = Row { mapping, views: arguments, elements: others.first(), number };
            part.add(row, selection.is_none_or(|selection| selection.is_true(number)), &range);
        }
        part
    };
    join(stream, mapping, &(0..rows).into_par_iter().step_by(LEAST_TASK).map(task).collect::<Vec<_>>())
}

fn compute(row: Row<'_>, out: &mut Out) -> Value {
    match row.mapping.op {
        Op::Text(op) => text::compute(op, row, out),
        Op::Regex(op) => regex::compute(op, row, out),
        Op::Digits(op) => digits::compute(op, row, out),
        Op::Digest(op) => digests::compute(op, row, out),
        Op::Float(op) => floats::compute(op, row, out),
        Op::Math(op) => math::compute(op, row),
        Op::Time(op) => time::compute(op, row, out),
        Op::Nested(op) => nested::compute(op, row, out),
        Op::Buffer(op) => buffers::compute(op, row, out),
    }
}

impl Part {
    fn add(&mut self, row: Row<'_>, is_selected: bool, range: &RangeInclusive<i128>) {
        let (Self { out, bitmaps: [booleans, validity, failures] }, mapping) = (self, row.mapping);
        let (start, width) = (out.bytes.len(), mapping.result.byte_width().unwrap_or(0) as usize);
        let is_wanted = is_selected && (mapping.op.takes_nulls() || row.cells(0).all(Cell::is_valid));
        let (bits, has_failed) = match if is_wanted { compute(row, out) } else { Value::Null } {
            Value::Null => (None, false),
            Value::Exact(number) if range.contains(&number) => (Some(number), false),
            Value::Failure | Value::Exact(_) => (None, true),
            Value::Bits(bits) => (Some(bits), false),
            Value::Real(number) => (Some(numbers::float_bits(number, width).into()), false),
            Value::Written => (Some(0), false),
        };
        validity.append(bits.is_some());
        failures.append(has_failed);
        out.bytes.truncate(if bits.is_some() { usize::MAX } else { start });
        match mapping.result {
            DataType::Boolean => booleans.append(bits.is_some_and(|bits| bits != 0)),
            DataType::List(_) => out.list_ends.push(out.string_ends.len() as u64),
            _ if width == 0 => _ = out.end_item(),
            _ => _ = out.add(&bits.unwrap_or(0).to_le_bytes()[..width]),
        }
    }
}

fn join(stream: &Stream, mapping: &Mapping<'_>, parts: &[Part]) -> Result<Made> {
    if parts.iter().any(|part| part.out.is_short_of_memory) {
        return Err(error!(OutOfMemory, "the host has no room for the results of a function"));
    }
    let bitmap = |place: usize| concat(stream, parts.iter().map(|part| part.bitmaps[place].as_slice()));
    let bytes = || concat(stream, parts.iter().map(|part| &part.out.bytes[..]));
    let strings = || offsets(stream, parts.iter().map(|part| &part.out.string_ends[..])).map(|(offsets, _)| offsets);
    let lists = || offsets(stream, parts.iter().map(|part| &part.out.list_ends[..]));
    Ok(Made {
        values: if *mapping.result == DataType::Boolean { bitmap(0) } else { bytes() }?,
        validity: mapping.is_nullable().then(|| bitmap(1)).transpose()?,
        failures: mapping.notes_failures.then(|| bitmap(2)).transpose()?,
        strings: mapping.makes_strings().then(strings).transpose()?,
        lists: mapping.makes_lists().then(lists).transpose()?,
    })
}

fn concat<'a>(stream: &Stream, pieces: impl Iterator<Item = &'a [u8]> + Clone) -> Result<Buffer> {
    let (joined, mut start) = (stream.allocate(pieces.clone().map(|piece| piece.len() as u64).sum())?, 0);
    for piece in pieces {
        joined.cpu_bytes_mut()?[start..][..piece.len()].copy_from_slice(piece);
        start += piece.len();
    }
    Ok(joined)
}

/// The offsets of some parts end to end, given the ends within each, and the last of them.
fn offsets<'a>(stream: &Stream, parts: impl Iterator<Item = &'a [u64]>) -> Result<(Offsets, u64)> {
    let mut all = vec![0];
    for ends in parts {
        let base = all[all.len() - 1];
        all.extend(ends.iter().map(|end| base + end));
    }
    let last = all[all.len() - 1];
    let offsets = match Offsets::must_be_wide(last) {
        true => Offsets::Wide(stream.buffer_from(cast_slice(&all))?),
        false => Offsets::Narrow(stream.buffer_from(cast_slice(&Vec::from_iter(all.iter().map(|&it| it as u32))))?),
    };
    Ok((offsets, last))
}
