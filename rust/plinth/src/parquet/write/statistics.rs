//! From pages' extremes to statistics that any reader may prune by.
//!
//! - A chunk with a NaN has no bounds and no column index, since readers disagree about where a NaN sorts. Nor has one
//!   whose type has no order.
//! - A lower bound of zero is -0, and an upper bound of zero is +0.
//! - A long string's lower bound is its start, and its upper bound is its start, rounded up.

use std::cmp::Ordering;

use parquet::basic::{BoundaryOrder, Type as Physical};

use super::encoded::{BOUND_BYTES, DataPage, Extremes};
use super::layout::{Leaf, Order};
use crate::column::numbers;
use crate::error::error;
use crate::parquet::format::thrift::Record;
use crate::{DataType, Decimal, Result};

/// PLAIN values that none of some values lies outside.
struct Bounds {
    lower: Bound,
    upper: Bound,
}

struct Bound {
    bytes: Vec<u8>,
    /// Whether one of the values equals it.
    is_exact: bool,
}

/// Refuses decimals with more digits than their precision, which readers drop, cut or fail on.
pub(super) fn check_digits(leaf: &Leaf, pages: &[DataPage]) -> Result<()> {
    let DataType::Decimal { precision, scale } = leaf.data_type else { return Ok(()) };
    let unscaled = |plain: &[u8]| match leaf.physical {
        Physical::FIXED_LEN_BYTE_ARRAY => numbers::integer(&plain.iter().rev().copied().collect::<Vec<_>>(), true),
        _ => numbers::integer(plain, true),
    };
    let (mut extremes, fitting) =
        (pages.iter().filter_map(between).flat_map(<[_; 2]>::from), numbers::decimal_range(precision));
    let Some(unfit) = extremes.find(|plain| !fitting.contains(&unscaled(plain))) else { return Ok(()) };
    let value = Decimal::from_le_bytes(unscaled(unfit).to_le_bytes(), scale);
    Err(error!(InvalidArgument, "{value} does not fit {}", leaf.data_type).in_column(&leaf.name))
}

/// The format's `Statistics`.
pub(super) fn of_chunk(leaf: &Leaf, pages: &[DataPage]) -> Record {
    let nans = pages.iter().map(nans_in).sum::<u64>();
    let min = pages.iter().filter_map(between).map(|(min, _)| min).min_by(|a, b| compare(leaf, a, b));
    let max = pages.iter().filter_map(between).map(|(_, max)| max).max_by(|a, b| compare(leaf, a, b));
    let mut statistics = Record::of(3, pages.iter().map(|page| page.nulls).sum::<u64>());
    if let Some(Bounds { lower, upper }) =
        min.zip(max).filter(|_| nans == 0).and_then(|(min, max)| Bounds::around(leaf, min, max))
    {
        statistics =
            statistics.field(5, &*upper.bytes).field(6, &*lower.bytes).flag(7, upper.is_exact).flag(8, lower.is_exact);
    }
    statistics.optional(9, (leaf.order() == Order::Float).then_some(nans))
}

/// The format's `ColumnIndex`, which needs bounds for every page that has values.
pub(super) fn of_pages(leaf: &Leaf, pages: &[DataPage]) -> Option<Record> {
    let bounds_of = |page: &DataPage| match page.extremes {
        Extremes::NoValues => Some(None),
        _ => between(page).and_then(|(min, max)| Bounds::around(leaf, min, max)).map(Some),
    };
    let all = pages.iter().map(bounds_of).collect::<Option<Vec<_>>>().filter(|_| leaf.has_order())?;
    let ends = |end: fn(&Bounds) -> &Bound| -> Vec<&[u8]> {
        all.iter().map(|bounds| bounds.as_ref().map_or([].as_slice(), |bounds| &end(bounds).bytes)).collect()
    };
    let index = Record::of(1, all.iter().map(Option::is_none).collect::<Vec<_>>())
        .field(2, ends(|bounds| &bounds.lower))
        .field(3, ends(|bounds| &bounds.upper))
        .field(4, boundary_order(leaf, &all) as i32)
        .field(5, pages.iter().map(|page| page.nulls).collect::<Vec<_>>());
    Some(index.optional(8, (leaf.order() == Order::Float).then(|| Vec::from_iter(pages.iter().map(nans_in)))))
}

