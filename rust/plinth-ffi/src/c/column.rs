//! Columns.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use plinth::{Column, Offsets, Stream};

use super::buffer::PlinthDeviceBuffer;
use super::device::PlinthStream;
use super::pointers::{open, store};
use super::types::PlinthType;
use super::{PlinthHandle, boundary, sized};
use crate::arguments::{host_memory, nth, range};
use crate::codes::column_buffer;
use crate::handles::{self, cloned, get, optional};
use crate::status::PlinthStatus;

/// Values of one type on a device, in Arrow's layout.
pub type PlinthColumn = PlinthHandle;

/// The shape of a column.
#[repr(C)]
pub struct PlinthColumnInfo {
    pub size: usize,
    /// The number of rows.
    pub length: u64,
    /// How many rows it starts into its validity, its offsets and fixed-width values, and into a struct's children.
    pub offset: u64,
    /// The bytes of each of its offsets: 4, or 8 where the total needs them, or 0 where there are none.
    pub offset_width: u64,
}

/// Makes a column of booleans or fixed-width values that shares the caller's buffers. `validity` may be 0. Numbers must
/// be aligned to their width, or to 8 bytes if they are wider.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_column_new(
    r#type: PlinthType,
    length: u64,
    values: PlinthDeviceBuffer,
    validity: PlinthDeviceBuffer,
    column: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| open(column, "column", || Column::new(cloned(r#type)?, length, cloned(values)?, optional(validity)?)))
}

/// Gives a column's shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_column_describe(column: PlinthColumn, info: *mut PlinthColumnInfo) -> PlinthStatus {
    boundary(|| {
        let column = get::<Column>(column)?;
        let offset_width = column.offsets().map_or(0, Offsets::byte_width);
        let shape = PlinthColumnInfo { size: 0, length: column.len(), offset: column.offset(), offset_width };
        // SAFETY: the header's rules.
        unsafe { sized::write(info, "info", shape) }
    })
}

/// Gives the type of a column's values.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_column_type(
    column: PlinthColumn,
    r#type: Option<&mut MaybeUninit<PlinthType>>,
) -> PlinthStatus {
    boundary(|| open(r#type, "type", || Ok(get::<Column>(column)?.data_type().clone())))
}

/// Gives the buffer with a PlinthBufferRole, or 0 if the column has none. A slice gives its whole column's.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_column_buffer(
    column: PlinthColumn,
    role: u32,
    buffer: Option<&mut MaybeUninit<PlinthDeviceBuffer>>,
) -> PlinthStatus {
    boundary(|| store(buffer, "buffer", || column_buffer(&*get(column)?, role).map(handles::add_optional)))
}

/// Gives the column for one of the type's children.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_column_child(
    column: PlinthColumn,
    index: usize,
    child: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| open(child, "child", || nth(get::<Column>(column)?.children(), index, "child").cloned()))
}

/// Gives some of the rows, not copied.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_column_slice(
    column: PlinthColumn,
    first_row: u64,
    rows: u64,
    slice: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| open(slice, "slice", || get::<Column>(column)?.slice(range(first_row, rows))))
}

/// Copies the values of a fixed-width column's own rows to host memory, and waits for them. They take its length times
/// its type's width, and what a null row holds is unspecified.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_copy_values(
    stream: PlinthStream,
    from: PlinthColumn,
    to: *mut c_void,
    capacity: u64,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules. A copy to memory that is not pinned is over when the call returns.
        let to = unsafe { host_memory(to as u64, capacity, false, ())? };
        get::<Stream>(stream)?.download_values(&*get(from)?, &to).map(drop)
    })
}
