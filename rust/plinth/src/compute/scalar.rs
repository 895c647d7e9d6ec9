//! Single values on the host.

use std::fmt::{self, Display};

use arrow_buffer::i256;

use crate::column::numbers::decimal_range;

/// The result of a reduction. The column's type says what it means: a date is an `Integer` of days, for one.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Scalar {
    /// There were no values.
    #[default]
    Null,
    /// A truth value.
    Boolean(bool),
    /// A count, or an integer, date, time or timestamp. It is wide enough for any sum of 64-bit values.
    Integer(i128),
    /// A float of any width.
    Float(f64),
    /// A decimal.
    Decimal(Decimal),
    /// A string or binary value.
    Bytes(Vec<u8>),
    /// An exact result that has more digits than its type holds.
    Overflow,
}

impl Scalar {
    /// A decimal if it has no more digits than `precision`. `None` stands for one that overflowed 256 bits.
    pub(super) fn decimal(unscaled: Option<i256>, precision: u8, scale: i8) -> Self {
        let fitting = unscaled.filter(|unscaled| decimal_range(precision).contains(unscaled));
        fitting.map_or(Self::Overflow, |unscaled| Self::Decimal(Decimal { unscaled, scale }))
    }
}

macro_rules! scalars_from {
    ($($variant:ident: $($rust:ty),+;)+) => {$($(
        impl From<$rust> for Scalar {
            fn from(value: $rust) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)+};
}

scalars_from! {
    Boolean: bool;
    Integer: i8, i16, i32, i64, i128, u8, u16, u32, u64;
    Float: f32, f64;
    Decimal: Decimal;
    Bytes: &str, String, &[u8];
}

impl Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => out.write_str("null"),
            Self::Boolean(value) => value.fmt(out),
            Self::Integer(value) => value.fmt(out),
            Self::Float(value) => value.fmt(out),
            Self::Decimal(value) => value.fmt(out),
            Self::Bytes(value) => String::from_utf8_lossy(value).fmt(out),
            Self::Overflow => out.write_str("overflow"),
        }
    }
}

/// A 256-bit integer, divided by ten to the power of its scale.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Decimal {
    pub(crate) unscaled: i256,
    pub(crate) scale: i8,
}

impl Decimal {
    /// The decimal `unscaled` × 10^-`scale`.
    pub fn new(unscaled: i128, scale: i8) -> Self {
        Self { unscaled: i256::from_i128(unscaled), scale }
    }

    /// The same from a little-endian integer in two's complement.
    pub fn from_le_bytes(unscaled: [u8; 32], scale: i8) -> Self {
        Self { unscaled: i256::from_le_bytes(unscaled), scale }
    }

    /// The unscaled integer, little-endian in two's complement.
    pub fn to_le_bytes(self) -> [u8; 32] {
        self.unscaled.to_le_bytes()
    }

    /// Digits after the point.
    pub fn scale(self) -> i8 {
        self.scale
    }
}

impl Display for Decimal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.unscaled.to_string();
        let (sign, digits) = text.split_at(usize::from(self.unscaled.is_negative()));
        let places = usize::from(self.scale.unsigned_abs());
        if self.scale <= 0 {
            return write!(out, "{text}{}", "0".repeat(if digits == "0" { 0 } else { places }));
        }
        let padded = format!("{digits:0>width$}", width = places + 1);
        let (whole, fraction) = padded.split_at(padded.len() - places);
        write!(out, "{sign}{whole}.{fraction}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_print_every_digit_of_their_scale() {
        let printed =
            [(12345, 2), (-5, 3), (0, 2), (7, 0), (-7, -2), (0, -2)].map(|(n, s)| Decimal::new(n, s).to_string());
        assert_eq!(printed, ["123.45", "-0.005", "0.00", "7", "-700", "0"]);
    }
}
