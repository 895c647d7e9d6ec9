//! Histograms on the host's cores.

use rayon::prelude::*;

use super::axis::Axis;
use crate::{Buffer, Column, Result};

/// The cores find the bins of this many rows, and then one counts them. Scratch thus does not grow with the bins.
const ROWS_PER_ROUND: usize = 1 << 18;

pub(super) fn add(axis: &Axis, column: &Column, counts: &Buffer) -> Result<()> {
    let (held, rows) = (column.hold()?, column.len() as usize);
    let view = held.view();
    let bin_of_row = |row: usize| match axis {
        _ if !view.is_valid(row) => None,
        Axis::Integers(scale) => scale.bin(view.integer(row)),
        Axis::Floats(scale) => scale.bin(view.float(row)),
    };
    let mut counts = counts.cpu_bytes_mut()?;
    let counts = bytemuck::cast_slice_mut::<u8, u64>(&mut counts);
    let mut bins = Vec::new();
    for start in (0..rows).step_by(ROWS_PER_ROUND) {
        (start..rows.min(start + ROWS_PER_ROUND)).into_par_iter().map(bin_of_row).collect_into_vec(&mut bins);
        bins.iter().flatten().for_each(|&bin| counts[bin as usize] += 1);
    }
    Ok(())
}
