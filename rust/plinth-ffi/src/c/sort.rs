//! Sorting, top-k and merging.

use std::mem::MaybeUninit;

use plinth::{Result, SortKey, Stream};

use super::batch::PlinthBatch;
use super::device::PlinthStream;
use super::expr::PlinthExpr;
use super::pointers::{array, open};
use super::{boundary, sized};
use crate::handles::{self, cloned, get};
use crate::status::PlinthStatus;

/// What to sort by. The order is Spark's: NaN is the greatest float, -0.0 equals 0.0, strings compare by their bytes,
/// and structs by their fields, in which a null is least.
#[derive(Default)]
#[repr(C)]
pub struct PlinthSortKey {
    pub size: usize,
    pub descending: bool,
    /// Whether nulls come after the values, in either direction.
    pub nulls_last: bool,
    /// Of any type that has no list or map in it.
    pub key: PlinthExpr,
}

/// # Safety
///
/// The header's rules.
pub(super) unsafe fn read_keys(keys: *const PlinthSortKey, count: usize) -> Result<Vec<SortKey>> {
    let convert = |key: PlinthSortKey| {
        let order = if key.descending { SortKey::descending } else { SortKey::ascending };
        Ok(order(cloned(key.key)?).nulls_first(!key.nulls_last))
    };
    // SAFETY: the caller vouches for it.
    unsafe { sized::read_array(keys, count, "keys")? }.into_iter().map(convert).collect()
}

/// Makes a batch with the rows in the order of one or more keys. Rows whose keys are equal keep their order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_sort(
    stream: PlinthStream,
    batch: PlinthBatch,
    keys: *const PlinthSortKey,
    key_count: usize,
    result: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    unsafe { plinth_top(stream, batch, keys, key_count, u64::MAX, result) }
}

/// Gives the first `rows` rows of plinth_sort(), without sorting the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_top(
    stream: PlinthStream,
    batch: PlinthBatch,
    keys: *const PlinthSortKey,
    key_count: usize,
    rows: u64,
    result: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let keys = unsafe { read_keys(keys, key_count)? };
        open(result, "result", || get::<Stream>(stream)?.top(&*get(batch)?, &keys, rows))
    })
}

/// Makes one sorted batch of one or more that are sorted. Among equal keys, an earlier batch's rows come first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_merge(
    stream: PlinthStream,
    batches: *const PlinthBatch,
    count: usize,
    keys: *const PlinthSortKey,
    key_count: usize,
    result: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let (batches, keys) =
            unsafe { (handles::all(array(batches, count, "batches")?)?, read_keys(keys, key_count)?) };
        open(result, "result", || get::<Stream>(stream)?.merge(&batches, &keys))
    })
}
