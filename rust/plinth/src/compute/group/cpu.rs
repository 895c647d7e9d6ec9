//! Groups' totals on the host's cores.

use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use arrow_buffer::{BooleanBuffer, i256};
use rayon::prelude::*;

use super::abi::Finish;
use super::float_sum::{self, add_words};
use super::layout::{Aggregate, Layout, Method};
use super::totals::{BackEnd, Grouped, Pass, Totals};
use crate::column::{Held, Storage, View, numbers};
use crate::compute::host::{LEAST_TASK, words};
use crate::compute::reduce::{SplitSum, result_range};
use crate::{Buffer, Column, DataType, Result, Stream};

const SIGN: u64 = 1 << 63;

pub(super) struct Cpu;

impl BackEnd for Cpu {
    fn accumulate(&self, _: &Stream, pass: &Pass<'_>, totals: &Buffer) -> Result<u32> {
        let (held, other_bands) = (pass.column.map(Column::hold).transpose()?, AtomicU32::new(0));
        let view = held.as_ref().map(Held::view);
        for_each_row(pass.grouped, pass.method, view.as_ref(), totals, |row, totals| {
            let [count, words @ ..] = totals else { unreachable!("totals start with a count") };
            match (pass.method, &view) {
                (_, Some(view)) if !view.is_valid(row) => return,
                (Method::Count, _) | (_, None) => {}
                (Method::Fold(_), _) => unreachable!("states have a merge of their own"),
                (Method::ExactSum { .. }, Some(view)) => add_words(words, &numbers::words(integer(view, row))),
                (Method::FloatSum, Some(view)) => match float_sum::term(view.float(row)) {
                    (band, term) if band == pass.band => add_words(words, &[term as u64, (term >> 64) as u64]),
                    (band, _) => {
                        let with_band = |bits: u32| (bits >> band & 1 == 0).then_some(bits | 1 << band);
                        _ = other_bands.fetch_update(Relaxed, Relaxed, with_band);
                        return;
                    }
                },
                (Method::NumberExtreme { wants_least }, Some(view)) => {
                    words[0] = words[0].max(if wants_least { !rank(view, row) } else { rank(view, row) });
                }
                (Method::RowOfExtreme { wants_least }, Some(view)) => {
                    if *count == 0 || beats((view, row), (view, words[0] as usize - 1), wants_least) {
                        words[0] = row as u64 + 1;
                    }
                }
            }
            *count += 1;
        })?;
        Ok(other_bands.into_inner())
    }

    fn merge(&self, _: &Stream, method: Method, others: &Buffer, grouped: Grouped<'_>, totals: &Buffer) -> Result<()> {
        let (others, each) = (others.cpu_values::<u64>()?, method.words() as usize);
        for_each_row(grouped, method, None, totals, |row, own| merge(method, None, own, &others[row * each..][..each]))
    }

    fn choose_extremes(
        &self,
        stream: &Stream,
        known: &Column,
        pass: &Pass<'_>,
        totals: &Buffer,
    ) -> Result<[Buffer; 2]> {
        let (holders, column) = (known.hold()?, pass.column.expect("an extreme is of values").hold()?);
        let (holders, column, known_count) = (holders.view(), column.view(), known.len() as usize);
        let choose = |(group, [count, row]): (usize, [u64; 2])| {
            let (has_holder, row) = (group < known_count && holders.is_valid(group), (row as usize).wrapping_sub(1));
            let wins =
                count > 0 && (!has_holder || beats((&column, row), (&holders, group), pass.method.wants_least()));
            (
                if wins { row as u32 } else { u32::MAX },
                (if has_holder && !wins { group } else { known_count + group }) as u32,
            )
        };
        let (winners, choices): (Vec<u32>, Vec<u32>) = totals.cpu_values()?.into_iter().enumerate().map(choose).unzip();
        Ok([stream.buffer_from(bytemuck::cast_slice(&winners))?, stream.buffer_from(bytemuck::cast_slice(&choices))?])
    }

    fn finish(
        &self,
        stream: &Stream,
        layout: &Layout,
        aggregates: &[&Aggregate],
        totals: &[Totals],
        groups: u64,
    ) -> Result<Vec<(Column, bool)>> {
        let finish = |aggregate: &&Aggregate| {
            let (finisher, groups) = (Finisher::new(layout, aggregate, totals)?, (0..groups as usize).into_par_iter());
            let (results, fit): (Vec<_>, Vec<_>) = groups
                .with_min_len(LEAST_TASK)
                .map(|group| {
                    let (result, fits) = finisher.result(group);
                    (result.filter(|_| fits || aggregate.wraps()), fits)
                })
                .unzip();
            Ok((build(stream, aggregate, &results)?, fit.contains(&false)))
        };
        aggregates.iter().map(finish).collect()
    }
}

