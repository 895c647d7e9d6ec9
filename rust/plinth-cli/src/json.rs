//! JSON that a terminal only shows, and Arrow values as JSON.

use std::collections::HashSet;
use std::io::{self, Write};

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_cast::display::ArrayFormatter;
use arrow_schema::{ArrowError, DataType};
use plinth::Field;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::failure::invalid;
use crate::{cell, table};

/// Prints a value on one line.
pub fn print_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(Escaping(out), value)?;
    writeln!(out)
}

pub fn print_pretty(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(Escaping(out), value)?;
    writeln!(out)
}

/// The same for a list of more items than are worth keeping.
pub fn print_list(out: &mut impl Write, items: impl Iterator<Item = Value>) -> io::Result<()> {
    serde_json::Serializer::pretty(Escaping(out)).collect_seq(items)?;
    writeln!(out)
}

pub fn check_names_differ(fields: &[Field]) -> plinth::Result<()> {
    let mut names = HashSet::new();
    let Some(name) = fields.iter().map(Field::name).find(|name| !names.insert(*name)) else { return Ok(()) };
    Err(invalid(format_args!("two columns are named {name:?}, and JSON can hold only one; use --format table")))
}

/// Escapes what a terminal would obey, beyond the characters below a space, which JSON itself does. The serialiser
/// writes whole characters.
struct Escaping<'a, W>(&'a mut W);

impl<W: Write> Write for Escaping<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (text, mut written) = (str::from_utf8(bytes).map_err(io::Error::other)?, 0);
        for (at, letter) in text.char_indices().filter(|&(_, letter)| letter > ' ' && table::is_obeyed(letter)) {
            write!(self.0, "{}\\u{:04x}", &text[written..at], u32::from(letter))?;
            written = at + letter.len_utf8();
        }
        self.0.write_all(&bytes[written..]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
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
        Ok(Self {
            array,
            text: cell::formatter(array)?,
            inside: inside.into_iter().map(Self::of).collect::<Result<_, _>>()?,
        })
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
