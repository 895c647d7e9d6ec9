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
    assert_eq!(decimals(b"parquet-cpp-arrow version 4.0.0"), "-0.2 25.6");

    let nulls = |writer| described(signed(writer, leaf(INT32), Struct(vec![(3, Long(0))]))).null_count;
    assert_eq!([nulls(b"parquet-cpp-arrow version 5.0.0"), nulls(b"parquet-cpp-arrow version 6.0.0")], [None, Some(0)]);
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
