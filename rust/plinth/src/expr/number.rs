//! Arithmetic and casts on single values. It defines the results that the kernels must match.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use arrow_buffer::i256;

use super::tree::Arithmetic;
use super::types::{Class, exact_range, scale_of};
use crate::{DataType, Scalar};

/// One row's value. Booleans, integers, decimals and times are all exact, with the scale of their type.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Null,
    Exact(i128),
    Float(f64),
    Bytes(&'a [u8]),
}

impl<'a> Value<'a> {
    /// There is none for a decimal of more than 128 bits.
    pub fn of(scalar: &'a Scalar) -> Option<Self> {
        Some(match scalar {
            Scalar::Null | Scalar::Overflow => Self::Null,
            Scalar::Boolean(value) => Self::Exact((*value).into()),
            Scalar::Integer(value) => Self::Exact(*value),
            Scalar::Decimal(value) => Self::Exact(value.unscaled.to_i128()?),
            Scalar::Float(value) => Self::Float(*value),
            Scalar::Bytes(bytes) => Self::Bytes(bytes),
        })
    }
}

/// The order of two values of one type. NaN is greatest and equals itself, and the zeros are equal.
pub(super) fn order(a: Value<'_>, b: Value<'_>) -> Ordering {
    match (a, b) {
        (Value::Exact(a), Value::Exact(b)) => a.cmp(&b),
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan())),
        (Value::Bytes(a), Value::Bytes(b)) => a.cmp(b),
        _ => unreachable!("the operands were checked to have one type"),
    }
}

/// The steps of exact arithmetic: `(left × 10^left_up ∘ right × 10^right_up) / 10^down`, which must be in `range`.
pub(super) struct Scaling {
    pub left_up: u32,
    pub right_up: u32,
    pub down: u32,
    /// Whether each division rounds half away from zero, rather than towards it.
    pub rounds: bool,
    pub range: RangeInclusive<i128>,
}

impl Scaling {
    pub fn of_arithmetic(operation: Arithmetic, left: &DataType, right: &DataType, result: &DataType) -> Self {
        let (left, right) = (scale_of(left), scale_of(right));
        match operation {
            Arithmetic::Multiply => Self::new(0, 0, left + right, result),
            Arithmetic::Divide => Self::new(scale_of(result) + right - left, 0, scale_of(result), result),
            _ => Self::new(right.saturating_sub(left), left.saturating_sub(right), left.max(right), result),
        }
    }

    /// Whether [`Self::of_arithmetic`] can give a result of this type. The usual type always passes.
    pub fn reaches(operation: Arithmetic, left: &DataType, right: &DataType, result: &DataType) -> bool {
        /// The kernels scale a dividend by 38 digits, and then by a 32-bit factor.
        const MOST_DIVIDEND_DIGITS: u32 = 47;
        let (left, right, result) = (scale_of(left), scale_of(right), scale_of(result));
        match operation {
            Arithmetic::Multiply => result <= left + right,
            Arithmetic::Divide => (left..=left + MOST_DIVIDEND_DIGITS).contains(&(result + right)),
            Arithmetic::Remainder => result == left.max(right),
            Arithmetic::Add | Arithmetic::Subtract => result <= left.max(right),
        }
    }

    /// A cast adds zero.
    pub fn of_cast(from: &DataType, to: &DataType) -> Self {
        let up = scale_of(to).saturating_sub(scale_of(from));
        Self::new(up, 0, scale_of(from) + up, to)
    }

    fn new(left_up: u32, right_up: u32, scale: u32, result: &DataType) -> Self {
        let rounds = Class::of(result) == Class::Decimal;
        Self { left_up, right_up, down: scale - scale_of(result), rounds, range: exact_range(result) }
    }

    /// `None` is an overflow, which a division by zero counts as.
    pub fn apply(&self, operation: Arithmetic, left: i128, right: i128) -> Option<i128> {
        let power = |digits| i256::from_i128(10).wrapping_pow(digits);
        let up = |value, digits| match digits {
            0 => Some(i256::from_i128(value)),
            _ => i256::from_i128(value).checked_mul(power(digits)),
        };
        let (left, right) = (up(left, self.left_up)?, up(right, self.right_up)?);
        let mut result = match operation {
            Arithmetic::Add => left.checked_add(right)?,
            Arithmetic::Subtract => left.checked_sub(right)?,
            Arithmetic::Multiply => left.wrapping_mul(right),
            Arithmetic::Divide => {
                left.checked_add((right.wrapping_abs() >> 1u8).wrapping_mul(left.signum()))?.checked_div(right)?
            }
            Arithmetic::Remainder => left.checked_rem(right)?,
        };
        if self.down > 0 {
            let divisor = power(self.down);
            let half = if self.rounds { (divisor >> 1u8).wrapping_mul(result.signum()) } else { i256::ZERO };
            result = result.checked_add(half)?.wrapping_div(divisor);
        }
        result.to_i128().filter(|result| self.range.contains(result))
    }

