//! Totals of the rows that share a key.
//!
//! Rows first have their groups found in a key index, and then each accumulator takes one pass over its values. Nothing
//! writes to the totals that are known: new ones are made beside them, and take their place only when all has gone
//! well.

mod abi;
mod cpu;
mod cuda;
mod float_sum;
mod folds;
mod layout;
mod totals;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use self::folds::Groups;
use self::layout::Method;
pub(crate) use self::layout::{Aggregate, Layout};
use self::totals::{BackEnd, Grouped, Totals};
use super::Overflow;
use super::key_index::{KeyIndex, KeyRows};
use crate::memory::{Restore, Spill};
use crate::{Batch, Column, Field, Result, Schema, Stream};

/// Rows are taken in parts of this many, which keeps kernels' numbers to 32 bits and bounds their scratch. Unit tests
/// cross the joins with few rows.
const ROWS_PER_PART: u64 = if cfg!(test) { 1000 } else { 1 << 28 };

/// The groups of the rows so far. A call that fails leaves them as they were.
pub(crate) struct GroupTable {
    layout: Arc<Layout>,
    /// There is none where there are no keys, and so exactly one group.
    index: Option<KeyIndex>,
    /// One for each accumulator.
    totals: Vec<Totals>,
}

/// Some rows, with a column for each key and for each of the layout's values.
pub(crate) struct Rows<'a> {
    pub count: u64,
    /// The other rows are not read.
    pub selection: Option<&'a Column>,
    pub keys: &'a [Column],
    pub values: &'a [Column],
}

impl GroupTable {
    pub fn new(stream: &Stream, layout: &Arc<Layout>) -> Result<Self> {
        let index = (!layout.keys.is_empty()).then(|| KeyIndex::empty(stream, &layout.keys)).transpose()?;
        let totals = Totals::of_empty(stream, &layout.accumulators, index.is_none().into())?;
        Ok(Self { layout: layout.clone(), totals, index })
    }

    pub fn len(&self) -> u64 {
        self.index.as_ref().map_or(1, KeyIndex::len)
    }

    pub fn add(&mut self, stream: &Stream, rows: &Rows<'_>) -> Result<()> {
        let layout = self.layout.clone();
        self.take_in(stream, rows, |index, totals, values, grouped| {
            let accumulator = &layout.accumulators[index];
            let column = accumulator.values.map(|place| &values[place]);
            match (accumulator.method, totals, column) {
                (Method::Fold(place), Totals::Kept(known), Some(states)) => {
                    folds::fold(stream, &layout.merges[place], known, states, grouped).map(|new| *known = new)
                }
                (method, totals, _) => totals.add_values(stream, method, column, grouped),
            }
        })
    }

    /// Adds groups that [`Self::to_batch`] gave, or any rows of such batches.
    pub fn merge(&mut self, stream: &Stream, others: &Batch) -> Result<()> {
        let (layout, (keys, values)) = (self.layout.clone(), others.columns().split_at(self.layout.keys.len()));
        let rows = Rows { count: others.rows(), selection: None, keys, values };
        self.take_in(stream, &rows, |index, totals, others, grouped| {
            match (layout.accumulators[index].method, totals, &others[index]) {
                (Method::Fold(place), Totals::Kept(known), states) => {
                    folds::fold(stream, &layout.merges[place], known, states, grouped).map(|new| *known = new)
                }
                (method, totals, others) => {
                    totals.add_totals(stream, method, &Totals::from_column(method, others)?, grouped)
                }
            }
        })
    }

    /// The keys, and then the exact totals of each accumulator. Nothing is copied.
    pub fn to_batch(&self) -> Result<Batch> {
        let totals = self
            .totals
            .iter()
            .zip(&self.layout.accumulators)
            .map(|(totals, each)| totals.to_column(each.method, self.len()));
        let columns = self.keys().iter().cloned().map(Ok).chain(totals).collect::<Result<Vec<_>>>()?;
        let schema = Schema::new(columns.iter().map(|column| Field::new("", column.data_type().clone(), true)));
        Batch::new(schema, self.len(), columns)
    }

    /// The columns of the keys, and then those of the layout's results. Waits to learn whether any has overflowed.
    pub fn results(&self, stream: &Stream) -> Result<Vec<Column>> {
        Ok([self.keys(), &Self::finish(stream, &self.layout, &self.totals, self.len())?].concat())
    }

    fn finish(stream: &Stream, layout: &Layout, totals: &[Totals], groups: u64) -> Result<Vec<Column>> {
        let from_words =
            Vec::from_iter(layout.results.iter().filter(|it| matches!(totals[it.accumulator], Totals::Words(_))));
        let mut finished = back_end(stream).finish(stream, layout, &from_words, totals, groups)?.into_iter();
        let results = layout.results.iter().map(|aggregate| match &totals[aggregate.accumulator] {
            Totals::Kept(column) => Ok(column.clone()),
            Totals::Words(_) => match finished.next().expect("each was finished") {
                (_, true) if aggregate.overflow == Overflow::Raise => Err(aggregate.overflow_error()),
                (column, _) => Ok(column),
            },
        });
        results.collect()
    }

    fn keys(&self) -> &[Column] {
        self.index.as_ref().map_or(&[], KeyIndex::keys)
    }

