// Collectives over a whole warp. All 32 lanes must call each one together.
#pragma once

#include <cstring>

#include "common/bits.cuh"

namespace plinth {

// A bit for each lane below the caller's.
PLINTH_DEVICE u32 lanes_below() { return (1u << lane_id()) - 1; }
// The same, with the caller's own.
PLINTH_DEVICE u32 lanes_up_to() { return (2u << lane_id()) - 1; }

PLINTH_DEVICE u32 ballot(bool holds) { return __ballot_sync(ALL_LANES, holds); }
PLINTH_DEVICE bool any_lane(bool holds) { return __any_sync(ALL_LANES, holds); }

// Each lane gets the value of the lane that it names, modulo 32. `T` is any plain struct or number.
template <class T>
PLINTH_DEVICE T from_lane(T value, u32 lane) {
  constexpr u32 WORDS = (sizeof(T) + 3) / 4;
  u32 words[WORDS] = {};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (u32 i = 0; i < WORDS; ++i) words[i] = __shfl_sync(ALL_LANES, words[i], lane);
  memcpy(&value, words, sizeof(T));
  return value;
}

// Each lane gets the merge of all lanes' values. Lane 0 merges them in the same order every time.
template <class T, class Merge>
PLINTH_DEVICE T warp_reduce(T value, Merge merge) {
#pragma unroll
  for (u32 distance = WARP_SIZE / 2; distance > 0; distance /= 2) {
    value = merge(value, from_lane(value, lane_id() ^ distance));
  }
  return value;
}

template <class T>
PLINTH_DEVICE T warp_sum(T value) {
  return warp_reduce(value, [](T a, T b) { return a + b; });
}

#if __CUDA_ARCH__ >= 800
PLINTH_DEVICE u32 warp_sum(u32 value) { return __reduce_add_sync(ALL_LANES, value); }
#endif

PLINTH_DEVICE u32 warp_max(u32 value) { return warp_reduce(value, greater<u32>); }

// Each lane gets the sum of its value and those of the lanes below.
template <class T>
PLINTH_DEVICE T inclusive_sum(T value) {
#pragma unroll
  for (u32 distance = 1; distance < WARP_SIZE; distance *= 2) {
    const T below = __shfl_up_sync(ALL_LANES, value, distance);
    if (lane_id() >= distance) value += below;
  }
  return value;
}

// Each lane owns a range of items, and `end` is the inclusive sum of their sizes. Gives the lane that owns `item`, or
// the last lane if none does.
PLINTH_DEVICE u32 owner_of(u32 item, u32 end) {
  u32 lane = 0;
#pragma unroll
  for (u32 stride = WARP_SIZE / 2; stride > 0; stride /= 2) {
    if (from_lane(end, lane + stride - 1) <= item) lane += stride;
  }
  return lane;
}

// Counts the caller in a counter in shared memory, which the lanes that are its `peers` share, and gives the count
// before. Unlike an atomic addition, it serves lanes in order.
template <class Counter>
PLINTH_DEVICE u32 take_turn_among(u32 peers, Counter& counter) {
  const u32 turn = counter + __popc(peers & lanes_below());
  __syncwarp();
  if (peers >> lane_id() == 1) counter = turn + 1;
  __syncwarp();
  return turn;
}

// The same among the lanes that have its `key`.
PLINTH_DEVICE u32 take_turn(u32 key, u32& counter) {
  return take_turn_among(__match_any_sync(ALL_LANES, key), counter);
}

// Zeroes an array in shared memory, between two barriers.
template <class T, u32 COUNT>
PLINTH_DEVICE void clear(T (&values)[COUNT]) {
  __syncwarp();
  for (u32 index = lane_id(); index < COUNT; index += WARP_SIZE) values[index] = 0;
  __syncwarp();
}

}  // namespace plinth
