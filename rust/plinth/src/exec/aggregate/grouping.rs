//! From batches to a table of groups, by way of expressions: a filter, keys, and the values that are aggregated.

use std::collections::HashMap;
use std::slice;
use std::sync::Arc;

use super::folds::Fold;
use crate::compute::group::{Aggregate, GroupTable, Layout, Rows};
use crate::error::error;
use crate::exec::filter::bind_condition;
use crate::expr::Bound;
use crate::{Batch, Column, DataType, Expr, Field, Reduction, Result, Schema, Stream};

pub(super) struct Grouping {
    filter: Option<Bound>,
    /// The keys, and then the values.
    terms: Bound,
    layout: Arc<Layout>,
    schema: Schema,
}

/// A [`Grouping`] whose expressions are bound, and whose results are still to be added.
pub(super) struct GroupingBuilder {
    filter: Option<Bound>,
    terms: Bound,
    layout: Layout,
    keys: Vec<Field>,
    /// The place of the first of the values with each identity.
    first_places: HashMap<usize, usize>,
}

impl GroupingBuilder {
    /// Each of the `values` comes with the name of its aggregate, for messages. The filter comes with the schema of the
    /// batches, which may have more columns.
    pub fn new(
        schema: &Schema,
        filter: Option<(&Expr, &Schema)>,
        keys: &[(String, Expr)],
        values: Vec<(&str, Expr)>,
    ) -> Result<Self> {
        let filter = filter.map(|(filter, schema)| bind_condition(filter, schema)).transpose()?;
        let named = keys.iter().map(|(name, key)| ("key", name.as_str(), key));
        let named = Vec::from_iter(named.chain(values.iter().map(|(name, values)| ("aggregate", *name, values))));
        let terms =
            Bound::new(&Vec::from_iter(named.iter().map(|&(.., expr)| expr.clone())), schema).map_err(|error| {
                let culprit = named.iter().find(|(.., expr)| Bound::new(slice::from_ref(expr), schema).is_err());
                culprit.map_or(error.clone(), |(role, name, _)| error.at(format_args!("{role} {name:?}")))
            })?;
        let keys =
            Vec::from_iter(keys.iter().zip(terms.types()).map(|((name, _), to)| Field::new(name, to.clone(), true)));
        let mut layout = Layout::default();
        for key in &keys {
            layout.add_key(key.data_type()).map_err(|error| error.at(format_args!("key {:?}", key.name())))?;
        }
        Ok(Self { filter, terms, layout, keys, first_places: HashMap::new() })
    }

    /// The type of the values at a place. Where rows are counted there are none.
    pub fn type_of(&self, values: Option<usize>) -> &DataType {
        values.map_or(&DataType::Null, |place| &self.terms.types()[self.keys.len() + place])
    }

    /// The accumulator of a reduction for the aggregate called `name`. Those of equal values are one.
    pub fn accumulator(&mut self, name: &str, reduction: Reduction, values: Option<usize>) -> Result<usize> {
        let data_type = self.type_of(values).clone();
        let first =
            values.map(|place| *self.first_places.entry(self.terms.identity(self.keys.len() + place)).or_insert(place));
        self.layout
            .accumulator(reduction, first.zip(Some(&data_type)))
            .map_err(|error| error.at(format_args!("aggregate {name:?}")))
    }

    /// Adds a result that merges the states at some place.
    pub fn add_fold(&mut self, name: &str, fold: Fold, states: usize) -> Result<()> {
        let field = Field::new(name, self.type_of(Some(states)).clone(), true);
        fold.check(field.data_type())?;
        self.layout.add_fold(field, states, Arc::new(move |stream, states, groups| fold.merge(stream, states, groups)));
        Ok(())
    }

    pub fn add_result(&mut self, aggregate: Aggregate) {
        self.layout.add_result(aggregate);
    }

    pub fn build(self) -> Result<Grouping> {
        let schema = Schema::new(self.keys.into_iter().chain(self.layout.result_fields().cloned()));
        if schema.fields().is_empty() {
            return Err(error!(InvalidArgument, "grouping needs a key or an aggregate"));
        }
        Ok(Grouping { filter: self.filter, terms: self.terms, layout: Arc::new(self.layout), schema })
    }
}

impl Grouping {
    /// The keys, and then the results.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// About the most bytes that the expressions of one row take.
    pub fn row_bytes(&self) -> f64 {
        self.filter.iter().chain([&self.terms]).map(Bound::row_bytes).sum()
    }

    pub fn new_table(&self, stream: &Stream) -> Result<GroupTable> {
        GroupTable::new(stream, &self.layout)
    }

    /// The rows that pass the filter, if there is one.
    pub fn select(&self, stream: &Stream, batch: &Batch) -> Result<Option<Column>> {
        self.filter.as_ref().map(|filter| Ok(filter.evaluate(stream, batch, None)?.remove(0))).transpose()
    }

    /// A failure leaves the table as it was.
    pub fn add(
        &self,
        stream: &Stream,
        table: &mut GroupTable,
        batch: &Batch,
        selection: Option<&Column>,
    ) -> Result<()> {
        let columns = self.terms.evaluate(stream, batch, selection)?;
        let (keys, values) = columns.split_at(self.layout.key_count());
        table.add(stream, &Rows { count: batch.rows(), selection, keys, values })
    }

    pub fn result(&self, stream: &Stream, table: &GroupTable) -> Result<Batch> {
        stream.device().check_alive()?;
        Batch::new(self.schema.clone(), table.len(), table.results(stream)?)
    }
}
