//! How the twins on the CPU read and fill their buffers, on every core.

use std::sync::atomic::{AtomicU8, Ordering};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use rayon::prelude::*;

use crate::{Buffer, Result, Stream};

/// Fewer rows than this are not worth another thread's waking.
pub(super) const LEAST_TASK: usize = 1 << 14;

/// An empty buffer may lie at any address, which `cast_slice` refuses.
pub(super) fn words<T: Pod>(bytes: &[u8]) -> &[T] {
    if bytes.is_empty() { &[] } else { cast_slice(bytes) }
}

/// A new buffer of `count` values, which are zero unless `write` sets them.
pub(super) fn filled<T: Pod>(
    stream: &Stream,
    count: u64,
    write: impl FnOnce(&mut [T]) -> Result<()>,
) -> Result<Buffer> {
    let buffer = stream.zeroed(count.saturating_mul(size_of::<T>() as u64))?;
    if count > 0 {
        write(cast_slice_mut(&mut buffer.cpu_bytes_mut()?))?;
    }
    Ok(buffer)
}

/// A new buffer of the value at each of `count` places.
pub(super) fn computed<T: Pod + Send>(
    stream: &Stream,
    count: u64,
    value: impl Fn(usize) -> T + Sync,
) -> Result<Buffer> {
    filled(stream, count, |all: &mut [T]| {
        all.par_iter_mut().with_min_len(LEAST_TASK).enumerate().for_each(|(place, to)| *to = value(place));
        Ok(())
    })
}

/// The same for bits.
pub(super) fn bitmap(stream: &Stream, count: u64, bit: impl Fn(usize) -> bool + Sync) -> Result<Buffer> {
    let eight = |byte: usize| 8 * byte..(count as usize).min(8 * byte + 8);
    computed(stream, count.div_ceil(8), |byte| eight(byte).rfold(0, |bits, place| bits << 1 | u8::from(bit(place))))
}

/// Sets some more bits of a bitmap.
pub(super) fn set_bits(bitmap: &Buffer, bits: impl ParallelIterator<Item = usize>) -> Result<()> {
    let mut bytes = bitmap.cpu_bytes_mut()?;
    // SAFETY: an atomic byte is laid out as a plain one is, and these are borrowed exclusively.
    let bytes = unsafe { &*(&raw mut *bytes as *const [AtomicU8]) };
    let is_clear = |bit: &usize| bytes[bit / 8].load(Ordering::Relaxed) >> (bit % 8) & 1 == 0;
    bits.filter(is_clear).for_each(|bit| _ = bytes[bit / 8].fetch_or(1 << (bit % 8), Ordering::Relaxed));
    Ok(())
}
