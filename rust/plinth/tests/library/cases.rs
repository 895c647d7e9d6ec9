//! What must hold for a reader of the hard cases: files that break other GPU libraries. They lie outside the
//! repository, in the folder that `PLINTH_TEST_CASES` names. `check.py read` compares their whole contents with
//! pyarrow's.

use std::ops::Range;
use std::path::PathBuf;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, Int64Type, TimestampMicrosecondType};
use arrow_array::{Array, RecordBatch};
use arrow_select::concat::concat_batches;
use plinth::{
    DataType, ErrorKind, Expr, Match, ParquetFile, Scan, ScanBuilder, Schema, Source, Split, Stream, TimeUnit,
};

use crate::large::assert_reads_past_2_gib;
use crate::support::*;

fn folder() -> Option<PathBuf> {
    std::env::var_os("PLINTH_TEST_CASES").map(PathBuf::from)
}

struct Case {
    stream: Stream,
    file: ParquetFile,
    /// As the CPU reads it in one batch.
    table: RecordBatch,
}

/// A file on each device under test, if the files are at hand.
fn case(name: &str) -> impl Iterator<Item = Case> + use<> {
    let file = folder().map(|folder| open(folder.join(format!("{name}.parquet"))));
    file.into_iter().flat_map(|file| {
        let table = read(&cpu(), &whole(&file)).unwrap();
        streams().map(move |stream| Case { stream, file: file.clone(), table: table.clone() })
    })
}

fn open(path: PathBuf) -> ParquetFile {
    ParquetFile::open(Source::path(path).unwrap()).unwrap()
}

impl Case {
    fn scan(&self) -> ScanBuilder {
        Scan::builder().add(&self.file, Split::All)
    }

    fn read(&self, scan: ScanBuilder) -> RecordBatch {
        let batches = read_batches(&self.stream, &scan.build().unwrap());
        concat_batches(&self.table.schema(), &batches.unwrap_or_else(|error| panic!("{error}"))).unwrap()
    }

    fn assert_gives(&self, scan: ScanBuilder, rows: Range<usize>) {
        let context = format!("{}, rows {rows:?} on {:?}", self.file.name(), self.stream);
        assert_same(&self.read(scan), &self.table.slice(rows.start, rows.len()), &context);
    }

    fn assert_range(&self, rows: Range<usize>) {
        self.assert_gives(Scan::builder().add(&self.file, Split::Rows(rows.start as u64..rows.end as u64)), rows);
    }

    fn assert_gives_all(&self, scan: ScanBuilder) {
        self.assert_gives(scan, 0..self.table.num_rows());
    }
}

#[test]
fn every_file_reads_whole_in_batches_and_from_its_middle() {
    let paths =
        folder().into_iter().flat_map(|folder| folder.read_dir().unwrap()).map(|entry| entry.unwrap().file_name());
    for name in paths.filter_map(|name| Some(name.to_str()?.strip_suffix(".parquet")?.to_owned())) {
        for case in (!name.contains("2gib")).then(|| case(&name)).into_iter().flatten() {
            let rows = case.table.num_rows();
            case.assert_gives_all(case.scan());
            case.assert_gives_all(case.scan().batch_bytes(case.table.get_array_memory_size() as u64 / 4));
            case.assert_range(rows / 3..rows / 2);
        }
    }
}

#[test]
fn page_bodies_read_wherever_the_file_lies() {
    for case in case("page_bodies_at_every_alignment") {
        let bytes = std::fs::read(case.file.name()).unwrap();
        for offset in thinned(0..16) {
            let file = ParquetFile::open(Source::device(buffer_at(&case.stream, offset, &bytes))).unwrap();
            case.assert_gives_all(Scan::builder().add(&file, Split::All));
        }
    }
}

#[test]
fn indices_of_no_bits_give_the_one_entry() {
    for case in case("dictionary_bit_width_0") {
        let table = case.read(case.scan());
        assert!(table["s"].as_string::<i32>().iter().flatten().all(|text| text == "only-one"));
        assert_eq!(table["n"].as_primitive::<Int64Type>().values(), &[-41; 3000]);
    }
}

#[test]
fn a_row_that_spans_pages_is_whole_at_the_edge_of_a_range_or_a_batch() {
    for case in case("list_row_spans_pages_v1") {
        assert_eq!(case.table["v"].as_list::<i32>().value_length(200), 4000);
        [200..201, 0..200, 0..201, 200..801, 201..801].into_iter().for_each(|rows| case.assert_range(rows));
        case.assert_gives(Scan::builder().add(&case.file, Split::Rows(198..203)).batch_bytes(1), 198..203);
        case.assert_gives(case.scan().filter("id = 200".parse::<Expr>().unwrap()), 200..201);
    }
}

#[test]
fn ranges_over_nulls_are_slices_with_no_stray_bytes() {
    for case in case("row_ranges_over_nulls") {
        for (skip, count) in [(0, 2), (249, 2), (613, 40), (999, 1002), (2999, 1), (3000, 0)] {
            case.assert_range(skip..skip + count);
            let scan = Scan::builder().add(&case.file, Split::Rows(skip as u64..(skip + count) as u64));
            let batch = case.stream.read(&scan.build().unwrap()).next_batch().unwrap();
            let bytes = batch.map_or(0, |batch| batch.column("s").unwrap().values().unwrap().len());
            let offsets = case.table["s"].as_string::<i32>().value_offsets();
            assert_eq!(bytes, (offsets[skip + count] - offsets[skip]) as u64);
        }
    }
}

