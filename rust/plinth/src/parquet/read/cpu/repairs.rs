//! Rewrites the valid pages that the parquet crate would misread.

use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use super::streams::{Streams, take_run};
use crate::parquet::format::encodings::level_bits;

/// A whole bit-packed run of no groups, which the crate does step over.
const EMPTY_PACKED_RUN: u8 = 1;

/// A page with the same levels and values, which the crate reads rightly.
pub(super) fn repair(page: Page, leaf: &ColumnDescriptor) -> Page {
    replace_empty_runs(reorder_levels(page, leaf), leaf)
}

/// BIT_PACKED levels fill each byte from its highest bit, and the crate reads them from the lowest. Levels that are cut
/// short are left for it to refuse.
#[expect(deprecated, reason = "old files have these levels")]
fn reorder_levels(mut page: Page, leaf: &ColumnDescriptor) -> Page {
    let Page::DataPage { buf, num_values, rep_level_encoding, def_level_encoding, .. } = &mut page else { return page };
    let mut start = 0;
    for (highest, encoding) in
        [(leaf.max_rep_level(), *rep_level_encoding), (leaf.max_def_level(), *def_level_encoding)]
    {
        let width = usize::from(level_bits(highest));
        let (rest, bits) = (buf.get(start..).unwrap_or_default(), *num_values as usize * width);
        if encoding != Encoding::BIT_PACKED && width > 0 {
            start += 4 + rest.first_chunk().map_or(0, |length| u32::from_le_bytes(*length) as usize);
        } else if let Some((levels @ [_, ..], after)) = rest.split_at_checked(bits.div_ceil(8)) {
            let end = start + levels.len();
            *buf = [&buf[..start], &lowest_first(levels, bits, width), after].concat().into();
            start = end;
        }
    }
    page
}

fn lowest_first(levels: &[u8], bits: usize, width: usize) -> Vec<u8> {
    let mut reordered = vec![0; levels.len()];
    for bit in 0..bits {
        let source = bit / width * width + (width - 1 - bit % width);
        reordered[bit / 8] |= (levels[source / 8] >> (7 - source % 8) & 1) << (bit % 8);
    }
    reordered
}

/// The crate takes a repeated run of no values for the end of its stream. If it needs more, it reads on from that run's
/// value as if it were a header, and gives wrong values. The kernels step over such a run.
///
/// Each of its bytes becomes an [`EMPTY_PACKED_RUN`], so that nothing in the page moves.
fn replace_empty_runs(mut page: Page, leaf: &ColumnDescriptor) -> Page {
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
