//! The format of a batch at rest: compressed on the device, and cut into blocks that each have a checksum.
//!
//! ```text
//! block  := crc  shape_words  chunks  shape  stored_size*  chunk*        all but the chunks are 64-bit words
//! shape  := rows  column*                                                only in a batch's first block
//! column := rows  first_row  has_wide_offsets  buffer_size*3  column*    validity, offsets, values, then children
//! ```
//!
//! Each buffer is cut into chunks of 64 KiB. Those of integers and offsets are compressed with Cascaded and the others
//! with LZ4, and a chunk whose stored size is its own is not compressed. The schema is not stored. Nor does a packed
//! batch outlive the application that packed it, so the format may change in any release.

use std::borrow::Cow;

use super::concat::{Transfer, transfer};
use crate::column::Parts;
use crate::device::zeroed_vec;
use crate::error::error;
use crate::memory::Spill;
use crate::{
    Batch, Buffer, CascadedOptions, CascadedType, Codec, Column, DataType, Error, ErrorKind, Offsets, Result, Schema,
    Stream,
};

const CHUNK_BYTES: u64 = 64 << 10;
/// This many chunks fill a card, and bound the host memory that a block passes through.
const MOST_BLOCK_CHUNKS: u64 = 512;
/// Compressing takes this many times a chunk's bytes of the device.
const SCRATCH_COPIES: u64 = 5;
/// In place of the size of a buffer that a column lacks.
const ABSENT: u64 = u64::MAX;
const WORD: usize = size_of::<u64>();

struct Chunk {
    bytes: Buffer,
    codec: Codec,
}

impl Spill for Batch {
    type Shape = Schema;

    fn device_bytes(&self) -> u64 {
        self.retained_bytes().max(self.bytes())
    }

    /// A slice is packed with all that it shares, so concatenate one first that is much less than that.
    fn pack(&self, stream: &Stream, write: &mut dyn FnMut(Vec<u8>) -> Result<()>) -> Result<Schema> {
        let (mut shape, chunks) = (vec![self.rows()], chunks_of(self)?);
        self.columns().iter().for_each(|column| describe(column, &mut shape));
        let mut left = chunks.as_slice();
        while !shape.is_empty() || !left.is_empty() {
            let affordable =
                (stream.device().free_bytes() / (SCRATCH_COPIES * CHUNK_BYTES)).clamp(1, MOST_BLOCK_CHUNKS);
            let own = left.split_off(..left.len().min(affordable as usize)).expect("there are that many");
            let stored = match compress(stream, own) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory => Stored::plain(own),
                outcome => outcome?,
            };
            write(stored.into_block(stream, &std::mem::take(&mut shape))?)?;
        }
        Ok(self.schema().clone())
    }

    fn unpack(
        schema: &Schema,
        stream: &Stream,
        blocks: &mut dyn Iterator<Item = Result<Cow<'_, [u8]>>>,
    ) -> Result<Self> {
        let first = blocks.next().ok_or_else(damaged)??;
        let first = Block::parse(&first)?;
        let mut shape = first.shape.iter().copied();
        let rows = shape.next().ok_or_else(damaged)?;
        let columns = schema.fields().iter().map(|field| allocate(stream, field.data_type(), &mut shape));
        let batch = Self::new(schema.clone(), rows, columns.collect::<Result<_>>()?)?;
        let chunks = chunks_of(&batch)?;
        let mut left = chunks.as_slice();
        first.restore(stream, &mut left)?;
        for block in blocks {
            Block::parse(&block?)?.restore(stream, &mut left)?;
        }
        left.is_empty().then_some(batch).ok_or_else(damaged)
    }
}

fn describe(column: &Column, shape: &mut Vec<u64>) {
    shape.extend([column.len(), column.offset(), matches!(column.offsets(), Some(Offsets::Wide(_))).into()]);
    shape.extend(column.own_buffers().map(|buffer| buffer.map_or(ABSENT, Buffer::len)));
    column.children().iter().for_each(|child| describe(child, shape));
}

