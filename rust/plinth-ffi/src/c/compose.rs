//! Strings and nested columns from the caller's own buffers and columns.

use std::mem::MaybeUninit;

use plinth::{Buffer, Column, Offsets, Result};

use super::boundary;
use super::buffer::PlinthDeviceBuffer;
use super::column::PlinthColumn;
use super::pointers::{PlinthBytes, array, open};
use super::types::PlinthType;
use crate::arguments::offsets_of_width;
use crate::handles::{cloned, optional};
use crate::status::PlinthStatus;

/// Makes a string or binary column that shares the caller's buffers. Row i is `bytes` from `offsets[i]` up to
/// `offsets[i + 1]`. The `length + 1` offsets take `offset_width` bytes each, 4 or 8, and are aligned to that. This
/// waits to check them: one that is negative, less than the one before it or past the bytes is an invalid argument.
/// `validity` may be 0.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_column_new_strings(
    r#type: PlinthType,
    length: u64,
    offsets: PlinthDeviceBuffer,
    offset_width: u64,
    bytes: PlinthDeviceBuffer,
    validity: PlinthDeviceBuffer,
    column: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| {
        let (offsets, validity) = offsets_and_validity(offsets, offset_width, validity)?;
        open(column, "column", || Column::strings(cloned(r#type)?, length, offsets, cloned(bytes)?, validity))
    })
}

/// Makes a column of lists of `elements`. The other arguments are as for plinth_column_new_strings().
#[unsafe(no_mangle)]
pub extern "C" fn plinth_column_new_lists(
    length: u64,
    offsets: PlinthDeviceBuffer,
    offset_width: u64,
    elements: PlinthColumn,
    validity: PlinthDeviceBuffer,
    column: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| {
        let (offsets, validity) = offsets_and_validity(offsets, offset_width, validity)?;
        open(column, "column", || Column::lists(length, offsets, cloned(elements)?, validity))
    })
}

/// Makes a column of maps: lists of `keys`, which have no validity, and of as many `values`. The other arguments are as
/// for plinth_column_new_strings().
#[unsafe(no_mangle)]
pub extern "C" fn plinth_column_new_maps(
    length: u64,
    offsets: PlinthDeviceBuffer,
    offset_width: u64,
    keys: PlinthColumn,
    values: PlinthColumn,
    validity: PlinthDeviceBuffer,
    column: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| {
        let (offsets, validity) = offsets_and_validity(offsets, offset_width, validity)?;
        open(column, "column", || Column::maps(length, offsets, cloned(keys)?, cloned(values)?, validity))
    })
}

/// Makes a column of structs from `count` names and as many columns of `length` rows. `validity` may be 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_column_new_structs(
    length: u64,
    names: *const PlinthBytes,
    columns: *const PlinthColumn,
    count: usize,
    validity: PlinthDeviceBuffer,
    column: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let fields = unsafe { named(names, columns, count)? };
        open(column, "column", || Column::structs(length, fields, optional(validity)?))
    })
}

fn offsets_and_validity(
    offsets: PlinthDeviceBuffer,
    width: u64,
    validity: PlinthDeviceBuffer,
) -> Result<(Offsets, Option<Buffer>)> {
    Ok((offsets_of_width(cloned(offsets)?, width)?, optional(validity)?))
}

/// # Safety
///
/// Both arrays, and each name, must be null or valid.
pub unsafe fn named(
    names: *const PlinthBytes,
    columns: *const PlinthColumn,
    count: usize,
) -> Result<Vec<(String, Column)>> {
    // SAFETY: the caller vouches for it.
    unsafe {
        let pairs = array(names, count, "names")?.iter().zip(array(columns, count, "columns")?);
        pairs.map(|(name, column)| Ok((name.text("names")?.to_owned(), cloned(*column)?))).collect()
    }
}
