//! Evaluates an expression on the host's cores, a row at a time.

use std::sync::Arc;

use arrow_buffer::bit_util::set_bit;
use rayon::prelude::*;

use super::number::{self, Scaling, Value};
use super::tree::{Arithmetic, Junction};
use super::typed::{Operation, Typed};
use super::types::Class;
use crate::column::{Held, View};
use crate::device::zeroed_vec;
use crate::{Batch, Column, DataType, Result, Stream};

/// A multiple of 32, so that tasks share no word of a bitmap. As on a GPU, booleans fill whole words.
const ROWS_PER_TASK: usize = 1 << 14;

pub(super) fn evaluate(stream: &Stream, batch: &Batch, expr: &Typed, selection: Option<&Column>) -> Result<Column> {
    let rows = batch.rows() as usize;
    let bytes_for =
        |rows: u64| expr.data_type.byte_width().map_or(4 * rows.div_ceil(32), |width| rows.saturating_mul(width));
    let (mut values, mut validity) = (zeroed_vec(bytes_for(batch.rows()))?, zeroed_vec(batch.rows().div_ceil(8))?);
    let held = batch.columns().iter().chain(selection).map(Column::hold).collect::<Result<Vec<_>>>()?;
    let columns: Vec<_> = held.iter().map(Held::view).collect();
    let selection = selection.and(columns.last());

    let tasks =
        values.par_chunks_mut(bytes_for(ROWS_PER_TASK as u64) as usize).zip(validity.par_chunks_mut(ROWS_PER_TASK / 8));
    let overflow = tasks.enumerate().find_map_first(|(task, (values, validity))| {
        let first = task * ROWS_PER_TASK;
        (first..rows.min(first + ROWS_PER_TASK))
            .filter(|&row| selection.is_none_or(|selection| selection.is_valid(row) && selection.boolean(row)))
            .find_map(|row| match (Row { columns: &columns, row }).evaluate(expr) {
                Ok(value) => {
                    store(value, &expr.data_type, row - first, values, validity);
                    None
                }
                Err(culprit) => Some(culprit.overflow(row as u64)),
            })
    });
    overflow.map_or(Ok(()), Err)?;
    let validity = expr.is_nullable(batch).then(|| stream.buffer_from(&validity)).transpose()?;
    Column::new(expr.data_type.clone(), batch.rows(), stream.buffer_from(&values)?, validity)
}

fn store(value: Value<'_>, data_type: &DataType, row: usize, values: &mut [u8], validity: &mut [u8]) {
    let bits = match value {
        Value::Null | Value::Bytes(_) => return,
        Value::Exact(value) => value,
        Value::Float(value) if *data_type == DataType::Float32 => (value as f32).to_bits().into(),
        Value::Float(value) => value.to_bits().into(),
    };
    set_bit(validity, row);
    match data_type.byte_width().map(|width| width as usize) {
        Some(width) => values[row * width..][..width].copy_from_slice(&bits.to_le_bytes()[..width]),
        None => values[row / 8] |= (bits as u8) << (row % 8),
    }
}

fn value_at<'a>(view: &View<'a>, row: usize) -> Value<'a> {
    if !view.is_valid(row) {
        return Value::Null;
    }
    match Class::of(view.column.data_type()) {
        // Only whether it is null is ever asked.
        Class::Opaque | Class::Null => Value::Bytes(&[]),
        Class::Bytes => Value::Bytes(view.bytes(row)),
        Class::Boolean => truth(view.boolean(row)),
        Class::Float => Value::Float(view.float(row)),
        Class::Integer | Class::Decimal | Class::Temporal => Value::Exact(view.integer(row).as_i128()),
    }
}

/// A value, or the part of the expression that overflowed.
type Outcome<'a> = std::result::Result<Value<'a>, &'a Typed>;

struct Row<'a> {
    columns: &'a [View<'a>],
    row: usize,
}

impl<'a> Row<'a> {
    fn evaluate(&self, expr: &'a Typed) -> Outcome<'a> {
        match &expr.operation {
            Operation::Column(index) => Ok(value_at(&self.columns[*index], self.row)),
            Operation::Constant(constant) => Ok(constant.value()),
            Operation::Compare(comparison, a, b) => {
                self.binary(a, b, |a, b| Ok(truth(comparison.accepts(number::order(a, b)))))
            }
            Operation::Match(pattern, a, b) => self.binary(a, b, |a, b| {
                Ok(truth(matches!((a, b), (Value::Bytes(text), Value::Bytes(sought)) if pattern.matches(text, sought))))
            }),
            Operation::Part(part, a) => match self.evaluate(a)? {
                Value::Exact(ticks) => part.of(ticks, &a.data_type).map(Value::Exact).ok_or(expr),
                null => Ok(null),
            },
            Operation::IsNull(a) => Ok(truth(matches!(self.evaluate(a)?, Value::Null))),
            Operation::Not(a) => Ok(self.test(a)?.map_or(Value::Null, |holds| truth(!holds))),
            Operation::Junction(junction, terms) => self.junction(*junction == Junction::Or, terms),
            Operation::If(condition, a, b) => self.evaluate(if self.test(condition)? == Some(true) { a } else { b }),
            Operation::Cast(a) => number::cast(self.evaluate(a)?, &a.data_type, &expr.data_type).ok_or(expr),
            Operation::Arithmetic(operation, a, b) => self.arithmetic(expr, *operation, a, b),
        }
    }

    fn test(&self, condition: &'a Typed) -> std::result::Result<Option<bool>, &'a Typed> {
        Ok(match self.evaluate(condition)? {
            Value::Exact(value) => Some(value != 0),
            _ => None,
        })
    }

    /// As in Spark, the right side is not evaluated where the left is null.
    fn binary(&self, a: &'a Typed, b: &'a Typed, combine: impl Fn(Value<'a>, Value<'a>) -> Outcome<'a>) -> Outcome<'a> {
        match self.evaluate(a)? {
            Value::Null => Ok(Value::Null),
            a => match self.evaluate(b)? {
                Value::Null => Ok(Value::Null),
                b => combine(a, b),
            },
        }
    }

    fn junction(&self, decisive: bool, terms: &'a [Arc<Typed>]) -> Outcome<'a> {
        let mut undecided = truth(!decisive);
        for term in terms {
            match self.test(term)? {
                Some(holds) if holds == decisive => return Ok(truth(decisive)),
                Some(_) => {}
                None => undecided = Value::Null,
            }
        }
        Ok(undecided)
    }

    fn arithmetic(&self, expr: &'a Typed, operation: Arithmetic, a: &'a Typed, b: &'a Typed) -> Outcome<'a> {
        let combine = |left, right| match (left, right) {
            (Value::Exact(left), Value::Exact(right)) => {
                let scaling = Scaling::of_arithmetic(operation, &a.data_type, &b.data_type, &expr.data_type);
                scaling.apply(operation, left, right).map(Value::Exact).ok_or(expr)
            }
            (Value::Float(left), Value::Float(right)) => {
                number::float_arithmetic(operation, left, right, &expr.data_type).map(Value::Float).ok_or(expr)
            }
            _ => unreachable!("the operands were checked to be numbers of one kind"),
        };
        // Spark evaluates a divisor first.
        if operation.divides() {
            self.binary(b, a, |right, left| combine(left, right))
        } else {
            self.binary(a, b, combine)
        }
    }
}

fn truth(holds: bool) -> Value<'static> {
    Value::Exact(holds.into())
}
