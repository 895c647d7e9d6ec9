//! Types and fields.

use std::fmt::{self, Display};
use std::mem::discriminant;
use std::sync::Arc;

use super::Annotation;
use crate::Result;
use crate::error::error;
use crate::limits::TYPE_LEVELS;

/// Refuses a type that lies inside too many others.
pub(super) fn check_level(level: usize) -> Result<()> {
    if level > TYPE_LEVELS {
        return Err(error!(InvalidArgument, "a type cannot be nested more than {TYPE_LEVELS} deep"));
    }
    Ok(())
}

/// The resolution of a time or a timestamp.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum TimeUnit {
    /// Thousandths of a second.
    Millisecond,
    /// Millionths of a second.
    Microsecond,
    /// Billionths of a second.
    Nanosecond,
}

/// What a column's values mean. Whether offsets take 32 or 64 bits is a property of each column, not of its type.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum DataType {
    /// Only nulls, with no storage.
    Null,
    /// One bit a value.
    Boolean,
    /// Signed 8-bit integers.
    Int8,
    /// Signed 16-bit integers.
    Int16,
    /// Signed 32-bit integers.
    Int32,
    /// Signed 64-bit integers.
    Int64,
    /// Unsigned 8-bit integers.
    UInt8,
    /// Unsigned 16-bit integers.
    UInt16,
    /// Unsigned 32-bit integers.
    UInt32,
    /// Unsigned 64-bit integers.
    UInt64,
    /// IEEE 754 half precision.
    Float16,
    /// IEEE 754 single precision.
    Float32,
    /// IEEE 754 double precision.
    Float64,
    /// Scaled integers, in the narrowest of 32, 64, 128 and 256 bits that holds the precision.
    Decimal {
        /// Digits in all, from 1 to 76.
        precision: u8,
        /// Digits after the point.
        scale: i8,
    },
    /// Days since 1970-01-01, in 32 bits.
    Date,
    /// Time since midnight: 32 bits for milliseconds, else 64.
    Time(TimeUnit),
    /// Time since 1970-01-01 00:00, in 64 bits.
    Timestamp {
        /// The resolution.
        unit: TimeUnit,
        /// Whether values are instants in UTC rather than readings of a local clock.
        utc: bool,
    },
    /// Byte strings of one length.
    FixedBinary(u32),
    /// Byte strings of any length.
    Binary,
    /// Text. It should be UTF-8, but Plinth passes on whatever bytes were stored.
    String,
    /// Lists of the given element.
    List(Arc<Field>),
    /// Lists of the given entry, which is a struct of a key and a value.
    Map(Arc<Field>),
    /// Records of the given fields.
    Struct(Arc<[Field]>),
}

impl DataType {
    /// The most digits that a decimal has.
    pub const MAX_PRECISION: u8 = 76;

    /// Lists of `element`.
    pub fn list(element: Field) -> Self {
        Self::List(Arc::new(element))
    }

    /// Maps from `key`, which is made not nullable, to `value`.
    pub fn map(key: Field, value: Field) -> Self {
        Self::Map(Arc::new(Field::new("key_value", Self::Struct([key.with_nullable(false), value].into()), false)))
    }

    /// Checks a type that was put together by hand: its decimals, its maps' entries and its depth.
    pub fn validate(&self) -> Result<()> {
        self.validate_at(0)
    }

    fn validate_at(&self, level: usize) -> Result<()> {
        check_level(level)?;
        match self {
            Self::Decimal { precision, .. } if !(1..=Self::MAX_PRECISION).contains(precision) => {
                Err(error!(InvalidArgument, "a decimal cannot have {precision} digits"))
            }
            Self::Map(entry) if !matches!(&entry.data_type, Self::Struct(pair) if pair.len() == 2) => {
                Err(error!(InvalidArgument, "a map's entry must be a struct of a key and a value"))
            }
            _ => self.children().iter().try_for_each(|child| child.data_type.validate_at(level + 1)),
        }
    }

    /// The bytes of one value, for the types whose values take a fixed number of whole bytes.
    pub fn byte_width(&self) -> Option<u64> {
        Some(match self {
            Self::Int8 | Self::UInt8 => 1,
            Self::Int16 | Self::UInt16 | Self::Float16 => 2,
            Self::Int32 | Self::UInt32 | Self::Float32 | Self::Date | Self::Time(TimeUnit::Millisecond) => 4,
            Self::Int64 | Self::UInt64 | Self::Float64 | Self::Time(_) | Self::Timestamp { .. } => 8,
            Self::Decimal { precision: ..=9, .. } => 4,
            Self::Decimal { precision: ..=18, .. } => 8,
            Self::Decimal { precision: ..=38, .. } => 16,
            Self::Decimal { .. } => 32,
            Self::FixedBinary(width) => u64::from(*width),
            Self::Null | Self::Boolean | Self::Binary | Self::String => return None,
            Self::List(_) | Self::Map(_) | Self::Struct(_) => return None,
        })
    }

    /// The fields directly inside a list, map or struct; none for the other types.
    pub fn children(&self) -> &[Field] {
        match self {
            Self::List(child) | Self::Map(child) => std::slice::from_ref(child),
            Self::Struct(children) => children,
            _ => &[],
        }
    }

