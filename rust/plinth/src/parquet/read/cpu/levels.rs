//! BIT_PACKED levels fill each byte from its highest bit, and the parquet crate reads them from the lowest.

use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use crate::parquet::format::encodings::level_bits;

/// The page with such levels in the crate's order. Levels that are cut short are left for the crate to refuse.
#[expect(deprecated, reason = "old files have these levels")]
pub(super) fn reorder(mut page: Page, leaf: &ColumnDescriptor) -> Page {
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
