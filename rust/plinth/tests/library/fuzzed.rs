//! What fuzzing found, each cut down to its cause.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch};
use parquet::basic::{Encoding, Repetition, Type as Physical};
use parquet::file::properties::WriterProperties;
use plinth::{ErrorKind, Scan, Split};

use crate::files::write;
use crate::handmade::{OnePage, int, record};
use crate::levels::*;
use crate::nested::file_of;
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

#[test]
fn a_chunk_cannot_begin_inside_a_row() {
    let file = file_of("repeated int32 x;", 3, &[&[(1, 1), (1, 1), (0, 1), (0, 1), (1, 1), (0, 1)]]);
    for rows in [0..3, 0..1, 1..2] {
        let scan = Scan::builder().add(&file, Split::Rows(rows)).build().unwrap();
        for error in streams().map(|stream| read(&stream, &scan).unwrap_err()) {
            assert!(error.kind() == ErrorKind::CorruptInput && error.message().ends_with("inside a row"), "{error}");
        }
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

/// The value of each empty run would pass for the header of a packed group.
#[test]
fn runs_of_no_values_are_stepped_over() {
    let stream_of = |runs: &[(usize, u8)]| -> Vec<u8> {
        runs.iter().flat_map(|&(count, value)| [repeated_run(0, 3), repeated_run(count, value)].concat()).collect()
    };
    let prefixed = |runs: Vec<u8>| [(runs.len() as u32).to_le_bytes().to_vec(), runs].concat();
    let booleans = OnePage::new(Physical::BOOLEAN, Encoding::RLE, 3, prefixed(stream_of(&[(2, 1), (1, 0)]))).file();

    let header = record([(1, int(2)), (2, int(16)), (3, int(16)), (7, record([(1, int(4)), (2, int(0))]))]).1;
    let dictionary = [header, [10, 20, 30, 40].map(i32::to_le_bytes).concat()].concat();
    let levels = [stream_of(&[(1, 0), (2, 1), (2, 0)]), stream_of(&[(3, 1), (1, 0), (1, 1)])].map(prefixed);
    let body = [levels.concat(), vec![2], stream_of(&[(2, 1), (2, 3)])].concat();
    let page = OnePage::new(Physical::INT32, Encoding::RLE_DICTIONARY, 5, body);
    let lists = page.file_after(&dictionary, Repetition::REPEATED, 3);

    for stream in streams() {
        let column = |file| read(&stream, &whole(&host_file(file).unwrap())).unwrap().column(0).clone();
        assert_eq!(column(&booleans).as_boolean(), &BooleanArray::from(vec![true, true, false]));
        let values = |list: Option<ArrayRef>| list.unwrap().as_primitive::<Int32Type>().values().to_vec();
        let found: Vec<_> = column(&lists).as_list::<i32>().iter().map(values).collect();
        assert_eq!(found, [vec![20, 20, 40], vec![], vec![40]]);
    }
}
