//! One node of a stored schema, and what its annotations mean.

use parquet::basic::{Repetition, Type as Physical};

use crate::error::error;
use crate::parquet::format::thrift::Thrift;
use crate::{Annotation, DataType, Result, TimeUnit};

/// The format's `SchemaElement`.
#[derive(Clone, Default)]
pub(super) struct Element {
    pub name: String,
    pub children: i64,
    pub field_id: Option<i32>,
    pub logical: Option<Logical>,
    /// What its logical type says that a [`DataType`] cannot.
    annotation: Option<Annotation>,
    is_annotated: bool,
    physical: Option<i64>,
    length: Option<i64>,
    repetition: Option<i64>,
}

/// What a logical type, or the converted type that came before it, says of a node.
#[derive(Clone, PartialEq)]
pub(super) enum Logical {
    List,
    Map,
    Decimal { precision: i64, scale: i64 },
    Leaf(DataType),
}

impl Element {
    pub fn read(thrift: &mut Thrift) -> Result<Self> {
        let mut element = Self::default();
        let (mut name, mut converted, mut precision, mut scale) = (None, None, 0, 0);
        thrift.fields(|value, id| {
            element.is_annotated |= matches!(id, 6 | 10);
            match id {
                1 => element.physical = value.int()?,
                2 => element.length = value.int()?,
                3 => element.repetition = value.int()?,
                4 => name = value.text()?,
                5 => element.children = value.int()?.unwrap_or(0),
                6 => converted = value.int()?,
                7 => scale = value.int()?.unwrap_or(0),
                8 => precision = value.int()?.unwrap_or(0),
                9 => element.field_id = value.int()?.and_then(|id| id.try_into().ok()),
                10 => (element.logical, element.annotation) = logical_type(value)?,
                _ => {}
            }
            Ok(())
        })?;
        element.name = name.ok_or_else(|| error!(CorruptInput, "a field of the schema has no name"))?;
        if element.logical.is_none() {
            element.logical = converted.and_then(|id| converted_type(id, precision, scale));
            element.annotation = element.annotation.or_else(|| converted_annotation(converted?));
        }
        if element.physical == Some(Physical::INT96 as i64) && element.is_leaf() {
            element.annotation = Some(Annotation::Int96);
        }
        Ok(element)
    }

    /// The same, but INT96 is 12 fixed bytes in no known order. Its pages would be no different.
    pub fn verbatim(self) -> Self {
        match self.annotation {
            Some(Annotation::Int96) => {
                let physical = Some(Physical::FIXED_LEN_BYTE_ARRAY as i64);
                Self { physical, length: Some(12), logical: None, is_annotated: true, ..self }
            }
            _ => self,
        }
    }

    /// Its annotation, unless that cannot apply to the type.
    pub fn annotation_of(&self, data_type: &DataType) -> Option<Annotation> {
        self.annotation.clone().filter(|annotation| annotation.suits(data_type))
    }

    /// The schema whose one column is required, has this name, and is otherwise like `leaf`.
    pub fn schema_of(leaf: &Self, name: &str) -> Vec<Self> {
        vec![Self { children: 1, ..Self::default() }, Self { name: name.into(), repetition: None, ..leaf.clone() }]
    }

    /// Whether a leaf's values sort as those of its type do. An annotation that is ignored may have another order.
    pub fn has_known_order(&self, data_type: &DataType) -> bool {
        match &self.logical {
            Some(Logical::Leaf(meant)) => meant == data_type,
            Some(_) => matches!(data_type, DataType::Decimal { .. }),
            None => !self.is_annotated,
        }
    }

    /// Some writers give groups a physical type too, so children decide.
    pub fn is_leaf(&self) -> bool {
        self.children == 0 && self.physical.is_some()
    }

    pub fn repetition(&self) -> Result<Repetition> {
        match self.repetition {
            None | Some(0) => Ok(Repetition::REQUIRED),
            Some(1) => Ok(Repetition::OPTIONAL),
            Some(2) => Ok(Repetition::REPEATED),
            Some(unknown) => Err(error!(CorruptInput, "unknown repetition {unknown}")),
        }
    }

