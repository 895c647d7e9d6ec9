//! Expressions: Spark's answers on every device, their text, and the GPU against the CPU.

use plinth::{
    Batch, Column, DataType, Device, ErrorKind, Expr, Field, Literal, Offsets, Result, Scalar, Schema, Stream, col, lit,
};
use rand::prelude::*;

use crate::files::{every_type, snappy, write};
use crate::rows::with_offsets_overwritten;
use crate::support::*;

/// A column's type, and the bytes of each row. All NaNs are made one.
type Cells = (DataType, Vec<Option<Vec<u8>>>);

fn cells(stream: &Stream, column: &Column) -> Cells {
    let [values, validity] = [column.values(), column.validity()].map(|it| it.map(|it| stream.to_vec(it).unwrap()));
    let bit = |bits: &[u8], row: usize| bits[row / 8] >> (row % 8) & 1;
    let cell = |row: usize| {
        let values = values.as_ref().filter(|_| validity.as_ref().is_none_or(|validity| bit(validity, row) == 1))?;
        let Some(width) = column.data_type().byte_width() else { return Some(vec![bit(values, row)]) };
        let bytes = &values[row * width as usize..][..width as usize];
        let is_nan = match column.data_type() {
            DataType::Float32 => f32::from_le_bytes(bytes.try_into().unwrap()).is_nan(),
            DataType::Float64 => f64::from_le_bytes(bytes.try_into().unwrap()).is_nan(),
            _ => false,
        };
        Some(if is_nan { b"NaN".to_vec() } else { bytes.to_vec() })
    };
    (
        column.data_type().clone(),
        (column.offset()..column.offset() + column.len()).map(|row| cell(row as usize)).collect(),
    )
}

fn evaluate(stream: &Stream, batch: &Batch, text: &str) -> Result<Cells> {
    Ok(cells(stream, &stream.evaluate(batch, &text.parse()?)?))
}

fn batch_of(rows: u64, columns: Vec<Column>) -> Batch {
    let fields =
        ["a", "b"].iter().zip(&columns).map(|(name, column)| Field::new(*name, column.data_type().clone(), true));
    Batch::new(Schema::new(fields), rows, columns).unwrap()
}

/// One row, whose columns `a` and `b` hold these constants.
fn row_of(stream: &Stream, constants: &[&str]) -> Batch {
    let column = |text: &&str| stream.evaluate(&batch_of(1, vec![]), &text.parse().unwrap()).unwrap();
    batch_of(1, constants.iter().map(column).collect())
}

/// Each case is an expression, the constants for its columns, and a constant for its answer or "overflow".
fn assert_answers(cases: &[(&str, &[&str], &str)]) {
    for stream in streams() {
        for (text, constants, answer) in cases {
            let (found, context) = (evaluate(&stream, &row_of(&stream, constants), text), (&stream, text, constants));
            if *answer == "overflow" {
                assert!(found.is_err_and(|error| error.message().starts_with("overflow in row 0")), "{context:?}");
            } else {
                assert_eq!(found.unwrap(), evaluate(&stream, &batch_of(1, vec![]), answer).unwrap(), "{context:?}");
            }
        }
    }
}

const UNKNOWN: &str = "cast(null as boolean)";
const NINES: &str = "99999999999999999999999999999999999999";

#[test]
fn logic_has_three_values() {
    assert_answers(&[
        ("a and b", &[UNKNOWN, "false"], "false"),
        ("a and b", &[UNKNOWN, "true"], UNKNOWN),
        ("a or b", &[UNKNOWN, "true"], "true"),
        ("a or b", &["false", UNKNOWN], UNKNOWN),
        ("not a", &[UNKNOWN], UNKNOWN),
        ("a < b", &["false", "true"], "true"),
        ("a is null and b is not null", &[UNKNOWN, "1"], "true"),
        ("a in (1, null, 3)", &["3"], "true"),
        ("a not in (1, null, 3)", &["2"], UNKNOWN),
        ("a in ()", &["cast(null as int)"], "false"),
        ("a between null and 2", &["3"], "false"),
        ("if(a, 1, 2.5)", &[UNKNOWN], "cast(2.5 as decimal(11, 1))"),
        ("case when a > 5 then 1 when a > 2 then 2 end", &["3"], "2"),
    ]);
}

