//! The operator that measures a *frame* of the rows around each one. Its input is sorted by partition, and then by
//! order.
//!
//! It takes whole partitions at a time. Where one is too large for that and every frame is a running one, it cuts the
//! partition between peers, and carries the last row's results into the next part.

mod frames;
mod measures;

use std::slice;
use std::sync::Arc;

use self::frames::{Edge, Frames};
use self::measures::Measure;
use super::input::Inputs;
use super::intake::Intake;
use super::plan::{Node, Operator, Plan};
use super::sort::{Order, SortKey};
use super::task::{Parked, Task};
use crate::compute::keys::Key;
use crate::compute::{rows, sort};
use crate::{Batch, DataType, Field, Result, Schema, Stream};

/// What the frames of one row take, and then each call.
const FRAME_BYTES: f64 = 48.0;
const CALL_BYTES: f64 = 64.0;

/// It adds the column `NAME.count`, and `NAME.value` if its measure has one.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WindowCall {
    name: String,
    measure: Measure,
    /// The frame has the rows from the first edge up to the second.
    frame: [Edge; 2],
}

impl Plan {
    /// The same rows, with the columns of some calls. The first `partitioning` of the keys make the partitions.
    pub(super) fn window(&self, keys: &[SortKey], partitioning: usize, calls: Vec<WindowCall>) -> Result<Self> {
        let order = (!keys.is_empty()).then(|| Order::new(keys, self.schema())).transpose()?;
        let (partitioning, mut added) = (partitioning.min(keys.len()), Vec::new());
        let order_types = order.as_ref().map_or(&[][..], |order| &order.types()[partitioning..]);
        for WindowCall { name, measure, frame } in &calls {
            frame.iter().try_for_each(|edge| edge.check(self.schema(), order_types))?;
            added.push(Field::new(format!("{name}.count"), DataType::Int64, true));
            added.extend(measure.value_type(self.schema())?.map(|to| Field::new(format!("{name}.value"), to, true)));
        }
        let schema = Schema::new([self.schema().fields(), &added].concat());
        Ok(Self::new(
            schema,
            Arc::new(Window { order, partitioning, calls, added: Schema::new(added) }),
            vec![self.clone()],
        ))
    }
}

struct Window {
    order: Option<Order>,
    partitioning: usize,
    calls: Vec<WindowCall>,
    added: Schema,
}

/// What is known of a partition whose first rows have been given.
struct Carried {
    rows: u64,
    /// The results of the last of those.
    results: Batch,
}

impl Node for Arc<Window> {
    fn start(&self, task: &Arc<Task>, mut children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        let (window, task) = (self.clone(), task.clone());
        let (mut intake, mut carried) = (Intake::new(children.remove(0)), None);
        Ok(Box::new(move || {
            let Some((part, goes_on)) = window.next_part(&task, &mut intake)? else { return Ok(None) };
            let batch;
            (batch, carried) = task.step_on(&[part], window.row_bytes(), |stream, part| {
                let results = window.results(stream, &part[0], carried.as_ref())?;
                let carry = || {
                    let rows = results.rows() + carried.as_ref().map_or(0, |carried: &Carried| carried.rows);
                    let last = results.slice(results.rows() - 1..results.rows())?;
                    stream.concat_batches(&[last]).map(|results| Carried { rows, results })
                };
                Ok((part[0].beside(&results)?, goes_on.then(carry).transpose()?))
            })?;
            Ok(Some(batch))
        }))
    }
}

impl Window {
    fn row_bytes(&self) -> f64 {
        FRAME_BYTES + CALL_BYTES * self.calls.len() as f64
    }

    fn keys_of(&self, stream: &Stream, batch: &Batch) -> Result<Vec<Key>> {
        self.order.as_ref().map_or(Ok(Vec::new()), |order| order.keys_of(stream, batch))
    }

    /// Some rows that can be measured alone, and whether they are all of one partition that goes on after them.
    fn next_part(&self, task: &Task, intake: &mut Intake) -> Result<Option<(Parked, bool)>> {
        let mut most = task.share() / 4;
        loop {
            let held = intake.take(task, self.row_bytes(), most)?;
            let Some(mut rows) = (!held.is_empty()).then(|| task.concat(held)).transpose()? else { return Ok(None) };
            let (count, goes_on) = match intake.has_ended() {
                true => (rows.len(), false),
                false => task.step_on(slice::from_ref(&rows), 0.0, |stream, batch| self.cut(stream, &batch[0]))?,
            };
            let first = rows.split_first(count);
            intake.give_back(vec![rows]);
            if count > 0 {
                return Ok(Some((first, goes_on)));
            }
            most = most.saturating_mul(2).max(1);
        }
    }

    /// How many of some rows need no later ones, and whether their partition goes on.
    fn cut(&self, stream: &Stream, batch: &Batch) -> Result<(u64, bool)> {
        let keys = self.keys_of(stream, batch)?;
        let before_last = |keys: &[Key]| -> Result<u64> {
            if keys.is_empty() {
                return Ok(0);
            }
            let last =
                keys.iter().map(|key| Ok(Key { column: key.column.slice(batch.rows() - 1..batch.rows())?, ..*key }));
            let count = sort::count_before(stream, keys.to_vec(), last.collect::<Result<_>>()?, false)?;
            Ok(stream.download_table::<u32>(&count)?[0].into())
        };
        Ok(match before_last(&keys[..self.partitioning])? {
            0 if !self.calls.iter().all(|call| call.measure.can_carry_over(&call.frame)) => (0, false),
            0 if self.calls.iter().any(|call| call.measure.looks_at_peers(&call.frame)) => (before_last(&keys)?, true),
            0 => (batch.rows() - 1, true),
            whole => (whole, false),
        })
    }

    fn results(&self, stream: &Stream, batch: &Batch, carried: Option<&Carried>) -> Result<Batch> {
        rows::check_count(batch.rows(), "measure")?;
        let frames = Frames::new(stream, batch, &self.keys_of(stream, batch)?, self.partitioning)?;
        let mut columns = Vec::new();
        for WindowCall { measure, frame, .. } in &self.calls {
            let own = measure.over(&frames, frame)?;
            columns.extend(match carried {
                Some(Carried { rows, results }) => {
                    measure.with_carry(&frames, &own, *rows, &results.columns()[columns.len()..])?
                }
                None => own,
            });
        }
        let columns =
            columns.iter().zip(self.added.fields()).map(|(column, field)| column.relabelled(field.data_type()));
        Batch::new(self.added.clone(), batch.rows(), columns.collect())
    }
}
