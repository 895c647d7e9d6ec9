//! `plinth stats`.

mod grouped;

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::Arc;

use clap::Args;
use plinth::{DataType, Device, Field, Reduction, Scalar, Stream, Totals};
use serde_json::Value;

use self::grouped::GroupedStats;
use crate::dataset::Dataset;
use crate::failure::Result;
use crate::print::figure::{Format, figure, text_of};
use crate::print::{json, table};
use crate::query::Query;
use crate::query::arguments::Input;
use crate::query::lists::Item;
use crate::query::reading::Reading;

const REDUCTIONS: [Reduction; 4] = [Reduction::Count, Reduction::Min, Reduction::Max, Reduction::Sum];
const HEADINGS: [&str; 5] = ["count", "null_count", "min", "max", "sum"];

#[derive(Args)]
pub struct Stats {
    #[command(flatten)]
    input: Input,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Give the figures for each value of these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    group_by: Vec<String>,
}

impl Stats {
    pub fn run(&self, device: &Device, out: &mut impl Write) -> Result<()> {
        let (stream, dataset) = (device.new_stream()?, Arc::new(Dataset::open(&self.input.files)?));
        let query = self.input.selection.query(&dataset)?;
        if !self.group_by.is_empty() {
            return self.run_grouped(&stream, &dataset, query, out);
        }
        let query = query.prepare(&dataset)?;
        let (schema, mut reading) = (&query.schema, Reading::new(&stream, &query)?);
        let (mut totals, mut rows) = (schema.fields().iter().map(totals_for).collect::<Vec<_>>(), 0);
        while let Some(batch) = reading.next_batch()? {
            totals.iter_mut().zip(batch.columns()).try_for_each(|(totals, column)| totals.add(&stream, column))?;
            rows += batch.rows();
        }
        let figures =
            totals.iter().zip(schema.fields()).map(|(totals, field)| figures(totals, rows, field.data_type()));
        let columns = schema.fields().iter().zip(figures.collect::<Result<Vec<_>>>()?);
        match self.format {
            Format::Table => Ok(print_table(columns, out)?),
            Format::Json => {
                json::check_names_differ(schema.fields())?;
                Ok(json::print_pretty(out, &as_object(columns))?)
            }
        }
    }

    /// Keys that were not asked for are read after the columns that were.
    fn run_grouped(
        &self,
        stream: &Stream,
        dataset: &Arc<Dataset>,
        mut query: Query,
        out: &mut impl Write,
    ) -> Result<()> {
        let asked = query.prepare(dataset)?.schema;
        let keys: HashSet<_> = self.group_by.iter().filter(|key| asked.index_of(key).is_none()).collect();
        query.columns.iter_mut().for_each(|items| items.extend(keys.iter().map(|&key| Item::Path(key.clone()))));
        let stats = GroupedStats::of(stream, &query.prepare(dataset)?, &self.group_by, asked.fields().len())?;
        match self.format {
            Format::Table => stats.print_table(out),
            Format::Json => stats.print_json(out),
        }
    }
}

/// Those of [`REDUCTIONS`] that a column of this type has. They are always the first few.
fn totals_for(field: &Field) -> Totals {
    Totals::new(&REDUCTIONS.into_iter().take_while(|each| each.applies_to(field.data_type())).collect::<Vec<_>>())
}

/// The figures under [`HEADINGS`], for a column of `rows` rows.
fn figures(totals: &Totals, rows: u64, data_type: &DataType) -> Result<[Value; 5]> {
    let result = |place: usize| totals.results().get(place).unwrap_or(&Scalar::Null);
    let count = if let Scalar::Integer(count) = *result(0) { count as u64 } else { 0 };
    let [min, max, sum] = [1, 2, 3].map(|place| figure(result(place), data_type));
    Ok([count.into(), (rows - count).into(), min?, max?, sum?])
}

fn print_table<'a>(columns: impl Iterator<Item = (&'a Field, [Value; 5])>, out: &mut impl Write) -> io::Result<()> {
    let rows = columns.map(|(field, figures)| {
        [field.name().to_owned(), field.data_type().to_string()].into_iter().chain(figures.map(text_of))
    });
    table::print(out, ["column", "type"].into_iter().chain(HEADINGS), rows)
}

fn as_object<'a>(columns: impl Iterator<Item = (&'a Field, [Value; 5])>) -> Value {
    columns.map(|(field, figures)| (field.name(), Value::from_iter(HEADINGS.into_iter().zip(figures)))).collect()
}
