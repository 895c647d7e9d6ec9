//! What a scan's condition skips, by each kind of evidence, and what that costs.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::*;
use parking_lot::Mutex;
use parquet::basic::Compression;
use parquet::data_type::{FixedLenByteArray, FixedLenByteArrayType};
use parquet::file::properties::{EnabledStatistics, WriterPropertiesBuilder};
use plinth::{Decimal, ErrorKind, Evidence, Expr, ParquetFile, ReadMetrics, Scalar, Scan, ScanBuilder, Split, Stream};

use crate::files::{one_column, snappy, text, write, write_physical};
use crate::support::*;

const ROWS: i64 = 4000;

/// `id` ascends. `even` and `city` have the same bounds everywhere, but row 2500 alone has 1001 and Lima.
fn table() -> RecordBatch {
    let even = (0..ROWS).map(|row| if row == 2500 { 1001 } else { (row * 37 % 1000 * 2) as i32 });
    let city = (0..ROWS).map(|row| if row == 2500 { "Lima" } else { ["Accra", "Oslo", "Zürich"][row as usize % 3] });
    let note = (0..ROWS as u64).map(|row| (row % 9 != 0).then(|| format!("{row} {}", text(row, 4))));
    let scores = (0..ROWS as i32).map(|row| (row % 7 != 0).then(|| (0..row % 4).map(move |at| Some(row + at))));
    let columns: [(_, ArrayRef); _] = [
        ("id", Arc::new(Int64Array::from_iter_values(0..ROWS))),
        ("even", Arc::new(Int32Array::from_iter_values(even))),
        ("city", Arc::new(StringArray::from_iter_values(city))),
        ("note", Arc::new(StringArray::from_iter(note))),
        ("scores", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(scores))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

/// Row groups of 1,000 rows in pages of 100. Only `city` has a dictionary.
fn layout() -> WriterPropertiesBuilder {
    let pages = snappy().set_write_batch_size(100).set_data_page_row_count_limit(100);
    let plain = pages.set_max_row_group_row_count(Some(1000)).set_dictionary_enabled(false);
    plain.set_column_dictionary_enabled("city".into(), true)
}

fn without_page_statistics() -> WriterPropertiesBuilder {
    layout().set_statistics_enabled(EnabledStatistics::Chunk)
}

fn expr(text: &str) -> Expr {
    text.parse().unwrap()
}

fn scan_of(file: &ParquetFile) -> ScanBuilder {
    Scan::builder().add(file, Split::All)
}

/// The batches of a scan, and what it took to read them.
fn run(stream: &Stream, scan: ScanBuilder) -> (Vec<RecordBatch>, ReadMetrics) {
    let mut reader = stream.read(&scan.build().unwrap());
    let batches = batches_of(&mut reader).map(|batch| to_host(stream, &batch).unwrap());
    (batches.collect(), reader.metrics())
}

fn ids(batches: &[RecordBatch]) -> Vec<i64> {
    batches.iter().flat_map(|batch| batch["id"].as_primitive::<Int64Type>().values().to_vec()).collect()
}

/// The row groups skipped by statistics, Bloom filters and dictionaries, and the rows skipped by the page index.
fn skipped(metrics: ReadMetrics) -> [u64; 4] {
    let by_group = [metrics.row_groups_skipped_by_statistics, metrics.row_groups_skipped_by_bloom_filter];
    [by_group[0], by_group[1], metrics.row_groups_skipped_by_dictionary, metrics.rows_skipped_by_page_index]
}

/// A file, and the count of the calls to its source since it was opened.
fn watched(bytes: Vec<u8>) -> (ParquetFile, Arc<Mutex<u32>>) {
    let calls = Arc::new(Mutex::new(0));
    let counted = calls.clone();
    let file = custom_file(bytes, move |_| {
        *counted.lock() += 1;
        Ok(())
    });
    *calls.lock() = 0;
    (file, calls)
}

#[test]
fn each_kind_of_evidence_skips_what_it_can() {
    let file = host_file(&write(&table(), layout().set_column_bloom_filter_enabled("even".into(), true))).unwrap();
    for stream in streams() {
        for (condition, causes, rows) in [
            ("id between 1950 and 2049", [2, 0, 0, 1800], 1900..2100),
            ("even = 1001", [0, 3, 0, 0], 2000..3000),
            ("even in (1001L, 1003) or id < 0", [0, 3, 0, 0], 2000..3000),
            ("city = 'Lima'", [0, 0, 3, 0], 2000..3000),
            ("startswith(city, 'L') and id >= 1000", [1, 0, 2, 0], 2000..3000),
            ("city is null or id > 9000", [4, 0, 0, 0], 0..0),
        ] {
            let (batches, metrics) = run(&stream, scan_of(&file).columns(["id", "note"]).prune(expr(condition)));
            assert_eq!((skipped(metrics), ids(&batches)), (causes, rows.collect()), "{condition}");
        }
    }
}

#[test]
fn evidence_is_read_only_where_it_could_help_and_for_all_row_groups_at_once() {
    let calls_for = |options: WriterPropertiesBuilder, condition| {
        let (file, calls) = watched(write(&table(), options.set_bloom_filter_enabled(true)));
        let (_, metrics) = run(&cpu(), scan_of(&file).columns([""; 0]).prune(expr(condition)));
        (*calls.lock(), metrics.rows)
    };
    assert_eq!(calls_for(layout(), "id >= 0 and city is not null"), (0, 4000));
    assert_eq!(calls_for(layout(), "even = 1001 or id >= 0"), (0, 4000));
    assert_eq!(calls_for(without_page_statistics(), "city > 'M' and even between 5 and 9"), (0, 4000));
    assert_eq!(calls_for(without_page_statistics(), "even = 1001 or note < city"), (0, 4000));
    // Bloom filters take a call for their headers and one for their blocks, and the page index one for each half.
    assert_eq!(calls_for(without_page_statistics(), "even = 1001"), (2, 1000));
    assert_eq!(calls_for(layout(), "even > 1996").0, 2);
}

#[test]
fn the_payload_is_fetched_only_around_the_rows_that_pass() {
    let table = table();
    let files = [(); 2].map(|()| host_file(&write(&table, without_page_statistics())).unwrap());
    let scan = || scan_of(&files[0]).add(&files[1], Split::All).columns(["scores", "id", "note"]);
    // The product hides the constants from the bounds.
    let (condition, rows) = (expr("even * 1L in (1001, 74)"), [1, 1001, 2001, 2500, 3001].repeat(2));
    let expected = arrow_select::take::take_record_batch(&table.project(&[4, 0, 3]).unwrap(), &UInt32Array::from(rows));
    for stream in streams() {
        let (_, whole) = run(&stream, scan());
        let (batches, metrics) = run(&stream, scan().filter(condition.clone()));
        assert_same(&batches[0], expected.as_ref().unwrap(), "two files in a batch");
        assert_eq!((metrics.rows, metrics.rows_filtered_out), (10, 7990));
        assert!(metrics.rows_skipped_in_second_step >= 8000 - 10 * 32, "{metrics:?}");
        assert!(metrics.bytes_read < whole.bytes_read / 2, "{metrics:?} against {whole:?}");
        assert_eq!(live_bytes(&stream), 0);
    }
}

#[test]
fn a_filter_that_most_rows_pass_reads_each_byte_once() {
    let file = host_file(&write(&table(), without_page_statistics())).unwrap();
    for stream in streams() {
        let (_, whole) = run(&stream, scan_of(&file));
        let (_, most) = run(&stream, scan_of(&file).filter(expr("even > 0")));
        assert_eq!((most.rows, most.bytes_read, most.rows_skipped_in_second_step), (3996, whole.bytes_read, 0));
        for condition in ["even >= 0", "true"] {
            let (_, all) = run(&stream, scan_of(&file).filter(expr(condition)));
            assert_eq!((all.rows, all.bytes_read), (4000, whole.bytes_read));
        }
    }
}

#[test]
fn a_narrow_range_leaves_gaps_and_a_wide_one_does_not() {
    let rows = 600_000;
    // Every page has both ends of the keys, and row 333,333 alone has 500,001.
    let keys = (0..rows).map(|row| if row == 333_333 { 500_001 } else { row % 1000 * 1000 });
    let columns = [("key", Int64Array::from_iter_values(keys)), ("id", Int64Array::from_iter_values(0..rows))];
    let table = RecordBatch::try_from_iter(columns.map(|(name, column)| (name, Arc::new(column) as ArrayRef))).unwrap();
    let options = snappy().set_compression(Compression::UNCOMPRESSED).set_column_dictionary_enabled("id".into(), false);
    let file = host_file(&write(&table, options)).unwrap();
    let between = |high| run(&cpu(), scan_of(&file).filter(expr(&format!("key > 500000 and key < {high}"))));
    let (narrow, metrics) = between(500_002);
    assert_eq!((ids(&narrow), metrics.rows_skipped_in_second_step), (vec![333_333], rows as u64 - 32));
    assert_eq!(between(520_000).1.rows_skipped_in_second_step, 0);
}

#[test]
fn empty_batches_are_not_given_and_conditions_add_up() {
    let file = host_file(&write(&table(), layout().set_statistics_enabled(EnabledStatistics::None))).unwrap();
    for stream in streams() {
        let scan = scan_of(&file)
            .columns(["id", "note"])
            .batch_bytes(60_000)
            .filter(expr("id > 3000"))
            .filter(expr("even = 74"));
        let (batches, metrics) = run(&stream, scan);
        assert_eq!((batches.len(), ids(&batches), metrics.rows_filtered_out), (1, vec![3001], 3999));
        let (counts, _) = run(&stream, scan_of(&file).columns([""; 0]).filter(expr("even < 10")));
        assert_eq!(counts.iter().map(RecordBatch::num_rows).collect::<Vec<_>>(), [20]);
    }
}

#[test]
fn a_bad_condition_fails_the_build_and_an_overflow_the_read() {
    let file = host_file(&write(&table(), layout())).unwrap();
    for condition in ["id + 1", "nothing = 1", "city < 5"] {
        assert_eq!(kind_of(scan_of(&file).filter(expr(condition)).build()), ErrorKind::InvalidArgument);
        assert_eq!(kind_of(scan_of(&file).prune(expr(condition)).build()), ErrorKind::InvalidArgument);
    }
    for stream in streams() {
        let scan = |text| scan_of(&file).columns(["id"]).filter(expr(text));
        let error = read(&stream, &scan("even * 2000000 > 0 and id < 0").build().unwrap()).unwrap_err();
        assert!(
            error.message().starts_with("test.parquet: filtering") && error.message().contains("overflow"),
            "{error}"
        );
        assert_eq!(skipped(run(&stream, scan("id < 0 and even * 2000000 > 0")).1), [4, 0, 0, 0]);
    }
}

#[test]
fn damaged_evidence_skips_nothing() {
    let options = layout().set_column_bloom_filter_enabled("even".into(), true);
    let mut bytes = write(&table(), options);
    let reader = parquet::file::metadata::ParquetMetaDataReader::new();
    let footer = reader.parse_and_finish(&bytes::Bytes::from(bytes.clone())).unwrap();
    for group in footer.row_groups() {
        let [id, even, city, ..] = group.columns() else { unreachable!() };
        for start in [id.column_index_offset(), even.bloom_filter_offset(), city.dictionary_page_offset()] {
            bytes[start.unwrap() as usize..][..8].fill(0xff);
        }
    }
    let scan =
        scan_of(&host_file(&bytes).unwrap()).columns(["note"]).prune(expr("id <> 5 and even = 1001 and city = 'Lima'"));
    streams().for_each(|stream| assert_eq!(run(&stream, scan.clone()).1.rows, 4000));
}

/// The ids 1000 to 1099, in a file whose footer and page index both say that the id `bound` is `stated`.
fn with_false_bound(bound: i64, stated: i64) -> ParquetFile {
    let ids = Arc::new(Int64Array::from_iter_values(1000..1100)) as ArrayRef;
    let options = layout().set_compression(Compression::UNCOMPRESSED);
    let mut bytes = write(&RecordBatch::try_from_iter([("id", ids)]).unwrap(), options);
    let with_length = |value: i64| [[8].as_slice(), &value.to_le_bytes()].concat();
    while let Some(at) = bytes.windows(9).position(|found| found == with_length(bound)) {
        bytes[at..at + 9].copy_from_slice(&with_length(stated));
    }
    host_file(&bytes).unwrap()
}

#[test]
fn false_statistics_admit_no_row() {
    let file = with_false_bound(1000, 1050);
    assert_eq!(file.column_chunk(0, 0).unwrap().min, Scalar::Integer(1050));
    for stream in streams() {
        let scan = scan_of(&file).filter(expr("id >= 1040"));
        assert_eq!(ids(&run(&stream, scan.clone()).0), Vec::from_iter(1040..1100));
        assert_eq!(run(&stream, scan.columns([""; 0])).1.rows, 60);
    }
}

#[test]
fn false_evidence_can_be_ignored() {
    let scan = scan_of(&with_false_bound(1099, 1010)).filter(expr("id = 1070"));
    let without_statistics = scan.clone().ignore(Evidence::Statistics);
    assert_eq!(skipped(run(&cpu(), scan).1), [1, 0, 0, 0]);
    assert_eq!(ids(&run(&cpu(), without_statistics.ignore(Evidence::PageIndex)).0), [1070]);
}

#[test]
fn ignoring_one_kind_of_evidence_leaves_the_others() {
    let file = host_file(&write(&table(), layout().set_column_bloom_filter_enabled("city".into(), true))).unwrap();
    let kinds = [Evidence::Statistics, Evidence::BloomFilters, Evidence::Dictionaries, Evidence::PageIndex];
    let causes = [[2, 1, 0, 900], [0, 3, 0, 900], [0, 0, 3, 900], [0, 0, 0, 3800], [0; 4]];
    for (count, causes) in causes.into_iter().enumerate() {
        let scan =
            scan_of(&file).filter(expr("city = 'Lima' and id between 1500 and 2599 and (id < 1600 or id >= 2500)"));
        let (batches, metrics) = run(&cpu(), kinds[..count].iter().copied().fold(scan, ScanBuilder::ignore));
        assert_eq!((skipped(metrics), ids(&batches)), (causes, vec![2500]), "without {:?}", &kinds[..count]);
    }
}

#[test]
fn a_bloom_filter_whose_header_has_another_size_skips_nothing() {
    let options = layout().set_column_bloom_filter_enabled("even".into(), true);
    let mut bytes = write(&table(), options);
    let reader = parquet::file::metadata::ParquetMetaDataReader::new();
    let footer = reader.parse_and_finish(&bytes::Bytes::from(bytes.clone())).unwrap();
    for group in footer.row_groups() {
        // The size is a varint of two bytes, after its field's one.
        let size = &mut bytes[group.column(1).bloom_filter_offset().unwrap() as usize + 1..][..2];
        assert!(size[0] == 0x80 && size[1] < 0x40);
        size[1] *= 2;
    }
    let file = host_file(&bytes).unwrap();
    for even in (0..40).step_by(2) {
        assert_eq!(run(&cpu(), scan_of(&file).filter(expr(&format!("even = {even}")))).1.rows, 4);
    }
}

#[test]
fn decimal_bounds_of_every_width_keep_their_sign() {
    for (width, precision) in (1..=16).zip([2, 4, 6, 9, 11, 14, 16, 18, 21, 23, 26, 28, 31, 33, 35, 38]) {
        let most = 10i128.pow(precision) - 1;
        let file_of = |values: [i128; 2]| {
            let stored = values.map(|value| FixedLenByteArray::from(value.to_be_bytes()[16 - width..].to_vec()));
            let declaration = format!("fixed_len_byte_array({width}) x (decimal({precision}, 0))");
            host_file(&write_physical::<FixedLenByteArrayType>(&declaration, &stored, false)).unwrap()
        };
        let files = [[-most, -1], [-1, 1], [0, most]].map(file_of);
        assert_eq!(files[0].column_chunk(0, 0).unwrap().min, Scalar::Decimal(Decimal::new(-most, 0)));
        let kept = files.map(|file| run(&cpu(), scan_of(&file).prune(expr("x < 0"))).1.rows);
        assert_eq!(kept, [2, 2, 0], "width {width}");
    }
}

#[test]
fn a_nan_that_bounds_leave_out_is_not_pruned() {
    let values = Float64Array::from(vec![f64::NAN, 6.0, 6.0, 6.0, 6.0, 6.0, 6.0, 6.0]);
    let file = host_file(&write(&one_column(values), snappy().set_max_row_group_row_count(Some(4)))).unwrap();
    let chunk = file.column_chunk(0, 0).unwrap();
    assert_eq!((chunk.min, chunk.max, chunk.nan_count), (Scalar::Float(6.0), Scalar::Float(6.0), Some(1)));
    for (condition, causes) in [("column <> 6", 1), ("column > 6", 1), ("column = double 'nan'", 1), ("column < 6", 2)]
    {
        let (_, metrics) = run(&cpu(), scan_of(&file).filter(expr(condition)));
        assert_eq!((metrics.row_groups_skipped_by_statistics, metrics.rows), (causes, 2 - causes), "{condition}");
    }
}

#[test]
fn pages_may_be_left_out_between_rows_that_are_close_together() {
    let file = host_file(&write(&table(), layout().set_write_batch_size(7).set_data_page_row_count_limit(7))).unwrap();
    for stream in streams() {
        assert_eq!(ids(&run(&stream, scan_of(&file).filter(expr("id in (0, 33, 34)"))).0), [0, 33, 34]);
    }
}

#[test]
fn floats_whose_nans_are_not_counted_may_hold_one() {
    let file = host_file(include_bytes!("../../../../tests/data/orders.parquet")).unwrap();
    let weights = file.column_chunk(0, 3).unwrap();
    assert_eq!((weights.max, weights.nan_count), (Scalar::Float(49.5), None));
    for (condition, row_groups) in
        [("weight > 1000", 0), ("not weight < 1000", 0), ("weight = 1000", 3), ("weight < 50", 2)]
    {
        let (_, metrics) = run(&cpu(), scan_of(&file).prune(expr(condition)));
        assert_eq!(metrics.row_groups_skipped_by_statistics, row_groups, "{condition}");
    }
}

#[test]
fn deleted_rows_are_left_out_wherever_batches_and_pages_are_cut() {
    let file = host_file(&write(&table(), layout())).unwrap();
    let is_deleted = |row: i64| row < 3200 && (row % 7 == 3 || (990..2010).contains(&row));
    let deleted = arrow_buffer::BooleanBuffer::from_iter((0..3200).map(is_deleted));
    let conditions = [
        (None, (|_| true) as fn(i64) -> bool),
        (Some("id >= 0"), |_| true),
        (Some("id >= 2345 and id < 2700"), |row| (2345..2700).contains(&row)),
        (Some("if(id = 10, 9223372036854775807, 0) + id < 100"), |row| row < 100),
    ];
    for (stream, (condition, passes)) in streams().flat_map(|stream| conditions.map(|it| (stream.clone(), it))) {
        let scan = Scan::builder().add_without(&file, Split::Rows(5..4000), deleted.values());
        let scan = condition.map(expr).into_iter().fold(scan.add(&file, Split::Rows(0..5)), ScanBuilder::filter);
        let wanted = Vec::from_iter((5..ROWS).filter(|&row| !is_deleted(row)).chain(0..5).filter(|&row| passes(row)));
        assert_eq!(ids(&run(&stream, scan.clone().batch_bytes(30_000)).0), wanted, "{condition:?}");
        let (_, counted) = run(&stream, scan.columns([""; 0]));
        assert_eq!(counted.rows, wanted.len() as u64, "{condition:?}");
    }
}

#[test]
fn a_remote_scan_asks_for_just_the_reads_that_it_planned() {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let file = custom_file(write(&table(), layout()), move |requests| {
        log.lock().extend(requests.iter().flat_map(|it| it.offset()..it.offset() + it.buffer().len()));
        Ok(())
    });
    for stream in streams() {
        let scan = scan_of(&file).columns(["id", "note"]).filter(expr("id >= 1750 and even = 1001")).remote(true);
        let mut reader = stream.read(&scan.build().unwrap());
        let planned = Vec::from_iter(reader.planned_reads().unwrap().into_iter().flat_map(|(_, bytes)| bytes));
        asked.lock().clear();
        assert_eq!(batches_of(&mut reader).map(|batch| batch.rows()).sum::<u64>(), 1);
        asked.lock().sort();
        assert!(*asked.lock() == planned);
    }
}
