//! Bloom filters. A back end fills one that would serve if all of a chunk's values differed, and it is then folded to
//! the size that the distinct ones need. So nothing has to count those, and both back ends write the same bytes.

use parquet::bloom_filter::{BITSET_MAX_LENGTH, BITSET_MIN_LENGTH, Sbbf};

use super::encoded::EncodedGroup;
use super::layout::Layout;
use crate::error::error;
use crate::{Result, Stream};

/// The bytes of a filter that gives false positives at this `rate` once it holds this many distinct values.
pub(super) fn initial_bytes(values: u64, rate: f64) -> usize {
    // A value sets one bit in each of the eight words of a block.
    let bytes = values as f64 / -(-rate.powf(1.0 / 8.0)).ln_1p();
    (bytes as usize).clamp(BITSET_MIN_LENGTH, BITSET_MAX_LENGTH).next_power_of_two()
}

/// Folds each leaf's filter, and puts it after the row group's pages.
pub(super) fn append(
    stream: &Stream,
    layout: &Layout,
    filters: Vec<Option<Sbbf>>,
    to: &mut EncodedGroup,
) -> Result<()> {
    let mut bytes = Vec::new();
    for ((leaf, chunk), filter) in layout.leaves.iter().zip(&mut to.chunks).zip(filters) {
        let Some((mut filter, rate)) = filter.zip(leaf.bloom_filter) else { continue };
        let start = bytes.len();
        filter.fold_to_target_fpp(rate);
        filter.write(&mut bytes).map_err(|cause| error!(Internal, "{cause}"))?;
        chunk.bloom_filter_bytes = Some((bytes.len() - start) as u64);
    }
    if !bytes.is_empty() {
        to.bytes.push(stream.buffer_from(&bytes)?);
    }
    Ok(())
}
