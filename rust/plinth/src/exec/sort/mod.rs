//! Sorting by expressions: of one batch, and as operators.

mod merge;
mod runs;

use std::slice;

use crate::compute::keys::{self, Key};
use crate::compute::{rows, sort};
use crate::error::error;
use crate::expr::Bound;
use crate::{Batch, Column, DataType, Expr, Result, Schema, Stream};

/// What to sort by, of any type that has no map in it. The order is Spark's: NaN is the greatest float, -0.0
/// equals 0.0, strings compare by their bytes, and structs and lists by their fields and elements, among which a null
/// is least.
///
/// ```no_run
/// # use plinth::{Batch, SortKey, Stream, col};
/// # fn example(stream: &Stream, batch: &Batch) -> plinth::Result<Batch> {
/// stream.sort(batch, &[SortKey::descending(col("price")), SortKey::ascending(col("city")).nulls_first(false)])
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SortKey {
    expr: Expr,
    is_descending: bool,
    has_nulls_first: bool,
}

impl SortKey {
    /// From the least value, after the nulls.
    pub fn ascending(expr: Expr) -> Self {
        Self { expr, is_descending: false, has_nulls_first: true }
    }

    /// From the greatest value, before the nulls.
    pub fn descending(expr: Expr) -> Self {
        Self { expr, is_descending: true, has_nulls_first: false }
    }

    /// Puts the nulls first, or else last.
    pub fn nulls_first(self, has_nulls_first: bool) -> Self {
        Self { has_nulls_first, ..self }
    }
}

impl Stream {
    /// A new batch with the rows in the order of one or more keys. Rows whose keys are equal keep their order.
    pub fn sort(&self, batch: &Batch, keys: &[SortKey]) -> Result<Batch> {
        self.top(batch, keys, u64::MAX)
    }

    /// The first `count` rows of [`Self::sort`], without sorting the others.
    pub fn top(&self, batch: &Batch, keys: &[SortKey], count: u64) -> Result<Batch> {
        Order::new(keys, batch.schema())?.first_rows(self, slice::from_ref(batch), count)
    }

    /// One sorted batch with the rows of one or more that are sorted. Among equal keys, an earlier batch's come first.
    pub fn merge(&self, sorted: &[Batch], keys: &[SortKey]) -> Result<Batch> {
        self.sort(&self.concat_batches(sorted)?, keys)
    }
}

/// Some keys that have met their schema.
pub(super) struct Order {
    keys: Vec<SortKey>,
    values: Bound,
}

impl Order {
    pub fn new(keys: &[SortKey], schema: &Schema) -> Result<Self> {
        if keys.is_empty() {
            return Err(error!(InvalidArgument, "an order needs a key"));
        }
        let values = Bound::new(&Vec::from_iter(keys.iter().map(|key| key.expr.clone())), schema)?;
        values.types().iter().try_for_each(keys::check_type)?;
        Ok(Self { keys: keys.to_vec(), values })
    }

    pub fn types(&self) -> &[DataType] {
        self.values.types()
    }

    /// About what sorting a row takes, beside its copy.
    pub fn row_bytes(&self) -> f64 {
        self.values.row_bytes() + sort::SCRATCH_BYTES
    }

    pub fn keys_of(&self, stream: &Stream, batch: &Batch) -> Result<Vec<Key>> {
        self.values.evaluate(stream, batch, None).map(|columns| self.directed(columns))
    }

    /// Its keys, given their values.
    pub fn directed(&self, columns: Vec<Column>) -> Vec<Key> {
        let key = |(column, key): (Column, &SortKey)| Key {
            column,
            is_descending: key.is_descending,
            has_nulls_first: key.has_nulls_first,
        };
        columns.into_iter().zip(&self.keys).map(key).collect()
    }

    /// The first `count` rows in order of one or more batches.
    fn first_rows(&self, stream: &Stream, batches: &[Batch], count: u64) -> Result<Batch> {
        let batch = if let [batch] = batches { batch.clone() } else { stream.concat_batches(batches)? };
        let listed = sort::first_rows(stream, self.keys_of(stream, &batch)?, count)?;
        Batch::new(batch.schema().clone(), rows::count(&listed), stream.take_rows(batch.columns(), &listed, false)?)
    }
}
