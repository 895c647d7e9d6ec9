//! `plinth cat`.

use std::io::{self, IsTerminal, Write};

use arrow_array::RecordBatch;
use arrow_ipc::writer::StreamWriter;
use clap::{Args, ValueEnum};
use plinth::{Device, Schema, Stream};

use crate::failure::Result;
use crate::input::Input;
use crate::progress::Reading;
use crate::{cell, host, table};

/// A table is laid out whole, so a long file is printed as tables of this many rows.
const TABLE_ROWS: usize = 1000;
/// With a limit, the first rows that pass a filter should not wait for the rest of the file.
const LIMITED_BATCH_BYTES: u64 = 64 << 20;

#[derive(Args)]
pub struct Cat {
    #[command(flatten)]
    input: Input,
    /// Print at most this many rows
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A table for people
    Table,
    /// An Arrow IPC stream
    Arrow,
}

impl Cat {
    pub fn run(&self, device: &Device, out: &mut impl Write) -> Result<()> {
        let scan = self.input.scan(self.limit)?;
        let scan = if self.limit.is_some() { scan.batch_bytes(LIMITED_BATCH_BYTES) } else { scan }.build()?;
        let stream = device.new_stream()?;
        let reading =
            if io::stdout().is_terminal() { Reading::silent(&stream, &scan) } else { Reading::new(&stream, &scan) };
        let rows = Rows { stream, reading, left: self.limit.unwrap_or(u64::MAX) };
        match self.format {
            Format::Table => print_tables(scan.schema(), rows, out),
            Format::Arrow => write_ipc(scan.schema(), rows, out),
        }
    }
}

/// The rows to print.
struct Rows {
    stream: Stream,
    reading: Reading,
    left: u64,
}

impl Rows {
    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        if self.left == 0 {
            return Ok(None);
        }
        let Some(batch) = self.reading.next_batch()? else { return Ok(None) };
        let batch = batch.slice(0..batch.rows().min(self.left))?;
        self.left -= batch.rows();
        host::copy(&self.stream, &batch).map(Some)
    }
}

fn write_ipc(schema: &Schema, mut rows: Rows, out: &mut impl Write) -> Result<()> {
    let mut writer = StreamWriter::try_new(out, &host::schema(schema)?)?;
    while let Some(batch) = rows.next_batch()? {
        writer.write(&batch)?;
    }
    Ok(writer.finish()?)
}

fn print_tables(schema: &Schema, mut rows: Rows, out: &mut impl Write) -> Result<()> {
    let names: Vec<_> = schema.fields().iter().map(|field| field.name().to_owned()).collect();
    let mut printed = false;
    while let Some(batch) = rows.next_batch()? {
        let columns = batch.columns().iter().map(|column| cell::formatter(column)).collect::<Result<Vec<_>, _>>()?;
        for start in (0..batch.num_rows()).step_by(TABLE_ROWS) {
            let rows = start..batch.num_rows().min(start + TABLE_ROWS);
            table::print(out, &names, rows.map(|row| columns.iter().map(move |cells| cells.value(row).to_string())))?;
            printed = true;
        }
    }
    if !printed {
        table::print::<[String; 0]>(out, &names, [])?;
    }
    Ok(())
}
