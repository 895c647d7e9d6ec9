//! Grouped aggregation, as an operator of plans and as a [`GroupBy`] that the caller feeds.
//!
//! Both put rows in a table of groups through a `Grouping`. For the operator, `phases` first lowers Spark's aggregates
//! and their buffers to the reductions that such a table has.

mod folds;
mod group_by;
mod grouping;
mod operator;
mod phases;

pub(super) use self::folds::Fold;
pub use self::group_by::{GroupBy, Groups};
pub use self::phases::{AggregateCall, Phase};