    /// A leaf's physical type, and its length in bytes if that type takes one.
    pub fn storage(&self) -> Result<(Physical, i32)> {
        let physical = Physical::VARIANTS.iter().find(|&&known| Some(known as i64) == self.physical);
        let &physical = physical.ok_or_else(|| error!(CorruptInput, "unknown physical type"))?;
        if physical != Physical::FIXED_LEN_BYTE_ARRAY {
            return Ok((physical, 0));
        }
        match i32::try_from(self.length.unwrap_or(0)) {
            Ok(length @ 1..) => Ok((physical, length)),
            _ => Err(error!(CorruptInput, "fixed-length values have no valid length")),
        }
    }

    /// A leaf's type. An annotation that cannot apply to what is stored is ignored.
    pub fn data_type(&self) -> Result<DataType> {
        let (physical, length) = self.storage()?;
        let stored = match physical {
            Physical::BOOLEAN => DataType::Boolean,
            Physical::INT32 => DataType::Int32,
            Physical::INT64 => DataType::Int64,
            Physical::INT96 => DataType::Timestamp { unit: TimeUnit::Microsecond, utc: false },
            Physical::FLOAT => DataType::Float32,
            Physical::DOUBLE => DataType::Float64,
            Physical::BYTE_ARRAY => DataType::Binary,
            Physical::FIXED_LEN_BYTE_ARRAY => DataType::FixedBinary(length.cast_unsigned()),
        };
        match &self.logical {
            Some(Logical::Leaf(meant)) if can_store(&stored, meant) => Ok(meant.clone()),
            Some(Logical::Decimal { precision, scale }) if can_store_decimals(&stored) => decimal(*precision, *scale),
            _ => Ok(stored),
        }
    }
}

fn can_store(stored: &DataType, meant: &DataType) -> bool {
    use DataType::*;
    match meant {
        Int8 | Int16 | Int32 | UInt8 | UInt16 | UInt32 | Date | Time(TimeUnit::Millisecond) => *stored == Int32,
        Int64 | UInt64 | Time(_) | Timestamp { .. } => *stored == Int64,
        Float16 => *stored == FixedBinary(2),
        String => *stored == Binary,
        other => *other == Null,
    }
}

fn can_store_decimals(stored: &DataType) -> bool {
    matches!(stored, DataType::Int32 | DataType::Int64 | DataType::Binary | DataType::FixedBinary(_))
}

fn decimal(precision: i64, scale: i64) -> Result<DataType> {
    if precision < 1 || !(0..=precision).contains(&scale) {
        return Err(error!(CorruptInput, "no decimal has precision {precision} and scale {scale}"));
    }
    if precision > i64::from(DataType::MAX_PRECISION) {
        return Err(error!(Unsupported, "decimals of {precision} digits; the most is {}", DataType::MAX_PRECISION));
    }
    Ok(DataType::Decimal { precision: precision as u8, scale: scale as i8 })
}

/// The `ConvertedType` enum. INTERVAL and unknown values leave the stored bytes as they are.
fn converted_type(id: i64, precision: i64, scale: i64) -> Option<Logical> {
    Some(Logical::Leaf(match id {
        1 | 2 => return Some(Logical::Map),
        3 => return Some(Logical::List),
        5 => return Some(Logical::Decimal { precision, scale }),
        0 | 4 | 19 => DataType::String,
        20 => DataType::Binary,
        6 => DataType::Date,
        7 => DataType::Time(TimeUnit::Millisecond),
        8 => DataType::Time(TimeUnit::Microsecond),
        9 => DataType::Timestamp { unit: TimeUnit::Millisecond, utc: true },
        10 => DataType::Timestamp { unit: TimeUnit::Microsecond, utc: true },
        11..=14 => integer(8 << (id - 11), false)?,
        15..=18 => integer(8 << (id - 15), true)?,
        // Arrow's C++ library once wrote this, which the format never had.
        24 => DataType::Null,
        _ => return None,
    }))
}

/// The members of `ConvertedType` that say more than a type does.
fn converted_annotation(id: i64) -> Option<Annotation> {
    Some(match id {
        4 => Annotation::Enum,
        7 | 8 => Annotation::UtcTime,
        19 => Annotation::Json,
        20 => Annotation::Bson,
        21 => Annotation::Interval,
        _ => return None,
    })
}

