//! Where data pages start and end, and the extremes of their values.

use std::ops::Range;

use parquet::basic::Type as Physical;

use super::abi::{
    CutPagesJob, DenseOrder, EXTREME_BYTES, EXTREMES_TILE, ExtremeValue, ExtremesJob, LeafPlace, PageExtremes,
    ShreddedLeaf, WRITE_THREADS,
};
use super::scratch::{Readback, arrays, tiles, zeroed_arrays};
use crate::device::{Grid, TiledJobs, Work, kernels};
use crate::error::error;
use crate::parquet::format::encodings::level_bits;
use crate::parquet::write::encoded::{BOUND_BYTES, Extremes};
use crate::parquet::write::layout::{Layout, Leaf, Order};
use crate::{Codec, Result, Stream};

kernels! {
    PAGES = "parquet/write/pages" {
        CUT: TiledJobs<CutPagesJob> = "write_cut_pages", WRITE_THREADS;
        TILE_EXTREMES: TiledJobs<ExtremesJob> = "write_tile_extremes", WRITE_THREADS;
        PAGE_EXTREMES: TiledJobs<ExtremesJob> = "write_page_extremes", WRITE_THREADS;
    }
}

const _: () = assert!(EXTREME_BYTES as usize == BOUND_BYTES + 1);

/// Some rows of a leaf, which make a data page.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub leaf: usize,
    pub start: LeafPlace,
    pub end: LeafPlace,
}

impl Cut {
    pub fn size(&self) -> LeafPlace {
        self.end - self.start
    }
}

/// Refuses what a page's header cannot describe.
pub(super) fn check_page_size(leaf: &Leaf, size: u64) -> Result<()> {
    if size > Codec::MAX_CHUNK_BYTES {
        let name = &leaf.name;
        return Err(error!(
            Unsupported,
            "column {name:?}: a page cannot hold {size} bytes or values, and a row cannot span pages"
        ));
    }
    Ok(())
}

/// Page ends that are being sought. Pages are sized as if they were PLAIN, so they need not wait for dictionaries.
pub(super) struct PendingCuts {
    ends: Readback<LeafPlace>,
    /// Each leaf's room among them.
    rooms: Vec<Range<u64>>,
}

impl PendingCuts {
    pub fn start(work: &mut Work<'_>, layout: &Layout, leaves: &[ShreddedLeaf]) -> Result<Self> {
        let (most_rows, most_bits) = (layout.page_rows, 8 * layout.page_bytes);
        let weights = |leaf: &Leaf| {
            let entry_bits = u32::from(level_bits(leaf.max_definition()) + level_bits(leaf.max_repetition()));
            (entry_bits, if leaf.physical == Physical::BOOLEAN { 1 } else { 8 })
        };
        let (mut rooms, mut total) = (Vec::new(), 0);
        for (leaf, ShreddedLeaf { end, .. }) in layout.leaves.iter().zip(leaves) {
            let (entry_bits, byte_bits) = weights(leaf);
            let bits = end.entries * u64::from(entry_bits) + end.bytes * u64::from(byte_bits);
            let most_pages = end.rows.min(end.rows.div_ceil(most_rows) + 2 * bits / most_bits);
            rooms.push(total..total + most_pages);
            total += most_pages;
        }
        let (ends, counts) = (Readback::new(work, total as usize)?, zeroed_arrays(work, leaves.iter().map(|_| 1))?);
        let jobs = leaves.iter().enumerate().map(|(at, &leaf)| {
            let ((entry_bits, byte_bits), ends) = (weights(&layout.leaves[at]), ends.span.slice(rooms[at].clone()));
            let job = CutPagesJob { leaf, entry_bits, byte_bits, most_rows, most_bits, ends, count: counts[at] };
            (leaf.end.rows.div_ceil(most_rows), job)
        });
        jobs.collect::<Grid<_>>().launch_threads(work, &CUT)?;
        Ok(Self { ends, rooms })
    }

    /// Waits for every leaf's pages, and gives them in the order of the file.
    pub fn finish(self, stream: &Stream, layout: &Layout) -> Result<Vec<Cut>> {
        let (mut ends, mut cuts) = (self.ends.wait(stream)?, Vec::new());
        for (leaf, room) in self.rooms.into_iter().enumerate() {
            let ends = &mut ends[room.start as usize..room.end as usize];
            ends.sort_unstable_by_key(|end| end.rows);
            let mut start = LeafPlace::default();
            for &end in ends.iter().filter(|end| end.rows > 0) {
                check_page_size(&layout.leaves[leaf], (end.entries - start.entries).max(end.bytes - start.bytes))?;
                cuts.push(Cut { leaf, start, end });
                start = end;
            }
        }
        Ok(cuts)
    }
}

/// The least and the greatest value of each page, which are being sought.
pub(super) struct PendingExtremes(Readback<PageExtremes>);

impl PendingExtremes {
    pub fn start(work: &mut Work<'_>, layout: &Layout, leaves: &[ShreddedLeaf], cuts: &[Cut]) -> Result<Self> {
        let found = Readback::new(work, cuts.len())?;
        let of_tiles = arrays(work, cuts.iter().map(|cut| tiles(cut.size().values, EXTREMES_TILE)))?;
        let jobs = cuts.iter().zip(of_tiles).zip(0..).map(|((cut, of_tiles), at)| {
            let values = leaves[cut.leaf].values.between(cut.start, cut.end);
            let (order, extremes) = (order_of(&layout.leaves[cut.leaf]), found.span.slice(at..at + 1));
            (of_tiles.len(), ExtremesJob { values, order, of_tiles, extremes })
        });
        let args = jobs.collect::<Grid<_>>().upload(work)?;
        work.launch_warps(&TILE_EXTREMES, args.tiles, args)?;
        work.launch_warps(&PAGE_EXTREMES, args.jobs.len(), args)?;
        Ok(Self(found))
    }

    pub fn finish(self, stream: &Stream, cuts: &[Cut]) -> Result<Vec<Extremes>> {
        let plain = |value: ExtremeValue| value.bytes[..value.size as usize].to_vec();
        let interpret = |(cut, found): (&Cut, PageExtremes)| match found.nans {
            _ if cut.size().values == 0 => Extremes::NoValues,
            0 => Extremes::Between { min: plain(found.least), max: plain(found.greatest) },
            nans => Extremes::Nans(nans),
        };
        Ok(cuts.iter().zip(self.0.wait(stream)?).map(interpret).collect())
    }
}

fn order_of(leaf: &Leaf) -> DenseOrder {
    match leaf.order() {
        Order::Signed if leaf.physical == Physical::FIXED_LEN_BYTE_ARRAY => DenseOrder::BigEndianSigned,
        Order::Signed => DenseOrder::Signed,
        Order::Unsigned => DenseOrder::Unsigned,
        Order::Float => DenseOrder::Float,
        Order::Bytes => DenseOrder::Bytes,
    }
}
