//! What the groups keep of their values, and the results that are made of it.

use super::columns::{Shape, blocks_for, contest, view};
use crate::column::numbers::ends_as_words;
use crate::compute::group::Rows;
use crate::compute::group::abi::{
    ACCUMULATE_THREADS, AccumulateArgs, GROUP_THREADS, GroupFinish, GroupFinishArgs, GroupStorage,
};
use crate::compute::group::plan::{Accumulator, Aggregate, Operation, Plan, storage_of};
use crate::compute::reduce::result_range;
use crate::device::{Kernel, Output, Work, kernels};
use crate::{Buffer, Column, DataType, Reduction, Result, Stream};

kernels! {
    GROUP_ACCUMULATE = "compute/group/accumulate" {
        COUNT: AccumulateArgs = "group_count", ACCUMULATE_THREADS;
        SUM_INTEGERS: AccumulateArgs = "group_sum_integers", ACCUMULATE_THREADS;
        SUM_I128: AccumulateArgs = "group_sum_i128", ACCUMULATE_THREADS;
        SUM_I256: AccumulateArgs = "group_sum_i256", ACCUMULATE_THREADS;
        SUM_FLOATS: AccumulateArgs = "group_sum_floats", ACCUMULATE_THREADS;
        NUMBER_EXTREME: AccumulateArgs = "group_number_extreme", ACCUMULATE_THREADS;
        ROW_OF_EXTREME: AccumulateArgs = "group_row_of_extreme", ACCUMULATE_THREADS;
    }
    GROUP_FINISH = "compute/group/finish" {
        FINISH: GroupFinishArgs = "group_finish", GROUP_THREADS;
    }
}

/// A block with fewer rows than this costs more to commit than it saves.
const ROWS_PER_BLOCK: u64 = 4096;

/// Rows whose groups have been found.
pub struct Grouped<'a> {
    pub rows: &'a Rows,
    /// Each row's group. There are none where there are no keys.
    pub groups: Option<&'a Buffer>,
    pub group_count: u32,
}

#[derive(Clone)]
pub enum Totals {
    /// Some words for each group, as `AccumulateArgs::totals` describes them.
    Words(Buffer),
    /// The extremes of values that do not fit a word.
    Extremes(Column),
}

impl Totals {
    pub fn new(stream: &Stream, accumulator: Accumulator, input: &DataType, groups: u32) -> Result<Self> {
        let method = Method::of(accumulator.operation, input);
        match std::ptr::eq(method.kernel, &ROW_OF_EXTREME) {
            true => Column::nulls(stream, input, groups.into()).map(Self::Extremes),
            false => method.zeroed(stream, groups).map(Self::Words),
        }
    }

    /// The totals of these and some more rows.
    pub fn with(&self, stream: &Stream, accumulator: Accumulator, grouped: &Grouped<'_>) -> Result<Self> {
        if grouped.group_count == 0 {
            return Ok(self.clone());
        }
        let column = accumulator.values.map(|values| &grouped.rows.values[values]);
        let method = Method::of(accumulator.operation, column.map_or(&DataType::Null, Column::data_type));
        let totals = method.zeroed(stream, grouped.group_count)?;
        if let Self::Words(known) = self {
            stream.copy(known, &totals.slice(0..known.len())?)?;
        }
        stream.submit(|work| method.accumulate(work, column, grouped, &totals))?;
        match (self, column) {
            (Self::Extremes(known), Some(batch)) => {
                contest(stream, known, batch, &totals, method.wants_least).map(Self::Extremes)
            }
            _ => Ok(Self::Words(totals)),
        }
    }
}

/// How an operation is done on one type.
struct Method {
    kernel: &'static Kernel<AccumulateArgs>,
    /// Those of one group, the count included.
    words: u32,
    wants_least: bool,
}

