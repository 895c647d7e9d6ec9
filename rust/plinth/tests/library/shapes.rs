//! Seeded nested schemas, tables of them, and what reading such a table as another schema must give.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::*;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, FieldRef, Fields};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY as ID;
use rand::prelude::*;

use crate::files::every_type;

pub fn with_id(field: Field, id: u32) -> FieldRef {
    Arc::new(field.with_metadata(HashMap::from([(ID.to_owned(), id.to_string())])))
}

/// A field of any flat type, or of lists, maps and structs to `depth`. Its name and id are the next of `ids`.
pub fn random_field(rng: &mut StdRng, depth: u32, ids: &mut impl Iterator<Item = u32>) -> FieldRef {
    let id = ids.next().unwrap();
    let form = if depth == 0 { 0 } else { rng.random_range(0..5) };
    let mut inner = |name: &str| random_field(rng, depth - 1, ids).as_ref().clone().with_name(name);
    let data_type = match form {
        0 => every_type(rng, 0).columns().choose(rng).unwrap().data_type().clone(),
        1 => DataType::List(inner("element").into()),
        2 => {
            let pair = vec![Field::new("key", DataType::Utf8, false), inner("value")];
            DataType::Map(Field::new_struct("key_value", pair, false).into(), false)
        }
        _ => DataType::Struct((0..3).map(|_| random_field(rng, depth - 1, ids)).collect()),
    };
    let nullable = data_type == DataType::Null || rng.random_bool(0.7);
    with_id(Field::new(format!("f{id}"), data_type, nullable), id)
}

/// Some of the fields, at least one and in any order, and so for each struct inside them. Each then goes through
/// `change`.
pub fn some_of(rng: &mut StdRng, fields: &Fields, change: &impl Fn(&mut StdRng, Field) -> Field) -> Fields {
    let count = rng.random_range(fields.len().div_ceil(2)..=fields.len());
    let chosen: Vec<_> = fields.choose_multiple(rng, count).collect();
    chosen.into_iter().map(|field| part_of(rng, field, change)).collect()
}

fn part_of(rng: &mut StdRng, field: &Field, change: &impl Fn(&mut StdRng, Field) -> Field) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(some_of(rng, fields, change)),
        DataType::List(element) => DataType::List(part_of(rng, element, change)),
        DataType::Map(entry, _) => {
            let pair = vec![children(entry)[0].clone(), part_of(rng, &children(entry)[1], change)];
            DataType::Map(Field::new_struct(entry.name(), pair, false).into(), false)
        }
        leaf => leaf.clone(),
    };
    change(rng, field.clone().with_data_type(data_type)).into()
}

fn children(field: &Field) -> &Fields {
    let DataType::Struct(fields) = field.data_type() else { panic!("{field} is not a struct") };
    fields
}

pub fn random_column(rng: &mut StdRng, field: &Field, rows: usize) -> ArrayRef {
    let share = if field.is_nullable() { *[0.0, 0.1, 0.1, 0.9].choose(rng).unwrap() } else { 0.0 };
    let valid: NullBuffer = (0..rows).map(|_| !rng.random_bool(share)).collect();
    let longest = *[1, 3, 3, 6].choose(rng).unwrap();
    let lengths = valid.iter().map(|is_valid| if is_valid { rng.random_range(0..=longest) } else { 0 });
    let (offsets, valid) = (OffsetBuffer::<i32>::from_lengths(lengths), Some(valid));
    let mut inside = |field| random_column(rng, field, offsets[rows] as usize);
    match field.data_type() {
        DataType::List(element) => Arc::new(ListArray::new(element.clone(), offsets.clone(), inside(element), valid)),
        DataType::Map(entry, _) => {
            Arc::new(MapArray::new(entry.clone(), offsets.clone(), inside(entry).as_struct().clone(), valid, false))
        }
        DataType::Struct(fields) => {
            let columns = fields.iter().map(|field| random_column(rng, field, rows)).collect();
            Arc::new(StructArray::new(fields.clone(), columns, valid))
        }
        leaf => {
            let table = every_type(rng, rows);
            let column = table.columns().iter().rfind(|column| column.data_type() == leaf).unwrap().to_data();
            make_array(if field.is_nullable() { column } else { column.into_builder().nulls(None).build().unwrap() })
        }
    }
}

fn identity(field: &Field) -> &String {
    field.metadata().get(ID).unwrap_or(field.name())
}

/// `stored` as the `wanted` type, by Arrow's casts. A struct's fields go by their ids, or by name if they have none.
pub fn conformed(stored: &dyn Array, wanted: &DataType) -> ArrayRef {
    let nulls = stored.nulls().cloned();
    match wanted {
        DataType::List(element) => {
            let lists = stored.as_list::<i32>();
            let elements = conformed(lists.values(), element.data_type());
            Arc::new(ListArray::new(element.clone(), lists.offsets().clone(), elements, nulls))
        }
        DataType::Map(entry, _) => {
            let (maps, pair) = (stored.as_map(), children(entry));
            let values = conformed(maps.values(), pair[1].data_type());
            let entries = StructArray::new(pair.clone(), vec![maps.keys().clone(), values], None);
            Arc::new(MapArray::new(entry.clone(), maps.offsets().clone(), entries, nulls, false))
        }
        DataType::Struct(fields) => {
            let stored = stored.as_struct();
            let child = |field: &FieldRef| match stored.fields().iter().position(|it| identity(it) == identity(field)) {
                Some(index) => conformed(stored.column(index), field.data_type()),
                None => new_null_array(field.data_type(), stored.len()),
            };
            Arc::new(StructArray::new(fields.clone(), fields.iter().map(child).collect(), nulls))
        }
        leaf => arrow_cast::cast(stored, leaf).unwrap(),
    }
}
