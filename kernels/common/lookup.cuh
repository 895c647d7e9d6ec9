// Loads for the innermost loops of decoders, where the plain way to write them takes twice the work.
#pragma once

#include "common/span.cuh"

namespace plinth {

// The item that is `offset` bytes into an array. Where items lead to each other, that saves a multiplication a step.
template <class T, u32 COUNT>
PLINTH_DEVICE T at_offset(const T (&items)[COUNT], u32 offset) {
  assert(offset % sizeof(T) == 0 && offset / sizeof(T) < COUNT);
  return *reinterpret_cast<const T*>(reinterpret_cast<const u8*>(items) + offset);
}

// If `position` is below `limit`, the byte there, and else `otherwise`. `high` starts at position 0, and `low` at
// INT32_MIN. Unlike a cursor, this relies on the caller to have checked the position.
PLINTH_DEVICE u32 byte_of_either(Bytes low, Bytes high, i32 position, i32 limit, u32 otherwise) {
  assert(position >= limit || static_cast<u32>(position & INT32_MAX) < (position < 0 ? low.size : high.size));
#ifdef __CUDA_ARCH__
  const u64 start = position < 0 ? reinterpret_cast<u64>(low.data) + INT32_MIN : reinterpret_cast<u64>(high.data);
  // Left to itself, the compiler branches around the load.
  asm volatile("{ .reg .pred p; setp.lt.s32 p, %1, %2; @p ld.global.u8 %0, [%3]; }"
               : "+r"(otherwise)
               : "r"(position), "r"(limit), "l"(start + static_cast<u32>(position)));
  return otherwise;
#else
  return position < limit ? (position < 0 ? low : high)[position & INT32_MAX] : otherwise;
#endif
}

}  // namespace plinth
