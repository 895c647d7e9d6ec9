// CUDA's atomics. A simulated thread runs undisturbed until it waits, so plain operations are atomic.
//
// The overloads are CUDA's own: `uint64_t` is `unsigned long`, which has none there either.
#pragma once

#include "runtime/kernel_api.h"

#define PLINTH_SIM_ATOMIC(name, T, updated, ...)                                                \
  [[gnu::no_sanitize_address]] inline T name(T* address, __VA_OPT__(T __VA_ARGS__, ) T value) { \
    ::plinth::sim::check_atomic(address, sizeof(T));                                            \
    const T old = *address;                                                                     \
    *address = updated;                                                                         \
    return old;                                                                                 \
  }

PLINTH_SIM_ATOMIC(atomicAdd, unsigned, old + value)
PLINTH_SIM_ATOMIC(atomicAdd, unsigned long long, old + value)
PLINTH_SIM_ATOMIC(atomicAdd, double, old + value)
PLINTH_SIM_ATOMIC(atomicMax, unsigned, value > old ? value : old)
PLINTH_SIM_ATOMIC(atomicMax, unsigned long long, value > old ? value : old)
PLINTH_SIM_ATOMIC(atomicOr, unsigned, old | value)
PLINTH_SIM_ATOMIC(atomicOr, unsigned long long, old | value)
PLINTH_SIM_ATOMIC(atomicXor, unsigned, old ^ value)
PLINTH_SIM_ATOMIC(atomicExch, unsigned, value)
PLINTH_SIM_ATOMIC(atomicCAS, unsigned, old == expected ? value : old, expected)
PLINTH_SIM_ATOMIC(atomicCAS, unsigned long long, old == expected ? value : old, expected)
