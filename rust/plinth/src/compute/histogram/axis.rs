//! Bins that were checked, in the terms of one column type. What is written here defines each value's bin.

use arrow_buffer::i256;

use super::Bins;
use super::bins::Layout;
use super::exact::{self, mul_div};
use crate::column::numbers::stored_range;
use crate::error::error;
use crate::{DataType, Decimal, Result, Scalar};

/// Small enough that any number of bins times the distance between two doubles stays finite.
const SHRINK: f64 = 1.0 / (1u128 << 66) as f64;

pub(super) enum Axis {
    /// Integers, dates and times, and decimals without their point.
    Integers(Scale<i256>),
    Floats(Scale<f64>),
}

pub(super) struct Scale<T> {
    pub layout: Layout<T>,
    /// The values from `least` to `greatest` are counted. There may be none.
    pub least: T,
    pub greatest: T,
}

impl Axis {
    pub fn new(data_type: &DataType, bins: &Bins) -> Result<Self> {
        if bins.layout.count() == 0 {
            return Err(match bins.layout {
                Layout::Even { .. } => error!(InvalidArgument, "a histogram cannot have zero bins"),
                Layout::Edges(_) => {
                    error!(InvalidArgument, "a histogram cannot have zero bins: give two edges or more")
                }
            });
        }
        match data_type {
            _ if data_type.is_float() => Scale::of_floats(bins).map(Self::Floats),
            _ => Scale::of_integers(data_type, bins).map(Self::Integers),
        }
    }

    pub fn edge(&self, index: u64, data_type: &DataType) -> Scalar {
        match (self, data_type) {
            (Self::Floats(floats), _) => Scalar::Float(floats.edge(index)),
            (Self::Integers(integers), &DataType::Decimal { scale, .. }) => {
                Scalar::Decimal(Decimal { unscaled: integers.edge(index), scale })
            }
            (Self::Integers(integers), _) => {
                let unscaled = integers.edge(index);
                unscaled.to_i128().map_or(Scalar::Decimal(Decimal { unscaled, scale: 0 }), Scalar::Integer)
            }
        }
    }
}

impl<T: Copy + PartialOrd> Scale<T> {
    fn bin_by(&self, value: T, even: impl FnOnce(u64, T, T) -> u64) -> Option<u64> {
        (self.least <= value && value <= self.greatest).then(|| {
            let bin = match &self.layout {
                &Layout::Even { count, lower, upper } => even(count, lower, upper),
                Layout::Edges(edges) => edges.partition_point(|edge| *edge <= value) as u64 - 1,
            };
            bin.min(self.layout.count() - 1)
        })
    }
}

impl Scale<i256> {
    fn of_integers(data_type: &DataType, bins: &Bins) -> Result<Self> {
        let (type_least, type_greatest) = stored_range(data_type)
            .ok_or_else(|| error!(InvalidArgument, "a histogram does not apply to a {data_type} column"))?
            .into_inner();
        let scale = data_type.decimal_scale();
        let layout = convert(&bins.layout, |bound| {
            exact::steps(bound, scale).map_err(|misfit| format!("{misfit} for a column of {data_type}"))
        })?;
        let (&lower, &upper) = layout.ends();
        let greatest = if bins.includes_upper { upper } else { upper - i256::ONE };
        Ok(Self { layout, least: lower.max(type_least), greatest: greatest.min(type_greatest) })
    }

    pub fn bin(&self, value: i256) -> Option<u64> {
        self.bin_by(value, |count, lower, upper| mul_div(value - lower, count.into(), upper - lower).0)
    }

    /// Rounded up, which makes it the least value of its bin.
    fn edge(&self, index: u64) -> i256 {
        match &self.layout {
            &Layout::Even { count, lower, upper } => {
                let (count, index, width) = (exact::wide(count.into()), exact::wide(index.into()), upper - lower);
                lower + width / count * index + (width % count * index + count - i256::ONE) / count
            }
            Layout::Edges(edges) => edges[index as usize],
        }
    }
}

impl Scale<f64> {
    fn of_floats(bins: &Bins) -> Result<Self> {
        let is_even = matches!(bins.layout, Layout::Even { .. });
        let layout = convert(&bins.layout, |bound| match nearest_double(bound) {
            Some(bound) if is_even && bound.is_infinite() => Err("is infinite, and even bins need a width".into()),
            Some(bound) => Ok(bound),
            None => Err("is not a number".into()),
        })?;
        let (&least, &upper) = layout.ends();
        Ok(Self { layout, least, greatest: if bins.includes_upper { upper } else { upper.next_down() } })
    }

    /// What values are multiplied by, and the lower bound and the width after that.
    pub fn shrunk(&self) -> (f64, f64, f64) {
        let (lower, upper) = self.layout.ends();
        let shrink = if ((upper - lower) * self.layout.count() as f64).is_finite() { 1.0 } else { SHRINK };
        (shrink, lower * shrink, upper * shrink - lower * shrink)
    }

    /// The steps are those of Spark's `width_bucket`, so they round as it does.
    pub fn bin(&self, value: f64) -> Option<u64> {
        self.bin_by(value, |count, _, _| {
            let (shrink, origin, width) = self.shrunk();
            (count as f64 * (value * shrink - origin) / width) as u64
        })
    }

    fn edge(&self, index: u64) -> f64 {
        match &self.layout {
            &Layout::Even { count, upper, .. } if index == count => upper,
            &Layout::Even { lower, .. } if index == 0 => lower,
            &Layout::Even { count, .. } => {
                let (shrink, origin, width) = self.shrunk();
                (origin + width * index as f64 / count as f64) / shrink
            }
            Layout::Edges(edges) => edges[index as usize],
        }
    }
}

/// Converts each bound, and checks their order. `number` may refuse one, with the rest of a sentence about it.
fn convert<T: PartialOrd>(layout: &Layout<Scalar>, number: impl Fn(&Scalar) -> Result<T, String>) -> Result<Layout<T>> {
    let convert = |name: std::fmt::Arguments<'_>, bound: &Scalar| match bound {
        Scalar::Float(bound) if bound.is_nan() => Err(error!(InvalidArgument, "{name} is NaN")),
        _ => number(bound).map_err(|misfit| error!(InvalidArgument, "{name}, {bound}, {misfit}")),
    };
    match layout {
        Layout::Even { count, lower: given_lower, upper: given_upper } => {
            let lower = convert(format_args!("the lower bound"), given_lower)?;
            let upper = convert(format_args!("the upper bound"), given_upper)?;
            if lower >= upper {
                return Err(error!(
                    InvalidArgument,
                    "the lower bound, {given_lower}, is not below the upper, {given_upper}"
                ));
            }
            Ok(Layout::Even { count: *count, lower, upper })
        }
        Layout::Edges(given) => {
            let edges = given.iter().enumerate().map(|(at, edge)| convert(format_args!("edge {at}"), edge));
            let edges = edges.collect::<Result<Vec<_>>>()?;
            if let Some(at) = (1..edges.len()).find(|&at| edges[at - 1] >= edges[at]) {
                let (before, edge) = (&given[at - 1], &given[at]);
                return Err(error!(
                    InvalidArgument,
                    "the edges are unordered: edge {at}, {edge}, is not above {before}"
                ));
            }
            Ok(Layout::Edges(edges))
        }
    }
}

fn nearest_double(bound: &Scalar) -> Option<f64> {
    match bound {
        Scalar::Float(bound) => Some(*bound),
        Scalar::Integer(bound) => Some(*bound as f64),
        Scalar::Decimal(bound) => bound.to_string().parse().ok(),
        _ => None,
    }
}
