//! The built side of a join, and its probes.

use std::fmt::{self, Debug};
use std::ops::Range;
use std::sync::Arc;

use super::Join;
use super::bound::{BUILT, BoundJoin, PROBE, Remainder};
use super::not_in::BuiltKeys;
use super::output::{Picked, Taken, in_windows};
use crate::compute::join::{INDEX_BYTES, JoinIndex, PROBE_BYTES, Pairs, ProbeRows, without_nulls};
use crate::compute::{Room, rows};
use crate::exec::chain::{all_of, in_turn, nothing, only};
use crate::exec::intake::Intake;
use crate::exec::plan::{Execution, Operator};
use crate::exec::task::{Parked, Task};
use crate::memory::{Handle, Spillable};
use crate::{Batch, Column, Error, Result, Schema, Stream, col};

/// The built side of a [`Join`]. Any number of threads may probe it at once, each on a stream of its device. Clones
/// share it. While nobody is using it, it may spill.
#[derive(Clone)]
pub struct JoinTable {
    join: Arc<BoundJoin>,
    rows: Parked,
    index: Spillable<JoinIndex>,
    is_unique: bool,
    /// Which built rows have matched. There is a mark for each row if the join has a condition, and otherwise for each
    /// distinct key.
    marks: Option<Marks>,
    built_keys: BuiltKeys,
}

/// Booleans that are set in place. Setting one again changes nothing, so a step that failed may be repeated.
pub(super) type Marks = Spillable<Column>;

impl Stream {
    /// Builds one side of a join from all its rows, for batches of the other side that have the `probing` schema.
    pub fn join_table(&self, join: &Join, built: &Batch, probing: &Schema) -> Result<JoinTable> {
        self.device().check_alive()?;
        let (left, right) = if join.builds_left { (built.schema(), probing) } else { (probing, built.schema()) };
        let (join, task) = (Arc::new(BoundJoin::new(join, left, right)?), Task::new(self, false));
        let rows = task.park(task.adopt(built.clone())?);
        JoinTable::build(&task, &join, rows)?.with_screening(&task)
    }

    /// The rows that a batch of the other side gives. Its pairs come in the order of its own rows, and then of the
    /// built ones. An outer join's unmatched rows may follow them.
    pub fn probe(&self, table: &JoinTable, batch: &Batch) -> Result<Execution> {
        self.device().check_alive()?;
        let task = Arc::new(Task::new(self, false));
        let batch = task.adopt(batch.clone())?.relabelled(&table.join.sides[PROBE].schema)?;
        Ok(Execution::new(&task, table.probe(&task, only(batch))))
    }

    /// The rows that the built side gives of its own, such as those that an outer join has not matched. Ask for them
    /// once every probe has given its last batch.
    pub fn finish_join(&self, table: &JoinTable) -> Result<Execution> {
        self.device().check_alive()?;
        let task = Arc::new(Task::new(self, false));
        Ok(Execution::new(&task, table.finish(&task)))
    }
}

impl JoinTable {
    /// The schema of the join's batches.
    pub fn schema(&self) -> &Schema {
        self.join.output.schema()
    }

    pub(super) fn build(task: &Task, join: &Arc<BoundJoin>, rows: Parked) -> Result<Self> {
        let side = &join.sides[BUILT];
        let bytes = (rows.len() as f64 * (side.keys.row_bytes() + INDEX_BYTES)) as u64;
        let index = task.step(bytes, &[rows.handle()], |stream| {
            let keys = side.keys.evaluate(stream, &rows.lock(stream)?, None).map_err(Error::without_row)?;
            let plain = keys.iter().zip(&join.null_safe).filter(|(_, is_safe)| !**is_safe).map(|(key, _)| key);
            let lists_rows = join.visits_pairs() || side.remainder != Remainder::Nothing;
            JoinIndex::new(stream, rows.len(), &keys, without_nulls(stream, plain)?.as_ref(), lists_rows)
        })?;
        let (is_unique, index) = (index.is_unique(), Spillable::new(&task.stream, index));
        let marks = new_marks(task, join, BUILT, rows.len())?;
        Ok(Self { join: join.clone(), rows, index, is_unique, marks, built_keys: BuiltKeys::Nothing })
    }

    /// Has a table that holds all of the built side screen the probing rows of a `not in` itself.
    pub(super) fn with_screening(self, task: &Task) -> Result<Self> {
        Ok(Self { built_keys: BuiltKeys::of(task, &self.join, &self.rows)?, ..self })
    }

