//! The operator that makes batches fit to leave the device.

use std::slice;
use std::sync::Arc;

use super::input::Inputs;
use super::plan::{Node, Operator, Plan};
use super::task::Task;
use crate::{Batch, Result, Stream};

impl Plan {
    /// The same rows, in batches whose [`Batch::bytes`] are at most `bytes`, unless they have only one row.
    pub fn rebatch(&self, bytes: u64) -> Self {
        Self::new(self.schema().clone(), Rebatch(bytes), vec![self.clone()])
    }
}

struct Rebatch(u64);

impl Node for Rebatch {
    fn start(&self, task: &Arc<Task>, mut children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        Ok(within(task, children.remove(0), self.0))
    }
}

pub(super) fn within(task: &Arc<Task>, mut input: Operator, most: u64) -> Operator {
    let (task, mut unfinished) = (task.clone(), None);
    Box::new(move || {
        let mut parked = match unfinished.take() {
            Some(parked) => parked,
            None => match input()? {
                Some(batch) if batch.bytes() > most => task.park(batch),
                fitting => return Ok(fitting),
            },
        };
        let batch = parked.take_first(&task, most, |stream, rows| first_fitting(stream, rows, most))?;
        unfinished = (!parked.is_empty()).then_some(parked);
        Ok(Some(batch))
    })
}

/// A copy of as many of the first rows as fit. The sizes of strings and lists are known only once they are copied.
fn first_fitting(stream: &Stream, rows: &Batch, most: u64) -> Result<Batch> {
    let mut batch = stream.concat_batches(slice::from_ref(rows))?;
    while batch.bytes() > most && batch.rows() > 1 {
        batch = stream.concat_batches(&[batch.slice(0..batch.rows() / 2)?])?;
    }
    Ok(batch)
}
