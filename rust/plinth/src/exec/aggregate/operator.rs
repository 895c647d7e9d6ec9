//! The operator that groups rows, in any phase.
//!
//! Groups gather in one table. Whenever that outgrows its share of memory, its exact totals are dealt into partitions
//! by the hash of their keys, and it starts afresh. At the end each partition's totals are merged in the same way,
//! alone. So where the memory ran out changes no result.

use std::sync::Arc;

use super::grouping::Grouping;
use super::phases::{self, AggregateCall, Phase};
use crate::compute::group::GroupTable;
use crate::exec::input::Inputs;
use crate::exec::intake::Intake;
use crate::exec::pieces::{MOST_LEVELS, Partitions, Piece, Queue};
use crate::exec::plan::{Node, Operator, Plan};
use crate::exec::task::{Parked, Task};
use crate::memory::{Spill, Spillable};
use crate::{Batch, Expr, Field, Reduction, Result, Scalar, Schema, Stream};

/// Finding a row's group takes its id, its place among the new keys, and two slots of a hash table.
const INDEX_BYTES: f64 = 24.0;
/// A partition is sure to fit a table that may have this many times its bytes.
const ROOM_FOR_TOTALS: u64 = 3;

impl Plan {
    /// A row for each group of the rows whose `keys` are equal, in no particular order: the keys, and then the buffers
    /// or the results of the aggregates. With no keys there is exactly one group, even of no rows.
    ///
    /// Sums are exact, and one of floats is rounded once, so no order of the rows changes them.
    pub fn aggregate(
        &self,
        phase: Phase,
        keys: impl IntoIterator<Item = (impl Into<String>, Expr)>,
        aggregates: impl IntoIterator<Item = AggregateCall>,
    ) -> Result<Self> {
        let keys = Vec::from_iter(keys.into_iter().map(|(name, key)| (name.into(), key)));
        // A filter only selects rows here, which saves copying them.
        let filtered = self.as_filtered();
        let (input, filter) =
            filtered.as_ref().map_or((self, None), |it| (it.input, Some((it.condition, it.input.schema()))));
        let filter_meters = filtered.as_ref().map_or_else(Vec::new, |it| it.meters.to_vec());
        let (grouping, outputs) = phases::plan(phase, self.schema(), filter, &keys, &Vec::from_iter(aggregates))?;
        let fields = grouping.schema().fields().iter().enumerate();
        let schema =
            Schema::new(fields.map(|(place, field)| Field::new(place.to_string(), field.data_type().clone(), true)));
        Self::new(
            schema.clone(),
            Aggregate { grouping: Arc::new(grouping), schema, filter_meters },
            vec![input.clone()],
        )
        .project(outputs)
    }
}

#[derive(Clone)]
struct Aggregate {
    grouping: Arc<Grouping>,
    schema: Schema,
    filter_meters: Vec<usize>,
}

impl Node for Aggregate {
    fn start(&self, task: &Arc<Task>, mut children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        let (node, task, mut sources) = (self.clone(), task.clone(), vec![Source::Rows(children.remove(0))]);
        Ok(Box::new(move || {
            while let Some(source) = sources.pop() {
                match Pass::over(source, &task, &node)?.finish()? {
                    Outcome::Groups(batch) if batch.rows() == 0 => {}
                    Outcome::Groups(batch) => {
                        return Batch::new(node.schema.clone(), batch.rows(), batch.columns().to_vec()).map(Some);
                    }
                    Outcome::Partitions(partitions) => sources.extend(partitions),
                }
            }
            Ok(None)
        }))
    }
}

/// What one pass takes in.
enum Source {
    Rows(Operator),
    /// Some totals that have been partitioned `level` times.
    Totals {
        pieces: Queue,
        level: u32,
    },
}

enum Outcome {
    Groups(Batch),
    Partitions(Vec<Source>),
}

/// Gathers the groups of one source.
struct Pass<'a> {
    task: &'a Task,
    grouping: &'a Grouping,
    level: u32,
    table: Spillable<GroupTable>,
    /// The size of the table, which may have spilled since.
    groups: u64,
    bytes: u64,
    /// The bytes of all the totals that it merges, which for rows are not known.
    totals_bytes: Option<u64>,
    /// There are none until the table has been emptied into them.
    partitions: Option<Partitions>,
}

