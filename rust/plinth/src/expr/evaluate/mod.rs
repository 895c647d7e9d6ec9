//! Evaluates one stage's tree for every row, in one pass. A GPU interprets its bytecode, and the CPU walks the tree.

mod compile;
mod cpu;
mod cuda;
mod program;

use std::sync::Arc;

use self::cuda::ProgramCache;
use self::program::Program;
use super::typed::Term;
use crate::{Buffer, Column, Result, Stream};

/// A tree that one pass can evaluate.
pub(super) struct Evaluation {
    /// Its columns are places in [`Rows::columns`].
    pub expr: Term,
    /// Whether an overflow is noted in a column, and is not an error.
    pub defers: bool,
    programs: ProgramCache,
}

/// The rows that an evaluation is given.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub count: u64,
    pub columns: &'a [Column],
    pub selection: Option<&'a Column>,
}

impl Rows<'_> {
    /// For each column, whether it has a validity.
    fn has_nulls(&self) -> Vec<bool> {
        self.columns.iter().map(|column| column.validity().is_some()).collect()
    }
}

/// What a back end makes of some rows.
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

impl Evaluation {
    pub fn new(expr: Term, defers: bool) -> Self {
        Self { expr, defers, programs: ProgramCache::default() }
    }

    /// `defers` overrides its own, so that a deferred overflow can be traced to its cause.
    pub fn run(&self, stream: &Stream, rows: Rows<'_>, defers: bool) -> Result<Evaluated> {
        match stream.device().is_gpu() {
            true => cuda::evaluate(stream, &self.expr, &self.programs, rows, defers),
            false => cpu::evaluate(stream, &self.expr, rows, defers),
        }
    }
}

impl Overflows {
    /// The row and the part of the first that is an error. It waits for a program that is still queued.
    pub fn first(self, stream: &Stream) -> Result<Option<(u64, Term)>> {
        match self {
            Self::Queued(status, program) => cuda::first_overflow(stream, &status, &program),
            Self::First(first) => Ok(first),
            Self::Column(_) => Ok(None),
        }
    }
}
