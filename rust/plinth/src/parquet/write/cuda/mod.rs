//! Encodes row groups on a GPU. Every launch serves all their columns, and the host only plans between them.
//!
//! Each step learns a size before it allocates, or has room for the worst case, so no buffer can be outgrown. That
//! takes four waits: for the counts of values, for the dictionaries and page ends, for the encoded sizes and for the
//! compressed ones. Each level of lists adds one.

mod abi;
mod assembly;
mod bloom;
mod bodies;
mod coding;
mod descent;
mod dictionary;
mod pack;
mod pages;
mod scratch;
mod shred;

use parquet::bloom_filter::Sbbf;

use self::abi::LeafPlace;
use self::bloom::PendingFilters;
use self::bodies::Body;
use self::dictionary::PendingDictionaries;
use self::pages::{Cut, PendingCuts, PendingExtremes};
use super::cutter::Rows;
use super::encoded::{DataPage, EncodedChunk, EncodedGroup, Extremes, PageSize};
use super::header::PageHeader;
use super::layout::Layout;
use crate::{Result, Stream};

/// Gives each row group, whose bytes are only queued, with each leaf's Bloom filter.
pub(super) fn encode(
    stream: &Stream,
    layout: &Layout,
    groups: &[Rows],
) -> Result<Vec<(EncodedGroup, Vec<Option<Sbbf>>)>> {
    // From here on the row groups count as one, whose leaves are those of `each` over and over.
    let (each, layout) = (&layout.leaves, &layout.repeated(groups.len()));
    // Two submissions, so that the scratch of the first is free for the second.
    let (bodies, cuts, extremes, filters) = stream.submit(|work| {
        let leaves = shred::shred(stream, work, each, groups)?;
        let seeded = shred::after_categories(stream, work, each, groups)?;
        let cuts = PendingCuts::start(work, layout, &leaves)?;
        let dictionaries = PendingDictionaries::start(work, layout, &leaves, &seeded)?;
        let (cuts, dictionaries) = (cuts.finish(stream, layout)?, dictionaries.finish(stream, work)?);
        let extremes = PendingExtremes::start(work, layout, &leaves, &cuts)?;
        let filters = PendingFilters::start(work, layout, &leaves)?;
        Ok((bodies::make(stream, work, layout, &leaves, &dictionaries, &cuts)?, cuts, extremes, filters))
    })?;
    let (bytes, sizes, extremes) = stream.submit(|work| {
        let stored = pack::compress(stream, work, layout, &bodies)?;
        let extremes = extremes.finish(stream, &cuts)?;
        pack::pack(work, layout, &bodies.pages, &stored).map(|(bytes, sizes)| (bytes, sizes, extremes))
    })?;
    let mut chunks = describe_chunks(layout, bodies.pages.iter().zip(sizes), cuts.iter().zip(extremes)).into_iter();
    let (mut filters, mut end) = (filters.finish(stream)?.into_iter(), 0);
    let next_group = |_| {
        let (chunks, start) = (Vec::from_iter(chunks.by_ref().take(each.len())), end);
        end += chunks.iter().map(|chunk| chunk.size().stored).sum::<u64>();
        Ok((
            EncodedGroup { bytes: vec![bytes.slice(start..end)?], chunks },
            filters.by_ref().take(each.len()).collect(),
        ))
    };
    groups.iter().map(next_group).collect()
}

fn describe_chunks<'a>(
    layout: &Layout,
    pages: impl Iterator<Item = (&'a Body, PageSize)>,
    contents: impl Iterator<Item = (&'a Cut, Extremes)>,
) -> Vec<EncodedChunk> {
    let mut chunks: Vec<_> = layout.leaves.iter().map(|_| EncodedChunk::default()).collect();
    let mut data_pages = Vec::new();
    for (page, size) in pages {
        match page.header {
            PageHeader::Dictionary { .. } => chunks[page.leaf].dictionary = Some(size),
            PageHeader::V1 { encoding, .. } | PageHeader::V2 { encoding, .. } => data_pages.push((size, encoding)),
        }
    }
    for ((size, encoding), (cut, extremes)) in data_pages.into_iter().zip(contents) {
        let LeafPlace { rows, entries, values, .. } = cut.size();
        chunks[cut.leaf].pages.push(DataPage { size, encoding, rows, entries, nulls: entries - values, extremes });
    }
    chunks
}
