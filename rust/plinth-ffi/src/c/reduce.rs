//! Reductions and their results.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use parking_lot::Mutex;
use plinth::{Decimal, Result, Scalar, Stream, Totals};

use super::column::PlinthColumn;
use super::device::PlinthStream;
use super::pointers::{PlinthBytes, array, open, print, store};
use super::types::PlinthType;
use super::{PlinthHandle, boundary, sized};
use crate::arguments::nth;
use crate::codes::{self, PlinthScalarKind};
use crate::handles::get;
use crate::status::PlinthStatus;

/// Some reductions, and their results over all the columns added so far. It belongs to no device.
pub type PlinthTotals = PlinthHandle;

/// The result of a reduction. The column's type says what it means: a date is an integer of days, for one. What does
/// not apply to its kind is zero.
#[repr(C)]
pub struct PlinthScalar {
    pub size: usize,
    pub kind: PlinthScalarKind,
    pub boolean: bool,
    /// Whether `integer` holds the value.
    pub fits_int64: bool,
    /// A decimal's digits after the point.
    pub scale: i32,
    /// An integer or an unscaled decimal, if it fits.
    pub integer: i64,
    /// The same of any size, little-endian in two's complement.
    pub wide_integer: [u8; 32],
    /// A float.
    pub real: f64,
    /// A string or binary value, valid until what it came from is added to or closed.
    pub bytes: PlinthBytes,
}

impl PlinthScalar {
    pub(super) fn of(scalar: &Scalar) -> Result<Self> {
        let exact = match *scalar {
            Scalar::Integer(value) => Some(Decimal::new(value, 0)),
            Scalar::Decimal(value) => Some(value),
            _ => None,
        };
        let narrow = exact.and_then(unscaled_int64);
        Ok(Self {
            size: 0,
            kind: codes::scalar_kind(scalar)?,
            boolean: *scalar == Scalar::Boolean(true),
            fits_int64: narrow.is_some(),
            scale: exact.map_or(0, |value| value.scale().into()),
            integer: narrow.unwrap_or(0),
            wide_integer: exact.map_or([0; 32], Decimal::to_le_bytes),
            real: if let Scalar::Float(value) = scalar { *value } else { 0.0 },
            bytes: if let Scalar::Bytes(value) = scalar { PlinthBytes::of(value) } else { PlinthBytes::default() },
        })
    }
}

fn unscaled_int64(value: Decimal) -> Option<i64> {
    let low = i64::from_le_bytes(*value.to_le_bytes().first_chunk()?);
    (Decimal::new(low.into(), value.scale()) == value).then_some(low)
}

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
    boundary(|| {
        open(results, "results", || get::<Stream>(stream)?.reduce_lists(&*get(lists)?, codes::reduction(reduction)?))
    })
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
    boundary(|| {
        open(results, "results", || get::<Stream>(stream)?.inclusive_scan(&*get(column)?, codes::reduction(reduction)?))
    })
}

/// The same without row i itself. The first row is therefore null, or a count of 0.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_exclusive_scan(
    stream: PlinthStream,
    column: PlinthColumn,
    reduction: u32,
    results: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| {
        open(results, "results", || get::<Stream>(stream)?.exclusive_scan(&*get(column)?, codes::reduction(reduction)?))
    })
}

fn with_result<T>(totals: PlinthTotals, index: usize, convert: impl FnOnce(&Scalar) -> Result<T>) -> Result<T> {
    convert(nth(get::<Mutex<Totals>>(totals)?.lock().results(), index, "result")?)
}
