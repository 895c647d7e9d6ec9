//! The order of rows by one or more keys. It is stable: rows whose keys are equal keep their order.

mod abi;
mod cpu;
mod cuda;

use super::keys::{Key, flatten};
use super::rows::check_count;
use crate::{Buffer, Result, Stream};

/// About the scratch that sorting a row takes.
pub(crate) const SCRATCH_BYTES: f64 = 32.0;

/// The list of the first `wanted` rows in order, or of all if there are fewer.
pub(crate) fn first_rows(stream: &Stream, keys: Vec<Key>, wanted: u64) -> Result<Buffer> {
    check_count(keys[0].column.len(), "sort")?;
    let (wanted, keys) = (wanted.min(keys[0].column.len()), flatten(stream, keys)?);
    match stream.device().is_gpu() {
        _ if wanted == 0 => stream.allocate(0),
        true => cuda::first_rows(stream, &keys, wanted),
        false => cpu::first_rows(stream, &keys, wanted),
    }
}

/// A `u32` for each row of the `keys`: how many of the `sorted` rows come before it, or equal it if that `counts_ties`.
pub(crate) fn count_before(stream: &Stream, sorted: Vec<Key>, keys: Vec<Key>, counts_ties: bool) -> Result<Buffer> {
    check_count(sorted[0].column.len().max(keys[0].column.len()), "search")?;
    let count_before = if stream.device().is_gpu() { cuda::count_before } else { cpu::count_before };
    count_before(stream, &flatten(stream, sorted)?, &flatten(stream, keys)?, counts_ties)
}
