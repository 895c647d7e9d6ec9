//! Every function, with its row of the manual.

use std::f64::consts::{LN_2, PI};
use std::ops::RangeInclusive;

use super::Parameter::{self, *};
use super::columns::{self, Call};
use super::results::{self, BINARY, BOOLEAN, DATE, DOUBLE, FIRST, INSTANT, INT, LOCAL, LONG, STRING, STRINGS};
use super::{Body, Function, Primitive, ResultType};
use crate::compute::map::{
    BufferOp, DigestOp, DigitsOp, FloatOp, Mapped, MathOp, NestedOp, Op, RegexOp, TextOp, TimeOp,
};
use crate::expr::{Expr, Literal, lit};
use crate::{Reduction, Result};

const ANY: usize = usize::MAX;

pub(super) static SECTIONS: [(&str, &[Function]); 6] = [
    ("Logic", LOGIC),
    ("Numbers", NUMBERS),
    ("Strings", TEXT),
    ("Regular expressions", REGEX),
    ("Dates and times", TIME),
    ("Nested values", NESTED),
];

#[rustfmt::skip]
static LOGIC: &[Function] = &[
    expands("if(a, b, c)", 3..=3, |all| with(all, |[a, b, c]| a.if_else(b, c)))
        .gives("`b` where `a` is true, and otherwise `c`"),
    expands("=", 2..=2, |all| with(all, |[a, b]| a.eq(b))),
    expands("<", 2..=2, |all| with(all, |[a, b]| a.lt(b))),
    expands("<=", 2..=2, |all| with(all, |[a, b]| a.le(b))),
    expands(">", 2..=2, |all| with(all, |[a, b]| a.gt(b))),
    expands(">=", 2..=2, |all| with(all, |[a, b]| a.ge(b))),
    expands("and", 1..=ANY, |all| fold(all, Expr::and)),
    expands("or", 1..=ANY, |all| fold(all, Expr::or)),
    expands("not", 1..=1, |all| with(all, |[a]| !a)),
    expands("in", 1..=ANY, |mut all| all.remove(0).is_in(all)),
    expands("coalesce(a, …)", 1..=ANY, coalesce).gives("The first that is not null"),
    expands("isnull(a)", 1..=1, |all| with(all, |[a]| a.is_null())).gives("Whether it is so, and never null"),
    expands("isnotnull(a)", 1..=1, |all| with(all, |[a]| a.is_not_null())),
    expands("isnan(a)", 1..=1, |all| with(all, |[a]| a.clone().is_not_null().and(a.eq(lit(f64::NAN))))),
    expands("equal_null(a, b)", 2..=2, |all| with(all, equal_null)).gives("Whether they are equal or both null"),
    expands("nullif(a, b)", 2..=2, |all| with(all, |[a, b]| a.clone().eq(b).if_else(lit(Literal::NULL), a)))
        .gives("Null if they are equal, and otherwise `a`"),
    expands("nanvl(a, b)", 2..=2, |all| with(all, |[a, b]| a.clone().eq(lit(f64::NAN)).if_else(b, a)))
        .gives("`b` if `a` is NaN, and otherwise `a`"),
    expands("least(a, …)", 1..=ANY, |all| fold(all, |a, b| better(a, b, Expr::lt)))
        .gives("The least or the greatest of those that are not null"),
    expands("greatest(a, …)", 1..=ANY, |all| fold(all, |a, b| better(a, b, Expr::gt))),
    of_columns("hash(a, …)", &[Any, More], INT, columns::murmur3).taking_nulls()
        .gives("Spark's hashes of values of any type, as an int32 or an int64"),
    of_columns("xxhash64(a, …)", &[Any, More], LONG, columns::xxhash64).taking_nulls(),
];

