//! The operator that sorts.
//!
//! It sorts as many rows as suit its share of memory. If there are more, each such *run* is kept in pieces that may
//! spill, and the runs are merged at the end.

use std::sync::Arc;
use std::{mem, slice};

use super::merge::merge;
use super::{Order, SortKey};
use crate::Result;
use crate::exec::chain::{later, nothing, only};
use crate::exec::input::Inputs;
use crate::exec::intake::Intake;
use crate::exec::pieces::Queue;
use crate::exec::plan::{Node, Operator, Plan};
use crate::exec::task::Task;

/// A larger run would sort no faster, and one of this size has few enough rows to number them in 32 bits.
const MOST_RUN_BYTES: u64 = 16 << 30;
/// The runs that are merged at once.
const FAN_IN: usize = 32;

impl Plan {
    /// The rows in the order of one or more keys. Rows whose keys are equal keep their order.
    pub fn sort(&self, keys: &[SortKey]) -> Result<Self> {
        self.sort_first(keys, u64::MAX)
    }

    /// The first `count` rows of [`Self::sort`]. It holds few more than those.
    pub fn top(&self, keys: &[SortKey], count: u64) -> Result<Self> {
        Ok(self.sort_first(keys, count)?.limit(0..count))
    }

    fn sort_first(&self, keys: &[SortKey], wanted: u64) -> Result<Self> {
        let order = Arc::new(Order::new(keys, self.schema())?);
        Ok(Self::new(self.schema().clone(), Sort { order, wanted }, vec![self.clone()]))
    }
}

#[derive(Clone)]
struct Sort {
    order: Arc<Order>,
    /// It may leave out the rows after this many.
    wanted: u64,
}

impl Node for Sort {
    fn start(&self, task: &Arc<Task>, mut children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        let (node, task, input) = (self.clone(), task.clone(), children.remove(0));
        Ok(later(move || node.sort(&task, Intake::new(node.thinned(&task, input)))))
    }
}

impl Sort {
    /// The input, less the rows of large batches that cannot be wanted.
    fn thinned(&self, task: &Arc<Task>, input: Operator) -> Operator {
        let (Self { order, wanted }, scratch) = (self.clone(), self.order.row_bytes());
        if wanted == u64::MAX {
            return input;
        }
        task.map(
            input,
            move |row| row / 2.0 + scratch,
            move |stream, batch| match batch.rows() / 2 > wanted {
                true => order.first_rows(stream, slice::from_ref(batch), wanted),
                false => Ok(batch.clone()),
            },
        )
    }

    fn sort(&self, task: &Arc<Task>, mut intake: Intake) -> Result<Operator> {
        let (scratch, mut runs) = (self.order.row_bytes(), Vec::new());
        let most = || (task.share() / 4).min(MOST_RUN_BYTES);
        let piece_bytes = || most() / 4 / FAN_IN as u64;
        while !intake.has_ended() {
            let held = intake.take(task, scratch, most())?;
            let Some(first) = held.first() else { return Ok(nothing()) };
            // Several batches are copied into one first.
            let more = scratch + if held.len() > 1 { first.row_bytes } else { 0.0 };
            let has_shrunk = held.iter().map(|it| it.len()).sum::<u64>() / 4 > self.wanted;
            let run =
                task.step_on(&held, more, |stream, batches| self.order.first_rows(stream, batches, self.wanted))?;
            drop(held);
            match intake.has_ended() {
                true if runs.is_empty() => return Ok(only(run)),
                false if has_shrunk => intake.give_back(vec![task.park(run)]),
                _ => runs.push(Queue::of(task, only(run), piece_bytes())?),
            }
        }
        let merged = |runs: Vec<Queue>| {
            merge(task, &self.order, runs.into_iter().map(|run| run.into_operator(task, piece_bytes())).collect())
        };
        while runs.len() > FAN_IN {
            let mut left = mem::take(&mut runs).into_iter();
            while left.len() > 0 {
                runs.push(Queue::of(task, merged(left.by_ref().take(FAN_IN).collect()), piece_bytes())?);
            }
        }
        Ok(merged(runs))
    }
}
