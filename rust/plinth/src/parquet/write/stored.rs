//! A schema as the footer states it. Lists and maps take the standard three levels, under the standard names.

use std::slice::Iter;
use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, TimeUnit as StoredUnit, Type as Physical};
use parquet::errors::Result;
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type, TypePtr};

use super::layout::Leaf;
use crate::{DataType, Field, Schema, TimeUnit};

pub(super) fn schema(schema: &Schema, leaves: &[Leaf]) -> Result<SchemaDescPtr> {
    let root = Type::group_type_builder("schema").with_fields(nodes(schema.fields(), &mut leaves.iter())?).build()?;
    Ok(Arc::new(SchemaDescriptor::new(Arc::new(root))))
}

fn nodes(fields: &[Field], leaves: &mut Iter<Leaf>) -> Result<Vec<TypePtr>> {
    fields.iter().map(|field| node(field, field.name(), field.is_nullable(), leaves)).collect()
}

fn node(field: &Field, name: &str, nullable: bool, leaves: &mut Iter<Leaf>) -> Result<TypePtr> {
    let (annotation, children) = match field.data_type() {
        DataType::List(element) => {
            let element = node(element, "element", element.is_nullable(), leaves)?;
            (Some(LogicalType::List), vec![repeated("list", vec![element])?])
        }
        DataType::Map(entry) => {
            let (key, value) = (&entry.data_type().children()[0], &entry.data_type().children()[1]);
            let pair = vec![node(key, "key", false, leaves)?, node(value, "value", value.is_nullable(), leaves)?];
            (Some(LogicalType::Map), vec![repeated("key_value", pair)?])
        }
        DataType::Struct(fields) => (None, nodes(fields, leaves)?),
        _ => return primitive(leaves.next().expect("a leaf for each flat field"), name, field.id()),
    };
    let group = Type::group_type_builder(name).with_logical_type(annotation).with_fields(children);
    group.with_repetition(repetition(nullable)).with_id(field.id()).build().map(Arc::new)
}

fn repeated(name: &str, children: Vec<TypePtr>) -> Result<TypePtr> {
    Type::group_type_builder(name).with_repetition(Repetition::REPEATED).with_fields(children).build().map(Arc::new)
}

fn primitive(leaf: &Leaf, name: &str, id: Option<i32>) -> Result<TypePtr> {
    let mut node = Type::primitive_type_builder(name, leaf.physical).with_logical_type(annotation(&leaf.data_type));
    if leaf.physical == Physical::FIXED_LEN_BYTE_ARRAY {
        node = node.with_length(leaf.width.cast_signed());
    }
    if let DataType::Decimal { precision, scale } = leaf.data_type {
        node = node.with_precision(precision.into()).with_scale(scale.into());
    }
    node.with_repetition(repetition(leaf.nullable)).with_id(id).build().map(Arc::new)
}

fn repetition(nullable: bool) -> Repetition {
    if nullable { Repetition::OPTIONAL } else { Repetition::REQUIRED }
}

fn annotation(data_type: &DataType) -> Option<LogicalType> {
    Some(match *data_type {
        DataType::Null => LogicalType::Unknown,
        DataType::Int8 => LogicalType::integer(8, true),
        DataType::Int16 => LogicalType::integer(16, true),
        DataType::UInt8 => LogicalType::integer(8, false),
        DataType::UInt16 => LogicalType::integer(16, false),
        DataType::UInt32 => LogicalType::integer(32, false),
        DataType::UInt64 => LogicalType::integer(64, false),
        DataType::Float16 => LogicalType::Float16,
        DataType::Decimal { precision, scale } => LogicalType::decimal(scale.into(), precision.into()),
        DataType::Date => LogicalType::Date,
        DataType::Time(unit) => LogicalType::time(false, stored_unit(unit)),
        DataType::Timestamp { unit, utc } => LogicalType::timestamp(utc, stored_unit(unit)),
        DataType::String => LogicalType::String,
        _ => return None,
    })
}

fn stored_unit(unit: TimeUnit) -> StoredUnit {
    match unit {
        TimeUnit::Millisecond => StoredUnit::MILLIS,
        TimeUnit::Microsecond => StoredUnit::MICROS,
        TimeUnit::Nanosecond => StoredUnit::NANOS,
    }
}
