//! Integers, decimals and booleans to and from text, on the CPU.

use std::iter;

use super::abi::DigitsOp;
use super::cpu::{Out, Row, Value};
use super::scanner::{Scanner, value_of};
use crate::Decimal;

pub(super) fn compute(op: DigitsOp, row: Row<'_>, out: &mut Out) -> Value {
    let text = || Scanner::trimmed(row.bytes(0), op != DigitsOp::ParseDecimal);
    match op {
        DigitsOp::Print => print(row.cell(0).exact(), row.mapping.scale(), row.mapping.wraps, out),
        DigitsOp::ParseInteger => Value::exact(parse_integer(text(), row.mapping.wraps)),
        DigitsOp::ParseDecimal => Value::exact(parse_decimal(text(), row.mapping.result_scale())),
        DigitsOp::ParseBoolean if text().is_one_of(&["t", "true", "y", "yes", "1"]) => Value::Exact(1),
        DigitsOp::ParseBoolean => Value::exact(text().is_one_of(&["f", "false", "n", "no", "0"]).then_some(0)),
    }
}

/// As Java's `BigDecimal` has it, a number that `may_have_exponent` has one if it is below 1E-6.
fn print(value: i128, scale: i32, may_have_exponent: bool, out: &mut Out) -> Value {
    let places = value.unsigned_abs().checked_ilog10().unwrap_or(0) as i32;
    match places - scale {
        _ if scale == 0 => write!(out, "{value}"),
        exponent @ ..-6 if may_have_exponent => write!(out, "{}E{exponent}", Decimal::new(value, places as i8)),
        _ => write!(out, "{}", Decimal::new(value, scale as i8)),
    }
}

fn parse_integer(mut text: Scanner<'_>, drops_fraction: bool) -> Option<i128> {
    let (sign, is_empty) = (text.sign(), text.is_done());
    let value = value_of(text.digits(usize::MAX))?;
    if drops_fraction && text.accept(b'.') {
        text.digits(usize::MAX);
    }
    (!is_empty && text.is_done()).then_some(value * i128::from(sign))
}

fn parse_decimal(mut text: Scanner<'_>, scale: i32) -> Option<i128> {
    let (sign, numeral) = (text.sign(), text.numeral().filter(|_| text.is_done())?);
    let Ok(kept) = usize::try_from(numeral.power + i64::from(scale)) else { return Some(0) };
    let mut digits = numeral.digits().chain(iter::repeat(&b'0'));
    let value = value_of(digits.by_ref().take(Some(kept).filter(|kept| *kept <= 38)?))?;
    Some((value + i128::from(digits.next() >= Some(&b'5'))) * i128::from(sign))
}
