//! Evaluates an expression on the host's cores, a row at a time.

use std::ops::Deref;

use arrow_buffer::bit_util::{get_bit, set_bit};
use bytemuck::{Pod, pod_read_unaligned};
use half::f16;
use rayon::prelude::*;

use super::number::{self, Scaling, Value};
use super::tree::{Arithmetic, Junction};
use super::typed::{Operation, Typed};
use super::types::Class;
use crate::{Batch, Buffer, Column, DataType, Offsets, Result, Stream};

/// A multiple of 32, so that tasks share no word of a bitmap. As on a GPU, booleans fill whole words.
const ROWS_PER_TASK: usize = 1 << 14;

pub(super) fn evaluate(stream: &Stream, batch: &Batch, expr: &Typed, selection: Option<&Column>) -> Result<Column> {
    let rows = batch.rows() as usize;
    let bytes_for =
        |rows: usize| expr.data_type.byte_width().map_or(4 * rows.div_ceil(32), |width| rows * width as usize);
    let (mut values, mut validity) = (zeroed(bytes_for(rows))?, zeroed(rows.div_ceil(8))?);
    let held = batch.columns().iter().chain(selection).map(hold).collect::<Result<Vec<_>>>()?;
    let columns: Vec<_> = batch.columns().iter().chain(selection).zip(&held).map(View::new).collect();
    let selection = selection.and(columns.last());

    let tasks = values.par_chunks_mut(bytes_for(ROWS_PER_TASK)).zip(validity.par_chunks_mut(ROWS_PER_TASK / 8));
    let overflow = tasks.enumerate().find_map_first(|(task, (values, validity))| {
        let first = task * ROWS_PER_TASK;
        (first..rows.min(first + ROWS_PER_TASK))
            .filter(|&row| selection.is_none_or(|selection| matches!(selection.get(row), Value::Exact(1))))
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

fn zeroed(len: usize) -> Result<Vec<u8>> {
    bytemuck::try_zeroed_vec(len)
        .map_err(|()| crate::error::error!(OutOfMemory, "could not allocate {len} bytes of host memory"))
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

/// A column's validity, offsets and values.
fn hold(column: &Column) -> Result<[Option<impl Deref<Target = [u8]>>; 3]> {
    let buffers = [column.validity(), column.offsets().map(Offsets::buffer), column.values()];
    let [validity, offsets, values] = buffers.map(|buffer| buffer.map(Buffer::cpu_bytes).transpose());
    Ok([validity?, offsets?, values?])
}

struct View<'a> {
    column: &'a Column,
    validity: Option<&'a [u8]>,
    offsets: &'a [u8],
    values: &'a [u8],
}

impl<'a> View<'a> {
    fn new((column, held): (&'a Column, &'a [Option<impl Deref<Target = [u8]>>; 3])) -> Self {
        let [validity, offsets, values] = held.each_ref().map(Option::as_deref);
        Self { column, validity, offsets: offsets.unwrap_or_default(), values: values.unwrap_or_default() }
    }

    fn get(&self, row: usize) -> Value<'a> {
        let (row, values, data_type) = (self.column.offset() as usize + row, self.values, self.column.data_type());
        if self.validity.is_some_and(|validity| !get_bit(validity, row)) {
            return Value::Null;
        }
        match (Class::of(data_type), data_type, data_type.byte_width()) {
            (Class::Opaque | Class::Null, ..) => Value::Bytes(&[]),
            (Class::Bytes, ..) => Value::Bytes(self.string(row)),
            (Class::Boolean, ..) => Value::Exact(get_bit(values, row).into()),
            (_, DataType::Float16, _) => Value::Float(f16::from_bits(element(values, row)).into()),
            (_, DataType::Float32, _) => Value::Float(element::<f32>(values, row).into()),
            (_, DataType::Float64, _) => Value::Float(element(values, row)),
            (_, DataType::UInt8, _) => Value::Exact(element::<u8>(values, row).into()),
            (_, DataType::UInt16, _) => Value::Exact(element::<u16>(values, row).into()),
            (_, DataType::UInt32, _) => Value::Exact(element::<u32>(values, row).into()),
            (_, DataType::UInt64, _) => Value::Exact(element::<u64>(values, row).into()),
            (.., Some(1)) => Value::Exact(element::<i8>(values, row).into()),
            (.., Some(2)) => Value::Exact(element::<i16>(values, row).into()),
            (.., Some(4)) => Value::Exact(element::<i32>(values, row).into()),
            (.., Some(8)) => Value::Exact(element::<i64>(values, row).into()),
            _ => Value::Exact(element(values, row)),
        }
    }

    /// Offsets are clamped to the values, as the kernels clamp them.
    fn string(&self, row: usize) -> &'a [u8] {
        let start = |row| match self.column.offsets() {
            Some(Offsets::Narrow(_)) => element::<u32>(self.offsets, row) as usize,
            Some(Offsets::Wide(_)) => element::<u64>(self.offsets, row) as usize,
            None => row * self.column.data_type().byte_width().unwrap_or(0) as usize,
        };
        let end = start(row + 1).min(self.values.len());
        &self.values[start(row).min(end)..end]
    }
}

fn element<T: Pod>(bytes: &[u8], index: usize) -> T {
    pod_read_unaligned(&bytes[index * size_of::<T>()..][..size_of::<T>()])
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
            Operation::Column(index) => Ok(self.columns[*index].get(self.row)),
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

    fn junction(&self, decisive: bool, terms: &'a [std::sync::Arc<Typed>]) -> Outcome<'a> {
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