/// A column as [`describe`] gave it, whose buffers are yet to be filled.
fn allocate(stream: &Stream, data_type: &DataType, shape: &mut impl Iterator<Item = u64>) -> Result<Column> {
    let words: [u64; 6] = Vec::from_iter(shape.by_ref().take(6)).try_into().map_err(|_| damaged())?;
    let [rows, first_row, is_wide, validity, offsets, values] = words;
    let buffer = |size| (size != ABSENT).then(|| stream.allocate(size)).transpose();
    let (validity, offsets, values) = (buffer(validity)?, buffer(offsets)?, buffer(values)?);
    let children = data_type.children().iter().map(|child| allocate(stream, child.data_type(), shape));
    let offsets = offsets.map(|offsets| Offsets::of_width(offsets, is_wide != 0));
    let parts = Parts { validity, offsets, values, children: children.collect::<Result<_>>()? };
    Column::from_parts(data_type.clone(), first_row + rows, parts)?.slice(first_row..first_row + rows)
}

fn chunks_of(batch: &Batch) -> Result<Vec<Chunk>> {
    let (mut chunks, mut unvisited) = (Vec::new(), Vec::from_iter(batch.columns()));
    while let Some(column) = unvisited.pop() {
        let data_type = column.data_type();
        let is_integer = !data_type.is_float() && !matches!(data_type, DataType::FixedBinary(_));
        let widths = [None, column.offsets().map(Offsets::byte_width), data_type.byte_width().filter(|_| is_integer)];
        for (buffer, width) in column.own_buffers().into_iter().zip(widths) {
            let Some(buffer) = buffer else { continue };
            for start in (0..buffer.len()).step_by(CHUNK_BYTES as usize) {
                chunks.push(Chunk {
                    bytes: buffer.slice(start..buffer.len().min(start + CHUNK_BYTES))?,
                    codec: codec_for(width),
                });
            }
        }
        unvisited.extend(column.children());
    }
    Ok(chunks)
}

/// The codec for integers of some bytes each, or for anything else.
fn codec_for(integer_width: Option<u64>) -> Codec {
    let types = [CascadedType::Int8, CascadedType::Int16, CascadedType::Int32, CascadedType::Int64];
    let suited = types.into_iter().find(|each| Some(each.byte_width()) == integer_width);
    suited.map_or(Codec::Lz4, |suited| Codec::Cascaded(CascadedOptions::new(suited)))
}

/// The places of the chunks that each codec has, among those that are `wanted`.
fn by_codec(chunks: &[Chunk], wanted: impl Iterator<Item = usize>) -> Vec<(Codec, Vec<usize>)> {
    let mut groups = Vec::<(Codec, Vec<usize>)>::new();
    for place in wanted {
        match groups.iter_mut().find(|(codec, _)| *codec == chunks[place].codec) {
            Some((_, places)) => places.push(place),
            None => groups.push((chunks[place].codec, vec![place])),
        }
    }
    groups
}

/// Some chunks as they are to be stored: the size of each, and buffers that hold them all in order.
struct Stored {
    sizes: Vec<u64>,
    buffers: Vec<Buffer>,
}

/// Gives the chunks in one buffer, so that they leave in one copy.
fn compress(stream: &Stream, chunks: &[Chunk]) -> Result<Stored> {
    let mut stored = Stored::plain(chunks).buffers;
    for (codec, places) in by_codec(chunks, 0..chunks.len()) {
        let plain = stream.chunks(places.iter().map(|&place| stored[place].clone()))?;
        // An output that is too small fails alone, and that chunk stays plain.
        let room = stream.allocate_chunks(plain.sizes().iter().map(|size| size - 1))?;
        let results = stream.compress(codec, &plain, &room)?.wait()?;
        for (index, place) in
            places.into_iter().enumerate().filter(|(index, _)| results.statuses()[*index].check().is_ok())
        {
            stored[place] = room.buffers()[index].slice(0..results.sizes()[index])?;
        }
    }
    let sizes = Vec::from_iter(stored.iter().map(Buffer::len));
    let joined = stream.allocate(sizes.iter().sum())?;
    let transfers = stored.into_iter().zip(cut(&joined, &sizes)?).map(|(from, to)| Transfer::Bytes { from, to });
    transfer(stream, &Vec::from_iter(transfers)).map(|()| Stored { sizes, buffers: vec![joined] })
}

