//! Gather and filter.

use std::mem::MaybeUninit;

use plinth::Stream;

use super::batch::PlinthBatch;
use super::boundary;
use super::column::PlinthColumn;
use super::device::PlinthStream;
use super::pointers::open;
use crate::handles::get;
use crate::status::PlinthStatus;

/// Makes a column whose row i is row `indices[i]` of `column`, or null where that index is null. The indices may be of
/// any integer type, and one that is out of range is an invalid argument.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_gather(
    stream: PlinthStream,
    column: PlinthColumn,
    indices: PlinthColumn,
    result: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| open(result, "result", || get::<Stream>(stream)?.gather(&*get(column)?, &*get(indices)?)))
}

/// As plinth_gather(), for every column of a batch. If the indices have a validity, every field becomes nullable.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_gather_batch(
    stream: PlinthStream,
    batch: PlinthBatch,
    indices: PlinthColumn,
    result: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    boundary(|| open(result, "result", || get::<Stream>(stream)?.gather_batch(&*get(batch)?, &*get(indices)?)))
}

/// Makes a column of the rows at which the boolean `mask` is true, in order. False and null drop a row.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_filter(
    stream: PlinthStream,
    column: PlinthColumn,
    mask: PlinthColumn,
    result: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| open(result, "result", || get::<Stream>(stream)?.filter(&*get(column)?, &*get(mask)?)))
}

/// As plinth_filter(), for every column of a batch. The mask is read once.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_filter_batch(
    stream: PlinthStream,
    batch: PlinthBatch,
    mask: PlinthColumn,
    result: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    boundary(|| open(result, "result", || get::<Stream>(stream)?.filter_batch(&*get(batch)?, &*get(mask)?)))
}
