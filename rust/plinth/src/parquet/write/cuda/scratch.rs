//! Ways to serve every column and page with one allocation or one download.

use std::ops::Range;

use bytemuck::CheckedBitPattern;

use crate::device::{Output, Work};
use crate::{Buffer, Result, Stream};

/// Arrays that share an allocation start at multiples of this many items, so that wide accesses suit them.
const ARRAY_ALIGNMENT: u64 = 16;

pub(super) fn tiles(items: u64, tile: u32) -> u64 {
    items.div_ceil(tile.into())
}

/// An array of unspecified content for each count, all in one allocation.
pub(super) fn arrays<T>(work: &mut Work<'_>, counts: impl IntoIterator<Item = u64>) -> Result<Vec<Output<T>>> {
    share(counts, |total| Ok(work.array(total)?.1))
}

/// The same, zeroed.
pub(super) fn zeroed_arrays<T>(work: &mut Work<'_>, counts: impl IntoIterator<Item = u64>) -> Result<Vec<Output<T>>> {
    share(counts, |total| Ok(work.zeroed(total)?.1))
}

fn share<T>(
    counts: impl IntoIterator<Item = u64>,
    allocate: impl FnOnce(u64) -> Result<Output<T>>,
) -> Result<Vec<Output<T>>> {
    let (ranges, total) = carve(counts);
    let all = if total == 0 { Output::EMPTY } else { allocate(total)? };
    Ok(ranges.into_iter().map(|range| all.slice(range)).collect())
}

/// Where arrays lie in one allocation, and its size, which saturates so that allocating it fails.
pub(super) fn carve(counts: impl IntoIterator<Item = u64>) -> (Vec<Range<u64>>, u64) {
    let mut total: u64 = 0;
    let place = |count| {
        let start = total.checked_next_multiple_of(ARRAY_ALIGNMENT).unwrap_or(u64::MAX);
        total = start.saturating_add(count);
        start..total
    };
    (counts.into_iter().map(place).collect(), total)
}

/// Results that start as zeros, and that the host will wait for.
pub(super) struct Readback<T> {
    buffer: Buffer,
    pub span: Output<T>,
}

impl<T: CheckedBitPattern> Readback<T> {
    pub fn new(work: &mut Work<'_>, count: usize) -> Result<Self> {
        work.zeroed(count as u64).map(|(buffer, span)| Self { buffer, span })
    }

    pub fn at(&self, index: usize) -> Output<T> {
        self.span.slice(index as u64..index as u64 + 1)
    }

    /// Waits for all that has been queued on the stream, unless there are none.
    pub fn wait(&self, stream: &Stream) -> Result<Vec<T>> {
        stream.download_table(&self.buffer)
    }
}
