//! The operator that projects each row in several ways, as grouping sets do.

use std::sync::Arc;

use super::chain::in_turn;
use super::input::Inputs;
use super::plan::{Node, Operator, Plan};
use super::task::Task;
use crate::error::error;
use crate::expr::Bound;
use crate::{Batch, Expr, Field, Result, Schema};

impl Plan {
    /// The rows of each of one or more projections, in no particular order. Each has an expression for every name.
    pub(super) fn expand(&self, names: Vec<String>, projections: &[Vec<Expr>]) -> Result<Self> {
        let projections =
            projections.iter().map(|exprs| Bound::new(exprs, self.schema())).collect::<Result<Arc<[_]>>>()?;
        let types = projections.first().map_or(&[][..], Bound::types);
        let is_alike = |other: &Bound| {
            other.types().len() == names.len() && other.types().iter().zip(types).all(|(a, b)| a.is_like(b))
        };
        if projections.is_empty() || !projections.iter().all(is_alike) {
            return Err(error!(InvalidArgument, "the projections of an expansion must have the same types"));
        }
        let schema = Schema::new(names.into_iter().zip(types).map(|(name, to)| Field::new(name, to.clone(), true)));
        Ok(Self::new(schema.clone(), Expand { projections, schema }, vec![self.clone()]))
    }
}

#[derive(Clone)]
struct Expand {
    projections: Arc<[Bound]>,
    schema: Schema,
}

impl Node for Expand {
    fn start(&self, task: &Arc<Task>, mut children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        let (node, task, mut input) = (self.clone(), task.clone(), children.remove(0));
        Ok(in_turn(move || Ok(input()?.map(|batch| node.clone().of_batch(task.clone(), batch)))))
    }
}

impl Expand {
    fn of_batch(self, task: Arc<Task>, batch: Batch) -> Operator {
        let rows = task.park(batch);
        let mut left = Vec::from_iter((0..self.projections.len()).rev().map(|place| (place, rows.clone())));
        Box::new(move || {
            left.pop_if(|(_, rows)| rows.is_empty());
            let Some((place, rows)) = left.last_mut() else { return Ok(None) };
            let exprs = &self.projections[*place];
            rows.take_part(&task, exprs.row_bytes(), 0, None, |stream, part| {
                let columns = exprs.evaluate(stream, part, None)?.into_iter().zip(self.schema.fields());
                let columns = columns.map(|(column, field)| column.relabelled(field.data_type()));
                Batch::new(self.schema.clone(), part.rows(), columns.collect()).map(Some)
            })
        })
    }
}
