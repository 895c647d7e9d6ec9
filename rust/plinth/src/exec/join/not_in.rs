//! A null-aware anti join of one key, as a plain one whose probing rows are screened first.

use std::slice;
use std::sync::Arc;

use super::bound::{BUILT, BoundJoin, PROBE};
use crate::Result;
use crate::compute::join::without_nulls;
use crate::compute::rows;
use crate::exec::chain::nothing;
use crate::exec::plan::Operator;
use crate::exec::task::{Parked, Task};

/// What `not in` must know of the built side's keys. The variants are in order, so two batches together have the
/// greater of their two.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum BuiltKeys {
    /// No rows, or it is another kind of join. So no row is screened out.
    Nothing,
    /// Some keys, none of them null. A probing row whose key is null matches them, and is screened out.
    Values,
    /// A null key. Every probing row matches it, and is screened out.
    Null,
}

impl BuiltKeys {
    pub fn of(task: &Task, join: &BoundJoin, built: &Parked) -> Result<Self> {
        if !join.is_not_in || built.is_empty() {
            return Ok(Self::Nothing);
        }
        task.step_on(slice::from_ref(built), 0.0, |stream, batches| {
            let valid = without_nulls(stream, &join.sides[BUILT].keys.evaluate(stream, &batches[0], None)?)?;
            let listed = valid.map(|valid| stream.rows_where(&valid)).transpose()?;
            Ok(if listed.is_some_and(|listed| rows::count(&listed) < built.len()) { Self::Null } else { Self::Values })
        })
    }

    /// The probing rows that no null has matched.
    pub fn screen(self, task: &Arc<Task>, join: &Arc<BoundJoin>, probing: Operator) -> Operator {
        let join = join.clone();
        match self {
            Self::Nothing => probing,
            Self::Null => nothing(),
            Self::Values => task.map(
                probing,
                |row| 2.0 * row,
                move |stream, batch| {
                    let valid = without_nulls(stream, &join.sides[PROBE].keys.evaluate(stream, batch, None)?)?;
                    valid.map_or(Ok(batch.clone()), |valid| stream.keep_rows(batch, &valid))
                },
            ),
        }
    }
}
