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

/// The first walk has room for a page every this many bytes, and a few more a chunk. Smaller pages take a second walk.
const GUESSED_PAGE_BYTES: u64 = 4096;
const GUESSED_SPARE_PAGES: u64 = 64;

/// The headers of each chunk's pages, at least up to its last wanted row, or to the first that has a fault.
pub(super) fn walk(stream: &Stream, chunks: &[&LeafChunk<'_>], bytes: &[Buffer]) -> Result<Vec<Vec<PageHeader>>> {
    let mut room = bytes.iter().map(|bytes| bytes.len() / GUESSED_PAGE_BYTES + GUESSED_SPARE_PAGES).sum();
    let (headers, found) = loop {
        let (headers, found) = queue_walk(stream, chunks, bytes, room)?;
        let found = stream.download_table::<u64>(&found)?;
        match found[0] {
            all if all <= room => break (headers.slice(0..all * size_of::<PageHeader>() as u64)?, found),
            all => room = all,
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

/// Gives a fault to each header whose CRC is not its body's. `headers` has those of each of `chunks`.
pub(super) fn check_crcs(stream: &Stream, chunks: &[Buffer], headers: &mut [Vec<PageHeader>]) -> Result<()> {
    let mut checked: Vec<_> =
        headers.iter_mut().flatten().filter(|header| header.has_crc != 0 && header.fault == Fault::None).collect();
    if checked.is_empty() {
        return Ok(());
    }
    let bodies = checked.iter().map(|it| (it.chunk as usize, it.body..it.body + u64::from(it.compressed_bytes)));
    let crcs = bodies::cuda::crcs(stream, chunks, bodies)?;
    for (header, _) in checked.iter_mut().zip(crcs).filter(|(header, crc)| header.crc != *crc) {
        header.fault = Fault::WrongCrc;
    }
    Ok(())
}
