//! How values spill: whole, buffer by buffer, or as pieces that come back a few at a time.

use std::borrow::Cow;
use std::collections::HashMap;
use std::mem;
use std::ops::Range;

use super::blocks::{self, Chunk, Contents, damaged};
use super::{batches, range_at, ranges_between};
use crate::memory::{Restore, Spill};
use crate::{Batch, Buffer, Column, ErrorKind, Result, Stream};

/// This many bytes fill a card, and bound the host memory that a spill passes through.
const MOST_ROUND_BYTES: u64 = 32 << 20;
/// Compressing takes this many times a chunk's bytes of the device.
const SCRATCH_COPIES: u64 = 5;

/// A callback for each buffer of a value. It also gets their width in bytes, if the buffer holds integers.
pub(crate) type Visitor<'a> = dyn FnMut(&mut Buffer, Option<u64>) + 'a;

/// A value that spills by giving up its buffers for a while. A slice takes all that it shares with it.
pub(crate) trait HoldsBuffers: Clone + Send + 'static {
    fn visit(&mut self, visitor: &mut Visitor<'_>);
}

impl HoldsBuffers for Column {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        let widths = [None, self.offsets().map(|it| it.byte_width()), batches::integer_width(self.data_type())];
        let (own, children) = self.parts_mut();
        own.into_iter().zip(widths).for_each(|(buffer, width)| buffer.into_iter().for_each(|it| visitor(it, width)));
        children.iter_mut().for_each(|child| child.visit(visitor));
    }
}

impl HoldsBuffers for Batch {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        self.columns_mut().iter_mut().for_each(|column| column.visit(visitor));
    }
}

/// A value whose buffers are all empty.
pub(crate) struct Emptied<T> {
    value: T,
    /// The size and the width of each distinct buffer, and which of those each of the value's is.
    distinct: Vec<(u64, Option<u64>)>,
    places: Vec<usize>,
}

/// A value's buffers, each once with its width, and which of those each visit meets.
fn buffers_of(value: &impl HoldsBuffers) -> (Vec<(Buffer, Option<u64>)>, Vec<usize>) {
    let (mut distinct, mut places, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    value.clone().visit(&mut |buffer, width| {
        places.push(*known.entry((buffer.address(), buffer.len())).or_insert_with(|| {
            distinct.push((buffer.clone(), width));
            distinct.len() - 1
        }));
    });
    (distinct, places)
}

impl<T: HoldsBuffers> Spill for T {
    type Shape = Emptied<T>;

    fn device_bytes(&self) -> u64 {
        let (distinct, _) = buffers_of(self);
        let buffers = || distinct.iter().map(|(buffer, _)| buffer);
        Buffer::retained_bytes(buffers()).max(buffers().map(Buffer::len).sum())
    }

    fn pack(&self, stream: &Stream, write: &mut dyn FnMut(Vec<u8>) -> Result<()>) -> Result<Emptied<T>> {
        let ((distinct, places), mut value, empty) = (buffers_of(self), self.clone(), stream.allocate(0)?);
        let chunks = distinct.iter().flat_map(|(buffer, width)| Chunk::all_of(buffer, *width)).collect();
        spill(stream, vec![Contents { shape: Vec::new(), chunks }], write)?;
        value.visit(&mut |buffer, _| *buffer = empty.clone());
        Ok(Emptied { value, distinct: distinct.iter().map(|(buffer, width)| (buffer.len(), *width)).collect(), places })
    }
}

impl<T: HoldsBuffers> Restore for T {
    fn unpack(
        shape: &Emptied<T>,
        stream: &Stream,
        stored: &mut dyn Iterator<Item = Result<Cow<'_, [u8]>>>,
    ) -> Result<T> {
        let buffers = shape.distinct.iter().map(|(size, _)| stream.allocate(*size)).collect::<Result<Vec<_>>>()?;
        let mut chunks =
            buffers.iter().zip(&shape.distinct).flat_map(|(buffer, (_, width))| Chunk::all_of(buffer, *width));
        for bytes in stored {
            for block in blocks::read(stream, &bytes?)? {
                blocks::restore(stream, &block.chunks, &Vec::from_iter(chunks.by_ref().take(block.chunks.len())))?;
            }
        }
        let (mut value, mut places) = (shape.value.clone(), shape.places.iter());
        value.visit(&mut |buffer, _| *buffer = buffers[*places.next().expect("it has the same buffers")].clone());
        chunks.next().map_or(Ok(value), |_| Err(damaged()))
    }
}

/// A batch that is cut into pieces, such as partitions. They spill together, and each can be unpacked alone.
pub(crate) struct Pieces {
    pub batch: Batch,
    /// The row at which each ends.
    pub ends: Vec<u64>,
}

impl Pieces {
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Range<u64>> {
        ranges_between(&self.ends)
    }

    /// The rows of one or more pieces.
    pub fn slice(&self, places: Range<usize>) -> Result<Batch> {
        self.batch.slice(range_at(&self.ends, places.start).start..self.ends[places.end - 1])
    }

    pub fn slices(&self) -> Result<Vec<Batch>> {
        self.rows().map(|rows| self.batch.slice(rows)).collect()
    }
}

/// A round of a spill, by its number, and a range of the bytes that it wrote.
pub(crate) type Extent = (usize, Range<u64>);

impl Spill for Pieces {
    /// Where the bytes of each piece are.
    type Shape = Vec<Vec<Extent>>;

    fn device_bytes(&self) -> u64 {
        self.batch.device_bytes()
    }

    fn pack(&self, stream: &Stream, write: &mut dyn FnMut(Vec<u8>) -> Result<()>) -> Result<Self::Shape> {
        spill(stream, batches::describe(stream, &self.slices()?)?, write)
    }
}

/// Writes some contents in rounds, each as large as the free memory allows. Gives where the bytes of each are.
fn spill(
    stream: &Stream,
    all: Vec<Contents>,
    write: &mut dyn FnMut(Vec<u8>) -> Result<()>,
) -> Result<Vec<Vec<Extent>>> {
    let mut extents = vec![Vec::new(); all.len()];
    let mut left = all.into_iter().map(|it| (it.shape, it.chunks.into_iter().peekable())).enumerate().peekable();
    for round in 0.. {
        let (mut room, mut places, mut blocks) = (affordable(stream), Vec::new(), Vec::new());
        while let Some((place, (shape, chunks))) = left.peek_mut().filter(|_| room > 0) {
            let mut block = Contents { shape: mem::take(shape), chunks: Vec::new() };
            while let Some(chunk) = chunks.next_if(|_| room > 0) {
                room = room.saturating_sub(chunk.bytes.len());
                block.chunks.push(chunk);
            }
            places.push(*place);
            blocks.push(block);
            if chunks.peek().is_none() {
                left.next();
            }
        }
        if blocks.is_empty() {
            break;
        }
        let (bytes, ends) = match blocks::write(stream, &blocks) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => blocks::write_plain(stream, &blocks)?,
            packed => packed.and_then(|packed| Ok((stream.to_vec(&packed.bytes)?, packed.ends)))?,
        };
        write(bytes)?;
        places.into_iter().zip(ranges_between(&ends)).for_each(|(place, bytes)| extents[place].push((round, bytes)));
    }
    Ok(extents)
}

/// The bytes that a round can compress. Where even the least do not fit, they are written plain.
fn affordable(stream: &Stream) -> u64 {
    const LEAST_ROUND_BYTES: u64 = 64 << 10;
    (stream.device().usable_bytes() / SCRATCH_COPIES).clamp(LEAST_ROUND_BYTES, MOST_ROUND_BYTES)
}
