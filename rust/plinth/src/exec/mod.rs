//! Plans, and the operators that run them.
//!
//! A [`Plan`] is a tree of nodes whose expressions are bound. Many tasks may run one at once, each with inputs of its
//! own. A task's operators pull batches from each other, and keep whatever they hold between steps where it can spill.
//! They are written once, over primitives, and name no back end.

mod aggregate;
mod call_out;
mod chain;
mod exchange;
mod expand;
mod explode;
mod filter;
mod input;
mod intake;
mod join;
mod limit;
mod message;
mod metrics;
mod partition;
mod pieces;
mod plan;
mod project;
mod rebatch;
mod sample;
mod sheet;
mod sort;
mod task;
mod union;
mod window;

pub use aggregate::{AggregateCall, GroupBy, Groups, Phase};
pub use exchange::{Block, Stash};
pub use input::{Delivery, Input};
pub use join::{Join, JoinKind, JoinTable};
pub use metrics::OperatorMetrics;
pub use partition::Partitioning;
pub use plan::{Execution, Plan};
pub use sort::SortKey;