#[test]
fn pages_of_nulls_with_no_value_bytes_are_nulls() {
    for case in case("v2_all_null_page_no_value_bytes") {
        let nulls: Vec<_> = case.read(case.scan()).columns().iter().map(|column| column.null_count()).collect();
        assert!(nulls[0] > 0 && nulls == [nulls[0]; 3], "{nulls:?}");
    }
}

#[test]
fn zstd_after_raw_levels_reads_under_a_memory_limit() {
    for case in case("v2_zstd_after_odd_level_lengths") {
        case.assert_gives_all(case.scan().working_bytes(1 << 20));
    }
}

#[test]
fn repetition_bytes_of_a_flat_column_are_stepped_over() {
    for case in case("v2_rle_booleans_with_nulls") {
        let table = case.read(case.scan());
        assert!(*table["usual"] == *table["with_rep_bytes"] && table["usual"].null_count() > 0);
    }
}

#[test]
fn a_repeated_group_of_one_field_keeps_its_struct() {
    for case in case("legacy_repeated_group_one_field") {
        let types: Vec<_> = case.file.schema().fields().iter().map(|field| field.data_type().to_string()).collect();
        assert_eq!(types, ["list<struct<minute: int32>>", "list<int64>", "list<int32>"]);
        let stops = read(&case.stream, &case.scan().columns(["stops.minute"]).build().unwrap()).unwrap();
        assert_same(&stops, &case.table.project(&[0]).unwrap(), "stops");
    }
}

#[test]
fn strings_under_a_null_struct_are_empty_in_dirty_memory() {
    for case in case("required_children_under_null_struct") {
        drop(case.stream.buffer_from(&vec![0xff; 1 << 20]).unwrap());
        let table = read(&case.stream, &case.scan().build().unwrap()).unwrap();
        let records = table["s"].as_struct();
        let (text, blob) = (records["text"].as_string::<i32>(), records["blob"].as_binary::<i32>());
        for row in [0, 31, 32, 1499].into_iter().chain(600..900) {
            assert_eq!((records.is_null(row), text.value_length(row), blob.value_length(row)), (true, 0, 0));
        }
    }
}

#[test]
fn int96_is_exact_as_microseconds_and_never_wraps_as_nanoseconds() {
    for case in case("int96_years_1_to_9999") {
        for field in case.file.schema().fields() {
            let table = case.read(case.scan());
            let stamps = table[field.name()].as_primitive::<TimestampMicrosecondType>();
            assert_eq!([stamps.value(0), stamps.value(23)], [-62_135_596_800_000_000, 253_402_300_799_999_999]);
            let fine = field.clone().with_type(DataType::Timestamp { unit: TimeUnit::Nanosecond, utc: false });
            let as_nanoseconds = |rows| {
                let scan = Scan::builder().add(&case.file, Split::Rows(rows));
                read(&case.stream, &scan.schema(&Schema::new([fine.clone()]), Match::Name).build().unwrap())
            };
            // From the end of 1677 to the start of 2262.
            assert_eq!(as_nanoseconds(7..17).unwrap().num_rows(), 10);
            assert_eq!(
                [0..25, 6..7, 17..18].map(|rows| kind_of(as_nanoseconds(rows))),
                [ErrorKind::InvalidArgument; 3]
            );
        }
    }
}

/// The rows that statistics cannot rule out.
fn pruned(case: &Case, condition: &str) -> RecordBatch {
    case.read(case.scan().prune(condition.parse::<Expr>().unwrap()))
}

#[test]
fn decimal_statistics_of_every_width_keep_their_sign() {
    for case in case("decimal_fixed_widths_1_to_16") {
        for (leaf, field) in case.file.schema().fields().iter().enumerate() {
            assert_same(&pruned(&case, &format!("{} < 0", field.name())), &case.table.slice(0, 40), field.name());
            let least = case.table.column(leaf).as_primitive::<Decimal128Type>().value_as_string(0);
            assert_eq!(case.file.column_chunk(0, leaf).unwrap().min.to_string(), least);
        }
    }
}

#[test]
fn a_row_group_whose_statistics_hide_a_nan_is_not_pruned() {
    for case in case("float_nan_statistics") {
        for name in ["f32", "f64"] {
            assert_same(&pruned(&case, &format!("{name} <> 6")).slice(0, 8), &case.table.slice(0, 8), name);
        }
        let table = case.read(case.scan());
        let doubles = table["f64"].as_primitive::<Float64Type>();
        assert!(doubles.value(4).is_nan() && doubles.value(12).to_bits() == (-0.0f64).to_bits());
    }
}

#[test]
fn a_tiny_file_expands_past_2_gib() {
    let Some(folder) = folder() else { return };
    let file = open(folder.join("strings_expand_past_2gib.parquet"));
    large_streams().for_each(|stream| assert_reads_past_2_gib(&stream, &file));
}
