//! Reductions and their results.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use parking_lot::Mutex;
use plinth::{Column, Reduction, Result, Scalar, Stream, Totals};

use super::column::PlinthColumn;
use super::device::PlinthStream;
use super::pointers::{array, open, print, store};
use super::scalar::PlinthScalar;
use super::types::PlinthType;
use super::{PlinthHandle, boundary, sized};
use crate::arguments::nth;
use crate::codes;
use crate::handles::get;
use crate::status::PlinthStatus;

/// Some reductions, and their results over all the columns added so far. It belongs to no device.
pub type PlinthTotals = PlinthHandle;

/// Says whether a column of a type has a PlinthReduction.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_reduction_applies(
    reduction: u32,
    r#type: PlinthType,
    applies: Option<&mut MaybeUninit<bool>>,
) -> PlinthStatus {
    boundary(|| store(applies, "applies", || Ok(codes::reduction(reduction)?.applies_to(&*get(r#type)?))))
}

/// Makes the totals of no rows, for an array of PlinthReduction.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_totals_new(
    reductions: *const u32,
    count: usize,
    totals: Option<&mut MaybeUninit<PlinthTotals>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let reductions = unsafe { array(reductions, count, "reductions")? };
        let reductions = reductions.iter().copied().map(codes::reduction).collect::<Result<Vec<_>>>()?;
        open(totals, "totals", || Ok(Mutex::new(Totals::new(&reductions))))
    })
}

/// Reduces a column in one pass, waits, and takes in the results. It must have the type of those before it. After a
/// failure the totals are as they were.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_totals_add(totals: PlinthTotals, stream: PlinthStream, column: PlinthColumn) -> PlinthStatus {
    boundary(|| {
        let (stream, column) = (get(stream)?, get(column)?);
        get::<Mutex<Totals>>(totals)?.lock().add(&stream, &column)
    })
}

/// Gives the result of the reduction at `index`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_totals_result(
    totals: PlinthTotals,
    index: usize,
    result: *mut PlinthScalar,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| unsafe { sized::write(result, "result", with_result(totals, index, PlinthScalar::of)?) })
}

/// Writes the result at `index` for people, in the way of plinth_type_print().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_totals_print(
    totals: PlinthTotals,
    index: usize,
    text: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    let write = |result: &Scalar| unsafe { print(result, text, capacity) };
    boundary(|| store(length, "length", || with_result(totals, index, write)))
}

/// Makes a column whose row i is a PlinthReduction of the elements of list i, or null where that list is. Its type is
/// the elements' for the least and greatest, and otherwise Spark's: a sum of integers has 64 bits. This waits to learn
/// whether each result fits, and is an invalid argument if not.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_reduce_lists(
    stream: PlinthStream,
    lists: PlinthColumn,
    reduction: u32,
    results: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    for_each_row(Stream::reduce_lists, stream, lists, reduction, results)
}

/// Makes a column whose row i is a PlinthReduction of rows 0 to i. Nulls are left out, and the result is null until
/// there is a value. Types and overflow are as for plinth_reduce_lists().
#[unsafe(no_mangle)]
pub extern "C" fn plinth_inclusive_scan(
    stream: PlinthStream,
    column: PlinthColumn,
    reduction: u32,
    results: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    for_each_row(Stream::inclusive_scan, stream, column, reduction, results)
}

/// The same without row i itself. The first row is therefore null, or a count of 0.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_exclusive_scan(
    stream: PlinthStream,
    column: PlinthColumn,
    reduction: u32,
    results: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    for_each_row(Stream::exclusive_scan, stream, column, reduction, results)
}

fn for_each_row(
    operation: fn(&Stream, &Column, Reduction) -> Result<Column>,
    stream: PlinthStream,
    column: PlinthColumn,
    reduction: u32,
    results: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| open(results, "results", || operation(&*get(stream)?, &*get(column)?, codes::reduction(reduction)?)))
}

fn with_result<T>(totals: PlinthTotals, index: usize, convert: impl FnOnce(&Scalar) -> Result<T>) -> Result<T> {
    convert(nth(get::<Mutex<Totals>>(totals)?.lock().results(), index, "result")?)
}
