// Finds where plain values of any length start.
//
//   values := (length (4) bytes)*
//
// Each length says where the next is, so they form a chain. A warp stages a window of it, and each lane follows its own
// segment from a guess: the first bytes that look like a length under 256. A guess is right if the lane before arrives
// at it. Where it is wrong, the lane goes again from where that one did arrive.
#pragma once

#include "common/stage.cuh"
#include "common/warp.cuh"
#include "parquet/read/abi.h"

namespace plinth {

// Lives in shared memory. All 32 lanes of one warp must make each call together.
class LengthChain {
 public:
  // Writes where each of `count` values starts, and where the last ends. Gives false if they are not all there.
  PLINTH_DEVICE bool find_starts(const Cursor& values, u32 count, Output<u32> starts) {
    // Few segments have the start of a long value, so looking for one does not pay.
    const bool guesses = values.size() / SEGMENT <= count;
    bool is_past_end = false;
    for (u32 position = 0, done = 0; done <= count;) {
      if (position > values.size()) return false;
      const u32 lead = values.skew(position);
      position -= lead;
      __syncwarp();
      window_.fill<WARP_SIZE>(values, position, lane_id());
      values.prefetch(position + WINDOW + lane_id() * SEGMENT);
      __syncwarp();
      const u32 longest = values.size() - position;
      Walk own = walk(lane_id() == 0 ? lead : guesses ? guess() : NONE, longest);
      const u32 passed = settle(own, lead, longest), through = done + inclusive_sum(own.values);
      for (u32 index = through - own.values, at = own.entry; index < through && index <= count; ++index) {
        starts[index] = position + at;
        is_past_end |= at > longest;
        at = next(at, longest);
      }
      done = from_lane(through, WARP_SIZE - 1);
      position += passed;
    }
    return !any_lane(is_past_end);
  }

 private:
  // An odd number of words, so that the lanes start in different banks.
  static constexpr u32 SEGMENT = 132, WINDOW = SEGMENT * WARP_SIZE;

  // A lane's way through its segment.
  struct Walk {
    u32 entry, end, values;
  };

  static PLINTH_DEVICE u32 segment_end() { return (lane_id() + 1) * SEGMENT; }

  PLINTH_DEVICE u32 next(u32 at, u32 longest) const { return at + 4 + lesser(window_.load32(at), longest); }

  PLINTH_DEVICE Walk walk(u32 entry, u32 longest) const {
    Walk own = {entry, entry, 0};
    for (; own.end < segment_end(); ++own.values) own.end = next(own.end, longest);
    return own;
  }

  PLINTH_DEVICE u32 guess() const {
    for (u32 word = lane_id() * SEGMENT / 4; word < segment_end() / 4; ++word) {
      const u32 low = window_.word(word), high = window_.word(word + 1);
      u32 found = 0;
#pragma unroll
      for (u32 byte = 0; byte < 4; ++byte) found |= (__funnelshift_r(low, high, 8 * byte) < 256 ? 1 : 0) << byte;
      if (found == 0) continue;
      // The byte before an empty value looks like a length too.
      const u32 at = 4 * word + lowest_bit(found);
      return window_.byte(at) != 0 && window_.byte(at + 4) == 0 ? at + 1 : at;
    }
    return NONE;
  }

  // Mends the walks that the chain from `at` does not take, and empties those of segments that it jumps. Gives where it
  // leaves.
  PLINTH_DEVICE u32 settle(Walk& own, u32 at, u32 longest) const {
    u32 taken = 0;
    while (at < WINDOW) {
      const u32 first = at / SEGMENT;
      if (lane_id() == first && own.entry != at) own = walk(at, longest);
      const u32 breaks = ballot(from_lane(own.end, lane_id() - 1) != own.entry) & ~low_bits(first + 1);
      const u32 end = breaks == 0 ? WARP_SIZE : lowest_bit(breaks);
      taken |= low_bits(end) & ~low_bits(first);
      at = from_lane(own.end, end - 1);
    }
    if ((taken >> lane_id() & 1) == 0) own.values = 0;
    return at;
  }

  Stage<WINDOW> window_;
};

}  // namespace plinth
