//! Functions by name. The plugin's tests compare each with Spark's; these hold the two back ends to each other.

use arrow_array::{BinaryArray, Float32Array, Float64Array, Int32Array, Int64Array, RecordBatch, StringArray};
use plinth::{Batch, ErrorKind, Expr, Stream, col};
use rand::prelude::*;

use crate::support::*;

const ROWS: usize = 700;

fn lines(stream: &Stream, batch: &Batch, text: &str) -> Vec<String> {
    let column = stream.evaluate(batch, &text.parse().unwrap()).unwrap_or_else(|error| panic!("{text}: {error}"));
    lines_of(stream, &[Batch::from_columns([("", column)]).unwrap()])
}

fn seeded_rows() -> RecordBatch {
    let random = &mut StdRng::seed_from_u64(21);
    let mut texts = |parts: &[&str], most: usize| {
        let mut text = |row: usize| {
            let count = if row.is_multiple_of(97) { 200 * most } else { random.random_range(0..=most) };
            (row % 13 != 5).then(|| String::from_iter((0..count).map(|_| *parts.choose(random).unwrap())))
        };
        StringArray::from_iter((0..ROWS).map(&mut text))
    };
    let (s, t) = (texts(&["a", "b", " ", ",", "É", "ß", "Σ", "😀", "12"], 20), texts(&["a", ",", "É"], 2));
    let numeral = texts(&["1", "05", "987654321", ".", "-", "e"], 5);
    let n = Int32Array::from_iter((0..ROWS).map(|row| (row % 17 != 3).then(|| random.random_range(-4..12))));
    let l = Int64Array::from_iter_values((0..ROWS).map(|row| random.random::<i64>() >> (row % 64)));
    let x = Float64Array::from_iter_values((0..ROWS).map(|_| f64::from_bits(random.random())));
    let f = Float32Array::from_iter_values((0..ROWS).map(|_| f32::from_bits(random.random())));
    table([("s", &s), ("t", &t), ("numeral", &numeral), ("n", &n), ("l", &l), ("x", &x), ("f", &f)])
}

/// `WHEN` is an instant, `DAY` its date, and `LIST` has strings.
const CALLS: &str = "
    length(s); substring(s, n, 5); substring_index(s, t, n); locate(t, s, n); concat(s, t, s); concat_ws(t, s, numeral)
    trim(s); rtrim(s, t); lpad(s, n * 3, t); upper(s); lower(s); initcap(s); replace(s, t, '<>')
    translate(s, 'aÉ', 'x'); repeat(t, n); reverse(s); ascii(s); chr(l); try_like(s, concat('%', t, '_'), '!')
    if(n > 3, s, 'other'); hex(l); hex(t); md5(s); sha1(s); sha256(s); rlike(s, '^(a|b)+[^,]')
    regexp_extract(s, '([ab]+),(.)', 2); regexp_extract_all(s, '\\d+|b', 0); regexp_replace(s, '(a) ?', '$1$1')
    split(s, '[, ]+', n); characters(t, 0); cast(l as string); cast(x as string); cast(f as string)
    cast(try_cast(l as decimal(20, 3)) as string); try_cast(numeral as int); wrapping_cast(numeral as bigint)
    try_cast(numeral as decimal(12, 2)); try_cast(numeral as double); try_cast(numeral as float)
    try_cast(numeral as boolean); try_cast(numeral as date); round(x, 2); bround(f, -3); try_round(l, -2); try_floor(x)
    try_div(l, n); shiftleft(l, n); bit_count(l); sqrt(abs(x)); cast(WHEN as string); to_string(WHEN, '+05:30')
    date_format(WHEN, 'yyyy-MMM-dd EEE hh:mm:ss.SSS a XXX', '-08:00')
    try_to_timestamp(date_format(WHEN, 'yyyyMMdd HH'), 'yyyyMMdd HH'); date_trunc('week', WHEN, '+01:00')
    weekofyear(DAY); add_months(DAY, n); last_day(DAY); months_between(WHEN, DAY); try_make_date(2024, n, n * 3)
    trunc(DAY, 'quarter'); size(LIST); try_element_at(LIST, n); array_contains(LIST, t); array_position(LIST, t)
    array_join(LIST, t); sort_array(LIST); array_max(LIST); array(n, null, n + 1); named_struct('a', s, 'b', LIST)
    LIST < array(t, s)";

#[test]
fn the_back_ends_agree_on_seeded_rows() {
    let (Some(gpu), cpu, rows) = (gpu(), cpu(), seeded_rows()) else { return };
    let [on_gpu, on_cpu] = [&gpu, &cpu].map(|stream| on_device(stream, &rows).slice(3..ROWS as u64).unwrap());
    for call in CALLS.trim().split(['\n', ';']) {
        let call = call.replace("DAY", "date_of(WHEN)").replace("WHEN", "timestamp_micros(div(l, 64))");
        let call = call.replace("LIST", "split(s, ',')");
        assert_eq!(lines(&gpu, &on_gpu, &call), lines(&cpu, &on_cpu, &call), "{call}");
    }
}

#[test]
fn every_float_is_read_back_from_its_text() {
    for stream in streams() {
        let batch = on_device(&stream, &seeded_rows());
        for round_trip in ["cast(cast(x as string) as double) = x", "cast(cast(f as string) as float) = f"] {
            assert_eq!(lines(&stream, &batch, round_trip), ["true"; ROWS]);
        }
    }
}

#[test]
fn known_values_come_out() {
    let cases = [
        ("md5('abc')", "'900150983cd24fb0d6963f7d28e17f72'"),
        ("upper('straße')", "'STRASSE'"),
        ("lower('ΟΔΟΣ')", "'οδος'"),
        ("cast(1e7 as string)", "'1.0E7'"),
        ("regexp_replace('a-b', '(\\w)-(\\w)', '$2$1')", "'ba'"),
        ("cast(add_months(date '2024-01-31', 1) as string)", "'2024-02-29'"),
        ("to_string(timestamp '2024-01-01 00:00:00Z', '-08:00')", "'2023-12-31 16:00:00'"),
    ];
    for stream in streams() {
        let batch = on_device(&stream, &seeded_rows().slice(0, 2));
        for (call, wanted) in cases {
            assert_eq!(lines(&stream, &batch, call), [wanted; 2], "{call}");
        }
    }
}

#[test]
fn mistakes_are_named() {
    for stream in streams() {
        let batch = on_device(&stream, &table([("s", &StringArray::from(vec!["7", "seven"]))]));
        let evaluated = |text: &str| stream.evaluate(&batch, &text.parse()?);
        assert!(refusal(evaluated("cast(s as int)")).contains("row 1"));
        assert!(refusal(Expr::call("uper", [col("s")])).contains("uper"));
        assert!(refusal(evaluated("to_string(cast(s as timestamp), 'Mars/Olympus')")).contains("Mars/Olympus"));
        assert_eq!(kind_of(evaluated("rlike(s, '(a)\\1')")), ErrorKind::Unsupported);
        assert_eq!(kind_of(evaluated("rlike(s, s)")), ErrorKind::InvalidArgument);
    }
}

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
        assert_eq!(lines(&stream, &batch, "substring(text, start, count)"), cases.map(|it| it.3));
        assert_eq!(lines(&stream, &batch, "substring(bytes, 2, 2) = 'é'")[..2], ["true", "true"]);
    }
}
