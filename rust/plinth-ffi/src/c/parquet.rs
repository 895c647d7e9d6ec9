//! Parquet files and their footers.

use std::ffi::{OsStr, c_char};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;

use plinth::{ParquetFile, Source};

use super::buffer::{PlinthDeviceBuffer, PlinthHostBuffer};
use super::pointers::{PlinthBytes, open, terminated, text};
use super::types::PlinthType;
use super::{PlinthHandle, boundary, sized};
use crate::arguments::nth;
use crate::handles::{cloned, get};
use crate::status::PlinthStatus;
use crate::types::as_struct;

/// An open Parquet file and its footer. It belongs to no device.
pub type PlinthFile = PlinthHandle;

/// What a footer holds.
#[repr(C)]
pub struct PlinthFileInfo {
    pub size: usize,
    pub rows: u64,
    pub row_group_count: usize,
    pub key_value_count: usize,
    /// How many fields have no fields inside them. Each has a column chunk in every row group.
    pub leaf_count: usize,
    /// The program that wrote the file, valid while it is open. Its data is null if the file does not say.
    pub writer: PlinthBytes,
}

/// A horizontal part of a file.
#[repr(C)]
pub struct PlinthRowGroupInfo {
    pub size: usize,
    pub rows: u64,
    /// The offset in the file of its first column's first page.
    pub start: u64,
    /// The bytes that its columns take in the file.
    pub compressed_bytes: u64,
}

/// An entry of a footer's metadata. One that a file gave is valid while the file is open.
#[derive(Default)]
#[repr(C)]
pub struct PlinthKeyValue {
    pub size: usize,
    pub key: PlinthBytes,
    /// Its data is null if the key has no value.
    pub value: PlinthBytes,
}

/// Opens the file at a path, which need not be UTF-8, and reads its footer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_file_open_path(
    path: *const c_char,
    file: Option<&mut MaybeUninit<PlinthFile>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let path = OsStr::from_bytes(unsafe { terminated(path, "path")? });
        open(file, "file", || ParquetFile::open(Source::path(path)?))
    })
}

/// Opens a whole file in host memory. Error messages call it `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_file_open_host(
    bytes: PlinthHostBuffer,
    name: *const c_char,
    file: Option<&mut MaybeUninit<PlinthFile>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let source = Source::host(cloned(bytes)?).named(unsafe { text(name, "name")? });
        open(file, "file", || ParquetFile::open(source))
    })
}

/// Opens a whole file in device memory, at any address. Error messages call it `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_file_open_device(
    bytes: PlinthDeviceBuffer,
    name: *const c_char,
    file: Option<&mut MaybeUninit<PlinthFile>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let source = Source::device(cloned(bytes)?).named(unsafe { text(name, "name")? });
        open(file, "file", || ParquetFile::open(source))
    })
}

/// Counts a file's rows, row groups, leaves and metadata entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_file_describe(file: PlinthFile, info: *mut PlinthFileInfo) -> PlinthStatus {
    boundary(|| {
        let file = get::<ParquetFile>(file)?;
        let (row_group_count, key_value_count) = (file.row_groups().len(), file.binary_key_values().len());
        let (leaf_count, writer) = (file.leaves().len(), file.writer().map(PlinthBytes::of).unwrap_or_default());
        let counts =
            PlinthFileInfo { size: 0, rows: file.rows(), row_group_count, key_value_count, leaf_count, writer };
        // SAFETY: the header's rules.
        unsafe { sized::write(info, "info", counts) }
    })
}

/// Gives a file's fields, as a struct type.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_file_schema(file: PlinthFile, schema: Option<&mut MaybeUninit<PlinthType>>) -> PlinthStatus {
    boundary(|| open(schema, "schema", || Ok(as_struct(get::<ParquetFile>(file)?.schema()))))
}

/// Describes a row group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_file_row_group(
    file: PlinthFile,
    index: usize,
    info: *mut PlinthRowGroupInfo,
) -> PlinthStatus {
    boundary(|| {
        let group = nth(get::<ParquetFile>(file)?.row_groups(), index, "row group")?.clone();
        let (rows, start, compressed_bytes) = (group.rows, group.start, group.compressed_bytes);
        // SAFETY: the header's rules.
        unsafe { sized::write(info, "info", PlinthRowGroupInfo { size: 0, rows, start, compressed_bytes }) }
    })
}

/// Gives an entry of the footer's metadata, byte for byte: it need not be UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_file_key_value(
    file: PlinthFile,
    index: usize,
    entry: *mut PlinthKeyValue,
) -> PlinthStatus {
    boundary(|| {
        let file = get::<ParquetFile>(file)?;
        let (key, value) = nth(file.binary_key_values(), index, "metadata entry")?;
        let (key, value) = (PlinthBytes::of(key), value.as_ref().map(PlinthBytes::of).unwrap_or_default());
        // SAFETY: the header's rules.
        unsafe { sized::write(entry, "entry", PlinthKeyValue { size: 0, key, value }) }
    })
}
