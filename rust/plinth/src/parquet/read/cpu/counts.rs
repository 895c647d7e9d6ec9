//! Checks the counts in a page that the parquet crate allocates for unchecked. A failed allocation aborts the process.

use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use super::streams::{Deltas, Streams};
use crate::Result;
use crate::error::error;

pub(super) fn check(page: &Page, leaf: &ColumnDescriptor) -> Result<()> {
    let values = u64::from(page.num_values());
    let possible = match page.encoding() {
        _ if page.is_dictionary_page() => values.saturating_mul(fewest_bits(leaf)) <= 8 * page.buffer().len() as u64,
        Encoding::DELTA_LENGTH_BYTE_ARRAY => length_counts(page, leaf).take(1).all(|count| count <= values),
        Encoding::DELTA_BYTE_ARRAY => length_counts(page, leaf).take(2).all(|count| count <= values),
        _ => true,
    };
    if possible { Ok(()) } else { Err(error!(CorruptInput, "it claims more values than it can hold")) }
}

/// The least that one PLAIN value takes.
pub(super) fn fewest_bits(leaf: &ColumnDescriptor) -> u64 {
    match leaf.physical_type() {
        Physical::BOOLEAN => 1,
        Physical::INT32 | Physical::FLOAT | Physical::BYTE_ARRAY => 32,
        Physical::INT64 | Physical::DOUBLE => 64,
        Physical::INT96 => 96,
        Physical::FIXED_LEN_BYTE_ARRAY => 8 * u64::from(leaf.type_length().cast_unsigned()),
    }
}

/// The counts of the delta streams that a page's values start with. They end where the page is malformed, which the
/// decoder reports before it allocates for the next. A stream is stepped over only once its own count has been seen.
fn length_counts<'a>(page: &'a Page, leaf: &ColumnDescriptor) -> impl Iterator<Item = u64> + 'a {
    let first = Streams::of(page, leaf).and_then(|streams| Deltas::new(streams.values));
    let first_count = first.as_ref().map(|stream| stream.count);
    first_count.into_iter().chain(first.into_iter().filter_map(|stream| Some(Deltas::new(stream.end()?)?.count)))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use parquet::schema::types::Type;

    use super::*;

    fn passes(page: Page) -> bool {
        let strings = Type::primitive_type_builder("x", Physical::BYTE_ARRAY).build().unwrap();
        check(&page, &ColumnDescriptor::new(Arc::new(strings), 1, 0, "x".into())).is_ok()
    }

    #[test]
    fn a_dictionary_needs_bytes_for_its_values() {
        let (buf, encoding) = (bytes::Bytes::from_static(&[0; 8]), Encoding::PLAIN);
        let page = |num_values| Page::DictionaryPage { buf: buf.clone(), num_values, encoding, is_sorted: false };
        assert!(passes(page(2)));
        assert!(!passes(page(3)));
    }

    #[test]
    fn neither_delta_stream_may_outnumber_the_page() {
        let stream = |count: &[u8]| [&[0x80, 1, 4], count, &[0], &[0, 1, 0, 0, 0], &[0; 4]].concat();
        let page = |prefixes, suffixes| Page::DataPage {
            buf: [vec![2, 0, 0, 0, 4, 1], stream(prefixes), stream(suffixes)].concat().into(),
            num_values: 2,
            encoding: Encoding::DELTA_BYTE_ARRAY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let huge = [0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
        assert!(passes(page(&[2], &[2])));
        assert!(!passes(page(&huge, &[2])));
        assert!(!passes(page(&[2], &huge)));
    }
}