#[rustfmt::skip]
static NUMBERS: &[Function] = &[
    expands("add(a, b)", 2..=2, |all| with(all, |[a, b]| a + b)).gives("What `+`, `-`, `*`, `/` and `%` do"),
    expands("subtract(a, b)", 2..=2, |all| with(all, |[a, b]| a - b)),
    expands("multiply(a, b)", 2..=2, |all| with(all, |[a, b]| a * b)),
    expands("divide(a, b)", 2..=2, |all| with(all, |[a, b]| a / b)),
    expands("mod(a, b)", 2..=2, |all| with(all, |[a, b]| a % b)),
    expands("+", 2..=2, |all| Expr::of("add", all)),
    expands("-", 2..=2, |all| Expr::of("subtract", all)),
    expands("*", 2..=2, |all| Expr::of("multiply", all)),
    expands("/", 2..=2, |all| Expr::of("divide", all)),
    expands("%", 2..=2, |all| Expr::of("mod", all)),
    math("div(a, b)", &[Long, Long], LONG, MathOp::Quotient).gives("The quotient of integers, cut towards zero"),
    expands("pmod(a, b)", 2..=2, |all| with(all, pmod)).gives("The remainder, plus `b` if that is negative"),
    expands("abs(a)", 1..=1, |all| with(all, |[a]| a.clone().le(lit(0i8)).if_else(lit(0i8) - a.clone(), a)))
        .gives("Its size"),
    math("round(a[, places])", &[Exact, Optional, Count], results::rounded, MathOp::Round)
        .gives("`a` rounded half away from zero, or half to even. A float rounds as the digits that it prints as."),
    of_rows("round", &[Float, Optional, Count], FIRST, Op::Float(FloatOp::Round)),
    math("bround(a[, places])", &[Exact, Optional, Count], results::rounded, MathOp::RoundToEven),
    of_rows("bround", &[Float, Optional, Count], FIRST, Op::Float(FloatOp::RoundToEven)),
    math("floor(a)", &[Exact], results::whole, MathOp::Floor)
        .gives("A whole decimal for a decimal, and otherwise an int64"),
    math("floor", &[Double], LONG, MathOp::Floor),
    math("ceil(a)", &[Exact], results::whole, MathOp::Ceil),
    math("ceil", &[Double], LONG, MathOp::Ceil),
    real("sqrt(a)", MathOp::Sqrt).gives("A float64, within 2 ulp"),
    real("cbrt(a)", MathOp::Cbrt),
    real("exp(a)", MathOp::Exp),
    real("expm1(a)", MathOp::Expm1),
    math("pow(a, b)", &[Double, Double], DOUBLE, MathOp::Pow),
    math("hypot(a, b)", &[Double, Double], DOUBLE, MathOp::Hypot),
    real("rint(a)", MathOp::Rint),
    real("signum(a)", MathOp::Signum),
    real("ln(a)", MathOp::Ln).gives("The same, or null where there is no logarithm"),
    real("log10(a)", MathOp::Log10),
    expands("log2(a)", 1..=1, |all| Expr::of("ln", all) / lit(LN_2)),
    real("log1p(a)", MathOp::Log1p),
    real("sin(a)", MathOp::Sin).gives("The same, with angles in radians"),
    real("cos(a)", MathOp::Cos),
    real("tan(a)", MathOp::Tan),
    real("asin(a)", MathOp::Asin),
    real("acos(a)", MathOp::Acos),
    real("atan(a)", MathOp::Atan),
    math("atan2(y, x)", &[Double, Double], DOUBLE, MathOp::Atan2),
    real("sinh(a)", MathOp::Sinh),
    real("cosh(a)", MathOp::Cosh),
    real("tanh(a)", MathOp::Tanh),
    expands("degrees(a)", 1..=1, |all| with(all, |[a]| a * lit(180.0 / PI))),
    expands("radians(a)", 1..=1, |all| with(all, |[a]| a * lit(PI / 180.0))),
    math("bitand(a, b)", &[Common, Common], results::integer, MathOp::BitAnd)
        .gives("Those operations on the bits of integers"),
    math("bitor(a, b)", &[Common, Common], results::integer, MathOp::BitOr),
    math("bitxor(a, b)", &[Common, Common], results::integer, MathOp::BitXor),
    math("bitnot(a)", &[Integer], FIRST, MathOp::BitNot),
    math("shiftleft(a, n)", &[Integer, Int], FIRST, MathOp::ShiftLeft),
    math("shiftright(a, n)", &[Integer, Int], FIRST, MathOp::ShiftRight),
    math("shiftrightunsigned(a, n)", &[Integer, Int], FIRST, MathOp::ShiftRightUnsigned),
    math("bit_count(a)", &[Long], INT, MathOp::BitCount).gives("How many bits are set once it is cast to an int64"),
];

