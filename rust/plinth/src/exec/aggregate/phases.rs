//! What an aggregate takes and gives in each phase. Its buffers are Spark's own, so either may run any phase.
//!
//! | Aggregate | Buffers | A group with no values has |
//! | --- | --- | --- |
//! | Count | `count` | 0 |
//! | Min, max | The extreme | Null |
//! | Sum | `sum` | Null |
//! | Sum of decimals, or of integers whose overflow is null | `sum`, `is_empty` | 0, true |
//! | Mean | `sum`, `count` | 0, 0 |
//!
//! A `sum` that has a second buffer beside it is null if it has overflowed. That of a mean of integers is a double.

use super::folds::Fold;
use super::grouping::{Grouping, GroupingBuilder};
use crate::compute::group::Aggregate;
use crate::compute::result_type;
use crate::error::error;
use crate::{DataType, Expr, Field, Literal, Overflow, Reduction, Result, Schema, col, lit};

/// Which part of an aggregation a plan does. Buffers are columns named `NAME.sum`, `NAME.count` and so on.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Phase {
    /// From rows to buffers.
    Partial,
    /// From buffers to buffers.
    Merge,
    /// From buffers to results.
    Final,
    /// From rows to results.
    Complete,
}

/// One aggregate of a plan: the `Count`, `Min`, `Max`, `Sum` or `Mean` of each group's values that are not null.
#[derive(Clone, Debug)]
#[must_use]
pub struct AggregateCall {
    name: String,
    reduction: Reduction,
    values: Values,
    overflow: Overflow,
}

#[derive(Clone, Debug)]
enum Values {
    Rows,
    Of(Expr),
    /// They were of this type, and are in buffers by now.
    Buffered(DataType),
    /// They are states in every phase, and so is the result.
    States(Fold, Expr),
}

impl AggregateCall {
    /// For a phase that takes rows.
    pub fn new(name: impl Into<String>, reduction: Reduction, values: Expr) -> Self {
        Self { name: name.into(), reduction, values: Values::Of(values), overflow: Overflow::Raise }
    }

    /// The number of each group's rows, in any phase.
    pub fn count_rows(name: impl Into<String>) -> Self {
        Self { name: name.into(), reduction: Reduction::Count, values: Values::Rows, overflow: Overflow::Raise }
    }

    /// For the buffers that an earlier phase made, under this name, of values of this type. A phase that takes rows may
    /// have these too, as it does beside a distinct aggregate.
    pub fn of_buffers(name: impl Into<String>, reduction: Reduction, values: DataType) -> Self {
        Self { name: name.into(), reduction, values: Values::Buffered(values), overflow: Overflow::Raise }
    }

    pub(in crate::exec) fn fold(name: impl Into<String>, fold: Fold, states: Expr) -> Self {
        Self { values: Values::States(fold, states), ..Self::count_rows(name) }
    }

    /// What becomes of a sum or a mean that does not fit. It must be the same in every phase.
    pub fn on_overflow(self, overflow: Overflow) -> Self {
        Self { overflow, ..self }
    }
}

impl Phase {
    fn takes_rows(self) -> bool {
        matches!(self, Self::Partial | Self::Complete)
    }

    fn gives_buffers(self) -> bool {
        matches!(self, Self::Partial | Self::Merge)
    }
}

