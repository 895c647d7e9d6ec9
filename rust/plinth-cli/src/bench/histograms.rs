//! Histograms of int32, timed on the device from the making of their counts, with inputs and results there.

use std::thread;

use plinth::{Bins, Column, DataType, Histogram};

use super::Session;
use super::common::{GOLDEN_RATIO, repeated};
use crate::failure::Result;

/// A long column is copies of a block of this many rows, which is larger than any card's cache.
const BLOCK_ROWS: u64 = 1 << 25;
const THREADS: usize = 16;

#[derive(Clone, Copy, Debug)]
enum Shape {
    Uniform,
    /// Zipf's law, with the hot bins scattered over the range.
    Skewed,
    Constant,
}

struct Case {
    rows: u64,
    bins: u32,
    shape: Shape,
}

fn cases() -> impl Iterator<Item = Case> {
    let long = |bins| [Shape::Uniform, Shape::Skewed].map(|shape| Case { rows: 1 << 28, bins, shape });
    let sparse = [Shape::Uniform, Shape::Constant].map(|shape| Case { rows: 9_939_705, bins: 9_929_898, shape });
    [256, 4096, 65_536, 1 << 20].into_iter().flat_map(long).chain(sparse)
}

/// Whether some row's name starts so.
pub(super) fn has_case(start: &str) -> bool {
    cases().any(|case| case.name().starts_with(start))
}

pub(super) fn run(session: &mut Session<'_>) -> Result<()> {
    let (stream, options) = (session.stream.clone(), session.options);
    for case in cases().filter(|case| options.wants(&case.name())) {
        let block = case.block();
        let values = repeated(&stream, block.as_flattened(), 4 * case.rows)?;
        let column = Column::new(DataType::Int32, case.rows, values, None)?;
        let bins = Bins::even(case.bins.into(), 0, case.bins);
        let count = || {
            let mut histogram = Histogram::new(&stream, &DataType::Int32, &bins)?;
            histogram.add(&stream, &column).map(|()| histogram)
        };
        let (histogram, time) = session.median(|| stream.time(count))?;
        session.report(
            &case.name(),
            time,
            4 * case.rows,
            || Ok(histogram.counts(&stream)? == case.expected(&block)),
        )?;
    }
    Ok(())
}

impl Case {
    fn name(&self) -> String {
        format!("histogram/{}/{:?}", self.bins, self.shape).to_lowercase()
    }

    /// The value that CUB's benchmark has in this row.
    fn value(&self, row: u64) -> u32 {
        let mixed = (row + 1).wrapping_mul(GOLDEN_RATIO);
        let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        let (unit, bins) = ((mixed >> 11) as f64 / (1u64 << 53) as f64, f64::from(self.bins));
        match self.shape {
            Shape::Uniform => (unit * bins) as u32,
            Shape::Skewed => ((bins.powf(unit) as u64 - 1) * 2_654_435_761 % u64::from(self.bins)) as u32,
            Shape::Constant => 0,
        }
    }

    fn block(&self) -> Vec<[u8; 4]> {
        let mut block = vec![[0; 4]; self.rows.min(BLOCK_ROWS) as usize];
        let piece_rows = block.len().div_ceil(THREADS);
        thread::scope(|scope| {
            for (piece, first) in block.chunks_mut(piece_rows).zip((0..).step_by(piece_rows)) {
                scope.spawn(move || (first..).zip(piece).for_each(|(row, to)| *to = self.value(row).to_le_bytes()));
            }
        });
        block
    }

    fn expected(&self, block: &[[u8; 4]]) -> Vec<u64> {
        let (mut counts, copies) = (vec![0; self.bins as usize], self.rows / block.len() as u64);
        block.iter().for_each(|value| counts[u32::from_le_bytes(*value) as usize] += copies);
        counts
    }
}