#[test]
fn comparisons_follow_spark() {
    assert_answers(&[
        ("a = b and a > double 'inf'", &["double 'nan'", "float 'nan'"], "true"),
        ("a = b and not a < b", &["-0D", "0D"], "true"),
        ("a = b", &["0.1F", "0.1D"], "false"),
        ("a = b", &["16777217", "16777216F"], "false"),
        ("a > b", &["cast(18446744073709551615 as uint64)", "-1L"], "true"),
        ("a < b", &["0.05", "0.051"], "true"),
        ("a < b", &["timestamp '2000-01-01 00:00:00.000000001'", "timestamp '9999-01-01 00:00:00'"], "true"),
        ("'z' < 'é' and 'abcdefgh' < 'abcdefgi' and 'a' < x'6100'", &[], "true"),
        ("startswith(if(a, 'columnar page', null), 'columnar ') and not startswith('a', 'ab')", &["true"], "true"),
    ]);
}

#[test]
fn arithmetic_has_sparks_types_and_rounding() {
    let tiny = "cast(0.0000005 as decimal(38, 10))";
    assert_answers(&[
        ("a + b", &["100Y", "100S"], "200S"),
        ("a + b", &["cast(255 as uint8)", "cast(255 as uint8)"], "510S"),
        ("a * b", &["3", "0.5F"], "1.5D"),
        ("a + b", &["16777216F", "1F"], "16777216F"),
        ("1 - a", &["cast(0.04 as decimal(15, 2))"], "cast(0.96 as decimal(16, 2))"),
        ("b - a", &["cast(0.04 as decimal(15, 2))", "1"], "cast(0.96 as decimal(16, 2))"),
        (
            "a * (1 - b) * (1 + b)",
            &["cast(10 as decimal(15, 2))", "cast(0.1 as decimal(15, 2))"],
            "cast(9.9 as decimal(38, 6))",
        ),
        ("a * b", &[tiny, "cast(-1 as decimal(38, 10))"], "cast(-0.000001 as decimal(38, 6))"),
        ("a * b", &["9999999999999999999", "9999999999999999999"], "99999999999999999980000000000000000001"),
        ("a - b", &[NINES, "0.5"], "overflow"),
        ("a + b", &["cast(1 as decimal(38, 0))", tiny], "cast(1.000001 as decimal(38, 6))"),
        ("a + 1", &[NINES], "overflow"),
        ("a + b", &["127Y", "1Y"], "overflow"),
        ("a * b", &["-9223372036854775808L", "-1L"], "overflow"),
        ("a - b", &["-1L", "9223372036854775807L"], "-9223372036854775808L"),
    ]);
}

#[test]
fn signs_keep_a_type_and_sqls_other_operators_are_functions() {
    assert_answers(&[
        ("-a", &["2.50"], "-2.50"),
        ("-a", &[NINES], &format!("-{NINES}")),
        ("- -a * +2Y", &["3Y"], "6Y"),
        ("-a", &["-128Y"], "overflow"),
        ("-a", &["0F"], "-0F"),
        ("-a", &["cast(200 as uint8)"], "-200S"),
        ("a <=> b", &[UNKNOWN, UNKNOWN], "true"),
        ("a <=> -b", &["1", "cast(null as int)"], "false"),
        ("a || '-' || a", &["'é'"], "'é-é'"),
        ("coalesce(try_cast(a as int), -b)", &["'x'", "7"], "-7"),
    ]);
}

#[test]
fn division_has_sparks_types_and_rounding() {
    let money = |text| format!("cast({text} as decimal(15, 2))");
    let (two, three, least) = (money("-2"), money("3"), format!("0.{}1", "0".repeat(37)));
    assert_answers(&[
        ("a / b", &["7", "2"], "3.5D"),
        ("a / b", &["1F", "3F"], "0.3333333333333333D"),
        ("a / b", &[&two, &three], "cast(-0.666666666666666667 as decimal(33, 18))"),
        ("a / 8", &["0.5"], "0.062500"),
        ("1 / a", &["cast(-128 as decimal(38, 32))"], "cast(-0.007813 as decimal(38, 6))"),
        ("a / b", &[NINES, "-1BD"], "overflow"),
        ("a / b", &[NINES, &least], "overflow"),
        ("a / b", &["cast(2 as decimal(38))", &format!("0.{NINES}")], "cast(2 as decimal(38, 6))"),
        ("a % b", &["-7", "2Y"], "-1"),
        ("a % b", &["-9223372036854775808L", "-1L"], "0L"),
        ("a % b", &["7.5F", "-2F"], "1.5F"),
        ("2 % a", &["1.8"], "cast(0.2 as decimal(2, 1))"),
        ("a % b", &[NINES, "0.7"], "0.3"),
        ("a % b", &["1", "0"], "overflow"),
        ("a / b", &["1D", "-0D"], "overflow"),
        ("a / b", &["cast(null as int)", "0"], "cast(null as double)"),
        ("a * a / b", &["2000000000", "cast(null as int)"], "cast(null as double)"),
        ("b / (a * a)", &["2000000000", "cast(null as int)"], "overflow"),
    ]);
}