    /// Finds the groups of each part of the rows, and has `update` add them to a copy of the totals of the accumulator
    /// at each place.
    fn take_in(
        &mut self,
        stream: &Stream,
        rows: &Rows<'_>,
        update: impl Fn(usize, &mut Totals, &[Column], Grouped<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut next: Option<Self> = None;
        for start in (0..rows.count).step_by(ROWS_PER_PART as usize) {
            let (known, part) = (next.as_mut().unwrap_or(self), start..rows.count.min(start + ROWS_PER_PART));
            let slice =
                |columns: &[Column]| columns.iter().map(|it| it.slice(part.clone())).collect::<Result<Vec<_>>>();
            let (keys, values) = (slice(rows.keys)?, slice(rows.values)?);
            let selection = rows.selection.map(|selection| selection.slice(part.clone())).transpose()?;
            let key_rows = KeyRows { keys: &keys, selection: selection.as_ref() };
            let inserted = known.index.as_mut().map(|index| index.insert(stream, key_rows));
            let (index, groups) = inserted.transpose()?.unzip();
            let group_count = index.as_ref().map_or(1, KeyIndex::len);
            let mut totals = Totals::extended(stream, &known.layout.accumulators, &known.totals, group_count)?;
            for (place, totals) in totals.iter_mut().enumerate().filter(|_| group_count > 0) {
                let grouped = Grouped {
                    rows: part.end - start,
                    groups: groups.as_ref(),
                    selection: selection.as_ref().filter(|_| groups.is_none()),
                    group_count,
                    needs_count: known.layout.counted.contains(&place),
                };
                update(place, totals, &values, grouped)?;
            }
            next = Some(Self { layout: known.layout.clone(), totals, index });
        }
        next.into_iter().for_each(|next| *self = next);
        Ok(())
    }
}

impl Spill for GroupTable {
    type Shape = (Arc<Layout>, <Batch as Spill>::Shape);

    fn device_bytes(&self) -> u64 {
        self.to_batch().map_or(0, |batch| batch.device_bytes()) + self.index.as_ref().map_or(0, KeyIndex::table_bytes)
    }

    fn pack(&self, stream: &Stream, write: &mut dyn FnMut(Vec<u8>) -> Result<()>) -> Result<Self::Shape> {
        Ok((self.layout.clone(), self.to_batch()?.pack(stream, write)?))
    }
}

impl Restore for GroupTable {
    fn unpack(
        (layout, emptied): &Self::Shape,
        stream: &Stream,
        blocks: &mut dyn Iterator<Item = Result<Cow<'_, [u8]>>>,
    ) -> Result<Self> {
        let batch = Batch::unpack(emptied, stream, blocks)?;
        let (keys, totals) = batch.columns().split_at(layout.keys.len());
        let index = (!keys.is_empty()).then(|| KeyIndex::of_distinct(keys.to_vec()));
        Ok(Self {
            layout: layout.clone(),
            index,
            totals: totals
                .iter()
                .zip(&layout.accumulators)
                .map(|(it, each)| Totals::from_column(each.method, it))
                .collect::<Result<_>>()?,
        })
    }
}

fn back_end(stream: &Stream) -> &'static dyn BackEnd {
    if stream.device().is_gpu() { &cuda::Cuda } else { &cpu::Cpu }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DataType, Device, DeviceChoice, Reduction};

    #[test]
    fn groups_carry_on_from_part_to_part() -> Result<()> {
        let gpu = std::env::var_os("PLINTH_TEST_CUDA").map(|_| DeviceChoice::Cuda(0));
        for choice in gpu.into_iter().chain([DeviceChoice::Cpu]) {
            let (stream, count) = (Device::builder().choice(choice).open()?.new_stream()?, 3 * ROWS_PER_PART + 5);
            let keys: Vec<u64> = (0..count).map(|row| row / 7).collect();
            let column =
                [Column::new(DataType::UInt64, count, stream.buffer_from(bytemuck::cast_slice(&keys))?, None)?];
            let mut layout = Layout::default();
            layout.add_key(&DataType::UInt64)?;
            let sum = layout.accumulator(Reduction::Sum, Some((0, &DataType::UInt64)))?;
            layout.add_result(Aggregate::new(Field::new("sum", DataType::UInt64, true), Reduction::Sum, sum));
            let mut table = GroupTable::new(&stream, &layout.into())?;
            let evens = Column::new(DataType::Boolean, count, stream.buffer_from(&vec![0x55; count as usize])?, None)?;
            for selection in [None, Some(&evens)] {
                table.add(&stream, &Rows { count, selection, keys: &column, values: &column })?;
            }
            let mut wanted = vec![0; count.div_ceil(7) as usize];
            keys.iter().chain(keys.iter().step_by(2)).for_each(|&key| wanted[key as usize] += key);
            let results = table.results(&stream)?;
            let [keys, sums] = [0, 1].map(|place| stream.download_table::<u64>(results[place].values().unwrap()));
            let mut found = Vec::from_iter(keys?.into_iter().zip(sums?));
            found.sort_unstable();
            assert!(found.into_iter().eq((0..).zip(wanted)));
        }
        Ok(())
    }
}