impl Method {
    fn of(operation: Operation, input: &DataType) -> Self {
        let (kernel, words) = match (operation, storage_of(input)) {
            (Operation::Count, _) => (&COUNT, 1),
            (Operation::Sum, GroupStorage::Float) => (&SUM_FLOATS, 2),
            (Operation::Sum, GroupStorage::Wide) if input.byte_width() == Some(16) => (&SUM_I128, 4),
            (Operation::Sum, GroupStorage::Wide) => (&SUM_I256, 6),
            (Operation::Sum, _) => (&SUM_INTEGERS, 3),
            (_, GroupStorage::Null | GroupStorage::Wide | GroupStorage::Strings) => (&ROW_OF_EXTREME, 2),
            _ => (&NUMBER_EXTREME, 2),
        };
        Self { kernel, words, wants_least: operation == Operation::Least }
    }

    fn zeroed(&self, stream: &Stream, groups: u32) -> Result<Buffer> {
        stream.zeroed(u64::from(groups) * u64::from(self.words) * size_of::<u64>() as u64)
    }

    fn accumulate(
        &self,
        work: &mut Work<'_>,
        column: Option<&Column>,
        grouped: &Grouped<'_>,
        totals: &Buffer,
    ) -> Result<()> {
        let args = AccumulateArgs {
            column: view(work, column)?,
            groups: work.optional_input(grouped.groups)?,
            selection: view(work, grouped.rows.selection.as_ref())?,
            rows: grouped.rows.count,
            totals: work.output(totals)?,
            words: self.words,
            group_count: grouped.group_count,
            wants_least: self.wants_least,
        };
        work.launch(self.kernel, args.rows.div_ceil(ROWS_PER_BLOCK).min(work.resident_blocks(self.kernel)?), args)
    }
}

/// The columns of a plan's aggregates. Waits to learn whether any has overflowed.
pub fn finish(stream: &Stream, plan: &Plan, totals: &[Totals], groups: u32) -> Result<Vec<Column>> {
    let (flags, columns) = stream.submit(|work| {
        let (flags, span) = work.zeroed(plan.aggregates.len() as u64)?;
        let columns = plan.aggregates.iter().zip(0..).map(|(aggregate, index)| match &totals[aggregate.accumulator] {
            Totals::Extremes(column) => Ok(column.clone()),
            Totals::Words(words) => {
                finish_one(work, plan, aggregate, words, groups.into(), span.slice(index..index + 1))
            }
        });
        Ok((flags, columns.collect::<Result<_>>()?))
    })?;
    let overflowed = stream.download_table::<u32>(&flags)?.iter().position(|flag| *flag != 0);
    overflowed.map_or(Ok(columns), |index| Err(plan.aggregates[index].overflow()))
}

fn finish_one(
    work: &mut Work<'_>,
    plan: &Plan,
    aggregate: &Aggregate,
    totals: &Buffer,
    rows: u64,
    has_overflowed: Output<u32>,
) -> Result<Column> {
    let accumulator = plan.accumulators[aggregate.accumulator];
    let (input, field) = (plan.input_type(accumulator), &aggregate.field);
    let shape = Shape { data_type: field.data_type(), rows, has_nulls: field.is_nullable(), strings: None };
    let (column, output) = shape.allocate(work)?;
    let [least, greatest] = ends_as_words(&result_range(field.data_type()));
    let args = GroupFinishArgs {
        totals: work.input(totals)?,
        output,
        has_overflowed,
        least,
        greatest,
        rescale: plan.rescale(aggregate),
        words: Method::of(accumulator.operation, input).words,
        finish: finish_for(aggregate.reduction, input),
    };
    work.launch(&FINISH, blocks_for(rows), args).map(|()| column)
}

fn finish_for(reduction: Reduction, input: &DataType) -> GroupFinish {
    let is_float = input.is_float();
    match reduction {
        Reduction::Min => GroupFinish::Least,
        Reduction::Max => GroupFinish::Greatest,
        Reduction::Sum if is_float => GroupFinish::FloatSum,
        Reduction::Sum => GroupFinish::ExactSum,
        Reduction::Mean if is_float => GroupFinish::FloatMean,
        Reduction::Mean if matches!(input, DataType::Decimal { .. }) => GroupFinish::DecimalMean,
        Reduction::Mean => GroupFinish::IntegerMean,
        _ => GroupFinish::Count,
    }
}