#[test]
fn dates_have_parts_and_take_days() {
    let parts = "year(a) * 10000 + month(a) * 100 + day(a)";
    let clock = "hour(a) * 10000 + minute(a) * 100 + second(a)";
    assert_answers(&[
        (parts, &["date '2000-02-29'"], "20000229"),
        (parts, &["date '1900-03-01' - 1"], "19000228"),
        (parts, &["timestamp '1969-12-31 23:59:59.999999999Z'"], "19691231"),
        (clock, &["timestamp '1969-12-31 23:59:58.999'"], "235958"),
        (clock, &["date '1994-01-01'"], "0"),
        ("quarter(a) * 10 + dayofweek(a)", &["date '1582-10-15'"], "46"),
        ("year(a - 2147483648L)", &["date '1970-01-01'"], "-5877641"),
        ("cast(a as date)", &["timestamp '1969-12-31 00:00:01'"], "date '1969-12-31'"),
        ("30 + a", &["date '2024-01-31'"], "date '2024-03-01'"),
        ("a - b", &["date '2024-01-01'", "date '2025-01-01'"], "-366"),
        ("a + 2147483647", &["date '1970-01-02'"], "overflow"),
    ]);
}

#[test]
fn strings_match_suffixes_substrings_and_patterns() {
    assert_answers(&[
        ("endswith('columnar page', 'umnar page') and endswith('', '') and not endswith('e', 'ge')", &[], "true"),
        ("contains('columnar columnist', 'columnist') and contains('', '') and not contains('ab', 'abc')", &[], "true"),
        (
            "'special requests' like '%al%re_ue%s' and 'né' like '__' and '' like '%%' and 'abab' like '%ab'",
            &[],
            "true",
        ),
        ("'a' like '' or 'ab' like 'a' or '語' like '%__' or 'a' like 'a_%' or 'Ab' like 'a%'", &[], "false"),
        (r"'5%' like '5\%' and '55' not like '5\%' and 'a\' like '_\\' and '\x' not like '\x'", &[], "true"),
        ("'a' like null", &[], UNKNOWN),
    ]);
}

#[test]
fn casts_cut_integers_and_round_decimals() {
    assert_answers(&[
        ("cast(a as int8)", &["-128.9"], "-128Y"),
        ("cast(a as int8)", &["127.9D"], "127Y"),
        ("cast(a as int8)", &["128"], "overflow"),
        ("cast(a as int64)", &["9223372036854775808D"], "9223372036854775807L"),
        ("cast(a as int64)", &["9223372036854777856D"], "overflow"),
        ("cast(a as int)", &["double 'nan'"], "overflow"),
        ("cast(a as uint32)", &["-1"], "overflow"),
        ("cast(a as int)", &["true"], "1"),
        ("cast(a as decimal(2, 1))", &["-1.25"], "-1.3"),
        ("cast(a as decimal(2, 1))", &["9.95"], "overflow"),
        ("cast(a as decimal(3, 2))", &["1.005D"], "1.01"),
        ("cast(a as decimal(30, 30))", &["0.1D"], "0.100000000000000000000000000000"),
        ("cast(a as decimal(9, 9))", &["0.1F"], "0.100000001"),
        ("cast(a as decimal(9, 9))", &["double 'inf'"], "cast(null as decimal(9, 9))"),
        ("cast(a as double)", &["0.12345678901234567890123456789"], "0.12345678901234568D"),
        ("cast(a as float)", &["16777217.00000001"], "16777218F"),
        ("cast(a as float)", &["1e300"], "float 'inf'"),
    ]);
}

