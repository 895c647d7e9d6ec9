//! Functions that make strings.

use arrow_array::{BinaryArray, Int32Array, StringArray};
use plinth::Batch;

use crate::support::*;

#[test]
fn substring_counts_characters_or_bytes_from_either_end() {
    let cases = [
        (Some("née😀z"), Some(2), 3, "'ée😀'"),
        (Some("née😀z"), Some(0), 2, "'né'"),
        (Some("née😀z"), Some(-2), i32::MAX, "'😀z'"),
        (Some("née😀z"), Some(-7), 3, "'n'"),
        (Some("née😀z"), Some(i32::MIN), 5, "''"),
        (Some("née😀z"), Some(6), 1, "''"),
        (Some("née😀z"), Some(2), -1, "''"),
        (Some(""), Some(1), 1, "''"),
        (None, Some(1), 1, "null"),
        (Some("a"), None, 1, "null"),
    ];
    let (texts, bytes) = (StringArray::from_iter(cases.map(|it| it.0)), BinaryArray::from_iter(cases.map(|it| it.0)));
    let (starts, counts) =
        (Int32Array::from_iter(cases.map(|it| it.1)), Int32Array::from_iter_values(cases.map(|it| it.2)));
    let rows = table([("text", &texts), ("bytes", &bytes), ("start", &starts), ("count", &counts)]);
    for stream in streams() {
        let batch = on_device(&stream, &rows);
        let lines = |text: &str| {
            let column = stream.evaluate(&batch, &text.parse().unwrap()).unwrap();
            lines_of(&stream, &[Batch::from_columns([("", column)]).unwrap()])
        };
        assert_eq!(lines("substring(text, start, count)"), cases.map(|it| it.3));
        assert_eq!(lines("substring(bytes, 2, 2) = 'é'")[..2], ["true", "true"]);
    }
}
