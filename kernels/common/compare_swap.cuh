// Compare-and-swap on the types that CUDA has none for.
#pragma once

#include "common/kernel.cuh"

namespace plinth {

// Stores `value` if `place` holds `expected`, and gives what it held.
PLINTH_DEVICE u64 atomic_compare_swap(u64& place, u64 expected, u64 value) {
  return atomicCAS(reinterpret_cast<unsigned long long*>(&place), expected, value);
}

// Sets a 32-bit enum, unless another thread has changed it from zero.
template <class Enum>
PLINTH_DEVICE void atomic_set_once(Enum& place, Enum value) {
  static_assert(sizeof(Enum) == sizeof(u32));
  atomicCAS(reinterpret_cast<u32*>(&place), 0u, static_cast<u32>(value));
}

}  // namespace plinth
