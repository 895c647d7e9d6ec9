// The values of a DELTA_BYTE_ARRAY page, each of which starts with some bytes of the one before.
//
// Byte j of value i is in the suffix of the last value, up to i, whose prefix is at most j long. A tree of the least
// prefixes finds that value in logarithmic time, so no byte waits for another, and any range of values can be made.
// Each value's parent, which holds the last byte of its prefix, is found once, and usually leads there in a few steps.
//
//   prefixes   0   4   2   5          the tree is stored in order:    0 0 4 0 2 2 5
//                0       2
//                    0
#pragma once

#include "common/cursor.cuh"
#include "common/packed.cuh"
#include "common/search.cuh"
#include "parquet/read/rewrite/abi.h"

namespace plinth {

class PrefixedValues {
 public:
  PLINTH_DEVICE explicit PrefixedValues(const Room& room) : room_(room) {}

  PLINTH_DEVICE void set(u32 value, u32 prefix, u32 suffix_position) const {
    least(value + 1, 1) = prefix;
    room_.origins[value] = suffix_position - prefix;
  }

  // The whole block must call this, once it has set every value.
  PLINTH_DEVICE void link() const {
    for (u32 half = 1; half <= count() / 2; half *= 2) {
      __syncthreads();
      for (u32 node = threadIdx.x; node < count() / (2 * half); node += REWRITE_THREADS) {
        const u32 end = (node + 1) * 2 * half;
        least(end, 2 * half) = lesser(least(end - half, half), least(end, half));
      }
    }
    __syncthreads();
    for (u32 value = threadIdx.x; value < count(); value += REWRITE_THREADS) {
      if (prefix(value) > 0) room_.parents[value] = search(value, prefix(value) - 1);
    }
  }

  // The 16 bytes at `low` of the values laid end to end. They are made from the last to the first.
  PLINTH_DEVICE uint4 vector(const Cursor& encoded, u32 low) const {
    uint4 bytes = {};
    u32 high = lesser(low + 16, room_.starts[count()]);
    u32 value = last_at_most(count(), high - 1, [&](u32 index) { return room_.starts[index]; });
    for (; high > low; --value) {
      const u32 start = room_.starts[value];
      for (u32 holder = value; high > greater(start, low);) {
        holder = holder_of(holder, high - 1 - start);
        bytes = with_first(high - low, encoded.load128(room_.origins[holder] + low - start), bytes);
        high = start + prefix(holder);
      }
    }
    return bytes;
  }

 private:
  // A search of the tree costs about as much as these.
  static constexpr u32 MOST_STEPS = 16;

  PLINTH_DEVICE u32 count() const { return room_.origins.size; }

  // The least prefix of the `size` values before `end`. The size is a power of two that divides `end`.
  PLINTH_DEVICE u32& least(u32 end, u32 size) const { return room_.prefixes[2 * end - size - 1]; }

  PLINTH_DEVICE u32 prefix(u32 value) const { return least(value + 1, 1); }

  // The value whose suffix has byte `place` of this one.
  PLINTH_DEVICE u32 holder_of(u32 value, u32 place) const {
    for (u32 steps = 0; prefix(value) > place; ++steps) {
      value = steps < MOST_STEPS ? room_.parents[value] : search(value, place);
    }
    return value;
  }

  // The last value before `end` that does not take its byte `place` from the one before. Value 0 takes none.
  PLINTH_DEVICE u32 search(u32 end, u32 place) const {
    while (least(end, end & (0 - end)) > place) end &= end - 1;
    for (u32 size = (end & (0 - end)) / 2; size > 0; size /= 2) {
      if (least(end, size) > place) end -= size;
    }
    return end - 1;
  }

  const Room room_;
};

}  // namespace plinth
