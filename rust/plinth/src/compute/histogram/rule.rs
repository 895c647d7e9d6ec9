//! An axis in the form that kernels take, which needs no division of integers.
//!
//! In `bins` even bins over `width`, an integer's bin is the whole part of `offset * slope + intercept`, where both
//! constants are fractions over `width`. Rounded up to k bits, they make the sum too large by less than
//! `(offset + 1) / 2^k`. A sum that is not whole is at least `1 / width` short of the next bin. So the bin is exact if
//! `2^k >= (offset + 1) * width`, and the shortest fraction that ensures this is used.

use arrow_buffer::i256;

use super::abi::{Binning, FRACTION_WORDS, FixedPoint, FloatRange, IntegerRange, VALUE_WORDS};
use super::axis::{Axis, Scale};
use super::bins::Layout;
use super::exact::mul_div;
use crate::column::numbers::words;

pub(super) struct Rule {
    pub binning: Binning,
    pub integers: IntegerRange,
    pub floats: FloatRange,
}

impl Rule {
    /// The rule and its table of edges. There is none if no value of the type lies in any bin.
    pub fn of(axis: &Axis) -> Option<(Self, Vec<u64>)> {
        match axis {
            Axis::Integers(scale) => (scale.least <= scale.greatest).then(|| Self::of_integers(scale)),
            Axis::Floats(scale) => Some(Self::of_floats(scale)),
        }
    }

    fn of_integers(scale: &Scale<i256>) -> (Self, Vec<u64>) {
        let greatest_offset = scale.greatest - scale.least;
        let mut integers = IntegerRange {
            minus_least: words(scale.least.wrapping_neg()),
            greatest_offset: words(greatest_offset),
            ..IntegerRange::default()
        };
        let (binning, table) = match &scale.layout {
            &Layout::Even { count, lower, upper } => {
                let (binning, fraction_words) = shortest_line(count, upper - lower, greatest_offset);
                integers.slope = rounded_up(i256::ONE, count, upper - lower, fraction_words);
                integers.intercept = rounded_up(scale.least - lower, count, upper - lower, fraction_words);
                (binning, Vec::new())
            }
            Layout::Edges(edges) => {
                let inner = &edges[1..edges.len() - 1];
                let [first, last] = [scale.least, scale.greatest].map(|end| inner.partition_point(|edge| *edge <= end));
                let (binning, edge_words) = if bits(greatest_offset) <= 64 {
                    (Binning::ShortEdges, 1)
                } else {
                    (Binning::LongEdges, VALUE_WORDS)
                };
                integers.intercept.whole = first as u64;
                let offsets = inner[first..last].iter().map(|edge| words(*edge - scale.least));
                (binning, offsets.flat_map(|offset| offset.into_iter().take(edge_words)).collect())
            }
        };
        (Self { binning, integers, floats: FloatRange::default() }, table)
    }

    fn of_floats(scale: &Scale<f64>) -> (Self, Vec<u64>) {
        let (binning, table) = match &scale.layout {
            Layout::Even { .. } => (Binning::FloatLine, Vec::new()),
            Layout::Edges(edges) => (Binning::FloatEdges, bytemuck::cast_slice(&edges[1..edges.len() - 1]).to_vec()),
        };
        let (bins, (shrink, origin, width)) = (scale.layout.count() as f64, scale.shrunk());
        let floats = FloatRange { least: scale.least, greatest: scale.greatest, bins, shrink, origin, width };
        (Self { binning, integers: IntegerRange::default(), floats }, table)
    }
}

/// The cheapest line that is exact, and the words of its fractions.
fn shortest_line(bins: u64, width: i256, greatest_offset: i256) -> (Binning, usize) {
    let offset_bits = bits(greatest_offset);
    match (offset_bits, offset_bits + bits(width - i256::ONE)) {
        (..=32, ..=64) if bins <= u32::MAX.into() => (Binning::ShortLine, 1),
        (..=64, ..=128) => (Binning::MediumLine, 2),
        _ => (Binning::LongLine, FRACTION_WORDS),
    }
}

/// `part * bins / width`. Since the fraction can tell apart all multiples of `1 / width`, it never rounds up to 1.
fn rounded_up(part: i256, bins: u64, width: i256, fraction_words: usize) -> FixedPoint {
    let (whole, mut rest) = mul_div(part, bins.into(), width);
    let mut fraction = [0u64; FRACTION_WORDS];
    for word in fraction[..fraction_words].iter_mut().rev() {
        (*word, rest) = mul_div(rest, 1 << 64, width);
    }
    let mut carry = rest != i256::ZERO;
    for word in &mut fraction[..fraction_words] {
        (*word, carry) = word.overflowing_add(carry.into());
    }
    FixedPoint { whole, fraction }
}

fn bits(value: i256) -> u32 {
    match value.to_parts() {
        (low, 0) => 128 - low.leading_zeros(),
        (_, high) => 256 - high.leading_zeros(),
    }
}