/// The `LogicalType` union. VARIANT, geometries and unknown members leave what is stored as it is.
fn logical_type(thrift: &mut Thrift) -> Result<(Option<Logical>, Option<Annotation>)> {
    let (start, leaf) = (thrift.rest(), |data_type| Some(Logical::Leaf(data_type)));
    let (mut found, mut is_other) = ((None, None), false);
    thrift.fields(|member, id| {
        found = match id {
            1 => (leaf(DataType::String), None),
            2 => (Some(Logical::Map), None),
            3 => (Some(Logical::List), None),
            4 => (leaf(DataType::String), Some(Annotation::Enum)),
            5 => (decimal_type(member)?, None),
            6 => (leaf(DataType::Date), None),
            7 => match time_type(member)? {
                Some((unit, utc)) => (leaf(DataType::Time(unit)), utc.then_some(Annotation::UtcTime)),
                None => (None, None),
            },
            8 => (time_type(member)?.and_then(|(unit, utc)| leaf(DataType::Timestamp { unit, utc })), None),
            10 => (int_type(member)?.and_then(leaf), None),
            11 => (leaf(DataType::Null), None),
            12 => (leaf(DataType::String), Some(Annotation::Json)),
            13 => (leaf(DataType::Binary), Some(Annotation::Bson)),
            14 => (leaf(DataType::FixedBinary(16)), Some(Annotation::Uuid)),
            15 => (leaf(DataType::Float16), None),
            _ => (None, None),
        };
        is_other = id > 15 && member.is_struct();
        Ok(())
    })?;
    let whole = || Annotation::Other(start[..start.len() - thrift.rest().len()].into());
    Ok(if is_other { (None, Some(whole())) } else { found })
}

/// Whether these bytes are what [`Annotation::Other`] holds, with nothing after it.
pub(crate) fn is_other_logical_type(bytes: &[u8]) -> bool {
    matches!(logical_type(&mut Thrift::new(bytes)), Ok((_, Some(Annotation::Other(read)))) if *read == *bytes)
}

fn decimal_type(thrift: &mut Thrift) -> Result<Option<Logical>> {
    let (mut scale, mut precision) = (0, None);
    thrift.fields(|value, id| {
        match id {
            1 => scale = value.int()?.unwrap_or(0),
            2 => precision = value.int()?,
            _ => {}
        }
        Ok(())
    })?;
    Ok(precision.map(|precision| Logical::Decimal { precision, scale }))
}

/// The unit of a `TimeType` or `TimestampType`, and whether it is adjusted to UTC.
fn time_type(thrift: &mut Thrift) -> Result<Option<(TimeUnit, bool)>> {
    let (mut utc, mut unit) = (false, None);
    thrift.fields(|value, id| {
        match id {
            1 => utc = value.bool().unwrap_or(false),
            2 => unit = time_unit(value)?,
            _ => {}
        }
        Ok(())
    })?;
    Ok(unit.map(|unit| (unit, utc)))
}

fn time_unit(thrift: &mut Thrift) -> Result<Option<TimeUnit>> {
    Ok(match thrift.member()? {
        Some(1) => Some(TimeUnit::Millisecond),
        Some(2) => Some(TimeUnit::Microsecond),
        Some(3) => Some(TimeUnit::Nanosecond),
        _ => None,
    })
}

fn int_type(thrift: &mut Thrift) -> Result<Option<DataType>> {
    let (mut bits, mut signed) = (None, None);
    thrift.fields(|value, id| {
        match id {
            1 => bits = value.int()?,
            2 => signed = value.bool(),
            _ => {}
        }
        Ok(())
    })?;
    Ok(bits.zip(signed).and_then(|(bits, signed)| integer(bits, signed)))
}

fn integer(bits: i64, signed: bool) -> Option<DataType> {
    Some(match (bits, signed) {
        (8, true) => DataType::Int8,
        (16, true) => DataType::Int16,
        (32, true) => DataType::Int32,
        (64, true) => DataType::Int64,
        (8, false) => DataType::UInt8,
        (16, false) => DataType::UInt16,
        (32, false) => DataType::UInt32,
        (64, false) => DataType::UInt64,
        _ => return None,
    })
}
