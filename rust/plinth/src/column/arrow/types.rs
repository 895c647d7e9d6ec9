//! Plinth's types as Arrow's, and Arrow's as Plinth's.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{DataType as ArrowType, FieldRef, Fields, TimeUnit as ArrowUnit};

use super::ArrowSchema;
use crate::column::types::check_level;
use crate::error::error;
use crate::{DataType, Field, Offsets, Result, Schema, TimeUnit};

/// Where Arrow's Parquet readers and writers keep a field's id.
const FIELD_ID_KEY: &str = "PARQUET:field_id";

/// How [`Stream::export`](crate::Stream::export) and its kin lay columns out. By default decimals have at least 128
/// bits, and offsets 32 where that is enough.
#[derive(Clone, Debug)]
#[must_use]
#[non_exhaustive]
pub struct ExportOptions {
    wide_decimals: bool,
    wide_offsets: bool,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self { wide_decimals: true, wide_offsets: false }
    }
}

impl ExportOptions {
    /// Whether decimals get at least 128 bits, as they do by default. If not, those of up to 9 or 18 digits stay in 32
    /// or 64 bits, which saves a copy. Arrow Java misreads those.
    pub fn wide_decimals(self, wide_decimals: bool) -> Self {
        Self { wide_decimals, ..self }
    }

    /// Gives all strings and lists 64-bit offsets, so that every batch has one schema. Arrow's maps always have 32.
    pub fn wide_offsets(self, wide_offsets: bool) -> Self {
        Self { wide_offsets, ..self }
    }

    /// Whether a column whose offsets span `total` bytes or elements gets 64-bit ones.
    pub(super) fn has_wide_offsets(&self, data_type: &DataType, total: u64) -> Result<bool> {
        let needed = Offsets::must_be_wide(total);
        match data_type {
            DataType::Map(_) if needed => Err(error!(Unsupported, "Arrow's maps cannot hold {total} entries")),
            DataType::Map(_) => Ok(false),
            _ => Ok(needed || self.wide_offsets),
        }
    }

    /// The field of a column with no rows.
    fn empty_field(&self, field: &Field) -> Result<FieldRef> {
        let data_type = field.data_type();
        let children = data_type.children().iter().map(|child| self.empty_field(child)).collect::<Result<_>>()?;
        arrow_field(field, self.arrow_type(data_type, self.has_wide_offsets(data_type, 0)?, children)?)
    }

    /// The type of a column, given the width of its offsets and the fields of its children.
    pub(super) fn arrow_type(&self, of: &DataType, wide: bool, mut children: Vec<FieldRef>) -> Result<ArrowType> {
        Ok(match *of {
            DataType::Null => ArrowType::Null,
            DataType::Boolean => ArrowType::Boolean,
            DataType::Int8 => ArrowType::Int8,
            DataType::Int16 => ArrowType::Int16,
            DataType::Int32 => ArrowType::Int32,
            DataType::Int64 => ArrowType::Int64,
            DataType::UInt8 => ArrowType::UInt8,
            DataType::UInt16 => ArrowType::UInt16,
            DataType::UInt32 => ArrowType::UInt32,
            DataType::UInt64 => ArrowType::UInt64,
            DataType::Float16 => ArrowType::Float16,
            DataType::Float32 => ArrowType::Float32,
            DataType::Float64 => ArrowType::Float64,
            DataType::Decimal { precision, scale } => match of.byte_width() {
                Some(4) if !self.wide_decimals => ArrowType::Decimal32(precision, scale),
                Some(8) if !self.wide_decimals => ArrowType::Decimal64(precision, scale),
                Some(32) => ArrowType::Decimal256(precision, scale),
                _ => ArrowType::Decimal128(precision, scale),
            },
            DataType::Date => ArrowType::Date32,
            DataType::Time(TimeUnit::Millisecond) => ArrowType::Time32(ArrowUnit::Millisecond),
            DataType::Time(unit) => ArrowType::Time64(arrow_unit(unit)),
            DataType::Timestamp { unit, utc } => ArrowType::Timestamp(arrow_unit(unit), utc.then(|| "UTC".into())),
            DataType::FixedBinary(width) => ArrowType::FixedSizeBinary(
                width.try_into().map_err(|_| error!(Unsupported, "Arrow has no values of {width} bytes"))?,
            ),
            DataType::Binary if wide => ArrowType::LargeBinary,
            DataType::Binary => ArrowType::Binary,
            DataType::String if wide => ArrowType::LargeUtf8,
            DataType::String => ArrowType::Utf8,
            DataType::List(_) if wide => ArrowType::LargeList(children.remove(0)),
            DataType::List(_) => ArrowType::List(children.remove(0)),
            DataType::Map(_) => ArrowType::Map(children.remove(0), false),
            DataType::Struct(_) => ArrowType::Struct(children.into()),
        })
    }
}

impl Schema {
    /// The schema that [`Stream::export`](crate::Stream::export) gives for a batch with these fields and no rows. With
    /// [`ExportOptions::wide_offsets`], it is that of every such batch.
    pub fn export(&self, options: &ExportOptions) -> Result<ArrowSchema> {
        let fields = self.fields().iter().map(|field| options.empty_field(field));
        ArrowSchema::new(&ArrowType::Struct(fields.collect::<Result<Fields>>()?))
    }
}