#[test]
fn only_what_a_row_chooses_can_overflow() {
    assert_answers(&[
        ("if(a < 100, a * a, a)", &["2000000000"], "2000000000"),
        ("if(a < 100, a, a * a)", &["2000000000"], "overflow"),
        ("a < 100 and a * a > 4", &["2000000000"], "false"),
        ("a > 100 or a * a > 4", &["2000000000"], "true"),
        ("b + a * a", &["2000000000", "cast(null as int)"], "cast(null as int)"),
        ("if(a, cast(300 as int8), 1Y)", &["false"], "1Y"),
    ]);
}

fn counting(stream: &Stream, rows: i32) -> Batch {
    let values = stream.buffer_from(&(0..rows).flat_map(i32::to_le_bytes).collect::<Vec<_>>()).unwrap();
    batch_of(rows as u64, vec![Column::new(DataType::Int32, rows as u64, values, None).unwrap()])
}

#[test]
fn an_overflow_names_its_first_row_and_its_part() {
    for stream in streams() {
        let batch = counting(&stream, 20_000);
        let before = live_bytes(&stream);
        let error = evaluate(&stream, &batch, "a * 200000 > 0 and 1 + a * a * a > 0").unwrap_err();
        assert_eq!(error.to_string(), "invalid argument: overflow in row 1291: a * a * a does not fit int32");
        stream.synchronize().unwrap();
        assert_eq!(live_bytes(&stream), before);
    }
}

#[test]
fn a_bare_column_needs_no_memory() {
    for stream in streams_with(Device::builder().memory_limit(100_000)) {
        let batch = counting(&stream, 20_000);
        assert_eq!(stream.evaluate(&batch, &col("a")).unwrap().len(), 20_000);
        assert_eq!(kind_of(stream.evaluate(&batch, &(col("a") + lit(1)))), ErrorKind::OutOfMemory);
        assert_eq!(evaluate(&stream, &batch.slice(7..7).unwrap(), "a + 1").unwrap(), (DataType::Int32, vec![]));
    }
}

#[test]
fn mistakes_are_named() {
    let batch = row_of(&cpu(), &["1", "date '2000-01-01'"]);
    for (text, message) in [
        ("c > 1", "there is no column \"c\""),
        ("not (a = b)", "in a = b: int32 and date have no common type"),
        ("b + b", "in b + b: date and date are not numbers"),
        ("a and true", "in a and true: a is int32, not boolean"),
        ("startswith(a, 'x')", "in startswith(a, 'x'): int32 and string are not both strings"),
        ("cast(b as int)", "in cast(b as int32): date cannot be cast to int32"),
        ("-b", "in -b: b is date, not a number"),
        ("uper(a)", "at character 8 of the expression: unknown function uper; the nearest is upper"),
        ("abs(a, a)", "at character 10 of the expression: abs does not take 2 values; use abs(a)"),
        ("a >", "at character 4 of the expression: expected a value, found the end"),
        ("a = 1 1", "at character 7 of the expression: expected an operator, found 1"),
        ("time '10:30:00.+5'", "at character 6 of the expression: expected a valid time, found '10:30:00.+5'"),
        ("x'+f'", "at character 2 of the expression: expected a valid x, found '+f'"),
        ("a > −1", "at character 5 of the expression: there is no operator '−'"),
        ("a = ‘x’", "at character 5 of the expression: strings take 'single quotes', and names take `backquotes`"),
        ("a = 'x", "at character 5 of the expression: the quote is never closed"),
        ("b = date '2001-02-29'", "at character 10 of the expression: expected a valid date, found '2001-02-29'"),
    ] {
        let error = evaluate(&cpu(), &batch, text).unwrap_err();
        assert_eq!((error.kind(), error.message()), (ErrorKind::InvalidArgument, message));
    }
    assert_eq!(kind_of(evaluate(&cpu(), &batch, "cast(a as decimal(39))")), ErrorKind::Unsupported);
    assert_eq!(kind_of(Literal::new(DataType::Int8, Scalar::Integer(128))), ErrorKind::InvalidArgument);
}

#[test]
fn depth_is_limited_and_length_is_not() {
    let deep = (0..100_000).fold(col("a"), |sum, _| sum + lit(1));
    let long = (0..1000).map(|value| col("a").eq(lit(value))).reduce(Expr::or).unwrap();
    assert_eq!(kind_of("(".repeat(100_000).parse::<Expr>()), ErrorKind::InvalidArgument);
    for stream in streams() {
        let batch = row_of(&stream, &["999"]);
        assert_eq!(kind_of(stream.evaluate(&batch, &deep)), ErrorKind::InvalidArgument);
        assert_eq!(cells(&stream, &stream.evaluate(&batch, &long).unwrap()).1, [Some(vec![1])]);
        let nested = evaluate(&stream, &batch, &format!("{}a{}", "(a + 1) - (".repeat(20), ")".repeat(20)));
        assert_eq!(nested.unwrap().1, [Some(999i32.to_le_bytes().to_vec())]);
    }
}

