//! The operator that has the caller compute some columns.

use std::sync::Arc;
use std::vec;

use super::input::{Given, Input};
use super::plan::{Node, Operator, Plan};
use super::task::Task;
use crate::error::error;
use crate::{Result, Schema};

impl Plan {
    /// Its own columns, and then the `results` that an [`Input::function`] makes of the columns named in `arguments`.
    /// That is given each batch in turn, and gives as many rows.
    pub fn call_out(&self, arguments: impl IntoIterator<Item = impl AsRef<str>>, results: &Schema) -> Result<Self> {
        let arguments = arguments.into_iter().map(|name| self.schema().find(name.as_ref())).collect::<Result<_>>()?;
        let schema = Schema::new([self.schema().fields(), results.fields()].concat());
        Ok(Self::new(schema.clone(), CallOut { arguments, schema }, vec![self.clone()]))
    }
}

#[derive(Clone)]
struct CallOut {
    arguments: Vec<usize>,
    schema: Schema,
}

impl Node for CallOut {
    fn start(
        &self,
        task: &Arc<Task>,
        mut children: Vec<Operator>,
        inputs: &mut vec::IntoIter<Input>,
    ) -> Result<Operator> {
        let Given::Function(mut compute) = Input::next_of(inputs)? else {
            return Err(error!(InvalidArgument, "an input has rows, where a function is needed"));
        };
        let (task, mut input, Self { arguments, schema }) = (task.clone(), children.remove(0), self.clone());
        Ok(Box::new(move || {
            let Some(batch) = input()? else { return Ok(None) };
            let results = task.adopt(compute(batch.pick(&arguments))?)?;
            batch.beside(&results)?.relabelled(&schema).map(Some)
        }))
    }
}
