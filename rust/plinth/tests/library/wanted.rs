//! Reading against a wanted schema: matching, missing fields, and parts of nested columns.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::*;
use arrow_buffer::OffsetBuffer;
use plinth::{DataType, ErrorKind, Field, Match, ParquetFile, PhysicalType, Result, Scan, Schema, Split};

use crate::files::{snappy, write, write_physical};
use crate::support::*;

fn long(name: &str) -> Field {
    Field::new(name, DataType::Int64, true)
}

fn record(name: &str, fields: impl IntoIterator<Item = Field>) -> Field {
    Field::new(name, DataType::Struct(fields.into_iter().collect()), true)
}

fn scan(files: &[&ParquetFile], wanted: impl IntoIterator<Item = Field>, matching: Match) -> Result<Scan> {
    let scan = files.iter().fold(Scan::builder(), |scan, file| scan.add(file, Split::All));
    scan.schema(&Schema::new(wanted), matching).build()
}

/// A file of one row, with an int32 column for each name, id and value.
fn one_row(columns: &[(&str, Option<i32>, i32)]) -> ParquetFile {
    let column = |&(name, id, value): &(&str, Option<i32>, i32)| {
        let metadata = HashMap::<_, _>::from_iter(id.map(|id| ("PARQUET:field_id".to_owned(), id.to_string())));
        let field = arrow_schema::Field::new(name, arrow_schema::DataType::Int32, true).with_metadata(metadata);
        (Arc::new(field), Arc::new(Int32Array::from(vec![value])) as ArrayRef)
    };
    host_file(&write(&StructArray::from(columns.iter().map(column).collect::<Vec<_>>()).into(), snappy())).unwrap()
}

#[track_caller]
fn assert_rows<const COLUMNS: usize>(scan: Result<Scan>, rows: &[[Option<i64>; COLUMNS]]) {
    let scan = scan.unwrap();
    for stream in streams() {
        let table = read(&stream, &scan).unwrap();
        let cell = |row, column| table.column(column).as_primitive::<Int64Type>().iter().nth(row).unwrap();
        let found: Vec<[_; COLUMNS]> =
            (0..table.num_rows()).map(|row| std::array::from_fn(|at| cell(row, at))).collect();
        assert_eq!(found, rows);
    }
}

#[track_caller]
fn assert_refused(scan: Result<Scan>, cause: &str) {
    let error = scan.unwrap_err();
    assert!(error.kind() == ErrorKind::InvalidArgument && error.message().contains(cause), "{error}");
}

#[test]
fn names_match_exactly_or_without_regard_to_case() {
    let file = one_row(&[("Größe", None, 1), ("a", None, 2), ("A", None, 3)]);
    assert_rows(scan(&[&file], ["A", "größe", "a", "A"].map(long), Match::Name), &[[Some(3), None, Some(2), Some(3)]]);
    assert_rows(scan(&[&file], ["GRÖßE", "b"].map(long), Match::NameIgnoringCase), &[[Some(1), None]]);
    assert_refused(
        scan(&[&file], [long("a")], Match::NameIgnoringCase),
        "ambiguous: it matches each of [\"a\", \"A\"]",
    );
    assert_refused(
        scan(&[&file], [long("b").with_nullable(false)], Match::Name),
        "no column \"b\", which cannot be null",
    );
}

#[test]
fn ids_outrank_names() {
    let file =
        one_row(&[("old", Some(-7), 1), ("b", Some(2), 2), ("c", None, 3), ("d", Some(4), 4), ("e", Some(4), 5)]);
    assert_eq!(file.schema().fields()[0].id(), Some(-7));
    let wanted = [long("new").with_id(Some(-7)), long("b").with_id(Some(9)), long("c"), long("D")];
    assert_rows(scan(&[&file], wanted.clone(), Match::FieldId), &[[Some(1), None, Some(3), None]]);
    assert_rows(scan(&[&file], wanted.clone(), Match::FieldIdIgnoringCase), &[[Some(1), None, Some(3), Some(4)]]);
    assert_rows(scan(&[&file], wanted.clone(), Match::Name), &[[None, Some(2), Some(3), None]]);
    assert_refused(scan(&[&file], [long("d").with_id(Some(4))], Match::FieldId), "ambiguous");
    assert_refused(scan(&[&one_row(&[("c", None, 3)])], wanted, Match::FieldId), "the file has none");
}

