//! The operator that gives one input after another.

use std::collections::VecDeque;
use std::sync::Arc;
use std::vec;

use super::input::Input;
use super::plan::{Node, Operator, Plan};
use super::task::Task;
use crate::error::error;
use crate::{Batch, Field, Result, Schema};

impl Plan {
    /// Its own rows, and then those of each of the others, whose columns must have the same types.
    pub fn union(&self, others: impl IntoIterator<Item = Self>) -> Result<Self> {
        let all = Vec::from_iter([self.clone()].into_iter().chain(others));
        let types = |plan: &Self| Vec::from_iter(plan.schema().fields().iter().map(Field::data_type).cloned());
        if let Some(place) = all.iter().position(|plan| types(plan) != types(self)) {
            return Err(error!(InvalidArgument, "plan {place} of a union has other types than the first"));
        }
        let is_nullable = |place: usize| all.iter().any(|plan| plan.schema().fields()[place].is_nullable());
        let fields = self.schema().fields().iter().enumerate();
        let schema = Schema::new(fields.map(|(place, field)| field.clone().with_nullable(is_nullable(place))));
        Ok(Self::new(schema.clone(), Union(schema), all))
    }
}

struct Union(Schema);

impl Node for Union {
    fn start(&self, _: &Arc<Task>, children: Vec<Operator>, _: &mut vec::IntoIter<Input>) -> Result<Operator> {
        let (schema, mut left) = (self.0.clone(), VecDeque::from(children));
        Ok(Box::new(move || {
            while let Some(first) = left.front_mut() {
                match first()? {
                    Some(batch) => return Batch::new(schema.clone(), batch.rows(), batch.columns().to_vec()).map(Some),
                    None => left.pop_front(),
                };
            }
            Ok(None)
        }))
    }
}
