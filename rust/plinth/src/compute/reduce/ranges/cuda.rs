//! Ranges reduced by the kernels of `kernels/compute/reduce/ranges.cu`.

use std::iter::successors;

use super::super::abi::{FOLD_FAN, FOLD_THREADS, FoldNode, FoldOperation, FoldPass, FoldResults, RangeArgs, SCAN_ROWS};
use super::super::cuda::folding_kernel;
use super::super::types::{Kind, MeanOfDecimals, result_range, unit_of};
use super::{Job, Ranges};
use crate::column::numbers::ends_as_words;
use crate::column::{ColumnView, Parts};
use crate::device::{Input, Work, kernels};
use crate::{Buffer, Reduction, Result, Stream};

kernels! {
    RANGES = "compute/reduce/ranges" {
        RANGES_64: RangeArgs = "reduce_ranges_64", FOLD_THREADS;
        RANGES_128: RangeArgs = "reduce_ranges_128", FOLD_THREADS;
        RANGES_256: RangeArgs = "reduce_ranges_256", FOLD_THREADS;
        RANGES_FLOATS: RangeArgs = "reduce_ranges_floats", FOLD_THREADS;
        RANGES_STRINGS: RangeArgs = "reduce_ranges_strings", FOLD_THREADS;
    }
}

pub(super) fn reduce(stream: &Stream, job: &Job<'_>) -> Result<Parts> {
    let (parts, overflow) = stream.submit(|work| {
        let (results, parts, overflow) = allocate_results(work, job)?;
        launch(work, job, results).map(|()| (parts, overflow))
    })?;
    if !job.raises() {
        return Ok(parts);
    }
    match stream.download_table::<u64>(&overflow)?[0] {
        0 => Ok(parts),
        complement => Err(job.overflow(!complement)),
    }
}

/// The results as kernels see them, their buffers, and the buffer that tells of an overflow.
fn allocate_results(work: &mut Work<'_>, job: &Job<'_>) -> Result<(FoldResults, Parts, Buffer)> {
    let (count, width) = (job.len(), job.data_type.byte_width().unwrap_or(0));
    let words = count.div_ceil(u32::BITS.into());
    let (values_buffer, values) = work.array(if width == 0 { 4 * words } else { count.saturating_mul(width) })?;
    let (validity_buffer, validity) = work.array(words)?;
    let (overflow_buffer, overflow) = work.zeroed(1)?;
    let [least, greatest] = ends_as_words(&result_range(&job.data_type));
    let mean = MeanOfDecimals::of(job.values.data_type());
    let operation = match job.reduction {
        Reduction::Count => FoldOperation::Count,
        Reduction::Any => FoldOperation::Any,
        Reduction::All => FoldOperation::All,
        Reduction::Min | Reduction::Max | Reduction::Product | Reduction::SumOfSquares => FoldOperation::Value,
        Reduction::MinPosition | Reduction::MaxPosition => FoldOperation::Position,
        Reduction::Sum => FoldOperation::Sum,
        Reduction::Mean if mean.is_some() => FoldOperation::DecimalMean,
        Reduction::Mean => FoldOperation::Mean,
        Reduction::SampleVariance | Reduction::PopulationVariance => FoldOperation::Variance,
        Reduction::SampleStdDev | Reduction::PopulationStdDev => FoldOperation::StdDev,
    };
    let mean_factor = mean.map_or(1, |mean| mean.factor);
    let is_sample = matches!(job.reduction, Reduction::SampleVariance | Reduction::SampleStdDev);
    Ok((
        FoldResults { values, validity, overflow, count, width, least, greatest, operation, mean_factor, is_sample },
        Parts { values: Some(values_buffer), validity: Some(validity_buffer), ..Parts::default() },
        overflow_buffer,
    ))
}

fn launch(work: &mut Work<'_>, job: &Job<'_>, results: FoldResults) -> Result<()> {
    let kernels = [&RANGES_64, &RANGES_128, &RANGES_256, &RANGES_FLOATS, &RANGES_STRINGS];
    let kernel = folding_kernel(Kind::of(job.values.data_type()), kernels);
    let (column, unit) = (work.column(job.values)?, unit_of(job.values.data_type()));
    let (no_lists, scan_warps) = (ColumnView::ABSENT, job.len().div_ceil(SCAN_ROWS));
    let (pass, lists, warps) = match job.ranges {
        Ranges::Lists(lists) => (FoldPass::Lists, work.column(lists)?, lists.len().div_ceil(u32::BITS.into())),
        Ranges::Frames(_) => (FoldPass::Lists, no_lists, job.len().div_ceil(u32::BITS.into())),
        Ranges::Prefixes { is_inclusive: true } => (FoldPass::InclusiveScan, no_lists, scan_warps),
        Ranges::Prefixes { is_inclusive: false } => (FoldPass::ExclusiveScan, no_lists, scan_warps),
    };
    if warps == 0 {
        return Ok(());
    }
    let levels =
        successors(Some(column.rows / FOLD_FAN), |nodes| Some(nodes / FOLD_FAN)).take_while(|nodes| *nodes > 0);
    let (_, nodes) = work.array::<FoldNode>(levels.clone().sum())?;
    let (starts, ends) = match job.ranges {
        Ranges::Frames([starts, ends]) => (work.input(starts)?, work.input(ends)?),
        _ => (Input::EMPTY, Input::EMPTY),
    };
    let args =
        RangeArgs { column, unit, lists, starts, ends, nodes, results, pass, level: 0, wanted: job.wanted.flags };
    for (level, nodes) in (1..).zip(levels) {
        work.launch_warps(kernel, nodes, RangeArgs { pass: FoldPass::Tree, level, ..args })?;
    }
    work.launch_warps(kernel, warps, args)
}