#[test]
fn each_operation_has_its_own_mode_for_overflow() {
    let (most, no_int) = ("2147483647", "cast(null as int)");
    assert_answers(&[
        ("try_add(a, 1)", &[most], no_int),
        ("try_add(a, -1)", &[most], "2147483646"),
        ("wrapping_add(a, 1)", &[most], "-2147483648"),
        ("wrapping_multiply(a, a)", &["100Y"], "16Y"),
        ("wrapping_subtract(a, 1L)", &["-9223372036854775808L"], "9223372036854775807L"),
        ("try_divide(a, b)", &["1", "0"], "cast(null as double)"),
        ("try_mod(a, b)", &["1", "0"], no_int),
        ("try_add(a, 1)", &[NINES], "cast(null as decimal(38, 0))"),
        ("try_cast(a as tinyint)", &["300"], "cast(null as tinyint)"),
        ("wrapping_cast(a as tinyint)", &["300"], "44Y"),
        ("try_add(a + 1, 1)", &[most], "overflow"),
        ("wrapping_add(a, 1) - 1", &[most], "overflow"),
        ("coalesce(try_add(a, 1), b, a + 1)", &[most, "7"], "7"),
        ("nullif(a, b)", &["1", "1"], no_int),
    ]);
}

#[test]
fn a_part_that_is_shared_is_computed_once_and_overflows_only_where_it_is_reached() {
    // As a tree it would have 2^60 parts.
    let doubled = (0..60).fold(col("a"), |sum, _| sum.clone() + sum);
    let guarded = col("a").lt(lit(8)).if_else(doubled.clone(), lit(-1i64));
    for stream in streams() {
        let answer = |a, expr| stream.evaluate(&row_of(&stream, &[a]), expr).map(|found| cells(&stream, &found).1);
        assert_eq!(answer("3L", &doubled).unwrap(), [Some((3i64 << 60).to_le_bytes().to_vec())]);
        assert!(answer("8L", &doubled).unwrap_err().message().starts_with("overflow in row 0"));
        assert_eq!(answer("8L", &guarded).unwrap(), [Some(vec![0xff; 8])]);
    }
}

#[test]
fn a_long_list_is_looked_up() {
    let values = [Some(-3), Some(0), None, Some(1), Some(29_997), Some(30_000)];
    let texts = arrow_array::StringArray::from_iter(values.map(|value| value.map(|value| value.to_string())));
    let rows = table([("a", &arrow_array::Int32Array::from(values.to_vec())), ("b", &texts)]);
    let items = || (0..10_000).map(|item| item * 3);
    let (no, yes) = (Some(vec![0]), Some(vec![1]));
    for stream in streams() {
        let answer = |expr| cells(&stream, &stream.evaluate(&on_device(&stream, &rows), &expr).unwrap()).1;
        let wanted = [no.clone(), yes.clone(), None, no.clone(), yes.clone(), no.clone()];
        assert_eq!(answer(col("a").is_in(items().map(lit))), wanted);
        assert_eq!(answer(col("b").is_in(items().map(|item| lit(item.to_string().as_str())))), wanted);
        let with_null = col("a").is_in(items().map(lit).chain([lit(Literal::NULL)]));
        assert_eq!(answer(with_null), wanted.map(|cell| cell.filter(|cell| cell[0] == 1)));
    }
}

