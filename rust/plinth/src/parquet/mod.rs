//! Parquet: what reading and writing both know of the `format`, and then each of those.

mod format;
mod read;
mod worker;
mod write;

pub use format::{ColumnChunk, Leaf, ParquetFile, PhysicalType, RangeRequest, RowGroup, Source};
pub use read::{BatchReader, Evidence, Match, ReadMetrics, Scan, ScanBuilder, Split};
pub use write::{Encoding, PageVersion, ParquetWriter, Sink, SortOrder, WriteOptions};
