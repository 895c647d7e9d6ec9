//! Histograms.

use std::mem::MaybeUninit;
use std::ptr;

use parking_lot::Mutex;
use plinth::{Bins, Decimal, Histogram, Result, Scalar};

use super::column::PlinthColumn;
use super::device::PlinthStream;
use super::pointers::{array, null, open};
use super::scalar::PlinthScalar;
use super::types::PlinthType;
use super::{PlinthHandle, boundary, sized};
use crate::arguments::nth_edge;
use crate::codes::PlinthScalarKind;
use crate::handles::get;
use crate::status::{PlinthStatus, invalid};

/// A 64-bit count for each bin, kept on a device. Nulls, NaNs and values outside the bins are left out.
pub type PlinthHistogram = PlinthHandle;

/// An edge of a bin. It may lie outside the column's type. Unless that is a float, it must be a whole number of the
/// column's steps: ones, days, units of time, or a decimal's last digit.
#[repr(C)]
pub struct PlinthBound {
    /// The PlinthScalarKind of an integer, a decimal or a float.
    pub kind: u32,
    /// A decimal's digits after the point.
    pub scale: i32,
    /// An integer or an unscaled decimal.
    pub integer: i64,
    /// Null, or 32 bytes that take the place of `integer`, little-endian in two's complement.
    pub wide_integer: *const u8,
    /// A float.
    pub real: f64,
}

/// Where a histogram's bins lie. Each holds its lower edge and not its upper.
#[derive(Default)]
#[repr(C)]
pub struct PlinthBins {
    pub size: usize,
    /// Whether the last bin holds its upper edge too.
    pub includes_upper: bool,
    /// The number of bins.
    pub count: u64,
    /// In increasing order: the two ends of even bins, or else `count` + 1 edges.
    pub bounds: *const PlinthBound,
    pub bound_count: usize,
}

impl PlinthBound {
    /// # Safety
    ///
    /// `wide_integer` must be as its comment says.
    unsafe fn read(&self) -> Result<Scalar> {
        // SAFETY: the caller vouches for it.
        let wide = unsafe { self.wide_integer.cast::<[u8; 32]>().as_ref() };
        let exact =
            |scale| wide.map_or(Decimal::new(self.integer.into(), scale), |wide| Decimal::from_le_bytes(*wide, scale));
        match self.kind {
            kind if kind == PlinthScalarKind::Float as u32 => Ok(Scalar::Float(self.real)),
            kind if kind == PlinthScalarKind::Integer as u32 => Ok(Scalar::Decimal(exact(0))),
            kind if kind == PlinthScalarKind::Decimal as u32 => match self.scale.try_into() {
                Ok(scale) => Ok(Scalar::Decimal(exact(scale))),
                Err(_) => Err(invalid(format_args!("a bound's scale cannot be {}", self.scale))),
            },
            kind => Err(invalid(format_args!("{kind} is not a kind of bound"))),
        }
    }
}

impl PlinthBins {
    /// # Safety
    ///
    /// Its pointers must follow the header's rules.
    unsafe fn read(&self) -> Result<Bins> {
        // SAFETY: the caller vouches for it.
        let bounds = unsafe { array(self.bounds, self.bound_count, "bins->bounds")?.iter().map(|bound| bound.read()) };
        let bins = match <[Scalar; 2]>::try_from(bounds.collect::<Result<Vec<_>>>()?) {
            Ok([lower, upper]) if self.count != 1 => Bins::even(self.count, lower, upper),
            Ok(edges) => Bins::edges(edges),
            Err(edges) if edges.len().saturating_sub(1) as u64 == self.count => Bins::edges(edges),
            Err(edges) => return Err(invalid(format_args!("{} bins cannot have {} bounds", self.count, edges.len()))),
        };
        Ok(if self.includes_upper { bins.including_upper() } else { bins })
    }
}

/// Makes empty bins on the stream's device, for columns of one type of number, date, time or timestamp.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_histogram_new(
    stream: PlinthStream,
    r#type: PlinthType,
    bins: *const PlinthBins,
    histogram: Option<&mut MaybeUninit<PlinthHistogram>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let bins = unsafe { sized::read(bins, "bins")?.read()? };
        open(histogram, "histogram", || Histogram::new(&*get(stream)?, &*get(r#type)?, &bins).map(Mutex::new))
    })
}

/// Queues the counting of a column's values, on any stream of the device. After a failure none are counted.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_histogram_add(
    histogram: PlinthHistogram,
    stream: PlinthStream,
    column: PlinthColumn,
) -> PlinthStatus {
    boundary(|| {
        let (stream, column) = (get(stream)?, get(column)?);
        get::<Mutex<Histogram>>(histogram)?.lock().add(&stream, &column)
    })
}

/// Waits for the counts so far, and writes one for each bin. `capacity` is how many there is room for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_histogram_counts(
    histogram: PlinthHistogram,
    stream: PlinthStream,
    counts: *mut u64,
    capacity: usize,
) -> PlinthStatus {
    boundary(|| {
        let found = get::<Mutex<Histogram>>(histogram)?.lock().counts(&*get(stream)?)?;
        if found.len() > capacity {
            return Err(invalid(format_args!("there are {} counts, and room for {capacity}", found.len())));
        }
        if counts.is_null() {
            return Err(null("counts"));
        }
        // SAFETY: the header's rules, and they fit.
        unsafe { ptr::copy_nonoverlapping(found.as_ptr(), counts, found.len()) };
        Ok(())
    })
}

/// Gives the edge where bin `index` starts, or for the number of bins where the last one ends. Unless the values are
/// floats, an edge that lies between two of them is rounded up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_histogram_edge(
    histogram: PlinthHistogram,
    index: u64,
    edge: *mut PlinthScalar,
) -> PlinthStatus {
    boundary(|| {
        let found = nth_edge(&get::<Mutex<Histogram>>(histogram)?.lock(), index)?;
        // SAFETY: the header's rules.
        unsafe { sized::write(edge, "edge", PlinthScalar::of(&found)?) }
    })
}

/// Queues a copy of the counts so far into a column of uint64.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_histogram_to_column(
    histogram: PlinthHistogram,
    stream: PlinthStream,
    column: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| open(column, "column", || get::<Mutex<Histogram>>(histogram)?.lock().to_column(&*get(stream)?)))
}
