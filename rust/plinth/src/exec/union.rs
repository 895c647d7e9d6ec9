//! The operator that gives one input after another.

use std::sync::Arc;

use super::chain::{all_of, relabelled};
use super::input::Inputs;
use super::plan::{Node, Operator, Plan};
use super::task::Task;
use crate::error::error;
use crate::{Field, Result, Schema};

impl Plan {
    /// Its own rows, and then those of each of the others, whose columns must have the same types.
    pub fn union(&self, others: impl IntoIterator<Item = Self>) -> Result<Self> {
        let all = Vec::from_iter([self.clone()].into_iter().chain(others));
        let schema = common_schema(&all, "union")?;
        Ok(Self::new(schema.clone(), Union(schema), all))
    }
}

/// The first plan's names, for the rows of some that have its types.
pub(super) fn common_schema(all: &[Plan], operator: &str) -> Result<Schema> {
    let types = |plan: &Plan| Vec::from_iter(plan.schema().fields().iter().map(Field::data_type).cloned());
    if let Some(place) = all.iter().position(|plan| types(plan) != types(&all[0])) {
        return Err(error!(InvalidArgument, "plan {place} of a {operator} has other types than the first"));
    }
    let is_nullable = |place: usize| all.iter().any(|plan| plan.schema().fields()[place].is_nullable());
    let fields = all[0].schema().fields().iter().enumerate();
    Ok(Schema::new(fields.map(|(place, field)| field.clone().with_nullable(is_nullable(place)))))
}

struct Union(Schema);

impl Node for Union {
    fn start(&self, _: &Arc<Task>, children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        Ok(relabelled(all_of(children), self.0.clone()))
    }
}
