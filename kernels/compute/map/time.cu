// Functions of dates and timestamps. `map.cuh` has the contract, and `compute/map/time.rs` the CPU code.

#include "compute/map/map.cuh"
#include "compute/map/time_text.cuh"

namespace plinth::map {
namespace {

PLINTH_DEVICE Clock clock_of(const Row& row, u32 place, const Zone& zone) {
  return row.column(place).width == 4 ? Clock{row.integer(place), 0, 0} : zone.clock_at(row.integer(place));
}

// A day that the later month lacks becomes its last.
PLINTH_DEVICE i64 add_months(i64 days, i64 months) {
  const Civil date = civil(days);
  const i64 month = date.month + months;
  return first_of_month(date.year, month) + lesser<i64>(date.day, days_in_month(date.year, month)) - 1;
}

PLINTH_DEVICE i64 first_day(TimeSpan span, i64 days) {
  if (span == TimeSpan::Week) return days - days_since_monday(days);
  const Civil date = civil(days);
  const u32 months = span == TimeSpan::Month ? 1 : span == TimeSpan::Quarter ? 3 : 12;
  return first_of_month(date.year, date.month - (date.month - 1) % months);
}

PLINTH_DEVICE i128 truncate(TimeSpan span, Clock clock, const Zone& zone) {
  if (span >= TimeSpan::Week) return zone.start_of_day(first_day(span, clock.days));
  const u32 place = static_cast<u32>(span);
  clock.time -= clock.time % (place <= 2   ? power_of_ten<i64>(3 * place)
                              : place == 3 ? 60 * SECOND
                              : place == 4 ? 3600 * SECOND
                                           : DAY);
  return span <= TimeSpan::Second ? clock.as_instant() : zone.instant_near(clock);
}

// A week belongs to the year of its Thursday.
PLINTH_DEVICE i64 week_of_year(i64 days) {
  const i64 thursday = days - days_since_monday(days) + 3;
  return (thursday - first_of_month(civil(thursday).year, 1)) / 7 + 1;
}

PLINTH_DEVICE double months_between(const Clock& a, const Clock& b, bool rounds, const Zone& zone) {
  const Civil later = civil(a.days), earlier = civil(b.days);
  const double months = 12 * (later.year - earlier.year) + later.month - earlier.month;
  if (later.day == earlier.day || (civil(a.days + 1).day == 1 && civil(b.days + 1).day == 1)) return months;
  const auto seconds = [&](const Clock& clock, const Civil& date) {
    return date.day * DAY_SECONDS + static_cast<i64>(clock.as_instant() - zone.start_of_day(clock.days)) / SECOND;
  };
  const double exact = months + static_cast<double>(seconds(a, later) - seconds(b, earlier)) / (31 * DAY_SECONDS);
  const double scaled = __dmul_rn(exact, 1e8), below = floor(scaled);
  return rounds ? (below + (scaled - below >= 0.5)) / 1e8 + 0.0 : exact;
}

PLINTH_DEVICE void parse(TimeOp op, const Row& row, const Zone& zone, Out& out) {
  Scanner from = op == TimeOp::ParseByPattern ? Scanner{row.text(0)} : Scanner::trimmed(row.text(0), true);
  Fields fields;
  bool is_read = true;
  if (op == TimeOp::ParseDate) {
    if (fields.read_date(from, 7) && (from.peek() == ' ' || from.peek() == 'T')) from.at = from.text.size();
  } else if (op == TimeOp::ParseTimestamp) {
    is_read = fields.read_timestamp(from);
  } else {
    const Bytes pattern = row.table<u8>(1);
    for (u64 at = 0; is_read && at < pattern.size; at += 2) {
      is_read = fields.read_field(from, pattern[at], pattern[at + 1]);
    }
  }
  if (!is_read || !from.is_done() || !fields.is_real()) return out.fail();
  out.exact(op == TimeOp::ParseDate ? fields.days() : fields.instant(zone, row.args.is_local));
}

PLINTH_DEVICE void compute(TimeOp op, const Row& row, Out& out) {
  const Zone zone = {row.table<i64>(row.args.zone_place)};
  if (op >= TimeOp::ParseDate) return parse(op, row, zone, out);
  if (op == TimeOp::MakeDate) {
    const Fields fields = {row.integer(0), row.integer(1), row.integer(2)};
    return fields.is_real() ? out.exact(fields.days()) : out.fail();
  }
  if (op == TimeOp::Rebase) {
    const auto shifts = row.table<i64>(1);
    u64 pairs = shifts.size / 2;
    while (pairs > 0 && row.integer(0) < shifts[2 * pairs - 2]) --pairs;
    return out.number(static_cast<u64>(row.integer(0)) + static_cast<u64>(pairs == 0 ? 0 : shifts[2 * pairs - 1]));
  }
  const bool is_date = row.column(0).width == 4;
  Clock clock = clock_of(row, op == TimeOp::TruncateTime, op == TimeOp::ToInstant ? Zone{} : zone);
  switch (op) {
    case TimeOp::ToLocal:
      return out.exact(clock.as_local());
    case TimeOp::ToInstant:
      return out.exact(zone.instant_of(clock.days, clock.time));
    case TimeOp::DateOf:
      return out.number(clock.days);
    case TimeOp::TimeOfDay:
      return out.number(clock.time);
    case TimeOp::StartOfDay:
      return out.exact(zone.start_of_day(clock.days));
    case TimeOp::AddMonths:
    case TimeOp::AddDays:
      clock.days = op == TimeOp::AddDays ? clock.days + row.integer(1) : add_months(clock.days, row.integer(1));
      return out.exact(is_date ? clock.days : zone.instant_near(clock));
    case TimeOp::TruncateDate:
      return out.exact(first_day(static_cast<TimeSpan>(row.integer(1)), clock.days));
    case TimeOp::TruncateTime:
      return out.exact(truncate(static_cast<TimeSpan>(row.integer(0)), clock, zone));
    case TimeOp::DayOfYear:
      return out.number(clock.days - first_day(TimeSpan::Year, clock.days) + 1);
    case TimeOp::WeekOfYear:
      return out.number(week_of_year(clock.days));
    case TimeOp::LastDay:
      return out.number(add_months(first_day(TimeSpan::Month, clock.days), 1) - 1);
    case TimeOp::MonthsBetween:
      return out.real(months_between(clock, clock_of(row, 1, zone), row.integer_or(2, 1), zone));
    case TimeOp::Format:
      return format(clock, row.table<u8>(1), out);
    default:
      return print(clock, !is_date, out);
  }
}

}  // namespace

PLINTH_KERNEL(map_time, MapArgs, MAP_THREADS) {
  map_rows<TimeOp>(args, [](TimeOp op, const Row& row, Out& out) { compute(op, row, out); });
}

}  // namespace plinth::map
