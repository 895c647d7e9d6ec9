//! Blocks: some words, and some chunks of buffers, to bytes and back.

use super::Packed;
use crate::codec::crc::{crc, crcs};
use crate::compute::concat::{Transfer, transfer};
use crate::device::zeroed_vec;
use crate::error::error;
use crate::{Buffer, CascadedOptions, CascadedType, Codec, Error, Result, Stream};

/// Larger chunks would be slow to decompress when they are few, and smaller ones slow to list when they are many.
const CHUNK_BYTES: u64 = 256 << 10;
/// A smaller chunk is not compressed.
const LEAST_COMPRESSED_BYTES: u64 = 128;
const WORD: usize = size_of::<u64>();
/// Those of a header before its shape.
const FIRST_WORDS: usize = 4;

#[derive(Clone)]
pub(super) struct Chunk {
    pub bytes: Buffer,
    codec: Codec,
}

/// What one block holds. With neither part it takes no bytes.
#[derive(Default)]
pub(super) struct Contents {
    pub shape: Vec<u64>,
    pub chunks: Vec<Chunk>,
}

/// A block that has come back to the device, and whose words have matched their CRC.
pub(super) struct Block {
    pub shape: Vec<u64>,
    pub chunks: Vec<StoredChunk>,
}

#[derive(Clone)]
pub(super) struct StoredChunk {
    bytes: Buffer,
    crc: u32,
}

impl Chunk {
    /// Cuts a buffer up. Integers of some bytes each are for Cascaded, and anything else for LZ4.
    pub fn all_of(buffer: &Buffer, integer_width: Option<u64>) -> impl Iterator<Item = Self> + use<> {
        let types = [CascadedType::Int8, CascadedType::Int16, CascadedType::Int32, CascadedType::Int64];
        let suited = types.into_iter().find(|each| Some(each.byte_width()) == integer_width);
        let (codec, buffer) =
            (suited.map_or(Codec::Lz4, |it| Codec::Cascaded(CascadedOptions::new(it))), buffer.clone());
        (0..buffer.len()).step_by(CHUNK_BYTES as usize).map(move |start| {
            let bytes = buffer.slice(start..buffer.len().min(start + CHUNK_BYTES)).expect("it ends with the buffer");
            Self { bytes, codec }
        })
    }
}

impl Contents {
    fn header(&self, stored: impl Iterator<Item = (u64, u32)>) -> Vec<u64> {
        if self.shape.is_empty() && self.chunks.is_empty() {
            return Vec::new();
        }
        let plain_bytes = self.chunks.iter().map(|chunk| chunk.bytes.len()).sum();
        let mut words =
            [&[0, self.shape.len() as u64, self.chunks.len() as u64, plain_bytes], self.shape.as_slice()].concat();
        words.extend(stored.take(self.chunks.len()).map(|(size, crc)| u64::from(crc) << 32 | size));
        words[0] = crc(&[bytemuck::cast_slice(&words[1..])]).into();
        words
    }
}

/// Compresses some blocks into one buffer.
pub(super) fn write(stream: &Stream, blocks: &[Contents]) -> Result<Packed> {
    let stored = compress(stream, &Vec::from_iter(blocks.iter().flat_map(|block| &block.chunks)))?;
    let mut entries = stored.iter().map(Buffer::len).zip(crcs(stream, &stored)?);
    let headers = Vec::from_iter(blocks.iter().map(|block| block.header(entries.by_ref())));
    let uploaded = stream.buffer_from(bytemuck::cast_slice(&headers.concat()))?;
    let bytes = stream.allocate(stored.iter().map(Buffer::len).sum::<u64>() + uploaded.len())?;

    let header_sizes = headers.iter().map(|words| (WORD * words.len()) as u64);
    let (mut stored, mut transfers, mut ends, mut end) = (stored.into_iter(), Vec::new(), Vec::new(), 0);
    for (block, header) in blocks.iter().zip(cut(&uploaded, header_sizes)?) {
        for from in [header].into_iter().chain(stored.by_ref().take(block.chunks.len())) {
            end += from.len();
            transfers.push(Transfer::Bytes { to: bytes.slice(end - from.len()..end)?, from });
        }
        ends.push(end);
    }
    transfer(stream, &transfers).map(|()| Packed { bytes, ends })
}

/// The same on the host and not compressed, which needs no memory of the device. Gives the ends of the blocks too.
pub(super) fn write_plain(stream: &Stream, blocks: &[Contents]) -> Result<(Vec<u8>, Vec<u64>)> {
    let (mut bytes, mut ends) = (Vec::new(), Vec::new());
    for block in blocks {
        let mut body = zeroed_vec(block.chunks.iter().map(|chunk| chunk.bytes.len()).sum())?;
        let (mut rest, mut entries) = (body.as_mut_slice(), Vec::new());
        for Chunk { bytes: from, .. } in &block.chunks {
            let to = rest.split_off_mut(..from.len() as usize).expect("the body was sized for it");
            stream.download_bytes(from, to)?;
            entries.push((from.len(), crc(&[to])));
        }
        bytes.extend([bytemuck::cast_slice(&block.header(entries.into_iter())), body.as_slice()].concat());
        ends.push(bytes.len() as u64);
    }
    Ok((bytes, ends))
}