#[test]
fn files_that_decode_alike_share_a_batch() {
    let (first, swapped) = (one_row(&[("a", None, 1), ("b", None, 2)]), one_row(&[("B", None, 4), ("A", None, 3)]));
    let short = one_row(&[("b", None, 6)]);
    let of_all = || scan(&[&first, &swapped, &short], ["a", "b"].map(long), Match::NameIgnoringCase);
    assert_rows(of_all(), &[[Some(1), Some(2)], [Some(3), Some(4)], [None, Some(6)]]);
    let batches = read_batches(&cpu(), &of_all().unwrap()).unwrap();
    assert_eq!(batches.iter().map(RecordBatch::num_rows).collect::<Vec<_>>(), [2, 1]);
    assert_refused(Scan::builder().add(&first, Split::All).add(&short, Split::All).build(), "no column \"a\"");
}

#[test]
fn a_missing_column_of_any_type_is_null_and_counts_towards_a_batch() {
    let file = host_file(&write(&crate::files::small_table(1000), snappy())).unwrap();
    let list = Field::new("list", DataType::list(Field::new("element", DataType::String, true)), true);
    let map = Field::new("map", DataType::map(long("key"), long("value")), true);
    let flag = Field::new("flag", DataType::Boolean, true);
    let wanted = Schema::new([long("x"), record("record", [long("y").with_nullable(false), list]), map, flag]);
    let scan = Scan::builder().add(&file, Split::All).schema(&wanted, Match::Name).batch_bytes(5000).build().unwrap();
    for stream in streams() {
        let batches = read_batches(&stream, &scan).unwrap();
        assert!(batches.len() >= 4 && batches.iter().map(RecordBatch::num_rows).sum::<usize>() == 1000);
        for column in batches.iter().flat_map(RecordBatch::columns) {
            column.to_data().validate_full().unwrap();
            assert_eq!(column.null_count(), column.len());
        }
    }
}

#[test]
fn a_scan_of_no_columns_counts_rows_and_reads_nothing() {
    let file = one_row(&[("a", None, 1)]);
    let scan = Scan::builder().add(&file, Split::All).add(&file, Split::All).columns([""; 0]).build().unwrap();
    for stream in streams() {
        let mut reader = stream.read(&scan);
        let batch = reader.next_batch().unwrap().unwrap();
        assert_eq!((batch.rows(), batch.columns().len(), reader.metrics().bytes_read), (2, 0, 0));
        assert!(reader.next_batch().unwrap().is_none());
    }
}

fn records<const FIELDS: usize>(fields: [(&str, ArrayRef); FIELDS], valid: &[bool]) -> ArrayRef {
    let field = |(name, column): &(&str, ArrayRef)| arrow_schema::Field::new(*name, column.data_type().clone(), true);
    let (names, columns) = (fields.iter().map(field).collect(), fields.map(|(_, column)| column).into());
    Arc::new(StructArray::try_new_with_length(names, columns, Some(valid.into()), valid.len()).unwrap())
}

/// Four rows over five elements. The third row is null.
fn lists(elements: ArrayRef) -> ArrayRef {
    let element = arrow_schema::Field::new("element", elements.data_type().clone(), true);
    let (offsets, valid) = (OffsetBuffer::from_lengths([2, 0, 0, 3]), vec![true, true, false, true]);
    Arc::new(ListArray::new(element.into(), offsets, elements, Some(valid.into())))
}

fn maps(values: ArrayRef) -> ArrayRef {
    let keys = arrow_schema::Field::new("key", arrow_schema::DataType::Utf8, false);
    let fields = vec![keys, arrow_schema::Field::new("value", values.data_type().clone(), true)];
    let entries = StructArray::new(fields.into(), vec![notes(), values], None);
    let entry = arrow_schema::Field::new("key_value", entries.data_type().clone(), false);
    Arc::new(MapArray::new(entry.into(), OffsetBuffer::from_lengths([1, 4, 0, 0]), entries, None, false))
}

const ITEMS: [bool; 5] = [true, false, true, true, true];

fn notes() -> ArrayRef {
    Arc::new(StringArray::from_iter_values(["a", "b", "c", "d", "e"]))
}

fn prices() -> ArrayRef {
    Arc::new(Int32Array::from(vec![Some(5), None, None, Some(300), Some(7)]))
}

/// Two row groups of a list of items, a map of items, and a column whose name looks like a path.
fn nested_file() -> ParquetFile {
    let items = || records([("note", notes()), ("price", prices())], &ITEMS);
    let dotted = Arc::new(Int32Array::from(vec![1, 2, 3, 4]));
    let table =
        RecordBatch::try_from_iter([("items", lists(items())), ("stock", maps(items())), ("items.note", dotted)]);
    host_file(&write(&table.unwrap(), snappy().set_max_row_group_row_count(Some(2)))).unwrap()
}

