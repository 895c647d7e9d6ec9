// The parts of dates and timestamps, in the proleptic Gregorian calendar.
#pragma once

#include "expr/rows.cuh"

namespace plinth::expr {

struct Civil {
  i64 year;
  u32 month, day;
};

// The calendar repeats every 400 years. Within those, years are counted from March, which puts each leap day last in
// its year, and each century's and each four years' extra day last in them.
PLINTH_DEVICE Civil civil(i64 days) {
  constexpr u32 ERA_DAYS = 146'097, FOUR_YEARS = 1'461, FIVE_MONTHS = 153;
  // From the first of March of a year that is 400 times ERAS before year 0, and before every timestamp, to the epoch.
  constexpr i64 ERAS = 1 << 20, EPOCH = ERAS * ERA_DAYS + 719'468;
  const u64 quarter_days = 4 * (static_cast<u64>(days) + EPOCH) + 3, centuries = quarter_days / ERA_DAYS;
  const u32 in_century = static_cast<u32>(quarter_days - centuries * ERA_DAYS) | 3;
  const u32 fifth_days = 5 * (in_century % FOUR_YEARS / 4) + 2, months = fifth_days / FIVE_MONTHS;
  const i64 year = static_cast<i64>(100 * centuries + in_century / FOUR_YEARS + months / 10) - 400 * ERAS;
  return {year, (months + 2) % 12 + 1, fifth_days % FIVE_MONTHS / 5 + 1};
}

// What a `TakePart` step gives for a time.
static __device__ __noinline__ i64 part_of(const ExprStep& step, i64 ticks) {
  constexpr u32 DAY_SECONDS = 86'400;
  const i64 day = step.left, whole = day == 1 ? ticks : ticks / day, rest = ticks - whole * day;
  const i64 days = whole - (rest < 0);
  const ExprPart part = static_cast<ExprPart>(step.index);
  if (part == ExprPart::Date) return days;
  // The epoch was a Thursday.
  if (part == ExprPart::DayOfWeek) return (days % 7 + 7 + 4) % 7 + 1;
  if (part >= ExprPart::Hour) {
    const u32 seconds = day == 1 ? 0 : (rest < 0 ? rest + day : rest) / (day / DAY_SECONDS);
    return part == ExprPart::Hour ? seconds / 3600 : part == ExprPart::Minute ? seconds / 60 % 60 : seconds % 60;
  }
  const Civil date = civil(days);
  if (part == ExprPart::Year) return date.year;
  return part == ExprPart::Quarter ? (date.month + 2) / 3 : part == ExprPart::Month ? date.month : date.day;
}

}  // namespace plinth::expr
