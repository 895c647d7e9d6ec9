//! The lists of chunks that codecs read and write.

use std::mem::MaybeUninit;

use plinth::{Chunks, Stream};

use super::buffer::PlinthDeviceBuffer;
use super::device::PlinthStream;
use super::pointers::{array, open, store};
use super::{PlinthHandle, boundary};
use crate::arguments::{nth, range};
use crate::handles::{self, get};
use crate::status::PlinthStatus;

/// A list of chunks in a device's memory: the inputs of a batch, or its outputs. Making it takes time for each chunk,
/// and using it does not. It shares the chunks' memory, and serves any stream of its device.
pub type PlinthChunks = PlinthHandle;

/// Makes a chunk of each buffer. They may lie at any address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_chunks_new(
    stream: PlinthStream,
    buffers: *const PlinthDeviceBuffer,
    count: usize,
    chunks: Option<&mut MaybeUninit<PlinthChunks>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let buffers = handles::all(unsafe { array(buffers, count, "buffers")? })?;
        open(chunks, "chunks", || get::<Stream>(stream)?.chunks(buffers))
    })
}

/// Makes a chunk of each of `count` ranges of one buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_chunks_of(
    stream: PlinthStream,
    buffer: PlinthDeviceBuffer,
    offsets: *const u64,
    lengths: *const u64,
    count: usize,
    chunks: Option<&mut MaybeUninit<PlinthChunks>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let (offsets, lengths) = unsafe { (array(offsets, count, "offsets")?, array(lengths, count, "lengths")?) };
        let ranges = offsets.iter().zip(lengths).map(|(&offset, &length)| range(offset, length));
        open(chunks, "chunks", || get::<Stream>(stream)?.chunks_of(&*get(buffer)?, ranges))
    })
}

/// Makes chunks of these lengths and of unspecified content, in one new allocation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_chunks_allocate(
    stream: PlinthStream,
    lengths: *const u64,
    count: usize,
    chunks: Option<&mut MaybeUninit<PlinthChunks>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let lengths = unsafe { array(lengths, count, "lengths")? };
        open(chunks, "chunks", || get::<Stream>(stream)?.allocate_chunks(lengths.iter().copied()))
    })
}

/// Gives the start of each chunk, not copied. With a batch's outputs and its sizes, that is what the batch wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_chunks_trim(
    stream: PlinthStream,
    chunks: PlinthChunks,
    sizes: *const u64,
    count: usize,
    trimmed: Option<&mut MaybeUninit<PlinthChunks>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let sizes = unsafe { array(sizes, count, "sizes")? };
        open(trimmed, "trimmed", || get::<Stream>(stream)?.trim(&*get(chunks)?, sizes))
    })
}

/// Gives the number of chunks.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_chunks_count(chunks: PlinthChunks, count: Option<&mut MaybeUninit<usize>>) -> PlinthStatus {
    boundary(|| store(count, "count", || Ok(get::<Chunks>(chunks)?.len())))
}

/// Gives the bytes of the chunk at `index`.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_chunks_buffer(
    chunks: PlinthChunks,
    index: usize,
    buffer: Option<&mut MaybeUninit<PlinthDeviceBuffer>>,
) -> PlinthStatus {
    boundary(|| open(buffer, "buffer", || nth(get::<Chunks>(chunks)?.buffers(), index, "chunk").cloned()))
}
