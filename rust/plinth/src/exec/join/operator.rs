//! The operator that joins.
//!
//! If the built side suits the task's share of memory, it makes one table. Otherwise both sides are dealt into
//! partitions by the hash of their keys, and each is joined alone in the same way. What no hash can split, such as the
//! rows of one key, is built a chunk at a time, and the probing rows are read again for each chunk.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Join;
use super::bound::{BUILT, BoundJoin, PROBE, Remainder};
use super::not_in::BuiltKeys;
use super::table::{JoinTable, Marks, new_marks};
use crate::compute::join::INDEX_BYTES;
use crate::exec::chain::{all_of, in_turn, later, nothing};
use crate::exec::input::Inputs;
use crate::exec::intake::Intake;
use crate::exec::partition::DEAL_BYTES;
use crate::exec::pieces::{MOST_LEVELS, Partitions, Piece, Queue};
use crate::exec::plan::{Node, Operator, Plan};
use crate::exec::task::{Parked, Task};
use crate::{Device, Result};

/// A table of at most this size has few enough rows to number them in 32 bits.
const MOST_TABLE_BYTES: u64 = 64 << 30;

impl Plan {
    /// This plan's rows, as the left side, joined to those of the `right`, in no particular order. The built side is
    /// read first, and the other not at all if that leaves nothing to give.
    pub fn join(&self, right: &Self, join: &Join) -> Result<Self> {
        self.join_sharing(right, join, false)
    }

    /// If the built rows `are_shared`, they are the same for every task. Then the plan keeps one table on each device.
    pub(in crate::exec) fn join_sharing(&self, right: &Self, join: &Join, are_shared: bool) -> Result<Self> {
        let bound = Arc::new(BoundJoin::new(join, self.schema(), right.schema())?);
        let tables = (are_shared && bound.sides[BUILT].remainder == Remainder::Nothing).then(Arc::default);
        let (schema, builds_left) = (bound.output.schema().clone(), join.builds_left);
        Ok(Self::new(schema, JoinNode { join: bound, builds_left, tables }, vec![self.clone(), right.clone()]))
    }
}

struct JoinNode {
    join: Arc<BoundJoin>,
    builds_left: bool,
    tables: Option<Arc<SharedTables>>,
}

/// Whoever builds one holds the lock meanwhile.
type SharedTables = Mutex<Vec<(Device, JoinTable)>>;

impl Node for JoinNode {
    fn start(&self, task: &Arc<Task>, mut children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        let (joiner, tables) = (Joiner { task: task.clone(), join: self.join.clone() }, self.tables.clone());
        let (built, probing) = (children.remove(usize::from(!self.builds_left)), children.remove(0));
        Ok(later(move || {
            let mut built = Intake::new(built);
            if let Some(table) = tables.map(|tables| joiner.shared_table(&tables, &mut built)).transpose()?.flatten() {
                return Ok(table.probe(&joiner.task, probing));
            } else if !joiner.join.is_not_in {
                return joiner.join(built, probing, 0);
            }
            let (built, probing) = joiner.screened(built, probing);
            joiner.join(Intake::new(built), probing, 0)
        }))
    }
}

#[derive(Clone)]
struct Joiner {
    task: Arc<Task>,
    join: Arc<BoundJoin>,
}

impl Joiner {
    /// The device's table, which this task builds if none has. There is none if the rows are too many for one.
    fn shared_table(&self, tables: &SharedTables, built: &mut Intake) -> Result<Option<JoinTable>> {
        let (mut tables, device) = (self.task.wait_for(tables)?, self.task.stream.device());
        if let Some((_, table)) = tables.iter().find(|(own, _)| own.is(device)) {
            return Ok(Some(table.clone()));
        }
        let rows = self.next_chunk(built)?;
        if !built.has_ended() {
            built.give_back(rows);
            return Ok(None);
        }
        let table = self.table_of(rows)?.with_screening(&self.task)?;
        tables.push((device.clone(), table.clone()));
        Ok(Some(table))
    }

    /// The sides of a null-aware anti join as those of a plain one. The built side is always read to its end first.
    fn screened(&self, built: Intake, probing: Operator) -> (Operator, Operator) {
        let mut built = self.copies_of(built);
        let (Self { task, join }, built_keys) = (self.clone(), Arc::new(Mutex::new(BuiltKeys::Nothing)));
        let (this, so_far) = (self.clone(), built_keys.clone());
        let watched = move || {
            let Some(batch) = built()? else { return Ok(None) };
            let (found, mut so_far) =
                (BuiltKeys::of(&this.task, &this.join, &this.task.park(batch.clone()))?, so_far.lock());
            *so_far = found.max(*so_far);
            Ok(Some(batch))
        };
        (Box::new(watched), later(move || Ok(built_keys.lock().screen(&task, &join, probing))))
    }