/// Each chunk as it is to be stored. One whose stored size is its own is not compressed.
fn compress(stream: &Stream, chunks: &[&Chunk]) -> Result<Vec<Buffer>> {
    let mut stored = Vec::from_iter(chunks.iter().map(|chunk| chunk.bytes.clone()));
    let worthwhile = (0..chunks.len()).filter(|&place| stored[place].len() >= LEAST_COMPRESSED_BYTES);
    let mut queued = Vec::new();
    for (codec, places) in by_codec(worthwhile.map(|place| (place, chunks[place]))) {
        let plain = stream.chunks(places.iter().map(|&place| stored[place].clone()))?;
        // An output that is too small fails alone, and that chunk stays plain.
        let room = stream.allocate_chunks(plain.sizes().iter().map(|size| size - 1))?;
        queued.push((places, stream.compress(codec, &plain, &room)?, room));
    }
    for (places, results, room) in queued {
        let results = results.wait()?;
        for (index, place) in
            places.into_iter().enumerate().filter(|(index, _)| results.statuses()[*index].check().is_ok())
        {
            stored[place] = room.buffers()[index].slice(0..results.sizes()[index])?;
        }
    }
    Ok(stored)
}

/// The words of a block, which have matched their CRC.
struct Header {
    plain_bytes: u64,
    shape: Vec<u64>,
    entries: Vec<u64>,
}

impl Header {
    fn take(bytes: &mut &[u8]) -> Result<Self> {
        let [stated_crc, shape_words, chunks, plain_bytes]: [u64; FIRST_WORDS] =
            bytemuck::pod_read_unaligned(bytes.get(..FIRST_WORDS * WORD).ok_or_else(damaged)?);
        let words = (shape_words.saturating_add(chunks) as usize).saturating_add(FIRST_WORDS);
        let header = bytes.split_off(..words.saturating_mul(WORD)).ok_or_else(damaged)?;
        if stated_crc != u64::from(crc(&[&header[WORD..]])) {
            return Err(damaged());
        }
        let mut shape: Vec<u64> = bytemuck::pod_collect_to_vec(&header[FIRST_WORDS * WORD..]);
        Ok(Self { plain_bytes, entries: shape.split_off(shape_words as usize), shape })
    }
}

/// What the packed batches that lie end to end in some bytes take once they are unpacked.
pub(crate) fn unpacked_bytes(mut bytes: &[u8]) -> Result<u64> {
    let mut total = 0u64;
    while !bytes.is_empty() {
        let Header { plain_bytes, entries, .. } = Header::take(&mut bytes)?;
        bytes = bytes.get(entries.iter().map(|&entry| entry as u32 as usize).sum()..).ok_or_else(damaged)?;
        total = total.saturating_add(plain_bytes);
    }
    Ok(total)
}

/// Uploads the blocks that lie end to end in some bytes.
pub(super) fn read(stream: &Stream, bytes: &[u8]) -> Result<Vec<Block>> {
    let (uploaded, mut rest, mut blocks) = (stream.buffer_from(bytes)?, bytes, Vec::new());
    while !rest.is_empty() {
        let Header { shape, entries, .. } = Header::take(&mut rest)?;
        let chunks = entries.into_iter().map(|entry| {
            let start = (bytes.len() - rest.len()) as u64;
            let size = rest
                .split_off(..entry as u32 as usize)
                .filter(|it| it.len() as u64 <= CHUNK_BYTES)
                .ok_or_else(damaged)?
                .len();
            Ok(StoredChunk { bytes: uploaded.slice(start..start + size as u64)?, crc: (entry >> 32) as u32 })
        });
        blocks.push(Block { chunks: chunks.collect::<Result<_>>()?, shape });
    }
    Ok(blocks)
}

/// Fills each chunk from the stored one at the same place.
pub(super) fn restore(stream: &Stream, stored: &[StoredChunk], chunks: &[Chunk]) -> Result<()> {
    let found = crcs(stream, &Vec::from_iter(stored.iter().map(|chunk| chunk.bytes.clone())))?;
    if stored.len() != chunks.len() || !stored.iter().map(|chunk| chunk.crc).eq(found) {
        return Err(damaged());
    }
    let (plain, packed): (Vec<_>, Vec<_>) =
        (0..chunks.len()).partition(|&at| stored[at].bytes.len() == chunks[at].bytes.len());
    let copy = |at: usize| Transfer::Bytes { from: stored[at].bytes.clone(), to: chunks[at].bytes.clone() };
    transfer(stream, &Vec::from_iter(plain.into_iter().map(copy)))?;
    let mut queued = Vec::new();
    for (codec, places) in by_codec(packed.into_iter().map(|at| (at, &chunks[at]))) {
        let from = stream.chunks(places.iter().map(|&at| stored[at].bytes.clone()))?;
        let to = stream.chunks(places.iter().map(|&at| chunks[at].bytes.clone()))?;
        queued.push((stream.decompress(codec, &from, &to)?, to));
    }
    queued
        .into_iter()
        .try_for_each(|(results, to)| (results.wait()?.sizes() == to.sizes()).then_some(()).ok_or_else(damaged))
}

/// The places of the chunks that each codec has.
fn by_codec<'a>(chunks: impl Iterator<Item = (usize, &'a Chunk)>) -> Vec<(Codec, Vec<usize>)> {
    let mut groups = Vec::<(Codec, Vec<usize>)>::new();
    for (place, chunk) in chunks {
        match groups.iter_mut().find(|(codec, _)| *codec == chunk.codec) {
            Some((_, places)) => places.push(place),
            None => groups.push((chunk.codec, vec![place])),
        }
    }
    groups
}

/// Consecutive slices of these sizes.
pub(super) fn cut(buffer: &Buffer, sizes: impl IntoIterator<Item = u64>) -> Result<Vec<Buffer>> {
    let mut end = 0;
    let next = |size: u64| {
        end += size;
        buffer.slice(end - size..end)
    };
    sizes.into_iter().map(next).collect()
}

/// The most bytes that some chunks can have held.
pub(super) fn most_bytes(chunks: usize) -> u64 {
    chunks as u64 * CHUNK_BYTES
}

pub(super) fn damaged() -> Error {
    error!(CorruptInput, "a block of a packed batch is damaged")
}