impl<'a> Pass<'a> {
    fn over(source: Source, task: &'a Task, node: &'a Aggregate) -> Result<Self> {
        let Aggregate { grouping, filter_meters, .. } = node;
        let (level, totals_bytes) = match &source {
            Source::Rows(_) => (0, None),
            Source::Totals { pieces, level } => (*level, Some(pieces.bytes())),
        };
        let table = Spillable::new(&task.stream, task.step(0, &[], |stream| grouping.new_table(stream))?);
        let mut pass = Self { task, grouping, level, table, groups: 0, bytes: 0, totals_bytes, partitions: None };
        match source {
            Source::Rows(input) => {
                let mut batches = Intake::new(input);
                let next = || batches.next_coalesced(task);
                pass.take_in(next, grouping.row_bytes(), |stream, table, rows| {
                    let selection = grouping.select(stream, rows)?;
                    let counted = selection.as_ref().filter(|_| !filter_meters.is_empty());
                    let selected = counted.map(|mask| stream.reduce(mask, &[Reduction::Sum])?.wait()).transpose()?;
                    grouping.add(stream, table, rows, selection.as_ref())?;
                    if let Some([Scalar::Integer(selected)]) = selected.as_deref() {
                        task.meters.count_rows(filter_meters, *selected as u64);
                    }
                    Ok(())
                })?;
            }
            Source::Totals { mut pieces, .. } => {
                let next = || Ok(pieces.take(task, task.share() / 8)?.map(|batch| task.park(batch)));
                pass.take_in(next, 0.0, |stream, table, totals| table.merge(stream, totals))?;
            }
        }
        Ok(pass)
    }

    /// Has `add` put every part of every batch in the table. Its expressions take `scratch` bytes a row.
    fn take_in(
        &mut self,
        mut next: impl FnMut() -> Result<Option<Parked>>,
        scratch: f64,
        add: impl Fn(&Stream, &mut GroupTable, &Batch) -> Result<()>,
    ) -> Result<()> {
        let layout = self.grouping.layout();
        while let Some(mut parked) = next()? {
            // At worst each row is a new group, and its key is most of it.
            let new_group = parked.row_bytes + INDEX_BYTES + layout.totals_bytes() as f64;
            let row_bytes = scratch + if layout.key_count() == 0 { 0.0 } else { new_group };
            while !parked.is_empty() {
                if self.bytes > self.task.share() / 8 && self.groups > 1 && self.level < MOST_LEVELS {
                    self.empty_table()?;
                }
                (self.groups, self.bytes) =
                    parked.take_part(self.task, row_bytes, self.bytes, Some(&self.table), |stream, part| {
                        let mut table = self.table.lock(stream)?;
                        add(stream, &mut table, part).map(|()| (table.len(), table.device_bytes()))
                    })?;
            }
        }
        Ok(())
    }

    /// Deals the table's totals into the partitions.
    fn empty_table(&mut self) -> Result<()> {
        let Self { task, grouping, .. } = *self;
        let partitions = self.partitions.get_or_insert_with(|| match self.totals_bytes {
            Some(all) => Partitions::of_count(self.level, (ROOM_FOR_TOTALS * all).div_ceil(task.share() / 8 + 1)),
            None => Partitions::new(self.level, self.bytes),
        });
        let pieces = task.step(self.bytes, &[&self.table], |stream| {
            let mut table = self.table.lock(stream)?;
            let totals = table.to_batch()?;
            let dealt = partitions.deal(stream, &totals, &totals.columns()[..grouping.layout().key_count()])?;
            *table = grouping.new_table(stream)?;
            Ok(Piece::all_of(&task.stream, dealt))
        })?;
        partitions.add(pieces);
        (self.groups, self.bytes) = (0, 0);
        Ok(())
    }

    fn finish(mut self) -> Result<Outcome> {
        if self.partitions.is_none() {
            let result = |stream: &Stream| self.grouping.result(stream, &*self.table.lock(stream)?);
            return self.task.step(self.bytes, &[&self.table], result).map(Outcome::Groups);
        }
        self.empty_table()?;
        let partitions = self.partitions.expect("the table has been emptied into them");
        let runs = partitions.runs(0.0, self.task.share() / 8 / ROOM_FOR_TOTALS);
        let queues = partitions.into_queues(&runs).into_iter().filter(|queue| !queue.is_empty());
        Ok(Outcome::Partitions(queues.map(|pieces| Source::Totals { pieces, level: self.level + 1 }).collect()))
    }
}
