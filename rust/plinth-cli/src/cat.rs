//! `plinth cat`.

use std::io::{self, IsTerminal, Write};
use std::iter;
use std::sync::Arc;

use arrow_array::{Array, RecordBatch, StructArray};
use arrow_ipc::writer::StreamWriter;
use clap::{Args, ValueEnum};
use plinth::{Device, Field, Schema};

use crate::dataset::Dataset;
use crate::failure::Result;
use crate::host;
use crate::print::cell::{self, Cells};
use crate::print::{json, printable, table};
use crate::query::arguments::{Input, Order};
use crate::query::reading::Reading;

/// A table is laid out whole, so a long file is printed as tables of this many rows.
const TABLE_ROWS: usize = 1000;
/// With a limit, the first rows that pass a filter should not wait for the rest of the file.
const LIMITED_BATCH_BYTES: u64 = 64 << 20;

#[derive(Args)]
pub struct Cat {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    order: Order,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// What CSV has for a null [default: nothing, as for an empty string]
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    null: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A table for people
    Table,
    /// A line of names, and then the rows
    Csv,
    /// JSON lines: an object for each row
    #[value(alias = "jsonl")]
    Json,
    /// An Arrow IPC stream
    Arrow,
}

impl Cat {
    pub fn run(&self, device: &Device, out: &mut impl Write) -> Result<()> {
        let dataset = Arc::new(Dataset::open(&self.input.files)?);
        let query = self.order.apply(self.input.selection.query(&dataset)?, &dataset)?;
        let batch_bytes = query.limit.filter(|_| query.sort.is_empty()).map(|_| LIMITED_BATCH_BYTES);
        let (query, stream) = (query.prepare(&dataset)?, device.new_stream()?);
        let mut reading = Reading::with(&stream, &query, batch_bytes, !io::stdout().is_terminal())?;
        let batches = iter::from_fn(|| reading.next_batch().transpose()).map(|batch| host::copy(&stream, &batch?));
        match self.format {
            Format::Table => print_tables(&query.schema, batches, out),
            Format::Csv => self.print_csv(&query.schema, batches, out),
            Format::Json => print_json_lines(&query.schema, batches, out),
            Format::Arrow => write_ipc(&query.schema, batches, out),
        }
    }

    /// Only a terminal gets escapes, since a program that reads CSV would take them for the text.
    fn print_csv(&self, schema: &Schema, batches: impl Batches, out: &mut impl Write) -> Result<()> {
        let (mut writer, is_terminal) = (csv::Writer::from_writer(out), io::stdout().is_terminal());
        let shown = |text: String| if is_terminal { printable(&text) } else { text };
        writer.write_record(schema.fields().iter().map(|field| shown(field.name().into())))?;
        for batch in batches {
            let batch = batch?;
            let columns = batch.columns().iter().map(|column| Cells::of(column)).collect::<Result<Vec<_>, _>>()?;
            for row in 0..batch.num_rows() {
                writer.write_record(
                    columns.iter().map(|cells| cells.text(row).map_or_else(|| self.null.clone(), shown)),
                )?;
            }
        }
        Ok(writer.flush()?)
    }
}

trait Batches: Iterator<Item = Result<RecordBatch>> {}

impl<T: Iterator<Item = Result<RecordBatch>>> Batches for T {}

fn print_json_lines(schema: &Schema, batches: impl Batches, out: &mut impl Write) -> Result<()> {
    json::check_names_differ(schema.fields())?;
    for batch in batches {
        let rows = StructArray::from(batch?);
        let cells = Cells::of(&rows)?;
        (0..rows.len()).try_for_each(|row| json::print_line(out, &cells.at(row)))?;
    }
    Ok(())
}

fn write_ipc(schema: &Schema, mut batches: impl Batches, out: &mut impl Write) -> Result<()> {
    let mut writer = StreamWriter::try_new(out, &host::schema(schema)?)?;
    batches.try_for_each(|batch| Result::<()>::Ok(writer.write(&batch?)?))?;
    Ok(writer.finish()?)
}

fn print_tables(schema: &Schema, batches: impl Batches, out: &mut impl Write) -> Result<()> {
    let names = Vec::from_iter(schema.fields().iter().map(Field::name));
    let (mut pending, mut has_printed) = (Vec::new(), false);
    for batch in batches {
        let batch = batch?;
        let columns = batch.columns().iter().map(|column| cell::formatter(column)).collect::<Result<Vec<_>, _>>()?;
        for row in 0..batch.num_rows() {
            pending.push(Vec::from_iter(columns.iter().map(|cells| cells.value(row).to_string())));
            if pending.len() == TABLE_ROWS {
                table::print(out, &names, pending.drain(..))?;
                has_printed = true;
            }
        }
    }
    if !(has_printed && pending.is_empty()) {
        table::print(out, &names, pending)?;
    }
    Ok(())
}