#[rustfmt::skip]
static TEXT: &[Function] = &[
    expands("startswith(s, t)", 2..=2, |all| with(all, |[s, t]| s.starts_with(t))).gives("Whether `s` has `t` there"),
    expands("endswith(s, t)", 2..=2, |all| with(all, |[s, t]| s.ends_with(t))),
    expands("contains(s, t)", 2..=2, |all| with(all, |[s, t]| s.contains(t))),
    expands("like(s, pattern[, escape])", 2..=2, |all| with(all, |[s, pattern]| s.like(pattern)))
        .gives("Whether it fits. With an `escape`, one that is not before `%`, `_` or itself fails."),
    expands("like", 3..=3, |mut all| Expr::of("decoded", [all.remove(0)]).like(Expr::of("like_pattern", all))),
    text("length(s)", &[Binary], INT, TextOp::OctetLength).gives("Its characters, or the bytes of binary"),
    text("length", &[Text], INT, TextOp::Length),
    text("octet_length(s)", &[Text], INT, TextOp::OctetLength).gives("Its bytes"),
    text("substring(s, start[, length])", &[Binary, Int, Optional, Int], BINARY, TextOp::SubBytes)
        .gives("Some characters, or bytes of binary. The start counts from 1, or back from -1."),
    text("substring", &[Text, Int, Optional, Int], STRING, TextOp::Substring),
    text("substring_index(s, delimiter, n)", &[Text, Text, Int], STRING, TextOp::SubstringIndex)
        .gives("What is before the `n`th delimiter, or for a negative `n`, after that from the end"),
    text("locate(t, s[, start])", &[Text, Text, Optional, Int], INT, TextOp::Locate)
        .gives("The first character of `s`, counted from 1, at which it has `t`, or 0"),
    expands("instr(s, t)", 2..=2, |all| with(all, |[s, t]| Expr::of("locate", [t, s]))),
    text("concat(s, …)", &[Text, More], results::joined, TextOp::Concat).gives("Them all, end to end"),
    text("concat_ws(separator, s, …)", &[Text, More], STRING, TextOp::ConcatWith)
        .gives("Those that are not null, with a separator between them"),
    text("trim(s[, characters])", &[Text, Optional, Text], STRING, TextOp::Trim)
        .gives("`s` without spaces, or those characters, at both ends or at one"),
    text("ltrim(s[, characters])", &[Text, Optional, Text], STRING, TextOp::TrimLeft),
    text("rtrim(s[, characters])", &[Text, Optional, Text], STRING, TextOp::TrimRight),
    text("lpad(s, length[, pad])", &[Text, Int, Text], STRING, TextOp::PadLeft)
        .gives("`s` cut or padded to so many characters"),
    expands("lpad", 2..=2, |all| Expr::of("lpad", all.into_iter().chain([lit(" ")]))),
    text("rpad(s, length[, pad])", &[Text, Int, Text], STRING, TextOp::PadRight),
    expands("rpad", 2..=2, |all| Expr::of("rpad", all.into_iter().chain([lit(" ")]))),
    text("upper(s[, only])", &[Text, Optional, Letters], STRING, TextOp::Upper)
        .gives("`s` by Unicode's full mappings. Beyond ASCII, it may change `only` some constant characters."),
    text("lower(s[, only])", &[Text, Optional, Letters], STRING, TextOp::Lower),
    text("initcap(s[, only])", &[Text, Optional, Letters], STRING, TextOp::InitCap),
    text("replace(s, old, new)", &[Text, Text, Text], STRING, TextOp::Replace).gives("`s` with each `old` replaced"),
    text("translate(s, old, new)", &[Text, Text, Text], STRING, TextOp::Translate)
        .gives("The same for each character of `old`, by that of `new` at its place, if any"),
    text("repeat(s, n)", &[Text, Int], STRING, TextOp::Repeat).gives("`n` of it. It fails from 2 GiB."),
    text("reverse(s)", &[Text], STRING, TextOp::Reverse).gives("Its characters from the last"),
    text("ascii(s)", &[Text], INT, TextOp::Ascii).gives("Its first code point, or 0"),
    text("chr(n)", &[Long], STRING, TextOp::Chr).gives("The character of `n` modulo 256"),
    digest("hex(a)", &[Long], STRING, DigestOp::HexOfNumber).gives("An integer or some bytes in hexadecimal"),
    digest("hex", &[Text], STRING, DigestOp::Hex),
    digest("md5(s)", &[Text], STRING, DigestOp::Md5).gives("That digest, in hexadecimal"),
    digest("sha1(s)", &[Text], STRING, DigestOp::Sha1),
    digest("sha256(s)", &[Text], STRING, DigestOp::Sha256),
    text("make_valid_utf8(s)", &[Text], STRING, TextOp::MakeValid).gives("`s` with U+FFFD for what is not UTF-8"),
];

