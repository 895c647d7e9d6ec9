//! Expressions that have met their schema, and their evaluation over one batch after another.

use std::slice;

use super::Expr;
use super::check::Checker;
use super::evaluate::{Overflows, Rows};
use super::functions::Call;
use super::stages::{Action, Stage, Stages};
use super::typed::{Constant, Operation, Set, Term};
use super::types::Class;
use crate::column::{Parts, numbers};
use crate::compute::rows::field_of;
use crate::compute::{KeyIndex, KeyRows, nested};
use crate::error::error;
use crate::{Batch, Column, DataType, Error, Offsets, Result, Schema, Stream};

/// A guess at a string or a nested value, with the scratch that making it takes.
const STRING_BYTES: u64 = 48;

/// Some expressions, checked and planned together, so that what they share is computed once. It belongs to no device.
pub(crate) struct Bound {
    /// The top-level columns that they read.
    columns: Schema,
    /// For each input, its place among those, and then the places of the struct fields that lead to it.
    paths: Vec<Vec<usize>>,
    types: Vec<DataType>,
    stages: Stages,
    /// For each stage, the slots that nothing needs after it.
    frees: Vec<Vec<usize>>,
}

impl Bound {
    pub fn new(exprs: &[Expr], schema: &Schema) -> Result<Self> {
        let names = Expr::columns_of(exprs);
        let field = |name: &str| schema.find(name).map(|place| schema.fields()[place].clone());
        let columns = Schema::new(schema.roots_of(&names).into_iter().map(field).collect::<Result<Vec<_>>>()?);
        let (inputs, paths) = columns.resolve(names)?;
        let mut checker = Checker::new(&inputs);
        let roots = exprs.iter().map(|expr| checker.check(expr)).collect::<Result<Vec<_>>>()?;
        let stages = Stages::of(&roots, inputs.fields().len())?;
        let types = roots.iter().map(|root| root.data_type.clone()).collect();
        Ok(Self { frees: last_uses(&stages), columns, paths, types, stages })
    }

    /// The type of each expression.
    pub fn types(&self) -> &[DataType] {
        &self.types
    }

    /// Two expressions have the same number here if they are the same.
    pub fn identity(&self, expr: usize) -> usize {
        self.stages.outputs[expr]
    }

    /// About the most bytes that evaluating a row takes.
    pub fn row_bytes(&self) -> f64 {
        let width = |stage: &Stage| match &stage.action {
            Action::Evaluate(evaluation) => evaluation.expr.data_type.byte_width().unwrap_or(1),
            Action::Call(term) => term.data_type.byte_width().unwrap_or(STRING_BYTES),
            Action::Choose(_) | Action::Repeat => STRING_BYTES,
            Action::LookUp(_) => 8,
            Action::Constant(..) => 0,
        };
        self.stages.list.iter().map(width).sum::<u64>() as f64
    }

    /// A column for each expression. A bare column is not copied. It queues all the work before it waits to learn of an
    /// overflow.
    ///
    /// Rows for which the boolean `selection` is not true are not read and cannot overflow. Their results are
    /// unspecified, and the bytes of those that are numbers may never have been written.
    pub fn evaluate(&self, stream: &Stream, batch: &Batch, selection: Option<&Column>) -> Result<Vec<Column>> {
        stream.device().check_alive()?;
        let (mut slots, mut overflows) = (self.first_slots(stream, batch)?, Vec::new());
        for (index, frees) in self.frees.iter().enumerate() {
            overflows.extend(self.run(stream, index, &mut slots, batch.rows(), selection)?.map(|found| (index, found)));
            frees.iter().for_each(|&slot| slots[slot] = None);
        }
        if let Some((stage, row, culprit)) = first_overflow(stream, overflows)? {
            return Err(self.explain(stream, &batch.slice(row..row + 1)?, stage, culprit)?.overflow(row));
        }
        Ok(self.stages.outputs.iter().map(|&slot| slots[slot].clone().expect("an output is kept")).collect())
    }

    fn first_slots(&self, stream: &Stream, batch: &Batch) -> Result<Vec<Option<Column>>> {
        let mut slots = vec![None; self.stages.slot_of(self.stages.list.len())];
        for (slot, path) in slots.iter_mut().zip(&self.paths) {
            let field = &self.columns.fields()[path[0]];
            let (name, wanted, column) = (field.name(), field.data_type(), batch.column(field.name())?);
            if column.data_type() != wanted {
                let found = column.data_type();
                return Err(error!(
                    InvalidArgument,
                    "column {name:?} is {found} in this batch, and {wanted} in the schema"
                ));
            }
            *slot =
                Some(path[1..].iter().try_fold(column.clone(), |records, &place| field_of(stream, &records, place))?);
        }
        Ok(slots)
    }

