//! Statistics as old and careless writers leave them.

use super::*;
use crate::{Decimal, Scalar};

const BOOLEAN: i64 = 0;
const FLOAT: i64 = 4;
const BYTES: i64 = 6;
const TODAY: &[u8] = b"parquet-mr version 1.15.1 (build c7257b8)";
const ONE: &[u8] = &[1, 0, 0, 0];
const MINUS_ONE: &[u8] = &[0xff; 4];

fn current(min: &'static [u8], max: &'static [u8]) -> Value {
    Struct(vec![(5, Text(max)), (6, Text(min))])
}

fn deprecated(min: &'static [u8], max: &'static [u8]) -> Value {
    Struct(vec![(1, Text(max)), (2, Text(min))])
}

fn ordered_by(member: i64) -> Value {
    List(vec![Struct(vec![(member, Struct(vec![]))])])
}

fn file_of(leaf: Value, statistics: Value) -> Value {
    file(chunk().with(12, statistics)).with(2, List(vec![group(1), leaf])).with(6, Text(TODAY)).with(7, ordered_by(1))
}

fn described(file: Value) -> ColumnChunk {
    parse(file).unwrap().column_chunk(0, 0).unwrap()
}

fn bounds(file: Value) -> String {
    let chunk = described(file);
    format!("{} {}", chunk.min, chunk.max)
}

fn decimal(leaf: Value) -> Value {
    leaf.with(6, Int(5)).with(7, Int(1)).with(8, Int(4))
}

const UNKNOWN: &str = "null null";

#[test]
fn deprecated_bounds_and_those_of_no_declared_order_count_only_where_the_order_is_signed() {
    let uint32 = || leaf(INT32).with(6, Int(13));
    assert_eq!(bounds(file_of(leaf(INT32), deprecated(MINUS_ONE, ONE))), "-1 1");
    assert_eq!(bounds(file_of(leaf(BOOLEAN), deprecated(&[0], &[1]))), "false true");
    assert_eq!(bounds(file_of(uint32(), deprecated(ONE, MINUS_ONE))), UNKNOWN);
    assert_eq!(bounds(file_of(uint32(), current(ONE, MINUS_ONE))), "1 4294967295");
    assert_eq!(bounds(file_of(leaf(BYTES), deprecated(b"a", b"b"))), UNKNOWN);
    assert_eq!(bounds(file_of(leaf(BYTES), deprecated(b"a", b"a"))), "a a");
    assert_eq!(bounds(file_of(leaf(BYTES), current(b"a", b"b")).without(7)), UNKNOWN);
    assert_eq!(bounds(file_of(leaf(INT32), current(MINUS_ONE, ONE)).without(7)), "-1 1");
    assert_eq!(bounds(file_of(leaf(INT32), current(MINUS_ONE, ONE)).with(7, ordered_by(9))), UNKNOWN);
}

#[test]
fn what_a_writer_is_known_to_get_wrong_is_left_out() {
    let signed = |writer, leaf, statistics| file_of(leaf, statistics).with(6, Text(writer));
    let strings = |writer, max| bounds(signed(writer, leaf(BYTES), current(b"a", max)));
    assert_eq!(strings(b"parquet-mr version 1.7.0", b"a"), UNKNOWN);
    assert_eq!(strings(b"", b"a"), UNKNOWN);
    assert_eq!(strings(b"parquet-mr version 1.8.1", b"a"), "a a");
    assert_eq!(strings(b"parquet-mr version 1.9.0", b"b"), UNKNOWN);
    assert_eq!(strings(b"parquet-cpp version 1.2.0", b"b"), UNKNOWN);
    assert_eq!(strings(b"parquet-cpp version 1.5.1-SNAPSHOT", b"b"), "a b");

    let decimals = |writer| bounds(signed(writer, decimal(leaf(BYTES)), current(&[0xfe], &[1, 0])));
    assert_eq!(decimals(b"parquet-cpp version 1.5.1-SNAPSHOT"), UNKNOWN);
    assert_eq!(decimals(b"parquet-rs version 57.1.0"), UNKNOWN);
    assert_eq!(decimals(b"parquet-cpp-arrow version 4.0.0"), "-0.2 25.6");

    let nulls = |writer| described(signed(writer, leaf(INT32), Struct(vec![(3, Long(0))]))).null_count;
    assert_eq!([nulls(b"parquet-cpp-arrow version 5.0.0"), nulls(b"parquet-cpp-arrow version 6.0.0")], [None, Some(0)]);
}

#[test]
fn what_polars_merged_wrongly_is_left_out_even_where_the_bounds_are_equal() {
    let leaves =
        [decimal(leaf(FIXED).with(2, Int(4))), leaf(INT32).with(6, Int(13)), leaf(FLOAT), decimal(leaf(INT32))];
    let kept =
        |writer| leaves.clone().map(|leaf| bounds(file_of(leaf, current(ONE, ONE)).with(6, Text(writer))) != UNKNOWN);
    assert_eq!(kept(b"Polars"), [false, false, false, true]);
    assert_eq!(kept(b"Arrow2 - Native Rust implementation of Arrow"), [false, false, false, true]);
    assert_eq!(kept(b"Polars (python) version 2.0.0 (build 22a147d)"), [true, false, false, true]);
    assert_eq!(kept(b"Polars (python) version 2.2.0 (build 08b2814)"), [true; 4]);
    assert_eq!(kept(b"hyparquet"), [false, true, true, false]);
}

