//! The arguments that say what a subcommand reads.

use std::path::PathBuf;

use clap::Args;
use plinth::Result;

use super::{Query, lists};
use crate::dataset::Dataset;

/// What the help says of the files to read.
pub const FILES: &str = "Parquet files, folders or globs, or - for standard input. Folders named key=value add columns";

#[derive(Args)]
pub struct Input {
    #[arg(value_name = "FILE", required = true, help = FILES)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(Args)]
pub struct Selection {
    /// Only these columns, in this order: names, paths such as address.city, or expressions such as "price * 2 as cost"
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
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
    pub skip_crcs: bool,
}

#[derive(Args)]
pub struct Order {
    /// Sort the rows by these columns or expressions, such as "city, price desc nulls first"
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    sort: Vec<String>,
    /// Take at most this many rows
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
}

impl Selection {
    pub fn query(&self, dataset: &Dataset) -> Result<Query> {
        Ok(Query {
            columns: self.columns.as_ref().map(|text| lists::columns(text, |it| dataset.has_path(it))).transpose()?,
            filter: self.filter.as_deref().map(str::parse).transpose()?,
            skips_crcs: self.crcs.skip_crcs,
            ..Query::default()
        })
    }
}

impl Order {
    /// A key may be the name of a computed column, which comes before a stored one.
    pub fn apply(&self, query: Query, dataset: &Dataset) -> Result<Query> {
        let computed = |name: &str| query.computed().find(|(alias, _)| *alias == name).map(|(_, value)| value.clone());
        let keys = lists::sort_keys(&self.sort, |text| dataset.has_path(text) || computed(text).is_some())?;
        let sort = keys
            .into_iter()
            .map(|(key, order)| (lists::name_in(&key).and_then(|it| computed(&it)).unwrap_or(key), order));
        Ok(Query { sort: sort.collect(), limit: self.limit, ..query })
    }
}
