//! A tree of operators, and one run of it.

use std::fmt::{self, Debug};
use std::sync::Arc;

use parking_lot::Mutex;

use super::input::{Input, Inputs};
use super::metrics::{Meters, OperatorMetrics};
use super::task::Task;
use crate::limits::{deeper, deeper_on_this_stack};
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
pub struct Plan {
    tree: Arc<Tree>,
    meters: Vec<usize>,
}

struct Tree {
    schema: Schema,
    node: Box<dyn Node>,
    children: Vec<Plan>,
}

/// What all the tasks of a plan share of one operator.
pub(super) trait Node: Send + Sync {
    /// Its operator for one task, given those of its children. A leaf, a call-out or an exchange also takes
    /// the next of the `inputs`.
    fn start(&self, task: &Arc<Task>, children: Vec<Operator>, inputs: &mut Inputs) -> Result<Operator>;

    /// If it only drops rows and columns, the condition by which it drops rows.
    fn condition(&self) -> Option<&Expr> {
        None
    }
}

/// A plan that only drops rows and columns, for an operator above that can do so on the way.
pub(super) struct Filtered<'a> {
    pub input: &'a Plan,
    pub condition: &'a Expr,
    pub meters: &'a [usize],
}

/// Gives its next batch, which has rows, or `None` after the last. It is not called again after that, or after an
/// error.
pub(super) type Operator = Box<dyn FnMut() -> Result<Option<Batch>> + Send>;

impl Plan {
    pub(super) fn new(schema: Schema, node: impl Node + 'static, children: Vec<Self>) -> Self {
        Self { tree: Arc::new(Tree { schema, node: Box::new(node), children }), meters: Vec::new() }
    }

    /// The schema of its batches.
    pub fn schema(&self) -> &Schema {
        &self.tree.schema
    }

    /// The same plan, whose work is counted at this place of [`Execution::metrics`].
    pub fn metered(mut self, place: u16) -> Self {
        self.meters.push(place.into());
        self
    }

    /// The same plan, counted wherever the one that it replaces was.
    pub(super) fn with_meters(self, meters: &[usize]) -> Self {
        Self { meters: meters.to_vec(), ..self }
    }

    pub(super) fn as_filtered(&self) -> Option<Filtered<'_>> {
        let Self { tree, meters } = self;
        tree.node.condition().map(|condition| Filtered { input: &tree.children[0], condition, meters })
    }

    fn start(&self, task: &Arc<Task>, inputs: &mut Inputs) -> Result<Operator> {
        let children = self.tree.children.iter().map(|child| deeper(|| child.start(task, inputs)));
        let children = children.collect::<Result<_>>()?;
        let mut operator = self.tree.node.start(task, children, inputs)?;
        let (task, meters) = (task.clone(), self.meters.clone());
        Ok(Box::new(move || {
            let step = || task.meters.measure(&meters, &mut operator);
            if task.calls_back { deeper_on_this_stack(step) } else { deeper(step) }
        }))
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
    /// Starts a plan. It takes an input for each [`Plan::input`], [`Plan::call_out`] and [`Plan::exchange`], from left
    /// to right and from the leaves up.
    ///
    /// The plans that run on a device share its memory, and spill what does not fit. Give each its own stream.
    pub fn execute(&self, plan: &Plan, inputs: impl IntoIterator<Item = Input>) -> Result<Execution> {
        self.device().check_alive()?;
        let mut inputs = Inputs::new(inputs);
        let task = Arc::new(Task::new(self, inputs.may_call_back()));
        let root = plan.start(&task, &mut inputs)?;
        inputs.check_all_taken()?;
        Ok(Execution::new(&task, root))
    }
}

/// One run of a [`Plan`], or one [probe](Stream::probe) of a join. Once it has ended or failed, it holds no memory but
/// that of a [failed row](Self::take_failed_row).
pub struct Execution {
    canceller: Canceller,
    meters: Arc<Meters>,
    failed_row: Arc<Mutex<Option<Batch>>>,
    state: State,
}

enum State {
    Running(Operator),
    Ended,
    Failed(Error),
}

impl Execution {
    pub(super) fn new(task: &Task, root: Operator) -> Self {
        let (canceller, meters, failed_row) = (task.canceller.clone(), task.meters.clone(), task.failed_row.clone());
        Self { canceller, meters, failed_row, state: State::Running(root) }
    }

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

    /// If an expression's overflow ended the run, the row that its operator was given. A filter or a projection gives
    /// all the rows before that one first.
    pub fn take_failed_row(&mut self) -> Option<Batch> {
        self.failed_row.lock().take()
    }

    /// The work so far of each [metered](Plan::metered) plan. Those after the last that has run are left out.
    pub fn metrics(&self) -> Vec<OperatorMetrics> {
        self.meters.read()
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
