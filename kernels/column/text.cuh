// One string of a column, as one thread reads and searches it.

#pragma once

#include "common/extent.cuh"

namespace plinth {

constexpr u64 EACH_BYTE = 0x0101010101010101, HIGH_BITS = 0x80 * EACH_BYTE;

// A word with its lowest `count` bytes set.
PLINTH_DEVICE u64 low_bytes(u64 count) { return count >= 8 ? ~u64{0} : (u64{1} << 8 * count) - 1; }

// Its bytes and words may run on into the strings that follow.
struct Text {
  Bytes bytes;
  Extent extent;

  PLINTH_DEVICE u64 size() const { return extent.size; }
  PLINTH_DEVICE u32 byte(u64 at) const { return WideCursor(bytes).byte(extent.start + at); }
  PLINTH_DEVICE u64 word(u64 at) const { return WideCursor(bytes).load64(extent.start + at); }
  PLINTH_DEVICE Text between(u64 start, u64 end) const { return {bytes, {extent.start + start, end - start}}; }
  PLINTH_DEVICE Text from(u64 start) const { return between(start, size()); }

  // Whether all of `sought` is at `start`, where there is room for it.
  PLINTH_DEVICE bool has_at(u64 start, const Text& sought) const {
    for (u64 at = 0; at < sought.size(); at += 8) {
      if (((word(start + at) ^ sought.word(at)) & low_bytes(sought.size() - at)) != 0) return false;
    }
    return true;
  }

  // The first place from `at` on that has one byte and then, unless that is negative, another. Its size means none.
  PLINTH_DEVICE u64 find_pair(u64 at, u32 first, i32 second) const {
    const auto equal_bytes = [](u64 word, u32 byte) {
      const u64 differences = word ^ byte * EACH_BYTE;
      return ~(((differences & ~HIGH_BITS) + ~HIGH_BITS) | differences) & HIGH_BITS;
    };
    for (u64 own = word(at), next; at < size(); at += 8, own = next) {
      next = word(at + 8);
      const u64 hits = equal_bytes(own, first) & (second < 0 ? HIGH_BITS : equal_bytes(own >> 8 | next << 56, second));
      if (hits != 0) return lesser<u64>(size(), at + (__ffsll(hits) - 1) / 8);
    }
    return size();
  }

  // The first place from `at` on that has all of `sought`, which is not empty. Its size means none.
  PLINTH_DEVICE u64 find(const Text& sought, u64 at) const {
    const u32 first = sought.byte(0);
    const i32 second = sought.size() > 1 ? static_cast<i32>(sought.byte(1)) : -1;
    while ((at = find_pair(at, first, second)) + sought.size() <= size()) {
      if (has_at(at, sought)) return at;
      ++at;
    }
    return size();
  }
};

}  // namespace plinth
