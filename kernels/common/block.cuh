// Collectives over a whole block. All its threads must call each one together.
#pragma once

#include "common/span.cuh"
#include "common/warp.cuh"

namespace plinth {

// Sizes that add up to more than any memory stay so, and the host then fails to allocate.
struct SaturatingSum {
  PLINTH_DEVICE u64 operator()(u64 a, u64 b) const { return a + b < a ? ~u64{0} : a + b; }
};

template <class T>
struct Prefix {
  // The sum over the threads before the caller, and over all.
  T before, total;
};

// Lives in shared memory. A barrier must come between two calls.
template <class T, u32 THREADS>
struct BlockScan {
  T of_warp[THREADS / WARP_SIZE];

  PLINTH_DEVICE Prefix<T> sum(T value) {
    const T inclusive = inclusive_sum(value);
    if (lane_id() == WARP_SIZE - 1) of_warp[warp_in_block()] = inclusive;
    __syncthreads();
    Prefix<T> prefix = {inclusive - value, 0};
#pragma unroll
    for (u32 warp = 0; warp < THREADS / WARP_SIZE; ++warp) {
      if (warp < warp_in_block()) prefix.before += of_warp[warp];
      prefix.total += of_warp[warp];
    }
    return prefix;
  }

  // Replaces each of any number of sizes by `total` and the sizes before it, and gives the last total. It ends with a
  // barrier.
  PLINTH_DEVICE u64 sum_in_place(Output<u64> values, u64 total = 0) {
    constexpr u32 EACH = 8;
    const SaturatingSum add;
    for (u64 first = 0; first < values.size; first += THREADS * EACH) {
      const u64 index = first + threadIdx.x * EACH;
      u64 own[EACH + 1] = {};
#pragma unroll
      for (u32 i = 0; i < EACH; ++i) own[i + 1] = add(own[i], index + i < values.size ? values[index + i] : 0);
      const Prefix<u64> prefix = scan(own[EACH], add);
#pragma unroll
      for (u32 i = 0; i < EACH; ++i) {
        if (index + i < values.size) values[index + i] = add(add(total, prefix.before), own[i]);
      }
      total = add(total, prefix.total);
      __syncthreads();
    }
    return total;
  }

  // The same as sum() for any associative `merge`, whose identity is T{}.
  template <class Merge>
  PLINTH_DEVICE Prefix<T> scan(T value, Merge merge) {
#pragma unroll
    for (u32 distance = 1; distance < WARP_SIZE; distance *= 2) {
      const T below = from_lane(value, lane_id() - distance);
      if (lane_id() >= distance) value = merge(below, value);
    }
    if (lane_id() == WARP_SIZE - 1) of_warp[warp_in_block()] = value;
    const T in_warp = from_lane(value, lane_id() - 1);
    __syncthreads();
    Prefix<T> prefix = {};
#pragma unroll
    for (u32 warp = 0; warp < THREADS / WARP_SIZE; ++warp) {
      if (warp == warp_in_block()) prefix.before = lane_id() == 0 ? prefix.total : merge(prefix.total, in_warp);
      prefix.total = merge(prefix.total, of_warp[warp]);
    }
    return prefix;
  }
};

// Lives in shared memory. A barrier must come between two calls of first().
template <u32 THREADS>
struct BlockVote {
  alignas(16) u32 of_warp[THREADS / WARP_SIZE];

  // The lowest thread for which `holds`, or else the last thread.
  PLINTH_DEVICE u32 first(bool holds) {
    const u32 lanes = ballot(holds);
    if (lane_id() == 0) of_warp[warp_in_block()] = lanes != 0 ? threadIdx.x + lowest_bit(lanes) : THREADS - 1;
    __syncthreads();
    u32 thread = THREADS - 1;
#pragma unroll
    for (const u32 candidate : of_warp) thread = lesser(thread, candidate);
    return thread;
  }
};

}  // namespace plinth
