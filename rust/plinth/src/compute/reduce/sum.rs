//! Exact sums and products, which never wrap.

use std::ops::Add;

use arrow_buffer::i256;

use super::abi::SaturatedInteger;
use crate::Scalar;

/// A sum of any kind of number. One of its parts is zero.
#[derive(Clone, Copy, Default)]
pub(super) struct Sum {
    pub exact: SplitSum,
    pub real: f64,
}

impl Add for Sum {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { exact: self.exact + other.exact, real: self.real + other.real }
    }
}

impl From<SplitSum> for Sum {
    fn from(exact: SplitSum) -> Self {
        Self { exact, real: 0.0 }
    }
}

impl From<i128> for Sum {
    fn from(sum: i128) -> Self {
        SplitSum::from(i256::from_i128(sum)).into()
    }
}

impl From<f64> for Sum {
    fn from(real: f64) -> Self {
        Self { exact: SplitSum::default(), real }
    }
}

/// The sums of the low and the high halves of 256-bit integers. Neither can overflow.
#[derive(Clone, Copy, Default)]
pub(crate) struct SplitSum {
    pub low: i256,
    pub high: i256,
}

impl SplitSum {
    pub fn total(self) -> Option<i256> {
        let (low, high) = self.carried();
        Some(i256::from_parts(low, high.to_i128()?))
    }

    /// The total times `factor` and divided by `count`, with a half rounded away from zero.
    pub fn divided(self, factor: u32, count: u64) -> Option<i256> {
        let (mut low, mut high) = self.carried();
        let is_negative = high.is_negative();
        if is_negative {
            (low, high) = (low.wrapping_neg(), -high - i256::from_i128((low != 0).into()));
        }
        let [factor, count, two] = [factor.into(), count.into(), 2].map(i256::from_i128);
        let upper = i256::from_parts(0, (high / count).to_i128()?).checked_mul(factor)?;
        let rest = i256::from_parts(low, (high % count).as_i128()) * factor;
        let magnitude = upper.checked_add((rest + count / two) / count)?;
        Some(if is_negative { -magnitude } else { magnitude })
    }

    fn carried(self) -> (u128, i256) {
        let (low, carry) = self.low.to_parts();
        (low, self.high + i256::from_i128(carry))
    }
}

impl From<i256> for SplitSum {
    fn from(value: i256) -> Self {
        let (low, high) = value.to_parts();
        Self { low: i256::from_parts(low, 0), high: i256::from_i128(high) }
    }
}

impl Add for SplitSum {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high }
    }
}

impl SaturatedInteger {
    pub(super) fn new(magnitude: u128, is_negative: bool) -> Self {
        Self { low: magnitude as u64, high: (magnitude >> 64) as u64, is_negative: is_negative.into() }
    }

    fn magnitude(self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.low)
    }

    pub(super) fn times(self, other: Self) -> Self {
        Self::new(self.magnitude().saturating_mul(other.magnitude()), self.is_negative != other.is_negative)
    }

    /// The sum of two that are not negative.
    pub(super) fn plus(self, other: Self) -> Self {
        Self::new(self.magnitude().saturating_add(other.magnitude()), false)
    }

    pub(super) fn scalar(self) -> Scalar {
        let value = match self.is_negative {
            0 => 0i128.checked_add_unsigned(self.magnitude()),
            _ => 0i128.checked_sub_unsigned(self.magnitude()),
        };
        value.map_or(Scalar::Overflow, Scalar::Integer)
    }
}
