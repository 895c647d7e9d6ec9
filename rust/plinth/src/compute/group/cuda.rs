//! Groups' totals by the kernels of `kernels/compute/group/`.

use std::iter;

use super::abi::{
    ACCUMULATE_THREADS, AccumulateArgs, Band, ChooseExtremesArgs, Finish, FinishArgs, GROUP_THREADS, MergeTotalsArgs,
    USUAL_BAND,
};
use super::layout::{Aggregate, Layout, Method};
use super::totals::{BackEnd, Grouped, Pass, Totals};
use crate::column::Storage;
use crate::column::numbers::ends_as_words;
use crate::compute::reduce::result_range;
use crate::device::{Content, Input, Output, Work, kernels};
use crate::{Buffer, Column, Result, Stream};

kernels! {
    ACCUMULATE = "compute/group/accumulate" {
        COUNT: AccumulateArgs = "group_count", ACCUMULATE_THREADS;
        SUM_INTEGERS: AccumulateArgs = "group_sum_integers", ACCUMULATE_THREADS;
        SUM_I128: AccumulateArgs = "group_sum_i128", ACCUMULATE_THREADS;
        SUM_I256: AccumulateArgs = "group_sum_i256", ACCUMULATE_THREADS;
        SUM_FLOATS: AccumulateArgs = "group_sum_floats", ACCUMULATE_THREADS;
        NUMBER_EXTREME: AccumulateArgs = "group_number_extreme", ACCUMULATE_THREADS;
        ROW_OF_EXTREME: AccumulateArgs = "group_row_of_extreme", ACCUMULATE_THREADS;
    }
    MERGE = "compute/group/merge" {
        MERGE_TOTALS: MergeTotalsArgs = "group_merge_totals", GROUP_THREADS;
        CHOOSE_EXTREMES: ChooseExtremesArgs = "group_choose_extremes", GROUP_THREADS;
    }
    FINISH = "compute/group/finish" {
        FINISH_EXACT: FinishArgs = "group_finish", GROUP_THREADS;
        FINISH_FLOATS: FinishArgs = "group_finish_floats", GROUP_THREADS;
    }
}

/// A block with fewer rows than this costs more to commit than it saves.
const ROWS_PER_BLOCK: u64 = 4096;

pub(super) struct Cuda;

impl BackEnd for Cuda {
    fn accumulate(&self, stream: &Stream, pass: &Pass<'_>, totals: &Buffer) -> Result<u32> {
        let Pass { method, column, band, grouped } = *pass;
        let kernel = match method {
            Method::Count => &COUNT,
            Method::ExactSum { value_words } => [&SUM_INTEGERS, &SUM_I128, &SUM_I256][value_words.ilog2() as usize],
            Method::FloatSum => &SUM_FLOATS,
            Method::Fold(_) => unreachable!("states have a merge of their own"),
            Method::NumberExtreme { .. } => &NUMBER_EXTREME,
            Method::RowOfExtreme { .. } => &ROW_OF_EXTREME,
        };
        let found = stream.submit(|work| {
            let (found, other_bands) = work.zeroed((method == Method::FloatSum && band == USUAL_BAND).into())?;
            let args = AccumulateArgs {
                column: work.optional_column(column)?,
                groups: work.optional_input(grouped.groups)?,
                selection: work.optional_column(grouped.selection)?,
                rows: grouped.rows,
                totals: work.output(totals)?,
                other_bands,
                band,
                words: method.words(),
                group_count: grouped.group_count as u32,
                wants_least: method.wants_least(),
                needs_count: grouped.needs_count,
            };
            work.launch(kernel, args.rows.div_ceil(ROWS_PER_BLOCK).min(work.resident_blocks(kernel)?), args)
                .map(|()| found)
        })?;
        Ok(stream.download_table(&found)?.first().copied().unwrap_or(0))
    }

    fn merge(
        &self,
        stream: &Stream,
        method: Method,
        others: &Buffer,
        grouped: Grouped<'_>,
        totals: &Buffer,
    ) -> Result<()> {
        stream.submit(|work| {
            let args = MergeTotalsArgs {
                others: work.input(others)?,
                groups: work.optional_input(grouped.groups)?,
                totals: work.output(totals)?,
                words: method.words(),
                are_extremes: matches!(method, Method::NumberExtreme { .. }),
            };
            work.launch(&MERGE_TOTALS, blocks_for(grouped.rows), args)
        })
    }

