//! Casts. Those among numbers are the evaluator's own, and the others are calls of functions.

use super::{NodeChecker, mode_for};
use crate::compute::map::{DigitsOp, FloatOp, Op, TextOp, TimeOp};
use crate::expr::functions::{CASTS, RELABEL};
use crate::expr::tree::Part;
use crate::expr::typed::{Operation, Term};
use crate::expr::types::{self, Class};
use crate::expr::{Expr, Literal, lit};
use crate::{DataType, Overflow, Result, TimeUnit};

const SECOND: i64 = 1_000_000;

impl NodeChecker<'_, '_> {
    pub(super) fn cast_to(&mut self, value: &Term, to: &DataType, mode: Overflow) -> Result<Term> {
        let from = &value.data_type;
        to.validate()?;
        if from == to || *from == DataType::Null && *to != DataType::Float16 {
            return Ok(self.convert(value.clone(), to));
        } else if is_relabelled(from, to) {
            return Ok(self.typed(to.clone(), Operation::Call(&RELABEL, vec![value.clone()], Overflow::Raise)));
        } else if let (DataType::Timestamp { .. }, DataType::Date) = (from, to) {
            return self.part(Part::Date, value.clone());
        }
        let (from_class, to_class) = (self.usable(from)?, self.usable(to)?);
        if let Some(op) = function_for(from, to) {
            let function = CASTS.iter().find(|function| function.op() == Some(op)).expect("each has an entry");
            return Ok(self.typed(to.clone(), Operation::Call(function, vec![value.clone()], mode)));
        } else if let Some(other) = by_other_casts(self.checker.expr_of(value), from, to, mode) {
            return self.checker.check(&other);
        } else if *to == DataType::Float16
            || !to_class.is_number()
            || !(from_class.is_number() || from_class == Class::Boolean)
        {
            return Err(self.mistake(format_args!("{from} cannot be cast to {to}")));
        }
        let whole = match (mode, from_class, to_class) {
            (Overflow::Wrap, Class::Float, Class::Integer) => {
                let saturated = saturated(&self.checker.expr_of(value), to);
                self.checker.check(&saturated)?
            }
            _ => value.clone(),
        };
        Ok(self.checker.cast(whole, to, mode_for(mode, to_class == Class::Integer)))
    }
}

/// Whether the two types have the same bytes for a value.
fn is_relabelled(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        (DataType::String | DataType::Binary, DataType::String | DataType::Binary) => true,
        (DataType::Timestamp { unit, .. }, DataType::Timestamp { unit: other, .. }) => unit == other,
        _ => from.is_like(to),
    }
}

fn function_for(from: &DataType, to: &DataType) -> Option<Op> {
    use DataType::{Binary, Boolean, Date, FixedBinary, Float32, Float64, String, Timestamp};
    const UNIT: TimeUnit = TimeUnit::Microsecond;
    Some(match (from, to) {
        (FixedBinary(_), String | Binary) => Op::Text(TextOp::Concat),
        (Float32 | Float64, String) => Op::Float(FloatOp::Print),
        (Date | Timestamp { unit: UNIT, .. }, String) => Op::Time(TimeOp::Print),
        (_, String) if matches!(Class::of(from), Class::Integer | Class::Decimal) => Op::Digits(DigitsOp::Print),
        (String, Boolean) => Op::Digits(DigitsOp::ParseBoolean),
        (String, Float32 | Float64) => Op::Float(FloatOp::Parse),
        (String, Date) => Op::Time(TimeOp::ParseDate),
        (String, Timestamp { unit: UNIT, .. }) => Op::Time(TimeOp::ParseTimestamp),
        (String, DataType::Decimal { .. }) => Op::Digits(DigitsOp::ParseDecimal),
        (String, _) if to.is_integer() => Op::Digits(DigitsOp::ParseInteger),
        (Date, Timestamp { unit: UNIT, .. }) => Op::Time(TimeOp::StartOfDay),
        _ => return None,
    })
}