#[test]
fn the_two_forms_of_a_bound_and_the_count_of_nans_must_agree() {
    let both = |max| file_of(leaf(INT32), current(MINUS_ONE, ONE).with(1, Text(max)).with(2, Text(MINUS_ONE)));
    assert_eq!([bounds(both(ONE)), bounds(both(&[9, 0, 0, 0]))], ["-1 1", UNKNOWN]);
    let nans = |max| described(file_of(leaf(FLOAT), current(&[0; 4], max).with(9, Long(0)))).nan_count;
    assert_eq!([nans(&[0; 4]), nans(&[0, 0, 0xc0, 0x7f])], [Some(0), None]);
}

#[test]
fn a_column_index_must_agree_with_its_chunk() {
    let footer = parse(file_of(leaf(INT32), current(MINUS_ONE, ONE).with(3, Long(6)))).unwrap();
    let is_used = |maxes: [&'static [u8]; 2], nulls: [i64; 2]| {
        let lists = [[Int(2), Int(2)], [MINUS_ONE; 2].map(Text), maxes.map(Text), nulls.map(Long)];
        let index = Struct([1, 2, 3, 5].into_iter().zip(lists.map(|list| List(list.into()))).collect());
        footer.page_extents(0, 0, &index.bytes(), &footer.extent(0, 0).unwrap(), &[5, 5]).is_some()
    };
    assert!(is_used([MINUS_ONE, ONE], [2, 4]));
    assert!(!is_used([MINUS_ONE, MINUS_ONE], [2, 4]));
    assert!(!is_used([MINUS_ONE, ONE], [0, 4]));
    assert!(!is_used([MINUS_ONE, ONE], [0, 6]));
}

#[test]
fn a_bloom_filter_must_have_the_size_that_the_footer_leaves_it() {
    let kind = || Struct(vec![(1, Struct(vec![]))]);
    let header = |bytes| Struct(vec![(1, Int(bytes)), (2, kind()), (3, kind()), (4, kind())]).bytes();
    let length = header(128).len() as i64 + 128;
    let at = |offset| chunk().with(14, Long(offset));
    let sizes_used = |chunks: Vec<Value>| {
        let footer = parse(file(chunk()).with(4, List(chunks.into_iter().map(row_group).collect()))).unwrap();
        [64, 128, 256].map(|bytes| footer.bloom_filter(0, 0, &header(bytes)).is_some())
    };
    assert_eq!(sizes_used(vec![at(200).with(15, Int(length))]), [false, true, false]);
    // With no stated length, only a filter that runs into something else is known to be wrong.
    assert_eq!(sizes_used(vec![at(200), at(200 + length)]), [true, true, false]);
    assert_eq!(sizes_used(vec![at(200), chunk().with(9, Long(200 + length))]), [true, true, false]);
    assert_eq!(sizes_used(vec![at(PAGES_END as i64 - length)]), [true, true, false]);
}

#[test]
fn bounds_that_bound_nothing_are_left_out() {
    let fixed = |length| leaf(FIXED).with(2, Int(length));
    for (leaf, min, max) in [
        (leaf(INT32), ONE, MINUS_ONE),
        (leaf(INT32), &[1], ONE),
        (leaf(INT32).with(6, Int(15)), ONE, &[0, 1, 0, 0]),
        (leaf(INT96), &[0; 12], &[0; 12]),
        (fixed(12).with(6, Int(21)), &[0; 12], &[1; 12]),
        (decimal(fixed(2)), &[1], &[2]),
        (leaf(FLOAT), &[0; 4], &[0, 0, 0xc0, 0x7f]),
    ] {
        assert_eq!(bounds(file_of(leaf, current(min, max))), UNKNOWN, "{min:?} to {max:?}");
    }
    let whole = described(file_of(decimal(fixed(2)), current(&[0x80, 0], &[0x7f, 0xff])));
    assert_eq!(
        (whole.min, whole.max),
        (Scalar::Decimal(Decimal::new(-32768, 1)), Scalar::Decimal(Decimal::new(32767, 1)))
    );
}

#[test]
fn zeros_take_both_signs_and_strings_may_be_cut() {
    assert_eq!(bounds(file_of(leaf(FLOAT), current(&[0; 4], &[0, 0, 0, 0x80]))), "-0 0");
    assert!(described(file_of(leaf(INT32), current(ONE, ONE))).is_max_exact);
    assert!(!described(file_of(leaf(BYTES), current(b"a", b"b"))).is_max_exact);
}

#[test]
fn a_count_of_nulls_must_agree_with_the_rest() {
    let nulls = |statistics: Value, count| described(file_of(leaf(INT32), statistics.with(3, Long(count)))).null_count;
    assert_eq!([-1, 10, 11].map(|count| nulls(Struct(vec![]), count)), [None, Some(10), None]);
    assert_eq!([9, 10].map(|count| nulls(current(ONE, ONE), count)), [Some(9), None]);
    assert_eq!(described(file_of(leaf(INT32).with(3, Int(0)), Struct(vec![]))).null_count, Some(0));
}