/// The answers are those of Spark 4.
#[test]
fn the_hash_is_sparks() {
    assert_answers(&[
        ("hash(a)", &["cast(null as int)"], "42"),
        ("hash(a)", &["true"], "-559580957"),
        ("hash(a)", &["-1Y"], "-1604776387"),
        ("hash(a)", &["300S"], "-2133297984"),
        ("hash(a)", &["1"], "-559580957"),
        ("hash(a)", &["1L"], "-1712319331"),
        ("hash(a)", &["-0F"], "933211791"),
        ("hash(a)", &["1.5F"], "-221251528"),
        ("hash(a)", &["-0D"], "-1670924195"),
        ("hash(a)", &["double 'nan'"], "-1281358385"),
        ("hash(a)", &["date '2024-02-29'"], "653915859"),
        ("hash(a)", &["timestamp '2024-02-29 01:02:03Z'"], "-1016786881"),
        ("hash(a)", &["cast(-1.25 as decimal(9, 2))"], "-550551638"),
        ("hash(a)", &["cast(1.25 as decimal(18, 2))"], "1910520950"),
        ("hash(a)", &["cast(-1.28 as decimal(19, 2))"], "775851899"),
        ("hash(a)", &["cast(1.28 as decimal(19, 2))"], "-544401882"),
        ("hash(a)", &["cast(0 as decimal(38, 2))"], "-783713497"),
        ("hash(a)", &["-99999999999999999999999999999999999999"], "1400911110"),
    ]);
    let texts = arrow_array::BinaryArray::from_vec(vec![b"", b"abc", "é plinth".as_bytes(), b"\x00\xff\x80", b"Spark"]);
    let rows = table([("a", &texts), ("b", &arrow_array::Int32Array::from(vec![None, None, None, None, Some(123)]))]);
    let wanted =
        [142593372, 1322437556, -27124390, -2052482636, 1262264271i32].map(|it| Some(it.to_le_bytes().to_vec()));
    streams()
        .for_each(|stream| assert_eq!(evaluate(&stream, &on_device(&stream, &rows), "hash(a, b)").unwrap().1, wanted));
}

#[test]
fn text_is_written_as_it_is_read() {
    for text in [
        "a - (b - 1) * -2.50 >= 1e300D or not (`and` or `a``b` is not null) and c in (1Y, 2S, 3L, 4BD, 0.1F)",
        "if(startswith(s, 'it''s'), x'00ff', null) <> 'é' and (a = b) between false and true",
        "cast(a as decimal(9, 2)) < float64 'NaN' or d = date '1969-12-31' or t = time '23:59:59.500'",
        "t in (timestamp '1969-12-31 23:59:59Z', timestamp '2024-02-29 01:02:03.000000004')",
        "-a * -(b + 1) - --c > -2147483648",
        "a / (b * c) % 2 = dayofweek(d + 1) and not s like 'a%' or contains(s, t) or endswith(s, t)",
    ] {
        assert_eq!(text.parse::<Expr>().unwrap().to_string(), text);
    }
    assert_eq!("b + a * b > 0".parse::<Expr>().unwrap().columns(), ["a", "b"]);
}

#[test]
fn offsets_that_are_written_over_are_clamped_to_the_bytes() {
    let offsets = [0, 11, 3, u32::MAX, u32::MAX];
    for stream in streams() {
        let narrow = Offsets::Narrow(stream.buffer_from(bytemuck::cast_slice(&offsets)).unwrap());
        let wide = Offsets::Wide(stream.buffer_from(bytemuck::cast_slice(&offsets.map(u64::from))).unwrap());
        let strings =
            |offsets| Column::strings(DataType::String, 4, offsets, buffer_at(&stream, 1, b"one two three"), None);
        let batch = batch_of(
            4,
            [narrow, wide].map(|offsets| with_offsets_overwritten(&stream, &offsets, strings).unwrap()).into(),
        );
        let text = "case when a <> b then 0Y when a = 'one two thr' then 1Y \
                    when b = ' two three' then 2Y when a = '' then 3Y end";
        assert_eq!(evaluate(&stream, &batch, text).unwrap().1, [1, 3, 2, 3].map(|branch| Some(vec![branch])));
    }
}

#[test]
fn more_than_four_billion_rows() {
    let Some(stream) = large_gpu() else { return };
    let rows = (1 << 32) + 1000;
    let values = repeated(&stream, &[1, 2, 3], rows);
    stream.copy(&stream.buffer_from(&[100]).unwrap(), &values.slice(rows - 1..rows).unwrap()).unwrap();
    let batch = batch_of(rows, vec![Column::new(DataType::Int8, rows, values, None).unwrap()]);
    for (text, last_two) in [("a + 1Y", [2, 101]), ("a > 1", [0, 1])] {
        let result = stream.evaluate(&batch, &text.parse().unwrap()).unwrap();
        assert_eq!(cells(&stream, &result.slice(rows - 2..rows).unwrap()).1, last_two.map(|byte| Some(vec![byte])));
    }
    let error = stream.evaluate(&batch, &(col("a") + col("a"))).unwrap_err();
    assert_eq!(error.message(), format!("overflow in row {}: a + a does not fit int8", rows - 1));
}

