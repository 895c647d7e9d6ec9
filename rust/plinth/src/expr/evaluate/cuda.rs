//! Evaluates one stage by the kernels of `kernels/expr/evaluate.cu`.

use std::sync::Arc;

use parking_lot::Mutex;

use super::compile::compile;
use super::program::{Program, Source};
use super::{Evaluated, Overflows, Rows};
use crate::column::{ColumnView, Storage};
use crate::device::{Input, Output, Work, kernels};
use crate::error::error;
use crate::expr::abi::{EXPR_STEP_BITS, EXPR_THREADS, EXPR_TILE_ROWS, ExprArgs, ExprStatus};
use crate::expr::typed::Term;
use crate::{Buffer, Column, DataType, Result, Stream};

kernels! {
    EXPR = "expr/evaluate" {
        EVALUATE: ExprArgs = "evaluate", EXPR_THREADS;
        EVALUATE_PLAIN: ExprArgs = "evaluate_plain", EXPR_THREADS;
        EVALUATE_WIDE: ExprArgs = "evaluate_wide", EXPR_THREADS;
    }
}

/// A stage's program, with which of its columns had nulls. It is compiled again only when that changes.
#[derive(Default)]
pub(super) struct ProgramCache(Mutex<Option<(Vec<bool>, Arc<Program>)>>);

impl ProgramCache {
    fn get(&self, expr: &Term, has_nulls: Vec<bool>) -> Result<Arc<Program>> {
        let mut last = self.0.lock();
        if let Some((_, program)) = last.as_ref().filter(|(known, _)| *known == has_nulls) {
            return Ok(program.clone());
        }
        let program = Arc::new(compile(expr, &has_nulls)?);
        Ok(last.insert((has_nulls, program)).1.clone())
    }
}

pub(super) fn evaluate(
    stream: &Stream,
    expr: &Term,
    programs: &ProgramCache,
    rows: Rows<'_>,
    defers: bool,
) -> Result<Evaluated> {
    let program = programs.get(expr, rows.has_nulls())?;
    stream.submit(|work| {
        let (may_be_wide, words) = (program.may_be_wide(), rows.count.div_ceil(32));
        let (values, values_span) =
            work.array(expr.data_type.byte_width().map_or(4 * words, |width| width.saturating_mul(rows.count)))?;
        let (validity, validity_span) = work.array(if program.is_nullable { words } else { 0 })?;
        let (marks, overflows) = work.zeroed(if defers { words } else { 0 })?;
        let ((buffer, status), tiles) = (work.zeroed(may_be_wide.into())?, rows.count.div_ceil(EXPR_TILE_ROWS.into()));
        let args = ExprArgs {
            steps: work.table(&program.steps)?,
            columns: views(work, &program, rows.columns)?,
            selection: work.optional_column(rows.selection)?,
            rows: rows.count,
            storage: Storage::of(&expr.data_type),
            values: values_span,
            validity: validity_span,
            overflows,
            wide_tiles: if may_be_wide { work.array(tiles)?.1 } else { Output::EMPTY },
            status,
        };
        work.launch_warps(if program.is_plain() { &EVALUATE_PLAIN } else { &EVALUATE }, tiles, args)?;
        if may_be_wide {
            work.launch(&EVALUATE_WIDE, tiles.min(work.resident_blocks(&EVALUATE_WIDE)?), args)?;
        }
        let values = Column::new(expr.data_type.clone(), rows.count, values, program.is_nullable.then_some(validity))?;
        let overflows = match defers {
            true => Overflows::Column(Column::new(DataType::Boolean, rows.count, marks, None)?),
            false if program.raising_steps.is_empty() => Overflows::First(None),
            false => Overflows::Queued(buffer, program),
        };
        Ok(Evaluated { values, overflows })
    })
}

/// Waits for a program's first overflow, if it has one: its row, and the part at which it was.
pub(super) fn first_overflow(stream: &Stream, status: &Buffer, program: &Program) -> Result<Option<(u64, Term)>> {
    let first = match stream.download_table::<ExprStatus>(status)?[0].overflow {
        0 => return Ok(None),
        complement => !complement,
    };
    let (row, step) = (first >> EXPR_STEP_BITS, (first % (1 << EXPR_STEP_BITS)) as usize);
    let culprit = program.raising_steps.iter().find(|(raising, _)| *raising == step);
    culprit
        .map(|(_, culprit)| Some((row, culprit.clone())))
        .ok_or_else(|| error!(Internal, "step {step} cannot overflow"))
}

/// The table of a program's sources.
fn views(work: &mut Work<'_>, program: &Program, columns: &[Column]) -> Result<Input<ColumnView>> {
    let strings = work.table(&program.strings)?;
    let views = program.sources.iter().map(|source| match source {
        Source::Column(index, storage) => Ok(ColumnView { storage: *storage, ..work.column(&columns[*index])? }),
        Source::String(bytes) => {
            Ok(ColumnView { storage: Storage::OneString, values: strings.slice(bytes.clone()), ..ColumnView::ABSENT })
        }
    });
    let views = views.collect::<Result<Vec<_>>>()?;
    work.table(&views)
}
