//! Writing Parquet.

use std::ffi::{OsStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;

use plinth::{Batch, Result, Sink, SortOrder, WriteOptions};

use super::batch::PlinthBatch;
use super::callbacks::{Owner, PlinthRelease, io_outcome};
use super::codec::{PlinthCodec, read_codec};
use super::device::PlinthStream;
use super::parquet::PlinthKeyValue;
use super::pointers::{PlinthBytes, null, open, store, terminated, text};
use super::types::PlinthType;
use super::{PlinthHandle, boundary, sized};
use crate::handles::get;
use crate::status::{PlinthStatus, invalid};
use crate::types::as_schema;
use crate::writer::{FileWriter, callback_sink, page_version, with_codec, with_encoding, with_sizes};

/// Writes batches as one Parquet file. Closing it before its commit aborts the file.
///
/// After running out of memory, or a batch that does not match the schema, it has the rows that it had, and the call
/// may be tried again. Any other failure aborts the file and frees everything, and later calls repeat it.
pub type PlinthWriter = PlinthHandle;

/// How one column, or every column, is stored.
#[derive(Default)]
#[repr(C)]
pub struct PlinthColumnOptions {
    pub size: usize,
    /// Whether to have no codec at all.
    pub uncompressed: bool,
    /// A PlinthEncoding.
    pub encoding: u32,
    /// A field, or the fields on the way to it joined with dots. If its data is null, these are the file's settings,
    /// which apply to the columns that can have them.
    pub column: PlinthBytes,
    /// Null leaves the codec as it is. Only Plinth reads a Cascaded column, whose value type is the column's own.
    pub codec: *const PlinthCodec,
    /// Unless it is 0, the column gets Bloom filters with this rate of false positives, such as 0.01.
    pub bloom_filter_rate: f64,
}

/// States that each row group is sorted by a flat field. The writer neither sorts the rows nor checks their order.
#[derive(Default)]
#[repr(C)]
pub struct PlinthSortingColumn {
    pub size: usize,
    pub is_descending: bool,
    pub has_nulls_first: bool,
    pub column: PlinthBytes,
}

/// How a file is written. By default every column has a dictionary and Snappy. A limit of 0 is its default.
#[derive(Default)]
#[repr(C)]
pub struct PlinthWriteOptions {
    pub size: usize,
    pub columns: *const PlinthColumnOptions,
    pub column_count: usize,
    /// 1, the default, or 2.
    pub page_version: u32,
    /// Where a row group ends: by default at 1,048,576 rows, or 256 MiB of columns in memory.
    pub row_group_rows: u64,
    pub row_group_bytes: u64,
    /// Where a page ends: by default at 20,000 rows, or about 1 MiB before compression.
    pub page_rows: u64,
    pub page_bytes: u64,
    /// Where a chunk gives up its dictionary: by default at about 1 MiB.
    pub dictionary_bytes: u64,
    /// Metadata for the footer, which may be any bytes.
    pub key_values: *const PlinthKeyValue,
    pub key_value_count: usize,
    /// Whether to leave out the pages' CRCs, by which readers notice damage.
    pub without_crcs: bool,
    /// The most significant first.
    pub sorting_columns: *const PlinthSortingColumn,
    pub sorting_column_count: usize,
}

/// Takes the file's next bytes, which are valid until it returns. It runs only on a thread that is calling the writer.
///
/// It returns null, or else a message that stays valid until that call returns, which then fails with an I/O error.
pub type PlinthWriteBytes =
    Option<unsafe extern "C" fn(context: *mut c_void, data: *const c_void, length: usize) -> *const c_char>;

/// Starts a file at a path, which holds what it held before until the commit. `schema` is a struct type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_writer_new_path(
    stream: PlinthStream,
    path: *const c_char,
    schema: PlinthType,
    options: *const PlinthWriteOptions,
    writer: Option<&mut MaybeUninit<PlinthWriter>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| unsafe {
        let sink = Sink::path(OsStr::from_bytes(terminated(path, "path")?));
        open(writer, "writer", || new_writer(stream, sink, schema, options))
    })
}