    /// The low bits of a result of integers, whose range is that of some number of bits.
    pub fn wrapped(self, operation: Arithmetic, left: Value<'_>, right: Value<'_>) -> Value<'static> {
        let (least, greatest) = (*self.range.start(), *self.range.end());
        let (Value::Exact(left), Value::Exact(right)) = (left, right) else { unreachable!("only exact numbers wrap") };
        let whole =
            Self { range: i128::MIN..=i128::MAX, ..self }.apply(operation, left, right).expect("128 bits hold it");
        Value::Exact((whole.wrapping_sub(least) & (greatest - least)) + least)
    }

    /// Whether some values of these ranges overflow. All but a division are greatest and least at their corners.
    pub fn can_fail(&self, operation: Arithmetic, left: RangeInclusive<i128>, right: RangeInclusive<i128>) -> bool {
        let fails_with = |a| [*right.start(), *right.end()].iter().any(|b| self.apply(operation, a, *b).is_none());
        operation.divides() || fails_with(*left.start()) || fails_with(*left.end())
    }
}

/// Floats of 32 bits are held as doubles. Rounding a double's sum or product again gives what they would give.
/// `None` is a division by zero.
pub(super) fn float_arithmetic(operation: Arithmetic, left: f64, right: f64, result: &DataType) -> Option<f64> {
    let double = match operation {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        _ if right == 0.0 => return None,
        Arithmetic::Divide => left / right,
        Arithmetic::Remainder => left % right,
    };
    Some(narrowed(double, result))
}

fn narrowed(value: f64, to: &DataType) -> f64 {
    if *to == DataType::Float32 { f64::from(value as f32) } else { value }
}

/// `None` is an overflow.
pub(super) fn cast<'a>(value: Value<'a>, from: &DataType, to: &DataType) -> Option<Value<'a>> {
    Some(match (value, Class::of(to)) {
        (Value::Null | Value::Bytes(_), _) => value,
        (Value::Exact(value), Class::Float) => Value::Float(nearest_float(value, scale_of(from), to)),
        (Value::Exact(value), _) => Value::Exact(Scaling::of_cast(from, to).apply(Arithmetic::Add, value, 0)?),
        (Value::Float(value), Class::Float) => Value::Float(narrowed(value, to)),
        (Value::Float(value), Class::Decimal) if !value.is_finite() => Value::Null,
        (Value::Float(value), Class::Decimal) => Value::Exact(printed_decimal(value, to)?),
        (Value::Float(value), _) if value.is_nan() => return None,
        // Spark compares with the greatest long as a double, which is 2^63.
        (Value::Float(value), _) if *to == DataType::Int64 && value == i64::MAX as f64 => Value::Exact(i64::MAX.into()),
        (Value::Float(value), _) => Value::Exact(Some(value as i128).filter(|whole| exact_range(to).contains(whole))?),
    })
}

fn nearest_float(unscaled: i128, scale: u32, to: &DataType) -> f64 {
    const PARSES: &str = "an integer and an exponent are a float";
    match (scale, to) {
        (0, DataType::Float32) => (unscaled as f32).into(),
        (_, DataType::Float32) => format!("{unscaled}e-{scale}").parse::<f32>().expect(PARSES).into(),
        (0, _) => unscaled as f64,
        // Both are exact as doubles, so their quotient is rounded once.
        (..=22, _) if unscaled.unsigned_abs() < 1 << 53 => unscaled as f64 / 10u128.pow(scale) as f64,
        _ => format!("{unscaled}e-{scale}").parse().expect(PARSES),
    }
}

/// Spark rounds the shortest digits that identify a double, so 1.005 becomes 1.01 although it is a little less.
fn printed_decimal(value: f64, to: &DataType) -> Option<i128> {
    let text = format!("{value:e}");
    let (mantissa, exponent) = text.split_once('e')?;
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    let up = exponent.parse::<i32>().ok()? - places + scale_of(to) as i32;
    let (left_up, down) = (up.clamp(0, 40) as u32, (-up).clamp(0, 40) as u32);
    let scaling = Scaling { left_up, right_up: 0, down, rounds: true, range: exact_range(to) };
    scaling.apply(Arithmetic::Add, mantissa.replace('.', "").parse().ok()?, 0)
}
