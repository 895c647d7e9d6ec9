//! Many copies between buffers at once, on either back end. A GPU takes one launch for each kind.

use std::ops::Range;

use arrow_buffer::bit_mask::set_bits;
use arrow_buffer::bit_util::set_bit;

use super::abi::{CONCAT_THREADS, CONCAT_TILE_BYTES, CONCAT_TILE_ITEMS, CopyBits, CopyBytes, CopyOffsets, SpanArgs};
use crate::column::numbers;
use crate::device::{Grid, TiledJobs, Work, kernels};
use crate::{Buffer, Column, Offsets, Result, Stream};

kernels! {
    CONCAT = "compute/concat/concat" {
        FETCH_SPANS: SpanArgs = "fetch_spans", CONCAT_THREADS;
        COPY_BYTES: TiledJobs<CopyBytes> = "concat_bytes", CONCAT_THREADS;
        COPY_BITS: TiledJobs<CopyBits> = "concat_bits", CONCAT_THREADS;
        COPY_OFFSETS: TiledJobs<CopyOffsets> = "concat_offsets", CONCAT_THREADS;
    }
}

/// A copy. Its source never shares an allocation with its destination.
pub(crate) enum Transfer {
    Bytes {
        from: Buffer,
        to: Buffer,
    },
    /// With no source every bit is set. The destination is whole 32-bit words, which start as zeros.
    Bits {
        from: Option<Buffer>,
        bits: Range<u64>,
        to: Buffer,
        to_bit: u64,
    },
    /// They are clamped to `span`, whose start becomes `base`.
    Offsets {
        from: Offsets,
        span: Range<u64>,
        base: u64,
        to: Offsets,
    },
}

/// Allocates a bitmap of `rows` bits, and lists the copies that fill it with the bits of some pieces, end to end.
pub(crate) fn concat_bits(
    stream: &Stream,
    rows: u64,
    pieces: impl Iterator<Item = (Option<Buffer>, Range<u64>)>,
    transfers: &mut Vec<Transfer>,
) -> Result<Buffer> {
    let (to, mut to_bit) = (stream.zeroed(4 * rows.div_ceil(32))?, 0);
    for (from, bits) in pieces {
        let count = bits.end - bits.start;
        transfers.push(Transfer::Bits { from, bits, to: to.clone(), to_bit });
        to_bit += count;
    }
    Ok(to)
}

pub(crate) fn transfer(stream: &Stream, transfers: &[Transfer]) -> Result<()> {
    match stream.device().is_gpu() {
        true => stream.submit(|work| on_gpu(work, transfers)),
        false => transfers.iter().try_for_each(|each| on_cpu(stream, each)),
    }
}

fn on_gpu(work: &mut Work<'_>, transfers: &[Transfer]) -> Result<()> {
    let (mut bytes, mut bitmaps, mut offsets) = (Grid::default(), Grid::default(), Grid::default());
    for transfer in transfers {
        match transfer {
            Transfer::Bytes { from, to } => {
                bytes.add(
                    to.len().div_ceil(CONCAT_TILE_BYTES),
                    CopyBytes { from: work.input(from)?, to: work.output(to)? },
                );
            }
            Transfer::Bits { from, bits, to, to_bit } => {
                let (from, to, count) = (work.optional_input(from.as_ref())?, work.output(to)?, bits.end - bits.start);
                let job = CopyBits { from, from_bit: bits.start, count, to, to_bit: *to_bit };
                bitmaps.add(count.div_ceil(32 * CONCAT_TILE_ITEMS), job);
            }
            Transfer::Offsets { from, span, base, to } => {
                let tiles = (to.buffer().len() / to.byte_width()).div_ceil(CONCAT_TILE_ITEMS);
                let (from, to) = (work.positions(Some(from))?, work.new_positions(to)?);
                offsets.add(tiles, CopyOffsets { from, start: span.start, end: span.end, base: *base, to });
            }
        }
    }
    bytes.launch_blocks(work, &COPY_BYTES)?;
    bitmaps.launch_blocks(work, &COPY_BITS)?;
    offsets.launch_blocks(work, &COPY_OFFSETS)
}

fn on_cpu(stream: &Stream, transfer: &Transfer) -> Result<()> {
    match transfer {
        Transfer::Bytes { from, to } => stream.copy(from, to)?,
        Transfer::Bits { from, bits, to, to_bit } => {
            let (mut to, first, count) = (to.cpu_bytes_mut()?, *to_bit as usize, (bits.end - bits.start) as usize);
            match from {
                Some(from) => _ = set_bits(&mut to, &from.cpu_bytes()?, first, bits.start as usize, count),
                None => (first..first + count).for_each(|bit| set_bit(&mut to, bit)),
            }
        }
        Transfer::Offsets { from, span, base, to } => {
            let (stored, mut moved) = (from.buffer().cpu_bytes()?, to.buffer().cpu_bytes_mut()?);
            for (from, to) in stored.chunks(from.byte_width() as usize).zip(moved.chunks_mut(to.byte_width() as usize))
            {
                let offset = numbers::unsigned(from).clamp(span.start, span.end) - span.start + base;
                to.copy_from_slice(&offset.to_le_bytes()[..to.len()]);
            }
        }
    }
    Ok(())
}

/// Waits once to learn which bytes or elements the rows of each column hold. All must have offsets.
pub(crate) fn spans(stream: &Stream, columns: &[&Column]) -> Result<Vec<Range<u64>>> {
    let ends: Vec<[u64; 2]> = if stream.device().is_gpu() && !columns.is_empty() {
        stream.download_table(&stream.submit(|work| {
            let (columns, (buffer, ends)) =
                (work.columns(columns.iter().copied())?, work.array(2 * columns.len() as u64)?);
            work.launch(&FETCH_SPANS, ends.len().div_ceil(CONCAT_THREADS.into()), SpanArgs { columns, ends })
                .map(|()| buffer)
        })?)?
    } else {
        let ends = |column: &&Column| {
            column.hold().map(|held| [0, column.len()].map(|row| held.view().offset(row as usize) as u64))
        };
        columns.iter().map(ends).collect::<Result<_>>()?
    };
    let clamped = |(column, [start, end]): (&&Column, [u64; 2])| {
        let end = end.min(column.contents_len());
        start.min(end)..end
    };
    Ok(columns.iter().zip(ends).map(clamped).collect())
}
