//! From rows to one leaf's levels and PLAIN values.

use std::mem;
use std::ops::Range;

use arrow_buffer::bit_util::get_bit;
use parquet::basic::Type as Physical;

use crate::error::error;
use crate::parquet::write::layout::{Leaf, Step};
use crate::{Batch, Buffer, Column, DataType, Offsets, Result};

/// Some whole rows of a leaf.
#[derive(Default)]
pub(super) struct Entries {
    pub definitions: Vec<i16>,
    pub repetitions: Vec<i16>,
    /// The values that are not null. A boolean is a byte, and a byte array has no length before it.
    pub plain: Vec<u8>,
    /// Where each of them ends.
    pub ends: Vec<usize>,
}

/// Gives `take` the rows of all the slices, `step` at a time.
pub(super) fn shred(
    leaf: &Leaf,
    slices: &[Batch],
    step: u64,
    mut take: impl FnMut(Entries) -> Result<()>,
) -> Result<()> {
    let (mut entries, mut rows) = (Entries::default(), 0);
    for slice in slices {
        let columns = leaf.columns(slice);
        let borrow = |buffer: Option<_>| buffer.map(Buffer::cpu_bytes).transpose();
        let borrowed = columns.iter().map(|column| {
            Ok([borrow(column.validity())?, borrow(column.offsets().map(Offsets::buffer))?, borrow(column.values())?])
        });
        let borrowed = borrowed.collect::<Result<Vec<_>>>()?;
        let views = columns.iter().zip(&borrowed).map(|(column, [validity, offsets, values])| View {
            column,
            validity: validity.as_deref(),
            offsets: offsets.as_deref().unwrap_or_default(),
            values: values.as_deref().unwrap_or_default(),
        });
        let views: Vec<_> = views.collect();
        for row in 0..slice.rows() {
            entries.add(leaf, &views, row, Levels::default())?;
            rows += 1;
            if rows % step == 0 {
                take(mem::take(&mut entries))?;
            }
        }
    }
    if rows % step == 0 { Ok(()) } else { take(entries) }
}

/// A column and the bytes of its buffers.
struct View<'a> {
    column: &'a Column,
    validity: Option<&'a [u8]>,
    offsets: &'a [u8],
    values: &'a [u8],
}

impl View<'_> {
    fn is_null(&self, at: u64) -> bool {
        *self.column.data_type() == DataType::Null || self.validity.is_some_and(|bits| !get_bit(bits, at as usize))
    }

    /// A string's bytes or a list's elements, of which there are `all`.
    fn span(&self, at: u64, all: u64) -> Range<u64> {
        let offset = |at: u64| match self.column.offsets() {
            Some(Offsets::Wide(_)) => bytemuck::pod_read_unaligned(&self.offsets[at as usize * 8..][..8]),
            _ => u64::from(bytemuck::pod_read_unaligned::<u32>(&self.offsets[at as usize * 4..][..4])),
        };
        let end = offset(at + 1).min(all);
        offset(at).min(end)..end
    }
}

/// How far down a leaf's steps a row has come.
#[derive(Clone, Copy, Default)]
struct Levels {
    depth: usize,
    lists: i16,
    definition: i16,
    repetition: i16,
}

impl Entries {
    fn add(&mut self, leaf: &Leaf, views: &[View<'_>], row: u64, levels: Levels) -> Result<()> {
        let (view, step) = (&views[levels.depth], leaf.steps.get(levels.depth));
        let at = view.column.offset() + row;
        let nullable =
            step.map_or(leaf.nullable, |(Step::Struct { nullable, .. } | Step::List { nullable })| *nullable);
        if view.is_null(at) {
            self.add_levels(levels);
            return if nullable {
                Ok(())
            } else {
                Err(error!(InvalidArgument, "a field that is not nullable has a null"))
            };
        }
        let mut inner =
            Levels { depth: levels.depth + 1, definition: levels.definition + i16::from(nullable), ..levels };
        match step {
            Some(Step::Struct { .. }) => self.add(leaf, views, at, inner)?,
            Some(Step::List { .. }) => {
                let elements = view.span(at, views[inner.depth].column.len());
                if elements.is_empty() {
                    self.add_levels(inner);
                }
                (inner.lists, inner.definition) = (inner.lists + 1, inner.definition + 1);
                for element in elements {
                    self.add(leaf, views, element, inner)?;
                    inner.repetition = inner.lists;
                }
            }
            None => {
                self.add_levels(inner);
                self.add_value(leaf, view, at);
            }
        }
        Ok(())
    }

    fn add_levels(&mut self, levels: Levels) {
        self.definitions.push(levels.definition);
        self.repetitions.push(levels.repetition);
    }

    fn add_value(&mut self, leaf: &Leaf, view: &View<'_>, at: u64) {
        let width = leaf.data_type.byte_width().unwrap_or(0) as usize;
        let value = &view.values[at as usize * width..][..width];
        match (&leaf.data_type, leaf.physical) {
            (DataType::Boolean, _) => self.plain.push(get_bit(view.values, at as usize).into()),
            (DataType::Binary | DataType::String, _) => {
                let bytes = view.span(at, view.values.len() as u64);
                self.plain.extend_from_slice(&view.values[bytes.start as usize..bytes.end as usize]);
            }
            (DataType::Decimal { .. }, Physical::FIXED_LEN_BYTE_ARRAY) => {
                self.plain.extend(value.iter().rev());
            }
            (data_type, _) => {
                let is_negative = matches!(data_type, DataType::Int8 | DataType::Int16) && value[width - 1] >= 0x80;
                self.plain.extend_from_slice(value);
                self.plain.resize(self.plain.len() + leaf.width as usize - width, if is_negative { 0xff } else { 0 });
            }
        }
        self.ends.push(self.plain.len());
    }
}
