// Finds the short distance at which a segment most often repeats itself. In a column, that is the width of a value.
#pragma once

#include "codec/matches/abi.h"
#include "common/cursor.cuh"
#include "common/warp.cuh"

namespace plinth {

// Lives in shared memory.
class StrideFinder {
 public:
  // Gives a distance from 1 to 32. The whole block must call this, once.
  PLINTH_DEVICE u32 find(const Cursor& bytes, u32 begin, u32 size) {
    // Each lane tries one distance. The samples are spread by the golden ratio, so that they follow no stride.
    u32 hits = 0;
    for (u32 sample = warp_in_block(); sample < SAMPLES; sample += WARPS) {
      const u32 position = begin + __umulhi(sample * 0x9e3779b1, size);
      hits += position >= WARP_SIZE && bytes.load32(position) == bytes.load32(position - 1 - lane_id());
    }
    hits_[warp_in_block()][lane_id()] = hits;
    __syncthreads();

    u32 total = 0;
    for (u32 warp = 0; warp < WARPS; ++warp) total += hits_[warp][lane_id()];
    const u32 most = warp_max(total);
    // A stride's multiples do about as well as it does, and cost more to write.
    return __ffs(ballot(8 * total >= 7 * most));
  }

 private:
  static constexpr u32 SAMPLES = 128;
  static constexpr u32 WARPS = SEGMENT_THREADS / WARP_SIZE;

  u8 hits_[WARPS][WARP_SIZE];
};

}  // namespace plinth