    /// All that the rows of an input give. It is not read if that must be nothing.
    pub(super) fn probe(&self, task: &Arc<Task>, input: Operator) -> Operator {
        if self.rows.is_empty() && !self.join.gives_alone(PROBE) {
            return nothing();
        }
        let input = self.built_keys.screen(task, &self.join, input);
        let (table, task, mut intake) = (self.clone(), task.clone(), Intake::new(input));
        in_turn(move || {
            let Some(mut rest) = intake.next_coalesced(&task)? else { return Ok(None) };
            let fitting = (task.share() / 8) as f64 / (table.join.sides[PROBE].keys.row_bytes() + PROBE_BYTES);
            let rows = rest.split_first((fitting as u64).clamp(1, rows::MOST_ROWS));
            intake.give_back(vec![rest]);
            // With unique keys and no condition, each row makes one pair whether it matches or not, and needs no mark.
            let is_in_place = table.is_unique && table.join.gives_pairs && table.join.condition.is_none();
            let marks = if is_in_place { None } else { new_marks(&task, &table.join, PROBE, rows.len())? };
            let pairs = table.pairs(&task, rows.clone(), marks.clone())?;
            Ok(Some(all_of([pairs, table.remainder(&task, PROBE, rows, marks)])))
        })
    }

    pub(super) fn finish(&self, task: &Arc<Task>) -> Operator {
        self.remainder(task, BUILT, self.rows.clone(), self.marks.clone())
    }

    /// The pairs of some rows. By its end it has marked both sides. Without `marks`, an outer join's unmatched rows are
    /// among the pairs.
    pub(super) fn pairs(&self, task: &Arc<Task>, rows: Parked, marks: Option<Marks>) -> Result<Operator> {
        let (table, own_task, join) = (self.clone(), task.clone(), &self.join);
        let mut needed = handles([&rows, &self.rows], [&marks, &self.marks]);
        needed.push(Box::new(self.index.clone()));
        let bytes = (rows.len() as f64 * (join.sides[PROBE].keys.row_bytes() + PROBE_BYTES)) as u64;
        let (found, row_bytes) =
            task.step(bytes, &Vec::from_iter(needed.iter().map(|it| &**it as &dyn Handle)), |stream| {
                let (batch, index) = (rows.lock(stream)?, self.index.lock(stream)?.clone());
                let keys = join.sides[PROBE].keys.evaluate(stream, &batch, None).map_err(Error::without_row)?;
                let found = index.find(stream, rows.len(), &keys, join.visits_pairs())?;
                if join.condition.is_none() {
                    with_marks(stream, &marks, |marks| rows::mark_filled(stream, marks, &found.ids))?;
                    with_marks(stream, &self.marks, |marks| rows::mark_listed(stream, marks, &found.ids))?;
                }
                Ok((found, self.pair_bytes(&batch, &self.rows.lock(stream)?)))
            })?;
        let (places, found) = (0..found.places, Spillable::new(&task.stream, found));
        needed.push(Box::new(found.clone()));
        Ok(in_windows(task, places, row_bytes, join.batch_bytes, needed, move |stream, window, room| {
            let index = table.index.lock(stream)?.clone();
            let pairs = index.pairs(stream, &*found.lock(stream)?, window)?;
            table.give_pairs(&own_task, stream, &rows.lock(stream)?, pairs, &marks, room)
        }))
    }

    fn pair_bytes(&self, probe: &Batch, built: &Batch) -> f64 {
        let [probe, built] = [probe, built].map(|side| Vec::from_iter(side.columns().iter().map(Column::row_bytes)));
        let condition =
            self.join.condition.iter().map(|(test, inputs)| test.row_bytes() + inputs.row_bytes([&probe, &built]));
        condition.sum::<f64>() + self.join.output.row_bytes([&probe, &built])
    }

