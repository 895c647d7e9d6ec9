//! Grouping by the kernels of `kernels/compute/group_*.cu`.
//!
//! A batch first has the group of each row found, and then one pass for each accumulator. It never writes to what the
//! groups know, but makes the next [`Known`] beside it, which takes its place only when all has gone well.

mod columns;
mod table;
mod totals;

use std::borrow::Cow;

use self::columns::pick;
use self::table::Table;
use self::totals::{Grouped, Totals};
use super::Rows;
use super::plan::Plan;
use crate::{Column, Result, Stream};

/// Kernels take a batch in parts of this many rows, which keeps their references to 32 bits and bounds their scratch.
/// Unit tests cross the joins with few rows.
const ROWS_PER_PART: u64 = if cfg!(test) { 1000 } else { 1 << 28 };

pub(super) struct State {
    known: Known,
    /// An index of the known keys. A failed call loses it, and the next one makes it again.
    table: Option<Table>,
}

#[derive(Clone)]
struct Known {
    groups: u32,
    keys: Vec<Column>,
    /// One for each accumulator.
    totals: Vec<Totals>,
}

impl State {
    pub fn new(stream: &Stream, plan: &Plan) -> Result<Self> {
        let groups = u32::from(plan.keys.is_empty());
        let keys = plan.keys.iter().map(|key| Column::nulls(stream, &key.data_type, 0)).collect::<Result<_>>()?;
        let totals = plan.accumulators.iter().map(|&each| Totals::new(stream, each, plan.input_type(each), groups));
        Ok(Self { known: Known { groups, keys, totals: totals.collect::<Result<_>>()? }, table: None })
    }

    pub fn add(&mut self, stream: &Stream, plan: &Plan, rows: &Rows) -> Result<()> {
        let (mut known, mut table) = (Cow::Borrowed(&self.known), self.table.take());
        for start in (0..rows.count).step_by(ROWS_PER_PART as usize) {
            known = Cow::Owned(known.with(stream, plan, &part_of(rows, start)?, &mut table)?);
        }
        *self = Self { known: known.into_owned(), table };
        Ok(())
    }

    pub fn result(&self, stream: &Stream, plan: &Plan) -> Result<(u64, Vec<Column>)> {
        let Known { groups, keys, totals } = &self.known;
        let aggregates = totals::finish(stream, plan, totals, *groups)?;
        Ok(((*groups).into(), keys.iter().cloned().chain(aggregates).collect()))
    }
}

impl Known {
    fn with(&self, stream: &Stream, plan: &Plan, rows: &Rows, table: &mut Option<Table>) -> Result<Self> {
        let found = (!rows.keys.is_empty()).then(|| table::find(stream, self, rows, table)).transpose()?;
        let new_keys = found.as_ref().and_then(|found| found.new_keys.as_ref());
        let groups = self.groups + found.as_ref().map_or(0, |found| found.new_groups);
        let keys = self.keys.iter().zip(&rows.keys).map(|(known, batch)| match new_keys {
            Some(references) => pick(stream, known, batch, references, groups),
            None => Ok(known.clone()),
        });
        let keys = keys.collect::<Result<_>>()?;
        let grouped = Grouped { rows, groups: found.as_ref().map(|found| &found.groups), group_count: groups };
        let totals =
            self.totals.iter().zip(&plan.accumulators).map(|(known, &each)| known.with(stream, each, &grouped));
        Ok(Self { groups, keys, totals: totals.collect::<Result<_>>()? })
    }
}

fn part_of(rows: &Rows, start: u64) -> Result<Rows> {
    let count = ROWS_PER_PART.min(rows.count - start);
    let slice = |column: &Column| column.slice(start..start + count);
    Ok(Rows {
        count,
        selection: rows.selection.as_ref().map(slice).transpose()?,
        keys: rows.keys.iter().map(slice).collect::<Result<_>>()?,
        values: rows.values.iter().map(slice).collect::<Result<_>>()?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Batch, DataType, Device, DeviceChoice, Field, GroupBy, Reduction, Scalar, Schema, col};

    #[test]
    fn groups_carry_on_from_part_to_part() -> Result<()> {
        if std::env::var_os("PLINTH_TEST_CUDA").is_none() {
            return Ok(());
        }
        let stream = Device::builder().choice(DeviceChoice::Cuda(0)).open()?.new_stream()?;
        let rows = 3 * ROWS_PER_PART + 5;
        let keys: Vec<u64> = (0..rows).map(|row| row / 7).collect();
        let column = Column::new(DataType::UInt64, rows, stream.buffer_from(bytemuck::cast_slice(&keys))?, None)?;
        let batch = Batch::new(Schema::new([Field::new("key", DataType::UInt64, false)]), rows, vec![column])?;
        let query = GroupBy::new().key("key", col("key")).aggregate("sum", Reduction::Sum, col("key"));
        let mut groups = stream.group_by(&query, batch.schema())?;
        groups.add(&batch)?;
        let result = groups.result()?;
        assert_eq!(result.rows(), rows.div_ceil(7));
        let total = stream.reduce(result.column("sum")?, &[Reduction::Sum])?.wait()?;
        assert_eq!(total, [Scalar::Integer(keys.iter().sum::<u64>().into())]);
        Ok(())
    }
}
