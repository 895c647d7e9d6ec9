//! The operator that drops rows.

use std::slice;
use std::sync::Arc;

use super::input::Inputs;
use super::plan::{Node, Operator, Plan};
use super::task::Task;
use crate::error::error;
use crate::expr::Bound;
use crate::{DataType, Expr, Result, Schema};

/// The number of each row that is kept, on the back end that takes the most for it.
const PICK_BYTES: f64 = 8.0;

impl Plan {
    /// The rows for which `condition` is true, in order.
    pub fn filter(&self, condition: Expr) -> Result<Self> {
        self.filter_columns(condition, (0..self.schema().fields().len()).collect())
    }

    /// The same, with only the columns at the `kept` places.
    pub(super) fn filter_columns(&self, condition: Expr, kept: Arc<[usize]>) -> Result<Self> {
        let mask = Arc::new(bind_condition(&condition, self.schema())?);
        let schema = Schema::new(kept.iter().map(|&place| self.schema().fields()[place].clone()));
        Ok(Self::new(schema, Filter { condition, mask, kept }, vec![self.clone()]))
    }
}

pub(super) fn bind_condition(condition: &Expr, schema: &Schema) -> Result<Bound> {
    let mask = Bound::new(slice::from_ref(condition), schema).map_err(|error| error.at("filter"))?;
    match &mask.types()[0] {
        DataType::Boolean => Ok(mask),
        other => Err(error!(InvalidArgument, "the filter is {other}, not boolean")),
    }
}

struct Filter {
    condition: Expr,
    mask: Arc<Bound>,
    kept: Arc<[usize]>,
}

impl Node for Filter {
    fn start(&self, task: &Arc<Task>, mut children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        let (mask, kept, scratch) = (self.mask.clone(), self.kept.clone(), self.mask.row_bytes() + PICK_BYTES);
        Ok(task.map(
            children.remove(0),
            move |row| row + scratch,
            move |stream, batch| stream.keep_rows(&batch.pick(&kept), &mask.evaluate(stream, batch, None)?[0]),
        ))
    }

    fn condition(&self) -> Option<&Expr> {
        Some(&self.condition)
    }
}
