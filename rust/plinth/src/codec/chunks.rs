//! One side of a batch.

use std::fmt::{self, Debug};
use std::ops::Range;
use std::sync::Arc;

use super::Codec;
use crate::device::BufferList;
use crate::error::error;
use crate::{Buffer, Result, Stream};

/// [`Stream::allocate_chunks`] starts each chunk where kernels can use their widest stores at once.
const ALIGNMENT: u64 = 16;

/// A list of chunks in a device's memory: the inputs of a batch, or its outputs.
///
/// Making it takes time for each chunk, and using it does not, so keep it for as long as the places stay the same. It
/// shares the chunks' memory, and serves any stream of its device. Clones share the list.
#[derive(Clone)]
pub struct Chunks(Arc<Shared>);

struct Shared {
    /// Each is cut to the most bytes that a chunk may have, which is all that back ends see of a larger output.
    list: BufferList,
    sizes: Vec<u64>,
    /// The length of the longest buffer before it was cut.
    longest: u64,
}

impl Chunks {
    /// The number of chunks.
    pub fn len(&self) -> usize {
        self.sizes().len()
    }

    /// Whether there are no chunks.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each chunk's bytes, up to [`Codec::MAX_CHUNK_BYTES`] of them.
    pub fn buffers(&self) -> &[Buffer] {
        self.0.list.buffers()
    }

    /// The length of each of [`Self::buffers`].
    pub fn sizes(&self) -> &[u64] {
        &self.0.sizes
    }

    pub(super) fn list(&self) -> &BufferList {
        &self.0.list
    }

    pub(super) fn longest(&self) -> u64 {
        self.0.longest
    }
}

impl Stream {
    /// A chunk for each buffer. They may lie at any address.
    pub fn chunks(&self, buffers: impl IntoIterator<Item = Buffer>) -> Result<Chunks> {
        let mut buffers: Vec<_> = buffers.into_iter().collect();
        let longest = buffers.iter().map(Buffer::len).max().unwrap_or(0);
        for buffer in buffers.iter_mut().filter(|buffer| buffer.len() > Codec::MAX_CHUNK_BYTES) {
            *buffer = buffer.slice(0..Codec::MAX_CHUNK_BYTES)?;
        }
        let sizes = buffers.iter().map(Buffer::len).collect();
        Ok(Chunks(Arc::new(Shared { list: BufferList::new(self, buffers)?, sizes, longest })))
    }

    /// A chunk for each range of a buffer's bytes.
    pub fn chunks_of(&self, buffer: &Buffer, ranges: impl IntoIterator<Item = Range<u64>>) -> Result<Chunks> {
        self.chunks(ranges.into_iter().map(|range| buffer.slice(range)).collect::<Result<Vec<_>>>()?)
    }

    /// Chunks of these sizes and of unspecified content, in one new allocation.
    pub fn allocate_chunks(&self, sizes: impl IntoIterator<Item = u64>) -> Result<Chunks> {
        let (mut ranges, mut end) = (Vec::new(), 0_u64);
        for size in sizes {
            let range = end.checked_next_multiple_of(ALIGNMENT).and_then(|start| Some(start..start.checked_add(size)?));
            let range = range.ok_or_else(|| error!(InvalidArgument, "the chunks' sizes add up to over 64 bits"))?;
            end = range.end;
            ranges.push(range);
        }
        self.chunks_of(&self.allocate(end)?, ranges)
    }

    /// The start of each chunk, not copied. With a batch's outputs and its results' sizes, that is what it wrote.
    pub fn trim(&self, chunks: &Chunks, sizes: &[u64]) -> Result<Chunks> {
        if chunks.len() != sizes.len() {
            return Err(error!(InvalidArgument, "there are {} sizes for {} chunks", sizes.len(), chunks.len()));
        }
        let starts = chunks.buffers().iter().zip(sizes).map(|(chunk, &size)| chunk.slice(0..size));
        self.chunks(starts.collect::<Result<Vec<_>>>()?)
    }
}

impl Debug for Chunks {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Chunks({} of {} bytes in all)", self.len(), self.sizes().iter().sum::<u64>())
    }
}
