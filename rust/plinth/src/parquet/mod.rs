//! Reading Parquet. A [`Scan`] is a pure plan made from footers; a [`BatchReader`] drives it on a device.

mod abi;
mod cpu;
mod cuda;
mod file;
mod footer;
mod plan;
mod reader;
mod scan;
mod source;
mod thrift;
mod write;

pub use file::ParquetFile;
pub use footer::RowGroup;
pub use reader::BatchReader;
pub use scan::{Scan, ScanBuilder, Split};
pub use source::Source;
pub use write::{Encoding, PageVersion, WriteOptions};
