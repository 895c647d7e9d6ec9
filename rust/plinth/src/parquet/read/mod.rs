//! Reading Parquet. A [`Scan`] is a pure plan made from footers, and a [`BatchReader`] drives it on a device.
//!
//! ```text
//! reader --> budget    how many rows the next batch takes, and its memory
//!        --> filter    which of them are worth reading, and which pass
//!        --> decoder   --> directory   which pages hold them
//!                      --> cpu, cuda   the columns, in the files' own types
//!                      --> project     the columns as they are wanted
//! ```
//!
//! A scan has *parts*, each a split of a file. `plan` cuts those into *segments*, which are some rows of one row group,
//! and a batch is a list of segments. A `session` holds what all these steps share.

mod abi;
mod budget;
mod cpu;
mod cuda;
mod decoder;
mod deleted;
mod directory;
mod filter;
mod header_walk;
mod metrics;
mod plan;
mod project;
mod reader;
mod rewrite;
mod rows;
mod scan;
mod session;

pub use filter::Evidence;
pub use metrics::ReadMetrics;
pub use project::Match;
pub use reader::BatchReader;
pub use scan::{Scan, ScanBuilder, Split};
