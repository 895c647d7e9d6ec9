//! The operator that stops early.

use std::ops::Range;
use std::sync::Arc;

use super::input::Inputs;
use super::plan::{Node, Operator, Plan};
use super::task::Task;
use crate::Result;

impl Plan {
    /// The rows with these numbers, counted from 0. Once it has given them, it lets go of its input.
    pub fn limit(&self, rows: Range<u64>) -> Self {
        Self::new(self.schema().clone(), Limit(rows), vec![self.clone()])
    }
}

struct Limit(Range<u64>);

impl Node for Limit {
    fn start(&self, _: &Arc<Task>, mut children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        let (mut input, wanted, mut seen) = (children.pop().filter(|_| !self.0.is_empty()), self.0.clone(), 0u64);
        Ok(Box::new(move || {
            while let Some(batch) = input.as_mut().map_or(Ok(None), |input| input())? {
                let [start, end] = [wanted.start, wanted.end].map(|row| row.saturating_sub(seen).min(batch.rows()));
                seen = seen.saturating_add(batch.rows());
                input.take_if(|_| seen >= wanted.end);
                if start < end {
                    return batch.slice(start..end).map(Some);
                }
            }
            Ok(None)
        }))
    }
}
