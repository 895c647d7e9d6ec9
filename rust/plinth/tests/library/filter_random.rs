//! A scan with a condition gives what reading every row and testing it gives, for seeded tables, writers and
//! conditions.

use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::*;
use parquet::file::properties::{EnabledStatistics, WriterPropertiesBuilder};
use plinth::{
    DataType, ErrorKind, Expr, Field, Match, ReadMetrics, Result, Scan, ScanBuilder, Schema, Split, Stream, TimeUnit,
};
use rand::prelude::*;

use crate::files::{random_options, write};
use crate::support::*;

const ROWS: usize = 1200;
const NUMBERS: &[&str] = &["i8", "i32", "i64", "u32", "u64", "f32", "f64", "d9", "d30", "missing"];
const NUMBER_CONSTANTS: &[&str] = &[
    "0",
    "1",
    "2",
    "5",
    "7",
    "-3",
    "-128",
    "100",
    "127L",
    "2147483647",
    "4294967295",
    "9223372036854775807",
    "0.05",
    "1.50",
    "-3.00",
    "5.5",
    "0.0D",
    "-0.0D",
    "1.5F",
    "0.1F",
    "0.1D",
    "7e0",
    "double 'nan'",
    "double 'inf'",
    "null",
];
const STRINGS: &[&str] = &["''", "'a'", "'ab'", "'abc'", "'abcd'", "'abd'", "'b'", "'é'", "'éé'", "x'ffff'", "null"];
const OTHER_TESTS: &[&str] = &[
    "flag",
    "not flag",
    "flag = true",
    "text like 'ab_'",
    "text not like 'a%'",
    "contains(text, 'b')",
    "year(day) = 1994",
    "year(at) < 1970",
    "cast(at as date) = date '1970-01-02'",
];
const TIMES: &[&str] = &[
    "timestamp '1970-01-01 00:00:00'",
    "timestamp '1970-01-01 00:00:00.0015'",
    "timestamp '1970-01-01 00:00:00.002'",
    "timestamp '1970-01-02 00:00:00'",
    "timestamp '1969-12-31 00:00:00'",
];

/// Each column's few values, in order, with the ends of its type among them.
fn palettes() -> Vec<(&'static str, ArrayRef)> {
    let decimals = |values: [i128; 7], precision| {
        Decimal128Array::from(values.to_vec()).with_precision_and_scale(precision, 2).unwrap()
    };
    let floats = [f64::NEG_INFINITY, -3.0, -0.0, 0.0, 0.1, 1.5, 7.0, 1e30, f64::INFINITY, f64::NAN];
    let fixed = [b"ab", b"b\0", b"\xc3\xa9", b"\xff\xff"];
    vec![
        ("i8", Arc::new(Int8Array::from(vec![-128, -3, 0, 1, 5, 7, 127]))),
        ("i32", Arc::new(Int32Array::from(vec![i32::MIN, -3, 0, 2, 7, 100, i32::MAX]))),
        ("i64", Arc::new(Int64Array::from(vec![i64::MIN, -128, 1, 5, 100, 4294967295, i64::MAX]))),
        ("u32", Arc::new(UInt32Array::from(vec![0, 2, 7, 1 << 31, u32::MAX]))),
        ("u64", Arc::new(UInt64Array::from(vec![0, 1, 100, i64::MAX as u64, u64::MAX]))),
        ("f32", Arc::new(Float32Array::from_iter_values(floats.map(|value| value as f32)))),
        ("f64", Arc::new(Float64Array::from(floats.to_vec()))),
        ("d9", Arc::new(decimals([-999_999_999, -300, 0, 5, 150, 700, 999_999_999], 9))),
        ("d30", Arc::new(decimals([-(10i128.pow(29)), -300, -1, 5, 500, 550, 10i128.pow(29)], 30))),
        ("text", Arc::new(StringArray::from(vec!["", "a", "abc", "abcd", "abd", "b", "éé"]))),
        ("fixed", Arc::new(FixedSizeBinaryArray::try_from_iter(fixed.into_iter()).unwrap())),
        ("flag", Arc::new(BooleanArray::from(vec![false, true]))),
        ("day", Arc::new(Date32Array::from(vec![-1, 0, 1, 9000]))),
        ("at", Arc::new(TimestampMillisecondArray::from(vec![-86_400_000, 0, 1, 2, 86_400_000]))),
        (
            "list",
            Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>([Some(vec![]), Some(vec![Some(1), None])])),
        ),
    ]
}

