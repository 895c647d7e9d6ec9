//! The leaves of a plan, and what each task gives them.

use std::fmt::{self, Debug};
use std::sync::Arc;
use std::vec;

use super::plan::{Node, Operator, Plan};
use super::task::Task;
use crate::error::error;
use crate::{Batch, Result, Scan, Schema};

/// The rows that one run of a plan takes in at one of its [`Plan::input`]s.
pub struct Input(Rows);

enum Rows {
    Scan(Scan),
    Batches(Box<dyn Iterator<Item = Result<Batch>> + Send>),
}

impl Input {
    /// The rows of a scan. Unless it has a size for its batches, they get one that suits the run's share of memory.
    pub fn scan(scan: &Scan) -> Self {
        Self(Rows::Scan(scan.clone()))
    }

    /// Batches on the run's device. Each is asked for when it is needed, on the thread that asked for a result.
    pub fn batches(batches: impl IntoIterator<Item = Result<Batch>, IntoIter: Send + 'static>) -> Self {
        Self(Rows::Batches(Box::new(batches.into_iter())))
    }
}

impl Debug for Input {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Input")
    }
}

impl Plan {
    /// The rows of an [`Input`], whose columns must have these types, in this order. They are given these names.
    pub fn input(schema: &Schema) -> Self {
        Self::new(schema.clone(), Leaf(schema.clone()), Vec::new())
    }
}

struct Leaf(Schema);

impl Node for Leaf {
    fn start(&self, task: &Arc<Task>, _: Vec<Operator>, inputs: &mut vec::IntoIter<Input>) -> Result<Operator> {
        let Input(rows) = inputs.next().ok_or_else(|| error!(InvalidArgument, "the plan needs more inputs"))?;
        let mut next: Operator = match rows {
            Rows::Scan(scan) => read(task.clone(), scan),
            Rows::Batches(mut batches) => Box::new(move || batches.next().transpose()),
        };
        let (task, schema) = (task.clone(), self.0.clone());
        Ok(Box::new(move || {
            while let Some(batch) = task.canceller.check().and_then(|()| next())? {
                if batch.rows() > 0 {
                    return Batch::new(schema.clone(), batch.rows(), batch.columns().to_vec()).map(Some);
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
