//! Raw Deflate, and GZIP, which is Deflate streams that each lie between a header and a checksum.

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

use super::abi::{CodecArgs, LZ_THREADS};
use super::matches::{self, Coding, DeflateEncodeArgs, ENCODER_THREADS, MatchRules, SEGMENT_THREADS};
use super::{ChunkStatus, Jobs, Outcome, with_room};
use crate::Result;
use crate::device::{Output, Work, kernels};

kernels! {
    ENCODER = "codec/deflate/compress" {
        SUM_SEGMENTS: DeflateEncodeArgs = "gzip_sum_segments", SEGMENT_THREADS;
        WRITE_BLOCKS: DeflateEncodeArgs = "deflate_compress", ENCODER_THREADS;
    }
    DECODER = "codec/deflate/decompress" {
        DECOMPRESS: CodecArgs = "deflate_decompress", LZ_THREADS;
        DECOMPRESS_GZIP: CodecArgs = "gzip_decompress", LZ_THREADS;
    }
}

/// Fixed codes take at most nine bits a byte.
pub(super) fn compress_bound(plain: u64) -> u64 {
    16 + plain + plain.div_ceil(8)
}

/// A header with no optional fields, and a trailer.
const GZIP_FRAMING_BYTES: u64 = 18;

pub(super) fn gzip_bound(plain: u64) -> u64 {
    GZIP_FRAMING_BYTES + compress_bound(plain)
}

pub(super) fn compress_on_cpu(plain: &[u8], packed: &mut [u8]) -> Outcome {
    let encoder = Compress::new(Compression::default(), false);
    with_room(compress_bound(plain.len() as u64), packed, |room| write_stream(encoder, plain, room))
}

pub(super) fn decompress_on_cpu(mut packed: &[u8], plain: &mut [u8]) -> Outcome {
    let size = read_stream(Decompress::new(false), &mut packed, plain)?;
    if packed.is_empty() { Ok(size) } else { Err(ChunkStatus::Corrupt) }
}

/// Writes a whole stream, if it fits.
fn write_stream(mut encoder: Compress, plain: &[u8], packed: &mut [u8]) -> Option<usize> {
    let status = encoder.compress(plain, packed, FlushCompress::Finish).ok()?;
    (status == Status::StreamEnd).then_some(encoder.total_out() as usize)
}

/// Reads one stream, and takes it off the front of `packed`.
fn read_stream(mut decoder: Decompress, packed: &mut &[u8], plain: &mut [u8]) -> Outcome {
    let mut status = decoder.decompress(packed, plain, FlushDecompress::None);
    if matches!(status, Ok(Status::Ok | Status::BufError)) {
        // Room for one more byte shows which side ran out.
        status = decoder.decompress(&packed[decoder.total_in() as usize..], &mut [0], FlushDecompress::None);
    }
    *packed = &packed[decoder.total_in() as usize..];
    match (status, decoder.total_out() as usize) {
        (_, size) if size > plain.len() => Err(ChunkStatus::OutputTooSmall),
        (Ok(Status::StreamEnd), size) => Ok(size),
        _ => Err(ChunkStatus::Corrupt),
    }
}

const WINDOW_BITS: u8 = 15;

pub(super) fn gzip_on_cpu(plain: &[u8], packed: &mut [u8]) -> Outcome {
    let encoder = Compress::new_gzip(Compression::default(), WINDOW_BITS);
    with_room(gzip_bound(plain.len() as u64), packed, |room| write_stream(encoder, plain, room))
}

pub(super) fn gunzip_on_cpu(mut packed: &[u8], plain: &mut [u8]) -> Outcome {
    let mut size = 0;
    loop {
        size += read_stream(Decompress::new_gzip(WINDOW_BITS), &mut packed, &mut plain[size..])?;
        if packed.is_empty() {
            return Ok(size);
        }
    }
}

const RULES: MatchRules =
    MatchRules { farthest: 32768, longest: 258, literal_tail: 0, history: 16 << 10, coding: Coding::Entropy };

/// GZIP's header, those of two stored blocks, and GZIP's trailer.
const SLOT_MARGIN: u64 = 10 + 2 * 5 + 8;

pub(super) fn compress_on_gpu(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    encode(work, jobs, None)
}

pub(super) fn gzip_on_gpu(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    let (_, checksums) = work.zeroed(jobs.args.inputs.len())?;
    encode(work, jobs, Some(checksums))
}

fn encode(work: &mut Work<'_>, jobs: &Jobs<'_>, checksums: Option<Output<u32>>) -> Result<()> {
    matches::for_each_round(work, jobs, RULES, |work, round| {
        let slots = round.slots(work, SLOT_MARGIN)?;
        let args = DeflateEncodeArgs { round: round.args, slots, checksums: checksums.unwrap_or(Output::EMPTY) };
        if checksums.is_some() {
            work.launch(&SUM_SEGMENTS, round.len(), args)?;
        }
        work.launch_warps(&WRITE_BLOCKS, round.len(), args)?;
        round.gather(work, slots)
    })
}

pub(super) fn decompress_on_gpu(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    work.launch(&DECOMPRESS, jobs.args.inputs.len(), jobs.args)
}

pub(super) fn gunzip_on_gpu(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    work.launch(&DECOMPRESS_GZIP, jobs.args.inputs.len(), jobs.args)
}
