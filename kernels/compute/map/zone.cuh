// Instants and the clocks of a time zone, by the rules of java.time. `compute/map/zone.rs` lays out the table.

#pragma once

#include "common/search.cuh"
#include "compute/calendar.cuh"
#include "compute/map/row.cuh"

namespace plinth::map {

constexpr i64 SECOND = 1'000'000, DAY_SECONDS = 86'400, DAY = DAY_SECONDS * SECOND;

// What a clock shows, in microseconds since midnight, and by how many seconds it is ahead of UTC.
struct Clock {
  i64 days, time, offset;

  PLINTH_DEVICE i128 as_local() const { return i128{days} * DAY + time; }
  PLINTH_DEVICE i128 as_instant() const { return as_local() - offset * SECOND; }
};

// An empty one is UTC.
struct Zone {
  Input<i64> changes;

  PLINTH_DEVICE Clock clock_at(i64 instant) const {
    const i64 offset = offset_at(floor_div(instant, SECOND)), time = floor_mod(instant, DAY) + offset * SECOND;
    return {floor_div(instant, DAY) + floor_div(time, DAY), floor_mod(time, DAY), offset};
  }

  // A time that is skipped or comes twice takes the offset from before the change.
  PLINTH_DEVICE i128 instant_of(i64 days, i64 time) const {
    return Clock{days, time, changes.empty() ? 0 : offset(change_before(folded(days * DAY_SECONDS + time / SECOND)))}
        .as_instant();
  }

  // The same, but that the clock keeps its own offset if that is right for it.
  PLINTH_DEVICE i128 instant_near(const Clock& clock) const {
    const bool keeps = offset_at(clock.days * DAY_SECONDS + clock.time / SECOND - clock.offset) == clock.offset;
    return keeps ? clock.as_instant() : instant_of(clock.days, clock.time);
  }

  // Where midnight is skipped, the day starts with the change.
  PLINTH_DEVICE i128 start_of_day(i64 days) const {
    if (changes.empty()) return i128{days} * DAY;
    const i64 local = folded(days * DAY_SECONDS);
    const u32 change = change_before(local);
    const i64 usual = local - offset(change),
              first = change + 1 < changes.size ? lesser(usual, start(change + 1)) : usual;
    return i128{days * DAY_SECONDS + first - local} * SECOND;
  }

 private:
  PLINTH_DEVICE i64 start(u32 change) const { return changes[change] >> OFFSET_BITS; }
  PLINTH_DEVICE i64 offset(u32 change) const {
    return (changes[change] & low_bits(OFFSET_BITS)) - (1 << (OFFSET_BITS - 1));
  }

  // The rules repeat with the calendar.
  PLINTH_DEVICE i64 folded(i64 second) const {
    return second < start(0) ? second : start(0) + (second - start(0)) % (146'097 * DAY_SECONDS);
  }

  PLINTH_DEVICE i64 offset_at(i64 second) const {
    if (changes.empty()) return 0;
    return offset(last_at_most<u32>(changes.size, folded(second), [&](u32 change) { return start(change); }));
  }

  // The last change that is wholly over when the clocks show a second.
  PLINTH_DEVICE u32 change_before(i64 local) const {
    const auto end = [&](u32 change) { return start(change) + greater(offset(change - 1), offset(change)); };
    return last_at_most<u32>(changes.size, local, end);
  }
};

}  // namespace plinth::map
