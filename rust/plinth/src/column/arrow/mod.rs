//! Columns to and from Arrow: arrow-rs arrays inside the crate, and the C interfaces outside it.

mod export;
mod ffi;
mod from_arrays;
mod receive;
mod share;
mod stream;
#[cfg(test)]
mod tests;
mod types;
mod views;

use arrow_buffer::MutableBuffer;

pub use self::ffi::{ArrowArray, ArrowDeviceArray, ArrowSchema};
pub use self::stream::{ArrowArrayStream, ArrowDeviceArrayStream};
pub use self::types::ExportOptions;
use crate::device::zeroed_vec;
use crate::{Column, Offsets, Result};

/// Whether a column, or any inside it, has 64-bit offsets.
fn has_wide_offsets(column: &Column) -> bool {
    column.offsets().is_some_and(Offsets::is_wide) || column.children().iter().any(has_wide_offsets)
}

/// Host memory that is aligned for any value. Arrow's own constructors abort where this returns an error.
fn zeroed(len: usize) -> Result<MutableBuffer> {
    let mut buffer = MutableBuffer::from(zeroed_vec::<u128>(len.div_ceil(size_of::<u128>()) as u64)?);
    buffer.truncate(len);
    Ok(buffer)
}
