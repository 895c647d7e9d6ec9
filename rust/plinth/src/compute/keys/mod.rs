//! The keys of sorts and joins, in Spark's order: NaN is the greatest float, -0.0 equals 0.0, strings compare by their
//! bytes, structs by their fields, and lists by their elements.

mod abi;
mod fields;

use std::cmp::Ordering;

pub(super) use self::abi::{KeyField, NO_PART, OrderedKey};
pub(super) use self::fields::Fields;
use super::encodings::nullable_order_keys;
use super::rows;
use crate::column::{Held, Storage, View};
use crate::device::{Input, Work};
use crate::error::error;
use crate::{Column, DataType, Result, Stream};

#[derive(Clone)]
pub(crate) struct Key {
    pub column: Column,
    pub is_descending: bool,
    pub has_nulls_first: bool,
}

impl Key {
    pub fn ascending(column: Column) -> Self {
        Self { column, is_descending: false, has_nulls_first: true }
    }
}

pub(crate) fn check_type(data_type: &DataType) -> Result<()> {
    match data_type {
        DataType::Map(_) => Err(error!(Unsupported, "a {data_type} cannot be a key")),
        _ => data_type.children().iter().try_for_each(|field| check_type(field.data_type())),
    }
}

/// Keys without fields that order rows as these do. A struct becomes one that says whether it is null, followed by its
/// fields, which are null wherever it is. A list becomes binary.
pub(super) fn flatten(stream: &Stream, keys: impl IntoIterator<Item = Key>) -> Result<Vec<Key>> {
    let mut flat = Vec::new();
    for key in keys {
        if let DataType::List(_) = key.column.data_type() {
            flat.push(Key { column: nullable_order_keys(stream, &key.column)?, ..key });
            continue;
        }
        let (records, is_descending) = (key.column.clone(), key.is_descending);
        flat.push(Key { column: records.without_fields(), ..key });
        for place in 0..records.children().len() {
            let column = rows::field_of(stream, &records, place)?;
            flat.extend(flatten(stream, vec![Key { column, is_descending, has_nulls_first: !is_descending }])?);
        }
    }
    Ok(flat)
}

/// Names some flat keys that kernels read.
pub(super) fn table_of(work: &mut Work<'_>, keys: &[Key]) -> Result<Input<OrderedKey>> {
    let ordered = keys.iter().map(|key| {
        let (is_descending, has_nulls_first) = (key.is_descending.into(), key.has_nulls_first.into());
        Ok(OrderedKey { column: work.column(&key.column)?, is_descending, has_nulls_first })
    });
    let ordered = ordered.collect::<Result<Vec<_>>>()?;
    work.table(&ordered)
}

/// Some flat keys on the CPU.
pub(super) struct KeyViews<'a>(Vec<(View<'a>, Storage, &'a Key)>);

impl KeyViews<'_> {
    pub fn of<T>(keys: &[Key], work: impl FnOnce(&KeyViews<'_>) -> Result<T>) -> Result<T> {
        let held = keys.iter().map(|key| key.column.hold()).collect::<Result<Vec<_>>>()?;
        let views = held.iter().map(Held::view).zip(keys);
        work(&KeyViews(views.map(|(view, key)| (view, Storage::of(key.column.data_type()), key)).collect()))
    }

    pub fn compare(&self, row: usize, others: &KeyViews<'_>, other_row: usize) -> Ordering {
        let orders = self.0.iter().zip(&others.0).map(|((own, storage, key), (other, ..))| {
            let (order, is_reversed) = match (own.is_valid(row), other.is_valid(other_row)) {
                (true, true) => (compare_values(*storage, (own, row), (other, other_row)), key.is_descending),
                (own, other) => (own.cmp(&other), !key.has_nulls_first),
            };
            if is_reversed { order.reverse() } else { order }
        });
        orders.into_iter().find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

fn compare_values(storage: Storage, (a, a_row): (&View<'_>, usize), (b, b_row): (&View<'_>, usize)) -> Ordering {
    match storage {
        Storage::Bits => a.boolean(a_row).cmp(&b.boolean(b_row)),
        Storage::I32 => a.value::<i32>(a_row).cmp(&b.value(b_row)),
        Storage::I64 => a.value::<i64>(a_row).cmp(&b.value(b_row)),
        Storage::F16 | Storage::F32 | Storage::F64 => {
            let (a, b) = (a.float(a_row), b.float(b_row));
            a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
        }
        Storage::Strings | Storage::Opaque => a.bytes(a_row).cmp(b.bytes(b_row)),
        _ => a.integer(a_row).cmp(&b.integer(b_row)),
    }
}
