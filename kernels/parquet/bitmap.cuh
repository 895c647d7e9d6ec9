// Up to 32 bits at any place in an array of words, lowest first.
#pragma once

#include "common/span.cuh"

namespace plinth {

// Other threads may be setting bits of the same words.
PLINTH_DEVICE void set_bits(Output<u32> words, u64 first, u32 bits) {
  const u32 low = bits << first % 32, high = __funnelshift_l(bits, 0, first % 32);
  if (low != 0) atomicOr(&words[first / 32], low);
  if (high != 0) atomicOr(&words[first / 32 + 1], high);
}

// `count` may not be 0.
PLINTH_DEVICE u32 get_bits(Output<u32> words, u64 first, u32 count) {
  return __funnelshift_r(words[first / 32], words[(first + count - 1) / 32], first % 32) & low_bits(count);
}

}  // namespace plinth
