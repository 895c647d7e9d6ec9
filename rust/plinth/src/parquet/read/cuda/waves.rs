//! Dealing a batch's columns into waves, so that little decoding is left when the last byte has gone up.

use std::cmp::Reverse;

use super::columns::ColumnPlan;

/// The share of the bytes that each wave aims for, from the last backwards; the first takes the rest. With the stream
/// that uploads, that many waves fit the driver's eight hardware queues.
const SHARES: [f64; 5] = [1.0 / 32.0, 1.0 / 16.0, 1.0 / 8.0, 1.0 / 5.0, 1.0 / 4.0];
/// Fewer bytes than this upload faster than a wave starts.
const LEAST_WAVE_BYTES: f64 = 8e6;

/// Rough speeds, in multiples of the link's. Only the order of columns depends on them.
const DECOMPRESSION_SPEED: f64 = 4.0;
const DECODING_SPEED: f64 = 12.0;

/// Where `readers` share the device, their work overlaps anyway, and each makes fewer waves. So does one whose bytes
/// were mostly `prefetched`: it has no upload to hide behind, and each wave takes a core from the next batch's.
pub(super) fn deal(mut columns: Vec<ColumnPlan<'_>>, readers: u64, prefetched: u64) -> Vec<Vec<ColumnPlan<'_>>> {
    columns.sort_by_cached_key(rank);
    let total = columns.iter().map(ColumnPlan::stored_bytes).sum::<u64>() as f64;
    let later_waves = if prefetched as f64 > total / 2.0 { 1 } else { SHARES.len() };
    let mut waves = Vec::new();
    for share in SHARES.iter().take(later_waves.min(SHARES.len() / readers.max(1) as usize)) {
        let wave = take_last(&mut columns, (total * share).max(LEAST_WAVE_BYTES) as u64);
        waves.push(wave);
    }
    // The card has nothing to do until the first instalment is there, so that is the one with the most to decompress.
    columns.sort_by_cached_key(|column| Reverse(column.decompressed_bytes() / column.stored_bytes().max(1)));
    waves.push(columns);
    waves.into_iter().rev().filter(|wave| !wave.is_empty()).collect()
}

/// Johnson's rule for two machines in a row: first what is slower to decode than to upload, quickest upload first, and
/// then the rest, quickest decoding last.
fn rank(column: &ColumnPlan<'_>) -> (bool, u64) {
    let plain_bytes = column.decompressed_bytes() as f64;
    let decoding = (plain_bytes / DECOMPRESSION_SPEED + column.decoded_bytes() / DECODING_SPEED) as u64;
    let upload = column.stored_bytes();
    if upload < decoding { (false, upload) } else { (true, u64::MAX - decoding) }
}

/// The last columns, up to about `wanted` bytes. A column of that size by itself joins only a very small wave.
fn take_last<'a>(columns: &mut Vec<ColumnPlan<'a>>, wanted: u64) -> Vec<ColumnPlan<'a>> {
    let (mut wave, mut bytes) = (Vec::new(), 0);
    let joins =
        |column: &ColumnPlan<'_>, bytes| bytes < wanted && (column.stored_bytes() < wanted || bytes < wanted / 4);
    while let Some(column) = columns.pop_if(|column| joins(column, bytes)) {
        bytes += column.stored_bytes();
        wave.push(column);
    }
    wave
}
