// Shares one long stream of runs (see runs.cuh) among the warps of a block.
//
// A chain of runs cannot be entered in the middle, so each warp guesses. It tries the bytes at its share's start until
// one leads through a dozen runs that a writer might have made. Chains that meet stay together, so the last of those is
// most likely a true run. Each warp then walks up to the next one's guess, which proves it. Where that fails, the warp
// takes all the rest.
#pragma once

#include "parquet/read/abi.h"
#include "parquet/read/run_walk.cuh"

namespace plinth {

// One warp's runs: where the first is, and their values. A warp that has none has no values.
struct RunShare {
  u32 position, begin, end;
};

// Lives in shared memory.
class RunSplitter {
 public:
  // Shares a stream's first `count` values. The whole block must call this, and a barrier must come between two calls.
  PLINTH_DEVICE RunShare split(Bytes bytes, u32 width, u32 count) {
    const u32 warp = warp_in_block(), share = bytes.size / WARPS;
    const u32 start = warp == 0 ? 0 : guess(Cursor(bytes), width, warp * share, (warp + 1) * share);
    if (lane_id() == 0) starts_[warp] = start;
    __syncthreads();
    const u32 later = ballot(lane_id() > warp && starts_[lane_id()] != NONE);
    u32 values = start == NONE ? 0 : count;
    if (start != NONE && later != 0) {
      values = values_before(bytes.from(start), width, starts_[lowest_bit(later)] - start, count);
    }
    if (lane_id() == 0) values_[warp] = values;
    __syncthreads();
    const u64 end = from_lane(inclusive_sum<u64>(values_[lane_id()]), warp);
    return {start, static_cast<u32>(lesser<u64>(end - values, count)), static_cast<u32>(lesser<u64>(end, count))};
  }

 private:
  static constexpr u32 WARPS = LONG_PAGE_THREADS / WARP_SIZE;
  static_assert(WARPS == WARP_SIZE, "a lane stands for each warp");
  static constexpr u32 LIKELY_RUNS = 12;
  // Most writers keep the header of a packed run to one byte.
  static constexpr u32 MOST_GROUPS = 63;

  // The run after the one at `position`, or NONE unless that is a likely one.
  static PLINTH_DEVICE u32 after_likely_run(const Cursor& stream, u32 width, u32 position) {
    if (position >= stream.size()) return NONE;
    const Run run = read_run(stream, position, width);
    const bool is_likely = run.is_packed ? run.count <= 8 * MOST_GROUPS : run.value_or_position <= low_bits(width);
    return is_likely && run.count > 0 ? run.next : NONE;
  }

  // A likely run from `low` up to `high`, or NONE.
  static PLINTH_DEVICE u32 guess(const Cursor& stream, u32 width, u32 low, u32 high) {
    for (u32 first = low; first <= low + MOST_GROUPS * width + 1; first += WARP_SIZE) {
      u32 position = first + lane_id();
      for (u32 run = 0; run < LIKELY_RUNS; ++run) position = after_likely_run(stream, width, position);
      const u32 lanes = ballot(position < high);
      if (lanes != 0) return from_lane(position, lowest_bit(lanes));
    }
    return NONE;
  }

  // The values before a run that starts at `position`, or `most` if there are more or none starts there.
  static PLINTH_DEVICE u32 values_before(Bytes bytes, u32 width, u32 position, u32 most) {
    for (RunWalk walk(bytes, width); walk.passed() < most && walk.step();) {
      const u32 lanes = ballot(walk.run.header >= position && walk.run.begin < walk.run.end);
      if (lanes == 0) continue;
      const LaneRun found = from_lane(walk.run, lowest_bit(lanes));
      return found.header == position ? lesser(found.begin, most) : most;
    }
    return most;
  }

  u32 starts_[WARPS], values_[WARPS];
};

}  // namespace plinth