    fn give_pairs(
        &self,
        task: &Task,
        stream: &Stream,
        probe: &Batch,
        mut pairs: Pairs,
        marks: &Option<Marks>,
        room: &Room,
    ) -> Result<Option<Batch>> {
        let (join, built) = (&self.join, self.rows.lock(stream)?);
        let has_nulls = marks.is_none() && join.sides[PROBE].remainder == Remainder::Unmatched;
        let take = |columns: &Picked, pairs: &Pairs| {
            let each;
            let probe = match &pairs.probe {
                ProbeRows::Listed(rows) => Taken::Listed { from: probe, rows, has_nulls: false },
                ProbeRows::Each(rows) => {
                    each = probe.slice(rows.clone())?;
                    Taken::All(&each)
                }
            };
            columns.take(
                stream,
                pairs.len(),
                [probe, Taken::Listed { from: &built, rows: &pairs.built, has_nulls }],
                room,
            )
        };
        if !has_nulls {
            pairs = pairs.matched(stream)?;
        }
        if let Some((condition, inputs)) = &join.condition {
            let rows = take(inputs, &pairs)?;
            let holds = condition
                .evaluate(stream, &rows, None)
                .or_else(|error| task.fail_at_row(stream, &rows, error))?
                .remove(0);
            pairs = pairs.filter(stream, &holds)?;
            with_marks(stream, marks, |marks| rows::mark_listed(stream, marks, &pairs.probe_list(stream)?))?;
            with_marks(stream, &self.marks, |marks| rows::mark_listed(stream, marks, &pairs.built))?;
        }
        (join.gives_pairs && pairs.len() > 0).then(|| take(&join.output, &pairs)).transpose()
    }

    /// What some rows of a side give of their own. It reads their marks only when it runs.
    pub(super) fn remainder(&self, task: &Arc<Task>, side: usize, rows: Parked, marks: Option<Marks>) -> Operator {
        let (table, Some(own_marks)) = (self.clone(), marks.clone()) else { return nothing() };
        let marks_keys = side == BUILT && self.join.condition.is_none();
        let mut needed = handles([&rows], [&marks]);
        needed.extend(marks_keys.then(|| Box::new(self.index.clone()) as _));
        let nulls = self.schema().fields().iter().filter_map(|field| field.data_type().byte_width()).sum::<u64>();
        let (row_bytes, batch_bytes) = (rows.row_bytes.max(nulls as f64), self.join.batch_bytes);
        in_windows(task, 0..rows.len(), row_bytes, batch_bytes, needed, move |stream, window: Range<u64>, room| {
            let (batch, marks) = (rows.lock(stream)?.slice(window.clone())?, own_marks.lock(stream)?.clone());
            let marks = match marks_keys {
                true => table.index.lock(stream)?.marks_of_rows(stream, &marks, window)?,
                false => marks.slice(window)?,
            };
            table.give_remainder(stream, side, &batch, marks, room).map(Some)
        })
    }

    fn give_remainder(&self, stream: &Stream, side: usize, batch: &Batch, marks: Column, room: &Room) -> Result<Batch> {
        let flags = Batch::from_columns([("mark", marks.clone())])?;
        let alone = |count, own| {
            let sides = if side == PROBE { [own, Taken::Nulls] } else { [Taken::Nulls, own] };
            self.join.output.take(stream, count, sides, room)
        };
        let (flagged, rows) = match self.join.sides[side].remainder {
            Remainder::Flagged => (batch.beside(&flags)?, None),
            Remainder::Matched => (batch.clone(), Some(stream.rows_where(&marks)?)),
            _ => (batch.clone(), Some(stream.rows_where(&stream.evaluate(&flags, &!col("mark"))?)?)),
        };
        match rows.as_ref().filter(|rows| rows::count(rows) < batch.rows()) {
            Some(rows) => alone(rows::count(rows), Taken::Listed { from: batch, rows, has_nulls: false }),
            None => alone(batch.rows(), Taken::All(&flagged)),
        }
    }
}

impl Debug for JoinTable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "JoinTable({} rows)", self.rows.len())
    }
}

/// Cleared marks for some rows of a side. A side that has no remainder needs none.
pub(super) fn new_marks(task: &Task, join: &BoundJoin, side: usize, rows: u64) -> Result<Option<Marks>> {
    let make = || task.step(rows / 8, &[], |stream| Ok(Spillable::new(&task.stream, rows::no_marks(stream, rows)?)));
    (join.sides[side].remainder != Remainder::Nothing).then(make).transpose()
}

fn with_marks(stream: &Stream, marks: &Option<Marks>, mark: impl FnOnce(&Column) -> Result<()>) -> Result<()> {
    marks.as_ref().map_or(Ok(()), |marks| mark(&*marks.lock(stream)?))
}

fn handles<const SIDES: usize>(rows: [&Parked; SIDES], marks: [&Option<Marks>; SIDES]) -> Vec<Box<dyn Handle + Send>> {
    let rows = rows.into_iter().map(|rows| Box::new(rows.handle().clone()) as _);
    rows.chain(marks.into_iter().flatten().map(|marks| Box::new(marks.clone()) as _)).collect()
}
