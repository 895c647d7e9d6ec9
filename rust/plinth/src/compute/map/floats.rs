//! Floats to and from their decimal digits, on the CPU.

use std::num::FpCategory;

use super::abi::{FloatOp, MOST_FLOAT_DIGITS};
use super::cpu::{Out, Row, Value};
use super::scanner::Scanner;
use crate::{DataType, Decimal};

pub(super) fn compute(op: FloatOp, row: Row<'_>, out: &mut Out) -> Value {
    let is_single = *row.mapping.result == DataType::Float32;
    match op {
        FloatOp::Print => print(row.cell(0).real(), *row.cell(0).data_type() == DataType::Float32, out),
        FloatOp::Parse => parse(Scanner::trimmed(row.bytes(0), false), is_single).map_or(Value::Failure, Value::Real),
        FloatOp::Round | FloatOp::RoundToEven => {
            Value::Real(round(row.cell(0).real(), row.integer_or(1, 0), op == FloatOp::RoundToEven, is_single))
        }
    }
}

/// The nearest decimal of the fewest digits, but at least two, that identifies a positive float: those digits without
/// the zeros at their end, and their power of ten.
fn shortest(value: f64, is_single: bool) -> (u64, i32) {
    let fewest = if is_single { format!("{:e}", value as f32) } else { format!("{value:e}") };
    let places = fewest.find('e').unwrap_or(0).saturating_sub(2).max(1);
    // Between two that are as near, Rust's shortest form does not take the even one.
    let nearest = format!("{value:.places$e}");
    let text = if read(&nearest, is_single) == value { nearest } else { fewest };
    let (mantissa, exponent) = text.split_once('e').expect("it has an exponent");
    let digits = mantissa.replace('.', "").trim_end_matches('0').to_owned();
    let parsed = digits.parse().ok().zip(exponent.parse::<i32>().ok()).expect("both are numbers");
    (parsed.0, parsed.1 + 1 - digits.len() as i32)
}

fn read(text: &str, is_single: bool) -> f64 {
    if is_single { text.parse::<f32>().map(f64::from) } else { text.parse() }.expect("it is digits and an exponent")
}

/// As Java has it: plain from 0.001 up to 1E7.
fn print(value: f64, is_single: bool, out: &mut Out) -> Value {
    out.repeat(b"-", (value.is_sign_negative() && !value.is_nan()).into());
    if value == 0.0 || !value.is_finite() {
        return out.add(match value.classify() {
            FpCategory::Zero => "0.0".as_bytes(),
            FpCategory::Nan => "NaN".as_bytes(),
            _ => "Infinity".as_bytes(),
        });
    }
    let (digits, power) = shortest(value.abs(), is_single);
    let exponent = power + digits.ilog10() as i32;
    let is_plain = (-3..7).contains(&exponent);
    let places = if is_plain { -power } else { exponent - power };
    write!(out, "{}{}", Decimal::new(digits.into(), places as i8), if places > 0 { "" } else { ".0" });
    if is_plain { Value::Written } else { write!(out, "E{exponent}") }
}

fn parse(mut text: Scanner<'_>, is_single: bool) -> Option<f64> {
    if text.is_one_of(&["nan"]) {
        return Some(f64::NAN);
    }
    let sign = text.sign() as f64;
    if text.is_one_of(&["inf", "infinity"]) {
        return Some(sign * f64::INFINITY);
    }
    let numeral =
        text.numeral().filter(|it| text.is_one_of(&["", "d", "f"]) && it.text.len() as u64 <= MOST_FLOAT_DIGITS)?;
    let digits = String::from_iter(numeral.digits().map(|digit| char::from(*digit)));
    Some(sign * read(&format!("0.{digits}0e{}", numeral.power), is_single))
}

/// Spark rounds the digits that a double prints as, so 1.005 becomes 1.01 although it is a little less.
fn round(value: f64, places: i64, to_even: bool, is_single: bool) -> f64 {
    if value == 0.0 || !value.is_finite() {
        return value + 0.0;
    }
    let (digits, power) = shortest(value.abs(), false);
    let unit = match -places - i64::from(power) {
        ..=0 => return value,
        dropped @ ..=18 => 10u64.pow(dropped as u32),
        _ => return 0.0,
    };
    let (kept, twice) = (digits / unit, 2 * (digits % unit));
    let grows = twice > unit || twice == unit && (!to_even || kept % 2 == 1);
    read(&format!("{}e{}", kept + u64::from(grows), -places), is_single).copysign(value) + 0.0
}
