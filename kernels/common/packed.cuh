// Arithmetic on the bytes or halves of a word or a vector, all at once.
#pragma once

#include "common/bits.cuh"

namespace plinth {

// Byte i is bit i of `bits`, of which only the lowest four count.
PLINTH_DEVICE u32 bits_to_bytes(u32 bits) { return (bits & 0xf) * 0x00204081 & 0x01010101; }

// Each byte is all ones if its highest bit is set, and else zero.
PLINTH_DEVICE u32 signs_to_masks(u32 bytes) {
#ifdef __CUDA_ARCH__
  u32 masks;
  asm("prmt.b32 %0, %1, 0, 0xba98;" : "=r"(masks) : "r"(bytes));
  return masks;
#else
  return (bytes >> 7 & 0x01010101) * 0xff;
#endif
}

// Word `index` of an array of T, a byte or a half, whose item i is all ones if bit i of `bits` is set and else zero.
template <class T>
PLINTH_DEVICE u32 bits_to_masks(u32 bits, u32 index) {
  const u32 in_signs = (bits >> index / sizeof(T) * 4 & 0xf) * 0x10204080;
  const u32 sources = sizeof(T) == 1 ? 0x3210 : index % 2 == 0 ? 0x1100 : 0x3322;
#ifdef __CUDA_ARCH__
  u32 masks;
  asm("prmt.b32 %0, %1, 0, %2;" : "=r"(masks) : "r"(in_signs), "r"(sources | 0x8888));
  return masks;
#else
  return (__byte_perm(in_signs, 0, sources) >> 7 & 0x01010101) * 0xff;
#endif
}

// `total` plus each byte of `bytes`, read as a T, times the matching byte of `weights`.
template <class T>
PLINTH_DEVICE i32 add_weighted_bytes(i32 total, u32 bytes, u32 weights) {
#ifdef __CUDA_ARCH__
  if constexpr (T(-1) < T(1)) {
    return __dp4a(static_cast<i32>(bytes), static_cast<i32>(weights), total);
  } else {
    return __dp4a(bytes, weights, static_cast<u32>(total));
  }
#else
  for (u32 shift = 0; shift < 32; shift += 8) {
    total += static_cast<T>(bytes >> shift) * static_cast<T>(weights >> shift);
  }
  return total;
#endif
}

// The least of three words' upper halves, and of their lower halves, as unsigned.
PLINTH_DEVICE u32 least_halves(u32 a, u32 b, u32 c) {
#ifdef __CUDA_ARCH__
  return __vimin3_u16x2(a, b, c);
#else
  return lesser(lesser(a, b), c) >> 16 << 16 | lesser(lesser(a << 16, b << 16), c << 16) >> 16;
#endif
}

// The first `count` bytes of `first`, and the rest of `rest`.
PLINTH_DEVICE uint4 with_first(u32 count, uint4 first, uint4 rest) {
  const auto merge = [&](u32 a, u32 b, u32 offset) {
    const u32 mask = low_bits(8 * (greater(count, offset) - offset));
    return (a & mask) | (b & ~mask);
  };
  return make_uint4(merge(first.x, rest.x, 0), merge(first.y, rest.y, 4), merge(first.z, rest.z, 8),
                    merge(first.w, rest.w, 12));
}

}  // namespace plinth
