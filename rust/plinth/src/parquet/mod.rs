//! Reading and writing Parquet. A [`Scan`] is a pure plan made from footers, and a [`BatchReader`] drives it on a
//! device. The writer is all in `write`.

mod abi;
mod bodies;
mod budget;
mod cpu;
mod cuda;
mod directory;
mod file;
mod filter;
mod footer;
mod leaf;
mod metrics;
mod numbers;
mod plan;
mod project;
mod reader;
mod rewrite;
mod rows;
mod scan;
mod session;
mod source;
mod survey;
mod thrift;
mod varint;
mod write;

pub use file::ParquetFile;
pub use filter::Evidence;
pub use footer::{ColumnChunk, RowGroup};
pub use leaf::{Leaf, PhysicalType};
pub use metrics::ReadMetrics;
pub use project::Match;
pub use reader::BatchReader;
pub use scan::{Scan, ScanBuilder, Split};
pub use source::{RangeRequest, Source};
pub use write::{Encoding, PageVersion, ParquetWriter, Sink, SortOrder, WriteOptions};
