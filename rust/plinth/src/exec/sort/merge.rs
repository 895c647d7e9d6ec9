//! The operator that merges sorted inputs.
//!
//! It holds the next few rows of each. Of the last rows that it holds, the least is the *frontier*: no row that is
//! still to come goes before it. So each step sorts and gives all the rows up to that one.

use std::sync::Arc;

use super::{Order, SortKey};
use crate::compute::keys::Key;
use crate::compute::sort;
use crate::exec::chain::relabelled;
use crate::exec::input::Inputs;
use crate::exec::intake::Intake;
use crate::exec::plan::{Node, Operator, Plan};
use crate::exec::task::{Parked, Task};
use crate::exec::union::common_schema;
use crate::{Batch, Result, Schema, Stream};

/// More than this, of all the inputs together, would merge no faster.
const MOST_HELD_BYTES: u64 = 2 << 30;

impl Plan {
    /// The rows of this plan and of the others, which have its types and are all sorted by the keys, in that order.
    /// Among equal keys, an earlier plan's come first.
    pub fn merge(&self, others: impl IntoIterator<Item = Self>, keys: &[SortKey]) -> Result<Self> {
        let all = Vec::from_iter([self.clone()].into_iter().chain(others));
        let schema = common_schema(&all, "merge")?;
        Ok(Self::new(schema.clone(), Merge { order: Arc::new(Order::new(keys, &schema)?), schema }, all))
    }
}

struct Merge {
    order: Arc<Order>,
    schema: Schema,
}

impl Node for Merge {
    fn start(&self, task: &Arc<Task>, children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        let inputs = children.into_iter().map(|child| relabelled(child, self.schema.clone()));
        Ok(merge(task, &self.order, inputs.collect()))
    }
}

pub(super) fn merge(task: &Arc<Task>, order: &Arc<Order>, inputs: Vec<Operator>) -> Operator {
    let (task, order) = (task.clone(), order.clone());
    let mut heads = Vec::from_iter(inputs.into_iter().map(|input| Head { rows: None, rest: Intake::new(input) }));
    Box::new(move || {
        let (scratch, each) = (order.row_bytes(), (task.share() / 8).min(MOST_HELD_BYTES) / heads.len().max(1) as u64);
        heads.iter_mut().try_for_each(|head| head.top_up(&task, scratch, each))?;
        heads.retain(|head| head.rows.is_some());
        let held = Vec::from_iter(heads.iter().flat_map(|head| head.rows.clone()));
        let Some(first) = held.first() else { return Ok(None) };
        let (merged, counts) = task.step_on(&held, first.row_bytes + scratch, |stream, batches| {
            let counts = up_to_frontier(stream, &order, batches)?;
            let ready = batches.iter().zip(&counts).map(|(batch, &count)| batch.slice(0..count));
            Ok((order.first_rows(stream, &ready.collect::<Result<Vec<_>>>()?, u64::MAX)?, counts))
        })?;
        for (head, count) in heads.iter_mut().zip(counts) {
            head.rows.take_if(|rows| {
                rows.split_first(count);
                rows.is_empty()
            });
        }
        Ok(Some(merged))
    })
}

/// One input.
struct Head {
    rows: Option<Parked>,
    rest: Intake,
}

impl Head {
    /// Once half of its rows have gone it takes more, or the frontier would soon be its last.
    fn top_up(&mut self, task: &Task, scratch: f64, most: u64) -> Result<()> {
        if self.rest.has_ended() || self.rows.as_ref().is_some_and(|rows| rows.bytes_with(scratch) >= most / 2) {
            return Ok(());
        }
        self.rest.give_back(Vec::from_iter(self.rows.take()));
        let taken = self.rest.take(task, scratch, most)?;
        // A copy lets the rest of a large batch spill.
        let copy = |stream: &Stream, batches: &[Batch]| Ok(task.park(stream.concat_batches(batches)?));
        self.rows = (!taken.is_empty()).then(|| task.step_on(&taken, 0.0, copy)).transpose()?;
        Ok(())
    }
}

/// How many rows of each batch do not come after the frontier.
fn up_to_frontier(stream: &Stream, order: &Order, batches: &[Batch]) -> Result<Vec<u64>> {
    let keys = batches.iter().map(|batch| order.keys_of(stream, batch)).collect::<Result<Vec<_>>>()?;
    let row = |key: &Key, row: u64| key.column.slice(row..row + 1);
    let lasts_of = |place: usize| keys.iter().map(|of| row(&of[place], of[place].column.len() - 1)).collect();
    let lasts = order.directed(stream.concat_each((0..order.types().len()).map(lasts_of).collect::<Result<_>>()?)?);
    let owner = stream.download_table::<u32>(&sort::first_rows(stream, lasts.clone(), 1)?)?[0] as usize;
    let frontier = order.directed(lasts.iter().map(|key| row(key, owner as u64)).collect::<Result<_>>()?);
    let counts = stream.allocate(4 * batches.len() as u64)?;
    for (place, keys) in (0..).zip(keys) {
        let count = sort::count_before(stream, keys, frontier.clone(), place <= owner as u64)?;
        stream.copy(&count, &counts.slice(4 * place..4 * place + 4)?)?;
    }
    let mut counts = Vec::from_iter(stream.download_table::<u32>(&counts)?.into_iter().map(u64::from));
    // This holds already, unless its input is not sorted.
    counts[owner] = batches[owner].rows();
    Ok(counts)
}
