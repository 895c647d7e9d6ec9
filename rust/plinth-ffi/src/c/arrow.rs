//! The Arrow C Data, Device, Stream and Device Stream interfaces. `cbindgen.toml` declares their structs.

use std::mem::MaybeUninit;

use plinth::{
    ArrowArray, ArrowArrayStream, ArrowDeviceArray, ArrowDeviceArrayStream, ArrowSchema, Error, ErrorKind,
    ExportOptions, Result, Stream,
};

use super::batch::PlinthBatch;
use super::column::PlinthColumn;
use super::device::PlinthStream;
use super::pointers::{null, open, store};
use super::reader::PlinthReader;
use super::{boundary, sized};
use crate::handles::get;
use crate::reader::Reader;
use crate::status::PlinthStatus;

/// How an export lays columns out. By default decimals have at least 128 bits, and offsets 32 where that is enough.
#[derive(Default)]
#[repr(C)]
pub struct PlinthExportOptions {
    pub size: usize,
    /// Gives decimals at least 128 bits, as is the default, even if `narrow_decimals` is set.
    pub wide_decimals: bool,
    /// Gives all strings and lists 64-bit offsets. Arrow's maps always have 32.
    pub wide_offsets: bool,
    /// Leaves decimals of up to 9 or 18 digits in 32 or 64 bits, which saves a copy. Arrow Java misreads those.
    pub narrow_decimals: bool,
    /// Fills the struct to a whole word, and must be zero.
    pub reserved: [u8; 5],
}

/// # Safety
///
/// `options` must be null or valid.
unsafe fn export_options(options: *const PlinthExportOptions) -> Result<ExportOptions> {
    // SAFETY: the caller vouches for it.
    let given = unsafe { sized::read_or_default(options, "options")? };
    if given.reserved != [0; 5] {
        return Err(Error::new(ErrorKind::Unsupported, "`options` sets fields of a later version"));
    }
    let wide_decimals = given.wide_decimals || !given.narrow_decimals;
    Ok(ExportOptions::default().wide_decimals(wide_decimals).wide_offsets(given.wide_offsets))
}

/// Stores both of what `make` gives, or neither.
fn store_pair<Array>(
    schema: Option<&mut MaybeUninit<ArrowSchema>>,
    array: Option<&mut MaybeUninit<Array>>,
    make: impl FnOnce() -> Result<(ArrowSchema, Array)>,
) -> Result<()> {
    let schema = schema.ok_or_else(|| null("schema"))?;
    store(array, "array", || {
        let (described, array) = make()?;
        schema.write(described);
        Ok(array)
    })
}

/// Waits for a batch and copies it to the host, as one Arrow struct array with a child for each column.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_batch_export(
    stream: PlinthStream,
    batch: PlinthBatch,
    options: *const PlinthExportOptions,
    schema: Option<&mut MaybeUninit<ArrowSchema>>,
    array: Option<&mut MaybeUninit<ArrowArray>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let options = unsafe { export_options(options)? };
        store_pair(schema, array, || get::<Stream>(stream)?.export(&*get(batch)?, &options))
    })
}

/// Shares a batch's device memory, as one Arrow struct array. Only what changes width is copied. On a GPU its
/// `sync_event` completes when the batch does. Finish your own work on the array before you release it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_batch_export_device(
    stream: PlinthStream,
    batch: PlinthBatch,
    options: *const PlinthExportOptions,
    schema: Option<&mut MaybeUninit<ArrowSchema>>,
    array: Option<&mut MaybeUninit<ArrowDeviceArray>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let options = unsafe { export_options(options)? };
        store_pair(schema, array, || get::<Stream>(stream)?.export_device(&*get(batch)?, &options))
    })
}

/// Gives host copies of a reader's remaining batches, as a stream that shares the reader. One schema holds for them
/// all: without `wide_offsets`, a batch that needs 64-bit offsets is cut into several.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_reader_export(
    reader: PlinthReader,
    options: *const PlinthExportOptions,
    batches: Option<&mut MaybeUninit<ArrowArrayStream>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| store(batches, "batches", || get::<Reader>(reader)?.export(&unsafe { export_options(options)? })))
}

/// The same, with the arrays of plinth_batch_export_device().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_reader_export_device(
    reader: PlinthReader,
    options: *const PlinthExportOptions,
    batches: Option<&mut MaybeUninit<ArrowDeviceArrayStream>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let options = unsafe { export_options(options)? };
        store(batches, "batches", || get::<Reader>(reader)?.export_device(&options))
    })
}

/// Copies an Arrow array from the host to the stream's device, and releases it. The schema stays the caller's, and so
/// does the array after a failure. A record batch arrives as a struct, for plinth_batch_from_struct().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_column_import(
    stream: PlinthStream,
    schema: Option<&ArrowSchema>,
    array: Option<&mut ArrowArray>,
    column: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| {
        let (schema, array) = (schema.ok_or_else(|| null("schema"))?, array.ok_or_else(|| null("array"))?);
        // SAFETY: the header's rules.
        open(column, "column", || unsafe { get::<Stream>(stream)?.import(schema, array) })
    })
}

/// Takes over an Arrow array on the stream's GPU, and releases it after Plinth's last use. Only decimals of another
/// width are copied. The rest, and an array on the CPU, are as for plinth_column_import().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_column_import_device(
    stream: PlinthStream,
    schema: Option<&ArrowSchema>,
    array: Option<&mut ArrowDeviceArray>,
    column: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| {
        let (schema, array) = (schema.ok_or_else(|| null("schema"))?, array.ok_or_else(|| null("array"))?);
        // SAFETY: the header's rules.
        open(column, "column", || unsafe { get::<Stream>(stream)?.import_device(schema, array) })
    })
}
