//! Ranges reduced on the host, one after another.

use std::ops::{Range, RangeInclusive};

use arrow_buffer::bit_util::set_bit;
use arrow_buffer::i256;

use super::super::cpu::{self, Rows};
use super::super::tally::{Tally, Wanted};
use super::super::types::result_range;
use super::super::value::Value;
use super::{Job, Ranges};
use crate::column::{Parts, numbers};
use crate::compute::host::words;
use crate::{Column, Reduction, Result, Scalar, Stream};

pub(super) fn reduce(stream: &Stream, job: &Job<'_>) -> Result<Parts> {
    let (len, width) = (job.len(), job.data_type.byte_width());
    let values = stream.zeroed(width.map_or(len.div_ceil(8), |width| len.saturating_mul(width)))?;
    let validity = stream.zeroed(len.div_ceil(8))?;
    {
        let (values, validity) = (&mut *values.cpu_bytes_mut()?, &mut *validity.cpu_bytes_mut()?);
        let (fitting, width) = (result_range(&job.data_type), width.unwrap_or(0) as usize);
        cpu::run(job.values, job.wanted, &mut Results { job, fitting, width, values, validity })??;
    }
    Ok(Parts { values: Some(values), validity: Some(validity), ..Parts::default() })
}

struct Results<'a> {
    job: &'a Job<'a>,
    fitting: RangeInclusive<i256>,
    width: usize,
    values: &'a mut [u8],
    validity: &'a mut [u8],
}

impl cpu::Job for &mut Results<'_> {
    type Output = Result<()>;

    fn run<V: Value>(self, rows: Rows<impl Fn(usize) -> Option<V> + Sync>) -> Result<()> {
        match self.job.ranges {
            Ranges::Lists(lists) => each_list(lists, self.job.values.len() as usize, |list, elements| {
                self.store(list, &rows.tally(elements.clone()), elements.start)
            }),
            Ranges::Frames([starts, ends]) => {
                let (starts, ends, tree) = (starts.cpu_bytes()?, ends.cpu_bytes()?, Tree::of(&rows, self.job));
                let (mut known, mut tally) = (0..0, Tally::default());
                for (row, (&start, &end)) in words::<u32>(&starts).iter().zip(words::<u32>(&ends)).enumerate() {
                    let frame = start as usize..(start.max(end) as usize).min(self.job.values.len() as usize);
                    if frame.start != known.start || frame.end < known.end {
                        (known, tally) = (frame.start..frame.start, Tally::default());
                    }
                    tree.add(&mut tally, 0, known.end..frame.end);
                    known = frame;
                    self.store(row, &tally, 0)?;
                }
                Ok(())
            }
            Ranges::Prefixes { is_inclusive } => {
                let mut tally = Tally::default();
                (0..self.job.len() as usize).try_for_each(|row| {
                    if let Some(newest) = row.checked_sub(usize::from(!is_inclusive)) {
                        rows.add(&mut tally, newest, 0);
                    }
                    self.store(row, &tally, 0)
                })
            }
        }
    }
}

/// The tallies of whole groups of rows, then of groups of those, and so on.
struct Tree<'a, V: Value, F> {
    rows: &'a Rows<F>,
    wanted: Wanted,
    levels: Vec<Vec<Tally<V>>>,
}

impl<'a, V: Value, F: Fn(usize) -> Option<V> + Sync> Tree<'a, V, F> {
    const FAN: usize = 16;

    fn of(rows: &'a Rows<F>, job: &Job<'_>) -> Self {
        let (mut tree, mut nodes) = (Self { rows, wanted: job.wanted, levels: Vec::new() }, job.values.len() as usize);
        while nodes >= Self::FAN {
            nodes /= Self::FAN;
            let node = |node: usize| {
                let mut tally = Tally::default();
                tree.add_each(&mut tally, tree.levels.len(), node * Self::FAN..(node + 1) * Self::FAN);
                tally
            };
            tree.levels.push((0..nodes).map(node).collect());
        }
        tree
    }

    /// Adds some items of a level, of which the rows are the lowest.
    fn add(&self, tally: &mut Tally<V>, level: usize, items: Range<usize>) {
        let above = items.start.div_ceil(Self::FAN)..items.end / Self::FAN;
        if above.is_empty() {
            return self.add_each(tally, level, items);
        }
        self.add_each(tally, level, items.start..above.start * Self::FAN);
        self.add(tally, level + 1, above.clone());
        self.add_each(tally, level, above.end * Self::FAN..items.end);
    }

    fn add_each(&self, tally: &mut Tally<V>, level: usize, items: Range<usize>) {
        items.for_each(|item| match level {
            0 => self.rows.add(tally, item, 0),
            _ => tally.extend(self.levels[level - 1][item].clone(), self.wanted),
        });
    }
}

/// Visits each list that is not null. Its elements are kept between the first offset and the last, as on a GPU.
fn each_list(lists: &Column, elements: usize, mut visit: impl FnMut(usize, Range<usize>) -> Result<()>) -> Result<()> {
    let (held, len) = (lists.hold()?, lists.len() as usize);
    let view = held.view();
    let within = |from: usize, to: usize, outer: &Range<usize>| {
        let start = view.offset(from).clamp(outer.start, outer.end);
        start..view.offset(to).clamp(start, outer.end)
    };
    let used = within(0, len, &(0..elements));
    let mut valid = (0..len).filter(|&list| view.is_valid(list));
    valid.try_for_each(|list| visit(list, within(list, list + 1, &used)))
}

impl Results<'_> {
    /// Stores the result for some rows of the values, the first of which is `first`.
    fn store<V: Value>(&mut self, row: usize, tally: &Tally<V>, first: usize) -> Result<()> {
        let result = match self.job.reduction {
            Reduction::Min | Reduction::Max if self.job.is_gathered && tally.count > 0 => {
                let extreme = if self.job.reduction == Reduction::Min { &tally.min } else { &tally.max };
                Scalar::Integer((first as u64 + extreme.row).into())
            }
            reduction => tally.result(reduction, self.job.values.data_type()),
        };
        self.store_scalar(row, &result)
    }

    fn store_scalar(&mut self, row: usize, result: &Scalar) -> Result<()> {
        let is_a_copy = matches!(self.job.reduction, Reduction::Min | Reduction::Max);
        let fitting = |exact: i256| (is_a_copy || self.fitting.contains(&exact)).then_some(exact);
        let bits = match result {
            Scalar::Null => return Ok(()),
            Scalar::Boolean(value) => Some(i256::from_i128((*value).into())),
            Scalar::Float(value) => Some(i256::from_i128(numbers::float_bits(*value, self.width).into())),
            Scalar::Integer(value) => fitting(i256::from_i128(*value)),
            Scalar::Decimal(value) => fitting(value.unscaled),
            Scalar::Bytes(_) | Scalar::Overflow => None,
        };
        let Some(bits) = bits else {
            return if self.job.raises() { Err(self.job.overflow(row as u64)) } else { Ok(()) };
        };
        set_bit(self.validity, row);
        if self.width > 0 {
            self.values[row * self.width..][..self.width].copy_from_slice(&bits.to_le_bytes()[..self.width]);
        } else if bits != i256::ZERO {
            set_bit(self.values, row);
        }
        Ok(())
    }
}
