//! Files past 2^32 rows, and strings past 2 GiB. Reading them whole takes `PLINTH_TEST_LARGE`.

use std::sync::Arc;

use arrow_array::{BooleanArray, DictionaryArray, Int8Array, RecordBatch, StringArray};
use plinth::{Batch, ParquetFile, Scan, Split, Stream};

use crate::files::{one_column, snappy, write};
use crate::levels::{Form, RawPage, file, repeated_run, schema};
use crate::support::*;

const NULLS: u64 = (1 << 32) + 5;

/// One row group of [`NULLS`] nulls and then true, false and true.
fn long_file() -> ParquetFile {
    let page = |entries, level, values| {
        let definitions = repeated_run(entries, level);
        RawPage { form: Form::V1, entries, repetitions: Vec::new(), definitions, values }
    };
    let pages = |_, _: &_| {
        let nulls = [1 << 30, 1 << 30, 1 << 30, 1 << 30, 5].map(|entries| page(entries, 0, Vec::new()));
        nulls.into_iter().chain([page(3, 1, vec![0b101])]).collect()
    };
    host_file(&file(&schema("optional boolean column;"), NULLS as usize + 3, pages)).unwrap()
}

fn last_rows() -> RecordBatch {
    one_column(BooleanArray::from(vec![None, Some(true), Some(false), Some(true)]))
}

fn batches(stream: &Stream, scan: &Scan) -> impl Iterator<Item = Batch> {
    let mut reader = stream.read(scan);
    std::iter::from_fn(move || reader.next_batch().unwrap())
}

#[test]
fn a_range_may_start_past_32_bits() {
    let scan = Scan::builder().add(&long_file(), Split::Rows(NULLS - 1..u64::MAX)).build().unwrap();
    streams().for_each(|stream| assert_same(&read(&stream, &scan).unwrap(), &last_rows(), "the end"));
}

#[test]
fn a_batch_may_have_more_rows_than_32_bits_count() {
    let scan = Scan::builder().add(&long_file(), Split::All).batch_bytes(2 << 30).build().unwrap();
    for stream in large_streams() {
        let [batch] = &batches(&stream, &scan).collect::<Vec<_>>()[..] else { panic!("there should be one batch") };
        assert_eq!(batch.rows(), NULLS + 3);
        let validity = stream.to_vec(batch.columns()[0].validity().unwrap()).unwrap();
        assert!(validity[..NULLS as usize / 8].iter().all(|&bits| bits == 0));
        assert_same(&to_host(&stream, &batch.slice(NULLS - 1..NULLS + 3).unwrap()).unwrap(), &last_rows(), "the end");
    }
}

/// Checks a file of 36,000 rows that cycle through 65,536 of `p`, 65,537 of `q` and 65,538 of `r`.
pub fn assert_reads_past_2_gib(stream: &Stream, file: &ParquetFile) {
    const BYTES: u64 = 2_359_332_000;
    let scan = || Scan::builder().add(file, Split::All);
    for (batch_bytes, offset_width) in [(3 << 30, 8), (500 << 20, 4)] {
        let (mut rows, mut bytes) = (0, 0);
        for batch in batches(stream, &scan().batch_bytes(batch_bytes).build().unwrap()) {
            let column = &batch.columns()[0];
            (rows, bytes) = (rows + batch.rows(), bytes + column.values().unwrap().len());
            assert_eq!(column.offsets().unwrap().byte_width(), offset_width);
            let last = to_host(stream, &batch.slice(batch.rows() - 1..batch.rows()).unwrap()).unwrap();
            assert_same(&last, &one_column(StringArray::from(vec![long_string(rows as usize - 1)])), "a last row");
        }
        assert_eq!((rows, bytes), (36_000, BYTES));
    }
}

fn long_string(row: usize) -> String {
    ["p", "q", "r"][row % 3].repeat(65_536 + row % 3)
}

#[test]
fn strings_past_2_gib_take_wide_offsets_or_several_batches() {
    for stream in large_streams() {
        let keys = Int8Array::from_iter_values((0..36_000).map(|row| (row % 3) as i8));
        let strings = DictionaryArray::new(keys, Arc::new(StringArray::from_iter_values((0..3).map(long_string))));
        assert_reads_past_2_gib(&stream, &host_file(&write(&one_column(strings), snappy())).unwrap());
    }
}
