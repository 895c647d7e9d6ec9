//! What is known of some rows: enough to give each reduction, and to take in more rows. The kernels' counterpart, which
//! explains the methods, is `kernels/compute/reduce/folds.cuh`.

use std::cmp::Ordering;

use arrow_buffer::i256;

use super::abi::{
    SaturatedInteger, WANT_EXACT_PRODUCT, WANT_EXACT_SQUARES, WANT_MAX, WANT_MIN, WANT_NONZERO, WANT_PRODUCT,
    WANT_ROWS, WANT_SPREAD, WANT_SQUARES, WANT_SUM,
};
use super::sum::Sum;
use super::types::{Kind, MeanOfDecimals, unit_of};
use super::value::Value;
use crate::{DataType, Reduction, Scalar};

/// The parts of a tally that some reductions need.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub flags: u32,
    unit: f64,
}

impl Wanted {
    pub fn by(reductions: &[Reduction], data_type: &DataType) -> Self {
        let is_exact = Kind::of(data_type).is_integer();
        let flags_of = |reduction: &Reduction| match reduction {
            Reduction::Count => 0,
            Reduction::Min => WANT_MIN,
            Reduction::Max => WANT_MAX,
            Reduction::MinPosition => WANT_MIN | WANT_ROWS,
            Reduction::MaxPosition => WANT_MAX | WANT_ROWS,
            Reduction::Sum | Reduction::Mean => WANT_SUM,
            Reduction::Any | Reduction::All => WANT_NONZERO,
            Reduction::Product if is_exact => WANT_EXACT_PRODUCT,
            Reduction::Product => WANT_PRODUCT,
            Reduction::SumOfSquares if is_exact => WANT_EXACT_SQUARES,
            Reduction::SumOfSquares => WANT_SQUARES,
            Reduction::SampleVariance | Reduction::SampleStdDev => WANT_SPREAD,
            Reduction::PopulationVariance | Reduction::PopulationStdDev => WANT_SPREAD,
        };
        Self { flags: reductions.iter().fold(0, |flags, each| flags | flags_of(each)), unit: unit_of(data_type) }
    }

    pub fn has(self, flags: u32) -> bool {
        self.flags & flags != 0
    }
}

/// Only what was wanted is meaningful, and only if `count` is not 0.
#[derive(Clone, Default)]
pub(super) struct Tally<V: Value> {
    pub count: u64,
    pub nonzero: u64,
    pub min: Extreme<V>,
    pub max: Extreme<V>,
    pub sum: V::Sum,
    pub powers: Powers,
    pub spread: Spread<V>,
}

/// A tally of any type of column.
pub(super) type Summary = Tally<Scalar>;

#[derive(Clone, Default)]
pub(super) struct Extreme<V> {
    pub value: V,
    pub row: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Powers {
    pub exact_product: SaturatedInteger,
    pub exact_squares: SaturatedInteger,
    pub product: f64,
    pub squares: f64,
}

#[derive(Clone, Default)]
pub(super) struct Spread<V> {
    /// One of the values, and how far above it the mean is.
    pub pivot: V,
    pub mean: f64,
    /// The sum of squared distances from the mean.
    pub squares: f64,
}

const ANY_POWER: u32 = WANT_PRODUCT | WANT_SQUARES | WANT_EXACT_PRODUCT | WANT_EXACT_SQUARES;

impl<V: Value> Tally<V> {
    #[inline(always)]
    pub fn of(value: V, row: u64, wanted: Wanted) -> Self {
        let squares = if wanted.has(WANT_SPREAD) { value.minus(&value) } else { 0.0 };
        Self {
            count: 1,
            nonzero: (wanted.has(WANT_NONZERO) && value.is_nonzero()).into(),
            min: Extreme { value: value.clone(), row },
            max: Extreme { value: value.clone(), row },
            sum: value.term(),
            powers: if wanted.has(ANY_POWER) { Powers::of(&value, wanted.unit) } else { Powers::default() },
            spread: Spread { pivot: value, mean: 0.0, squares },
        }
    }

    /// Takes in rows that come after its own.
    #[inline(always)]
    pub fn extend(&mut self, later: Self, wanted: Wanted) {
        if self.count == 0 {
            *self = later;
        } else if later.count != 0 {
            if wanted.has(WANT_MIN) && later.min.value.order(&self.min.value) == Ordering::Less {
                self.min = later.min;
            }
            if wanted.has(WANT_MAX) && later.max.value.order(&self.max.value) == Ordering::Greater {
                self.max = later.max;
            }
            if wanted.has(WANT_SUM) {
                self.sum = self.sum + later.sum;
            }
            if wanted.has(ANY_POWER) {
                self.powers.extend(later.powers);
            }
            if wanted.has(WANT_SPREAD) {
                self.spread.extend(self.count as f64, &later.spread, later.count as f64);
            }
            self.count += later.count;
            self.nonzero += later.nonzero;
        }
    }

