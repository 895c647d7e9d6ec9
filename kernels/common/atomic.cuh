// The atomic operations that CUDA lacks, or has only for other types.
#pragma once

#include "common/kernel.cuh"

namespace plinth {

// A relaxed atomic load, which is what a volatile one is in PTX. Unlike an atomic update, many can be served at once.
template <class T>
PLINTH_DEVICE T atomic_load(const T& place) {
  return *static_cast<const volatile T*>(&place);
}

// CUDA has these for unsigned long long alone, which is another type than u64 of the same width.
PLINTH_DEVICE u64 atomic_add(u64& total, u64 value) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(&total), static_cast<unsigned long long>(value));
}

PLINTH_DEVICE u64 atomic_max(u64& most, u64 value) {
  return atomicMax(reinterpret_cast<unsigned long long*>(&most), static_cast<unsigned long long>(value));
}

PLINTH_DEVICE u64 atomic_or(u64& bits, u64 more) {
  return atomicOr(reinterpret_cast<unsigned long long*>(&bits), static_cast<unsigned long long>(more));
}

// Stores `value` if `place` holds `expected`, and gives what it held.
PLINTH_DEVICE u64 atomic_compare_swap(u64& place, u64 expected, u64 value) {
  return atomicCAS(reinterpret_cast<unsigned long long*>(&place), expected, value);
}

PLINTH_DEVICE u32 atomic_compare_swap(u32& place, u32 expected, u32 value) {
  return atomicCAS(&place, expected, value);
}

// Sets a 32-bit enum that other threads may be setting too.
template <class Enum>
PLINTH_DEVICE void atomic_set(Enum& place, Enum value) {
  static_assert(sizeof(Enum) == sizeof(u32));
  atomicExch(reinterpret_cast<u32*>(&place), static_cast<u32>(value));
}

// Sets a 32-bit enum, unless another thread has changed it from zero.
template <class Enum>
PLINTH_DEVICE void atomic_set_once(Enum& place, Enum value) {
  static_assert(sizeof(Enum) == sizeof(u32));
  atomicCAS(reinterpret_cast<u32*>(&place), 0u, static_cast<u32>(value));
}

}  // namespace plinth
