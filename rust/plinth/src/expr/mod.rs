//! Expressions over the rows of a batch.
//!
//! ```text
//! text --parse--> Expr --check--> Term --stages--> Bound --compile--> Program, which a kernel interprets
//!                                   |                  \--> the CPU walks each stage's tree
//!                                   \--> Condition walks it with bounds in place of values
//! ```

mod abi;
mod bound;
mod calendar;
mod chain;
mod check;
mod condition;
mod evaluate;
mod functions;
mod literal;
pub(crate) mod message;
mod number;
mod pattern;
mod stages;
mod text;
mod tree;
mod typed;
mod types;

use std::slice;

pub(crate) use self::bound::Bound;
use self::check::Checker;
pub(crate) use self::condition::{Condition, Extent, Verdict};
pub use self::literal::Literal;
pub use self::tree::{Expr, col, lit};
pub(crate) use self::tree::{Junction, Node};
use crate::{Batch, Column, DataType, Result, Schema, Stream};

impl Expr {
    /// The type of its values over rows of this schema, or what is wrong with it.
    pub fn data_type(&self, schema: &Schema) -> Result<DataType> {
        Ok(Checker::new(&schema.resolve(self.columns())?.0).check(self)?.data_type.clone())
    }
}

impl Stream {
    /// The expression's value in each row. A bare column is returned without a copy.
    ///
    /// An overflow is an *invalid argument* that names the first such row and the part of the expression. To report
    /// it, this waits for the work, unless the types show that there can be none.
    pub fn evaluate(&self, batch: &Batch, expr: &Expr) -> Result<Column> {
        Ok(Bound::new(slice::from_ref(expr), batch.schema())?.evaluate(self, batch, None)?.remove(0))
    }
}
