//! Plinth reads and writes Parquet, compresses bytes, and runs queries over columns in device memory, with its own
//! CUDA kernels or on the CPU.
//!
//! ```no_run
//! use plinth::{Device, ParquetFile, Reduction, Scan, Source, Split};
//!
//! let stream = Device::builder().open()?.new_stream()?;
//! let file = ParquetFile::open(Source::path("lineitem.parquet")?)?;
//! let scan = Scan::builder().add(&file, Split::All).columns(["l_quantity"]).build()?;
//! let mut reader = stream.read(&scan);
//! while let Some(batch) = reader.next_batch()? {
//!     let results = stream.reduce(batch.column("l_quantity")?, &[Reduction::Min, Reduction::Sum])?.wait()?;
//!     println!("min {}, sum {}", results[0], results[1]);
//! }
//! # Ok::<(), plinth::Error>(())
//! ```

#![warn(missing_debug_implementations, unnameable_types)]

mod cancel;
mod codec;
mod column;
mod compute;
mod device;
mod error;
mod exec;
mod expr;
mod limits;
mod memory;
mod names;
mod parquet;

pub use self::cancel::Canceller;
pub use self::codec::{CascadedLayers, CascadedOptions, CascadedType, ChunkResults, ChunkStatus, Chunks, Codec};
pub use self::column::{
    Annotation, ArrowArray, ArrowArrayStream, ArrowDeviceArray, ArrowDeviceArrayStream, ArrowSchema, Batch, Column,
    DataType, ExportOptions, Field, Offsets, Schema, TimeUnit,
};
pub use self::compute::{
    Bins, BloomFilter, BloomVersion, Decimal, Histogram, Overflow, Packed, Reduction, Scalar, Totals,
};
pub use self::device::{
    Buffer, Device, DeviceBuilder, DeviceChoice, DeviceInfo, HostBuffer, MemoryUse, Pending, Stream, devices,
};
pub use self::error::{Error, ErrorKind, Result};
pub use self::exec::{
    AggregateCall, Block, Delivery, Execution, GroupBy, Groups, Input, Join, JoinKind, JoinTable, OperatorMetrics,
    Partitioning, Phase, Plan, SortKey, Stash,
};
pub use self::expr::{Expr, Literal, col, lit};
pub use self::memory::SpillUse;
pub use self::parquet::{
    BatchReader, ColumnChunk, Encoding, Evidence, Leaf, Match, PageVersion, ParquetFile, ParquetWriter, PhysicalType,
    RangeRequest, ReadMetrics, RowGroup, Scan, ScanBuilder, Sink, SortOrder, Source, Split, WriteOptions,
};
