//! The leaves of a plan, and what each task gives them.

use std::fmt::{self, Debug};
use std::sync::Arc;
use std::vec;

use super::chain::{in_turn, only};
use super::exchange::{self, Block, Blocks, Stash};
use super::plan::{Node, Operator, Plan};
use super::task::Task;
use crate::error::error;
use crate::{Batch, Result, Scan, Schema, Stream};

/// What one run of a plan is given for a [`Plan::input`], a [`Plan::call_out`] or a [`Plan::exchange`].
///
/// Its batches are on the run's device, or on the CPU, from where they are uploaded. Each is asked for when it is
/// needed, on the thread that asked for a result.
pub struct Input(Given);

pub(super) enum Given {
    Scan(Scan),
    Batches(Box<dyn Iterator<Item = Result<Batch>> + Send>),
    Source(Source),
    Blocks(Blocks),
    Stash(Stash),
    Function(Box<dyn FnMut(Batch) -> Result<Batch> + Send>),
}

type Source = Box<dyn FnMut(u64) -> Result<Option<Delivery>> + Send>;

/// Some rows from an [`Input::source`].
#[derive(Debug)]
pub struct Delivery {
    /// The first columns.
    pub rows: Batch,
    /// One row of the other columns, such as a file's partition values, which all the rows share.
    pub constants: Option<Batch>,
}

impl Input {
    /// The rows of a scan. Unless it has a size for its batches, they get one that suits the run's share of memory.
    pub fn scan(scan: &Scan) -> Self {
        Self(Given::Scan(scan.clone()))
    }

    /// Some batches.
    pub fn batches(batches: impl IntoIterator<Item = Result<Batch>, IntoIter: Send + 'static>) -> Self {
        Self(Given::Batches(Box::new(batches.into_iter())))
    }

    /// The rows that `next` gives until it gives none. It is told how many bytes suit a batch.
    ///
    /// It may call into another language, since it runs on the thread's own stack. So a plan of thousands of levels may
    /// be *unsupported*.
    pub fn source(next: impl FnMut(u64) -> Result<Option<Delivery>> + Send + 'static) -> Self {
        Self(Given::Source(Box::new(next)))
    }

    /// The rows of the blocks that `next` gives until it gives none, in no particular order. It runs as an
    /// [`Input::source`] does.
    pub fn blocks(next: impl FnMut() -> Result<Option<Block>> + Send + 'static) -> Self {
        Self(Given::Blocks(Box::new(next)))
    }

    /// What takes the rows of a [`Plan::exchange`].
    pub fn stash(stash: &Stash) -> Self {
        Self(Given::Stash(stash.clone()))
    }

    /// What computes the columns of a [`Plan::call_out`]. It runs as an [`Input::source`] does.
    pub fn function(compute: impl FnMut(Batch) -> Result<Batch> + Send + 'static) -> Self {
        Self(Given::Function(Box::new(compute)))
    }
}

impl Debug for Input {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Input")
    }
}

/// The inputs of one run that no node has taken yet.
pub(super) struct Inputs(vec::IntoIter<Input>);

impl Inputs {
    pub fn new(inputs: impl IntoIterator<Item = Input>) -> Self {
        Self(Vec::from_iter(inputs).into_iter())
    }

    /// Whether one of them may call into another language.
    pub fn may_call_back(&self) -> bool {
        let calls_back = |input: &Input| matches!(input.0, Given::Source(_) | Given::Blocks(_) | Given::Function(_));
        self.0.as_slice().iter().any(calls_back)
    }

    pub fn take(&mut self) -> Result<Given> {
        self.0.next().map(|input| input.0).ok_or_else(|| error!(InvalidArgument, "the plan needs more inputs"))
    }

    pub fn check_all_taken(&self) -> Result<()> {
        match self.0.len() {
            0 => Ok(()),
            unused => Err(error!(InvalidArgument, "the plan has no use for {unused} of the inputs")),
        }
    }
}

impl Plan {
    /// The rows of an [`Input`], whose columns must have these types, in this order. They and their fields are given
    /// these names.
    pub fn input(schema: &Schema) -> Self {
        Self::new(schema.clone(), Leaf(schema.clone()), Vec::new())
    }
}

struct Leaf(Schema);

impl Node for Leaf {
    fn start(&self, task: &Arc<Task>, _: Vec<Operator>, inputs: &mut Inputs) -> Result<Operator> {
        let mut next: Operator = match inputs.take()? {
            Given::Scan(scan) => read(task.clone(), scan),
            Given::Batches(mut batches) => Box::new(move || batches.next().transpose()),
            Given::Source(source) => deliver(task.clone(), source),
            Given::Blocks(blocks) => exchange::read(task.clone(), self.0.clone(), blocks),
            Given::Function(_) | Given::Stash(_) => {
                return Err(error!(InvalidArgument, "an input has no rows to give"));
            }
        };
        let (task, schema) = (task.clone(), self.0.clone());
        Ok(Box::new(move || {
            while let Some(batch) = task.canceller.check().and_then(|()| next())? {
                if batch.rows() > 0 {
                    return task.adopt(batch)?.relabelled(&schema).map(Some);
                }
            }
            Ok(None)
        }))
    }
}

/// The reader opens at the first call, so that one which waits its turn in a union takes no share of the device.
fn read(task: Arc<Task>, scan: Scan) -> Operator {
    let mut reader = None;
    Box::new(move || {
        let open = reader.get_or_insert_with(|| task.stream.read_for_task(&scan, task.canceller.clone()));
        open.aim_at(task.share() / 4);
        let batch = open.next_batch()?;
        reader.take_if(|_| batch.is_none());
        Ok(batch)
    })
}

fn deliver(task: Arc<Task>, mut source: Source) -> Operator {
    in_turn(move || {
        let Some(Delivery { rows, constants }) = source(task.share() / 4)? else { return Ok(None) };
        let Some(constants) = constants.filter(|_| rows.rows() > 0) else { return Ok(Some(only(rows))) };
        let (rows, constants) = (task.adopt(rows)?, task.adopt(constants.slice(0..1)?)?);
        let row_bytes = size_of::<u32>() as f64 + constants.row_bytes();
        let widen = move |stream: &Stream, part: &Batch| with_constants(stream, part, &constants);
        Ok(Some(task.map(only(rows), move |_| row_bytes, widen)))
    })
}

fn with_constants(stream: &Stream, rows: &Batch, constants: &Batch) -> Result<Batch> {
    let first_rows = stream.zeroed(rows.rows().saturating_mul(size_of::<u32>() as u64))?;
    let repeated = stream.take_rows(constants.columns(), &first_rows, false)?;
    rows.beside(&Batch::new(constants.schema().clone(), rows.rows(), repeated)?)
}
