//! Turns sizes into starts on a GPU. A sum that would pass 64 bits sticks at their most, so allocating it fails.

use super::abi::{PREFIX_SUM_THREADS, PREFIX_SUM_TILE, PrefixSum, PrefixSumsArgs, TiledSumArgs};
use crate::Result;
use crate::device::{Output, Work, kernels};

kernels! {
    PREFIX_SUM = "compute/prefix_sum" {
        SUM_TILES: TiledSumArgs = "sum_tiles", PREFIX_SUM_THREADS;
        SCAN_TILES: TiledSumArgs = "scan_tiles", PREFIX_SUM_THREADS;
        SCAN_ARRAYS: PrefixSumsArgs = "scan_arrays", PREFIX_SUM_THREADS;
    }
}

/// Replaces each number by the sum of those before it. `total` is the place for the sum of all, or is empty.
pub(crate) fn prefix_sum(work: &mut Work<'_>, numbers: Output<u64>, total: Output<u64>) -> Result<()> {
    let tiles = numbers.len().div_ceil(PREFIX_SUM_TILE).max(1);
    let mut args = TiledSumArgs { sum: PrefixSum { numbers, total }, tiles: Output::EMPTY };
    if tiles > 1 {
        args.tiles = work.array(tiles)?.1;
        work.launch(&SUM_TILES, tiles, args)?;
        prefix_sum(work, args.tiles, Output::EMPTY)?;
    }
    work.launch(&SCAN_TILES, tiles, args)
}

/// The same for many arrays in one launch, each by one block.
pub(crate) fn prefix_sums(
    work: &mut Work<'_>,
    arrays: impl IntoIterator<Item = (Output<u64>, Output<u64>)>,
) -> Result<()> {
    let sums = work.table(&Vec::from_iter(arrays.into_iter().map(|(numbers, total)| PrefixSum { numbers, total })))?;
    work.launch(&SCAN_ARRAYS, sums.len(), PrefixSumsArgs { sums })
}
