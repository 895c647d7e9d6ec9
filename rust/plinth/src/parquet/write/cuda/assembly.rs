//! Lays parts of known size end to end, with one launch for each kind of part.

use super::abi::{
    COPY_TILE, CodedTiles, JoinLengths, JoinTilesJob, JoinValuesJob, MoveBytesJob, STRING_PREFIX, WRITE_THREADS,
};
use super::scratch::tiles;
use crate::Result;
use crate::device::{Bytes, Grid, Input, Output, TiledJobs, Work, kernels};

kernels! {
    ASSEMBLER = "parquet/write/assemble" {
        JOIN_VALUES: TiledJobs<JoinValuesJob> = "write_join_values", WRITE_THREADS;
        JOIN_TILES: TiledJobs<JoinTilesJob> = "write_join_tiles", WRITE_THREADS;
        COPY: TiledJobs<MoveBytesJob> = "write_copy", WRITE_THREADS;
        PACK_BOOLEANS: TiledJobs<MoveBytesJob> = "write_pack_booleans", WRITE_THREADS;
        SPLIT: TiledJobs<MoveBytesJob> = "write_split_bytes", WRITE_THREADS;
    }
}

/// Some bytes of a page, and where they come from.
#[derive(Clone)]
pub(super) enum Part {
    /// What the host made.
    Literal(Vec<u8>),
    Copied(Bytes),
    /// A bit for each of these bytes.
    Booleans(Bytes),
    /// Values of one width, as BYTE_STREAM_SPLIT.
    Split {
        values: Bytes,
        width: u64,
    },
    /// An encoded stream, whose size is now known.
    Coded {
        tiles: CodedTiles,
        len: u64,
    },
    /// The values at `sources`.
    Picked {
        input: Bytes,
        sources: Input<u64>,
        starts: Input<u64>,
        len: u64,
    },
    /// Dense strings that take `plain` bytes, without their lengths.
    Unprefixed {
        input: Bytes,
        starts: Input<u64>,
        plain: u64,
    },
}

impl Part {
    pub fn len(&self) -> u64 {
        match *self {
            Self::Literal(ref bytes) => bytes.len() as u64,
            Self::Copied(bytes) | Self::Split { values: bytes, .. } => bytes.len(),
            Self::Booleans(bytes) => bytes.len().div_ceil(8),
            Self::Coded { len, .. } | Self::Picked { len, .. } => len,
            Self::Unprefixed { starts, plain, .. } => plain - u64::from(STRING_PREFIX) * (starts.len() - 1),
        }
    }
}

pub(super) fn len_of(parts: &[Part]) -> u64 {
    parts.iter().map(Part::len).sum()
}

/// Parts that have been given their places.
#[derive(Default)]
pub(super) struct Assembly {
    /// All the literals end to end, and where each goes.
    literals: Vec<u8>,
    literal_places: Vec<Output<u8>>,
    copies: Grid<MoveBytesJob>,
    booleans: Grid<MoveBytesJob>,
    splits: Grid<MoveBytesJob>,
    coded: Grid<JoinTilesJob>,
    joins: Grid<JoinValuesJob>,
}

impl Assembly {
    /// Has the parts fill `to`.
    pub fn place<'a>(&mut self, parts: impl IntoIterator<Item = &'a Part>, mut to: Output<u8>) {
        for part in parts {
            self.place_one(part, to.take(part.len()));
        }
        assert_eq!(to.len(), 0, "the parts do not fill their place");
    }

    pub fn join_values(&mut self, job: JoinValuesJob) {
        self.joins.add(tiles(job.to.len(), COPY_TILE), job);
    }

    fn place_one(&mut self, part: &Part, to: Output<u8>) {
        let by_bytes = tiles(to.len(), COPY_TILE);
        match *part {
            Part::Literal(ref bytes) => {
                self.literals.extend(bytes);
                self.literal_places.push(to);
            }
            Part::Copied(from) => self.copies.add(by_bytes, MoveBytesJob { from, to, width: 1 }),
            Part::Booleans(from) => self.booleans.add(by_bytes, MoveBytesJob { from, to, width: 1 }),
            Part::Split { values: from, width } => {
                self.splits.add(tiles(to.len() / width, COPY_TILE), MoveBytesJob { from, to, width });
            }
            Part::Coded { tiles, .. } => self.coded.add(tiles.sizes.len(), JoinTilesJob { tiles, to }),
            Part::Picked { input, sources, starts, .. } => {
                self.join_values(JoinValuesJob { input, sources, starts, lengths: JoinLengths::Kept, to });
            }
            Part::Unprefixed { input, starts, .. } => {
                self.join_values(JoinValuesJob {
                    input,
                    sources: Input::EMPTY,
                    starts,
                    lengths: JoinLengths::Dropped,
                    to,
                });
            }
        }
    }

    pub fn launch(mut self, work: &mut Work<'_>) -> Result<()> {
        if !self.literals.is_empty() {
            let mut literals = work.table(&self.literals)?;
            for to in std::mem::take(&mut self.literal_places) {
                self.place_one(&Part::Copied(literals.take(to.len())), to);
            }
        }
        self.copies.launch_warps(work, &COPY)?;
        self.booleans.launch_warps(work, &PACK_BOOLEANS)?;
        self.splits.launch_warps(work, &SPLIT)?;
        self.coded.launch_warps(work, &JOIN_TILES)?;
        self.joins.launch_warps(work, &JOIN_VALUES)
    }
}