/// Gives `visit` each selected row, with totals of its group. Where groups are few, each thread has some of the rows
/// and totals of its own. Otherwise each has some of the groups.
fn for_each_row(
    grouped: Grouped<'_>,
    method: Method,
    values: Option<&View<'_>>,
    totals: &Buffer,
    visit: impl Fn(usize, &mut [u64]) + Sync,
) -> Result<()> {
    let (groups, selection) =
        (grouped.groups.map(Buffer::cpu_bytes).transpose()?, grouped.selection.map(Column::hold).transpose()?);
    let (groups, selection) = (groups.as_deref().map(words::<u32>), selection.as_ref().map(Held::view));
    let (rows, group_count, each) = (grouped.rows as usize, grouped.group_count as usize, method.words() as usize);
    let add_rows = |rows: Range<usize>, first_group: usize, totals: &mut [u64]| {
        let own_groups = totals.len() / each;
        for row in rows.filter(|&row| selection.is_none_or(|selection| selection.is_true(row))) {
            let place = groups.map_or(0, |groups| groups[row] as usize).wrapping_sub(first_group);
            if place < own_groups {
                visit(row, &mut totals[place * each..][..each]);
            }
        }
    };
    let (mut bytes, threads) =
        (totals.cpu_bytes_mut()?, rayon::current_num_threads().min(rows.div_ceil(LEAST_TASK)).max(1));
    let totals: &mut [u64] = bytemuck::cast_slice_mut(&mut bytes);
    if group_count * threads > rows / 8 {
        let share = group_count.div_ceil(threads);
        totals
            .par_chunks_mut(share * each)
            .enumerate()
            .for_each(|(thread, own)| add_rows(0..rows, thread * share, own));
        return Ok(());
    }
    let mut partial = vec![vec![0; totals.len()]; threads];
    let share = |thread: usize| rows * thread / threads..rows * (thread + 1) / threads;
    partial.par_iter_mut().enumerate().for_each(|(thread, own)| add_rows(share(thread), 0, own));
    for others in &partial {
        totals.chunks_mut(each).zip(others.chunks(each)).for_each(|(own, other)| merge(method, values, own, other));
    }
    Ok(())
}

/// Adds one group's totals to others. Those that name rows need the `values`.
fn merge(method: Method, values: Option<&View<'_>>, own: &mut [u64], other: &[u64]) {
    match (method, values) {
        _ if other[0] == 0 => {}
        (Method::Count, _) => {}
        (Method::NumberExtreme { .. }, _) => own[1] = own[1].max(other[1]),
        (Method::RowOfExtreme { wants_least }, Some(view)) => {
            if own[0] == 0 || beats((view, other[1] as usize - 1), (view, own[1] as usize - 1), wants_least) {
                own[1] = other[1];
            }
        }
        _ => add_words(&mut own[1..], &other[1..]),
    }
    own[0] += other[0];
}

fn integer(view: &View<'_>, row: usize) -> i256 {
    if *view.column.data_type() == DataType::Boolean { i32::from(view.boolean(row)).into() } else { view.integer(row) }
}

/// A word that sorts, without sign, as the number does. A float counts as a double.
fn rank(view: &View<'_>, row: usize) -> u64 {
    match view.column.data_type() {
        float if float.is_float() => {
            let bits = Some(view.float(row)).filter(|float| !float.is_nan()).unwrap_or(f64::NAN).to_bits();
            if bits & SIGN == 0 { bits | SIGN } else { !bits }
        }
        DataType::UInt64 => view.value(row),
        _ => integer(view, row).as_i128() as u64 ^ SIGN,
    }
}

/// The bits of the number of a type that has this [`rank`].
fn unrank(rank: u64, data_type: &DataType) -> u64 {
    match (data_type, data_type.byte_width()) {
        (float, Some(width)) if float.is_float() => {
            numbers::float_bits(f64::from_bits(if rank & SIGN == 0 { !rank } else { rank ^ SIGN }), width as usize)
        }
        (DataType::UInt64, _) => rank,
        _ => rank ^ SIGN,
    }
}

