//! Finding the pages of column chunks, by the kernel of `kernels/parquet/read/headers.cu`.

use super::columns::LeafChunk;
use crate::device::kernels;
use crate::parquet::format::bodies;
use crate::parquet::read::abi::{ALL_VALUES, ChunkWalk, Fault, PageHeader, WARP_JOB_THREADS, WalkArgs};
use crate::{Buffer, Result, Stream};

kernels! {
    HEADERS = "parquet/read/headers" {
        WALK_HEADERS: WalkArgs = "walk_headers", WARP_JOB_THREADS;
    }
}

/// The first walk has room for a page every this many bytes, and a few more a chunk. Smaller pages stop it early, and
/// the next has room for what it foresaw, within these multiples.
const GUESSED_PAGE_BYTES: u64 = 4096;
const GUESSED_SPARE_PAGES: u64 = 64;
const LEAST_GROWTH: u64 = 2;
const MOST_GROWTH: u64 = 64;

/// The headers of each chunk's pages, at least up to its last wanted row, or to the first that has a fault.
pub(super) fn walk(stream: &Stream, chunks: &[&LeafChunk<'_>], bytes: &[Buffer]) -> Result<Vec<Vec<PageHeader>>> {
    let mut room: u64 = bytes.iter().map(|bytes| bytes.len() / GUESSED_PAGE_BYTES + GUESSED_SPARE_PAGES).sum();
    let (headers, found) = loop {
        let (headers, found) = queue_walk(stream, chunks, bytes, room)?;
        let found = stream.download_table::<u64>(&found)?;
        match found[0] {
            all if all <= room => break (headers.slice(0..all * size_of::<PageHeader>() as u64)?, found),
            _ => room = (found[1..].iter().sum::<u64>() / 4 * 5).clamp(LEAST_GROWTH * room, MOST_GROWTH * room),
        }
    };
    let mut of_chunk: Vec<_> = found[1..].iter().map(|&count| Vec::with_capacity(count as usize)).collect();
    stream.read_table(&headers, |header: PageHeader| of_chunk[header.chunk as usize].push(header))?;
    Ok(of_chunk)
}

/// Gives the buffers that will hold the headers and their counts.
fn queue_walk(stream: &Stream, chunks: &[&LeafChunk<'_>], bytes: &[Buffer], room: u64) -> Result<(Buffer, Buffer)> {
    stream.submit(|work| {
        let walk = |(chunk, bytes): (&&LeafChunk<'_>, _)| {
            Ok(ChunkWalk { bytes: work.input(bytes)?, values: values_to_walk(chunk) })
        };
        let walks = chunks.iter().zip(bytes).map(walk).collect::<Result<Vec<_>>>()?;
        let (header_buffer, headers) = work.array(room)?;
        let (found_buffer, found) = work.zeroed(1 + walks.len() as u64)?;
        let args = WalkArgs { chunks: work.table(&walks)?, headers, found };
        work.launch_warps(&WALK_HEADERS, args.chunks.len(), args)?;
        Ok((header_buffer, found_buffer))
    })
}

fn values_to_walk(chunk: &LeafChunk<'_>) -> u64 {
    match (chunk.repeats(), chunk.plan.is_whole()) {
        (false, _) => chunk.plan.rows.end(),
        (true, true) => chunk.plan.chunk.values.min(ALL_VALUES - 1),
        (true, false) => ALL_VALUES,
    }
}

/// The check of pages' CRCs. It runs while the host plans the pages, and nothing waits for it until they are decoded.
pub(super) struct CrcCheck<'a> {
    /// The chunk, the number and the CRC of each page that has one.
    pages: Vec<(&'a LeafChunk<'a>, u32, u32)>,
    computed: Buffer,
}

impl<'a> CrcCheck<'a> {
    /// `headers` has those of each chunk's `bytes`. There is no check if none has a CRC.
    pub fn start(
        stream: &Stream,
        chunks: &[&'a LeafChunk<'a>],
        bytes: &[Buffer],
        headers: &[Vec<PageHeader>],
    ) -> Result<Option<Self>> {
        let numbered = headers.iter().flat_map(|of_chunk| (0..).zip(of_chunk));
        let checked = numbered.filter(|(_, header)| header.has_crc != 0 && header.fault == Fault::None);
        let pages = Vec::from_iter(checked.clone().map(|(number, it)| (chunks[it.chunk as usize], number, it.crc)));
        if pages.is_empty() {
            return Ok(None);
        }
        let bodies = checked.map(|(_, it)| (it.chunk as usize, it.body..it.body + u64::from(it.compressed_bytes)));
        Ok(Some(Self { computed: bodies::cuda::crcs(stream, bytes, bodies)?, pages }))
    }

    pub fn finish(self, stream: &Stream) -> Result<()> {
        let computed = stream.download_table::<u32>(&self.computed)?;
        let wrong = self.pages.into_iter().zip(computed).find(|((.., stated), computed)| stated != computed);
        wrong.map_or(Ok(()), |((chunk, number, _), _)| Err(chunk.plan.at_page(number, bodies::wrong_crc())))
    }
}
