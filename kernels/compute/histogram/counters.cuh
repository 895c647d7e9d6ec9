// Three ways for a block to count in shared memory, on the way to its window of the 64-bit counts.
//
// Each starts from words of zero. Any thread may add() a place, which is not counted if it is past the window's size.
// After a barrier, all threads flush() together.
#pragma once

#include "common/atomic.cuh"
#include "compute/histogram/abi.h"

namespace plinth {

using CounterWords = u32[COUNTER_WORDS];

// A word for each bin, and one more for the rows that are not counted, which is quicker than a branch around each
// addition. The host keeps a block's rows below 2^32.
struct WordCounters {
  CounterWords& words;
  Output<u64> counts;

  PLINTH_DEVICE void add(u32 place, u32 size) const { atomicAdd(&words[lesser(place, size)], 1u); }

  PLINTH_DEVICE void flush() const {
    for (u32 place = threadIdx.x; place < counts.size; place += HISTOGRAM_THREADS) {
      if (words[place] != 0) atomic_add(counts[place], words[place]);
    }
  }
};

// Half a word for each bin. A half is left to wrap around and to carry into its neighbour. The one thread that sees it
// happen makes up for both in the 64-bit counts, so no other has to wait.
struct HalfCounters {
  static constexpr u32 FULL = 0xffff;

  CounterWords& words;
  Output<u64> counts;

  PLINTH_DEVICE void add(u32 place, u32 size) const {
    if (place >= size) return;
    const u32 one = place % 2 == 0 ? 1 : FULL + 1;
    const u32 before = atomicAdd(&words[place / 2], one);
    if ((~before & one * FULL) == 0) make_up_for_wrap(counts, place, before);
  }

  PLINTH_DEVICE void flush() const {
    for (u32 place = threadIdx.x; place < counts.size; place += HISTOGRAM_THREADS) {
      const u32 count = words[place / 2] >> place % 2 * 16 & FULL;
      if (count != 0) atomic_add(counts[place], count);
    }
  }

  static __device__ __noinline__ void make_up_for_wrap(Output<u64> counts, u32 place, u32 before) {
    atomic_add(counts[place], FULL + 1);
    if (place % 2 == 1 || place + 1 == counts.size) return;
    // The carry gave the upper half one too many, or else took it from full to zero.
    atomic_add(counts[place + 1], before >> 16 == FULL ? FULL : ~u64{0});
  }
};

// Each slot goes to the first bin that asks for it, and the other bins are counted in global memory. A hot bin is
// likely to ask early, and it is the hot bins whose atomics would queue up there.
struct CachedCounters {
  static constexpr u32 SLOTS = COUNTER_WORDS / 2, FREE = 0;

  CounterWords& words;
  Output<u64> counts;

  // One more than the place that has the slot.
  PLINTH_DEVICE u32& owner(u32 slot) const { return words[slot]; }
  PLINTH_DEVICE u32& count(u32 slot) const { return words[SLOTS + slot]; }

  PLINTH_DEVICE void add(u32 place, u32 size) const {
    if (place >= size) return;
    const u32 slot = __umulhi(place * 0x9e3779b1, SLOTS);
    const u32 found = atomicCAS(&owner(slot), FREE, place + 1);
    if (found == FREE || found == place + 1) {
      atomicAdd(&count(slot), 1u);
    } else {
      atomic_add(counts[place], 1);
    }
  }

  // Frees every slot too.
  PLINTH_DEVICE void flush() const {
    for (u32 slot = threadIdx.x; slot < SLOTS; slot += HISTOGRAM_THREADS) {
      if (owner(slot) != FREE) atomic_add(counts[owner(slot) - 1], count(slot));
      owner(slot) = FREE;
      count(slot) = 0;
    }
  }
};

}  // namespace plinth
