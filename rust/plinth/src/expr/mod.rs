//! Expressions over the rows of a batch.
//!
//! ```text
//! text --parse--> Expr --check--> Typed --compile--> Program, which a kernel interprets
//!                                   |--> the CPU walks the tree
//!                                   \--> Condition walks it with bounds in place of values
//! ```

mod abi;
mod calendar;
mod chain;
mod check;
mod compile;
mod condition;
mod cpu;
mod cuda;
mod display;
mod extent;
mod literal;
mod number;
mod parse;
mod pattern;
mod possible;
mod program;
mod tokens;
mod tree;
mod typed;
mod types;

pub(crate) use self::condition::{Condition, Verdict};
pub(crate) use self::extent::Extent;
pub use self::literal::Literal;
pub use self::tree::{Expr, col, lit};
pub(crate) use self::tree::{Junction, Node};
use self::typed::Operation;
use self::types::Class;
use crate::column::Parts;
use crate::error::error;
use crate::{Batch, Column, DataType, Result, Schema, Stream};

impl Expr {
    /// The type of its values over rows of this schema, or what is wrong with it.
    pub fn data_type(&self, schema: &Schema) -> Result<DataType> {
        Ok(check::check(self, schema)?.data_type.clone())
    }
}

impl Stream {
    /// The expression's value in each row, computed in one pass. A bare column is returned without a copy.
    ///
    /// An overflow is an *invalid argument* that names the first such row and the part of the expression. To report
    /// it, this waits for the work, unless the types show that there can be none.
    pub fn evaluate(&self, batch: &Batch, expr: &Expr) -> Result<Column> {
        self.evaluate_where(batch, expr, None)
    }

    /// The same for the rows where the boolean `selection` is true. The others are not read and cannot overflow. Their
    /// results are unspecified, and the bytes of those that are numbers may never have been written.
    pub(crate) fn evaluate_where(&self, batch: &Batch, expr: &Expr, selection: Option<&Column>) -> Result<Column> {
        self.device().check_alive()?;
        let rows = batch.rows();
        if let Some(selection) = selection.filter(|it| *it.data_type() != DataType::Boolean || it.len() != rows) {
            let (len, found) = (selection.len(), selection.data_type());
            return Err(error!(InvalidArgument, "the selection is {len} of {found}, not {rows} of boolean"));
        }
        // A group-by evaluates an expression for each column, so the cost of one must not grow with the batch's width.
        let batch = &batch.select(&expr.columns())?;
        let typed = check::check(expr, batch.schema())?;
        match (&typed.operation, typed.class()) {
            (Operation::Column(index), _) => Ok(batch.columns()[*index].clone()),
            (_, Class::Null) => Column::from_parts(DataType::Null, rows, Parts::default()),
            (_, Class::Bytes) => Err(error!(Unsupported, "{expr} would make new strings, which can only be tested")),
            _ if self.device().is_gpu() => cuda::evaluate(self, batch, &typed, selection),
            _ => cpu::evaluate(self, batch, &typed, selection),
        }
    }
}
