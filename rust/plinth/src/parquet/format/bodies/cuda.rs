//! The CRCs of pages' bodies, and their decompression, on the GPU.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

pub(in crate::parquet) use super::abi::CrcStamp;
use super::abi::{BODY_THREADS, StampArgs};
use super::{Packing, cpu};
use crate::codec::{self, ChunkResult, CodecArgs};
use crate::device::{Bytes, Output, Work, kernels, zeroed_vec};
use crate::{Buffer, ChunkStatus, Codec, Result, Stream};

kernels! {
    BODIES = "parquet/format/bodies/checks" {
        STAMP_CRCS: StampArgs = "stamp_crcs", BODY_THREADS;
        REFUSE_LZO: CodecArgs = "refuse_lzo", BODY_THREADS;
    }
}

/// Queues the CRC of each body, which is a range of one of the `chunks`. The result has a `u32` for each.
pub(in crate::parquet) fn crcs(
    stream: &Stream,
    chunks: &[Buffer],
    bodies: impl Iterator<Item = (usize, Range<u64>)>,
) -> Result<Buffer> {
    stream.submit(|work| {
        let chunks = chunks.iter().map(|chunk| work.input(chunk)).collect::<Result<Vec<Bytes>>>()?;
        codec::crc::queue_crcs(work, &Vec::from_iter(bodies.map(|(chunk, bytes)| chunks[chunk].slice(bytes))))
    })
}

/// Queues the writing of each page's CRC into its header.
pub(in crate::parquet) fn stamp_crcs(work: &mut Work<'_>, stamps: &[CrcStamp]) -> Result<()> {
    let stamps = work.table(stamps)?;
    work.launch(&STAMP_CRCS, stamps.len(), StampArgs { stamps })
}

/// The decompression of one page.
pub(in crate::parquet) struct Job {
    /// The caller's name for it.
    pub page: usize,
    pub packing: Packing,
    /// Which chunk the compressed bytes are in, and where.
    pub chunk: usize,
    pub input: Range<u64>,
    pub output: Range<u64>,
}

/// Puts jobs in the order that [`decompress`] takes them: those of one packing together, and the longest first, so
/// that none is left running alone at the end.
pub(in crate::parquet) fn in_order(mut jobs: Vec<Job>) -> Vec<Job> {
    jobs.sort_unstable_by_key(|job| Reverse((job.output.end - job.output.start).checked_ilog2()));
    if jobs.is_sorted_by(|job, next| job.packing == next.packing) {
        return jobs;
    }
    let mut grouped = Vec::with_capacity(jobs.len());
    while let Some(packing) = jobs.first().map(|job| job.packing) {
        grouped.extend(jobs.extract_if(.., |job| job.packing == packing));
    }
    grouped
}

/// Decompresses parts of `chunks` to parts of `plain`, and gives a [`ChunkResult`] for each job. Only Brotli is waited
/// for.
pub(in crate::parquet) fn decompress(
    stream: &Stream,
    work: &mut Work<'_>,
    chunks: &[Buffer],
    plain: &Buffer,
    jobs: &[Job],
) -> Result<Buffer> {
    let inputs = chunks.iter().map(|chunk| work.input(chunk)).collect::<Result<Vec<_>>>()?;
    let (output, (result_buffer, results)) = (work.output(plain)?, work.array(jobs.len() as u64)?);
    let mut done = 0;
    for batch in jobs.chunk_by(|a, b| a.packing == b.packing) {
        let own = done..done + batch.len() as u64;
        done = own.end;
        if batch[0].packing == Packing::Brotli {
            let found = batch.par_iter().map(|job| on_host(stream, job, &chunks[job.chunk], plain));
            let found = stream.upload_table(&found.collect::<Result<Vec<_>>>()?)?;
            let [start, end] = [own.start, own.end].map(|job| job * size_of::<ChunkResult>() as u64);
            stream.copy(&found, &result_buffer.slice(start..end)?)?;
        } else {
            work.scope(|work| on_device(work, batch, &inputs, output, results.slice(own)))?;
        }
    }
    Ok(result_buffer)
}

fn on_device(
    work: &mut Work<'_>,
    batch: &[Job],
    chunks: &[Bytes],
    plain: Output<u8>,
    results: Output<ChunkResult>,
) -> Result<()> {
    let inputs: Vec<_> = batch.iter().map(|job| chunks[job.chunk].slice(job.input.clone())).collect();
    let outputs: Vec<_> = batch.iter().map(|job| plain.slice(job.output.clone())).collect();
    codec::cuda::with_jobs(work, &inputs, &outputs, results, |work, jobs| {
        let Packing::Chunk(codec) = batch[0].packing else { return codec::cuda::decompress_legacy_lz4(work, jobs) };
        codec::cuda::decompress(codec, work, jobs)?;
        if let Codec::Cascaded(_) = codec {
            work.launch(&REFUSE_LZO, results.len().div_ceil(BODY_THREADS.into()), jobs.args)?;
        }
        Ok(())
    })
}

/// Takes one page to the host and back, so that host memory is bounded by a page for each thread.
fn on_host(stream: &Stream, job: &Job, chunk: &Buffer, plain: &Buffer) -> Result<ChunkResult> {
    let (packed, to) =
        (stream.download_table::<u8>(&chunk.slice(job.input.clone())?)?, plain.slice(job.output.clone())?);
    let mut bytes = zeroed_vec(to.len())?;
    Ok(match cpu::expand(job.packing, &packed, &mut bytes) {
        Ok(size) => {
            stream.copy(&stream.upload_table(&bytes)?, &to)?;
            ChunkResult { status: ChunkStatus::Ok, size: size as u32 }
        }
        Err(status) => ChunkResult { status, size: 0 },
    })
}