#[rustfmt::skip]
static REGEX: &[Function] = &[
    regex("rlike(s, pattern)", &[Decoded, Regex], BOOLEAN, RegexOp::Matches).gives("Whether any part of `s` matches"),
    regex("regexp_extract(s, pattern, group)", &[Decoded, Regex, Count], STRING, RegexOp::Extract)
        .gives("That group of the first match, or an empty string. Group 0 is the whole match."),
    regex("regexp_extract_all(s, pattern, group)", &[Decoded, Regex, Count], STRINGS, RegexOp::ExtractAll)
        .gives("A list of the same for every match"),
    regex("regexp_replace(s, pattern, new)", &[Decoded, Regex, Bytes], STRING, RegexOp::Substitute)
        .gives("`s` with each match replaced by a constant, in which `$1` is a group"),
    regex("split(s, pattern[, limit])", &[Decoded, Regex, Optional, Int], STRINGS, RegexOp::Split)
        .gives("A list of what lies between the matches, in at most `limit` parts if that is positive"),
    text("characters(s, limit)", &[Text, Int], STRINGS, TextOp::Characters).gives("The same for single characters"),
];

#[rustfmt::skip]
static TIME: &[Function] = &[
    expands("year(t)", 1..=1, |all| with(all, |[t]| t.year()))
        .gives("That part of a date or a timestamp, in UTC for an instant"),
    expands("quarter(t)", 1..=1, |all| with(all, |[t]| t.quarter())),
    expands("month(t)", 1..=1, |all| with(all, |[t]| t.month())),
    expands("day(t)", 1..=1, |all| with(all, |[t]| t.day())),
    time("dayofyear(t)", &[DateOrTimestamp], INT, TimeOp::DayOfYear),
    expands("hour(t)", 1..=1, |all| with(all, |[t]| t.hour())),
    expands("minute(t)", 1..=1, |all| with(all, |[t]| t.minute())),
    expands("second(t)", 1..=1, |all| with(all, |[t]| t.second())),
    expands("dayofweek(t)", 1..=1, |all| with(all, |[t]| t.day_of_week()))
        .gives("From 1 for Sunday, or from 0 for Monday"),
    expands("weekday(t)", 1..=1, |all| with(all, |[t]| (t.day_of_week() + lit(5)) % lit(7))),
    time("weekofyear(t)", &[DateOrTimestamp], INT, TimeOp::WeekOfYear).gives("Its week by ISO 8601"),
    time("last_day(t)", &[DateOrTimestamp], DATE, TimeOp::LastDay).gives("The last day of its month"),
    time("make_date(year, month, day)", &[Int, Int, Int], DATE, TimeOp::MakeDate).gives("That date, if there is one"),
    time("trunc(date, span)", &[Date, Span], DATE, TimeOp::TruncateDate)
        .gives("The start of its `'year'`, `'quarter'`, `'month'` or `'week'`"),
    time("date_trunc(span, t[, zone])", &[Span, Timestamp, Optional, Zone], results::second, TimeOp::TruncateTime)
        .gives("The same, or of its `'day'`, `'hour'`, `'minute'`, `'second'` or `'millisecond'`"),
    time("add_months(t, n[, zone])", &[DateOrTimestamp, Int, Optional, Zone], FIRST, TimeOp::AddMonths)
        .gives("The same time of day so much later. A day that the month lacks becomes its last."),
    time("add_days(t, n[, zone])", &[DateOrTimestamp, Int, Optional, Zone], FIRST, TimeOp::AddDays),
    time("months_between(a, b[, rounds[, zone]])", &[DateOrTimestamp, DateOrTimestamp, Optional, Boolean, Zone],
        DOUBLE, TimeOp::MonthsBetween)
        .gives("From `b` to `a`, with 31 days for what is left over. By default it has 8 places."),
    time("from_utc_timestamp(t, zone)", &[Timestamp, Zone], LOCAL, TimeOp::ToLocal)
        .gives("What the zone's clocks show at an instant"),
    time("to_utc_timestamp(t, zone)", &[Timestamp, Zone], INSTANT, TimeOp::ToInstant)
        .gives("When they show that. Around a change, the offset before it counts."),
    time("date_of(t[, zone])", &[Timestamp, Optional, Zone], DATE, TimeOp::DateOf)
        .gives("The date there, or the time there on 1970-01-01"),
    time("time_of_day(t[, zone])", &[Timestamp, Optional, Zone], LOCAL, TimeOp::TimeOfDay),
    time("start_of_day(date[, zone])", &[Date, Optional, Zone], INSTANT, TimeOp::StartOfDay)
        .gives("Its first instant there"),
    time("date_format(t, pattern[, zone])", &[DateOrTimestamp, TimePattern, Optional, Zone], STRING, TimeOp::Format)
        .gives("Its text by a pattern, or as a cast has it"),
    time("to_string(t, zone)", &[Timestamp, Zone], STRING, TimeOp::Print),
    time("to_timestamp(s, pattern[, zone])", &[Text, TimePattern, Optional, Zone], INSTANT, TimeOp::ParseByPattern)
        .gives("The instant that some text says by a pattern, or as a cast reads it"),
    time("parse_timestamp(s, zone)", &[Text, Zone], INSTANT, TimeOp::ParseTimestamp),
    time("to_timestamp_ntz(s, pattern)", &[Text, TimePattern], LOCAL, TimeOp::ParseByPattern)
        .gives("The same for a local timestamp"),
    of_columns("unix_micros(t)", &[Timestamp], LONG, columns::relabel)
        .gives("The microseconds or the days since 1970, and back again"),
    of_columns("timestamp_micros(n)", &[Long], INSTANT, columns::relabel),
    of_columns("unix_date(date)", &[Date], INT, columns::relabel),
    of_columns("date_from_unix_date(n)", &[Int], DATE, columns::relabel),
];

