//! Checks a query, gives its results their types, and lets aggregates share their work.

use std::collections::HashMap;

use super::abi::GroupStorage;
use super::{GroupBy, Typed};
use crate::compute::reduce::result_type;
use crate::error::error;
use crate::{DataType, Error, Expr, Field, Reduction, Result, Schema};

pub(super) struct Plan {
    pub schema: Schema,
    pub filter: Option<Typed>,
    pub keys: Vec<Typed>,
    /// The expressions that are aggregated, each once.
    pub values: Vec<Typed>,
    pub accumulators: Vec<Accumulator>,
    pub aggregates: Vec<Aggregate>,
}

/// What each group keeps of one expression. It always includes the count of the values.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) struct Accumulator {
    /// An index into [`Plan::values`]. There is none where rows are counted.
    pub values: Option<usize>,
    pub operation: Operation,
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) enum Operation {
    Count,
    Sum,
    Least,
    Greatest,
}

/// A column of the result.
pub(super) struct Aggregate {
    pub field: Field,
    pub reduction: Reduction,
    /// An index into [`Plan::accumulators`].
    pub accumulator: usize,
}

/// Where a plan already has the work that another aggregate could share.
#[derive(Default)]
struct Known {
    /// Indices into [`Plan::values`], by the expression's text. Only that tells the constant -0.0 from 0.0.
    values: HashMap<String, Vec<usize>>,
    accumulators: HashMap<Accumulator, usize>,
}

impl Plan {
    pub fn new(query: &GroupBy, schema: &Schema) -> Result<Self> {
        if query.keys.is_empty() && query.aggregates.is_empty() {
            return Err(error!(InvalidArgument, "grouping needs a key or an aggregate"));
        }
        let filter = query.filter.as_ref().map(|filter| typed_filter(filter, schema)).transpose()?;
        let keys = query.keys.iter().map(|(name, key)| typed_key(name, key, schema)).collect::<Result<Vec<_>>>()?;
        let (values, accumulators, aggregates) = Default::default();
        let mut plan = Self { schema: Schema::new([]), filter, keys, values, accumulators, aggregates };
        let mut known = Known::default();
        for (name, reduction, values) in &query.aggregates {
            let aggregate = plan.aggregate(name, *reduction, values.as_ref(), schema, &mut known);
            plan.aggregates.push(aggregate.map_err(|error| error.at(format_args!("aggregate {name:?}")))?);
        }
        let keys =
            query.keys.iter().zip(&plan.keys).map(|((name, _), key)| Field::new(name, key.data_type.clone(), true));
        let schema = Schema::new(keys.chain(plan.aggregates.iter().map(|aggregate| aggregate.field.clone())));
        Ok(Self { schema, ..plan })
    }

    /// The type of the values that an accumulator takes.
    pub fn input_type(&self, accumulator: Accumulator) -> &DataType {
        accumulator.values.map_or(&DataType::Null, |values| &self.values[values].data_type)
    }

    /// The power of ten by which a mean's scale exceeds that of its decimals.
    pub fn rescale(&self, aggregate: &Aggregate) -> u32 {
        match (self.input_type(self.accumulators[aggregate.accumulator]), aggregate.field.data_type()) {
            (DataType::Decimal { scale: from, .. }, DataType::Decimal { scale: to, .. }) => {
                10u32.pow(to.abs_diff(*from).into())
            }
            _ => 1,
        }
    }

    fn aggregate(
        &mut self,
        name: &str,
        reduction: Reduction,
        expr: Option<&Expr>,
        schema: &Schema,
        known: &mut Known,
    ) -> Result<Aggregate> {
        let operation = match reduction {
            Reduction::Count => Operation::Count,
            Reduction::Sum | Reduction::Mean => Operation::Sum,
            Reduction::Min => Operation::Least,
            Reduction::Max => Operation::Greatest,
            _ => return Err(error!(InvalidArgument, "groups have no {reduction:?}")),
        };
        let accumulator =
            Accumulator { values: expr.map(|expr| self.share(expr, schema, known)).transpose()?, operation };
        let input = self.input_type(accumulator);
        reduction.check(input)?;
        let field = Field::new(name, result_type(reduction, input), reduction != Reduction::Count);
        let accumulator = *known.accumulators.entry(accumulator).or_insert_with(|| {
            self.accumulators.push(accumulator);
            self.accumulators.len() - 1
        });
        Ok(Aggregate { field, reduction, accumulator })
    }

    fn share(&mut self, expr: &Expr, schema: &Schema, known: &mut Known) -> Result<usize> {
        let alike = known.values.entry(expr.to_string()).or_default();
        if let Some(&index) = alike.iter().find(|&&index| self.values[index].expr == *expr) {
            return Ok(index);
        }
        alike.push(self.values.len());
        self.values.push(typed(expr, schema)?);
        Ok(self.values.len() - 1)
    }
}

impl Aggregate {
    pub fn overflow(&self) -> Error {
        let (name, reduction, data_type) = (self.field.name(), self.reduction, self.field.data_type());
        error!(InvalidArgument, "aggregate {name:?}: the {reduction:?} of a group overflows {data_type}")
    }
}

fn typed(expr: &Expr, schema: &Schema) -> Result<Typed> {
    Ok(Typed { expr: expr.clone(), data_type: expr.data_type(schema)? })
}

fn typed_filter(filter: &Expr, schema: &Schema) -> Result<Typed> {
    let filter = typed(filter, schema).map_err(|error| error.at("filter"))?;
    match &filter.data_type {
        DataType::Boolean => Ok(filter),
        other => Err(error!(InvalidArgument, "the filter is {other}, not boolean")),
    }
}

fn typed_key(name: &str, key: &Expr, schema: &Schema) -> Result<Typed> {
    let key = typed(key, schema).map_err(|error| error.at(format_args!("key {name:?}")))?;
    match &key.data_type {
        nested @ (DataType::List(_) | DataType::Map(_) | DataType::Struct(_)) => {
            Err(error!(InvalidArgument, "key {name:?}: a {nested} column cannot be a key"))
        }
        _ => Ok(key),
    }
}

/// Nested values are only ever counted, so it does not matter what they pass for.
pub(super) fn storage_of(data_type: &DataType) -> GroupStorage {
    match data_type {
        DataType::Null => GroupStorage::Null,
        DataType::Boolean => GroupStorage::Bits,
        _ if data_type.is_unsigned() => GroupStorage::Unsigned,
        _ if data_type.is_float() => GroupStorage::Float,
        DataType::FixedBinary(_) | DataType::Binary | DataType::String => GroupStorage::Strings,
        _ if data_type.byte_width() > Some(8) => GroupStorage::Wide,
        _ => GroupStorage::Signed,
    }
}