pub(super) fn arrow_field(field: &Field, data_type: ArrowType) -> Result<FieldRef> {
    if field.name().contains('\0') {
        return Err(error!(
            Unsupported,
            "the name {:?} has a NUL, which Arrow's C interface cannot pass",
            field.name()
        ));
    }
    let metadata: HashMap<_, _> = field.id().map(|id| (FIELD_ID_KEY.to_owned(), id.to_string())).into_iter().collect();
    Ok(Arc::new(arrow_schema::Field::new(field.name(), data_type, field.is_nullable()).with_metadata(metadata)))
}

fn arrow_unit(unit: TimeUnit) -> ArrowUnit {
    match unit {
        TimeUnit::Millisecond => ArrowUnit::Millisecond,
        TimeUnit::Microsecond => ArrowUnit::Microsecond,
        TimeUnit::Nanosecond => ArrowUnit::Nanosecond,
    }
}

/// The type that a schema describes. The library that reads it recurses, so its depth is checked first.
pub(super) fn stored_type(schema: &ArrowSchema) -> Result<ArrowType> {
    check_depth(&schema.0, 0)?;
    ArrowType::try_from(&schema.0).map_err(|cause| error!(InvalidArgument, "the Arrow schema cannot be read: {cause}"))
}

fn check_depth(schema: &FFI_ArrowSchema, level: usize) -> Result<()> {
    check_level(level)?;
    schema.children().chain(schema.dictionary()).try_for_each(|inner| check_depth(inner, level + 1))
}

/// The type of the column that an array becomes.
pub(super) fn plinth_type(of: &ArrowType) -> Result<DataType> {
    let timestamp = |unit, zone: &Option<Arc<str>>| DataType::Timestamp { unit, utc: zone.is_some() };
    Ok(match of {
        ArrowType::Null => DataType::Null,
        ArrowType::Boolean => DataType::Boolean,
        ArrowType::Int8 => DataType::Int8,
        ArrowType::Int16 => DataType::Int16,
        ArrowType::Int32 => DataType::Int32,
        ArrowType::Int64 => DataType::Int64,
        ArrowType::UInt8 => DataType::UInt8,
        ArrowType::UInt16 => DataType::UInt16,
        ArrowType::UInt32 => DataType::UInt32,
        ArrowType::UInt64 => DataType::UInt64,
        ArrowType::Float16 => DataType::Float16,
        ArrowType::Float32 => DataType::Float32,
        ArrowType::Float64 => DataType::Float64,
        &(ArrowType::Decimal32(precision @ 1..=9, scale)
        | ArrowType::Decimal64(precision @ 1..=18, scale)
        | ArrowType::Decimal128(precision @ 1..=38, scale)
        | ArrowType::Decimal256(precision @ 1..=DataType::MAX_PRECISION, scale)) => {
            DataType::Decimal { precision, scale }
        }
        ArrowType::Date32 => DataType::Date,
        ArrowType::Time32(ArrowUnit::Millisecond) => DataType::Time(TimeUnit::Millisecond),
        ArrowType::Time64(ArrowUnit::Microsecond) => DataType::Time(TimeUnit::Microsecond),
        ArrowType::Time64(ArrowUnit::Nanosecond) => DataType::Time(TimeUnit::Nanosecond),
        ArrowType::Timestamp(ArrowUnit::Millisecond, zone) => timestamp(TimeUnit::Millisecond, zone),
        ArrowType::Timestamp(ArrowUnit::Microsecond, zone) => timestamp(TimeUnit::Microsecond, zone),
        ArrowType::Timestamp(ArrowUnit::Nanosecond, zone) => timestamp(TimeUnit::Nanosecond, zone),
        ArrowType::FixedSizeBinary(width @ 0..) => DataType::FixedBinary(width.cast_unsigned()),
        ArrowType::Binary | ArrowType::LargeBinary | ArrowType::BinaryView => DataType::Binary,
        ArrowType::Utf8 | ArrowType::LargeUtf8 | ArrowType::Utf8View => DataType::String,
        ArrowType::Dictionary(indices, values) if indices.is_integer() => plinth_type(values)?,
        ArrowType::List(element) | ArrowType::LargeList(element) => DataType::List(plinth_field(element)?.into()),
        ArrowType::Map(entry, _) if matches!(entry.data_type(), ArrowType::Struct(pair) if pair.len() == 2) => {
            DataType::Map(plinth_field(entry)?.into())
        }
        ArrowType::Struct(fields) => DataType::Struct(fields.iter().map(plinth_field).collect::<Result<_>>()?),
        other => return Err(error!(Unsupported, "Plinth has no type for Arrow's {other}; cast it first")),
    })
}

fn plinth_field(field: &FieldRef) -> Result<Field> {
    let data_type = plinth_type(field.data_type());
    let data_type = data_type.map_err(|error| error.at(format_args!("field {:?}", field.name())))?;
    // Arrow's C++ library writes -1 for no id.
    let id = field.metadata().get(FIELD_ID_KEY).and_then(|id| id.parse().ok()).filter(|&id| id >= 0);
    Ok(Field::new(field.name(), data_type, field.is_nullable()).with_id(id))
}
