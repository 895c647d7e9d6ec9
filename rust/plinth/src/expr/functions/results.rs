//! The types of functions' results, given arguments that have been fitted to their parameters.

use super::ResultType;
use crate::expr::typed::{Constant, Term};
use crate::expr::types::{self, MAX_DIGITS};
use crate::{DataType, Field, Reduction};

pub(super) const FIRST: ResultType = |all| Some(all[0].data_type.clone());
pub(super) const BOOLEAN: ResultType = |_| Some(DataType::Boolean);
pub(super) const INT: ResultType = |_| Some(DataType::Int32);
pub(super) const LONG: ResultType = |_| Some(DataType::Int64);
pub(super) const DOUBLE: ResultType = |_| Some(DataType::Float64);
pub(super) const STRING: ResultType = |_| Some(DataType::String);
pub(super) const BINARY: ResultType = |_| Some(DataType::Binary);
pub(super) const DATE: ResultType = |_| Some(DataType::Date);
pub(super) const INSTANT: ResultType = |_| Some(types::microseconds(true));
pub(super) const LOCAL: ResultType = |_| Some(types::microseconds(false));
pub(super) const STRINGS: ResultType = |_| Some(list_of(&DataType::String));
pub(super) const CODES: ResultType = |_| Some(list_of(&DataType::Int32));

fn list_of(element: &DataType) -> DataType {
    DataType::list(Field::new("element", element.clone(), true))
}

pub(super) fn second(all: &[Term]) -> Option<DataType> {
    Some(all[1].data_type.clone())
}

pub(super) fn integer(all: &[Term]) -> Option<DataType> {
    FIRST(all).filter(|common| common.is_integer() && !common.is_unsigned())
}

/// Binary if any of them is.
pub(super) fn joined(all: &[Term]) -> Option<DataType> {
    Some(if all.iter().all(|each| each.data_type == DataType::String) { DataType::String } else { DataType::Binary })
}

/// A decimal has room for the digit that rounding may add.
pub(super) fn rounded(all: &[Term]) -> Option<DataType> {
    let DataType::Decimal { precision, scale } = all[0].data_type else { return FIRST(all) };
    let places = all.get(1).and_then(|places| places.as_integer()).unwrap_or(0).clamp(-100, scale.into()) as i32;
    let whole = (i32::from(precision) - i32::from(scale)).max(-places) + 1;
    Some(types::decimal((whole + places.max(0)).min(MAX_DIGITS.into()), places.max(0)))
}

pub(super) fn whole(all: &[Term]) -> Option<DataType> {
    match all[0].data_type {
        DataType::Decimal { scale: 0, .. } => FIRST(all),
        DataType::Decimal { .. } => rounded(all),
        _ => LONG(all),
    }
}

pub(super) fn record(all: &[Term]) -> Option<DataType> {
    let field = |pair: &[Term]| match (pair[0].constant()?, pair.get(1)?) {
        (Constant::Bytes(name), value) => Some(Field::new(str::from_utf8(name).ok()?, value.data_type.clone(), true)),
        _ => None,
    };
    all.chunks(2).map(field).collect::<Option<_>>().map(DataType::Struct)
}

pub(super) fn field(all: &[Term]) -> Option<DataType> {
    Some(all[0].data_type.children().get(usize::try_from(all[1].as_integer()?).ok()?)?.data_type().clone())
}

pub(super) fn list(all: &[Term]) -> Option<DataType> {
    Some(list_of(&all[0].data_type))
}

/// That of a list's elements, or of a map's values.
pub(super) fn element(all: &[Term]) -> Option<DataType> {
    let inside = all[0].data_type.children()[0].data_type();
    Some(if let DataType::Map(_) = all[0].data_type { inside.children()[1].data_type() } else { inside }.clone())
}

pub(super) fn extreme(all: &[Term]) -> Option<DataType> {
    element(all).filter(|element| Reduction::Min.applies_to(element))
}

pub(super) fn entries(all: &[Term], place: usize) -> Option<DataType> {
    Some(list_of(all[0].data_type.children()[0].data_type().children()[place].data_type()))
}

pub(super) fn sorted(all: &[Term]) -> Option<DataType> {
    FIRST(all).filter(|list| matches!(list, DataType::List(_)))
}

pub(super) fn relabelled(all: &[Term]) -> Option<DataType> {
    second(all).filter(|to| to.byte_width().is_some() && to.byte_width() == all[0].data_type.byte_width())
}

pub(super) fn packed(all: &[Term]) -> Option<DataType> {
    BINARY(all).filter(|_| is_sparks_collection(&all[0].data_type))
}

pub(super) fn unpacked(all: &[Term]) -> Option<DataType> {
    second(all).filter(is_sparks_collection)
}

fn is_sparks_collection(data_type: &DataType) -> bool {
    let is_sparks = |field: &Field| match field.data_type() {
        DataType::Null | DataType::FixedBinary(_) => false,
        inside => types::Class::of(inside) != types::Class::Opaque || is_sparks_collection(inside),
    };
    !data_type.children().is_empty() && data_type.children().iter().all(is_sparks)
}

pub(super) fn of_codes(all: &[Term]) -> Option<DataType> {
    LONG(all).filter(|_| element(all) == Some(DataType::Int32))
}
