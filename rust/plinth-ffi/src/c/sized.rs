//! Structs that start with their size, so that callers built with an older or newer header still work.
//!
//! Fields are only ever added at the end, where zero must mean what was done before. So that a new field never lies in
//! an old caller's padding, each struct ends with a whole 8-byte word.

use std::{ptr, slice};

use plinth::{Error, ErrorKind, Result};

use super::pointers::null;
use crate::status::invalid;

const WORD: usize = size_of::<usize>();
/// More than any struct will need, and less than most sizes that were left unset.
const LARGEST: usize = 1024;

/// Copies the caller's struct. Fields that it lacks are zero, and those that this version lacks must be.
///
/// # Safety
///
/// `T` must be a C struct that starts with its size. Unless `from` is null, it must point to that many bytes.
pub unsafe fn read<T: Default>(from: *const T, name: &str) -> Result<T> {
    let mut value = T::default();
    // SAFETY: the caller vouches for `size` bytes, and no more than a `T` is written.
    let unknown = unsafe {
        let size = stated_size(from, name)?;
        let known = size.min(size_of::<T>());
        ptr::copy_nonoverlapping(from.cast::<u8>(), (&raw mut value).cast(), known);
        slice::from_raw_parts(from.cast::<u8>().add(known), size - known)
    };
    if unknown.iter().any(|&byte| byte != 0) {
        return Err(Error::new(ErrorKind::Unsupported, format_args!("`{name}` sets fields of a later version")));
    }
    Ok(value)
}

/// As [`read`], but null gives the struct whose fields are all zero.
///
/// # Safety
///
/// As for [`read`].
pub unsafe fn read_or_default<T: Default>(from: *const T, name: &str) -> Result<T> {
    // SAFETY: the caller vouches for it.
    if from.is_null() { Ok(T::default()) } else { unsafe { read(from, name) } }
}

/// Copies the caller's array of `count` structs, which are as far apart as the first one's size says.
///
/// # Safety
///
/// As for [`read`], for each of them.
pub unsafe fn read_array<T: Default>(from: *const T, count: usize, name: &str) -> Result<Vec<T>> {
    // SAFETY: the caller vouches for it.
    (0..count).map(|index| unsafe { read(from.byte_add(index * stated_size(from, name)?), name) }).collect()
}

/// Fills the caller's struct and leaves its size alone. Fields that this version lacks become zero.
///
/// # Safety
///
/// As for [`read`].
pub unsafe fn write<T>(to: *mut T, name: &str, value: T) -> Result<()> {
    // SAFETY: the caller vouches for `size` bytes, and no more than a `T` is read.
    unsafe {
        let size = stated_size(to, name)?;
        to.cast::<u8>().write_bytes(0, size);
        ptr::copy_nonoverlapping((&raw const value).cast::<u8>(), to.cast(), size.min(size_of::<T>()));
        to.cast::<usize>().write(size);
    }
    Ok(())
}

/// # Safety
///
/// As for [`read`].
unsafe fn stated_size<T>(pointer: *const T, name: &str) -> Result<usize> {
    // SAFETY: the caller vouches for it.
    let size = *unsafe { pointer.cast::<usize>().as_ref() }.ok_or_else(|| null(name))?;
    if !(WORD..=LARGEST).contains(&size) || !size.is_multiple_of(WORD) {
        return Err(invalid(format_args!("`{name}->size` is {size}, and must be the size of the struct")));
    }
    Ok(size)
}
