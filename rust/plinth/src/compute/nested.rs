//! Making nested values, and taking them apart. These are written once, over gathers and the functions of rows.

use std::slice;

use super::keys::Key;
use super::map::{Mapping, NestedOp, Op, TextOp, constant};
use super::{rows, sort};
use crate::column::Parts;
use crate::{Column, DataType, Offsets, Result, Stream};

/// `count` copies of a column's one row. A column that has that many is left as it is.
pub(crate) fn repeated(stream: &Stream, column: &Column, count: u64) -> Result<Column> {
    if column.len() == count {
        return Ok(column.clone());
    } else if *column.data_type() == DataType::Null {
        return Column::from_parts(DataType::Null, count, Parts::default());
    }
    rows::take(stream, column, &stream.zeroed(count.saturating_mul(4))?)
}

/// The int64s from 0.
pub(crate) fn row_numbers(stream: &Stream, count: u64) -> Result<Column> {
    Mapping::new(Op::Nested(NestedOp::RowNumber), &[], count, &DataType::Int64).values(stream)
}

/// In each selected row, the value of the branch at the place that `choices` has. A branch may have one row for all.
pub(crate) fn choose(
    stream: &Stream,
    choices: &Column,
    branches: &[Column],
    selection: Option<&Column>,
    result: &DataType,
) -> Result<Column> {
    let (count, arguments) = (choices.len(), [slice::from_ref(choices), branches].concat());
    if result.children().is_empty() {
        return Mapping { selection, ..Mapping::new(Op::Text(TextOp::Choose), &arguments, count, result) }
            .values(stream);
    }
    let rows = Mapping::new(Op::Nested(NestedOp::ChosenRow), &arguments[..1], count, &DataType::Int64);
    stream.gather(&end_to_end(stream, branches, count, result)?, &Mapping { selection, ..rows }.values(stream)?)
}

fn end_to_end(stream: &Stream, columns: &[Column], count: u64, data_type: &DataType) -> Result<Column> {
    let whole = columns.iter().map(|column| repeated(stream, &column.relabelled(data_type), count));
    stream.concat(&whole.collect::<Result<Vec<_>>>()?)
}

/// `count` lists, each with its row of every one of some columns.
pub(crate) fn lists_of(stream: &Stream, columns: &[Column], count: u64, result: &DataType) -> Result<Column> {
    let (each, element) = (columns.len() as u64, result.children()[0].data_type());
    rows::check_count(each.saturating_mul(count), "put in lists")?;
    let elements = match columns {
        [] => Column::nulls(stream, element, 0)?,
        [only] => repeated(stream, &only.relabelled(element), count)?,
        _ => {
            let arguments = [constant(stream, each)?];
            let order = Mapping::new(Op::Nested(NestedOp::Interleaved), &arguments, each * count, &DataType::UInt32);
            let order = rows::list_of(&order.values(stream)?);
            rows::take(stream, &end_to_end(stream, columns, count, element)?, &order)?
        }
    };
    let offsets = Some(Offsets::Narrow(rows::sequence(stream, count + 1, 0, each)?));
    Column::from_parts(result.clone(), count, Parts { offsets, children: vec![elements], ..Parts::default() })
}

/// A copy of some lists that has no other elements than theirs, in order, and a `u32` for each: the row of its list.
pub(crate) fn with_owners(stream: &Stream, lists: &Column) -> Result<(Column, Column)> {
    let lists = rows::take(stream, lists, &rows::sequence(stream, lists.len(), 0, 1)?)?;
    let (count, offsets) = (lists.contents_len(), lists.offsets().expect("lists have offsets").buffer());
    rows::check_count(count, "take from lists")?;
    let ends = Column::new(DataType::UInt32, lists.len() + 1, offsets.clone(), None)?.slice(1..lists.len() + 1)?;
    let owners = sort::count_before(
        stream,
        vec![Key::ascending(ends)],
        vec![Key::ascending(rows::counting(stream, count)?)],
        true,
    )?;
    Ok((lists, rows::as_column(owners)?))
}

/// `count` lists of some elements, given the row of each one's list, in order.
pub(crate) fn lists_by_owner(
    stream: &Stream,
    elements: Column,
    owners: Column,
    count: u64,
    result: &DataType,
) -> Result<Column> {
    let lists = vec![Key::ascending(rows::counting(stream, count + 1)?)];
    let offsets = Some(Offsets::Narrow(sort::count_before(stream, vec![Key::ascending(owners)], lists, false)?));
    Column::from_parts(result.clone(), count, Parts { offsets, children: vec![elements], ..Parts::default() })
}

/// The same lists, each in order. Nulls are least.
pub(crate) fn sort_lists(stream: &Stream, lists: &Column, is_descending: bool) -> Result<Column> {
    let (lists, owners) = with_owners(stream, lists)?;
    let values = Key { column: lists.children()[0].clone(), is_descending, has_nulls_first: !is_descending };
    let order = sort::first_rows(stream, vec![Key::ascending(owners), values], u64::MAX)?;
    lists.with_elements(rows::take(stream, &lists.children()[0], &order)?)
}
