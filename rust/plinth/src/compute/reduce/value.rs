//! The host's arithmetic on each kind of value.

use std::cmp::Ordering;
use std::ops::Add;

use arrow_buffer::i256;

use super::abi::SaturatedInteger;
use super::sum::{SplitSum, Sum};
use crate::{DataType, Decimal, Scalar};

/// A row's value, widened. The defaults are for what is not a number.
pub(super) trait Value: Clone + Default + Send {
    /// What values are added as.
    type Sum: Add<Output = Self::Sum> + Copy + Default + Into<Sum> + Send;

    fn order(&self, other: &Self) -> Ordering;

    fn scalar(&self, data_type: &DataType) -> Scalar;

    fn term(&self) -> Self::Sum {
        Self::Sum::default()
    }

    fn is_nonzero(&self) -> bool {
        self.real() != 0.0
    }

    /// The number as it is stored, with no regard to a decimal's scale.
    fn real(&self) -> f64 {
        0.0
    }

    /// The difference of two stored numbers, rounded only after the subtraction.
    fn minus(&self, other: &Self) -> f64 {
        self.real() - other.real()
    }

    fn exact(&self) -> SaturatedInteger {
        SaturatedInteger::default()
    }
}

impl Value for i128 {
    type Sum = Self;
    fn order(&self, other: &Self) -> Ordering {
        self.cmp(other)
    }
    fn scalar(&self, data_type: &DataType) -> Scalar {
        if *data_type == DataType::Boolean { Scalar::Boolean(*self != 0) } else { Scalar::Integer(*self) }
    }
    fn term(&self) -> Self {
        *self
    }
    fn is_nonzero(&self) -> bool {
        *self != 0
    }
    fn minus(&self, other: &Self) -> f64 {
        (self - other) as f64
    }
    fn exact(&self) -> SaturatedInteger {
        SaturatedInteger::new(self.unsigned_abs(), *self < 0)
    }
}

impl Value for f64 {
    type Sum = Self;
    fn order(&self, other: &Self) -> Ordering {
        float_order(self, other)
    }
    fn scalar(&self, _: &DataType) -> Scalar {
        Scalar::Float(*self)
    }
    /// As in Spark, a sum starts from 0.0, so it is never -0.0.
    fn term(&self) -> Self {
        0.0 + self
    }
    fn real(&self) -> f64 {
        *self
    }
}

impl Value for i256 {
    type Sum = SplitSum;
    fn order(&self, other: &Self) -> Ordering {
        self.cmp(other)
    }
    fn scalar(&self, data_type: &DataType) -> Scalar {
        Scalar::Decimal(Decimal { unscaled: *self, scale: data_type.decimal_scale() })
    }
    fn term(&self) -> SplitSum {
        (*self).into()
    }
    fn real(&self) -> f64 {
        let (low, high) = self.wrapping_abs().to_parts();
        let magnitude = high as u128 as f64 * 2f64.powi(128) + low as f64;
        if self.is_negative() { -magnitude } else { magnitude }
    }
    fn minus(&self, other: &Self) -> f64 {
        self.checked_sub(*other).map_or_else(|| self.real() - other.real(), |difference| difference.real())
    }
}

impl Value for &[u8] {
    type Sum = i128;
    fn order(&self, other: &Self) -> Ordering {
        self.cmp(other)
    }
    fn scalar(&self, _: &DataType) -> Scalar {
        Scalar::Bytes(self.to_vec())
    }
}

/// A value of any kind, in a tally that is only merged with others.
impl Value for Scalar {
    type Sum = Sum;
    fn order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Boolean(a), Self::Boolean(b)) => a.cmp(b),
            (Self::Integer(a), Self::Integer(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => float_order(a, b),
            (Self::Decimal(a), Self::Decimal(b)) => a.unscaled.cmp(&b.unscaled),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            _ => Ordering::Equal,
        }
    }
    fn scalar(&self, _: &DataType) -> Scalar {
        self.clone()
    }
    fn minus(&self, other: &Self) -> f64 {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.minus(b),
            (Self::Float(a), Self::Float(b)) => a.minus(b),
            (Self::Decimal(a), Self::Decimal(b)) => a.unscaled.minus(&b.unscaled),
            _ => 0.0,
        }
    }
}

/// NaN is greater than every number, and -0.0 is less than 0.0.
fn float_order(a: &f64, b: &f64) -> Ordering {
    if a.is_nan() || b.is_nan() { a.is_nan().cmp(&b.is_nan()) } else { a.total_cmp(b) }
}