#[rustfmt::skip]
static NESTED: &[Function] = &[
    of_columns("named_struct(name, a, …)", &[Bytes, Any, More], results::record, columns::record).taking_nulls()
        .gives("A struct, given a constant name before each value"),
    of_columns("field(s, place)", &[Struct, Count], results::field, columns::field)
        .gives("A struct's field, counted from 0"),
    of_columns("array(a, …)", &[Common, More], results::list, columns::list).taking_nulls().gives("A list of them"),
    nested("size(a)", &[List], INT, NestedOp::Size).gives("The elements of a list, or the entries of a map"),
    nested("size", &[Map], INT, NestedOp::Size),
    of_columns("element_at(list, place)", &[List, Int], results::element,
        |call| columns::element(call, NestedOp::RowFromOne)).fallible()
        .gives("The element counted from 1 or back from -1, or counted from 0. It fails if there is none."),
    of_columns("element(list, place)", &[List, Int], results::element,
        |call| columns::element(call, NestedOp::RowFromZero)).fallible(),
    of_columns("element_at(map, key)", &[Map, Element], results::element,
        |call| columns::element(call, NestedOp::RowOfKey))
        .gives("The key's value, or null"),
    of_columns("map_keys(map)", &[Map], |all| results::entries(all, 0), |call| columns::entries(call, 0))
        .gives("A list of them"),
    of_columns("map_values(map)", &[Map], |all| results::entries(all, 1), |call| columns::entries(call, 1)),
    nested("array_contains(list, a)", &[List, Element], BOOLEAN, NestedOp::Contains).gives("What `in` would"),
    nested("array_position(list, a)", &[List, Element], LONG, NestedOp::Position)
        .gives("Its first place, counted from 1, or 0"),
    text("array_join(list, separator[, null])", &[Texts, Text, Optional, Text], STRING, TextOp::JoinList)
        .gives("Its strings with a separator between them, and without its nulls unless they have a text"),
    of_columns("sort_array(list[, ascending])", &[Ordered, Optional, Count], results::sorted, columns::sort)
        .gives("The list in order, with nulls least"),
    of_columns("array_min(list)", &[List], results::extreme, |call| columns::reduce(call, Reduction::Min))
        .gives("Its least or greatest element"),
    of_columns("array_max(list)", &[List], results::extreme, |call| columns::reduce(call, Reduction::Max)),
];

