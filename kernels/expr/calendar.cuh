// The parts of dates and timestamps, in the proleptic Gregorian calendar.
#pragma once

#include "compute/calendar.cuh"
#include "expr/rows.cuh"

namespace plinth::expr {

// What a `TakePart` step gives for a time.
static __device__ __noinline__ i64 part_of(const ExprStep& step, i64 ticks) {
  constexpr u32 DAY_SECONDS = 86'400;
  const i64 day = step.left, whole = day == 1 ? ticks : ticks / day, rest = ticks - whole * day;
  const i64 days = whole - (rest < 0);
  const ExprPart part = static_cast<ExprPart>(step.index);
  if (part == ExprPart::Date) return days;
  if (part == ExprPart::DayOfWeek) return days_since_monday(days + 1) + 1;
  if (part >= ExprPart::Hour) {
    const u32 seconds = day == 1 ? 0 : (rest < 0 ? rest + day : rest) / (day / DAY_SECONDS);
    return part == ExprPart::Hour ? seconds / 3600 : part == ExprPart::Minute ? seconds / 60 % 60 : seconds % 60;
  }
  const Civil date = civil(days);
  if (part == ExprPart::Year) return date.year;
  return part == ExprPart::Quarter ? (date.month + 2) / 3 : part == ExprPart::Month ? date.month : date.day;
}

}  // namespace plinth::expr
