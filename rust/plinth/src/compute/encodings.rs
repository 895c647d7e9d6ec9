//! Nested values as binary: keys that compare as they do, and Spark's unsafe format. Each level is one function of
//! rows, over what was made of the level below.

use std::slice;

use super::map::{BufferOp, Mapping, NestedOp, Op, constant};
use super::rows;
use crate::column::{Parts, Storage};
use crate::{Column, DataType, Field, Result, Stream};

/// [`order_keys`] that are null where the values are.
pub(crate) fn nullable_order_keys(stream: &Stream, values: &Column) -> Result<Column> {
    let keys = order_keys(stream, values)?;
    Ok(if values.validity().is_some() {
        keys.with_validity(rows::all_valid(stream, slice::from_ref(values), 0)?)
    } else {
        keys
    })
}

/// Binary that is never null, and compares as some values do. They may be of any type that has no map in it.
pub(crate) fn order_keys(stream: &Stream, values: &Column) -> Result<Column> {
    let (op, arguments) = match values.data_type() {
        DataType::List(_) => {
            (NestedOp::ListKey, vec![of_elements(stream, values, |elements| order_keys(stream, elements))?])
        }
        DataType::Struct(_) => (NestedOp::StructKey, beside_fields(values, |field| order_keys(stream, field))?),
        _ => (NestedOp::FlatKey, vec![values.clone()]),
    };
    Mapping::new(Op::Nested(op), &arguments, values.len(), &DataType::Binary).values(stream)
}

/// The same lists over `make(elements)`. A slice is copied first, since it may use few of the elements it shares.
fn of_elements(stream: &Stream, lists: &Column, make: impl Fn(&Column) -> Result<Column>) -> Result<Column> {
    let is_whole =
        lists.offsets().is_some_and(|offsets| offsets.buffer().len() / offsets.byte_width() == lists.len() + 1);
    let lists = if is_whole { lists.clone() } else { stream.concat(slice::from_ref(lists))? };
    lists.with_elements(make(&lists.children()[0])?)
}

/// The structs themselves, for their validity, and then `make(field)` for each of their fields.
fn beside_fields(records: &Column, make: impl Fn(&Column) -> Result<Column>) -> Result<Vec<Column>> {
    let fields = records.children().iter().map(|field| make(&field.slice(records.own_rows())?));
    [Ok(records.clone())].into_iter().chain(fields).collect()
}

/// Lists and structs as binary in Spark's unsafe format. Other values come as their slots hold them.
pub(crate) fn to_unsafe(stream: &Stream, values: &Column) -> Result<Column> {
    let (op, arguments) = match values.data_type() {
        DataType::List(element) => {
            let lists = of_elements(stream, values, |elements| to_unsafe(stream, elements))?;
            (BufferOp::ToArray, vec![lists, constant(stream, slot_bytes(element.data_type()))?])
        }
        DataType::Struct(_) => (BufferOp::ToRow, beside_fields(values, |field| to_unsafe(stream, field))?),
        DataType::Decimal { precision: ..=9, .. } => {
            return Mapping::new(Op::Buffer(BufferOp::ToLong), slice::from_ref(values), values.len(), &DataType::Int64)
                .values(stream);
        }
        _ => return Ok(values.clone()),
    };
    Mapping::new(Op::Buffer(op), &arguments, values.len(), &DataType::Binary).values(stream)
}

/// Undoes [`to_unsafe`] for lists or structs.
pub(crate) fn from_unsafe(stream: &Stream, bytes: &Column, to: &DataType) -> Result<Column> {
    let flagged = |op, inside: &Field, places: &[u64], result: &DataType| {
        let numbers = [slot_bytes(inside.data_type())].into_iter().chain(places.iter().copied());
        let arguments = [Ok(bytes.clone())].into_iter().chain(numbers.map(|number| constant(stream, number)));
        Mapping::new(Op::Buffer(op), &arguments.collect::<Result<Vec<_>>>()?, bytes.len(), result).values(stream)
    };
    if let DataType::List(element) = to {
        let lists = DataType::list(Field::new("", DataType::Binary, true));
        let lists = flagged(BufferOp::ElementsOfArray, element, &[], &lists)?;
        return Ok(
            of_elements(stream, &lists, |flagged| from_flagged(stream, flagged, element.data_type()))?.relabelled(to)
        );
    }
    let fields = (0..).zip(to.children()).map(|(place, field)| {
        let flagged = flagged(BufferOp::FieldOfRow, field, &[to.children().len() as u64, place], &DataType::Binary)?;
        from_flagged(stream, &flagged, field.data_type())
    });
    let validity = bytes.validity().map(|_| rows::all_valid(stream, slice::from_ref(bytes), 0)).transpose()?;
    Column::from_parts(
        to.clone(),
        bytes.len(),
        Parts { validity, children: fields.collect::<Result<_>>()?, ..Parts::default() },
    )
}

fn from_flagged(stream: &Stream, flagged: &Column, to: &DataType) -> Result<Column> {
    let read =
        |result| Mapping::new(Op::Buffer(BufferOp::FromFlagged), slice::from_ref(flagged), flagged.len(), result);
    if to.children().is_empty() {
        read(to).values(stream)
    } else {
        from_unsafe(stream, &read(&DataType::Binary).values(stream)?, to)
    }
}

/// The bytes of a value that Spark keeps in its slot, or 0 for one that the slot points to.
fn slot_bytes(data_type: &DataType) -> u64 {
    match data_type {
        DataType::Decimal { precision: ..=18, .. } => 8,
        _ if Storage::of(data_type).fits_a_word() => data_type.byte_width().unwrap_or(1),
        _ => 0,
    }
}
