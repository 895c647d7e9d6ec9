//! The file, the columns and the rows that a subcommand reads.

use std::collections::HashSet;
use std::path::PathBuf;

use clap::Args;
use plinth::{ParquetFile, Result, Scan, ScanBuilder, Source, Split};

#[derive(Args)]
pub struct Input {
    /// A Parquet file
    file: PathBuf,
    /// Read only these columns, in this order. A path such as address.city reads only that field of its column
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Option<Vec<String>>,
    /// Take only the rows where this is true, such as "price > 10 and city = 'Oslo'"
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    filter: Option<String>,
    #[command(flatten)]
    crcs: Crcs,
}

#[derive(Args)]
pub struct Crcs {
    /// Read a page even if it does not match its CRC
    #[arg(long)]
    skip_crcs: bool,
}

impl Crcs {
    /// An empty scan with this setting.
    pub fn scan(&self) -> ScanBuilder {
        Scan::builder().check_crcs(!self.skip_crcs)
    }
}

impl Input {
    /// A scan of the wanted rows, or of enough to give the first `limit` of them.
    pub fn scan(&self, limit: Option<u64>) -> Result<ScanBuilder> {
        let filter = self.filter.as_deref().map(str::parse).transpose()?;
        let split = match (limit, &filter) {
            (Some(rows), None) => Split::Rows(0..rows),
            _ => Split::All,
        };
        let mut scan = self.crcs.scan().add(&ParquetFile::open(Source::path(&self.file)?)?, split);
        if let Some(columns) = &self.columns {
            scan = scan.columns(columns);
        }
        if let Some(filter) = filter {
            scan = scan.filter(filter);
        }
        Ok(scan)
    }

    /// The same `scan`, with these columns too.
    pub fn with_columns(&self, scan: ScanBuilder, more: &[String]) -> ScanBuilder {
        let Some(asked) = &self.columns else { return scan };
        let mut named: HashSet<_> = asked.iter().collect();
        scan.columns(asked.iter().chain(more.iter().filter(|name| named.insert(name))))
    }
}
