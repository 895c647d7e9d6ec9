//! Evaluates an expression on the host's cores, a row at a time.

use arrow_buffer::bit_util::set_bit;
use rayon::prelude::*;

use super::{Evaluated, Overflows, Rows};
use crate::column::{Held, View};
use crate::device::zeroed_vec;
use crate::expr::number::{self, Scaling, Value};
use crate::expr::tree::{Arithmetic, Junction};
use crate::expr::typed::{Operation, Term};
use crate::expr::types::Class;
use crate::{Column, DataType, Overflow, Result, Stream};

/// A multiple of 32, so that tasks share no word of a bitmap. As on a GPU, booleans fill whole words.
const ROWS_PER_TASK: usize = 1 << 14;

pub(super) fn evaluate(stream: &Stream, expr: &Term, rows: Rows<'_>, defers: bool) -> Result<Evaluated> {
    let bytes_for =
        |rows: u64| expr.data_type.byte_width().map_or(4 * rows.div_ceil(32), |width| rows.saturating_mul(width));
    let bitmap = || zeroed_vec::<u8>(rows.count.div_ceil(8));
    let (mut values, mut validity, mut overflows) = (zeroed_vec(bytes_for(rows.count))?, bitmap()?, bitmap()?);
    let held = rows.columns.iter().chain(rows.selection).map(Column::hold).collect::<Result<Vec<_>>>()?;
    let columns: Vec<_> = held.iter().map(Held::view).collect();
    let selection = rows.selection.and(columns.last());

    let bitmaps = validity.par_chunks_mut(ROWS_PER_TASK / 8).zip(overflows.par_chunks_mut(ROWS_PER_TASK / 8));
    let tasks = values.par_chunks_mut(bytes_for(ROWS_PER_TASK as u64) as usize).zip(bitmaps);
    let first_overflow = tasks.enumerate().find_map_first(|(task, (values, (validity, overflows)))| {
        let first = task * ROWS_PER_TASK;
        let own = first..(rows.count as usize).min(first + ROWS_PER_TASK);
        for row in own.filter(|&row| selection.is_none_or(|selection| selection.is_true(row))) {
            match (Row { columns: &columns, row }).evaluate(expr) {
                Ok(value) => store(value, &expr.data_type, row - first, values, validity),
                Err(_) if defers => set_bit(overflows, row - first),
                Err(culprit) => return Some((row as u64, culprit.clone())),
            }
        }
        None
    });
    let validity = expr.is_nullable(&rows.has_nulls()).then(|| stream.buffer_from(&validity)).transpose()?;
    let overflows = match defers {
        true => Overflows::Column(Column::new(DataType::Boolean, rows.count, stream.buffer_from(&overflows)?, None)?),
        false => Overflows::First(first_overflow),
    };
    Ok(Evaluated {
        values: Column::new(expr.data_type.clone(), rows.count, stream.buffer_from(&values)?, validity)?,
        overflows,
    })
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
type Outcome<'a> = std::result::Result<Value<'a>, &'a Term>;

struct Row<'a> {
    columns: &'a [View<'a>],
    row: usize,
}

impl<'a> Row<'a> {
    fn evaluate(&self, expr: &'a Term) -> Outcome<'a> {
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
            Operation::If(..) | Operation::Guarded(..) => self.evaluate(self.chosen(expr)?),
            Operation::Cast(a, mode) => {
                let (value, from, to) = (self.evaluate(a)?, &a.data_type, &expr.data_type);
                let wrapped = || Scaling::of_cast(from, to).wrapped(Arithmetic::Add, value, Value::Exact(0));
                number::cast(value, from, to).map_or_else(|| overflowed(expr, *mode, wrapped), Ok)
            }
            Operation::Arithmetic(operation, a, b, mode) => self.arithmetic(expr, *operation, a, b, *mode),
            Operation::In(..) | Operation::Call(..) => unreachable!("it is a stage of its own"),
        }
    }

    /// The term that gives the value of a chain of conditionals and guards, which may be too long to recurse on.
    fn chosen(&self, mut expr: &'a Term) -> std::result::Result<&'a Term, &'a Term> {
        loop {
            expr = match &expr.operation {
                Operation::If(condition, a, b) => {
                    if self.test(condition)? == Some(true) {
                        a
                    } else {
                        b
                    }
                }
                Operation::Guarded(overflows, _) if self.test(overflows)? == Some(true) => return Err(expr),
                Operation::Guarded(_, value) => value,
                _ => return Ok(expr),
            };
        }
    }

    fn test(&self, condition: &'a Term) -> std::result::Result<Option<bool>, &'a Term> {
        Ok(match self.evaluate(condition)? {
            Value::Exact(value) => Some(value != 0),
            _ => None,
        })
    }

    /// As in Spark, the right side is not evaluated where the left is null.
    fn binary(&self, a: &'a Term, b: &'a Term, combine: impl Fn(Value<'a>, Value<'a>) -> Outcome<'a>) -> Outcome<'a> {
        match self.evaluate(a)? {
            Value::Null => Ok(Value::Null),
            a => match self.evaluate(b)? {
                Value::Null => Ok(Value::Null),
                b => combine(a, b),
            },
        }
    }

    fn junction(&self, decisive: bool, terms: &'a [Term]) -> Outcome<'a> {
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

    fn arithmetic(
        &self,
        expr: &'a Term,
        operation: Arithmetic,
        a: &'a Term,
        b: &'a Term,
        mode: Overflow,
    ) -> Outcome<'a> {
        let scaling = || Scaling::of_arithmetic(operation, &a.data_type, &b.data_type, &expr.data_type);
        let combine = |left, right| {
            let result = match (left, right) {
                (Value::Exact(left), Value::Exact(right)) => scaling().apply(operation, left, right).map(Value::Exact),
                (Value::Float(left), Value::Float(right)) => {
                    number::float_arithmetic(operation, left, right, &expr.data_type).map(Value::Float)
                }
                _ => unreachable!("the operands were checked to be numbers of one kind"),
            };
            result.map_or_else(|| overflowed(expr, mode, || scaling().wrapped(operation, left, right)), Ok)
        };
        // Spark evaluates a divisor first.
        if operation.divides() {
            self.binary(b, a, |right, left| combine(left, right))
        } else {
            self.binary(a, b, combine)
        }
    }
}

fn overflowed<'a>(expr: &'a Term, mode: Overflow, wrapped: impl FnOnce() -> Value<'static>) -> Outcome<'a> {
    match mode {
        Overflow::Raise => Err(expr),
        Overflow::Wrap => Ok(wrapped()),
        Overflow::Null => Ok(Value::Null),
    }
}

fn truth(holds: bool) -> Value<'static> {
    Value::Exact(holds.into())
}
