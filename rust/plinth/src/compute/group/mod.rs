//! Aggregates of the rows that share a key.

mod abi;
mod cpu;
mod cuda;
mod plan;

use std::fmt::{self, Debug};

use self::plan::Plan;
use crate::error::error;
use crate::{Batch, Column, DataType, Expr, Reduction, Result, Schema, Stream};

/// What to group by, and what to compute for each group. [`Stream::group_by`] starts the work.
///
/// ```no_run
/// # use plinth::{Batch, GroupBy, Reduction, Stream, col};
/// # fn example(stream: &Stream, batch: &Batch) -> plinth::Result<Batch> {
/// let query = GroupBy::new()
///     .key("flag", col("l_returnflag"))
///     .aggregate("quantity", Reduction::Sum, col("l_quantity"))
///     .count_rows("orders");
/// let mut groups = stream.group_by(&query, batch.schema())?;
/// groups.add(batch)?;
/// groups.result()
/// # }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct GroupBy {
    filter: Option<Expr>,
    keys: Vec<(String, Expr)>,
    /// One with no expression counts rows.
    aggregates: Vec<(String, Reduction, Option<Expr>)>,
}

impl GroupBy {
    /// No filter, keys or aggregates yet. With no keys there is always exactly one group, even of no rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves out the rows for which `predicate` is false or null. Keys and values are not computed for those rows, so
    /// they cannot overflow there. A second call adds its condition with `and`.
    pub fn filter(self, predicate: Expr) -> Self {
        Self { filter: self.filter.into_iter().chain([predicate]).reduce(Expr::and), ..self }
    }

    /// Adds a key of any type that is not nested. Nulls make a group, so do all NaNs, and -0.0 groups with 0.0.
    pub fn key(mut self, name: impl Into<String>, key: Expr) -> Self {
        self.keys.push((name.into(), key));
        self
    }

    /// Adds the `Count`, `Min`, `Max`, `Sum` or `Mean` of each group's values that are not null.
    pub fn aggregate(mut self, name: impl Into<String>, reduction: Reduction, values: Expr) -> Self {
        self.aggregates.push((name.into(), reduction, Some(values)));
        self
    }

    /// Adds the number of each group's rows.
    pub fn count_rows(mut self, name: impl Into<String>) -> Self {
        self.aggregates.push((name.into(), Reduction::Count, None));
        self
    }
}

impl Stream {
    /// Starts to group batches that have the columns of `schema`.
    pub fn group_by(&self, query: &GroupBy, schema: &Schema) -> Result<Groups> {
        self.device().check_alive()?;
        let plan = Plan::new(query, schema)?;
        let state = match self.device().is_gpu() {
            true => State::Cuda(cuda::State::new(self, &plan)?),
            false => State::Cpu(cpu::State::new(&plan)),
        };
        Ok(Groups { stream: self.clone(), plan, state })
    }
}

/// The groups of the batches that have been added so far. A call that fails leaves them as they were.
pub struct Groups {
    stream: Stream,
    plan: Plan,
    state: State,
}

enum State {
    Cpu(cpu::State),
    Cuda(cuda::State),
}

impl Groups {
    /// The columns of the result: the keys, then the aggregates.
    pub fn schema(&self) -> &Schema {
        &self.plan.schema
    }

    /// Adds the rows of a batch, which is not needed afterwards.
    pub fn add(&mut self, batch: &Batch) -> Result<()> {
        self.stream.device().check_alive()?;
        let (stream, plan) = (&self.stream, &self.plan);
        let selection = plan.filter.as_ref().map(|filter| evaluate(stream, batch, filter, None)).transpose()?;
        let evaluate_all = |terms: &[Typed]| -> Result<Vec<Column>> {
            terms.iter().map(|term| evaluate(stream, batch, term, selection.as_ref())).collect()
        };
        let (keys, values) = (evaluate_all(&plan.keys)?, evaluate_all(&plan.values)?);
        let rows = Rows { count: batch.rows(), selection, keys, values };
        match &mut self.state {
            State::Cpu(state) => state.add(plan, &rows),
            State::Cuda(state) => state.add(stream, plan, &rows),
        }
    }

    /// A row for each group, in no particular order. More batches may be added afterwards.
    ///
    /// Fails if an exact sum or mean does not fit its type. Only the final value matters, not those on the way to it.
    pub fn result(&self) -> Result<Batch> {
        let (groups, columns) = match &self.state {
            State::Cpu(state) => state.result(&self.stream, &self.plan)?,
            State::Cuda(state) => state.result(&self.stream, &self.plan)?,
        };
        Batch::new(self.plan.schema.clone(), groups, columns)
    }
}

impl Debug for Groups {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Groups({:?})", self.plan.schema)
    }
}

/// An expression, and the type that it had under the schema that was given at the start.
struct Typed {
    expr: Expr,
    data_type: DataType,
}

fn evaluate(stream: &Stream, batch: &Batch, term: &Typed, selection: Option<&Column>) -> Result<Column> {
    let column = stream.evaluate_where(batch, &term.expr, selection)?;
    let (expr, found, wanted) = (&term.expr, column.data_type(), &term.data_type);
    if found != wanted {
        return Err(error!(InvalidArgument, "{expr} is {found} in this batch, and {wanted} in the groups"));
    }
    Ok(column)
}

/// What a back end is given of a batch: the columns of a plan's expressions.
struct Rows {
    count: u64,
    selection: Option<Column>,
    keys: Vec<Column>,
    values: Vec<Column>,
}
