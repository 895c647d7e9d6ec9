//! Columns in Arrow's layout, and batches of them.

mod abi;
mod annotation;
mod arrow;
mod batch;
mod compose;
mod cpu;
mod cuda;
mod nulls;
pub(crate) mod numbers;
mod offsets;
mod resize;
mod schema;
mod storage;
mod types;

pub(crate) use abi::{ColumnView, NewPositions, Positions, Storage};
pub use annotation::Annotation;
pub use arrow::{ArrowArray, ArrowArrayStream, ArrowDeviceArray, ArrowDeviceArrayStream, ArrowSchema, ExportOptions};
pub use batch::Batch;
pub(crate) use cpu::{Held, View};
pub use offsets::Offsets;
pub use schema::Schema;
pub use storage::Column;
pub(crate) use storage::{Parts, bitmap_bytes};
pub use types::{DataType, Field, TimeUnit};
