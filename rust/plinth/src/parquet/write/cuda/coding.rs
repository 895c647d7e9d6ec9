//! Streams whose size is known only once they are encoded: runs and differences.

use super::abi::{
    CODED_TILE, CodedTiles, DELTA_BLOCK_VALUES, DenseValues, EncodeDeltasJob, EncodeRunsJob, RunNumbers,
    WRITE_BLOCK_THREADS, WRITE_THREADS,
};
use super::assembly::Part;
use super::scratch::{Readback, arrays, tiles};
use crate::device::{Grid, TiledJobs, Work, kernels};
use crate::parquet::format::encodings::append_varint;
use crate::{Result, Stream};

kernels! {
    RUNS = "parquet/write/runs" {
        ENCODE_RUNS: TiledJobs<EncodeRunsJob> = "write_encode_runs", WRITE_BLOCK_THREADS;
    }
    DELTAS = "parquet/write/deltas" {
        ENCODE_DELTAS: TiledJobs<EncodeDeltasJob> = "write_encode_deltas", WRITE_THREADS;
    }
}

/// The header of a packed run that fills a tile.
const RUN_HEADER_BYTES: u64 = 2;
/// The block size, the number of miniblocks, the count and the first value.
const DELTA_HEADER_BYTES: u64 = 2 + 1 + 5 + 10;
/// The least difference and the widths.
const DELTA_BLOCK_HEADER_BYTES: u64 = 10 + 4;

/// What is to be encoded.
#[derive(Clone, Copy)]
pub(super) enum Coding {
    Runs(RunNumbers),
    Deltas(DenseValues),
}

impl Coding {
    fn tiles(&self) -> u64 {
        match self {
            Self::Runs(numbers) => tiles(numbers.count.into(), CODED_TILE),
            Self::Deltas(values) => tiles(values.count.saturating_sub(1), CODED_TILE).max(1),
        }
    }

    /// The most that a tile can take, whatever the numbers are.
    fn slot_bytes(&self) -> u64 {
        match self {
            Self::Runs(numbers) => {
                RUN_HEADER_BYTES + u64::from(numbers.count.min(CODED_TILE).div_ceil(8) * numbers.width)
            }
            Self::Deltas(values) => {
                let blocks = tiles(values.count.min(CODED_TILE.into()), DELTA_BLOCK_VALUES);
                DELTA_HEADER_BYTES
                    + blocks * (DELTA_BLOCK_HEADER_BYTES + u64::from(DELTA_BLOCK_VALUES) * values.width.max(4))
            }
        }
    }
}

/// Encodes some streams, and waits for their sizes.
pub(super) fn encode(stream: &Stream, work: &mut Work<'_>, codings: &[Coding]) -> Result<Vec<Part>> {
    let totals = Readback::new(work, codings.len())?;
    let slots = arrays(work, codings.iter().map(|coding| coding.tiles() * coding.slot_bytes()))?;
    let sizes = arrays(work, codings.iter().map(Coding::tiles))?;
    let tiles_of = |at: usize| CodedTiles {
        slots: slots[at],
        slot_bytes: codings[at].slot_bytes(),
        sizes: sizes[at],
        total: totals.at(at),
    };
    let (mut runs, mut deltas) = (Grid::default(), Grid::default());
    for (at, coding) in codings.iter().enumerate() {
        match *coding {
            Coding::Runs(numbers) => runs.add(coding.tiles(), EncodeRunsJob { numbers, to: tiles_of(at) }),
            Coding::Deltas(values) => deltas.add(coding.tiles(), EncodeDeltasJob { values, to: tiles_of(at) }),
        }
    }
    runs.launch_blocks(work, &ENCODE_RUNS)?;
    deltas.launch_warps(work, &ENCODE_DELTAS)?;
    let coded = totals.wait(stream)?.into_iter().enumerate().map(|(at, len)| Part::Coded { tiles: tiles_of(at), len });
    Ok(coded.collect())
}

/// One run of a level, which needs no kernel.
pub(super) fn constant_run(level: u8, count: u64) -> Part {
    let mut bytes = Vec::new();
    append_varint(&mut bytes, count << 1);
    bytes.push(level);
    Part::Literal(bytes)
}
