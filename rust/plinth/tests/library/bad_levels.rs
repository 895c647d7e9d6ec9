//! Reading nested columns whose levels are wrong, and reading them without enough memory.

use arrow_array::Array;
use parquet::schema::types::ColumnDescriptor;
use plinth::{Device, ErrorKind};
use rand::prelude::*;

use crate::levels::*;
use crate::nested::{file_of, random_file};
use crate::support::*;

#[test]
fn a_gpu_names_what_is_wrong_with_levels() {
    const LIST: &str = "optional group x (LIST) { repeated int32 a; }";
    const PAIRS: &str = "repeated group x { required int32 a; required int32 b; }";
    const RECORD: &str = "optional group x { optional int32 a; optional int32 b; }";
    const MAP: &str =
        "required group x (MAP) { repeated group key_value { optional int32 key; optional int32 value; } }";
    let cases: [(_, &[&[Entry]], _); _] = [
        (LIST, &[&[(0, 2), (0, 3)]], "page 0: a level is too high"),
        (LIST, &[&[(0, 0), (1, 2), (0, 2)]], "page 0: the levels add to a list that is null or empty"),
        (LIST, &[&[(0, 2), (1, 1), (0, 2)]], "page 0: the levels add to a list that is null or empty"),
        (LIST, &[&[(0, 2), (1, 2)]], "the column chunk ends before its rows do"),
        (PAIRS, &[&[(0, 1), (0, 1)], &[(0, 1), (1, 1), (0, 1)]], "\"x.b\", row group 0: the levels disagree"),
        (
            PAIRS,
            &[&[(0, 1), (0, 1), (1, 1)], &[(0, 1), (1, 1), (0, 1)]],
            "\"x.b\", row group 0, page 0: the levels disagree",
        ),
        (RECORD, &[&[(0, 0), (0, 1)], &[(0, 1), (0, 0)]], "\"x.b\", row group 0, page 0: the levels disagree"),
        (MAP, &[&[(0, 2), (0, 1)], &[(0, 2), (0, 2)]], "\"x.key_value.key\": a map has a null key"),
    ];
    let page = |definitions: Vec<u8>| {
        let repetitions = repeated_run(9, 0);
        let page = || RawPage {
            form: Form::V2,
            entries: 9,
            repetitions: repetitions.clone(),
            definitions: definitions.clone(),
            values: vec![],
        };
        host_file(&file(&schema(LIST), 9, |_, _| vec![page()])).unwrap()
    };
    let raw = [(page(repeated_run(8, 0)), "the levels end early"), (page(repeated_run(9, 4)), "a level is too high")];
    let Some(stream) = gpu() else { return };
    for (file, cause) in cases.map(|(fields, leaves, cause)| (file_of(fields, 2, leaves), cause)).into_iter().chain(raw)
    {
        let error = read(&stream, &whole(&file)).unwrap_err();
        assert!(error.kind() == ErrorKind::CorruptInput && error.message().contains(cause), "{cause}: {error}");
        assert_eq!(live_bytes(&stream), 0);
    }
}

#[test]
fn damaged_levels_give_sound_columns_or_an_error() {
    let seeds = thinned(0..100);
    let fields = "repeated group x { optional group s { repeated binary a; optional int32 b; } }";
    let (schema, mut refusals) = (schema(fields), 0);
    let Some(stream) = gpu() else { return };
    for &seed in &seeds {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut shredder = Shredder { rng, nulls: 0.2, longest: 3, leaves: Vec::new() };
        shredder.add_rows(&schema, 40);
        let leaves = shredder.leaves;
        let damaged = |index: usize, leaf: &ColumnDescriptor| {
            let mut page = RawPage::new(rng, leaf, Form::V1, &leaves[index]);
            let levels = if rng.random() { &mut page.repetitions } else { &mut page.definitions };
            *levels.choose_mut(rng).unwrap() ^= u8::from(index as u64 == seed % 2) << rng.random_range(0..8);
            vec![page]
        };
        match read(&stream, &whole(&host_file(&file(&schema, 40, damaged)).unwrap())) {
            Ok(table) => table.column(0).to_data().validate_full().unwrap(),
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::CorruptInput, "{seed}: {error}");
                refusals += 1;
            }
        }
    }
    assert!(refusals > seeds.len() / 2, "only {refusals} were refused");
}

#[test]
fn a_nested_read_that_runs_out_of_memory_at_any_point_leaks_nothing() {
    const LIMIT: u64 = 1 << 20;
    let fields = schema("repeated group x { optional binary a; optional int32 b; }");
    let scan = whole(&random_file(&mut StdRng::seed_from_u64(1), &fields, 300, 0.1, 3));
    let Some(stream) = gpu_with(Device::builder().memory_limit(LIMIT)) else { return };
    let mut reader = stream.read(&scan);
    let is_read = |room: u64| {
        let _ballast = stream.allocate(LIMIT - room).unwrap();
        let outcome = reader.next_batch().map(drop);
        assert!(outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::OutOfMemory));
        assert!(outcome.is_ok() || live_bytes(&stream) == LIMIT - room);
        outcome.is_ok()
    };
    assert!((0..LIMIT).step_by(700).position(is_read).unwrap() > 3);
}
