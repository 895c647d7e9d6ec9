// Finds accesses to shared memory that no barrier orders, as compute-sanitizer's racecheck does. Two threads race if
// both touch a byte, unless both only read it or both use atomics. It is no excuse that they write the same value.
#pragma once

#include <cstddef>
#include <cstdint>

namespace plinth::sim {

enum class Access { kRead, kWrite, kAtomic };

// Faults if the running thread's access races with an earlier one.
void check_for_race(Access access, uintptr_t address, size_t bytes);

// All accesses so far come before those that follow: the block's, or the running warp's among its own lanes.
void order_block();
void order_warp();

}  // namespace plinth::sim
