//! Bloom filters, which are filled from the dense values.

use parquet::bloom_filter::Sbbf;

use super::abi::{BLOOM_TILE, BloomJob, ShreddedLeaf, WRITE_THREADS};
use super::scratch::{Readback, tiles};
use crate::device::{Grid, TiledJobs, Work, kernels};
use crate::parquet::write::bloom::initial_bytes;
use crate::parquet::write::layout::Layout;
use crate::{Result, Stream};

kernels! {
    BLOOM = "parquet/write/bloom" {
        FILL: TiledJobs<BloomJob> = "write_bloom_filters", WRITE_THREADS;
    }
}

/// For each leaf, the words of the filter that is being filled, if it has one.
pub(super) struct PendingFilters(Vec<Option<Readback<u32>>>);

impl PendingFilters {
    pub fn start(work: &mut Work<'_>, layout: &Layout, leaves: &[ShreddedLeaf]) -> Result<Self> {
        let (mut filters, mut grid) = (Vec::new(), Grid::default());
        for (leaf, &ShreddedLeaf { values, .. }) in layout.leaves.iter().zip(leaves) {
            let words = leaf.bloom_filter.map(|rate| initial_bytes(values.count, rate) / size_of::<u32>());
            let filter = words.map(|words| Readback::new(work, words)).transpose()?;
            if let Some(filter) = &filter {
                grid.add(tiles(values.count, BLOOM_TILE), BloomJob { values, filter: filter.span });
            }
            filters.push(filter);
        }
        grid.launch_warps(work, &FILL).map(|()| Self(filters))
    }

    pub fn finish(self, stream: &Stream) -> Result<Vec<Option<Sbbf>>> {
        let fetch = |filter: &Readback<u32>| Ok(Sbbf::new(bytemuck::cast_slice(&filter.wait(stream)?)));
        self.0.iter().map(|filter| filter.as_ref().map(fetch).transpose()).collect()
    }
}
