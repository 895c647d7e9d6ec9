//! Histograms by the kernels of `kernels/compute/histogram/histogram.cu`. They add straight to the counts, and need no
//! scratch.

use super::abi::{COUNTER_WORDS, Counting, HISTOGRAM_THREADS, HistogramArgs};
use super::axis::Axis;
use super::rule::Rule;
use crate::device::{Kernel, kernels};
use crate::{Buffer, Column, Result, Stream};

kernels! {
    HISTOGRAM = "compute/histogram/histogram" {
        BITS_8: HistogramArgs = "histogram_8", HISTOGRAM_THREADS;
        BITS_16: HistogramArgs = "histogram_16", HISTOGRAM_THREADS;
        BITS_32: HistogramArgs = "histogram_32", HISTOGRAM_THREADS;
        BITS_64: HistogramArgs = "histogram_64", HISTOGRAM_THREADS;
        BITS_128: HistogramArgs = "histogram_128", HISTOGRAM_THREADS;
        BITS_256: HistogramArgs = "histogram_256", HISTOGRAM_THREADS;
    }
}

/// By the logarithm of a value's bytes.
static KERNELS: [&Kernel<HistogramArgs>; 6] = [&BITS_8, &BITS_16, &BITS_32, &BITS_64, &BITS_128, &BITS_256];

/// Every window reads all the rows. With more than this many, an atomic in global memory for each row costs less.
const MOST_WINDOWS_OF_HALVES: u64 = 6;
/// A block numbers its bins in 32 bits.
const CACHED_WINDOW_BINS: u64 = 1 << 31;
/// A smaller share is not worth clearing a block's counters for.
const FEWEST_ROWS_PER_SHARE: u64 = 8192;
/// A larger share could overflow a counter of 32 bits.
const MOST_ROWS_PER_SHARE: u64 = 1 << 31;

/// An axis that is ready for the kernels.
pub(super) struct Plan {
    rule: Rule,
    edges: Option<Buffer>,
}

impl Plan {
    /// There is none if no value of the type lies in any bin.
    pub fn new(stream: &Stream, axis: &Axis) -> Result<Option<Self>> {
        let Some((rule, edges)) = Rule::of(axis) else { return Ok(None) };
        let edges = (!edges.is_empty()).then(|| stream.upload_table(&edges)).transpose()?;
        Ok(Some(Self { rule, edges }))
    }

    pub fn add(&self, stream: &Stream, column: &Column, values: &Buffer, counts: &Buffer) -> Result<()> {
        let kernel = KERNELS[(values.len() / column.len()).ilog2() as usize];
        stream.submit(|work| {
            let counts = work.output(counts)?;
            let (counting, windows) = counting_for(counts.len());
            let shares = (work.resident_blocks(kernel)? / windows)
                .min(column.len().div_ceil(FEWEST_ROWS_PER_SHARE))
                .max(column.len().div_ceil(MOST_ROWS_PER_SHARE));
            let args = HistogramArgs {
                values: work.input(values)?,
                validity: work.optional_input(column.validity())?,
                first_validity_bit: column.offset(),
                edges: work.optional_input(self.edges.as_ref())?,
                counts,
                integers: self.rule.integers,
                floats: self.rule.floats,
                binning: self.rule.binning,
                counting,
                windows: windows as u32,
                window_bins: counts.len().div_ceil(windows) as u32,
            };
            work.launch(kernel, shares * windows, args)
        })
    }
}

/// How to count so many bins, and in how many windows.
fn counting_for(bins: u64) -> (Counting, u64) {
    let words = u64::from(COUNTER_WORDS);
    match bins.div_ceil(2 * words) {
        _ if bins < words => (Counting::Words, 1),
        windows @ ..=MOST_WINDOWS_OF_HALVES => (Counting::Halves, windows),
        _ => (Counting::Cache, bins.div_ceil(CACHED_WINDOW_BINS)),
    }
}
