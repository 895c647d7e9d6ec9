//! Readers.

use std::mem::MaybeUninit;

use parking_lot::Mutex;
use plinth::ScanBuilder;

use super::batch::PlinthBatch;
use super::device::PlinthStream;
use super::pointers::{open, store};
use super::scan::PlinthScan;
use super::types::PlinthType;
use super::{PlinthHandle, boundary, sized};
use crate::handles::{self, get};
use crate::reader::Reader;
use crate::status::PlinthStatus;
use crate::types::as_struct;

/// Gives a scan's rows as batches in device memory.
pub type PlinthReader = PlinthHandle;

/// Counts of a reader's work.
#[repr(C)]
pub struct PlinthReadMetrics {
    pub size: usize,
    /// The rows in the batches given.
    pub rows: u64,
    /// The bytes taken from the files, apart from their footers. Bytes that were taken twice count twice.
    pub bytes_read: u64,
    /// The most device memory that one call has used, with the batch that it gave.
    pub peak_bytes: u64,
    /// The row groups that the footer's statistics ruled out. Pruning is all done by the first call.
    pub row_groups_skipped_by_statistics: u64,
    /// The row groups that statistics left and Bloom filters ruled out.
    pub row_groups_skipped_by_bloom_filter: u64,
    /// The row groups that those left and dictionaries ruled out.
    pub row_groups_skipped_by_dictionary: u64,
    /// The rows of the remaining row groups that the statistics of pages ruled out.
    pub rows_skipped_by_page_index: u64,
    /// The rows that were read, and failed the filter or were deleted.
    pub rows_filtered_out: u64,
    /// The rows filtered out for which only the filter's own columns were decoded.
    pub rows_skipped_in_second_step: u64,
}

/// Finds the scan's columns in every file, checks their types, and makes a reader at its start.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_reader_new(
    stream: PlinthStream,
    scan: PlinthScan,
    reader: Option<&mut MaybeUninit<PlinthReader>>,
) -> PlinthStatus {
    boundary(|| {
        let scan = get::<Mutex<ScanBuilder>>(scan)?.lock().build()?;
        open(reader, "reader", || Ok(Reader::new(&*get(stream)?, &scan)))
    })
}

/// Gives the fields of a reader's batches, as a struct type.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_reader_schema(
    reader: PlinthReader,
    schema: Option<&mut MaybeUninit<PlinthType>>,
) -> PlinthStatus {
    boundary(|| open(schema, "schema", || Ok(as_struct(&get::<Reader>(reader)?.schema))))
}

/// Reads the next batch, or gives 0 after the last. After a failure the reader is where it was, so the call may be
/// tried again.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_reader_next(
    reader: PlinthReader,
    batch: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    boundary(|| store(batch, "batch", || get::<Reader>(reader)?.next().map(handles::add_optional)))
}

/// Makes a plinth_reader_next() that is in progress end soon, and it and all later ones fail as cancelled.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_reader_cancel(reader: PlinthReader) -> PlinthStatus {
    boundary(|| get::<Reader>(reader).map(|reader| reader.canceller.cancel()))
}

/// Counts a reader's work up to the end of its last plinth_reader_next(). It does not wait for one in progress.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_reader_metrics(reader: PlinthReader, metrics: *mut PlinthReadMetrics) -> PlinthStatus {
    boundary(|| {
        let counted = get::<Reader>(reader)?.metrics();
        let counts = PlinthReadMetrics {
            size: 0,
            rows: counted.rows,
            bytes_read: counted.bytes_read,
            peak_bytes: counted.peak_bytes,
            row_groups_skipped_by_statistics: counted.row_groups_skipped_by_statistics,
            row_groups_skipped_by_bloom_filter: counted.row_groups_skipped_by_bloom_filter,
            row_groups_skipped_by_dictionary: counted.row_groups_skipped_by_dictionary,
            rows_skipped_by_page_index: counted.rows_skipped_by_page_index,
            rows_filtered_out: counted.rows_filtered_out,
            rows_skipped_in_second_step: counted.rows_skipped_in_second_step,
        };
        // SAFETY: the header's rules.
        unsafe { sized::write(metrics, "metrics", counts) }
    })
}
