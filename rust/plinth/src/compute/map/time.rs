//! Functions of dates and timestamps, on the CPU. Timestamps are in microseconds.

use super::abi::{TimeOp, TimeSpan};
use super::cpu::{Out, Row, Value};
use super::time_text::{self, Fields};
use super::zone::{Clock, DAY, DAY_SECONDS, SECOND, Zone};
use crate::DataType;
use crate::compute::calendar::{civil, days_in_month, days_since_monday, first_of_month};

/// Each span, in order, with Spark's names for it.
const SPANS: [(TimeSpan, &[&str]); 10] = [
    (TimeSpan::Microsecond, &["microsecond"]),
    (TimeSpan::Millisecond, &["millisecond"]),
    (TimeSpan::Second, &["second"]),
    (TimeSpan::Minute, &["minute"]),
    (TimeSpan::Hour, &["hour"]),
    (TimeSpan::Day, &["day", "dd"]),
    (TimeSpan::Week, &["week"]),
    (TimeSpan::Month, &["month", "mon", "mm"]),
    (TimeSpan::Quarter, &["quarter"]),
    (TimeSpan::Year, &["year", "yyyy", "yy"]),
];

/// The argument for what a function is to truncate to, if it has such a span.
pub(crate) fn span_named(op: TimeOp, name: &str) -> Option<u32> {
    let (span, _) = SPANS.iter().find(|(_, names)| names.iter().any(|each| each.eq_ignore_ascii_case(name)))?;
    (op == TimeOp::TruncateTime || *span >= TimeSpan::Week).then_some(*span as u32)
}

pub(super) fn compute(op: TimeOp, row: Row<'_>, out: &mut Out) -> Value {
    let zone = Zone::new(row.table(row.mapping.zone_place.unwrap_or(usize::MAX)));
    let is_date = |place| *row.cell(place).data_type() == DataType::Date;
    let clock = |place| match row.integer(place) {
        days if is_date(place) => Clock { days, time: 0, offset: 0 },
        instant => zone.clock_at(instant),
    };
    let moved_to = |days: i64| if is_date(0) { days.into() } else { zone.instant_near(Clock { days, ..clock(0) }) };
    let span = |place| SPANS[row.integer(place) as usize].0;
    let instant = |fields: Option<Fields>| Value::exact(fields.and_then(|it| it.instant(zone, row.mapping.is_local())));
    match op {
        TimeOp::ToLocal => Value::Exact(Clock { offset: 0, ..clock(0) }.as_instant()),
        TimeOp::ToInstant => Value::Exact(zone.instant_of(Zone::new(&[]).clock_at(row.integer(0)))),
        TimeOp::DateOf => Value::Bits(clock(0).days.into()),
        TimeOp::TimeOfDay => Value::Bits(clock(0).time.into()),
        TimeOp::StartOfDay => Value::Exact(zone.start_of_day(clock(0).days)),
        TimeOp::AddMonths => Value::Exact(moved_to(add_months(clock(0).days, row.integer(1)))),
        TimeOp::AddDays => Value::Exact(moved_to(clock(0).days + row.integer(1))),
        TimeOp::TruncateDate => Value::Exact(first_day(span(1), clock(0).days).into()),
        TimeOp::TruncateTime => Value::Exact(truncate(span(0), clock(1), zone)),
        TimeOp::DayOfYear => Value::Bits((clock(0).days - first_day(TimeSpan::Year, clock(0).days) + 1).into()),
        TimeOp::WeekOfYear => Value::Bits(week_of_year(clock(0).days).into()),
        TimeOp::LastDay => Value::Bits((add_months(first_day(TimeSpan::Month, clock(0).days), 1) - 1).into()),
        TimeOp::MakeDate => {
            let [year, month, day] = [0, 1, 2].map(|place| row.integer(place));
            Value::exact(Fields { year, month, day, ..Fields::EPOCH }.days())
        }
        TimeOp::Rebase => {
            let shift = row.table::<[i64; 2]>(1).iter().rfind(|[first, _]| *first <= row.integer(0));
            Value::Bits(row.integer(0).wrapping_add(shift.map_or(0, |[_, by]| *by)).into())
        }
        TimeOp::MonthsBetween => Value::Real(months_between([0, 1].map(clock), row.integer_or(2, 1) != 0, zone)),
        TimeOp::Format => time_text::format(clock(0), row.table(1), out),
        TimeOp::Print => time_text::print(clock(0), !is_date(0), out),
        TimeOp::ParseDate => Value::exact(Fields::of_date(row.bytes(0)).and_then(Fields::days)),
        TimeOp::ParseTimestamp => instant(Fields::of_timestamp(row.bytes(0))),
        TimeOp::ParseByPattern => instant(Fields::by_pattern(row.bytes(0), row.table(1))),
    }
}

/// A day that the later month lacks becomes its last.
fn add_months(days: i64, months: i64) -> i64 {
    let [year, month, day] = civil(days);
    first_of_month(year, month + months) + day.min(days_in_month(year, month + months)) - 1
}

fn first_day(span: TimeSpan, days: i64) -> i64 {
    let [year, month, _] = civil(days);
    match span {
        TimeSpan::Week => days - days_since_monday(days),
        TimeSpan::Month => first_of_month(year, month),
        TimeSpan::Quarter => first_of_month(year, month - (month - 1) % 3),
        _ => first_of_month(year, 1),
    }
}

fn truncate(span: TimeSpan, clock: Clock, zone: Zone<'_>) -> i128 {
    let lengths = [1, 1000, SECOND, 60 * SECOND, 3600 * SECOND, DAY];
    match lengths.get(span as usize).map(|length| Clock { time: clock.time - clock.time % length, ..clock }) {
        Some(clock) if span <= TimeSpan::Second => clock.as_instant(),
        Some(clock) => zone.instant_near(clock),
        None => zone.start_of_day(first_day(span, clock.days)),
    }
}

/// A week belongs to the year of its Thursday.
fn week_of_year(days: i64) -> i64 {
    let thursday = days - days_since_monday(days) + 3;
    (thursday - first_day(TimeSpan::Year, thursday)) / 7 + 1
}

fn months_between(clocks: [Clock; 2], rounds: bool, zone: Zone<'_>) -> f64 {
    let [later, earlier] = clocks.map(|clock| civil(clock.days));
    let months = (12 * (later[0] - earlier[0]) + later[1] - earlier[1]) as f64;
    if later[2] == earlier[2] || clocks.iter().all(|clock| civil(clock.days + 1)[2] == 1) {
        return months;
    }
    let [since, until] = clocks.map(|clock| (clock.as_instant() - zone.start_of_day(clock.days)) as i64 / SECOND);
    let exact = months + ((later[2] - earlier[2]) * DAY_SECONDS + since - until) as f64 / (31 * DAY_SECONDS) as f64;
    let (scaled, below) = (exact * 1e8, (exact * 1e8).floor());
    if rounds { (below + f64::from(scaled - below >= 0.5)) / 1e8 + 0.0 } else { exact }
}
