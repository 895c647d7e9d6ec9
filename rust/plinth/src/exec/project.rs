//! The operator that computes columns.

use std::sync::Arc;

use super::input::Inputs;
use super::plan::{Filtered, Node, Operator, Plan};
use super::task::Task;
use crate::expr::Bound;
use crate::{Batch, Expr, Field, Result, Schema, col};

impl Plan {
    /// A named column for each expression. What they share is computed once, and a bare column is not copied.
    pub fn project(&self, columns: impl IntoIterator<Item = (impl Into<String>, Expr)>) -> Result<Self> {
        let (names, exprs): (Vec<String>, Vec<_>) = columns.into_iter().map(|(name, expr)| (name.into(), expr)).unzip();
        let is_bare = |(name, expr): (&String, &Expr)| *expr == col(name);
        let only_drops = names.iter().zip(&exprs).all(is_bare);
        let exprs = Arc::new(Bound::new(&exprs, self.schema())?);
        // A filter need not copy the columns that would then be dropped.
        if let Some(Filtered { input, condition, meters }) = self.as_filtered().filter(|_| only_drops) {
            let kept = names.iter().map(|name| input.schema().find(name)).collect::<Result<_>>()?;
            return Ok(input.filter_columns(condition.clone(), kept)?.with_meters(meters));
        }
        let schema =
            Schema::new(names.into_iter().zip(exprs.types()).map(|(name, to)| Field::new(name, to.clone(), true)));
        Ok(Self::new(schema.clone(), Project { exprs, schema }, vec![self.clone()]))
    }
}

struct Project {
    exprs: Arc<Bound>,
    schema: Schema,
}

impl Node for Project {
    fn start(&self, task: &Arc<Task>, mut children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        let (exprs, schema, row_bytes) = (self.exprs.clone(), self.schema.clone(), self.exprs.row_bytes());
        Ok(task.map(
            children.remove(0),
            move |_| row_bytes,
            move |stream, batch| Batch::new(schema.clone(), batch.rows(), exprs.evaluate(stream, batch, None)?),
        ))
    }
}