    /// Whether two differ at most in what their fields say beside their types, such as their names.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let (own, others) = (self.children(), other.children());
        let is_same_nesting = !own.is_empty() && discriminant(self) == discriminant(other) && own.len() == others.len();
        self == other || is_same_nesting && own.iter().zip(others).all(|(a, b)| a.data_type.is_like(&b.data_type))
    }

    /// Two types for a message, with as much of their fields as it takes to tell them apart.
    pub(crate) fn contrast(&self, other: &Self) -> [String; 2] {
        let look_alike = self != other && self.to_string() == other.to_string();
        [self, other].map(|each| if look_alike { format!("{each:#}") } else { each.to_string() })
    }

    /// Whether it is a plain integer, and not a date, a time or a decimal.
    pub(crate) fn is_integer(&self) -> bool {
        self.is_unsigned() || matches!(self, Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64)
    }

    pub(crate) fn is_unsigned(&self) -> bool {
        matches!(self, Self::UInt8 | Self::UInt16 | Self::UInt32 | Self::UInt64)
    }

    pub(crate) fn is_float(&self) -> bool {
        matches!(self, Self::Float16 | Self::Float32 | Self::Float64)
    }

    /// A decimal's digits after the point, or 0 for any other type.
    pub(crate) fn decimal_scale(&self) -> i8 {
        if let Self::Decimal { scale, .. } = self { *scale } else { 0 }
    }

    pub(crate) fn has_offsets(&self) -> bool {
        matches!(self, Self::Binary | Self::String | Self::List(_) | Self::Map(_))
    }
}

impl Display for TimeUnit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Millisecond => "ms",
            Self::Microsecond => "us",
            Self::Nanosecond => "ns",
        })
    }
}

/// With `{:#}` it shows all that its fields say.
impl Display for DataType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decimal { precision, scale } => write!(out, "decimal({precision}, {scale})"),
            Self::Time(unit) => write!(out, "time({unit})"),
            Self::Timestamp { unit, utc: true } => write!(out, "timestamp({unit}, UTC)"),
            Self::Timestamp { unit, utc: false } => write!(out, "timestamp({unit})"),
            Self::FixedBinary(width) => write!(out, "binary({width})"),
            Self::List(element) | Self::Map(element) if out.alternate() => {
                write!(out, "{}<{}>", if matches!(self, Self::Map(_)) { "map" } else { "list" }, in_full(element))
            }
            Self::Struct(fields) if out.alternate() => {
                write!(out, "struct<{}>", Vec::from_iter(fields.iter().map(in_full)).join(", "))
            }
            Self::List(element) => write!(out, "list<{}>", element.data_type),
            Self::Map(entry) => write!(out, "map<{}>", joined(entry.data_type.children())),
            Self::Struct(fields) => write!(out, "struct<{}>", joined(fields)),
            plain => out.write_str(&format!("{plain:?}").to_lowercase()),
        }
    }
}

fn in_full(field: &Field) -> String {
    let not_null = if field.nullable { "" } else { " not null" };
    let id = field.id.map(|id| format!(" id {id}")).unwrap_or_default();
    let annotation = field.annotation.as_ref().map(|it| format!(" as {it}")).unwrap_or_default();
    format!("{}: {:#}{not_null}{id}{annotation}", field.name, field.data_type)
}

fn joined(fields: &[Field]) -> String {
    fields.iter().map(|field| format!("{}: {}", field.name, field.data_type)).collect::<Vec<_>>().join(", ")
}

/// A named place for values of one type.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Field {
    name: String,
    data_type: DataType,
    nullable: bool,
    id: Option<i32>,
    annotation: Option<Annotation>,
}

impl Field {
    /// A field with the given name and type.
    pub fn new(name: impl Into<String>, data_type: DataType, nullable: bool) -> Self {
        Self { name: name.into(), data_type, nullable, id: None, annotation: None }
    }

    /// The same field with this id, or with none.
    #[must_use]
    pub fn with_id(self, id: Option<i32>) -> Self {
        Self { id, ..self }
    }

    /// The same field with this annotation, or with none. The writer refuses one that does not suit the type.
    #[must_use]
    pub fn with_annotation(self, annotation: Option<Annotation>) -> Self {
        Self { annotation, ..self }
    }

    /// The same field with another type. It keeps its annotation if that suits the new type.
    #[must_use]
    pub fn with_type(self, data_type: DataType) -> Self {
        Self { annotation: self.annotation.filter(|annotation| annotation.suits(&data_type)), data_type, ..self }
    }

    /// The same field, nullable or not.
    #[must_use]
    pub fn with_nullable(self, nullable: bool) -> Self {
        Self { nullable, ..self }
    }

    /// The same list, map or struct with other children.
    pub(crate) fn with_children(&self, mut children: Vec<Self>) -> Self {
        let data_type = match self.data_type {
            DataType::List(_) => DataType::List(Arc::new(children.remove(0))),
            DataType::Map(_) => DataType::Map(Arc::new(children.remove(0))),
            _ => DataType::Struct(children.into()),
        };
        self.clone().with_type(data_type)
    }

    /// The field's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of its values.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// Whether its values may be null.
    pub fn is_nullable(&self) -> bool {
        self.nullable
    }

    /// The number by which a table format knows the field, whatever it is called. Parquet files store it.
    pub fn id(&self) -> Option<i32> {
        self.id
    }

    /// What a Parquet file says of it beyond its type.
    pub fn annotation(&self) -> Option<&Annotation> {
        self.annotation.as_ref()
    }
}
