//! Scans.

use std::mem::{self, MaybeUninit};

use parking_lot::Mutex;
use plinth::{Result, Scan, ScanBuilder};

use super::expr::PlinthExpr;
use super::parquet::PlinthFile;
use super::pointers::{PlinthBytes, array, open};
use super::types::PlinthType;
use super::{PlinthHandle, boundary, sized};
use crate::codes;
use crate::evidence::ignoring;
use crate::handles::{self, get};
use crate::status::PlinthStatus;
use crate::types::as_schema;

/// What to read: which rows of which files, and which columns. It belongs to no device, and may be read many times.
pub type PlinthScan = PlinthHandle;

/// What a scan takes from each of its files.
#[derive(Default)]
#[repr(C)]
pub struct PlinthScanOptions {
    pub size: usize,
    /// The columns to read, in order, or null for all. A path such as "address.city" gives the column with only that
    /// field. With a count of 0, batches have only their numbers of rows.
    pub columns: *const PlinthBytes,
    pub column_count: usize,
    /// The most bytes that a batch of more than one row may have. With 0 the device's readers aim to share half of its
    /// memory, and at 1 GiB at most on the CPU.
    pub batch_bytes: u64,
    /// The most device memory that reading a batch may use, with that batch. 0 is all that is free.
    pub working_bytes: u64,
    /// Has no effect: CRCs are checked unless `skip_crcs` is set.
    pub check_crcs: bool,
    /// A PlinthMatch, for `schema`.
    pub matching: u32,
    /// A struct type to read every file as. A field that a file lacks is null, and other types are converted where no
    /// value is rounded. With 0, every file must have the columns of the first, with the same names and types.
    pub schema: PlinthType,
    /// A boolean expression, or 0. Only the rows where it is true are given, and as little as can be is read of the
    /// others. It may name top-level columns that are not read.
    pub filter: PlinthExpr,
    /// The same for a caller that evaluates it itself: only what metadata rules out is skipped.
    pub prune: PlinthExpr,
    /// Whether to read a page even if it does not match the CRC in its header.
    pub skip_crcs: bool,
    /// The PlinthEvidence by which no rows are skipped, for files in which it is false.
    pub ignored_evidence: u32,
}

/// A part of a file.
#[derive(Default)]
#[repr(C)]
pub struct PlinthSplit {
    pub size: usize,
    /// A PlinthSplitKind, which says what the other fields mean.
    pub kind: u32,
    pub start: u64,
    pub length: u64,
    pub row_groups: *const usize,
    pub row_group_count: usize,
}

/// Makes a scan with no files yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_scan_new(
    options: *const PlinthScanOptions,
    scan: Option<&mut MaybeUninit<PlinthScan>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        open(scan, "scan", || unsafe { new_scan(&sized::read_or_default(options, "options")?) }.map(Mutex::new))
    })
}

/// # Safety
///
/// The columns must be null or valid.
unsafe fn new_scan(options: &PlinthScanOptions) -> Result<ScanBuilder> {
    let mut scan = Scan::builder().check_crcs(!options.skip_crcs);
    scan = ignoring(scan, options.ignored_evidence)?;
    if !options.columns.is_null() || options.column_count != 0 {
        // SAFETY: the caller vouches for it.
        let names =
            unsafe { array(options.columns, options.column_count, "columns")?.iter().map(|each| each.text("columns")) };
        scan = scan.columns(names.collect::<Result<Vec<_>>>()?);
    }
    if options.schema != handles::NONE {
        scan = scan.schema(&as_schema(&*get(options.schema)?)?, codes::matching(options.matching)?);
    }
    scan = handles::optional(options.filter)?.into_iter().fold(scan, ScanBuilder::filter);
    scan = handles::optional(options.prune)?.into_iter().fold(scan, ScanBuilder::prune);
    if options.working_bytes != 0 {
        scan = scan.working_bytes(options.working_bytes);
    }
    Ok(if options.batch_bytes == 0 { scan } else { scan.batch_bytes(options.batch_bytes) })
}

/// Adds part of a file, or with a null `split` all of it. Rows come in the order of these calls, and a batch may span
/// several files.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_scan_add(
    scan: PlinthScan,
    file: PlinthFile,
    split: *const PlinthSplit,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let split = unsafe {
            let PlinthSplit { kind, start, length, row_groups, row_group_count, .. } =
                sized::read_or_default(split, "split")?;
            codes::split(kind, start, length, array(row_groups, row_group_count, "row_groups")?)?
        };
        let (scan, file) = (get::<Mutex<ScanBuilder>>(scan)?, get(file)?);
        let mut builder = scan.lock();
        *builder = mem::take(&mut *builder).add(&file, split);
        Ok(())
    })
}
