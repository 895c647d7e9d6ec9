//! Grouping on the host, a row at a time.

mod values;

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::RangeInclusive;

use arrow_buffer::i256;

use self::values::{Value, build};
use super::Rows;
use super::plan::{Aggregate, Operation, Plan};
use crate::column::{Held, View};
use crate::compute::reduce::{SplitSum, result_range};
use crate::{Column, DataType, Reduction, Result, Stream};

type Key = Vec<Option<Value>>;

/// For each key, a total for each accumulator.
pub(super) struct State(HashMap<Key, Vec<Total>>);

impl State {
    pub fn new(plan: &Plan) -> Self {
        Self(plan.keys.is_empty().then(|| (Key::new(), no_totals(plan))).into_iter().collect())
    }

    pub fn add(&mut self, plan: &Plan, rows: &Rows) -> Result<()> {
        let selection = rows.selection.as_ref().map(Column::hold).transpose()?;
        let keys = rows.keys.iter().map(Column::hold).collect::<Result<Vec<_>>>()?;
        let values = rows.values.iter().map(Column::hold).collect::<Result<Vec<_>>>()?;
        // Nothing fails from here on.
        let selection = selection.as_ref().map(Held::view);
        let [keys, values] = [&keys, &values].map(|held| held.iter().map(Held::view).collect::<Vec<_>>());
        let is_selected = |&row: &usize| selection.is_none_or(|mask| mask.is_valid(row) && mask.boolean(row));
        for row in (0..rows.count as usize).filter(is_selected) {
            let key = keys.iter().map(|key| Value::at(key, row).map(Value::into_key)).collect();
            let totals = self.0.entry(key).or_insert_with(|| no_totals(plan));
            for (total, accumulator) in totals.iter_mut().zip(&plan.accumulators) {
                total.add(accumulator.operation, accumulator.values.map(|index| &values[index]), row);
            }
        }
        Ok(())
    }

    pub fn result(&self, stream: &Stream, plan: &Plan) -> Result<(u64, Vec<Column>)> {
        let keys = plan.keys.iter().enumerate().map(|(index, key)| {
            build(stream, &key.data_type, &self.0.keys().map(|key| key[index].clone()).collect::<Vec<_>>())
        });
        let aggregates = plan.aggregates.iter().map(|aggregate| {
            let (fitting, rescale) = (result_range(aggregate.field.data_type()), plan.rescale(aggregate));
            let results =
                self.0.values().map(|totals| totals[aggregate.accumulator].result(aggregate, &fitting, rescale));
            build(stream, aggregate.field.data_type(), &results.collect::<Result<Vec<_>>>()?)
        });
        Ok((self.0.len() as u64, keys.chain(aggregates).collect::<Result<_>>()?))
    }
}

fn no_totals(plan: &Plan) -> Vec<Total> {
    vec![Total { count: 0, kept: Kept::Nothing }; plan.accumulators.len()]
}

#[derive(Clone)]
struct Total {
    count: u64,
    kept: Kept,
}

#[derive(Clone)]
enum Kept {
    Nothing,
    Extreme(Value),
    FloatSum(f64),
    ExactSum(SplitSum),
}

impl Total {
    fn add(&mut self, operation: Operation, values: Option<&View<'_>>, row: usize) {
        self.count += u64::from(values.is_none_or(|values| values.is_valid(row)));
        let Some(value) = values.filter(|_| operation != Operation::Count).and_then(|values| Value::at(values, row))
        else {
            return;
        };
        let wins = Some(if operation == Operation::Least { Ordering::Less } else { Ordering::Greater });
        self.kept = match (operation, &self.kept, value) {
            (_, Kept::FloatSum(sum), Value::Float(bits)) => Kept::FloatSum(sum + f64::from_bits(bits)),
            (_, Kept::ExactSum(sum), Value::Integer(value)) => Kept::ExactSum(*sum + value.into()),
            // A sum starts from 0.0, so it is never -0.0.
            (Operation::Sum, _, Value::Float(bits)) => Kept::FloatSum(0.0 + f64::from_bits(bits)),
            (Operation::Sum, _, Value::Integer(value)) => Kept::ExactSum(value.into()),
            (_, Kept::Extreme(holder), _) if value.order(holder) != wins => return,
            _ => Kept::Extreme(value.owned()),
        };
    }

    fn result(&self, aggregate: &Aggregate, fitting: &RangeInclusive<i256>, rescale: u32) -> Result<Option<Value>> {
        let exact = |value: Option<i256>| {
            value.filter(|value| fitting.contains(value)).map(Value::Integer).ok_or_else(|| aggregate.overflow())
        };
        Ok(Some(match (aggregate.reduction, &self.kept) {
            (Reduction::Count, _) => Value::Integer(i256::from_i128(self.count.into())),
            (_, Kept::Nothing) => return Ok(None),
            (_, Kept::Extreme(value)) => value.clone(),
            (Reduction::Sum, Kept::FloatSum(sum)) => Value::float(*sum),
            (Reduction::Sum, Kept::ExactSum(sum)) => exact(sum.total())?,
            (_, Kept::FloatSum(sum)) => Value::float(sum / self.count as f64),
            (_, Kept::ExactSum(sum)) if *aggregate.field.data_type() == DataType::Float64 => {
                // A sum of integers fits 128 bits.
                Value::float(sum.total().unwrap_or_default().as_i128() as f64 / self.count as f64)
            }
            (_, Kept::ExactSum(sum)) => exact(sum.divided(rescale, self.count))?,
        }))
    }
}
