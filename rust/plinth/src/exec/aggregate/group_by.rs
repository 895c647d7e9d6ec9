//! Grouping batches that the caller hands over one by one. Unlike a plan's, these groups do not spill.

use std::fmt::{self, Debug};

use super::grouping::{Grouping, GroupingBuilder};
use crate::compute::group::{Aggregate, GroupTable};
use crate::compute::result_type;
use crate::{Batch, Expr, Field, Reduction, Result, Schema, Stream};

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
        let values = query.aggregates.iter().filter_map(|(name, _, values)| Some((name.as_str(), values.clone()?)));
        let mut builder = GroupingBuilder::new(
            schema,
            query.filter.as_ref().map(|filter| (filter, schema)),
            &query.keys,
            values.collect(),
        )?;
        let mut places = 0..;
        for (name, reduction, values) in &query.aggregates {
            let place = values.as_ref().and_then(|_| places.next());
            let field =
                Field::new(name, result_type(*reduction, builder.type_of(place)), *reduction != Reduction::Count);
            let accumulator = builder.accumulator(name, *reduction, place)?;
            builder.add_result(Aggregate::new(field, *reduction, accumulator));
        }
        let grouping = builder.build()?;
        Ok(Groups { stream: self.clone(), table: grouping.new_table(self)?, grouping })
    }
}

/// The groups of the batches that have been added so far. A call that fails leaves them as they were.
pub struct Groups {
    stream: Stream,
    grouping: Grouping,
    table: GroupTable,
}

impl Groups {
    /// The columns of the result: the keys, then the aggregates.
    pub fn schema(&self) -> &Schema {
        self.grouping.schema()
    }

    /// Adds the rows of a batch, which is not needed afterwards.
    pub fn add(&mut self, batch: &Batch) -> Result<()> {
        let selection = self.grouping.select(&self.stream, batch)?;
        self.grouping.add(&self.stream, &mut self.table, batch, selection.as_ref())
    }

    /// A row for each group, in no particular order. More batches may be added afterwards.
    ///
    /// Fails if an exact sum or mean does not fit its type. Only the final value matters, not those on the way to it.
    pub fn result(&self) -> Result<Batch> {
        self.grouping.result(&self.stream, &self.table)
    }
}

impl Debug for Groups {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Groups({:?})", self.schema())
    }
}
