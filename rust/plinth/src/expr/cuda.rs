//! Evaluates an expression by the kernels of `kernels/expr/evaluate.cu`.

use super::abi::{EXPR_STEP_BITS, EXPR_THREADS, EXPR_TILE_ROWS, ExprArgs, ExprColumn, ExprStatus, ExprStorage};
use super::compile::compile;
use super::program::{Program, Source};
use super::typed::Typed;
use crate::column::Inputs;
use crate::device::{Input, Output, Work, kernels};
use crate::error::error;
use crate::{Batch, Buffer, Column, Result, Stream};

kernels! {
    EXPR = "expr/evaluate" {
        EVALUATE: ExprArgs = "evaluate", EXPR_THREADS;
        EVALUATE_PLAIN: ExprArgs = "evaluate_plain", EXPR_THREADS;
        EVALUATE_WIDE: ExprArgs = "evaluate_wide", EXPR_THREADS;
    }
}

const NO_COLUMN: ExprColumn = ExprColumn {
    storage: ExprStorage::Unread,
    first_row: 0,
    values: Input::EMPTY,
    validity: Input::EMPTY,
    narrow_offsets: Input::EMPTY,
    wide_offsets: Input::EMPTY,
    width: 0,
};

pub(super) fn evaluate(stream: &Stream, batch: &Batch, expr: &Typed, selection: Option<&Column>) -> Result<Column> {
    let program = compile(expr, batch)?;
    let (result, status) = stream.submit(|work| launch(work, batch, expr, &program, selection))?;
    if program.risks.is_empty() {
        return Ok(result);
    }
    let first = match stream.download_table::<ExprStatus>(&status)?[0].overflow {
        0 => return Ok(result),
        complement => !complement,
    };
    let (row, step) = (first >> EXPR_STEP_BITS, (first % (1 << EXPR_STEP_BITS)) as usize);
    let culprit = program.risks.iter().find(|(risky, _)| *risky == step);
    Err(culprit.map_or_else(|| error!(Internal, "step {step} cannot overflow"), |(_, culprit)| culprit.overflow(row)))
}

/// Queues the work, and gives the result and the buffer of its `ExprStatus`.
fn launch(
    work: &mut Work<'_>,
    batch: &Batch,
    expr: &Typed,
    program: &Program<'_>,
    selection: Option<&Column>,
) -> Result<(Column, Buffer)> {
    let (rows, is_nullable, may_be_wide) = (batch.rows(), expr.is_nullable(batch), program.may_be_wide());
    let (tiles, bitmap_words) = (rows.div_ceil(EXPR_TILE_ROWS.into()), rows.div_ceil(32));
    let bytes = expr.data_type.byte_width().map_or(4 * bitmap_words, |width| width.saturating_mul(rows));
    let (values, values_span) = work.array(bytes)?;
    let (validity, validity_span) = work.array(if is_nullable { bitmap_words } else { 0 })?;
    let (status, status_span) = work.zeroed(may_be_wide.into())?;
    let columns = describe_sources(work, batch, &program.sources)?;
    let args = ExprArgs {
        steps: work.table(&program.steps)?,
        columns: work.table(&columns)?,
        selection: selection.map_or(Ok(NO_COLUMN), |selection| describe(work, selection, ExprStorage::Bits))?,
        rows,
        storage: ExprStorage::of(&expr.data_type),
        values: values_span,
        validity: validity_span,
        wide_tiles: if may_be_wide { work.array(tiles)?.1 } else { Output::EMPTY },
        status: status_span,
    };
    work.launch_warps(if program.is_plain() { &EVALUATE_PLAIN } else { &EVALUATE }, tiles, args)?;
    if may_be_wide {
        work.launch(&EVALUATE_WIDE, tiles.min(work.resident_blocks(&EVALUATE_WIDE)?), args)?;
    }
    Ok((Column::new(expr.data_type.clone(), rows, values, is_nullable.then_some(validity))?, status))
}

/// All the constant strings are uploaded together.
fn describe_sources(work: &mut Work<'_>, batch: &Batch, sources: &[Source<'_>]) -> Result<Vec<ExprColumn>> {
    let strings =
        sources.iter().filter_map(|source| if let Source::String(bytes) = source { Some(*bytes) } else { None });
    let (strings, mut end) = (work.table(&strings.collect::<Vec<_>>().concat())?, 0);
    let columns = sources.iter().map(|source| match *source {
        Source::Column(index, storage) => describe(work, &batch.columns()[index], storage),
        Source::String(bytes) => {
            end += bytes.len() as u64;
            let values = strings.slice(end - bytes.len() as u64..end);
            Ok(ExprColumn { storage: ExprStorage::OneString, values, ..NO_COLUMN })
        }
    });
    columns.collect()
}

fn describe(work: &mut Work<'_>, column: &Column, storage: ExprStorage) -> Result<ExprColumn> {
    let Inputs { values, validity, narrow_offsets, wide_offsets } = column.inputs(work)?;
    Ok(ExprColumn {
        storage,
        first_row: column.offset(),
        values,
        validity,
        narrow_offsets,
        wide_offsets,
        width: column.data_type().byte_width().unwrap_or(0),
    })
}
