//! Four reads of the kinds in which sanitizers have found faults in other GPU readers.

use std::sync::Arc;

use arrow_array::builder::{Int32Builder, ListBuilder, StringBuilder};
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_select::concat::concat_batches;
use parquet::file::properties::WriterPropertiesBuilder;
use plinth::{Expr, ParquetFile, Scan, ScanBuilder, Source, Split};
use rand::prelude::*;

use crate::files::{every_type, small_table, snappy, text, write};
use crate::support::*;

fn pages_of(rows: usize) -> WriterPropertiesBuilder {
    snappy().set_write_batch_size(rows).set_data_page_row_count_limit(rows)
}

/// Reads one row group in several batches, which start in mid-page.
fn assert_reads_in_chunks(table: &RecordBatch, options: WriterPropertiesBuilder, batch_bytes: u64) {
    let file = host_file(&write(table, options)).unwrap();
    let scan = Scan::builder().add(&file, Split::All).batch_bytes(batch_bytes).working_bytes(8 * batch_bytes);
    for stream in streams() {
        let batches = read_batches(&stream, &scan.build().unwrap()).unwrap();
        assert!(file.row_groups().len() == 1 && batches.len() >= 3);
        assert_same(&concat_batches(&batches[0].schema(), &batches).unwrap(), table, "chunks");
    }
}

#[test]
fn a_chunked_read_of_plain_data() {
    let table = every_type(&mut StdRng::seed_from_u64(3), 3000);
    assert_reads_in_chunks(&table, pages_of(700).set_dictionary_enabled(false), 200_000);
}

#[test]
fn a_chunked_read_of_nested_large_strings() {
    let mut lists = ListBuilder::new(ListBuilder::new(StringBuilder::new()));
    for row in 0..60 {
        let string =
            |index: u64| (index != 1).then(|| text(row + index, [12_000, 0, 1, 900][(row + index) as usize % 4]));
        lists.append_option(
            (row % 7 != 2).then(|| (0..row % 3).map(|list| (list + row != 5).then(|| (0..3).map(string)))),
        );
    }
    let table = RecordBatch::try_from_iter([("lists", Arc::new(lists.finish()) as ArrayRef)]).unwrap();
    assert_reads_in_chunks(&table, pages_of(4).set_dictionary_page_size_limit(200_000), 700_000);
}

#[test]
fn a_two_step_scan_of_lists_over_several_files() {
    let mut lists = ListBuilder::new(Int32Builder::new());
    for row in 0..6000 {
        lists.append_option((row % 11 != 0).then(|| (0..row % 9).map(|index| (index != 4).then_some(row * index))));
    }
    // Scattered keys leave nothing for statistics to skip.
    let keys = Int64Array::from_iter_values((0..6000).map(|row| row * 7 % 1000));
    let table =
        RecordBatch::try_from_iter([("key", Arc::new(keys) as ArrayRef), ("lists", Arc::new(lists.finish()))]).unwrap();
    let files = [0, 2000, 4000].map(|start| host_file(&write(&table.slice(start, 2000), pages_of(200))).unwrap());
    let scan = files.iter().fold(Scan::builder(), |scan: ScanBuilder, file| scan.add(file, Split::All));
    let scan = scan.columns(["lists"]).filter("key = 497".parse::<Expr>().unwrap()).build().unwrap();
    let passing: Vec<_> = (0..6).map(|hit| table.project(&[1]).unwrap().slice(71 + 1000 * hit, 1)).collect();
    for stream in streams() {
        let mut reader = stream.read(&scan);
        let found = to_host(&stream, &reader.next_batch().unwrap().unwrap()).unwrap();
        assert_same(&found, &concat_batches(&passing[0].schema(), &passing).unwrap(), "lists");
        assert!(reader.next_batch().unwrap().is_none() && reader.metrics().rows_skipped_in_second_step > 3000);
    }
}

#[test]
fn a_read_on_the_callers_stream_with_the_callers_pinned_buffers() {
    let Some(owner) = gpu() else { return };
    // SAFETY: `owner` was declared first, so its stream outlives this one.
    let stream = unsafe { owner.device().wrap_stream(owner.cuda_handle().unwrap()) }.unwrap();
    let table = small_table(4000);
    let bytes = write(&table, pages_of(500));
    let pinned = stream.device().allocate_host(bytes.len() as u64).unwrap();
    pinned.bytes_mut().unwrap().copy_from_slice(&bytes);
    let filled_by_caller = custom_file(bytes, |_| Ok(()));
    for file in [ParquetFile::open(Source::host(pinned)).unwrap(), filled_by_caller] {
        assert_same(&read(&stream, &whole(&file)).unwrap(), &table, file.name());
    }
}