/// Runs of rows take their values from a few of the palette's, so that pages and row groups differ.
fn random_table(rng: &mut StdRng) -> RecordBatch {
    let mut column = |(name, palette): (&'static str, ArrayRef)| {
        let mut picks = Vec::new();
        while picks.len() < ROWS {
            let first = rng.random_range(0..palette.len());
            let choices = [first, (first + rng.random_range(0..3)).min(palette.len() - 1)];
            let (nulls, run) =
                (*[0.0, 0.0, 0.0, 0.2, 1.0].choose(rng).unwrap(), *[1, 60, 250, 500].choose(rng).unwrap());
            picks.extend((0..run).map(|_| (!rng.random_bool(nulls)).then_some(*choices.choose(rng).unwrap() as u32)));
        }
        (name, arrow_select::take::take(&palette, &UInt32Array::from(picks[..ROWS].to_vec()), None).unwrap(), true)
    };
    let id = ("id", Arc::new(Int64Array::from_iter_values(0..ROWS as i64)) as ArrayRef, false);
    RecordBatch::try_from_iter_with_nullable(palettes().into_iter().map(&mut column).chain([id])).unwrap()
}

fn random_writer(rng: &mut StdRng) -> WriterPropertiesBuilder {
    use EnabledStatistics::{Chunk, None, Page};
    let page_rows = *[40, 100].choose(rng).unwrap();
    random_options(rng)
        .set_statistics_enabled(*[Page, Page, Chunk, None].choose(rng).unwrap())
        .set_bloom_filter_max_ndv(100)
        .set_bloom_filter_enabled(rng.random())
        .set_statistics_truncate_length(Some(rng.random_range(1..5)))
        .set_column_index_truncate_length(Some(rng.random_range(1..5)))
        .set_write_batch_size(page_rows)
        .set_data_page_row_count_limit(page_rows)
        .set_max_row_group_row_count(Some(*[150, 400].choose(rng).unwrap()))
}

/// The file's fields, half of them widened, and one that it lacks. Dates always become timestamps.
fn random_schema(rng: &mut StdRng, stored: &Schema) -> Schema {
    let micros = DataType::Timestamp { unit: TimeUnit::Microsecond, utc: false };
    let widen = |field: &Field| {
        let wider = match field.name() {
            "day" => return field.clone().with_type(micros.clone()),
            "i8" | "f32" => DataType::Float64,
            "i32" | "u32" => DataType::Int64,
            "i64" | "d9" => DataType::Decimal { precision: 25, scale: 4 },
            "text" | "fixed" => DataType::Binary,
            "at" => micros.clone(),
            _ => return field.clone(),
        };
        if rng.random() { field.clone().with_type(wider) } else { field.clone() }
    };
    Schema::new(stored.fields().iter().map(widen).chain([Field::new("missing", DataType::Int32, true)]))
}

