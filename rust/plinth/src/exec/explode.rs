//! The operator that gives a row for each element of a list, or each entry of a map.

use std::ops::Range;
use std::sync::Arc;

use super::chain::in_turn;
use super::input::Inputs;
use super::plan::{Node, Operator, Plan};
use super::sheet::Sheet;
use super::task::{Parked, Task};
use crate::compute::keys::Key;
use crate::compute::map::{Mapping, NestedOp, Op, constant};
use crate::compute::{nested, rows, sort};
use crate::error::error;
use crate::{Batch, DataType, ErrorKind, Field, Reduction, Result, Schema, Stream};

/// What placing one element takes.
const SCRATCH_BYTES: f64 = 64.0;

impl Plan {
    /// The other columns, and then each `element` of the last with its `position`, which counts from 0. If it
    /// `keeps_empty`, a row that has none gives one with nulls.
    pub(super) fn explode(&self, keeps_empty: bool) -> Result<Self> {
        let (lists, others) =
            self.schema().fields().split_last().map(|(last, others)| (last.data_type(), others)).unzip();
        let (Some(DataType::List(element) | DataType::Map(element)), Some(others)) = (lists, others) else {
            return Err(error!(InvalidArgument, "only a last column of lists or maps can be exploded"));
        };
        let added =
            [Field::new("position", DataType::Int32, true), Field::new("element", element.data_type().clone(), true)];
        let schema = Schema::new([others, &added].concat());
        Ok(Self::new(schema.clone(), Explode { keeps_empty, schema }, vec![self.clone()]))
    }
}

#[derive(Clone)]
struct Explode {
    keeps_empty: bool,
    schema: Schema,
}

impl Node for Explode {
    fn start(&self, task: &Arc<Task>, mut children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        let (node, task, keeps_empty) = (self.clone(), task.clone(), self.keeps_empty);
        let mut placed =
            task.map(children.remove(0), |_| SCRATCH_BYTES, move |stream, batch| place(stream, batch, keeps_empty));
        Ok(in_turn(move || placed()?.map(|batch| node.clone().of_batch(task.clone(), batch)).transpose()))
    }
}

/// Adds three columns: the row of each list's first element, and where its rows start and end among the results.
fn place(stream: &Stream, batch: &Batch, keeps_empty: bool) -> Result<Batch> {
    let arguments = [batch.columns()[batch.columns().len() - 1].clone(), constant(stream, 0)?];
    let of_lists = |op| Mapping::new(Op::Nested(op), &arguments, batch.rows(), &DataType::Int64).values(stream);
    let sizes = Sheet::new(stream, "size", &of_lists(NestedOp::Size)?);
    let counts = sizes.compute(if keeps_empty { "greatest(size, 1)" } else { "greatest(size, 0)" })?;
    let ends = stream.inclusive_scan(&counts, Reduction::Sum)?;
    let starts = Sheet::new(stream, "until", &ends).with("count", &counts).compute("until - count")?;
    batch.beside(&Batch::from_columns([("", of_lists(NestedOp::RowFromZero)?), ("", starts), ("", ends)])?)
}

impl Explode {
    fn of_batch(self, task: Arc<Task>, placed: Batch) -> Result<Operator> {
        let ends = placed.columns()[placed.columns().len() - 1].slice(placed.rows() - 1..placed.rows())?;
        let total = task.stream.download_table::<u64>(&rows::list_of(&ends))?[0];
        let lists = &placed.columns()[self.schema.fields().len() - 2];
        let row_bytes = placed.row_bytes() - lists.row_bytes() + lists.children()[0].row_bytes() + SCRATCH_BYTES;
        let (placed, mut left) = (task.park(placed), 0..total);
        Ok(Box::new(move || (!left.is_empty()).then(|| self.next(&task, &placed, &mut left, row_bytes)).transpose()))
    }

    /// Takes off as many of the results as one step can make.
    fn next(&self, task: &Task, placed: &Parked, left: &mut Range<u64>, row_bytes: f64) -> Result<Batch> {
        let mut count =
            (((task.share() / 4) as f64 / row_bytes) as u64).clamp(1, rows::MOST_ROWS.min(left.end - left.start));
        loop {
            let make = |stream: &Stream| self.results(stream, &placed.lock(stream)?, left.start, count);
            match task.step((count as f64 * row_bytes) as u64, &[placed.handle()], make) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory && count > 1 => count /= 2,
                outcome => return outcome.inspect(|_| left.start += count),
            }
        }
    }

    fn results(&self, stream: &Stream, placed: &Batch, first: u64, count: u64) -> Result<Batch> {
        let [others @ .., lists, firsts, starts, ends] = placed.columns() else { unreachable!("they were placed") };
        let numbers =
            Sheet::new(stream, "row", &nested::row_numbers(stream, count)?).compute(&format!("row + {first}"))?;
        let owners = sort::count_before(
            stream,
            vec![Key::ascending(ends.clone())],
            vec![Key::ascending(numbers.clone())],
            true,
        )?;
        let own = stream.take_rows(&[firsts.clone(), starts.clone()], &owners, false)?;
        let sheet = Sheet::new(stream, "row", &numbers).with("first", &own[0]).with("start", &own[1]);
        let positions = sheet.compute("if(first is null, null, wrapping_cast(row - start as int))")?;
        let elements = stream.gather(&lists.children()[0], &sheet.compute("first + row - start")?)?;
        let columns = [stream.take_rows(others, &owners, false)?, vec![positions, elements]].concat();
        Batch::new(self.schema.clone(), count, columns)
    }
}