/// Whether one string or wide integer is more extreme than another.
fn beats((a, a_row): (&View<'_>, usize), (b, b_row): (&View<'_>, usize), wants_least: bool) -> bool {
    let order = match Storage::of(a.column.data_type()) {
        Storage::Strings => a.bytes(a_row).cmp(b.bytes(b_row)),
        _ => a.integer(a_row).cmp(&b.integer(b_row)),
    };
    order == if wants_least { Ordering::Less } else { Ordering::Greater }
}

/// Makes the results of one aggregate.
struct Finisher<'a> {
    data_type: &'a DataType,
    finish: Finish,
    fitting: RangeInclusive<i256>,
    rescale: u32,
    words: usize,
    bands: Vec<(u32, Vec<u64>)>,
    divisors: Option<Vec<[u64; 3]>>,
    earlier_overflows: Option<Vec<u64>>,
}

impl<'a> Finisher<'a> {
    fn new(layout: &Layout, aggregate: &'a Aggregate, totals: &[Totals]) -> Result<Self> {
        let bands = totals[aggregate.accumulator].bands().map(|(band, words)| Ok((band, words.cpu_values()?)));
        Ok(Self {
            data_type: aggregate.field.data_type(),
            finish: layout.finish_of(aggregate),
            fitting: result_range(aggregate.field.data_type()),
            rescale: layout.rescale(aggregate),
            words: layout.accumulators[aggregate.accumulator].method.words() as usize,
            bands: bands.collect::<Result<_>>()?,
            divisors: aggregate.divisor.map(|place| totals[place].words().cpu_values()).transpose()?,
            earlier_overflows: aggregate
                .earlier_overflows
                .map(|place| totals[place].words().cpu_values())
                .transpose()?,
        })
    }

    /// The bits of a group's result unless it is null, and whether it fits.
    fn result(&self, group: usize) -> (Option<i256>, bool) {
        let bands = || self.bands.iter().map(|(band, words)| (*band, &words[group * self.words..][..self.words]));
        let (count, words) =
            (bands().map(|(_, words)| words[0]).sum::<u64>(), &self.bands[0].1[group * self.words..][1..self.words]);
        let divisor = self.divisors.as_ref().map_or(count, |divisors| divisors[group][1]);
        let bits = |bits: u64| (Some(i256::from_i128(bits.into())), true);
        let exact = |value: Option<i256>| (value, value.is_some_and(|value| self.fitting.contains(&value)));
        let float_sum = || float_sum::nearest(bands().map(|(band, words)| (band, &words[1..])));
        match self.finish {
            _ if self.earlier_overflows.as_ref().is_some_and(|counts| counts[group] > 0) => (None, false),
            Finish::Count => bits(count),
            _ if count == 0 || divisor == 0 => (None, true),
            Finish::Least => bits(unrank(!words[0], self.data_type)),
            Finish::Greatest => bits(unrank(words[0], self.data_type)),
            Finish::ExactSum => exact(split_sum(words).total()),
            Finish::FloatSum => bits(float_sum().to_bits()),
            Finish::IntegerMean => {
                bits(((i128::from(words[1] as i64) << 64 | i128::from(words[0])) as f64 / divisor as f64).to_bits())
            }
            Finish::DecimalMean => exact(split_sum(words).divided(self.rescale, divisor)),
            Finish::FloatMean => bits((float_sum() / divisor as f64).to_bits()),
        }
    }
}

/// A sum of two to five words.
fn split_sum(words: &[u64]) -> SplitSum {
    let signed = |words: &[u64]| numbers::integer(bytemuck::cast_slice(words), true);
    match words {
        [_, _] => signed(words).into(),
        _ => SplitSum { low: numbers::integer(bytemuck::cast_slice(&words[..2]), false), high: signed(&words[2..]) },
    }
}

/// A column of the low bits of each result. A null holds zeros.
fn build(stream: &Stream, aggregate: &Aggregate, results: &[Option<i256>]) -> Result<Column> {
    let bitmap = |holds: fn(&Option<i256>) -> bool| {
        stream.buffer_from(results.iter().map(holds).collect::<BooleanBuffer>().values())
    };
    let data_type = aggregate.field.data_type();
    let values = match data_type.byte_width() {
        None => bitmap(|result| *result == Some(i256::ONE))?,
        Some(width) => {
            let bytes = results
                .iter()
                .flat_map(|result| result.unwrap_or_default().to_le_bytes().into_iter().take(width as usize));
            stream.buffer_from(&Vec::from_iter(bytes))?
        }
    };
    let validity = aggregate.field.is_nullable().then(|| bitmap(Option::is_some)).transpose()?;
    Column::new(data_type.clone(), results.len() as u64, values, validity)
}