/// What Plinth and its plugin make other functions of. They have no manual, and text cannot call them.
#[rustfmt::skip]
pub(super) static FOR_PLANS: &[Function] = &[
    text("decoded", &[Text], STRING, TextOp::DecodeAsJava),
    text("like_pattern", &[Text, Text], STRING, TextOp::LikePattern),
    of_columns("order_key", &[Ordered], BINARY, columns::order_key),
    of_columns("to_unsafe", &[Ordered], results::packed, columns::to_unsafe),
    of_columns("rebased", &[Any, Bytes, Bytes], FIRST, columns::rebased),
    // Of these three, the last argument is a null of the result's type.
    of_columns("relabel", &[Any, Any], results::relabelled, columns::relabel),
    of_columns("empty_list", &[List], FIRST, columns::empty_list).taking_nulls(),
    of_columns("from_unsafe", &[Binary, Ordered], results::unpacked, columns::from_unsafe),
    of_rows("sketch_code", &[Long, Count], INT, Op::Buffer(BufferOp::Register)),
    of_rows("sketch_codes", &[Long, More], results::CODES, Op::Buffer(BufferOp::Registers)),
    of_rows("sketch_word", &[List, Count], results::of_codes, Op::Buffer(BufferOp::SketchWord)),
    of_rows("sketch_estimate", &[Bytes, Long, More], LONG, Op::Buffer(BufferOp::Estimate)),
];

