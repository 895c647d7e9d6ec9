//! Combinators, which make operators of batches and of other operators.

use super::plan::Operator;
use crate::{Batch, Result, Schema};

/// An operator with no batches.
pub(super) fn nothing() -> Operator {
    Box::new(|| Ok(None))
}

/// One batch, unless it has no rows.
pub(super) fn only(batch: Batch) -> Operator {
    let mut batch = (batch.rows() > 0).then_some(batch);
    Box::new(move || Ok(batch.take()))
}

/// The batches of each operator that `next` gives, until it gives none. Each is dropped before the next is asked for.
pub(super) fn in_turn(mut next: impl FnMut() -> Result<Option<Operator>> + Send + 'static) -> Operator {
    let mut current = nothing();
    Box::new(move || {
        loop {
            if let Some(batch) = current()? {
                return Ok(Some(batch));
            }
            current = nothing();
            let Some(operator) = next()? else { return Ok(None) };
            current = operator;
        }
    })
}

/// The batches of each of some operators, in their order.
pub(super) fn all_of(operators: impl IntoIterator<Item = Operator, IntoIter: Send + 'static>) -> Operator {
    let mut left = operators.into_iter();
    in_turn(move || Ok(left.next()))
}

/// An input's batches under a schema that has their types, and other names.
pub(super) fn relabelled(mut input: Operator, schema: Schema) -> Operator {
    Box::new(move || input()?.map(|batch| batch.relabelled(&schema)).transpose())
}

/// The operator that `start` gives when the first batch is asked for.
pub(super) fn later(start: impl FnOnce() -> Result<Operator> + Send + 'static) -> Operator {
    let mut start = Some(start);
    in_turn(move || start.take().map(|start| start()).transpose())
}