/// Lowers a phase to a grouping, and a projection that makes the phase's output of the grouping's columns. The
/// projection names those by their places: `0`, `1` and so on.
pub(super) fn plan(
    phase: Phase,
    schema: &Schema,
    filter: Option<(&Expr, &Schema)>,
    keys: &[(String, Expr)],
    calls: &[AggregateCall],
) -> Result<(Grouping, Vec<(String, Expr)>)> {
    // A nested key is grouped by its bytes, and each group keeps its first.
    let (mut keys, mut firsts) = (keys.to_vec(), Vec::new());
    for (place, (name, key)) in keys.iter_mut().enumerate() {
        if key.data_type(schema).is_ok_and(|it| !it.children().is_empty()) {
            let state = Expr::of("named_struct", [lit("key"), key.clone(), lit("is_set"), lit(true)]);
            firsts.push((place, AggregateCall::fold(name.clone(), Fold::First, state)));
            *key = Expr::of("order_key", [key.clone()]);
        }
    }
    let mut planner =
        Planner { phase, values: Vec::new(), results: Vec::new(), outputs: Vec::new(), key_count: keys.len() };
    planner.outputs.extend(keys.iter().enumerate().map(|(place, (name, _))| (name.clone(), col(place.to_string()))));
    for (place, first) in &firsts {
        planner.add(first, schema)?;
        let (_, state) = planner.outputs.pop().expect("it was just added");
        planner.outputs[*place].1 = Expr::of("field", [state, lit(0)]);
    }
    for call in calls {
        planner.add(call, schema).map_err(|error| error.at(format_args!("aggregate {:?}", call.name)))?;
    }
    let mut builder = GroupingBuilder::new(schema, filter, &keys, planner.values)?;
    for PlannedResult { call, reduction, values, data_type, divisor, earlier_overflows } in planner.results {
        if let (Values::States(fold, _), Some(states)) = (&call.values, values) {
            builder.add_fold(&call.name, *fold, states)?;
            continue;
        }
        let mut accumulator = |reduction, values| builder.accumulator(&call.name, reduction, values);
        let aggregate = Aggregate {
            overflow: call.overflow,
            divisor: divisor.map(|counts| accumulator(Reduction::Sum, Some(counts))).transpose()?,
            earlier_overflows: earlier_overflows.map(|flags| accumulator(Reduction::Count, Some(flags))).transpose()?,
            ..Aggregate::new(
                Field::new(&call.name, data_type, reduction != Reduction::Count),
                reduction,
                accumulator(reduction, values)?,
            )
        };
        builder.add_result(aggregate);
    }
    Ok((builder.build()?, planner.outputs))
}

/// A result of the grouping. It names values by their places.
struct PlannedResult<'a> {
    call: &'a AggregateCall,
    reduction: Reduction,
    values: Option<usize>,
    data_type: DataType,
    divisor: Option<usize>,
    earlier_overflows: Option<usize>,
}

struct Planner<'a> {
    phase: Phase,
    key_count: usize,
    values: Vec<(&'a str, Expr)>,
    results: Vec<PlannedResult<'a>>,
    outputs: Vec<(String, Expr)>,
}

impl<'a> Planner<'a> {
    fn add(&mut self, call: &'a AggregateCall, schema: &Schema) -> Result<()> {
        let (values, data_type) = match (&call.values, self.phase.takes_rows()) {
            (Values::States(_, states), _) => {
                let state = self.result(call, call.reduction, Some(states.clone()), DataType::Null);
                self.outputs.push((call.name.clone(), state));
                return Ok(());
            }
            (Values::Rows, _) => (None, DataType::Null),
            (Values::Of(values), true) => (Some(values.clone()), values.data_type(schema)?),
            (Values::Buffered(data_type), _) => (None, data_type.clone()),
            (Values::Of(_), false) => {
                return Err(error!(InvalidArgument, "the phase {:?} takes buffers, not rows", self.phase));
            }
        };
        let is_decimal = matches!(data_type, DataType::Decimal { .. });
        match call.reduction {
            Reduction::Count => {
                let count = self.count(call, values);
                self.output(call, "count", count);
            }
            Reduction::Sum if is_decimal || (data_type.is_integer() && call.overflow == Overflow::Null) => {
                self.sum_with_flag(call, values, &data_type);
            }
            Reduction::Mean => self.mean(call, values, &data_type),
            reduction => {
                let buffer = format!("{reduction:?}").to_lowercase();
                let values = values.unwrap_or_else(|| buffer_of(call, &buffer));
                let result = self.result(call, reduction, Some(values), result_type(reduction, &data_type));
                self.output(call, &buffer, result);
            }
        }
        Ok(())
    }

    fn takes_rows(&self, call: &AggregateCall) -> bool {
        self.phase.takes_rows() && !matches!(call.values, Values::Buffered(_))
    }

    /// The count of some values or of the rows, or else the sum of the earlier counts.
    fn count(&mut self, call: &'a AggregateCall, values: Option<Expr>) -> Expr {
        match self.takes_rows(call) {
            true => self.result(call, Reduction::Count, values, DataType::Int64),
            false => {
                let sum = self.result(call, Reduction::Sum, Some(buffer_of(call, "count")), DataType::Int64);
                sum.clone().is_null().if_else(lit(0i64), sum)
            }
        }
    }

