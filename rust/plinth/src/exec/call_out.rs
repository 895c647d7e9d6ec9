//! The operator that has the caller compute some columns.

use std::iter;
use std::sync::Arc;

use super::chain::only;
use super::filter::bind_condition;
use super::input::{Given, Inputs};
use super::plan::{Node, Operator, Plan};
use super::rebatch;
use super::sheet::Sheet;
use super::task::Task;
use crate::compute::nested;
use crate::error::error;
use crate::expr::Bound;
use crate::{Batch, Column, Expr, Reduction, Result, Schema, Stream};

impl Plan {
    /// Its own columns, and then the `results` that an [`Input::function`](crate::Input::function) makes of the columns
    /// named in `arguments`. That is given each batch in turn, and gives as many rows, or one for them all.
    pub fn call_out(&self, arguments: impl IntoIterator<Item = impl AsRef<str>>, results: &Schema) -> Result<Self> {
        self.call_out_for(arguments, results, None)
    }

    /// The same, with an optional condition and size. The function is then given only the rows where the condition is
    /// true, in batches of at most that many bytes, and the other rows get nulls.
    pub(super) fn call_out_for(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<str>>,
        results: &Schema,
        only: Option<(Expr, u64)>,
    ) -> Result<Self> {
        let only = only
            .map(|(condition, bytes)| bind_condition(&condition, self.schema()).map(|it| (Arc::new(it), bytes)))
            .transpose()?;
        let arguments = arguments.into_iter().map(|name| self.schema().find(name.as_ref())).collect::<Result<_>>()?;
        let schema = Schema::new([self.schema().fields(), results.fields()].concat());
        Ok(Self::new(schema, CallOut { arguments, results: results.clone(), only }, vec![self.clone()]))
    }
}

#[derive(Clone)]
struct CallOut {
    arguments: Vec<usize>,
    results: Schema,
    only: Option<(Arc<Bound>, u64)>,
}

impl Node for CallOut {
    fn start(&self, task: &Arc<Task>, mut children: Vec<Operator>, inputs: &mut Inputs) -> Result<Operator> {
        let Given::Function(mut compute) = inputs.take()? else {
            return Err(error!(InvalidArgument, "an input has rows, where a function is needed"));
        };
        let (node, task, mut input) = (self.clone(), task.clone(), children.remove(0));
        Ok(Box::new(move || {
            let Some(batch) = input()? else { return Ok(None) };
            let mut compute = |arguments| task.adopt(compute(arguments)?)?.relabelled(&node.results);
            let columns = match &node.only {
                Some((condition, bytes)) => node.for_some_rows(&task, &batch, condition, *bytes, compute)?,
                None => {
                    let results = compute(batch.pick(&node.arguments))?;
                    let count = if results.rows() == 1 { batch.rows() } else { results.rows() };
                    let repeat = |stream: &Stream| {
                        results.columns().iter().map(|it| nested::repeated(stream, it, count)).collect()
                    };
                    task.step((results.row_bytes() * (count - results.rows()) as f64) as u64, &[], repeat)?
                }
            };
            batch.beside(&Batch::new(node.results.clone(), batch.rows(), columns)?).map(Some)
        }))
    }
}

impl CallOut {
    fn for_some_rows(
        &self,
        task: &Arc<Task>,
        batch: &Batch,
        condition: &Bound,
        bytes: u64,
        mut compute: impl FnMut(Batch) -> Result<Batch>,
    ) -> Result<Vec<Column>> {
        let scratch = (condition.row_bytes() * batch.rows() as f64) as u64;
        let (mask, chosen) = task.step(scratch, &[], |stream| {
            let mask = condition.evaluate(stream, batch, None)?.remove(0);
            stream.keep_rows(&batch.pick(&self.arguments), &mask).map(|chosen| (mask, chosen))
        })?;
        let mut pieces = rebatch::within(task, only(chosen), bytes);
        let results =
            iter::from_fn(|| pieces().transpose()).map(|piece| compute(piece?)).collect::<Result<Vec<_>>>()?;
        task.step(scratch, &[], |stream| {
            if results.is_empty() {
                let fields = self.results.fields().iter();
                return fields.map(|field| Column::nulls(stream, field.data_type(), batch.rows())).collect();
            }
            let sheet =
                Sheet::new(stream, "chosen", &mask).with("count", &stream.inclusive_scan(&mask, Reduction::Sum)?);
            let places = sheet.compute("if(chosen, count - 1, null)")?;
            Ok(stream.gather_batch(&stream.concat_batches(&results)?, &places)?.columns().to_vec())
        })
    }
}
