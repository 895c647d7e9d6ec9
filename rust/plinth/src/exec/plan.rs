//! A tree of operators, and one run of it.

use std::fmt::{self, Debug};
use std::sync::Arc;
use std::vec;

use super::input::Input;
use super::task::Task;
use crate::error::error;
use crate::limits::deeper;
use crate::{Batch, Canceller, Error, Expr, Result, Schema, Stream};

/// A query whose expressions are bound. It belongs to no device, and clones share it.
///
/// ```no_run
/// # use plinth::{AggregateCall, Input, Phase, Plan, Reduction, Scan, Stream, col};
/// # fn example(stream: &Stream, scan: &Scan) -> plinth::Result<()> {
/// let revenue = AggregateCall::new("revenue", Reduction::Sum, col("price"));
/// let paid = Plan::input(scan.schema()).filter(col("paid"))?;
/// let plan = paid.aggregate(Phase::Complete, [("city", col("city"))], [revenue])?;
/// let mut execution = stream.execute(&plan, [Input::scan(scan)])?;
/// while let Some(batch) = execution.next_batch()? {
///     println!("{} cities", batch.rows());
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Plan(Arc<Tree>);

struct Tree {
    schema: Schema,
    node: Box<dyn Node>,
    children: Vec<Plan>,
}

/// What all the tasks of a plan share of one operator.
pub(super) trait Node: Send + Sync {
    /// Its operator for one task, given those of its children. A leaf takes the next of the `inputs`.
    fn start(&self, task: &Arc<Task>, children: Vec<Operator>, inputs: &mut vec::IntoIter<Input>) -> Result<Operator>;

    /// If it only drops rows, the condition by which it does.
    fn condition(&self) -> Option<&Expr> {
        None
    }
}

/// Gives its next batch, which has rows, or `None` after the last. It is not called again after that, or after an
/// error.
pub(super) type Operator = Box<dyn FnMut() -> Result<Option<Batch>> + Send>;

impl Plan {
    pub(super) fn new(schema: Schema, node: impl Node + 'static, children: Vec<Self>) -> Self {
        Self(Arc::new(Tree { schema, node: Box::new(node), children }))
    }

    /// The schema of its batches.
    pub fn schema(&self) -> &Schema {
        &self.0.schema
    }

    /// If it is a filter, its condition and what it filters. Otherwise no condition, and itself.
    pub(super) fn without_filter(&self) -> (Option<&Expr>, &Self) {
        self.0.node.condition().map_or((None, self), |condition| (Some(condition), &self.0.children[0]))
    }

    fn start(&self, task: &Arc<Task>, inputs: &mut vec::IntoIter<Input>) -> Result<Operator> {
        let children =
            self.0.children.iter().map(|child| deeper(|| child.start(task, inputs))).collect::<Result<_>>()?;
        let mut operator = self.0.node.start(task, children, inputs)?;
        Ok(Box::new(move || deeper(&mut operator)))
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        deeper(|| self.children.clear());
    }
}

impl Debug for Plan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Plan({:?})", self.schema())
    }
}

impl Stream {
    /// Starts a plan. It takes an input for each of its [`Plan::input`]s, from left to right.
    ///
    /// The plans that run on a device share its memory, and spill what does not fit. Give each its own stream.
    pub fn execute(&self, plan: &Plan, inputs: impl IntoIterator<Item = Input>) -> Result<Execution> {
        self.device().check_alive()?;
        let (task, mut inputs) = (Arc::new(Task::new(self)), Vec::from_iter(inputs).into_iter());
        let root = plan.start(&task, &mut inputs)?;
        if inputs.len() > 0 {
            return Err(error!(InvalidArgument, "the plan has no use for {} of the inputs", inputs.len()));
        }
        Ok(Execution { canceller: task.canceller.clone(), state: State::Running(root) })
    }
}

/// One run of a [`Plan`]. Once it has ended or failed, it holds no memory.
pub struct Execution {
    canceller: Canceller,
    state: State,
}

enum State {
    Running(Operator),
    Ended,
    Failed(Error),
}

impl Execution {
    /// The next batch, which has rows, or `None` after the last. An error ends the run, and every later call repeats
    /// it.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let outcome = match &mut self.state {
            State::Running(root) => self.canceller.check().and_then(|()| root()),
            State::Ended => Ok(None),
            State::Failed(error) => Err(error.clone()),
        };
        match &outcome {
            Ok(Some(_)) => {}
            Ok(None) => self.state = State::Ended,
            Err(error) => self.state = State::Failed(error.clone()),
        }
        outcome
    }

    /// What stops this run from another thread.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }
}

impl Debug for Execution {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Execution")
    }
}
