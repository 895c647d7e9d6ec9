//! Functions of lists, and the rows and keys that nested values are made with, on the CPU.
//!
//! A value's *key* is bytes that compare as the values do in Spark, and of which none starts with another:
//!
//! ```text
//! key    = KEY_OF_NULL | KEY_OF_VALUE (number | string | {key} | {key} 0)       then a struct, and a list
//! number = bytes that sort as it does, highest first
//! string = its bytes, with 0 255 for 0, and then 0 0
//! ```

use super::abi::{KEY_OF_NULL, KEY_OF_VALUE, NestedOp};
use super::cpu::{Cell, Out, Row, Value};
use crate::column::{Storage, numbers};

pub(super) fn compute(op: NestedOp, row: Row<'_>, out: &mut Out) -> Value {
    let (number, rows) = (row.number as i64, row.mapping.rows as i64);
    let element_row =
        |place: i64| Value::exact(usize::try_from(place).ok().and_then(|it| row.list().nth(it)).map(|it| it as u64));
    let found = || row.elements().position(|element| element.is_valid() && are_equal(element, row.cell(1)));
    match op {
        NestedOp::RowNumber => Value::Bits(number.into()),
        NestedOp::ChosenRow => Value::Bits((row.integer(0) * rows + number).into()),
        NestedOp::Interleaved => {
            Value::Bits((number % row.integer(0) * (rows / row.integer(0)) + number / row.integer(0)).into())
        }
        NestedOp::Size => Value::Bits(row.list().len() as i128),
        NestedOp::RowFromZero => element_row(row.integer(1)),
        NestedOp::RowFromOne => {
            element_row(row.integer(1) + if row.integer(1) < 0 { row.list().len() as i64 } else { -1 })
        }
        NestedOp::RowOfKey => found().map_or(Value::Null, |place| element_row(place as i64)),
        NestedOp::Contains if found().is_none() && !row.elements().all(Cell::is_valid) => Value::Null,
        NestedOp::Contains => Value::Bits(found().is_some().into()),
        NestedOp::Position => Value::Bits(found().map_or(0, |place| place as i128 + 1)),
        _ if !row.cell(0).is_valid() => out.add(&[KEY_OF_NULL]),
        NestedOp::FlatKey => write_flat_key(row.cell(0), out),
        NestedOp::StructKey => row.cells(1).fold(out.add(&[KEY_OF_VALUE]), |_, field| out.add(field.bytes())),
        NestedOp::ListKey => {
            row.elements().fold(out.add(&[KEY_OF_VALUE]), |_, element| out.add(element.bytes()));
            out.add(&[0])
        }
    }
}

/// A word that sorts as a number does. Floats have one NaN and one zero.
fn rank(number: Cell<'_>) -> u64 {
    if !number.data_type().is_float() {
        let is_signed = number.storage() != Storage::Bits && !number.data_type().is_unsigned();
        return number.exact() as u64 ^ u64::from(is_signed) << 63;
    }
    let (value, width) = (number.real(), number.bytes().len());
    let bits = numbers::float_bits(if value.is_nan() { f64::NAN } else { value }.abs(), width);
    (if value < 0.0 { !bits } else { bits }) ^ 1 << 63
}

fn are_equal(a: Cell<'_>, b: Cell<'_>) -> bool {
    if a.storage().fits_a_word() { rank(a) == rank(b) } else { a.bytes() == b.bytes() }
}

fn write_flat_key(value: Cell<'_>, out: &mut Out) -> Value {
    out.add(&[KEY_OF_VALUE]);
    match value.storage() {
        Storage::Strings => {
            for piece in value.bytes().split_inclusive(|byte| *byte == 0) {
                out.add(piece);
                out.repeat(&[0xff], piece.ends_with(&[0]).into());
            }
            out.add(&[0, 0])
        }
        narrow if narrow.fits_a_word() => out.add(&rank(value).to_be_bytes()),
        _ => {
            let mut bytes = Vec::from_iter(value.bytes().iter().rev().copied());
            bytes[0] ^= 0x80;
            out.add(&bytes)
        }
    }
}