    /// Fills a stage's slots. Gives its overflows if they are errors.
    fn run(
        &self,
        stream: &Stream,
        index: usize,
        slots: &mut [Option<Column>],
        count: u64,
        selection: Option<&Column>,
    ) -> Result<Option<Overflows>> {
        let (stage, slot) = (&self.stages.list[index], self.stages.slot_of(index));
        let columns = &stage.columns(slots);
        let (values, overflows) = match &stage.action {
            Action::Evaluate(evaluation) => {
                let evaluated = evaluation.run(stream, Rows { count, columns, selection }, evaluation.defers)?;
                (evaluated.values, Some(evaluated.overflows))
            }
            Action::Call(term) => {
                let Operation::Call(function, _, mode) = term.operation else { unreachable!("it was planned as one") };
                let mapped = function.run(&Call { stream, term, mode, columns, rows: count, selection })?;
                (mapped.values, mapped.failures.map(Overflows::Column))
            }
            Action::Choose(result) => (nested::choose(stream, &columns[0], &columns[1..], selection, result)?, None),
            Action::LookUp(set) => {
                let keys = &[nested::repeated(stream, &columns[0], count)?];
                (look_up(stream, set, KeyRows { keys, selection })?, None)
            }
            Action::Constant(data_type, Constant::Null) => (Column::nulls(stream, data_type, 1)?, None),
            Action::Constant(data_type, constant) => (column_of(stream, data_type, slice::from_ref(constant))?, None),
            Action::Repeat => (nested::repeated(stream, &columns[0], count)?, None),
        };
        slots[slot] = Some(values);
        let Some(Overflows::Column(column)) = overflows else { return Ok(overflows) };
        slots[slot + 1] = Some(column);
        Ok(None)
    }

    /// Follows the overflow of a single row back to the part at which it began, which may be in an earlier stage.
    fn explain(&self, stream: &Stream, row: &Batch, mut stage: usize, mut culprit: Term) -> Result<Term> {
        if !matches!(culprit.operation, Operation::Guarded(..)) {
            return Ok(culprit);
        }
        let mut slots = self.first_slots(stream, row)?;
        (0..stage).try_for_each(|earlier| self.run(stream, earlier, &mut slots, 1, None).map(drop))?;
        while let Operation::Guarded(overflows, _) = &culprit.operation {
            let Operation::Column(place) = overflows.operation else { return Err(untraceable()) };
            stage = self.stages.stage_of(self.stages.list[stage].reads[place]);
            let earlier = &self.stages.list[stage];
            let evaluation = match &earlier.action {
                Action::Evaluate(evaluation) => evaluation,
                Action::Call(term) => return Ok(term.clone()),
                _ => return Err(untraceable()),
            };
            let again =
                evaluation.run(stream, Rows { count: 1, columns: &earlier.columns(&slots), selection: None }, false)?;
            culprit = first_overflow(stream, vec![(stage, again.overflows)])?.ok_or_else(untraceable)?.2;
        }
        Ok(culprit)
    }
}

impl Stage {
    fn columns(&self, slots: &[Option<Column>]) -> Vec<Column> {
        self.reads.iter().map(|&slot| slots[slot].clone().expect("a stage follows those that it reads")).collect()
    }
}

fn last_uses(stages: &Stages) -> Vec<Vec<usize>> {
    let mut last = vec![None; stages.slot_of(stages.list.len())];
    for (index, stage) in stages.list.iter().enumerate() {
        stage.reads.iter().for_each(|&slot| last[slot] = Some(index));
    }
    stages.outputs.iter().for_each(|&slot| last[slot] = None);
    let mut frees = vec![Vec::new(); stages.list.len()];
    for (slot, stage) in last.into_iter().enumerate() {
        if let Some(stage) = stage {
            frees[stage].push(slot);
        }
    }
    frees
}

/// The first of some stages that has an overflow, with its row and its part.
fn first_overflow(stream: &Stream, stages: Vec<(usize, Overflows)>) -> Result<Option<(usize, u64, Term)>> {
    for (stage, overflows) in stages {
        if let Some((row, culprit)) = overflows.first(stream)? {
            return Ok(Some((stage, row, culprit)));
        }
    }
    Ok(None)
}

fn untraceable() -> Error {
    error!(Internal, "an overflow has no cause")
}

/// A set is small beside a batch, so it is uploaded each time, and the expression stays free of any device.
fn look_up(stream: &Stream, set: &Set, rows: KeyRows<'_>) -> Result<Column> {
    let data_type = rows.keys[0].data_type();
    let item_type = if Class::of(data_type) == Class::Bytes { &DataType::Binary } else { data_type };
    let items = column_of(stream, item_type, &set.items)?;
    Column::new(DataType::Int32, rows.keys[0].len(), KeyIndex::of_distinct(vec![items]).probe(stream, rows)?, None)
}

/// Some constants that are not null, or a single boolean.
fn column_of(stream: &Stream, data_type: &DataType, items: &[Constant]) -> Result<Column> {
    let (width, mut bytes, mut ends) = (data_type.byte_width().unwrap_or(1) as usize, Vec::<u8>::new(), vec![0u32]);
    for item in items {
        match item {
            Constant::Exact(number) => bytes.extend(&number.to_le_bytes()[..width]),
            Constant::Float(bits) => {
                bytes.extend(&numbers::float_bits(f64::from_bits(*bits), width).to_le_bytes()[..width])
            }
            Constant::Bytes(string) => bytes.extend(string),
            Constant::Null => unreachable!("there are none"),
        }
        ends.push(
            i32::try_from(bytes.len()).map_err(|_| error!(InvalidArgument, "the constants have over 2 GiB"))? as u32
        );
    }
    let offsets = data_type.has_offsets().then(|| stream.upload_table(&ends)).transpose()?.map(Offsets::Narrow);
    let parts = Parts { offsets, values: Some(stream.upload_table(&bytes)?), ..Parts::default() };
    Column::from_parts(data_type.clone(), items.len() as u64, parts)
}
