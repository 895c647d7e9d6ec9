//! Checks of the numbers that callers pass.

use std::ops::Range;

use plinth::{Buffer, Histogram, HostBuffer, Offsets, Result, Scalar};

use crate::status::invalid;

/// C and Java give a start and a length. An end past 64 bits is past the end of everything.
pub fn range(start: u64, length: u64) -> Range<u64> {
    start..start.saturating_add(length)
}

pub fn nth<'a, T>(items: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    items.get(index).ok_or_else(|| invalid(format_args!("there is no {what} {index} among {}", items.len())))
}

pub fn nth_edge(histogram: &Histogram, index: u64) -> Result<Scalar> {
    histogram.edge(index).ok_or_else(|| invalid(format_args!("there is no edge {index} of {} bins", histogram.bins())))
}

pub fn offsets_of_width(buffer: Buffer, width: u64) -> Result<Offsets> {
    match width {
        4 => Ok(Offsets::Narrow(buffer)),
        8 => Ok(Offsets::Wide(buffer)),
        _ => Err(invalid(format_args!("an offset takes 4 or 8 bytes, not {width}"))),
    }
}

/// The caller's host memory. `owner` is dropped when Plinth is done with it, or if this fails.
///
/// # Safety
///
/// As for [`HostBuffer::wrap`].
pub unsafe fn host_memory(
    address: u64,
    length: u64,
    read_only: bool,
    owner: impl Send + Sync + 'static,
) -> Result<HostBuffer> {
    if length > 0 && (address == 0 || isize::try_from(range(address, length).end).is_err()) {
        return Err(invalid(format_args!("there cannot be {length} bytes of host memory at {address:#x}")));
    }
    // SAFETY: the caller vouches for it.
    Ok(unsafe {
        match read_only {
            true => HostBuffer::wrap_read_only(address as *const u8, length, owner),
            false => HostBuffer::wrap(address as *mut u8, length, owner),
        }
    })
}