impl Stored {
    /// It needs no memory of the device.
    fn plain(chunks: &[Chunk]) -> Self {
        let (sizes, buffers) = chunks.iter().map(|chunk| (chunk.bytes.len(), chunk.bytes.clone())).unzip();
        Self { sizes, buffers }
    }

    fn into_block(self, stream: &Stream, shape: &[u64]) -> Result<Vec<u8>> {
        let header = [&[0, shape.len() as u64, self.sizes.len() as u64], shape, &self.sizes].concat();
        let mut block = zeroed_vec::<u8>((WORD * header.len()) as u64 + self.sizes.iter().sum::<u64>())?;
        let (head, mut body) = block.split_at_mut(WORD * header.len());
        head.copy_from_slice(bytemuck::cast_slice(&header));
        for buffer in &self.buffers {
            stream.download_bytes(
                buffer,
                body.split_off_mut(..buffer.len() as usize).expect("the block was sized for it"),
            )?;
        }
        let crc = crc_of(&block[WORD..]);
        block[..WORD].copy_from_slice(&crc.to_ne_bytes());
        Ok(block)
    }
}

/// A block that has matched its checksum.
struct Block<'a> {
    shape: Vec<u64>,
    sizes: Vec<u64>,
    body: &'a [u8],
}

impl<'a> Block<'a> {
    fn parse(block: &'a [u8]) -> Result<Self> {
        let mut body = block;
        let mut words = |count: u64| {
            let bytes = body.split_off(..(count as usize).saturating_mul(WORD)).ok_or_else(damaged)?;
            Ok::<Vec<u64>, Error>(bytemuck::pod_collect_to_vec(bytes))
        };
        let head = words(3)?;
        if head[0] != crc_of(&block[WORD..]) {
            return Err(damaged());
        }
        Ok(Self { shape: words(head[1])?, sizes: words(head[2])?, body })
    }

    /// Fills its share of the chunks that are `left`, and takes those off.
    fn restore(&self, stream: &Stream, left: &mut &[Chunk]) -> Result<()> {
        let chunks = left.split_off(..self.sizes.len()).ok_or_else(damaged)?;
        let stored = cut(&stream.buffer_from(self.body)?, &self.sizes)?;
        let (plain, packed): (Vec<_>, Vec<_>) =
            (0..chunks.len()).partition(|&at| stored[at].len() == chunks[at].bytes.len());
        let copy = |at: usize| Transfer::Bytes { from: stored[at].clone(), to: chunks[at].bytes.clone() };
        transfer(stream, &Vec::from_iter(plain.into_iter().map(copy)))?;
        for (codec, places) in by_codec(chunks, packed.into_iter()) {
            let from = stream.chunks(places.iter().map(|&at| stored[at].clone()))?;
            let to = stream.chunks(places.iter().map(|&at| chunks[at].bytes.clone()))?;
            if stream.decompress(codec, &from, &to)?.wait()?.sizes() != to.sizes() {
                return Err(damaged());
            }
        }
        Ok(())
    }
}

/// Consecutive slices of these sizes.
fn cut(buffer: &Buffer, sizes: &[u64]) -> Result<Vec<Buffer>> {
    let mut end = 0;
    let next = |size: &u64| {
        end += size;
        buffer.slice(end - size..end)
    };
    sizes.iter().map(next).collect()
}

fn crc_of(bytes: &[u8]) -> u64 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().into()
}

fn damaged() -> Error {
    error!(CorruptInput, "a block of a packed batch is damaged")
}
