// The order of floats, which are handled as integers with their bits. `width` is a float's size in bytes.
#pragma once

#include "common/kernel.cuh"

namespace plinth {

// All the bits but the sign.
PLINTH_DEVICE constexpr u64 magnitude_bits(u32 width) { return (u64{1} << (8 * width - 1)) - 1; }

PLINTH_DEVICE constexpr u64 infinity_bits(u32 width) {
  return width == 8 ? 0x7ff0000000000000 : width == 4 ? 0x7f800000 : 0x7c00;
}

// Makes every NaN the same one, which is positive.
template <class Word>
PLINTH_DEVICE Word with_one_nan(Word bits, u32 width) {
  const Word infinity = infinity_bits(width);
  return (bits & static_cast<Word>(magnitude_bits(width))) > infinity ? infinity | infinity >> 1 : bits;
}

// The same, and makes -0.0 into 0.0. Floats that group or join together then have equal bits.
PLINTH_DEVICE u64 normalized_float(u64 bits, u32 width) {
  return (bits & magnitude_bits(width)) == 0 ? 0 : with_one_nan(bits, width);
}

// Turns sign-extended bits into a signed integer that sorts in IEEE 754's total order, and back again.
template <class Signed>
PLINTH_DEVICE Signed in_total_order(Signed bits, u32 width) {
  return bits < 0 ? bits ^ static_cast<Signed>(magnitude_bits(width)) : bits;
}

// What min and max compare: -0.0 is before 0.0, and NaN is greatest.
template <class Signed>
PLINTH_DEVICE Signed float_key(Signed bits, u32 width) {
  return in_total_order(with_one_nan(bits, width), width);
}

}  // namespace plinth
