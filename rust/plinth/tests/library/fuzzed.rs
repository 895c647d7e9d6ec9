//! What fuzzing found, each cut down to its cause.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch};
use parquet::file::properties::WriterProperties;
use plinth::{ErrorKind, Scan, Split};

use crate::files::write;
use crate::levels::*;
use crate::support::*;

#[test]
fn skipping_rows_ends_where_repetition_levels_do() {
    let page = |_, _: &_| {
        let (repetitions, definitions) = (repeated_run(2, 0), repeated_run(9, 0));
        vec![RawPage { form: Form::V2, entries: 9, repetitions, definitions, values: Vec::new() }]
    };
    let file = host_file(&file(&schema("repeated int32 x;"), 9, page)).unwrap();
    let scan = Scan::builder().add(&file, Split::Rows(5..6)).build().unwrap();
    for stream in streams() {
        let error = read(&stream, &scan).unwrap_err();
        assert!(
            error.kind() == ErrorKind::CorruptInput && error.message().ends_with("the levels end early"),
            "{error}"
        );
    }
}

/// The walk of the longer chunk's headers ends a step later, and the other must not start again meanwhile.
#[test]
fn a_search_for_pages_ends_in_chunks_that_are_all_damaged() {
    let long: ArrayRef = Arc::new(Int64Array::from_iter_values(0..100));
    let table = RecordBatch::try_from_iter([("long", long), ("short", Arc::new(BooleanArray::from(vec![true; 100])))]);
    let mut bytes = write(&table.unwrap(), WriterProperties::builder().set_dictionary_enabled(false));
    let long_bytes = host_file(&bytes).unwrap().column_chunk(0, 0).unwrap().compressed_bytes as usize;
    let footer_bytes = u32::from_le_bytes(*bytes[bytes.len() - 8..].first_chunk().unwrap()) as usize;
    // The page indexes go too, or no header would be looked for.
    let footer = bytes.len() - 8 - footer_bytes;
    bytes[4..footer].fill(0);
    assert!((513..1500).contains(&long_bytes), "it should take two reads");
    let scan = Scan::builder().add(&host_file(&bytes).unwrap(), Split::Rows(5..6)).build().unwrap();
    streams().for_each(|stream| assert_eq!(kind_of(read(&stream, &scan)), ErrorKind::CorruptInput));
}
