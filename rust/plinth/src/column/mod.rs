//! Columns in Arrow's layout, and batches of them.

mod abi;
mod arrow;
mod batch;
mod compose;
mod resize;
mod storage;
mod types;

pub use arrow::{ArrowArray, ArrowArrayStream, ArrowDeviceArray, ArrowDeviceArrayStream, ArrowSchema, ExportOptions};
pub use batch::Batch;
pub(crate) use storage::Parts;
pub use storage::{Column, Offsets};
pub use types::{DataType, Field, Schema, TimeUnit};
