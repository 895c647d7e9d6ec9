//! Pages with so many levels that a whole block undoes their runs, by the kernel of
//! `kernels/parquet/read/long_levels.cu`.

use super::pages::OpenPages;
use crate::Result;
use crate::device::{Work, kernels};
use crate::parquet::read::abi::{LONG_PAGE_THREADS, LongPage, LongPageArgs, Page};

kernels! {
    LONG_LEVELS = "parquet/read/long_levels" {
        UNROLL_LEVELS: LongPageArgs = "unroll_levels", LONG_PAGE_THREADS;
    }
}

const LEAST_ENTRIES: u64 = 1 << 16;
/// Sharing a page doubles the work, which is a loss where there are this many like it to fill the card.
const ENOUGH_PAGES: u64 = 512;
/// A page whose levels would expand more than this has long runs, which one warp walks quickly.
const MOST_EXPANSION: u64 = 16;

/// Queues the unrolling of those of the `open` table's `pages` that are long.
pub(super) fn unroll(work: &mut Work<'_>, pages: &[Page], open: &OpenPages) -> Result<()> {
    let least = LEAST_ENTRIES.max(pages.iter().map(level_entries).sum::<u64>() / ENOUGH_PAGES);
    let long = (0..).zip(pages).filter(|(_, page)| level_entries(page) >= least);
    let long: Vec<_> = long.filter_map(|(index, page)| Some((index, room_words(page)?))).collect();
    if long.is_empty() {
        return Ok(());
    }
    let mut rooms = work.zeroed(long.iter().map(|(_, words)| words).sum())?.1;
    let jobs: Vec<_> = long.into_iter().map(|(page, words)| LongPage { room: rooms.take(words), page }).collect();
    let OpenPages { pages, faults, decompressed, .. } = *open;
    let args = LongPageArgs { long_pages: work.table(&jobs)?, pages, faults, decompressed };
    work.launch(&UNROLL_LEVELS, args.long_pages.len(), args)
}

fn level_entries(page: &Page) -> u64 {
    if page.definition_width > 0 { page.entries.into() } else { 0 }
}

fn room_words(page: &Page) -> Option<u64> {
    let words = u64::from(page.entries.div_ceil(u32::BITS)) * u64::from(page.repetition_width + page.definition_width);
    // Only a v2 page says how many of its bytes are levels. A page's parts must stay under 2 GiB.
    let bytes = if page.levels.len() > 0 { page.levels.len() } else { page.values.len() };
    let most_bytes = (MOST_EXPANSION * bytes).min(i32::MAX as u64);
    (words <= most_bytes / 4).then_some(words)
}
