//! Named columns of one length, for an operator's own arithmetic.

use crate::{Batch, Column, Expr, Result, Stream};

#[derive(Clone)]
pub(super) struct Sheet<'a> {
    stream: &'a Stream,
    columns: Vec<(&'static str, Column)>,
}

impl<'a> Sheet<'a> {
    pub fn new(stream: &'a Stream, name: &'static str, column: &Column) -> Self {
        Self { stream, columns: vec![(name, column.clone())] }
    }

    /// The same with one more column.
    pub fn with(&self, name: &'static str, column: &Column) -> Self {
        Self { columns: [&self.columns[..], &[(name, column.clone())]].concat(), ..*self }
    }

    /// The values of an expression's text.
    pub fn compute(&self, text: &str) -> Result<Column> {
        self.evaluate(&text.parse()?)
    }

    pub fn evaluate(&self, expr: &Expr) -> Result<Column> {
        self.stream.evaluate(&Batch::from_columns(self.columns.clone())?, expr)
    }
}
