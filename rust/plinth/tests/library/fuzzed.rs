//! What fuzzing found, each cut down to its cause.

use plinth::{ErrorKind, Scan, Split};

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
