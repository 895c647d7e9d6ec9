// Arrays of bits, which fill each byte or word from its lowest.
#pragma once

#include "common/cursor.cuh"
#include "common/warp.cuh"

namespace plinth {

// Bits past the end are clear.
PLINTH_DEVICE bool bit_at(Bytes bits, u64 index) { return WideCursor(bits).byte(index / 8) >> index % 8 & 1; }

// Sets up to 32 bits at any place. Other threads may be setting bits of the same words.
PLINTH_DEVICE void set_bits(Output<u32> words, u64 first, u32 bits) {
  const u32 low = bits << first % 32, high = __funnelshift_l(bits, 0, first % 32);
  if (low != 0) atomicOr(&words[first / 32], low);
  if (high != 0) atomicOr(&words[first / 32 + 1], high);
}

// From 1 to 32 bits at any place.
PLINTH_DEVICE u32 get_bits(Output<u32> words, u64 first, u32 count) {
  return __funnelshift_r(words[first / 32], words[(first + count - 1) / 32], first % 32) & low_bits(count);
}

// Sets the bit of each lane's row, if the bitmap reaches that far. A whole warp must call this, with 32 aligned rows.
PLINTH_DEVICE void store_bits(Output<u32> bitmap, u64 row, bool bit) {
  const u32 bits = ballot(bit);
  if (lane_id() == 0 && row / WARP_SIZE < bitmap.size) bitmap[row / WARP_SIZE] = bits;
}

}  // namespace plinth