    fn choose_extremes(
        &self,
        stream: &Stream,
        known: &Column,
        pass: &Pass<'_>,
        totals: &Buffer,
    ) -> Result<[Buffer; 2]> {
        stream.submit(|work| {
            let (groups, wants_least) = (pass.grouped.group_count, pass.method.wants_least());
            let ((winner_buffer, winners), (choice_buffer, choices)) = (work.array(groups)?, work.array(groups)?);
            let (known, column, totals) =
                (work.column(known)?, work.optional_column(pass.column)?, work.input(totals)?);
            let args = ChooseExtremesArgs { known, column, totals, winners, choices, wants_least };
            work.launch(&CHOOSE_EXTREMES, blocks_for(groups), args).map(|()| [winner_buffer, choice_buffer])
        })
    }

    fn finish(
        &self,
        stream: &Stream,
        layout: &Layout,
        aggregates: &[&Aggregate],
        totals: &[Totals],
        groups: u64,
    ) -> Result<Vec<(Column, bool)>> {
        let (flags, columns) = stream.submit(|work| {
            let (columns, (flags, mut span)) =
                (new_results(work, aggregates, groups)?, work.zeroed(aggregates.len() as u64)?);
            for (aggregate, result) in aggregates.iter().zip(&columns) {
                finish_one(work, layout, aggregate, totals, result, span.take(1))?;
            }
            Ok((flags, columns))
        })?;
        let has_overflowed = stream.download_table::<u32>(&flags)?.into_iter().map(|flag| flag != 0);
        Ok(columns.into_iter().zip(has_overflowed).collect())
    }
}

/// A column of unspecified content for each aggregate.
fn new_results(work: &mut Work<'_>, aggregates: &[&Aggregate], groups: u64) -> Result<Vec<Column>> {
    let (fields, bitmap) = (aggregates.iter().map(|aggregate| &aggregate.field), 4 * groups.div_ceil(32));
    let lengths = fields.clone().flat_map(|field| {
        let values = field.data_type().byte_width().map_or(bitmap, |width| groups * width);
        iter::once(values).chain(field.is_nullable().then_some(bitmap))
    });
    let mut buffers = work.allocate_many(&Vec::from_iter(lengths), Content::Unspecified)?.into_iter();
    let mut next = || buffers.next().expect("each has a length");
    fields
        .map(|field| Column::new(field.data_type().clone(), groups, next(), field.is_nullable().then(&mut next)))
        .collect()
}

fn finish_one(
    work: &mut Work<'_>,
    layout: &Layout,
    aggregate: &Aggregate,
    totals: &[Totals],
    result: &Column,
    has_overflowed: Output<u32>,
) -> Result<()> {
    let (data_type, own, finish) = (result.data_type(), &totals[aggregate.accumulator], layout.finish_of(aggregate));
    let is_of_floats = matches!(finish, Finish::FloatSum | Finish::FloatMean);
    let [least, greatest] = ends_as_words(&result_range(data_type));
    let args = FinishArgs {
        totals: work.input(own.words())?,
        bands: if is_of_floats { bands(work, own)? } else { Input::EMPTY },
        divisors: work.optional_input(aggregate.divisor.map(|place| totals[place].words()))?,
        earlier_overflows: work.optional_input(aggregate.earlier_overflows.map(|place| totals[place].words()))?,
        values: result.values().map_or(Ok(Output::EMPTY), |values| work.output(values))?,
        validity: result.validity().map_or(Ok(Output::EMPTY), |validity| work.output(validity))?,
        has_overflowed,
        least,
        greatest,
        groups: result.len(),
        width: data_type.byte_width().unwrap_or(0) as u32,
        storage: Storage::of(data_type),
        rescale: layout.rescale(aggregate),
        words: layout.accumulators[aggregate.accumulator].method.words(),
        finish,
        wraps: aggregate.wraps(),
    };
    work.launch(if is_of_floats { &FINISH_FLOATS } else { &FINISH_EXACT }, blocks_for(result.len()), args)
}

fn bands(work: &mut Work<'_>, totals: &Totals) -> Result<Input<Band>> {
    let bands = totals.bands().map(|(number, words)| Ok(Band { totals: work.input(words)?, number: number.into() }));
    let bands = bands.collect::<Result<Vec<_>>>()?;
    work.table(&bands)
}

/// The blocks that give each of `jobs` a thread.
fn blocks_for(jobs: u64) -> u64 {
    jobs.div_ceil(GROUP_THREADS.into())
}
