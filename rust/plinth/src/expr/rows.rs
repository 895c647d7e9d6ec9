//! What the two evaluators take and give.

use std::sync::Arc;

use super::program::Program;
use super::typed::Term;
use crate::{Buffer, Column};

/// The rows that a stage is given.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub count: u64,
    pub columns: &'a [Column],
    pub selection: Option<&'a Column>,
}

/// What a back end makes of them.
pub(super) struct Evaluated {
    pub values: Column,
    pub overflows: Overflows,
}

pub(super) enum Overflows {
    /// A boolean for each row, if the stage defers them.
    Column(Column),
    /// The first row that overflowed, and the part at which it did.
    First(Option<(u64, Term)>),
    /// A queued program will write the same to this buffer, as an `ExprStatus`.
    Queued(Buffer, Arc<Program>),
}
