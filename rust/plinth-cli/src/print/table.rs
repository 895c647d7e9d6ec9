//! Tables for people.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::printable;

/// A column is as wide as any cell up to this.
const SHORT_CELL: usize = 64;
/// A column grows to its widest cell, up to this, only if its cells would fill half of that width on average. A cell
/// that is wider than its column is printed whole, and sticks out.
const WIDEST_COLUMN: usize = 200;

/// What has been seen of a column's cells.
#[derive(Clone, Copy, Default)]
struct Widths {
    greatest_short: usize,
    greatest: usize,
    total: usize,
    count: usize,
}

impl Widths {
    fn of_column(self) -> usize {
        let is_filled = self.greatest <= WIDEST_COLUMN && self.greatest * self.count <= 2 * self.total;
        if is_filled { self.greatest } else { self.greatest_short }
    }
}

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
    let mut widths = vec![Widths::default(); header.len()];
    widen(&mut widths, &header);
    rows().for_each(|row| widen(&mut widths, row));
    let widths = Vec::from_iter(widths.into_iter().map(Widths::of_column));

    let border = widths.iter().map(|width| "-".repeat(width + 2)).collect::<Vec<_>>().join("+");
    writeln!(out, "+{border}+")?;
    print_row(out, &widths, &header)?;
    writeln!(out, "+{}+", "=".repeat(border.len()))?;
    rows().try_for_each(|row| print_row(out, &widths, row))?;
    writeln!(out, "+{border}+")
}

fn widen(widths: &mut [Widths], row: impl IntoIterator<Item: AsRef<str>>) {
    for (seen, cell) in widths.iter_mut().zip(row) {
        let width = printable(cell.as_ref()).width();
        seen.greatest_short = seen.greatest_short.max(if width <= SHORT_CELL { width } else { 0 });
        (seen.greatest, seen.total, seen.count) = (seen.greatest.max(width), seen.total + width, seen.count + 1);
    }
}

fn print_row(out: &mut impl Write, widths: &[usize], row: impl IntoIterator<Item: AsRef<str>>) -> io::Result<()> {
    for (width, cell) in widths.iter().zip(row) {
        let cell = printable(cell.as_ref());
        write!(out, "| {cell}{:padding$} ", "", padding = width.saturating_sub(cell.width()))?;
    }
    writeln!(out, "|")
}
