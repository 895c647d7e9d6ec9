//! Reads, writes, codec calls and group-bys that give the right answer wherever memory runs out.

use std::fs::{self, File};
use std::iter::from_fn;
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, Int64Array, ListArray, RecordBatch, StringArray, UInt32Array};
use arrow_select::concat::concat_batches;
use arrow_select::take::take_record_batch;
use parquet::basic::{Compression, Encoding};
use plinth::{
    Batch, Codec, GroupBy, ParquetFile, Reduction, Scan, ScanBuilder, Sink, Source, Split, Stream, WriteOptions, col,
};

use crate::files::{snappy, write};
use crate::shortage::{Trial, sweep};
use crate::support::*;

const ROWS: i32 = 60;

/// Three row groups of two pages, with numbers, strings and lists in different codecs and encodings.
pub fn file_bytes() -> Vec<u8> {
    let ids: Int64Array = (0..ROWS.into()).collect();
    let names: StringArray = (0..ROWS).map(|row| (row % 5 != 0).then(|| format!("name {}", row % 7))).collect();
    let list = |row| (row % 4 != 0).then(|| (0..row % 3).map(move |item| Some(row + item)));
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>((0..ROWS).map(list));
    let columns: [(_, ArrayRef); _] = [("id", Arc::new(ids)), ("name", Arc::new(names)), ("list", Arc::new(lists))];
    let table = RecordBatch::try_from_iter(columns).unwrap();
    let options = snappy()
        .set_coerce_types(true)
        .set_column_compression("name".into(), Compression::ZSTD(Default::default()))
        .set_column_dictionary_enabled("id".into(), false)
        .set_column_encoding("id".into(), Encoding::DELTA_BINARY_PACKED)
        .set_max_row_group_row_count(Some(20))
        .set_write_batch_size(10)
        .set_data_page_row_count_limit(10);
    write(&table, options)
}

fn scan_of(file: &ParquetFile) -> ScanBuilder {
    Scan::builder().add(file, Split::All)
}

fn scan() -> ScanBuilder {
    scan_of(&host_file(&file_bytes()).unwrap())
}

fn load_columns(stream: &Stream, columns: &[&str]) -> Batch {
    first_batch(stream, &scan().columns(columns.iter().copied()).build().unwrap())
}

/// The job of reading a scan, which takes at least this many batches.
fn reading(scan: ScanBuilder, least_batches: usize) -> impl Fn(&Trial) {
    let scan = scan.build().unwrap();
    let wanted = read(&cpu(), &scan).unwrap();
    move |trial| {
        let mut reader = trial.stream.read(&scan);
        let batches: Vec<_> = from_fn(|| trial.call(|| reader.next_batch())).collect();
        trial.end_shortage();
        assert!(batches.len() >= least_batches);
        assert_eq!(reader.metrics().rows, wanted.num_rows() as u64);
        let found: Vec<_> = batches.iter().map(|batch| to_host(&trial.stream, batch).unwrap()).collect();
        assert_same(&concat_batches(&wanted.schema(), &found).unwrap(), &wanted, "the read");
    }
}

#[test]
fn a_flat_read() {
    sweep(|_| reading(scan().columns(["id", "name"]).check_crcs(true), 1));
}

#[test]
fn a_nested_read() {
    sweep(|_| reading(scan().columns(["list"]), 1));
}

#[test]
fn a_filtered_read() {
    sweep(|_| reading(scan().filter("id > 24 and id < 47 and id != 30".parse().unwrap()), 1));
}

#[test]
fn a_read_in_several_batches() {
    sweep(|_| reading(scan().columns(["id"]).batch_bytes(200), 3));
}

#[test]
fn a_read_of_the_callers_source() {
    sweep(|_| reading(scan_of(&custom_file(file_bytes(), |_| Ok(()))).columns(["name"]), 1));
}

#[test]
fn a_read_of_some_rows_from_the_device() {
    sweep(|stream| {
        let file = ParquetFile::open(Source::device(stream.buffer_from(&file_bytes()).unwrap())).unwrap();
        reading(Scan::builder().add(&file, Split::Rows(13..18)).columns(["list"]), 1)
    });
}

/// The job of writing these columns in two calls, of which the first is only gathered.
fn writing(stream: &Stream, columns: &[&str], options: WriteOptions, to_path: bool) -> impl Fn(&Trial) + use<> {
    let batch = load_columns(stream, columns);
    let wanted = to_host(stream, &batch).unwrap();
    move |trial| {
        let file = tempfile::NamedTempFile::new().unwrap();
        let sink = if to_path { Sink::path(&file) } else { Sink::custom("caller", File::create(&file).unwrap()) };
        let mut writer = trial.stream.write(sink, batch.schema(), &options).unwrap();
        for rows in [0..10, 10..batch.rows()] {
            trial.call(|| writer.write(&batch.slice(rows.clone())?));
        }
        let size = trial.call(|| writer.commit());
        trial.end_shortage();
        let bytes = fs::read(&file).unwrap();
        assert_eq!(bytes.len() as u64, size);
        assert_same(&read(&cpu(), &whole(&host_file(&bytes).unwrap())).unwrap(), &wanted, "the file");
    }
}

