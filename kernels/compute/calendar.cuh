// The proleptic Gregorian calendar. Days count from 1970-01-01.

#pragma once

#include "common/kernel.cuh"

namespace plinth {

// The divisor is positive.
PLINTH_DEVICE i64 floor_div(i64 value, i64 divisor) { return value / divisor - (value % divisor < 0); }
PLINTH_DEVICE i64 floor_mod(i64 value, i64 divisor) { return value % divisor + (value % divisor < 0 ? divisor : 0); }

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

// The first day of a month, which may lie outside 1 to 12.
PLINTH_DEVICE i64 first_of_month(i64 year, i64 month) {
  year += floor_div(month - 3, 12);
  const i64 leap_days = floor_div(year, 4) - floor_div(year, 100) + floor_div(year, 400);
  return 365 * year + leap_days + (153 * floor_mod(month - 3, 12) + 2) / 5 - 719'468;
}

PLINTH_DEVICE i64 days_in_month(i64 year, i64 month) {
  return first_of_month(year, month + 1) - first_of_month(year, month);
}

// The epoch was a Thursday.
PLINTH_DEVICE i64 days_since_monday(i64 days) { return floor_mod(days + 3, 7); }

}  // namespace plinth
