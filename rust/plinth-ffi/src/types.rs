//! One node of a type's tree, as plain numbers.

use std::sync::Arc;

use bytemuck::CheckedBitPattern;
use plinth::{Annotation, DataType, Field, Result, Schema, TimeUnit};

use crate::codes::decode;
use crate::status::{internal, invalid};

/// What a column's values mean.
#[derive(CheckedBitPattern, Clone, Copy, Debug)]
#[repr(u32)]
pub enum PlinthTypeKind {
    /// Only nulls, with no storage.
    Null = 0,
    /// One bit a value.
    Boolean = 1,
    Int8 = 2,
    Int16 = 3,
    Int32 = 4,
    Int64 = 5,
    Uint8 = 6,
    Uint16 = 7,
    Uint32 = 8,
    Uint64 = 9,
    Float16 = 10,
    Float32 = 11,
    Float64 = 12,
    /// Scaled integers, in the narrowest of 32, 64, 128 and 256 bits that holds the precision.
    Decimal = 13,
    /// Days since 1970-01-01, in 32 bits.
    Date = 14,
    /// Time since midnight: 32 bits for milliseconds, else 64.
    Time = 15,
    /// Time since 1970-01-01 00:00, in 64 bits.
    Timestamp = 16,
    /// Byte strings of one length.
    FixedBinary = 17,
    /// Byte strings of any length.
    Binary = 18,
    /// Text. It should be UTF-8, but Plinth passes on whatever bytes were stored.
    String = 19,
    /// Its one child is the element.
    List = 20,
    /// Its one child is the entry, a struct of a key and a value.
    Map = 21,
    /// Its children are the fields.
    Struct = 22,
}

/// The resolution of a time or a timestamp.
#[derive(CheckedBitPattern, Clone, Copy)]
#[repr(u32)]
pub enum PlinthTimeUnit {
    Millisecond = 0,
    Microsecond = 1,
    Nanosecond = 2,
}

/// What a Parquet file says of a field beyond its type. The reader reports it, and the writer writes it back.
#[derive(CheckedBitPattern, Clone, Copy)]
#[repr(u32)]
pub enum PlinthAnnotation {
    None = 0,
    /// Timestamps in microseconds or nanoseconds that are stored as INT96, or the 12 bytes of such values.
    Int96 = 1,
    /// Times of day in UTC, and not on a local clock.
    UtcTime = 2,
    /// 16 bytes that are a UUID.
    Uuid = 3,
    /// 12 bytes that count months, days and milliseconds.
    Interval = 4,
    /// Strings that are JSON.
    Json = 5,
    /// Strings that name the members of an enum.
    Enum = 6,
    /// Binary that is BSON.
    Bson = 7,
    /// Any other member of the format's LogicalType union, such as VARIANT or GEOMETRY.
    Other = 8,
}

/// `logical_type` is for [`PlinthAnnotation::Other`] alone.
pub fn annotation(code: u32, logical_type: &[u8]) -> Result<Option<Annotation>> {
    Ok(Some(match decode(code, "annotation")? {
        PlinthAnnotation::None => return Ok(None),
        PlinthAnnotation::Int96 => Annotation::Int96,
        PlinthAnnotation::UtcTime => Annotation::UtcTime,
        PlinthAnnotation::Uuid => Annotation::Uuid,
        PlinthAnnotation::Interval => Annotation::Interval,
        PlinthAnnotation::Json => Annotation::Json,
        PlinthAnnotation::Enum => Annotation::Enum,
        PlinthAnnotation::Bson => Annotation::Bson,
        PlinthAnnotation::Other => Annotation::Other(logical_type.into()),
    }))
}

/// The arguments of [`annotation`] that give a field's.
pub fn annotation_code(field: &Field) -> Result<(u32, &[u8])> {
    let code = match field.annotation() {
        None => PlinthAnnotation::None,
        Some(Annotation::Int96) => PlinthAnnotation::Int96,
        Some(Annotation::UtcTime) => PlinthAnnotation::UtcTime,
        Some(Annotation::Uuid) => PlinthAnnotation::Uuid,
        Some(Annotation::Interval) => PlinthAnnotation::Interval,
        Some(Annotation::Json) => PlinthAnnotation::Json,
        Some(Annotation::Enum) => PlinthAnnotation::Enum,
        Some(Annotation::Bson) => PlinthAnnotation::Bson,
        Some(Annotation::Other(logical_type)) => return Ok((PlinthAnnotation::Other as u32, logical_type)),
        Some(unknown) => return Err(internal(format_args!("{unknown} has no code"))),
    };
    Ok((code as u32, &[]))
}

/// A type without its children. What does not apply to the kind is zero.
#[derive(Default)]
pub struct TypeNode {
    pub kind: u32,
    pub precision: i32,
    pub scale: i32,
    pub unit: u32,
    pub utc: bool,
    pub byte_width: u64,
}

impl TypeNode {
    pub fn of(data_type: &DataType) -> Result<Self> {
        let byte_width = data_type.byte_width().unwrap_or(0);
        let plain = Self { kind: kind_of(data_type)? as u32, byte_width, ..Self::default() };
        Ok(match *data_type {
            DataType::Decimal { precision, scale } => {
                Self { precision: precision.into(), scale: scale.into(), ..plain }
            }
            DataType::Time(unit) => Self { unit: unit_code(unit)? as u32, ..plain },
            DataType::Timestamp { unit, utc } => Self { unit: unit_code(unit)? as u32, utc, ..plain },
            _ => plain,
        })
    }

