//! The parquet crate takes a repeated run of no values for the end of its stream. If it needs more, it reads on from
//! that run's value as if it were a header, and gives wrong values. The kernels step over such a run.

use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use super::streams::{Streams, take_run};

/// A whole run of no groups, which the crate steps over too.
const EMPTY_PACKED_RUN: u8 = 1;

/// The page with one of those for each byte of its empty repeated runs, so that nothing in it moves.
pub(super) fn replace(mut page: Page, leaf: &ColumnDescriptor) -> Page {
    let Some(streams) = Streams::of(&page, leaf) else { return page };
    let offset = |rest: &[u8]| rest.as_ptr().addr() - page.buffer().as_ptr().addr();
    let mut changed = None;
    for (mut rest, width) in streams.in_runs(page.encoding()) {
        let mut start = offset(rest);
        while let Some((header, _)) = take_run(&mut rest, width) {
            if header == 0 {
                changed.get_or_insert_with(|| page.buffer().to_vec())[start..offset(rest)].fill(EMPTY_PACKED_RUN);
            }
            start = offset(rest);
        }
    }
    if let (Some(changed), Page::DataPage { buf, .. } | Page::DataPageV2 { buf, .. }) = (changed, &mut page) {
        *buf = changed.into();
    }
    page
}
