// Dates and times to and from text. `compute/map/time_text.rs` has the grammars, and `time_pattern.rs` the patterns.

#pragma once

#include "compute/map/scanner.cuh"
#include "compute/map/zone.cuh"

namespace plinth::map {

PLINTH_DEVICE const char* month_name(u32 month) {
  return "January\0\0\0February\0\0March\0\0\0\0\0April\0\0\0\0\0May\0\0\0\0\0\0\0June\0\0\0\0\0\0July\0\0\0\0\0\0"
         "August\0\0\0\0September\0October\0\0\0November\0\0December" +
         10 * (month - 1);
}

PLINTH_DEVICE const char* day_name(u32 since_monday) {
  return "Monday\0\0\0\0Tuesday\0\0\0Wednesday\0Thursday\0\0Friday\0\0\0\0Saturday\0\0Sunday" + 10 * since_monday;
}

PLINTH_DEVICE void write_name(const char* name, bool is_whole, Out& out) {
  for (u32 i = 0; name[i] != 0 && (is_whole || i < 3); ++i) out.byte(name[i]);
}

PLINTH_DEVICE void write_year(i64 year, u32 width, Out& out) {
  const u64 size = year < 0 ? -year : year;
  if (width == 2) return out.digits(size, 2);
  if (year < 0 || (width >= 4 && count_digits(size) > width)) out.byte(year < 0 ? '-' : '+');
  out.digits(size, count_digits(size, width));
}

PLINTH_DEVICE void write_offset(u32 letter, u32 count, i64 offset, Out& out) {
  const u64 minutes = (offset < 0 ? -offset : offset) / 60;
  if (minutes == 0 && letter == 'X') return out.byte('Z');
  out.byte(offset < 0 && minutes != 0 ? '-' : '+'), out.digits(minutes / 60, 2);
  if (count == 3 && letter != 'Z') out.byte(':');
  if (count > 1 || letter == 'Z' || minutes % 60 != 0) out.digits(minutes % 60, 2);
}

PLINTH_ROUTINE void write_field(u32 letter, u32 count, const Clock& clock, const Civil& date, Out& out) {
  const u32 seconds = clock.time / SECOND, hour = seconds / 3600;
  u64 number = 0;
  switch (letter) {
    case 0:
      return out.byte(count);
    case 'y':
      return write_year(date.year, count, out);
    case 'E':
      return write_name(day_name(days_since_monday(clock.days)), count == 4, out);
    case 'a':
      return out.word(hour < 12 ? "AM" : "PM");
    case 'S':
      return out.digits(clock.time % SECOND * 1000 / power_of_ten<u32>(9 - count), count);
    case 'X':
    case 'Z':
      return write_offset(letter, count, clock.offset, out);
    case 'M':
      if (count > 2) return write_name(month_name(date.month), count == 4, out);
      number = date.month;
      break;
    case 'Q':
      number = (date.month + 2) / 3;
      break;
    case 'd':
      number = date.day;
      break;
    case 'D':
      number = clock.days - first_of_month(date.year, 1) + 1;
      break;
    case 'H':
      number = hour;
      break;
    case 'h':
      number = (hour + 11) % 12 + 1;
      break;
    case 'm':
      number = seconds / 60 % 60;
      break;
    default:
      number = seconds % 60;
  }
  out.digits(number, count_digits(number, count));
}

PLINTH_DEVICE void format(const Clock& clock, Bytes pattern, Out& out) {
  const Civil date = civil(clock.days);
  for (u64 at = 0; at < pattern.size; at += 2) write_field(pattern[at], pattern[at + 1], clock, date, out);
}

PLINTH_DEVICE void print(const Clock& clock, bool has_time, Out& out) {
  const Civil date = civil(clock.days);
  write_year(date.year, 4, out);
  for (const char* next = "-M-d H:m:s"; *next != 0 && (has_time || *next != ' '); next += 2) {
    out.byte(next[0]), write_field(next[1], 2, clock, date, out);
  }
  u32 fraction = clock.time % SECOND, count = 6;
  if (fraction == 0) return;
  for (; fraction % 10 == 0; fraction /= 10) --count;
  out.byte('.'), out.digits(fraction, count);
}

// What some text says. A number that is missing from it is negative.
struct Fields {
  i64 year = 1970, month = 1, day = 1, hour = 0, minute = 0, second = 0, fraction = 0, offset = 0;
  bool has_offset = false;

