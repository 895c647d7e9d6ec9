//! Joins. One side's rows are *built* into a table, and the other's *probe* it, a batch at a time.
//!
//! A probe gives the pairs that match, and *marks* the rows that are in one. What a kind of join gives beside the pairs
//! is a side's *remainder*, which its marks decide.

mod bound;
mod not_in;
mod operator;
mod output;
mod table;

pub use self::table::JoinTable;
use crate::Expr;

/// Which rows a [`Join`] gives.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum JoinKind {
    /// Each pair that matches: the left row's columns, and then the right's.
    Inner,
    /// Those, and each left row that is in none, beside nulls.
    LeftOuter,
    /// The same for the right rows.
    RightOuter,
    /// The same for both.
    FullOuter,
    /// Each left row that matches some right one.
    Semi,
    /// Each left row that matches none.
    Anti,
    /// SQL's `not in`: the same, but a null key matches any other.
    NullAwareAnti,
    /// Each left row, with one more column, `exists`, that says whether it matches some right one.
    Existence,
}

/// How to join two sides. Two rows match if all their keys are equal and the condition holds. With no keys it is a
/// nested-loop join, and with no condition either, a cross join.
///
/// ```no_run
/// # use plinth::{Batch, Join, JoinKind, Stream, col};
/// # fn example(stream: &Stream, lines: &Batch, orders: &Batch) -> plinth::Result<()> {
/// let join = Join::new(JoinKind::Inner).on(col("l_orderkey"), col("o_orderkey"));
/// let table = stream.join_table(&join, orders, lines.schema())?;
/// let mut matches = stream.probe(&table, lines)?;
/// while let Some(batch) = matches.next_batch()? {
///     println!("{} rows", batch.rows());
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Join {
    kind: JoinKind,
    keys: Vec<KeyPair>,
    condition: Option<Expr>,
    builds_left: bool,
    columns: Option<Vec<String>>,
    batch_bytes: Option<u64>,
}

#[derive(Clone, Debug)]
struct KeyPair {
    left: Expr,
    right: Expr,
    is_null_safe: bool,
}

impl Join {
    /// No keys and no condition yet. The right side is built, and every column is given.
    pub fn new(kind: JoinKind) -> Self {
        Self { kind, keys: Vec::new(), condition: None, builds_left: false, columns: None, batch_bytes: None }
    }

    /// Adds a key of each side. They must have one type, with no list or map in it. A null equals nothing, but within
    /// structs it equals a null. NaNs equal each other, and -0.0 equals 0.0.
    pub fn on(mut self, left: Expr, right: Expr) -> Self {
        self.keys.push(KeyPair { left, right, is_null_safe: false });
        self
    }

    /// The same, but a null equals a null.
    pub fn on_null_safe(mut self, left: Expr, right: Expr) -> Self {
        self.keys.push(KeyPair { left, right, is_null_safe: true });
        self
    }

    /// Adds a condition, which may name any column whose name only one side has. It is computed only for rows whose
    /// keys are equal.
    pub fn condition(self, condition: Expr) -> Self {
        Self { condition: self.condition.into_iter().chain([condition]).reduce(Expr::and), ..self }
    }

    /// Builds the left side, which is quicker if that is the smaller. The rows are the same, in another order.
    pub fn build_left(self) -> Self {
        Self { builds_left: true, ..self }
    }

    /// Gives only these of its columns, so that the others are never copied.
    pub fn columns(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// About the most that one of its batches takes, unless it has only one row. The default suits the device.
    pub fn batch_bytes(self, bytes: u64) -> Self {
        Self { batch_bytes: Some(bytes), ..self }
    }
}
