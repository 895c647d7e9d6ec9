//! The fields of structs in expressions, and in the conditions of scans.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Int64Array, RecordBatch, StringArray, StructArray};
use arrow_buffer::NullBuffer;
use arrow_schema::Field;
use plinth::{Batch, Expr, Scan, Split};

use crate::files::{snappy, write};
use crate::support::*;

const ROWS: i64 = 1000;

fn records(fields: Vec<(&str, ArrayRef)>, null_every: i64) -> StructArray {
    let field = |(name, column): (&str, ArrayRef)| (Field::new(name, column.data_type().clone(), name == "b"), column);
    let (fields, columns): (Vec<_>, _) = fields.into_iter().map(field).unzip();
    StructArray::new(fields.into(), columns, Some(NullBuffer::from_iter((0..ROWS).map(|row| row % null_every != 1))))
}

/// Of `a: {name, b: {x}}`, where `a` is null in row 1 and every 7th after it, and `b` likewise in every 5th.
fn nested() -> RecordBatch {
    let ids = Int64Array::from_iter_values(0..ROWS);
    let names = StringArray::from_iter_values(
        (0..ROWS).map(|row| ["a", if row == 502 { "m" } else { "z" }][usize::from(row % 2 == 0)]),
    );
    let b = records(vec![("x", Arc::new(ids.clone()))], 5);
    table([("id", &ids), ("a", &records(vec![("name", Arc::new(names)), ("b", Arc::new(b))], 7))])
}

#[test]
fn a_field_is_null_wherever_a_struct_above_it_is() {
    for stream in streams() {
        let batch = on_device(&stream, &nested()).slice(5..12).unwrap();
        let evaluate = |text: &str| stream.evaluate(&batch, &text.parse()?);
        let found = Batch::from_columns([("x", evaluate("coalesce(a.b.x + 1, -1)").unwrap())]).unwrap();
        assert_eq!(lines_of(&stream, &[found]), ["6", "-1", "8", "-1", "10", "11", "-1"]);
        assert!(refusal(evaluate("a.b.y")).contains("no column \"y\""));
        assert!(refusal(evaluate("id.x")).contains("no column \"id.x\""));
    }
}

#[test]
fn a_column_whose_name_has_the_dot_comes_first() {
    let (stream, nested) = (cpu(), nested());
    let batch = on_device(&stream, &table([("a", nested.column(1)), ("a.name", nested.column(0))]));
    assert_eq!(longs_of(&stream, &stream.evaluate(&batch, &"a.name".parse().unwrap()).unwrap())[..3], [0, 1, 2]);
}

#[test]
fn scans_skip_by_the_evidence_on_fields() {
    let options =
        snappy().set_max_row_group_row_count(Some(100)).set_data_page_row_count_limit(20).set_write_batch_size(20);
    let file = host_file(&write(&nested(), options)).unwrap();
    // Each has the ids that pass, and the row groups that statistics and that dictionaries rule out.
    let cases = [
        ("a.b.x between 320 and 324", vec!["320", "322", "324"], 9, 0),
        ("a.name = 'm'", vec!["502"], 0, 9),
        ("a.b.x is null and id < 9", vec!["1", "6", "8"], 9, 0),
    ];
    for (stream, (condition, ids, by_statistics, by_dictionary)) in
        streams().flat_map(|it| cases.clone().map(|case| (it.clone(), case)))
    {
        let condition: Expr = condition.parse().unwrap();
        let mut reader =
            stream.read(&Scan::builder().add(&file, Split::All).columns(["id"]).filter(condition).build().unwrap());
        assert_eq!(lines_of(&stream, &Vec::from_iter(batches_of(&mut reader))), ids);
        let metrics = reader.metrics();
        assert_eq!(
            (metrics.row_groups_skipped_by_statistics, metrics.row_groups_skipped_by_dictionary),
            (by_statistics, by_dictionary)
        );
        assert!(by_statistics == 0 || metrics.rows_skipped_by_page_index == 80);
    }
}
