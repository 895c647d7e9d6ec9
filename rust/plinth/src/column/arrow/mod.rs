//! Columns to and from Arrow: arrow-rs arrays inside the crate, and the C interfaces outside it.

mod export;
mod ffi;
mod import;
mod receive;
mod share;
mod stream;
#[cfg(test)]
mod tests;
mod types;

use std::ops::Range;

use arrow_buffer::MutableBuffer;

pub use self::ffi::{ArrowArray, ArrowDeviceArray, ArrowSchema};
pub use self::stream::{ArrowArrayStream, ArrowDeviceArrayStream};
pub use self::types::ExportOptions;
use crate::error::error;
use crate::{Column, Offsets, Result};

/// Where a column's rows lie in its buffers.
fn own_rows(column: &Column) -> Range<u64> {
    column.offset()..column.offset() + column.len()
}

/// Whether a column, or any inside it, has 64-bit offsets.
fn has_wide_offsets(column: &Column) -> bool {
    column.offsets().is_some_and(Offsets::is_wide) || column.children().iter().any(has_wide_offsets)
}

/// Host memory that is aligned for any value. Arrow's own constructors abort where this returns an error.
fn zeroed(len: usize) -> Result<MutableBuffer> {
    let words = bytemuck::try_zeroed_vec::<u128>(len.div_ceil(size_of::<u128>()))
        .map_err(|()| error!(OutOfMemory, "could not allocate {len} bytes of host memory"))?;
    let mut buffer = MutableBuffer::from(words);
    buffer.truncate(len);
    Ok(buffer)
}
