//! From rows to one leaf's levels and PLAIN values.

use std::mem;
use std::ops::Range;

use parquet::basic::Type as Physical;

use crate::column::{Held, View};
use crate::error::error;
use crate::parquet::write::layout::{Leaf, Step};
use crate::{Batch, Column, DataType, Result, TimeUnit};

/// Some whole rows of a leaf.
#[derive(Default)]
pub(super) struct Entries {
    pub definitions: Vec<i16>,
    pub repetitions: Vec<i16>,
    /// The values that are not null. A boolean is a byte, and a byte array has no length before it.
    pub plain: Vec<u8>,
    /// Where each of them ends.
    ends: Vec<usize>,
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
        let held = leaf.columns(slice).into_iter().map(Column::hold).collect::<Result<Vec<_>>>()?;
        let views: Vec<_> = held.iter().map(Held::view).collect();
        for row in 0..slice.rows() as usize {
            entries.add(leaf, &views, row, Levels::default())?;
            rows += 1;
            if rows % step == 0 {
                take(mem::take(&mut entries))?;
            }
        }
    }
    if rows % step == 0 { Ok(()) } else { take(entries) }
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
    /// Where each value lies in `plain`.
    pub fn values(&self) -> impl Iterator<Item = Range<usize>> {
        [0].iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| start..end)
    }

    fn add(&mut self, leaf: &Leaf, views: &[View<'_>], row: usize, levels: Levels) -> Result<()> {
        let (view, nullable) = (&views[levels.depth], leaf.is_nullable_at(levels.depth));
        if !view.is_valid(row) {
            self.add_levels(levels);
            return if nullable {
                Ok(())
            } else {
                Err(error!(InvalidArgument, "a field that is not nullable has a null"))
            };
        }
        let mut inner =
            Levels { depth: levels.depth + 1, definition: levels.definition + i16::from(nullable), ..levels };
        match leaf.steps.get(levels.depth) {
            Some(Step::Struct { .. }) => self.add(leaf, views, view.column.offset() as usize + row, inner)?,
            Some(Step::List { .. }) => {
                let elements = view.extent(row);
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
                self.add_value(leaf, view, row);
            }
        }
        Ok(())
    }

    fn add_levels(&mut self, levels: Levels) {
        self.definitions.push(levels.definition);
        self.repetitions.push(levels.repetition);
    }

    fn add_value(&mut self, leaf: &Leaf, view: &View<'_>, row: usize) {
        let value = view.bytes(row);
        match (&leaf.data_type, leaf.physical) {
            (DataType::Boolean, _) => self.plain.push(view.boolean(row).into()),
            (DataType::Binary | DataType::String, _) => self.plain.extend_from_slice(value),
            (DataType::Decimal { .. }, Physical::FIXED_LEN_BYTE_ARRAY) => {
                self.plain.extend(value.iter().rev());
            }
            (DataType::Timestamp { unit, .. }, Physical::INT96) => self.add_int96(view.value(row), *unit),
            (data_type, _) => {
                let width = value.len();
                let is_negative = matches!(data_type, DataType::Int8 | DataType::Int16) && value[width - 1] >= 0x80;
                self.plain.extend_from_slice(value);
                self.plain.resize(self.plain.len() + leaf.width as usize - width, if is_negative { 0xff } else { 0 });
            }
        }
        self.ends.push(self.plain.len());
    }

    /// Adds a timestamp as the nanoseconds of its day, and then its Julian day.
    fn add_int96(&mut self, time: i64, unit: TimeUnit) {
        const JULIAN_DAY_OF_1970: i64 = 2_440_588;
        let nanoseconds = if unit == TimeUnit::Microsecond { 1000 } else { 1 };
        let steps_per_day = 86_400_000_000_000 / nanoseconds;
        self.plain.extend((time.rem_euclid(steps_per_day) * nanoseconds).to_le_bytes());
        self.plain.extend(((time.div_euclid(steps_per_day) + JULIAN_DAY_OF_1970) as i32).to_le_bytes());
    }
}