    pub fn with_children(&self, children: &[Field]) -> Result<DataType> {
        use PlinthTypeKind as Kind;
        let data_type = match (decode(self.kind, "kind of type")?, children) {
            (Kind::Null, []) => DataType::Null,
            (Kind::Boolean, []) => DataType::Boolean,
            (Kind::Int8, []) => DataType::Int8,
            (Kind::Int16, []) => DataType::Int16,
            (Kind::Int32, []) => DataType::Int32,
            (Kind::Int64, []) => DataType::Int64,
            (Kind::Uint8, []) => DataType::UInt8,
            (Kind::Uint16, []) => DataType::UInt16,
            (Kind::Uint32, []) => DataType::UInt32,
            (Kind::Uint64, []) => DataType::UInt64,
            (Kind::Float16, []) => DataType::Float16,
            (Kind::Float32, []) => DataType::Float32,
            (Kind::Float64, []) => DataType::Float64,
            (Kind::Decimal, []) => self.decimal()?,
            (Kind::Date, []) => DataType::Date,
            (Kind::Time, []) => DataType::Time(self.time_unit()?),
            (Kind::Timestamp, []) => DataType::Timestamp { unit: self.time_unit()?, utc: self.utc },
            (Kind::FixedBinary, []) => self.fixed_binary()?,
            (Kind::Binary, []) => DataType::Binary,
            (Kind::String, []) => DataType::String,
            (Kind::List, [element]) => DataType::list(element.clone()),
            (Kind::Map, [entry]) => DataType::Map(Arc::new(entry.clone())),
            (Kind::Struct, fields) => DataType::Struct(fields.into()),
            (kind, _) => return Err(invalid(format_args!("a {kind:?} cannot have {} children", children.len()))),
        };
        data_type.validate().map(|()| data_type)
    }

    fn decimal(&self) -> Result<DataType> {
        match (self.precision.try_into(), self.scale.try_into()) {
            (Ok(precision @ 1..=DataType::MAX_PRECISION), Ok(scale)) => Ok(DataType::Decimal { precision, scale }),
            _ => Err(invalid(format_args!("there is no decimal({}, {})", self.precision, self.scale))),
        }
    }

    fn fixed_binary(&self) -> Result<DataType> {
        let too_wide = |_| invalid(format_args!("a value cannot be {} bytes wide", self.byte_width));
        self.byte_width.try_into().map(DataType::FixedBinary).map_err(too_wide)
    }

    fn time_unit(&self) -> Result<TimeUnit> {
        Ok(match decode(self.unit, "time unit")? {
            PlinthTimeUnit::Millisecond => TimeUnit::Millisecond,
            PlinthTimeUnit::Microsecond => TimeUnit::Microsecond,
            PlinthTimeUnit::Nanosecond => TimeUnit::Nanosecond,
        })
    }
}

/// A schema crosses as the struct of its fields.
pub fn as_struct(schema: &Schema) -> DataType {
    DataType::Struct(schema.fields().into())
}

pub fn as_schema(data_type: &DataType) -> Result<Schema> {
    let DataType::Struct(fields) = data_type else { return Err(invalid(format_args!("{data_type} is not a schema"))) };
    Ok(Schema::new(fields.iter().cloned()))
}

fn kind_of(data_type: &DataType) -> Result<PlinthTypeKind> {
    use PlinthTypeKind as Kind;
    Ok(match data_type {
        DataType::Null => Kind::Null,
        DataType::Boolean => Kind::Boolean,
        DataType::Int8 => Kind::Int8,
        DataType::Int16 => Kind::Int16,
        DataType::Int32 => Kind::Int32,
        DataType::Int64 => Kind::Int64,
        DataType::UInt8 => Kind::Uint8,
        DataType::UInt16 => Kind::Uint16,
        DataType::UInt32 => Kind::Uint32,
        DataType::UInt64 => Kind::Uint64,
        DataType::Float16 => Kind::Float16,
        DataType::Float32 => Kind::Float32,
        DataType::Float64 => Kind::Float64,
        DataType::Decimal { .. } => Kind::Decimal,
        DataType::Date => Kind::Date,
        DataType::Time(_) => Kind::Time,
        DataType::Timestamp { .. } => Kind::Timestamp,
        DataType::FixedBinary(_) => Kind::FixedBinary,
        DataType::Binary => Kind::Binary,
        DataType::String => Kind::String,
        DataType::List(_) => Kind::List,
        DataType::Map(_) => Kind::Map,
        DataType::Struct(_) => Kind::Struct,
        _ => return Err(internal(format_args!("{data_type} has no code"))),
    })
}

fn unit_code(unit: TimeUnit) -> Result<PlinthTimeUnit> {
    match unit {
        TimeUnit::Millisecond => Ok(PlinthTimeUnit::Millisecond),
        TimeUnit::Microsecond => Ok(PlinthTimeUnit::Microsecond),
        TimeUnit::Nanosecond => Ok(PlinthTimeUnit::Nanosecond),
        _ => Err(internal(format_args!("the unit {unit} has no code"))),
    }
}
