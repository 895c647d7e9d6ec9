//! The operator that thins rows out, so that bounds for a partitioning by range can be chosen from them.

use std::sync::Arc;

use super::input::Inputs;
use super::plan::{Node, Operator, Plan};
use super::task::Task;
use crate::compute::rows;
use crate::{Batch, Column, DataType, Field, Result, Schema, Stream};

impl Plan {
    /// About `count` rows of each batch, evenly spaced, with one more column: the `weight` of the rows that each stands
    /// for.
    pub(super) fn sample(&self, count: u64) -> Self {
        let weight = Field::new("weight", DataType::Int64, false);
        let schema = Schema::new(self.schema().fields().iter().cloned().chain([weight]));
        Self::new(schema.clone(), Sample { count: count.max(1), schema }, vec![self.clone()])
    }
}

#[derive(Clone)]
struct Sample {
    count: u64,
    schema: Schema,
}

impl Node for Sample {
    fn start(&self, task: &Arc<Task>, mut children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        let Self { count, schema } = self.clone();
        let thin = move |stream: &Stream, batch: &Batch| {
            let all = batch.rows().min(rows::MOST_ROWS);
            // An odd step is less likely to match a period in the rows.
            let step = (all / count) | 1;
            let (count, weights) = (all / step, vec![step; (all / step) as usize]);
            let mut columns =
                stream.take_rows(batch.columns(), &rows::numbers(stream, count, step / 2, step, all)?, false)?;
            columns.push(Column::new(
                DataType::Int64,
                count,
                stream.buffer_from(bytemuck::cast_slice(&weights))?,
                None,
            )?);
            Batch::new(schema.clone(), count, columns)
        };
        Ok(task.map(children.remove(0), |_| 1.0, thin))
    }
}