#[test]
fn a_write_of_strings_and_lists() {
    sweep(|stream| writing(stream, &["name", "list"], WriteOptions::default(), true));
}

/// One call ends two row groups, so it may fail when the first has gone out. Only a path can take that back.
#[test]
fn a_write_of_several_row_groups_to_either_sink() {
    let options = WriteOptions::default().codec(None).encoding(plinth::Encoding::DeltaBinaryPacked).row_group_rows(25);
    for to_path in [true, false] {
        sweep(|stream| writing(stream, &["id"], options.clone(), to_path));
    }
}

/// The job of compressing two chunks, asking for their sizes where they state them, and decompressing them.
fn coding(stream: &Stream, codec: Codec) -> impl Fn(&Trial) + use<> {
    let plain = [b"to be or not to be, ".repeat(20), (0..200).collect()];
    let inputs = plain.each_ref().map(|bytes| stream.buffer_from(bytes).unwrap());
    let sizes = inputs.each_ref().map(|input| input.len());
    move |trial| {
        let stream = &trial.stream;
        let inputs = trial.call(|| stream.chunks(inputs.clone()));
        let room = trial.call(|| stream.allocate_chunks(sizes.map(|size| codec.compress_bound(size).unwrap())));
        let compressing = trial.call(|| stream.compress(codec, &inputs, &room));
        let written = trial.call(|| compressing.wait()).check().unwrap();
        let packed = trial.call(|| stream.trim(&room, written.sizes()));
        if ![Codec::Lz4, Codec::Deflate].contains(&codec) {
            let measuring = trial.call(|| stream.plain_sizes(codec, &packed));
            assert_eq!(trial.call(|| measuring.wait()).sizes(), sizes);
        }
        let restored = trial.call(|| stream.allocate_chunks(sizes));
        let decompressing = trial.call(|| stream.decompress(codec, &packed, &restored));
        assert_eq!(trial.call(|| decompressing.wait()).check().unwrap().sizes(), sizes);
        trial.end_shortage();
        assert!(restored.buffers().iter().map(|chunk| stream.to_vec(chunk).unwrap()).eq(plain.clone()));
    }
}

#[test]
fn every_codec_both_ways() {
    for codec in ["snappy", "lz4", "deflate", "gzip", "zstd", "cascaded"] {
        sweep(|stream| coding(stream, codec.parse().unwrap()));
    }
}

pub fn query() -> GroupBy {
    GroupBy::new()
        .filter("id != 7".parse().unwrap())
        .key("name", col("name"))
        .aggregate("first", Reduction::Min, col("id"))
        .aggregate("sum", Reduction::Sum, "id + 1".parse().unwrap())
        .aggregate("greatest", Reduction::Max, col("name"))
}

/// Groups on the host, in the order of their first rows.
fn in_order(stream: &Stream, groups: &Batch) -> RecordBatch {
    let groups = to_host(stream, groups).unwrap();
    let firsts: &Int64Array = arrow_array::cast::as_primitive_array(&groups["first"]);
    let mut order: Vec<u32> = (0..groups.num_rows() as u32).collect();
    order.sort_by_key(|&row| firsts.value(row as usize));
    take_record_batch(&groups, &UInt32Array::from(order)).unwrap()
}

/// The job of grouping two batches, of which the second has both known keys and new ones.
fn grouping(stream: &Stream) -> impl Fn(&Trial) + use<> {
    let ids_and_names = |stream| load_columns(stream, &["id", "name"]);
    let (cpu, batch) = (&cpu(), ids_and_names(stream));
    let mut oracle = cpu.group_by(&query(), batch.schema()).unwrap();
    oracle.add(&ids_and_names(cpu)).unwrap();
    let wanted = in_order(cpu, &oracle.result().unwrap());
    move |trial| {
        let mut groups = trial.call(|| trial.stream.group_by(&query(), batch.schema()));
        for rows in [0..4, 4..batch.rows()] {
            trial.call(|| groups.add(&batch.slice(rows.clone())?));
        }
        let found = trial.call(|| groups.result());
        trial.end_shortage();
        assert_same(&in_order(&trial.stream, &found), &wanted, "the groups");
    }
}

#[test]
fn a_group_by() {
    sweep(grouping);
}