  PLINTH_DEVICE bool is_real() const {
    return month >= 1 && month <= 12 && day >= 1 && day <= days_in_month(year, month) && u64(hour) < 24 &&
           u64(minute) < 60 && u64(second) < 60 && fraction >= 0;
  }

  PLINTH_DEVICE i64 days() const { return first_of_month(year, month) + day - 1; }

  PLINTH_DEVICE i128 instant(const Zone& zone, bool is_local) const {
    const i64 time = ((hour * 60 + minute) * 60 + second) * SECOND + fraction;
    return is_local || has_offset ? Clock{days(), time, is_local ? 0 : offset}.as_instant()
                                  : zone.instant_of(days(), time);
  }

  // Says whether it has read the day, after which something else may follow.
  PLINTH_DEVICE bool read_date(Scanner& from, u32 year_digits) {
    const bool is_negative = from.sign();
    if ((year = from.number(4, year_digits)) < 0) month = -1;
    if (is_negative) year = -year;
    if (month < 0 || !from.accept('-')) return false;
    month = from.number(1, 2);
    if (!from.accept('-')) return false;
    day = from.number(1, 2);
    return true;
  }

  PLINTH_DEVICE void read_fraction(Scanner& from, u32 least, u32 most) {
    const u64 start = from.at;
    fraction = from.number(least, lesser(most, 6u)) * power_of_ten<i64>(6 - (from.at - start));
    if (most > 6) from.number(0, most - 6);
  }

  // `separator` is a colon, or 0 for none.
  PLINTH_DEVICE bool read_offset(Scanner& from, u32 separator) {
    if (from.peek() != '+' && from.peek() != '-') return false;
    const i64 sign = from.sign() ? -1 : 1, hours = from.number(2, 2);
    const i64 minutes = separator == 0 || from.accept(separator) ? from.number(2, 2) : -1;
    offset = sign * 60 * (60 * hours + minutes);
    return has_offset = hours >= 0 && u64(minutes) < 60 && 60 * hours + minutes <= 18 * 60;
  }

  PLINTH_DEVICE bool read_timestamp(Scanner& from) {
    if (!read_date(from, 6) || !(from.accept(' ') || from.accept('T'))) return true;
    hour = from.number(1, 2);
    if (!from.accept(':')) return true;
    minute = from.number(1, 2);
    if (!from.accept(':')) return true;
    second = from.number(1, 2);
    if (from.accept('.')) read_fraction(from, 0, 9);
    return from.is_done() || (has_offset = from.accept('Z')) || read_offset(from, ':');
  }

  PLINTH_DEVICE bool read_field(Scanner& from, u32 letter, u32 count) {
    const auto number = [&] { return from.number(count, greater(count, 2u)); };
    switch (letter) {
      case 0:
        return from.accept(count);
      case 'y':
        return (year = number()) >= 0 && (year += count == 2 ? 2000 : 0, true);
      case 'M':
        if (count <= 2) return (month = number()) >= 0;
        for (month = 1; month <= 12 && !from.accept_word(month_name(month), count == 3 ? 3 : ~0u);) ++month;
        return true;
      case 'd':
        return (day = number()) >= 0;
      case 'H':
        return (hour = number()) >= 0;
      case 'h': {
        const i64 shown = number();
        hour += shown % 12;
        return shown >= 1 && shown <= 12;
      }
      case 'a':
        return from.accept_word("am") || (hour += 12, from.accept_word("pm"));
      case 'm':
        return (minute = number()) >= 0;
      case 's':
        return (second = number()) >= 0;
      case 'S':
        return read_fraction(from, 1, count), true;
      default:
        return (letter == 'X' && (has_offset = from.accept('Z'))) ||
               read_offset(from, letter == 'Z' || count == 2 ? 0 : ':');
    }
  }
};

}  // namespace plinth::map
