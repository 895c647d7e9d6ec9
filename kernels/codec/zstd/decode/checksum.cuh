// A frame's checksum: the low half of XXH64 with a seed of 0.
#pragma once

#include "common/warp.cuh"
#include "common/xxhash.cuh"

namespace plinth::zstd {

// The hash is four chains over stripes of 32 bytes. Four threads follow them, and the whole block loads and multiplies
// ahead for those. Lives in shared memory.
template <u32 THREADS>
class Checksum {
 public:
  // The whole block must call this, after a barrier that follows the last other use of this memory. Thread 0 gets the
  // result.
  PLINTH_DEVICE u32 of(const Cursor& bytes) {
    using namespace xxhash;
    const u32 words = bytes.size() / STRIPE * CHAINS, chain = threadIdx.x;
    u64 state = start_of(chain);
    for (u32 first = 0; first < words; first += BATCH) {
      const u32 count = lesser(BATCH, words - first);
      for (u32 i = threadIdx.x; i < count; i += THREADS) products_[i] = bytes.load64(8 * (first + i)) * PRIME_2;
      __syncthreads();
      if (chain < CHAINS) {
#pragma unroll 4
        for (u32 i = chain; i < count; i += CHAINS) state = advance(state, products_[i]);
      }
      __syncthreads();
    }
    if (warp_in_block() != 0) return 0;
    return finish({from_lane(state, 0), from_lane(state, 1), from_lane(state, 2), from_lane(state, 3)}, bytes);
  }

 private:
  static constexpr u32 BATCH = 8 * THREADS;

  u64 products_[BATCH];
};

}  // namespace plinth::zstd