/// Starts a file whose bytes the caller takes, in order. They are a whole file only if the commit succeeds. Error
/// messages call it `name`. `release` is called once the writer has committed, aborted or closed, or if this fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_writer_new_sink(
    stream: PlinthStream,
    name: *const c_char,
    write: PlinthWriteBytes,
    release: PlinthRelease,
    context: *mut c_void,
    schema: PlinthType,
    options: *const PlinthWriteOptions,
    writer: Option<&mut MaybeUninit<PlinthWriter>>,
) -> PlinthStatus {
    let owner = Owner::new(release, context);
    boundary(|| {
        let write = write.ok_or_else(|| null("write"))?;
        let send = move |bytes: Option<&[u8]>| {
            // SAFETY: the caller gave it to be called so, and it returns null or a C string.
            bytes.map_or(Ok(()), |bytes| unsafe {
                io_outcome(write(owner.context(), bytes.as_ptr().cast(), bytes.len()))
            })
        };
        // SAFETY: the header's rules.
        open(writer, "writer", || unsafe {
            new_writer(stream, callback_sink(text(name, "name")?, send), schema, options)
        })
    })
}

/// # Safety
///
/// The header's rules.
unsafe fn new_writer(
    stream: PlinthStream,
    sink: Sink,
    schema: PlinthType,
    options: *const PlinthWriteOptions,
) -> Result<FileWriter> {
    // SAFETY: the caller vouches for it.
    let options = unsafe { read_options(&sized::read_or_default(options, "options")?)? };
    FileWriter::new(&*get(stream)?, sink, &as_schema(&*get(schema)?)?, &options)
}

/// # Safety
///
/// The header's rules.
unsafe fn read_options(from: &PlinthWriteOptions) -> Result<WriteOptions> {
    let sizes = [from.row_group_rows, from.row_group_bytes, from.page_rows, from.page_bytes, from.dictionary_bytes];
    let options = WriteOptions::default().page_version(page_version(from.page_version)?).crcs(!from.without_crcs);
    let mut options = with_sizes(options, sizes.map(|size| (size > 0).then_some(size)));
    // SAFETY: the caller vouches for it.
    unsafe {
        for setting in sized::read_array(from.columns, from.column_count, "columns")? {
            options = with_column_options(options, &setting)?;
        }
        for sorting in sized::read_array(from.sorting_columns, from.sorting_column_count, "sorting_columns")? {
            let order = SortOrder { descending: sorting.is_descending, nulls_first: sorting.has_nulls_first };
            options = options.sorted_by(sorting.column.text("column")?, order);
        }
        for PlinthKeyValue { key, value, .. } in sized::read_array(from.key_values, from.key_value_count, "key_values")?
        {
            let value = value.is_given().then(|| value.bytes("value")).transpose()?;
            options = options.binary_key_value(key.bytes("key")?, value);
        }
    }
    Ok(options)
}

/// # Safety
///
/// The header's rules.
unsafe fn with_column_options(options: WriteOptions, from: &PlinthColumnOptions) -> Result<WriteOptions> {
    // SAFETY: the caller vouches for it.
    let column = from.column.is_given().then(|| unsafe { from.column.text("column") }).transpose()?;
    let options = match (from.codec.is_null(), from.uncompressed) {
        (true, false) => options,
        (true, true) => with_codec(options, column, None),
        // SAFETY: the caller vouches for it.
        (false, false) => with_codec(options, column, Some(unsafe { read_codec(from.codec)? })),
        (false, true) => return Err(invalid("a column cannot both have a codec and be uncompressed")),
    };
    let options = match column {
        _ if from.bloom_filter_rate == 0.0 => options,
        Some(column) => options.bloom_filter(column, from.bloom_filter_rate),
        None => return Err(invalid("a Bloom filter is for a column, not for the file")),
    };
    with_encoding(options, column, from.encoding)
}

/// Adds a batch's rows. Its columns are taken by position, and must have the schema's types. One that has the name of
/// another in the schema is refused. The batch may be changed or closed as soon as this returns.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_writer_write(writer: PlinthWriter, batch: PlinthBatch) -> PlinthStatus {
    boundary(|| get::<FileWriter>(writer)?.with(|writer| writer.write(&*get::<Batch>(batch)?)))
}

/// Writes the remaining rows and the footer, completes the file, and gives its size in bytes.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_writer_commit(writer: PlinthWriter, size: Option<&mut MaybeUninit<u64>>) -> PlinthStatus {
    boundary(|| store(size, "size", || get::<FileWriter>(writer)?.with(|writer| writer.commit())))
}

/// Makes a call in progress on another thread end soon, and it and all later ones fail as cancelled.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_writer_cancel(writer: PlinthWriter) -> PlinthStatus {
    boundary(|| get::<FileWriter>(writer).map(|writer| writer.canceller.cancel()))
}
