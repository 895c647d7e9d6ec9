//! `plinth histogram`.

mod bound;
mod range;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use plinth::{Bins, DataType, Device, Histogram, Stream};

use crate::dataset::Dataset;
use crate::failure::Result;
use crate::print::figure::{Format, figure, text_of};
use crate::query::arguments::{Crcs, FILES};
use crate::query::lists::Item;
use crate::query::reading::Reading;
use crate::query::{Prepared, Query};

/// The characters in the longest bar.
const BAR_WIDTH: u128 = 50;

#[derive(Args)]
pub struct HistogramCommand {
    #[arg(value_name = "FILE", required = true, help = FILES)]
    files: Vec<PathBuf>,
    /// A top-level column of numbers, dates, times or timestamps
    #[arg(long)]
    column: String,
    /// How many bins of one width
    #[arg(long, value_name = "N", default_value_t = 20)]
    bins: u64,
    /// Where the first bin starts [default: the least value]
    #[arg(long, allow_hyphen_values = true)]
    lower: Option<String>,
    /// Where the last bin ends. This value is not counted [default: so that the greatest value is]
    #[arg(long, allow_hyphen_values = true)]
    upper: Option<String>,
    /// Uneven bins, each from one of these to the next
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["bins", "lower", "upper"])]
    edges: Option<Vec<String>>,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    #[command(flatten)]
    crcs: Crcs,
}

impl HistogramCommand {
    pub fn run(&self, device: &Device, out: &mut impl Write) -> Result<()> {
        let stream = device.new_stream()?;
        let columns = Some(vec![Item::Path(self.column.clone())]);
        let values = Query { columns, skips_crcs: self.crcs.skip_crcs, ..Query::default() };
        let values = values.prepare(&Arc::new(Dataset::open(&self.files)?))?;
        let data_type = values.schema.fields()[0].data_type().clone();
        let (bins, includes_upper) = self.bins(&stream, &values, &data_type)?;
        let bins = if includes_upper { bins.including_upper() } else { bins };
        let mut histogram = Histogram::new(&stream, &data_type, &bins)?;
        let mut reading = Reading::new(&stream, &values)?;
        while let Some(batch) = reading.next_batch()? {
            histogram.add(&stream, &batch.columns()[0])?;
        }
        let counts = histogram.counts(&stream)?;
        match self.format {
            Format::Table => print_bars(&labels(&histogram, &data_type)?, includes_upper, &counts, out),
            Format::Json => print_json(&counts, out),
        }
    }

    /// The bins, and whether the last is to hold its upper edge.
    fn bins(&self, stream: &Stream, values: &Prepared, data_type: &DataType) -> Result<(Bins, bool)> {
        // Refuses a wrong type before its values are read, or its bounds are blamed.
        Histogram::new(stream, data_type, &Bins::even(self.bins.min(1), 0, bound::step(data_type)))?;
        let parse = |text: &String| bound::parse(text.trim(), data_type);
        if let Some(edges) = &self.edges {
            return Ok((Bins::edges(edges.iter().map(parse).collect::<Result<Vec<_>>>()?), false));
        }
        let given = (self.lower.as_ref().map(parse).transpose()?, self.upper.as_ref().map(parse).transpose()?);
        let includes_upper = given.1.is_none() && bound::is_float(data_type);
        let (lower, upper) = range::complete(given, stream, values, data_type)?;
        Ok((Bins::even(self.bins, lower, upper), includes_upper))
    }
}

fn labels(histogram: &Histogram, data_type: &DataType) -> Result<Vec<String>> {
    (0..).map_while(|index| histogram.edge(index)).map(|edge| figure(&edge, data_type).map(text_of)).collect()
}

fn print_bars(edges: &[String], includes_upper: bool, counts: &[u64], out: &mut impl Write) -> Result<()> {
    let most = counts.iter().copied().max().unwrap_or(0).max(1);
    let (edge_width, count_width) = (edges.iter().map(String::len).max().unwrap_or(0), most.to_string().len());
    for (bin, &count) in counts.iter().enumerate() {
        let (lower, upper) = (&edges[bin], &edges[bin + 1]);
        let end = if includes_upper && bin + 1 == counts.len() { ']' } else { ')' };
        // Rounding up keeps a rare value from looking like none.
        let bar = "#".repeat((u128::from(count) * BAR_WIDTH).div_ceil(most.into()) as usize);
        let line = format!("[{lower:>edge_width$}, {upper:>edge_width$}{end}  {count:count_width$}  {bar}");
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

fn print_json(counts: &[u64], out: &mut impl Write) -> Result<()> {
    for (bin, count) in counts.iter().enumerate() {
        write!(out, "{}{count}", if bin == 0 { "[" } else { ", " })?;
    }
    Ok(writeln!(out, "]")?)
}
