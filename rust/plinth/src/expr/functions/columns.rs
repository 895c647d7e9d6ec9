//! The functions that are made of primitives on whole columns.

use crate::column::Parts;
use crate::compute::map::{Mapped, Mapping, NestedOp, Op, TimeOp};
use crate::compute::{encodings, hash, nested, rows};
use crate::expr::typed::Term;
use crate::{Column, DataType, Overflow, Reduction, Result, Stream};

/// One call of a function on some rows.
pub(in crate::expr) struct Call<'a> {
    pub stream: &'a Stream,
    pub term: &'a Term,
    pub mode: Overflow,
    /// A constant has just one row.
    pub columns: &'a [Column],
    pub rows: u64,
    pub selection: Option<&'a Column>,
}

impl<'a> Call<'a> {
    pub(super) fn mapping(&self, op: Op, result: &'a DataType) -> Mapping<'a> {
        Mapping {
            selection: self.selection,
            wraps: self.mode == Overflow::Wrap,
            notes_failures: self.mode == Overflow::Raise && op.can_fail(),
            ..Mapping::new(op, self.columns, self.rows, result)
        }
    }

    /// An argument with all the rows.
    fn whole(&self, place: usize) -> Result<Column> {
        nested::repeated(self.stream, &self.columns[place], self.rows)
    }

    fn all_whole(&self) -> Result<Vec<Column>> {
        (0..self.columns.len()).map(|place| self.whole(place)).collect()
    }

    /// The value of an argument that is a constant integer.
    fn integer(&self, place: usize) -> Option<i128> {
        self.term.operation.operands().get(place)?.as_integer()
    }

    fn give(&self, values: Column) -> Result<Mapped> {
        Ok(Mapped { values: values.relabelled(&self.term.data_type), failures: None })
    }
}

pub(super) fn murmur3(call: &Call<'_>) -> Result<Mapped> {
    call.give(hash::murmur3(call.stream, &call.all_whole()?, call.selection)?)
}

pub(super) fn xxhash64(call: &Call<'_>) -> Result<Mapped> {
    call.give(hash::xxhash64(call.stream, &call.all_whole()?, call.selection)?)
}

pub(super) fn relabel(call: &Call<'_>) -> Result<Mapped> {
    call.give(call.whole(0)?)
}

pub(super) fn record(call: &Call<'_>) -> Result<Mapped> {
    let children = (1..call.columns.len()).step_by(2).map(|place| call.whole(place)).collect::<Result<_>>()?;
    call.give(Column::from_parts(call.term.data_type.clone(), call.rows, Parts { children, ..Parts::default() })?)
}

pub(super) fn field(call: &Call<'_>) -> Result<Mapped> {
    call.give(rows::field_of(call.stream, &call.whole(0)?, call.integer(1).unwrap_or(0) as usize)?)
}

pub(super) fn list(call: &Call<'_>) -> Result<Mapped> {
    call.give(nested::lists_of(call.stream, call.columns, call.rows, &call.term.data_type)?)
}

pub(super) fn empty_list(call: &Call<'_>) -> Result<Mapped> {
    call.give(nested::lists_of(call.stream, &[], call.rows, &call.term.data_type)?)
}

/// The element of a list or the value of a map, whose row a function finds.
pub(super) fn element(call: &Call<'_>, op: NestedOp) -> Result<Mapped> {
    let Mapped { values: found, failures } = call.mapping(Op::Nested(op), &DataType::Int64).run(call.stream)?;
    let elements = &call.columns[0].children()[0];
    let elements = if op == NestedOp::RowOfKey { &rows::field_of(call.stream, elements, 1)? } else { elements };
    Ok(Mapped { values: call.stream.gather(elements, &found)?, failures })
}

/// The keys or the values of some maps.
pub(super) fn entries(call: &Call<'_>, place: usize) -> Result<Mapped> {
    let maps = call.whole(0)?;
    call.give(maps.with_elements(rows::field_of(call.stream, &maps.children()[0], place)?)?)
}

pub(super) fn sort(call: &Call<'_>) -> Result<Mapped> {
    call.give(nested::sort_lists(call.stream, &call.whole(0)?, call.integer(1) == Some(0))?)
}

pub(super) fn reduce(call: &Call<'_>, reduction: Reduction) -> Result<Mapped> {
    call.give(call.stream.reduce_lists(&call.whole(0)?, reduction)?)
}

/// It is null where the value is.
pub(super) fn order_key(call: &Call<'_>) -> Result<Mapped> {
    call.give(encodings::nullable_order_keys(call.stream, &call.whole(0)?)?)
}

pub(super) fn to_unsafe(call: &Call<'_>) -> Result<Mapped> {
    call.give(encodings::to_unsafe(call.stream, &call.whole(0)?)?)
}

pub(super) fn from_unsafe(call: &Call<'_>) -> Result<Mapped> {
    call.give(encodings::from_unsafe(call.stream, &call.whole(0)?, &call.term.data_type)?)
}

/// Shifts every date in a value by one table, and every timestamp by another.
pub(super) fn rebased(call: &Call<'_>) -> Result<Mapped> {
    fn shifted(call: &Call<'_>, values: &Column) -> Result<Column> {
        let table = match values.data_type() {
            DataType::Date => &call.columns[1],
            DataType::Timestamp { .. } => &call.columns[2],
            _ if values.children().is_empty() => return Ok(values.clone()),
            nested => {
                let children = values.children().iter().map(|child| shifted(call, child)).collect::<Result<_>>()?;
                return values.with_children(nested.clone(), children);
            }
        };
        let arguments = [values.clone(), table.clone()];
        let moved = Mapping::new(Op::Time(TimeOp::Rebase), &arguments, values.len(), values.data_type());
        moved.values(call.stream)
    }
    call.give(shifted(call, &call.whole(0)?)?)
}