fn any(rng: &mut StdRng, choices: &[&'static str]) -> &'static str {
    choices.choose(rng).unwrap()
}

fn number(rng: &mut StdRng) -> String {
    let column = any(rng, NUMBERS);
    match rng.random_range(0..12) {
        0 => format!("({column} {} {})", any(rng, &["+", "-", "*", "/", "%"]), any(rng, NUMBER_CONSTANTS)),
        1 => format!("({column} {} {})", any(rng, &["+", "-", "*", "/", "%"]), number(rng)),
        2 => format!("cast({column} as {})", any(rng, &["int", "bigint", "float", "double", "decimal(12, 1)"])),
        3 => format!("if({}, {column}, {})", condition(rng, 0), any(rng, NUMBER_CONSTANTS)),
        4 => format!("({}({}) % 1969)", any(rng, &["year", "month", "hour"]), any(rng, &["day", "at"])),
        _ => column.into(),
    }
}

fn condition(rng: &mut StdRng, depth: u32) -> String {
    let (value, constants) = match rng.random_range(0..6) {
        0 => (any(rng, &["text", "fixed"]).into(), STRINGS),
        1 => (any(rng, &["day", "at"]).into(), TIMES),
        _ => (number(rng), NUMBER_CONSTANTS),
    };
    let (a, b, comparison) =
        (any(rng, constants), any(rng, constants), any(rng, &["=", "=", "=", "<>", "<", "<=", ">", ">="]));
    match rng.random_range(0..if depth == 0 { 10 } else { 18 }) {
        0 => format!("{value} in ({a}, {b})"),
        1 => format!("{value} between {a} and {b}"),
        2 => format!("{} is {}null", any(rng, &["list", "text", "i32", "f64", "missing"]), any(rng, &["", "not "])),
        3 => format!("startswith({}, {})", any(rng, &["text", "fixed"]), any(rng, STRINGS)),
        4 => format!("{} {comparison} {}", number(rng), number(rng)),
        5 => any(rng, OTHER_TESTS).into(),
        6 => format!("{a} {comparison} {value}"),
        7..10 => format!("{value} {comparison} {a}"),
        10..12 => format!("not ({})", condition(rng, depth - 1)),
        _ => format!(
            "({}) {} ({})",
            condition(rng, depth - 1),
            any(rng, &["and", "and", "or"]),
            condition(rng, depth - 1)
        ),
    }
}

/// The rows of a scan, cut down to the `columns` and to those that pass `condition`.
fn tested(
    stream: &Stream,
    scan: &ScanBuilder,
    condition: &Expr,
    columns: &[&str],
) -> Result<(Vec<RecordBatch>, ReadMetrics)> {
    let (mut reader, mut batches) = (stream.read(&scan.build()?), Vec::new());
    while let Some(batch) = reader.next_batch()? {
        assert!(batch.rows() > 0);
        let mask = stream.evaluate(&batch, &condition.clone().if_else(plinth::lit(true), plinth::lit(false)))?;
        let columns = columns.iter().map(|&name| (name, batch.column(name).unwrap().clone()));
        batches.push(to_host(stream, &stream.filter_batch(&plinth::Batch::from_columns(columns)?, &mask)?)?);
    }
    Ok((batches, reader.metrics()))
}

fn joined(batches: &[RecordBatch]) -> Option<RecordBatch> {
    Some(arrow_select::concat::concat_batches(&batches.first()?.schema(), batches).unwrap())
        .filter(|all| all.num_rows() > 0)
}

/// Checks one table under some conditions, and gives the metrics of each.
fn check(stream: &Stream, seed: u64, conditions: usize) -> Vec<ReadMetrics> {
    let rng = &mut StdRng::seed_from_u64(seed);
    let files = [(); 2].map(|()| host_file(&write(&random_table(rng), random_writer(rng))).unwrap());
    let scan = Scan::builder().add(&files[0], Split::Rows(rng.random_range(0..300)..1100)).add(&files[1], Split::All);
    let scan = scan.schema(&random_schema(rng, files[0].schema()), Match::Name);
    let check_one = |_| {
        let text = condition(rng, 2);
        let (expr, columns) = (text.parse::<Expr>().unwrap(), ["id", any(rng, NUMBERS), any(rng, &["text", "list"])]);
        let reading = |more: &[&str]| {
            scan.clone().columns(columns.iter().chain(more).copied().collect::<std::collections::BTreeSet<_>>())
        };
        let expected = tested(&cpu(), &reading(&expr.columns()), &expr, &columns);
        let (scan, test) = match rng.random_range(0..4) {
            0 => (reading(&expr.columns()).prune(expr.clone()), expr),
            _ => (reading(&[]).filter(expr), plinth::lit(true)),
        };
        let found = tested(stream, &scan.batch_bytes(*[20_000, 1 << 20].choose(rng).unwrap()), &test, &columns);
        let context = format!("seed {seed}: {text}");
        match (found, expected) {
            (Ok((found, metrics)), Ok((expected, _))) => {
                match (joined(&found), joined(&expected)) {
                    (Some(found), Some(expected)) => assert_same(&found, &expected, &context),
                    (found, expected) => assert_eq!(found.is_some(), expected.is_some(), "{context}"),
                }
                Some(metrics)
            }
            (found, expected) => {
                let kinds = [&found, &expected].map(|outcome| outcome.as_ref().err().map(|error| error.kind()));
                assert_eq!(kinds, [Some(ErrorKind::InvalidArgument); 2], "{context}: {:?}", found.err());
                None
            }
        }
    };
    (0..conditions).filter_map(check_one).collect()
}

fn scale() -> u64 {
    if is_full_run() { 10 } else { 1 }
}

#[test]
fn skipping_changes_neither_the_rows_nor_the_errors() {
    let metrics: Vec<_> = (0..20 * scale()).flat_map(|seed| check(&cpu(), seed, 30)).collect();
    let causes: [fn(&ReadMetrics) -> u64; 5] = [
        |metrics| metrics.row_groups_skipped_by_statistics,
        |metrics| metrics.row_groups_skipped_by_bloom_filter,
        |metrics| metrics.row_groups_skipped_by_dictionary,
        |metrics| metrics.rows_skipped_by_page_index,
        |metrics| metrics.rows_skipped_in_second_step,
    ];
    let scans = causes.map(|cause| metrics.iter().filter(|metrics| cause(metrics) > 0).count());
    assert!(scans.iter().all(|&count| count >= 10), "too few scans skipped rows by some cause: {scans:?}");
}

#[test]
fn a_gpu_gives_the_same_rows_and_errors() {
    let Some(gpu) = gpu() else { return };
    for seed in thinned(100..100 + 4 * scale()) {
        check(&gpu, seed, 5);
    }
}
