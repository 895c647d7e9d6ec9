//! A schema as the footer states it. Lists and maps take the standard three levels.

use std::slice::Iter;

use parquet::basic::{ConvertedType as Converted, Repetition, Type as Physical};

use super::layout::{Layout, Leaf};
use crate::parquet::format::thrift::{Record, Serialised};
use crate::{Annotation, DataType, Field, TimeUnit};

pub(super) struct StoredSchema<'a> {
    /// The format's `SchemaElement`s, depth first.
    pub elements: Vec<Record>,
    /// The names on the way to each leaf.
    pub paths: Vec<Vec<&'a [u8]>>,
    /// The names on the way to the present node, and the leaves that are still to come.
    path: Vec<&'a [u8]>,
    leaves: Iter<'a, Leaf>,
    /// Whether lists' elements keep their names, as they do in a file that is written again.
    keeps_names: bool,
}

impl<'a> StoredSchema<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let fields = layout.schema.fields();
        let root = Record::of(4, b"schema".as_slice()).field(5, fields.len() as i32);
        let (leaves, keeps_names) = (layout.leaves.iter(), layout.original.is_some());
        let mut schema = Self { elements: vec![root], paths: Vec::new(), path: Vec::new(), leaves, keeps_names };
        fields.iter().for_each(|field| schema.add(field, field.name(), field.is_nullable()));
        schema
    }

    fn add(&mut self, field: &'a Field, name: &'a str, nullable: bool) {
        let depth = self.path.len();
        self.path.push(name.as_bytes());
        match field.data_type() {
            DataType::List(element) => {
                self.add_group(field, name, nullable, 1);
                self.add_repeated("list", 1);
                self.add(element, if self.keeps_names { element.name() } else { "element" }, element.is_nullable());
            }
            DataType::Map(entry) => {
                let (key, value) = (&entry.data_type().children()[0], &entry.data_type().children()[1]);
                self.add_group(field, name, nullable, 1);
                self.add_repeated("key_value", 2);
                self.add(key, "key", false);
                self.add(value, "value", value.is_nullable());
            }
            DataType::Struct(fields) => {
                self.add_group(field, name, nullable, fields.len() as i32);
                fields.iter().for_each(|field| self.add(field, field.name(), field.is_nullable()));
            }
            _ => self.add_leaf(field, name),
        }
        self.path.truncate(depth);
    }

    fn add_group(&mut self, field: &Field, name: &str, nullable: bool, children: i32) {
        let group = Record::of(3, repetition(nullable)).field(4, name.as_bytes()).field(5, children);
        self.elements.push(annotate(group, field));
    }

    fn add_repeated(&mut self, name: &'a str, children: i32) {
        self.path.push(name.as_bytes());
        self.elements.push(Record::of(3, Repetition::REPEATED as i32).field(4, name.as_bytes()).field(5, children));
    }

    fn add_leaf(&mut self, field: &Field, name: &str) {
        let leaf = self.leaves.next().expect("a leaf for each flat field");
        let length = (leaf.physical == Physical::FIXED_LEN_BYTE_ARRAY).then_some(leaf.width.cast_signed());
        let element = Record::of(1, leaf.physical as i32).optional(2, length).field(3, repetition(leaf.nullable));
        self.elements.push(annotate(element.field(4, name.as_bytes()), field));
        self.paths.push(self.path.clone());
    }
}

fn repetition(nullable: bool) -> i32 {
    (if nullable { Repetition::OPTIONAL } else { Repetition::REQUIRED }) as i32
}

/// Adds the rest of an element: its converted type for old readers, its id and its logical type.
fn annotate(element: Record, field: &Field) -> Record {
    let (converted, logical) = types(field);
    let element = element.optional(6, converted.map(|converted| converted as i32));
    let element = match *field.data_type() {
        DataType::Decimal { precision, scale } => element.field(7, i32::from(scale)).field(8, i32::from(precision)),
        _ => element,
    };
    match (element.optional(9, field.id()), field.annotation()) {
        (element, Some(Annotation::Other(logical))) => element.field(10, Serialised(logical)),
        (element, _) => element.optional(10, logical),
    }
}

/// The members of `ConvertedType` and `LogicalType` that stand for a field.
fn types(field: &Field) -> (Option<Converted>, Option<Record>) {
    let member = |id| Some(Record::of(id, Record::default()));
    let integer = |bits: i8, is_signed| Some(Record::of(10, Record::of(1, bits).flag(2, is_signed)));
    match (field.annotation(), field.data_type()) {
        (Some(Annotation::Int96), _) => (None, None),
        (Some(Annotation::Interval), _) => (Some(Converted::INTERVAL), None),
        (Some(Annotation::Enum), _) => (Some(Converted::ENUM), member(4)),
        (Some(Annotation::Json), _) => (Some(Converted::JSON), member(12)),
        (Some(Annotation::Bson), _) => (Some(Converted::BSON), member(13)),
        (Some(Annotation::Uuid), _) => (None, member(14)),
        (_, DataType::String) => (Some(Converted::UTF8), member(1)),
        (_, DataType::Map(_)) => (Some(Converted::MAP), member(2)),
        (_, DataType::List(_)) => (Some(Converted::LIST), member(3)),
        (_, &DataType::Decimal { precision, scale }) => (
            Some(Converted::DECIMAL),
            Some(Record::of(5, Record::of(1, i32::from(scale)).field(2, i32::from(precision)))),
        ),
        (_, DataType::Date) => (Some(Converted::DATE), member(6)),
        (annotation, &DataType::Time(unit)) => {
            clock(7, [Converted::TIME_MILLIS, Converted::TIME_MICROS], unit, annotation == Some(&Annotation::UtcTime))
        }
        (_, &DataType::Timestamp { unit, utc }) => {
            clock(8, [Converted::TIMESTAMP_MILLIS, Converted::TIMESTAMP_MICROS], unit, utc)
        }
        (_, DataType::Int8) => (Some(Converted::INT_8), integer(8, true)),
        (_, DataType::Int16) => (Some(Converted::INT_16), integer(16, true)),
        (_, DataType::UInt8) => (Some(Converted::UINT_8), integer(8, false)),
        (_, DataType::UInt16) => (Some(Converted::UINT_16), integer(16, false)),
        (_, DataType::UInt32) => (Some(Converted::UINT_32), integer(32, false)),
        (_, DataType::UInt64) => (Some(Converted::UINT_64), integer(64, false)),
        (_, DataType::Null) => (None, member(11)),
        (_, DataType::Float16) => (None, member(15)),
        _ => (None, None),
    }
}

/// A time or a timestamp, which is member `id`. Its converted types are for milliseconds and microseconds.
fn clock(id: u8, converted: [Converted; 2], unit: TimeUnit, utc: bool) -> (Option<Converted>, Option<Record>) {
    let (converted, unit) = match unit {
        TimeUnit::Millisecond => (Some(converted[0]), 1),
        TimeUnit::Microsecond => (Some(converted[1]), 2),
        TimeUnit::Nanosecond => (None, 3),
    };
    (converted, Some(Record::of(id, Record::default().flag(1, utc).field(2, Record::of(unit, Record::default())))))
}