    /// Joins rows that have been dealt `level` times.
    fn join(&self, mut built: Intake, probing: Operator, level: u32) -> Result<Operator> {
        let Self { task, join } = self;
        let first = self.next_chunk(&mut built)?;
        if built.has_ended() {
            let table = self.table_of(first)?;
            return Ok(all_of([table.probe(task, probing), table.finish(task)]));
        }
        built.give_back(first);
        if !join.has_keys() {
            let built = Queue::of(task, self.copies_of(built), self.batch_bytes())?;
            let probing = Queue::of(task, self.copies_of(Intake::new(probing)), self.batch_bytes())?;
            return Ok(self.in_chunks(built, probing));
        }
        let size = self.batch_bytes();
        let builts = self.deal(BUILT, built, level, size)?;
        let probings = self.deal(PROBE, Intake::new(probing), level, size)?;
        let runs = builts.runs(self.index_bytes(), task.share() / 8);
        let (builts, probings) = (builts.into_queues(&runs), probings.into_queues(&runs));
        let (this, all_rows) = (self.clone(), builts.iter().map(Queue::rows).sum::<u64>());
        let mut partitions = builts.into_iter().zip(probings);
        Ok(in_turn(move || {
            let join_partition = |(built, probing): (Queue, Queue)| {
                if probing.is_empty() && !this.join.gives_alone(BUILT) {
                    Ok(nothing())
                } else if built.rows() > all_rows / 4 * 3 || level + 1 == MOST_LEVELS {
                    Ok(this.in_chunks(built, probing))
                } else {
                    this.join(Intake::new(this.read(built)), this.read(probing), level + 1)
                }
            };
            partitions.next().map(join_partition).transpose()
        }))
    }

    fn deal(&self, side: usize, mut rows: Intake, level: u32, size: u64) -> Result<Partitions> {
        let (task, keys, mut partitions) = (&self.task, &self.join.sides[side].keys, Partitions::new(level, size));
        while let Some(mut parked) = rows.next_coalesced(task)? {
            let row_bytes = parked.row_bytes + keys.row_bytes() + DEAL_BYTES;
            while !parked.is_empty() {
                let pieces = parked.take_part(task, row_bytes, 0, None, |stream, part| {
                    Ok(Piece::all_of(&task.stream, partitions.deal(stream, part, &keys.evaluate(stream, part, None)?)?))
                })?;
                partitions.add(pieces);
            }
        }
        Ok(partitions)
    }

    /// The probing rows come in the same batches each time, so each batch keeps its marks until the last chunk.
    fn in_chunks(&self, built: Queue, probing: Queue) -> Operator {
        let (this, mut built, bytes) = (self.clone(), Intake::new(self.read(built)), self.batch_bytes() / 2);
        let all_marks = Arc::new(Mutex::new(Vec::<Option<Marks>>::new()));
        in_turn(move || {
            if built.has_ended() {
                return Ok(None);
            }
            let (table, is_last) = (this.table_of(this.next_chunk(&mut built)?)?, built.has_ended());
            let (Self { task, join }, mut left, all_marks) = (this.clone(), probing.clone(), all_marks.clone());
            let (finish, mut places) = (table.finish(&task), 0..);
            let probes = in_turn(move || {
                let Some((batch, place)) = left.take(&task, bytes)?.zip(places.next()) else { return Ok(None) };
                let (rows, mut all_marks) = (task.park(batch), all_marks.lock());
                if place == all_marks.len() {
                    all_marks.push(new_marks(&task, &join, PROBE, rows.len())?);
                }
                let (pairs, marks) = (table.pairs(&task, rows.clone(), all_marks[place].clone())?, &all_marks[place]);
                Ok(Some(all_of([pairs, table.remainder(&task, PROBE, rows, marks.clone().filter(|_| is_last))])))
            });
            Ok(Some(all_of([probes, finish])))
        })
    }

    fn next_chunk(&self, built: &mut Intake) -> Result<Vec<Parked>> {
        built.take(&self.task, self.index_bytes(), (self.task.share() / 4).min(MOST_TABLE_BYTES))
    }

    /// What a table takes for each built row, beside the row.
    fn index_bytes(&self) -> f64 {
        self.join.sides[BUILT].keys.row_bytes() + INDEX_BYTES
    }

    fn table_of(&self, chunk: Vec<Parked>) -> Result<JoinTable> {
        let Self { task, join } = self;
        let none = || task.step(0, &[], |stream| Ok(task.park(stream.empty_batch(&join.sides[BUILT].schema)?)));
        JoinTable::build(task, join, if chunk.is_empty() { none()? } else { task.concat(chunk)? })
    }

    /// Batches that share nothing, so that each can spill alone.
    fn copies_of(&self, mut rows: Intake) -> Operator {
        let (task, bytes) = (self.task.clone(), self.batch_bytes());
        Box::new(move || {
            let taken = rows.take(&task, 0.0, bytes)?;
            (!taken.is_empty()).then(|| task.step_on(&taken, 0.0, |stream, all| stream.concat_batches(all))).transpose()
        })
    }

    fn read(&self, rows: Queue) -> Operator {
        rows.into_operator(&self.task, self.batch_bytes())
    }

    fn batch_bytes(&self) -> u64 {
        (self.task.share() / 16).min(1 << 30)
    }
}