    fn sum_with_flag(&mut self, call: &'a AggregateCall, values: Option<Expr>, data_type: &DataType) {
        let (sum_type, has_values) = (result_type(Reduction::Sum, data_type), !buffer_of(call, "is_empty"));
        let earlier_sums = || has_values.clone().if_else(buffer_of(call, "sum"), lit(Literal::NULL));
        let sum = self.sum_of(
            call,
            Reduction::Sum,
            values.clone().unwrap_or_else(earlier_sums),
            sum_type.clone(),
            &has_values,
        );
        if !self.phase.gives_buffers() {
            return self.output(call, "sum", sum);
        }
        let is_empty = self
            .result(call, Reduction::Count, values.or_else(|| Some(only_if(has_values))), DataType::Int64)
            .eq(lit(0));
        self.output(call, "sum", is_empty.clone().if_else(lit(0).cast(sum_type), sum));
        self.output(call, "is_empty", is_empty);
    }

    fn mean(&mut self, call: &'a AggregateCall, values: Option<Expr>, data_type: &DataType) {
        let is_decimal = matches!(data_type, DataType::Decimal { .. });
        let sum_type = if is_decimal { result_type(Reduction::Sum, data_type) } else { DataType::Float64 };
        // Spark makes each integer a double before it adds them.
        let values = values.map(|values| if data_type.is_integer() { values.cast(DataType::Float64) } else { values });
        let (terms, has_values) =
            (values.clone().unwrap_or_else(|| buffer_of(call, "sum")), buffer_of(call, "count").gt(lit(0)));
        if !self.phase.gives_buffers() {
            let mean = self.sum_of(call, Reduction::Mean, terms, result_type(Reduction::Mean, data_type), &has_values);
            let divisor = (!self.takes_rows(call)).then(|| self.values_at(call, buffer_of(call, "count")));
            self.results.last_mut().expect("it was just added").divisor = divisor;
            return self.output(call, "mean", mean);
        }
        let (sum, count) =
            (self.sum_of(call, Reduction::Sum, terms, sum_type.clone(), &has_values), self.count(call, values));
        self.output(call, "sum", count.clone().eq(lit(0)).if_else(lit(0).cast(sum_type), sum));
        self.output(call, "count", count);
    }

    /// A sum or a mean. An earlier exact sum that is null, although it `has_values`, makes it overflow too.
    fn sum_of(
        &mut self,
        call: &'a AggregateCall,
        reduction: Reduction,
        terms: Expr,
        data_type: DataType,
        has_values: &Expr,
    ) -> Expr {
        let had_overflowed = only_if(has_values.clone().and(buffer_of(call, "sum").is_null()));
        let earlier_overflows =
            (!self.takes_rows(call) && !data_type.is_float()).then(|| self.values_at(call, had_overflowed));
        let result = self.result(call, reduction, Some(terms), data_type);
        self.results.last_mut().expect("it was just added").earlier_overflows = earlier_overflows;
        result
    }

    /// Adds a result to the grouping, and gives its column.
    fn result(
        &mut self,
        call: &'a AggregateCall,
        reduction: Reduction,
        values: Option<Expr>,
        data_type: DataType,
    ) -> Expr {
        let values = values.map(|values| self.values_at(call, values));
        self.results.push(PlannedResult { call, reduction, values, data_type, divisor: None, earlier_overflows: None });
        col((self.key_count + self.results.len() - 1).to_string())
    }

    fn values_at(&mut self, call: &'a AggregateCall, values: Expr) -> usize {
        self.values.push((&call.name, values));
        self.values.len() - 1
    }

    fn output(&mut self, call: &AggregateCall, buffer: &str, expr: Expr) {
        self.outputs.push((
            if self.phase.gives_buffers() { format!("{}.{buffer}", call.name) } else { call.name.clone() },
            expr,
        ));
    }
}

fn buffer_of(call: &AggregateCall, buffer: &str) -> Expr {
    col(format!("{}.{buffer}", call.name))
}

/// Something to count where a condition is true.
fn only_if(condition: Expr) -> Expr {
    condition.if_else(lit(true), lit(Literal::NULL))
}
