//! Prints JSON, with whatever a terminal would obey escaped.

use std::collections::HashSet;
use std::io::{self, Write};

use plinth::Field;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::is_obeyed;
use crate::failure::invalid;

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
        for (at, letter) in text.char_indices().filter(|&(_, letter)| letter > ' ' && is_obeyed(letter)) {
            write!(self.0, "{}\\u{:04x}", &text[written..at], u32::from(letter))?;
            written = at + letter.len_utf8();
        }
        self.0.write_all(&bytes[written..]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
