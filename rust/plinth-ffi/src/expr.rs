//! Expressions from plain numbers and bytes.

use bytemuck::CheckedBitPattern;
use plinth::{DataType, Decimal, Expr, Literal, Result, Scalar, lit};

use crate::codes::decode;
use crate::status::invalid;

/// What to make of some expressions. An operator takes two, unless it says otherwise.
#[derive(CheckedBitPattern, Clone, Copy, Debug)]
#[repr(u32)]
#[expect(dead_code, reason = "`decode` makes them")]
pub enum PlinthOperator {
    Equal = 0,
    NotEqual = 1,
    Less = 2,
    LessOrEqual = 3,
    Greater = 4,
    GreaterOrEqual = 5,
    /// A value, then a list of any length.
    In = 6,
    /// A value, then the least and the greatest that it may be.
    Between = 7,
    /// A string, then its prefix.
    StartsWith = 8,
    /// One value.
    IsNull = 9,
    /// One value.
    IsNotNull = 10,
    And = 11,
    Or = 12,
    /// One value.
    Not = 13,
    /// A condition, the value where it is true, and the value where it is not.
    If = 14,
    Add = 15,
    Subtract = 16,
    Multiply = 17,
    Divide = 18,
    Remainder = 19,
    /// A string, then its suffix.
    EndsWith = 20,
    /// A string, then what to find in it.
    Contains = 21,
    /// A string, then a pattern of SQL's LIKE.
    Like = 22,
    /// One date or timestamp, for this and all that follow.
    Year = 23,
    Quarter = 24,
    Month = 25,
    Day = 26,
    /// From 1 for Sunday to 7.
    DayOfWeek = 27,
    Hour = 28,
    Minute = 29,
    Second = 30,
}

pub fn apply(operator: u32, operands: &[Expr]) -> Result<Expr> {
    use PlinthOperator as Operator;
    let operand = |index: usize| operands[index].clone();
    let binary = |combine: fn(Expr, Expr) -> Expr| combine(operand(0), operand(1));
    Ok(match (decode(operator, "operator")?, operands.len()) {
        (Operator::Equal, 2) => binary(Expr::eq),
        (Operator::NotEqual, 2) => binary(Expr::ne),
        (Operator::Less, 2) => binary(Expr::lt),
        (Operator::LessOrEqual, 2) => binary(Expr::le),
        (Operator::Greater, 2) => binary(Expr::gt),
        (Operator::GreaterOrEqual, 2) => binary(Expr::ge),
        (Operator::In, 1..) => operand(0).is_in(operands[1..].to_vec()),
        (Operator::Between, 3) => operand(0).between(operand(1), operand(2)),
        (Operator::StartsWith, 2) => binary(Expr::starts_with),
        (Operator::IsNull, 1) => operand(0).is_null(),
        (Operator::IsNotNull, 1) => operand(0).is_not_null(),
        (Operator::And, 2) => binary(Expr::and),
        (Operator::Or, 2) => binary(Expr::or),
        (Operator::Not, 1) => !operand(0),
        (Operator::If, 3) => operand(0).if_else(operand(1), operand(2)),
        (Operator::Add, 2) => operand(0) + operand(1),
        (Operator::Subtract, 2) => operand(0) - operand(1),
        (Operator::Multiply, 2) => operand(0) * operand(1),
        (Operator::Divide, 2) => operand(0) / operand(1),
        (Operator::Remainder, 2) => operand(0) % operand(1),
        (Operator::EndsWith, 2) => binary(Expr::ends_with),
        (Operator::Contains, 2) => binary(Expr::contains),
        (Operator::Like, 2) => binary(Expr::like),
        (Operator::Year, 1) => operand(0).year(),
        (Operator::Quarter, 1) => operand(0).quarter(),
        (Operator::Month, 1) => operand(0).month(),
        (Operator::Day, 1) => operand(0).day(),
        (Operator::DayOfWeek, 1) => operand(0).day_of_week(),
        (Operator::Hour, 1) => operand(0).hour(),
        (Operator::Minute, 1) => operand(0).minute(),
        (Operator::Second, 1) => operand(0).second(),
        (operator, count) => return Err(invalid(format_args!("{operator:?} cannot have {count} operands"))),
    })
}

/// A constant from its bytes as a column would hold them, except that a boolean takes a byte. `None` is null.
pub fn literal(data_type: DataType, bytes: Option<&[u8]>) -> Result<Expr> {
    let value = bytes.map_or(Ok(Scalar::Null), |bytes| scalar(&data_type, bytes))?;
    Literal::new(data_type, value).map(lit)
}

fn scalar(data_type: &DataType, bytes: &[u8]) -> Result<Scalar> {
    let width = if *data_type == DataType::Boolean { Some(1) } else { data_type.byte_width() };
    if let Some(width) = width.filter(|width| *width != bytes.len() as u64) {
        return Err(invalid(format_args!("a {data_type} takes {width} bytes, not {}", bytes.len())));
    }
    let sign = if bytes.last().is_some_and(|top| *top >= 0x80) { 0xff } else { 0 };
    Ok(match *data_type {
        DataType::Boolean => Scalar::Boolean(bytes[0] != 0),
        DataType::Float32 => Scalar::Float(f32::from_le_bytes(padded(bytes, 0)).into()),
        DataType::Float64 => Scalar::Float(f64::from_le_bytes(padded(bytes, 0))),
        DataType::Decimal { scale, .. } => Scalar::Decimal(Decimal::from_le_bytes(padded(bytes, sign), scale)),
        DataType::FixedBinary(_) | DataType::Binary | DataType::String => Scalar::Bytes(bytes.to_vec()),
        DataType::UInt8 | DataType::UInt16 | DataType::UInt32 | DataType::UInt64 => {
            Scalar::Integer(i128::from_le_bytes(padded(bytes, 0)))
        }
        _ => Scalar::Integer(i128::from_le_bytes(padded(bytes, sign))),
    })
}

fn padded<const N: usize>(bytes: &[u8], padding: u8) -> [u8; N] {
    std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(padding))
}
