//! Groups' totals by the kernels of `kernels/compute/group/`.

use super::abi::{
    ACCUMULATE_THREADS, AccumulateArgs, Band, ChooseExtremesArgs, Finish, FinishArgs, GROUP_THREADS, MergeTotalsArgs,
    USUAL_BAND,
};
use super::layout::{Aggregate, Layout, Method};
use super::totals::{BackEnd, Grouped, Pass, Totals};
use crate::column::Storage;
use crate::column::numbers::ends_as_words;
use crate::compute::reduce::result_range;
use crate::device::{Input, Output, Work, kernels};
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
            let (flags, mut span) = work.zeroed(aggregates.len() as u64)?;
            let columns =
                aggregates.iter().map(|aggregate| finish_one(work, layout, aggregate, totals, groups, span.take(1)));
            Ok((flags, columns.collect::<Result<Vec<_>>>()?))
        })?;
        Ok(columns
            .into_iter()
            .zip(stream.download_table::<u32>(&flags)?)
            .map(|(column, flag)| (column, flag != 0))
            .collect())
    }
}

fn finish_one(
    work: &mut Work<'_>,
    layout: &Layout,
    aggregate: &Aggregate,
    totals: &[Totals],
    groups: u64,
    has_overflowed: Output<u32>,
) -> Result<Column> {
    let (data_type, own, finish) =
        (aggregate.field.data_type(), &totals[aggregate.accumulator], layout.finish_of(aggregate));
    let (width, bitmap_words) = (data_type.byte_width().unwrap_or(0), groups.div_ceil(32));
    let (value_buffer, values) = work.array(if width == 0 { 4 * bitmap_words } else { groups * width })?;
    let (validity_buffer, validity) =
        aggregate.field.is_nullable().then(|| work.array(bitmap_words)).transpose()?.unzip();
    let is_of_floats = matches!(finish, Finish::FloatSum | Finish::FloatMean);
    let [least, greatest] = ends_as_words(&result_range(data_type));
    let args = FinishArgs {
        totals: work.input(own.words())?,
        bands: if is_of_floats { bands(work, own)? } else { Input::EMPTY },
        divisors: work.optional_input(aggregate.divisor.map(|place| totals[place].words()))?,
        earlier_overflows: work.optional_input(aggregate.earlier_overflows.map(|place| totals[place].words()))?,
        values,
        validity: validity.unwrap_or(Output::EMPTY),
        has_overflowed,
        least,
        greatest,
        groups,
        width: width as u32,
        storage: Storage::of(data_type),
        rescale: layout.rescale(aggregate),
        words: layout.accumulators[aggregate.accumulator].method.words(),
        finish,
        wraps: aggregate.wraps(),
    };
    work.launch(if is_of_floats { &FINISH_FLOATS } else { &FINISH_EXACT }, blocks_for(groups), args)?;
    Column::new(data_type.clone(), groups, value_buffer, validity_buffer)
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
