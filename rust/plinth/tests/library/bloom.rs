//! Spark's Bloom filter. The plugin's tests compare its bytes with Spark's own.

use plinth::{BloomVersion, DataType, ErrorKind};

use crate::rows::{Row, rows_of};
use crate::support::*;

#[test]
fn it_holds_what_was_added_and_little_else_on_any_device() {
    for version in [BloomVersion::V1, BloomVersion::V2] {
        let written = Vec::from_iter(streams().map(|stream| {
            let filter = stream.bloom_filter(1000, 10_000, version).unwrap();
            filter.add(&stream, &longs(&stream, (-3..1000).map(|item| item << 33)).slice(3..1003).unwrap()).unwrap();
            let bytes = filter.to_bytes(&stream).unwrap();
            let found = stream
                .read_bloom_filter(&bytes)
                .unwrap()
                .might_contain(&stream, &longs(&stream, (0..3000).map(|item| item << 33)));
            let found = rows_of(&stream, &found.unwrap());
            let count = |rows: &[Row]| rows.iter().filter(|row| **row == Row::Bit(true)).count();
            assert!(count(&found[..1000]) == 1000 && count(&found[1000..]) < 50);
            let null = column(&stream, DataType::Int64, &[0i64], Some(&[0]));
            assert_eq!(rows_of(&stream, &filter.might_contain(&stream, &null).unwrap()), [Row::Bit(false)]);
            (bytes, found)
        }));
        assert!(written.iter().all(|each| *each == written[0]));
    }
}

#[test]
fn bad_sizes_items_and_bytes_are_refused() {
    for stream in streams() {
        refusal(stream.bloom_filter(0, 64, BloomVersion::V2));
        refusal(stream.bloom_filter(1, u64::MAX, BloomVersion::V2));
        let filter = stream.bloom_filter(10, 128, BloomVersion::V2).unwrap();
        refusal(filter.add(&stream, &column(&stream, DataType::Int32, &[1], None)));
        let bytes = filter.to_bytes(&stream).unwrap();
        for len in 0..bytes.len() {
            assert_eq!(kind_of(stream.read_bloom_filter(&bytes[..len])), ErrorKind::CorruptInput);
        }
        assert_eq!(kind_of(stream.read_bloom_filter(&[&[0, 0, 0, 3], &bytes[4..]].concat())), ErrorKind::CorruptInput);
    }
}