    pub fn summary(self, data_type: &DataType) -> Summary {
        let Self { count, nonzero, min, max, sum, powers, spread: Spread { pivot, mean, squares } } = self;
        let [min, max] = [min, max].map(|each| Extreme { value: each.value.scalar(data_type), row: each.row });
        let spread = Spread { pivot: pivot.scalar(data_type), mean, squares };
        Summary { count, nonzero, min, max, sum: sum.into(), powers, spread }
    }

    pub fn result(&self, reduction: Reduction, data_type: &DataType) -> Scalar {
        let is_exact = Kind::of(data_type).is_integer();
        let variance = |degrees: u64| self.spread.squares / degrees as f64 / unit_of(data_type).powi(2);
        match reduction {
            Reduction::Count => Scalar::Integer(self.count.into()),
            _ if self.count == 0 => Scalar::Null,
            Reduction::Min => self.min.value.scalar(data_type),
            Reduction::Max => self.max.value.scalar(data_type),
            Reduction::MinPosition => Scalar::Integer(self.min.row.into()),
            Reduction::MaxPosition => Scalar::Integer(self.max.row.into()),
            Reduction::Sum => total(self.sum.into(), data_type),
            Reduction::Mean => mean(self.sum.into(), self.count, data_type),
            Reduction::Any => Scalar::Boolean(self.nonzero > 0),
            Reduction::All => Scalar::Boolean(self.nonzero == self.count),
            Reduction::Product if is_exact => self.powers.exact_product.scalar(),
            Reduction::Product => Scalar::Float(self.powers.product),
            Reduction::SumOfSquares if is_exact => self.powers.exact_squares.scalar(),
            Reduction::SumOfSquares => Scalar::Float(self.powers.squares),
            Reduction::SampleVariance | Reduction::SampleStdDev if self.count == 1 => Scalar::Null,
            Reduction::SampleVariance => Scalar::Float(variance(self.count - 1)),
            Reduction::SampleStdDev => Scalar::Float(variance(self.count - 1).sqrt()),
            Reduction::PopulationVariance => Scalar::Float(variance(self.count)),
            Reduction::PopulationStdDev => Scalar::Float(variance(self.count).sqrt()),
        }
    }
}

impl Summary {
    pub fn counted(count: u64) -> Self {
        Self { count, ..Self::default() }
    }

    pub fn results(&self, reductions: &[Reduction], data_type: &DataType) -> Vec<Scalar> {
        reductions.iter().map(|reduction| self.result(*reduction, data_type)).collect()
    }
}

fn total(sum: Sum, data_type: &DataType) -> Scalar {
    match Kind::of(data_type) {
        Kind::Float { .. } => Scalar::Float(sum.real),
        Kind::Decimal { scale, .. } => Scalar::decimal(sum.exact.total(), DataType::MAX_PRECISION, scale),
        _ => sum.exact.total().and_then(i256::to_i128).map_or(Scalar::Overflow, Scalar::Integer),
    }
}

fn mean(sum: Sum, count: u64, data_type: &DataType) -> Scalar {
    match MeanOfDecimals::of(data_type) {
        Some(mean) => Scalar::decimal(sum.exact.divided(mean.factor, count), mean.precision, mean.scale),
        None => Scalar::Float((sum.real + sum.exact.total().map_or(0.0, |total| total.real())) / count as f64),
    }
}

impl Powers {
    fn of(value: &impl Value, unit: f64) -> Self {
        let (exact, real) = (value.exact(), value.real() / unit);
        Self { exact_product: exact, exact_squares: exact.times(exact), product: real, squares: real * real }
    }

    fn extend(&mut self, other: Self) {
        self.exact_product = self.exact_product.times(other.exact_product);
        self.exact_squares = self.exact_squares.plus(other.exact_squares);
        self.product *= other.product;
        self.squares += other.squares;
    }
}

impl<V: Value> Spread<V> {
    fn extend(&mut self, count: f64, other: &Self, other_count: f64) {
        let gap = other.pivot.minus(&self.pivot) + (other.mean - self.mean);
        let step = gap * (other_count / (count + other_count));
        self.mean += step;
        self.squares += other.squares + gap * step * count;
    }
}
