//! Arrow values as text and as JSON.

use std::fmt::Write;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Int64Array, LargeBinaryArray};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, ArrayFormatterFactory, DisplayIndex, FormatOptions, FormatResult};
use arrow_schema::{ArrowError, DataType, Field};
use serde::{Serialize, Serializer};
use serde_json::Value;

const NULL: &str = "null";

/// Formats an array that was exported with wide offsets.
pub fn formatter(array: &dyn Array) -> Result<ArrayFormatter<'_>, ArrowError> {
    let options = FormatOptions::new().with_null(NULL).with_formatter_factory(Some(&Exceptions));
    let exception = Exceptions.create_array_formatter(array, &options, None)?;
    exception.map_or_else(|| ArrayFormatter::try_new(array, &options), Ok)
}

/// The types that Arrow's own formatter cannot be given, at any depth.
#[derive(Debug)]
struct Exceptions;

impl ArrayFormatterFactory for Exceptions {
    fn create_array_formatter<'a>(
        &self,
        array: &'a dyn Array,
        _: &FormatOptions<'a>,
        _: Option<&'a Field>,
    ) -> Result<Option<ArrayFormatter<'a>>, ArrowError> {
        let cells: Box<dyn DisplayIndex> = match array.data_type() {
            DataType::LargeUtf8 => Box::new(Text(array.as_string::<i64>().clone().into())),
            temporal if temporal.is_temporal() => Box::new(Times::new(array)?),
            _ => return Ok(None),
        };
        Ok(Some(ArrayFormatter::new(cells, true)))
    }
}

/// Stored strings may not be UTF-8, and Arrow would trust them to be.
struct Text(LargeBinaryArray);

impl DisplayIndex for Text {
    fn write(&self, row: usize, out: &mut dyn Write) -> FormatResult {
        let text = self.0.is_valid(row).then(|| String::from_utf8_lossy(self.0.value(row)));
        Ok(out.write_str(text.as_deref().unwrap_or(NULL))?)
    }
}

/// Arrow needs a database of time zones to know even UTC, and has no calendar for the far dates that mean "never".
struct Times {
    local: ArrayRef,
    zone: &'static str,
    stored: Int64Array,
}

impl Times {
    fn new(array: &dyn Array) -> Result<Self, ArrowError> {
        let stored = cast(array, &DataType::Int64)?;
        let (local, zone) = match array.data_type() {
            DataType::Timestamp(unit, Some(_)) => (cast(&stored, &DataType::Timestamp(*unit, None))?, "Z"),
            _ => (array.slice(0, array.len()), ""),
        };
        Ok(Self { local, zone, stored: stored.as_primitive().clone() })
    }
}

impl DisplayIndex for Times {
    fn write(&self, row: usize, out: &mut dyn Write) -> FormatResult {
        if self.stored.is_null(row) {
            return Ok(out.write_str(NULL)?);
        }
        Ok(match ArrayFormatter::try_new(&self.local, &FormatOptions::new())?.value(row).try_to_string() {
            Ok(reading) => write!(out, "{reading}{}", self.zone),
            Err(_) => write!(out, "{}", self.stored.value(row)),
        }?)
    }
}

/// The values of an array that was exported with wide offsets.
pub struct Cells<'a> {
    array: &'a dyn Array,
    text: ArrayFormatter<'a>,
    /// Those of a list's elements, a map's entries or a struct's fields.
    inside: Vec<Self>,
}

impl<'a> Cells<'a> {
    pub fn of(array: &'a dyn Array) -> Result<Self, ArrowError> {
        let inside: Vec<&dyn Array> = match array.data_type() {
            DataType::LargeList(_) => vec![array.as_list::<i64>().values().as_ref()],
            DataType::Map(..) => vec![array.as_map().entries()],
            DataType::Struct(_) => array.as_struct().columns().iter().map(AsRef::as_ref).collect(),
            _ => Vec::new(),
        };
        Ok(Self { array, text: formatter(array)?, inside: inside.into_iter().map(Self::of).collect::<Result<_, _>>()? })
    }

    /// A flat value. A number keeps every digit. What JSON has no number for is a string, as a table shows it.
    pub fn value(&self, row: usize) -> Value {
        let is_literal = self.array.data_type().is_numeric() || *self.array.data_type() == DataType::Boolean;
        self.flat_text(row)
            .map_or(Value::Null, |text| is_literal.then(|| text.parse().ok()).flatten().unwrap_or(Value::String(text)))
    }

    /// A flat value as a table shows it, or a nested one as JSON. A null has no text.
    pub fn text(&self, row: usize) -> Option<String> {
        if !self.array.data_type().is_nested() || self.array.is_null(row) {
            return self.flat_text(row);
        }
        Some(serde_json::to_string(&self.at(row)).expect("every cell has JSON"))
    }

    pub fn at(&self, row: usize) -> impl Serialize {
        Cell { of: self, row }
    }

    fn flat_text(&self, row: usize) -> Option<String> {
        (!self.array.data_type().is_null() && self.array.is_valid(row)).then(|| self.text.value(row).to_string())
    }
}

struct Cell<'a> {
    of: &'a Cells<'a>,
    row: usize,
}

impl Serialize for Cell<'_> {
    /// A map is a list of its entries, since its keys may repeat and need not be strings.
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (Cells { array, inside, .. }, row) = (self.of, self.row);
        let rows = match array.data_type() {
            _ if array.is_null(row) => return out.serialize_none(),
            DataType::LargeList(_) => [0, 1].map(|end| array.as_list::<i64>().value_offsets()[row + end] as usize),
            DataType::Map(..) => [0, 1].map(|end| array.as_map().value_offsets()[row + end] as usize),
            DataType::Struct(fields) => {
                return out.collect_map(fields.iter().zip(inside).map(|(field, of)| (field.name(), Cell { of, row })));
            }
            _ => return self.of.value(row).serialize(out),
        };
        out.collect_seq((rows[0]..rows[1]).map(|row| Cell { of: &inside[0], row }))
    }
}