/// The checker makes calls of these itself, and knows their types.
pub(in crate::expr) static DECODE: Function = text("decoded", &[], STRING, TextOp::DecodeAsJava);
pub(in crate::expr) static RELABEL: Function = of_columns("cast", &[], FIRST, columns::relabel);
pub(in crate::expr) static CASTS: [Function; 11] = [
    cast(Op::Digits(DigitsOp::Print)),
    cast(Op::Digits(DigitsOp::ParseInteger)),
    cast(Op::Digits(DigitsOp::ParseDecimal)),
    cast(Op::Digits(DigitsOp::ParseBoolean)),
    cast(Op::Float(FloatOp::Print)),
    cast(Op::Float(FloatOp::Parse)),
    cast(Op::Time(TimeOp::Print)),
    cast(Op::Time(TimeOp::ParseDate)),
    cast(Op::Time(TimeOp::ParseTimestamp)),
    cast(Op::Time(TimeOp::StartOfDay)),
    cast(Op::Text(TextOp::Concat)),
];

fn coalesce(values: Vec<Expr>) -> Expr {
    fold(values.into_iter().rev().collect(), |later, value| value.clone().is_not_null().if_else(value, later))
}

fn equal_null([a, b]: [Expr; 2]) -> Expr {
    a.clone().is_null().if_else(b.clone().is_null(), b.clone().is_not_null().and(a.eq(b)))
}

fn better(best: Expr, next: Expr, beats: fn(Expr, Expr) -> Expr) -> Expr {
    best.clone().is_null().or(beats(next.clone(), best.clone())).if_else(next, best)
}

fn pmod([a, b]: [Expr; 2]) -> Expr {
    let rest = a % b.clone();
    rest.clone().lt(lit(0i8)).if_else(Expr::of("wrapping_add", [rest.clone(), b.clone()]) % b, rest)
}

fn with<const COUNT: usize>(arguments: Vec<Expr>, build: impl FnOnce([Expr; COUNT]) -> Expr) -> Expr {
    build(arguments.try_into().expect("the arguments were counted"))
}

fn fold(arguments: Vec<Expr>, join: impl Fn(Expr, Expr) -> Expr) -> Expr {
    arguments.into_iter().reduce(join).expect("it takes at least one")
}

const fn expands(usage: &'static str, counts: RangeInclusive<usize>, expand: fn(Vec<Expr>) -> Expr) -> Function {
    Function { usage, summary: "", body: Body::Expands(counts, expand) }
}

const fn of_rows(usage: &'static str, parameters: &'static [Parameter], result: ResultType, op: Op) -> Function {
    Function { usage, summary: "", body: Body::Computes(parameters, result, Primitive::OfRows(op)) }
}

const fn of_columns(
    usage: &'static str,
    parameters: &'static [Parameter],
    result: ResultType,
    run: fn(&Call<'_>) -> Result<Mapped>,
) -> Function {
    let primitive = Primitive::OfColumns { run, takes_nulls: false, can_fail: false };
    Function { usage, summary: "", body: Body::Computes(parameters, result, primitive) }
}

/// A constructor for the functions of each family.
macro_rules! families {
    ($($name:ident: $variant:ident($op:ty),)+) => {$(
        const fn $name(usage: &'static str, parameters: &'static [Parameter], result: ResultType, op: $op) -> Function {
            of_rows(usage, parameters, result, Op::$variant(op))
        }
    )+};
}

families! {
    text: Text(TextOp),
    regex: Regex(RegexOp),
    digest: Digest(DigestOp),
    math: Math(MathOp),
    time: Time(TimeOp),
    nested: Nested(NestedOp),
}

const fn real(usage: &'static str, op: MathOp) -> Function {
    math(usage, &[Double], DOUBLE, op)
}

const fn cast(op: Op) -> Function {
    of_rows("cast", &[], FIRST, op)
}

impl Function {
    const fn gives(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    const fn taking_nulls(mut self) -> Self {
        if let Body::Computes(.., Primitive::OfColumns { takes_nulls, .. }) = &mut self.body {
            *takes_nulls = true;
        }
        self
    }

    const fn fallible(mut self) -> Self {
        if let Body::Computes(.., Primitive::OfColumns { can_fail, .. }) = &mut self.body {
            *can_fail = true;
        }
        self
    }
}