/// The casts that are written in terms of others. As a number, a timestamp counts as its seconds.
fn by_other_casts(value: Expr, from: &DataType, to: &DataType, mode: Overflow) -> Option<Expr> {
    let cast = |value: Expr, to: &DataType| value.cast(to.clone()).on_overflow(mode);
    let relabel = |value: Expr, to: &DataType| Expr::of("relabel", [value, lit(Literal::NULL).cast(to.clone())]);
    let ticks = || relabel(value.clone(), &DataType::Int64);
    Some(match (from, to) {
        (DataType::Boolean, DataType::String) => {
            value.clone().if_else(lit("true"), (!value).if_else(lit("false"), lit(Literal::NULL)))
        }
        (DataType::Float16, DataType::String) => cast(value.cast(DataType::Float32), to),
        (_, DataType::Boolean) if Class::of(from).is_number() => value.ne(lit(0i8)),
        (DataType::Timestamp { unit: TimeUnit::Millisecond, utc }, _) => {
            cast(relabel((ticks() * lit(1000)).on_overflow(mode_for(mode, false)), &types::microseconds(*utc)), to)
        }
        (DataType::Timestamp { unit: TimeUnit::Nanosecond, utc }, _) => {
            cast(relabel(floored(ticks(), 1000), &types::microseconds(*utc)), to)
        }
        (DataType::Timestamp { .. }, DataType::Boolean) => ticks().ne(lit(0)),
        (DataType::Timestamp { .. }, _) if to.is_integer() => {
            floored(ticks(), SECOND).cast(to.clone()).on_overflow(mode_for(mode, false))
        }
        (DataType::Timestamp { .. }, _) if Class::of(to).is_number() => cast(ticks() / lit(SECOND), to),
        (_, DataType::Timestamp { unit: TimeUnit::Microsecond, .. }) => relabel(microseconds(value, from, mode)?, to),
        _ => return None,
    })
}

/// The quotient, rounded down.
fn floored(ticks: Expr, unit: i64) -> Expr {
    Expr::of("try_div", [ticks.clone(), lit(unit)]) - (ticks % lit(unit)).lt(lit(0)).cast(DataType::Int64)
}

/// The microseconds in a number of seconds, as an int64. An integer saturates in every mode.
fn microseconds(seconds: Expr, from: &DataType, mode: Overflow) -> Option<Expr> {
    let scaled = |seconds: Expr| (seconds * lit(SECOND)).on_overflow(mode).cast(DataType::Int64).on_overflow(mode);
    Some(match Class::of(from) {
        Class::Boolean => seconds.cast(DataType::Int64),
        Class::Decimal => scaled(seconds),
        Class::Float if mode == Overflow::Wrap => {
            (seconds.clone() * lit(0.0)).eq(lit(0.0)).if_else(scaled(seconds), lit(Literal::NULL))
        }
        Class::Float => scaled(seconds),
        Class::Integer => {
            let above_least =
                seconds.clone().gt(lit(i64::MAX / SECOND)).if_else(lit(i64::MAX), scaled(seconds.clone()));
            seconds.lt(lit(i64::MIN / SECOND)).if_else(lit(i64::MIN), above_least)
        }
        _ => return None,
    })
}

/// A float as the JVM casts it on its way to this integer type: to an int or a long, with 0 for NaN.
fn saturated(float: &Expr, to: &DataType) -> Expr {
    let (whole, least, greatest) = match to {
        DataType::Int8 | DataType::Int16 | DataType::Int32 => (DataType::Int32, lit(i32::MIN), lit(i32::MAX)),
        _ => (DataType::Int64, lit(i64::MIN), lit(i64::MAX)),
    };
    let above_least = float.clone().ge(greatest.clone()).if_else(greatest, float.clone().cast(whole));
    float.clone().eq(lit(f64::NAN)).if_else(lit(0), float.clone().le(least.clone()).if_else(least, above_least))
}