/// Writes random expressions over the columns of `every_type`.
struct Author(StdRng);

impl Author {
    fn pick(&mut self, choices: &str) -> String {
        choices.split('|').choose(&mut self.0).unwrap().to_owned()
    }

    /// Fills a form's places: `#` with a number, `?` with a test, `$` with a string, `~` with a comparison, `@` with
    /// a type and `^` with a part of a time.
    fn fill(&mut self, forms: &str, depth: u32) -> String {
        let (form, depth) = (self.pick(forms), depth.saturating_sub(self.0.random_range(1..3)));
        let part = |place| match place {
            '#' => self.number(depth),
            '?' => self.test(depth),
            '$' => self.string(depth),
            '~' => self.pick("=|<>|<|<=|>|>="),
            '@' => self.number_type(),
            '^' => self.pick("year|quarter|month|day|dayofweek|hour|minute|second"),
            other => other.to_string(),
        };
        format!("({})", form.chars().map(part).collect::<String>())
    }

    fn number_type(&mut self) -> String {
        let precision = self.0.random_range(1..=38);
        let scale = self.0.random_range(0..=precision);
        self.pick(&format!(
            "int8|int16|int|bigint|uint32|uint64|float|double|decimal(38, 9)|decimal({precision}, {scale})"
        ))
    }

    fn number(&mut self, depth: u32) -> String {
        let leaves = "int8|int8|uint16|uint16|int32|uint64|float16|float32|float64|decimal32|decimal32\
                      |decimal64|decimal128|0|-3|7L|0.05|-1.5D|100000000000000000000|0.000000000000000000007|null";
        let forms = "# + #|# - #|# * #|# / #|# % #|cast(# as @)|if(?, #, #)|case when ? then # when ? then # end\
                     |cast(? as @)|^(timestamp)|^(date + int8)|cast(timestamp as date) - date";
        self.fill(if depth == 0 { leaves } else { forms }, depth)
    }

    fn string(&mut self, depth: u32) -> String {
        let leaves = "short|string|string|binary3|binary37|''|'page '|'plinth '|'columnar '\
                      |'decompressed a'|'語'|'%page _%'|'%e %a %'|'_ %'|null";
        self.fill(if depth == 0 { leaves } else { "if(?, $, $)|$|$" }, depth)
    }

    fn test(&mut self, depth: u32) -> String {
        let leaves = "boolean|boolean|int8 ~ 0|date ~ date '1980-01-01'|timestamp ~ timestamp '2000-01-01 00:00:00.000'\
                      |decimal256 is null|`null`";
        let forms = "# ~ #|$ ~ $|? ~ ?|startswith($, $)|endswith($, $)|contains($, $)|$ like $|# in (#, #, #)|$ in ($, $)|# between # and #\
                     |# is null|$ is null|not ?|? and ?|? or ?|? and ? and ?|if(?, ?, ?)";
        self.fill(if depth == 0 { leaves } else { forms }, depth)
    }
}

/// After an overflow, which must be the same one, the rows before it are compared.
fn assert_agree(sides: &[(Stream, Batch); 2], mut rows: std::ops::Range<u64>, text: &str) {
    loop {
        let results = sides.each_ref().map(|(stream, batch)| evaluate(stream, &batch.slice(rows.clone())?, text));
        let [wanted, found] = results.map(|result| result.map_err(|error| error.message().to_owned()));
        assert!(found == wanted, "rows {rows:?} of {text}: {:?} and {:?}", found.err(), wanted.err());
        let Err(message) = wanted else { return };
        let row = message.strip_prefix("overflow in row ").and_then(|rest| rest.split(':').next()?.parse::<u64>().ok());
        rows.end = rows.start + row.unwrap_or_else(|| panic!("{text}: {message}"));
    }
}

#[test]
fn random_expressions_agree_with_the_cpu() {
    let Some(gpu) = gpu() else { return };
    for seed in thinned(0..12) {
        let mut author = Author(StdRng::seed_from_u64(seed));
        let file = host_file(&write(&every_type(&mut author.0, 600), snappy())).unwrap();
        let sides = [cpu(), gpu.clone()].map(|on| (on.clone(), first_batch(&on, &whole(&file))));
        for _ in 0..60 {
            let text = if author.0.random() { author.test(4) } else { author.number(3) };
            assert_eq!(text.parse::<Expr>().unwrap().to_string().parse::<Expr>().err().map(|error| error.kind()), None);
            assert_agree(&sides, author.0.random_range(0..70)..author.0.random_range(250..=600), &text);
        }
    }
}

