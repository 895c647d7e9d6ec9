//! Mathematics and bits, on the CPU.

use super::abi::MathOp::{self, *};
use super::cpu::{Row, Value};

pub(super) fn compute(op: MathOp, row: Row<'_>) -> Value {
    let real = |place| row.cell(place).real();
    match op {
        _ if op <= Ceil && !row.cell(0).data_type().is_float() => round_exact(op, row),
        Floor => Value::Bits((real(0).floor() as i64).into()),
        Ceil => Value::Bits((real(0).ceil() as i64).into()),
        _ if op <= ShiftRightUnsigned => of_integers(op, row),
        Ln | Log10 if real(0) <= 0.0 => Value::Null,
        Log1p if real(0) <= -1.0 => Value::Null,
        _ => Value::Real(of_reals(op, real(0), if row.count() > 1 { real(1) } else { 0.0 })),
    }
}

fn round_exact(op: MathOp, row: Row<'_>) -> Value {
    let (value, scale) = (row.cell(0).exact(), i64::from(row.mapping.scale()));
    let places = row.integer_or(1, 0).min(scale);
    let Some(unit) = 10i128.checked_pow((scale - places) as u32) else { return Value::Exact(0) };
    let (kept, twice) = (value / unit, 2 * (value % unit).unsigned_abs());
    let grows = match op {
        Round => twice >= unit as u128,
        RoundToEven => twice + kept.unsigned_abs() % 2 > unit as u128,
        _ => twice != 0 && (value < 0) == (op == Floor),
    };
    let kept = kept + i128::from(grows) * value.signum();
    match kept.checked_mul(10i128.pow((i64::from(row.mapping.result_scale()) - places) as u32)) {
        Some(result) if row.mapping.wraps && row.mapping.result.is_integer() => Value::Bits(result),
        result => Value::exact(result),
    }
}

fn of_integers(op: MathOp, row: Row<'_>) -> Value {
    let (a, b, bits) = (row.integer(0), row.integer_or(1, 0), 8 * row.bytes(0).len() as i64);
    let shift = b & (bits - 1);
    Value::Bits(i128::from(match op {
        Quotient if row.mapping.wraps && b != 0 => a.wrapping_div(b),
        Quotient => return Value::exact(a.checked_div(b)),
        BitAnd => a & b,
        BitOr => a | b,
        BitXor => a ^ b,
        BitNot => !a,
        BitCount => a.count_ones().into(),
        ShiftLeft => a << shift,
        ShiftRight => a >> shift,
        _ => ((a as u64 & u64::MAX >> (64 - bits)) >> shift) as i64,
    }))
}

fn of_reals(op: MathOp, x: f64, y: f64) -> f64 {
    match op {
        Sqrt => x.sqrt(),
        Cbrt => x.cbrt(),
        Exp => x.exp(),
        Expm1 => x.exp_m1(),
        Ln => x.ln(),
        Log10 => x.log10(),
        Log1p => x.ln_1p(),
        // Java and C differ here.
        Pow if y.is_nan() || x.abs() == 1.0 && y.is_infinite() => f64::NAN,
        Pow => x.powf(y),
        Sin => x.sin(),
        Cos => x.cos(),
        Tan => x.tan(),
        Asin => x.asin(),
        Acos => x.acos(),
        Atan => x.atan(),
        Atan2 => (x + 0.0).atan2(y + 0.0),
        Sinh => x.sinh(),
        Cosh => x.cosh(),
        Tanh => x.tanh(),
        Hypot => x.hypot(y),
        Rint => x.round_ties_even(),
        _ if x == 0.0 => x,
        _ => x.signum(),
    }
}
