//! Footers written by hand, each with one fault that real writers or real damage produce.

mod statistics;

use parquet::basic::Compression;

use self::Value::{Int, List, Long, Struct, Text};
use super::*;
use crate::{DataType, TimeUnit};

#[derive(Clone)]
enum Value {
    Int(i64),
    Long(i64),
    Text(&'static [u8]),
    List(Vec<Value>),
    Struct(Vec<(i64, Value)>),
}

impl Value {
    /// This struct with one field set, or replaced.
    fn with(self, id: i64, value: Value) -> Self {
        let Struct(mut fields) = self.without(id) else { unreachable!() };
        fields.push((id, value));
        Struct(fields)
    }

    fn without(self, id: i64) -> Self {
        let Struct(fields) = self else { panic!("not a struct") };
        Struct(fields.into_iter().filter(|field| field.0 != id).collect())
    }

    fn tag(&self) -> u8 {
        match self {
            Int(_) => 5,
            Long(_) => 6,
            Text(_) => 8,
            List(_) => 9,
            Struct(_) => 12,
        }
    }

    fn bytes(&self) -> Vec<u8> {
        match self {
            Int(value) | Long(value) => varint(((value << 1) ^ (value >> 63)).cast_unsigned()),
            Text(text) => [&varint(text.len() as u64), *text].concat(),
            List(items) => {
                let header = [vec![0xf0 | items.first().map_or(0, Value::tag)], varint(items.len() as u64)];
                header.into_iter().chain(items.iter().map(Value::bytes)).flatten().collect()
            }
            Struct(fields) => {
                let fields = fields.iter().flat_map(|(id, value)| [vec![value.tag()], Int(*id).bytes(), value.bytes()]);
                fields.flatten().chain([0]).collect()
            }
        }
    }
}

fn varint(value: u64) -> Vec<u8> {
    if value < 0x80 { vec![value as u8] } else { [vec![value as u8 | 0x80], varint(value >> 7)].concat() }
}

const INT32: i64 = 1;
const INT96: i64 = 3;
const FIXED: i64 = 7;
const PAGES_END: u64 = 1000;

fn leaf(physical: i64) -> Value {
    Struct(vec![(1, Int(physical)), (3, Int(1)), (4, Text(b"x"))])
}

fn group(children: i64) -> Value {
    Struct(vec![(3, Int(1)), (4, Text(b"g")), (5, Int(children))])
}

/// 10 Snappy values, at 100..150.
fn chunk() -> Value {
    Struct(vec![(4, Int(1)), (5, Long(10)), (6, Long(80)), (7, Long(50)), (9, Long(100))])
}

fn row_group(chunk: Value) -> Value {
    Struct(vec![(1, List(vec![Struct(vec![(3, chunk)])])), (3, Long(10))])
}

fn file(chunk: Value) -> Value {
    Struct(vec![(2, List(vec![group(1), leaf(INT32)])), (3, Long(10)), (4, List(vec![row_group(chunk)]))])
}

fn parse_bytes(bytes: &[u8]) -> Result<Footer> {
    Footer::parse(bytes.to_vec(), PAGES_END + bytes.len() as u64 + TAIL_BYTES)
}

fn parse(file: Value) -> Result<Footer> {
    parse_bytes(&file.bytes())
}

fn range(file: Value) -> Result<Range<u64>> {
    Ok(parse(file)?.chunk(0, 0)?.bytes)
}

fn types(elements: Vec<Value>) -> Result<Vec<DataType>> {
    let footer = parse(Struct(vec![(2, List(elements))]))?;
    Ok(footer.schema().fields().iter().map(|field| field.data_type().clone()).collect())
}

fn type_of(leaf: Value) -> Result<DataType> {
    Ok(types(vec![group(1), leaf])?.remove(0))
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, message: &str) {
    assert_eq!(result.err().expect("a failure").to_string(), message);
}

#[test]
fn the_tail_locates_the_footer_or_names_the_cause() {
    assert_eq!(locate(100, b"\x10\0\0\0PAR1").unwrap(), 76..92);
    assert_fails(locate(0, b""), "corrupt input: the file is empty");
    assert_fails(locate(4, b"PAR1"), "corrupt input: 4 bytes are too few for a Parquet file");
    assert_fails(locate(100, b"\x59\0\0\0PAR1"), "corrupt input: a file of 100 bytes cannot have a footer of 89");
    assert_fails(locate(100, b"\x10\0\0\0PARE"), "unsupported: the file is encrypted");
    assert!(locate(100, b"a,b,c,d\n").unwrap_err().message().contains("truncated, or not Parquet"));
}

#[test]
fn a_plain_footer_gives_groups_and_chunks() {
    let footer = parse(file(chunk().with(11, Long(90)).with(16, Struct(vec![(1, Long(33))])))).unwrap();
    let (group, chunk) = (&footer.row_groups()[0], footer.chunk(0, 0).unwrap());
    assert_eq!((group.rows, group.start, group.compressed_bytes), (10, 90, 50));
    assert_eq!((chunk.bytes, chunk.codec, chunk.values), (90..140, Compression::SNAPPY, 10));
    assert_eq!((chunk.uncompressed_bytes, chunk.string_bytes), (80, Some(33)));
}

#[test]
fn mistyped_fields_are_skipped_and_integers_may_have_any_width() {
    assert_eq!(range(file(chunk().with(11, List(vec![Text(b"?")])).with(16, Int(1)))).unwrap(), 100..150);
    assert_eq!(range(file(chunk().with(9, Int(200)))).unwrap(), 200..250);
}

#[test]
fn unknown_enum_values_cost_at_most_their_column() {
    assert_eq!(range(file(chunk().with(2, List(vec![Int(99)])))).unwrap(), 100..150);
    assert_eq!(type_of(leaf(INT32).with(6, Int(99))).unwrap(), DataType::Int32);
    assert_eq!(type_of(leaf(INT32).with(6, Int(6)).with(10, Struct(vec![(99, Int(0))]))).unwrap(), DataType::Date);
    assert_fails(parse(file(chunk().with(4, Int(99)))).unwrap().chunk(0, 0), "unsupported: the unknown codec 99");
}

#[test]
fn offsets_of_absent_pages_are_ignored() {
    assert_eq!(range(file(chunk().with(11, Long(0)))).unwrap(), 100..150);
    assert_eq!(range(file(chunk().with(11, Long(120)))).unwrap(), 100..150);
    assert_eq!(range(file(chunk().with(9, Long(0)).with(11, Long(4)))).unwrap(), 4..54);
}

#[test]
fn midpoints_are_those_of_parquet_java() {
    let midpoints = |groups: Vec<Value>| -> Vec<_> {
        parse(file(chunk()).with(4, List(groups))).unwrap().row_groups().iter().map(|group| group.midpoint).collect()
    };
    for (group, midpoint) in [
        (row_group(chunk()), Some(125)),
        (row_group(chunk().with(11, Long(90))), Some(115)),
        (row_group(chunk().with(11, Long(120))), Some(125)),
        (row_group(chunk().with(11, Long(0))), Some(25)),
        (row_group(chunk().with(11, Long(-1))), Some(24)),
        (row_group(chunk().with(11, Long(-26))), None),
        (row_group(chunk().with(11, Int(0))), Some(125)),
        (row_group(chunk()).with(5, Long(700)).with(6, Long(81)), Some(140)),
        (row_group(chunk()).with(6, Long(-7)), Some(97)),
        (row_group(chunk()).with(6, Int(81)), Some(125)),
    ] {
        assert_eq!(midpoints(vec![group]), [midpoint]);
    }
    // With no metadata in the first chunk, the groups' own offsets serve, where they do not overlap.
    let bare = |offset| row_group(chunk()).with(1, List(vec![Struct(vec![])])).with(5, Long(offset)).with(6, Long(100));
    assert_eq!(midpoints(vec![bare(9), bare(50), bare(300)]), [Some(54), Some(154), Some(350)]);
}

#[test]
fn missing_fields_take_their_obvious_default() {
    assert_eq!(parse(file(chunk().without(4))).unwrap().chunk(0, 0).unwrap().codec, Compression::UNCOMPRESSED);
    let decimal = leaf(INT32).with(6, Int(5)).with(8, Int(7));
    assert_eq!(type_of(decimal).unwrap(), DataType::Decimal { precision: 7, scale: 0 });
    let footer = parse(Struct(vec![(2, List(vec![group(1), leaf(INT32).without(3)]))])).unwrap();
    assert!(!footer.schema().fields()[0].is_nullable());
}

#[test]
fn rows_are_counted_by_row_group() {
    assert_eq!(parse(file(chunk()).with(3, Long(0))).unwrap().row_groups()[0].rows, 10);
    assert_fails(parse(file(chunk()).without(4)), "corrupt input: footer: there are 10 rows, but no row groups");
    let huge = row_group(chunk()).with(3, Long(i64::MAX));
    let overflowing = file(chunk()).with(4, List(vec![huge.clone(), huge]));
    assert_fails(parse(overflowing), "corrupt input: footer: the count of rows overflows");
}

#[test]
fn only_old_parquet_mr_gets_padding_and_never_past_the_pages() {
    let written_by = |writer, chunk| range(file(chunk).with(6, Text(writer))).unwrap();
    assert_eq!(written_by(b"parquet-mr", chunk()), 100..250);
    assert_eq!(written_by(b"parquet-mr version 1.2.8 (build 1)", chunk().with(9, Long(940))), 940..PAGES_END);
    assert_eq!(written_by(b"parquet-mr version 1.10.0", chunk()), 100..150);
    assert_eq!(written_by(b"impala version 1.0", chunk()), 100..150);
}

#[test]
fn chunks_must_fit_the_file_and_the_rows() {
    let outside = "corrupt input: the pages should be at 951..1001, but data ends at 1000";
    assert_fails(range(file(chunk().with(9, Long(951)))), outside);
    assert_fails(range(file(chunk().with(7, Long(-1)))), "corrupt input: the footer does not say where the pages are");
    assert_fails(range(file(chunk().with(5, Long(11)))), "corrupt input: the footer gives 11 values for 10 rows");
}

#[test]
fn annotations_apply_only_where_they_can() {
    let micros = DataType::Timestamp { unit: TimeUnit::Microsecond, utc: false };
    assert_eq!(type_of(leaf(INT96)).unwrap(), micros);
    assert_eq!(type_of(leaf(FIXED).with(2, Int(12)).with(6, Int(21))).unwrap(), DataType::FixedBinary(12));
    assert_eq!(type_of(leaf(INT32).with(6, Int(12))).unwrap(), DataType::UInt16);
    assert_eq!(type_of(leaf(INT32).with(6, Int(24))).unwrap(), DataType::Null);
    assert_eq!(type_of(leaf(INT32).with(6, Int(0))).unwrap(), DataType::Int32);
    let map_of_nothing = types(vec![group(1), group(1).with(6, Int(1)), leaf(INT32).with(3, Int(2))]).unwrap();
    assert_eq!(map_of_nothing[0].to_string(), "struct<x: list<int32>>");
}

#[test]
fn groups_with_no_leaves_are_left_out() {
    assert_eq!(types(vec![group(2), group(1), group(0), leaf(INT32)]).unwrap(), [DataType::Int32]);
}

#[test]
fn text_need_not_be_utf8() {
    let footer = parse(file(chunk()).with(5, List(vec![Struct(vec![(1, Text(b"k\xff"))])]))).unwrap();
    assert_eq!(footer.key_values(), [("k\u{fffd}".to_string(), None)]);
}

#[test]
fn encryption_under_a_plain_footer_is_refused() {
    assert_fails(parse(file(chunk()).with(8, Struct(vec![]))), "unsupported: the file is encrypted");
}

#[test]
fn depth_is_bounded() {
    let nest = |depth| [vec![group(1); depth], vec![leaf(INT32)]].concat();
    assert_eq!(types(nest(limits::STORED_LEVELS)).unwrap().len(), 1);
    assert_fails(types(nest(100_000)), "unsupported: the schema nests more than 100 deep");
    assert_fails(parse_bytes(&[0x7c; 100_000]), "corrupt input: footer: values nest more than 32 deep");
}

#[test]
fn false_counts_run_out_of_input() {
    let endless_list = [&[0x79, 0xf1][..], &varint(u64::MAX)].concat();
    assert_fails(parse_bytes(&endless_list), "corrupt input: footer: the bytes end in the middle of a value");
    assert_fails(types(vec![group(i64::MAX), leaf(INT32)]), "corrupt input: footer: the schema ends inside a group");
}

#[test]
fn no_changed_byte_gives_a_chunk_outside_the_file() {
    let good = file(chunk()).bytes();
    for (at, byte) in (0..good.len()).flat_map(|at| (0..=u8::MAX).map(move |byte| (at, byte))) {
        let mut bytes = good.clone();
        bytes[at] = byte;
        let Ok(footer) = parse_bytes(&bytes) else { continue };
        if !footer.row_groups().is_empty() && !footer.schema().fields().is_empty() {
            assert!(footer.chunk(0, 0).ok().is_none_or(|chunk| chunk.bytes.end <= PAGES_END));
        }
    }
}
