// The bits and bytes of one word.
#pragma once

#include "common/kernel.cuh"

namespace plinth {

// A word with its lowest `count` bits set, for any count.
PLINTH_DEVICE u32 low_bits(u32 count) { return __funnelshift_lc(ALL_LANES, 0, count); }

// `count` is above 0 and below the word's width.
template <class Word>
PLINTH_DEVICE Word rotate_left(Word word, u32 count) {
  return word << count | word >> (8 * u32{sizeof(Word)} - count);
}

PLINTH_DEVICE u64 swap_bytes(u64 word) {
  return u64{__byte_perm(static_cast<u32>(word), 0, 0x0123)} << 32 |
         __byte_perm(static_cast<u32>(word >> 32), 0, 0x0123);
}

// The position of the lowest or highest set bit. With none, it is all ones.
PLINTH_DEVICE u32 lowest_bit(u32 word) { return __ffs(word) - 1; }
PLINTH_DEVICE u32 highest_bit(u32 word) { return 31 - __clz(word); }

// Zigzag numbers 0, -1, 1, -2 and so on in turn, so that a small number has few bits whatever its sign.
PLINTH_DEVICE u64 to_zigzag(i64 number) { return static_cast<u64>(number) << 1 ^ static_cast<u64>(number >> 63); }
PLINTH_DEVICE u64 from_zigzag(u64 zigzag) { return zigzag >> 1 ^ (0 - zigzag % 2); }

}  // namespace plinth
