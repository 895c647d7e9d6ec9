//! Files and their metadata, and the parts of the format that the reader and the writer share.

pub(super) mod bodies;
pub(super) mod encodings;
mod file;
pub(super) mod footer;
mod leaf;
pub(super) mod numbers;
pub(super) mod source;
pub(super) mod thrift;

pub use file::ParquetFile;
pub use footer::{ColumnChunk, RowGroup};
pub(super) use leaf::leaf_count;
pub use leaf::{Leaf, PhysicalType};
pub use source::{RangeRequest, Source};