fn boundary_order(leaf: &Leaf, pages: &[Option<Bounds>]) -> BoundaryOrder {
    let never = |step| {
        let steps = |a: &Bound, b: &Bound| compare(leaf, &a.bytes, &b.bytes) == step;
        pages.iter().flatten().is_sorted_by(|a, b| !steps(&a.lower, &b.lower) && !steps(&a.upper, &b.upper))
    };
    if never(Ordering::Greater) {
        BoundaryOrder::ASCENDING
    } else if never(Ordering::Less) {
        BoundaryOrder::DESCENDING
    } else {
        BoundaryOrder::UNORDERED
    }
}

fn between(page: &DataPage) -> Option<(&[u8], &[u8])> {
    match &page.extremes {
        Extremes::Between { min, max } => Some((min, max)),
        Extremes::NoValues | Extremes::Nans(_) => None,
    }
}

/// A count of 0 lets a reader for which NaN is the greatest value trust the upper bound.
fn nans_in(page: &DataPage) -> u64 {
    if let Extremes::Nans(count) = page.extremes { count } else { 0 }
}

fn compare(leaf: &Leaf, a: &[u8], b: &[u8]) -> Ordering {
    match leaf.order() {
        Order::Bytes => a.cmp(b),
        // Wide decimals are big-endian.
        Order::Signed if leaf.physical == Physical::FIXED_LEN_BYTE_ARRAY => {
            (a[0].cast_signed(), &a[1..]).cmp(&(b[0].cast_signed(), &b[1..]))
        }
        order => sort_key(order, a).cmp(&sort_key(order, b)),
    }
}

/// An integer that sorts as a little-endian number of up to eight bytes does.
fn sort_key(order: Order, plain: &[u8]) -> u64 {
    const SIGN: u64 = 1 << 63;
    let top = plain.iter().fold(0, |top, &byte| top >> 8 | u64::from(byte) << 56);
    match order {
        Order::Float if top >= SIGN => !top,
        Order::Float | Order::Signed => top ^ SIGN,
        Order::Unsigned | Order::Bytes => top,
    }
}

impl Bounds {
    fn around(leaf: &Leaf, min: &[u8], max: &[u8]) -> Option<Self> {
        let exact = |bytes| Bound { bytes, is_exact: true };
        let is_text = leaf.data_type == DataType::String;
        Some(match leaf.order() {
            _ if !leaf.has_order() => return None,
            Order::Float => Self { lower: exact(sign_zero(min, 0x80)), upper: exact(sign_zero(max, 0)) },
            // Readers take a fixed-length bound to have the full length, so it cannot be cut.
            Order::Bytes if leaf.width as usize > BOUND_BYTES => return None,
            Order::Bytes => Self { lower: round_down(min, is_text), upper: round_up(max, is_text)? },
            Order::Signed | Order::Unsigned => Self { lower: exact(min.to_vec()), upper: exact(max.to_vec()) },
        })
    }
}

fn sign_zero(float: &[u8], sign: u8) -> Vec<u8> {
    match float {
        [low @ .., 0 | 0x80] if low.iter().all(|&byte| byte == 0) => [low, &[sign]].concat(),
        _ => float.to_vec(),
    }
}

fn round_down(value: &[u8], is_text: bool) -> Bound {
    if value.len() <= BOUND_BYTES {
        return Bound { bytes: value.to_vec(), is_exact: true };
    }
    let start = &value[..BOUND_BYTES];
    let start = whole_characters(start).filter(|_| is_text).map_or(start, str::as_bytes);
    Bound { bytes: start.to_vec(), is_exact: false }
}

/// There is no short bound above a string that starts with only the greatest byte or character.
fn round_up(value: &[u8], is_text: bool) -> Option<Bound> {
    if value.len() <= BOUND_BYTES {
        return Some(Bound { bytes: value.to_vec(), is_exact: true });
    }
    let start = &value[..BOUND_BYTES];
    let bytes = match whole_characters(start).filter(|_| is_text) {
        Some(text) => {
            let next = |(at, last): (usize, char)| Some((at, (last..=char::MAX).nth(1)?));
            let (at, raised) = text.char_indices().rev().find_map(next)?;
            format!("{}{raised}", &text[..at]).into_bytes()
        }
        None => {
            let at = start.iter().rposition(|&byte| byte < u8::MAX)?;
            [&start[..at], &[start[at] + 1]].concat()
        }
    };
    Some(Bound { bytes, is_exact: false })
}

/// The start of a text without the character that the cut went through, if it is UTF-8.
fn whole_characters(start: &[u8]) -> Option<&str> {
    match str::from_utf8(start) {
        Err(cut) if cut.error_len().is_none() => str::from_utf8(&start[..cut.valid_up_to()]).ok(),
        whole => whole.ok(),
    }
}