fn list_of(fields: impl IntoIterator<Item = Field>) -> Field {
    Field::new("ITEMS", DataType::list(record("element", fields)), true)
}

#[test]
fn fields_match_widen_and_go_missing_at_every_depth() {
    let (file, nulls) = (nested_file(), || Arc::new(Int64Array::new_null(5)) as ArrayRef);
    let wide = || Arc::new(Int64Array::from(vec![Some(5), None, None, Some(300), Some(7)])) as ArrayRef;
    let (key, note) = (Field::new("key", DataType::String, false), Field::new("note", DataType::String, true));
    let wanted = [
        list_of([long("PRICE"), long("tax"), note]),
        list_of([long("tax")]),
        Field::new("stock", DataType::map(key, record("value", [long("tax")])), true),
    ];
    let expected = RecordBatch::try_from_iter([
        ("ITEMS", lists(records([("PRICE", wide()), ("tax", nulls()), ("note", notes())], &ITEMS))),
        ("ITEMS", lists(records([("tax", nulls())], &ITEMS))),
        ("stock", maps(records([("tax", nulls())], &ITEMS))),
    ]);
    let scan = scan(&[&file], wanted, Match::NameIgnoringCase).unwrap();
    streams().for_each(|stream| assert_same(&read(&stream, &scan).unwrap(), expected.as_ref().unwrap(), ""));
}

#[test]
fn an_overflow_inside_a_list_names_its_row_group() {
    let scan = scan(&[&nested_file()], [list_of([Field::new("price", DataType::Int8, true)])], Match::NameIgnoringCase);
    for stream in streams() {
        let error = read(&stream, scan.as_ref().unwrap()).unwrap_err();
        assert_eq!(
            error.message(),
            "test.parquet: column \"ITEMS.element.price\", row group 1: a value does not fit int8"
        );
    }
}

#[test]
fn paths_choose_fields_and_only_their_bytes_are_read() {
    let file = nested_file();
    let choose = |paths: &[&str]| Scan::builder().add(&file, Split::All).columns(paths.to_vec()).build();
    let types =
        |paths| choose(paths).unwrap().schema().fields().iter().map(|f| f.data_type().to_string()).collect::<Vec<_>>();
    assert_eq!(types(&["items.note"]), ["int32"]);
    assert_eq!(types(&["items.price", "items.element.note"]), ["list<struct<price: int32, note: string>>"]);
    assert_eq!(types(&["items.price", "items"]), ["list<struct<note: string, price: int32>>"]);
    assert_eq!(types(&["stock.value.note"]), ["map<key: string, value: struct<note: string>>"]);
    assert_refused(choose(&["items.price.x"]), "no column \"items.price.x\"");

    let priced = || records([("price", prices())], &ITEMS);
    let expected = RecordBatch::try_from_iter([("stock", maps(priced())), ("items", lists(priced()))]).unwrap();
    for stream in streams() {
        assert_same(&read(&stream, &choose(&["stock.price", "items.price"]).unwrap()).unwrap(), &expected, "");
        let bytes = |path| {
            let mut reader = stream.read(&choose(&[path]).unwrap());
            reader.next_batch().unwrap();
            reader.metrics().bytes_read
        };
        assert_eq!(bytes("items.price") + bytes("items.element.note"), bytes("items"));
    }
}

#[test]
fn leaves_say_how_they_are_stored() {
    let file = nested_file();
    let leaf = &file.leaves()[1];
    assert_eq!((file.leaves().len(), leaf.path.join(".")), (6, "items.list.element.price".to_owned()));
    assert_eq!((leaf.physical_type, &leaf.data_type), (PhysicalType::Int32, &DataType::Int32));
}

#[test]
fn a_value_outside_its_narrow_type_is_read_whole_into_a_wider_one() {
    for annotation in ["uint_8", "uint_16", "int_8", "int_16"] {
        for dictionary in [false, true] {
            let declaration = format!("int32 x ({annotation})");
            let bytes = write_physical::<parquet::data_type::Int32Type>(&declaration, &[7, -1, 70_000], dictionary);
            let file = host_file(&bytes).unwrap();
            assert_rows(scan(&[&file], [long("x")], Match::Name), &[[Some(7)], [Some(-1)], [Some(70_000)]]);
        }
    }
}