#[test]
fn casts_between_floats_and_decimals_agree_with_the_cpu() {
    let Some(gpu) = gpu() else { return };
    let mut rng = StdRng::seed_from_u64(1);
    for scale in [0, 2, 9, 17, 23, 38] {
        // Numbers of every length, many of which end in a half.
        let mut number = |_| {
            let digits = rng.random_range(1..=37);
            (rng.random_range(-10i128.pow(digits)..10i128.pow(digits)) / 5 * 5)
                * 10i128.pow(rng.random_range(0..=(37 - digits) / 4))
        };
        let unscaled: Vec<i128> = (0..768).map(&mut number).collect();
        let doubles: Vec<f64> =
            unscaled.iter().map(|value| format!("{value}e-{}", scale + 1).parse().unwrap()).collect();
        let sides = [cpu(), gpu.clone()].map(|stream| {
            let column =
                |data_type, bytes| Column::new(data_type, 768, stream.buffer_from(bytes).unwrap(), None).unwrap();
            let a = column(DataType::Decimal { precision: 38, scale }, bytemuck::cast_slice(&unscaled));
            let b = column(DataType::Float64, bytemuck::cast_slice(&doubles));
            (stream.clone(), batch_of(768, vec![a, b]))
        });
        for text in ["cast(a as double)", "cast(a as float)", &format!("cast(b as decimal(38, {scale}))")] {
            assert_agree(&sides, 0..768, text);
            // Alone, a small number takes the path for 64 bits.
            for row in thinned(0..25) {
                assert_agree(&sides, row..row + 1, text);
            }
        }
    }
}

#[test]
fn a_name_that_two_columns_have_is_ambiguous() {
    for stream in streams() {
        let number = |value: i8| column(&stream, DataType::Int8, &[value], None);
        let batch = Batch::from_columns([("x", number(1)), ("y", number(2)), ("x", number(3))]).unwrap();
        let ambiguous = "column \"x\" is ambiguous: 2 have that name";
        assert_eq!(refusal(batch.column("x")), ambiguous);
        assert_eq!(refusal(col("x").data_type(batch.schema())), ambiguous);
        assert_eq!(refusal(evaluate(&stream, &batch, "y > x")), ambiguous);
        let query = plinth::GroupBy::new().key("key", col("x"));
        assert!(refusal(stream.group_by(&query, batch.schema())).ends_with(ambiguous));
        assert_eq!(evaluate(&stream, &batch, "y + y").unwrap().1, [Some(vec![4])]);
    }
}

#[test]
fn a_decimal_past_its_precision_counts_at_its_value_or_overflows() {
    for stream in streams() {
        let three_digits = DataType::Decimal { precision: 3, scale: 0 };
        let batch = batch_of(2, vec![column(&stream, three_digits, &[999, 100_000], None)]);
        let wanted = [999i32, 100_000].map(|value| Some(value.to_le_bytes().to_vec()));
        assert_eq!(evaluate(&stream, &batch, "cast(a as int)").unwrap().1, wanted);
        assert_eq!(evaluate(&stream, &batch, "a > 999").unwrap().1, [Some(vec![0]), Some(vec![1])]);
        for text in ["a * a", "a + 1", "if(a > 0, a, a) * a", "cast(a as smallint)", "cast(a as decimal(9, 6))"] {
            assert!(refusal(evaluate(&stream, &batch, text)).starts_with("overflow in row 1"), "{stream:?}: {text}");
        }
    }
}

#[test]
fn a_chain_is_the_same_however_it_was_built() {
    let [a, b, c, d] = ["a", "b", "c", "d"].map(col);
    let pair = a.clone().or(b.clone());
    assert_eq!(pair.to_string(), "a or b");
    let from_the_right = a.or(b.or(c.clone().or(d.clone())));
    assert_eq!(pair.clone().or(c.clone().or(d)), from_the_right);
    assert_eq!(from_the_right.to_string(), "a or b or c or d");
    assert_eq!(pair.clone().and(c).or(pair.clone()).to_string(), "(a or b) and c or a or b");
    assert_eq!(pair.to_string(), "a or b");
}
