//! Tables for people.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

/// A wider cell is printed whole and sticks out. Padding every other row to match could dwarf what they hold.
const WIDEST_COLUMN: usize = 200;

/// Prints rows of text under a header.
pub fn print<Row: IntoIterator<Item = String>>(
    out: &mut impl Write,
    header: impl IntoIterator<Item = impl AsRef<str>>,
    rows: impl IntoIterator<Item = Row>,
) -> io::Result<()> {
    let rows: Vec<_> = rows.into_iter().map(Vec::from_iter).collect();
    print_streamed(out, header, || rows.iter())
}

/// The same for more rows than are worth keeping. They are made twice: to measure the columns, and then to print.
pub fn print_streamed<Rows: Iterator<Item: IntoIterator<Item: AsRef<str>>>>(
    out: &mut impl Write,
    header: impl IntoIterator<Item = impl AsRef<str>>,
    rows: impl Fn() -> Rows,
) -> io::Result<()> {
    let header = Vec::from_iter(header);
    let mut widths = vec![0; header.len()];
    widen(&mut widths, &header);
    rows().for_each(|row| widen(&mut widths, row));

    let border = widths.iter().map(|width| "-".repeat(width + 2)).collect::<Vec<_>>().join("+");
    writeln!(out, "+{border}+")?;
    print_row(out, &widths, &header)?;
    writeln!(out, "+{}+", "=".repeat(border.len()))?;
    rows().try_for_each(|row| print_row(out, &widths, row))?;
    writeln!(out, "+{border}+")
}

fn widen(widths: &mut [usize], row: impl IntoIterator<Item: AsRef<str>>) {
    for (width, cell) in widths.iter_mut().zip(row) {
        *width = printable(cell.as_ref()).width().clamp(*width, WIDEST_COLUMN);
    }
}

fn print_row(out: &mut impl Write, widths: &[usize], row: impl IntoIterator<Item: AsRef<str>>) -> io::Result<()> {
    for (width, cell) in widths.iter().zip(row) {
        let cell = printable(cell.as_ref());
        write!(out, "| {cell}{:padding$} ", "", padding = width.saturating_sub(cell.width()))?;
    }
    writeln!(out, "|")
}

/// Escapes whatever a terminal would obey rather than show: control characters, and changes of writing direction.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
