// The double that is nearest to the exact sum of a group's bands.
#pragma once

#include "column/floats.cuh"
#include "compute/group/abi.h"

namespace plinth::group {

class ExactFloatSum {
 public:
  // `words` are the three of a band's own sum.
  PLINTH_DEVICE void add(u32 band, Input<u64> words) {
    if (band == INFINITE_BAND) {
      has_infinity_ = words[0] != 0, has_negative_infinity_ = words[1] != 0;
      return;
    }
    const u32 first = band * BAND_EXPONENTS / 64, shift = band * BAND_EXPONENTS % 64;
    const u64 sign = static_cast<i64>(words[2]) >> 63;
    u128 carry = 0;
    u64 below = 0;
    for (u32 index = first; index < FLOAT_SUM_WORDS; ++index) {
      const u64 word = index - first < 3 ? words[index - first] : sign;
      carry = (carry >> 64) + sum_[index] + static_cast<u64>((u128{word} << 64 | below) >> (64 - shift));
      sum_[index] = carry;
      below = word;
    }
  }

  // It may be called once.
  PLINTH_DEVICE double nearest() {
    constexpr u64 SIGN_BIT = u64{1} << 63;
    if (has_infinity_ && has_negative_infinity_) return __longlong_as_double(with_one_nan(~u64{0}, 8));
    if (has_infinity_ || has_negative_infinity_)
      return __longlong_as_double(infinity_bits(8) | (has_infinity_ ? 0 : SIGN_BIT));
    const u64 sign = sum_[FLOAT_SUM_WORDS - 1] & SIGN_BIT;
    if (sign != 0) negate();
    return __longlong_as_double(rounded() | sign);
  }

 private:
  // The bit of the sum that stands for the least double above zero.
  static constexpr u32 LEAST_BIT = BAND_BIAS + 1;

  PLINTH_DEVICE void negate() {
    bool carry = true;
    for (u64& word : sum_) {
      word = ~word + carry;
      carry = carry && word == 0;
    }
  }

  // A tie goes to the even mantissa. Adding the mantissa to the exponent carries as rounding must.
  PLINTH_DEVICE u64 rounded() const {
    u32 low = 0, high = FLOAT_SUM_WORDS - 1;
    while (low < high && sum_[low] == 0) ++low;
    while (high > low && sum_[high] == 0) --high;
    if (sum_[low] == 0) return 0;
    const u32 lowest = 64 * low + __ffsll(sum_[low]) - 1, highest = 64 * high + 63 - __clzll(sum_[high]);
    const u32 last_kept = greater(highest, LEAST_BIT + 52) - 52;
    const u64 with_half = bits_at(last_kept - 1), mantissa = with_half / 2;
    const bool goes_up = with_half % 2 != 0 && (lowest < last_kept - 1 || mantissa % 2 != 0);
    return lesser((u64{last_kept - LEAST_BIT} << 52) + mantissa + goes_up, infinity_bits(8));
  }

  PLINTH_DEVICE u64 bits_at(u32 first) const {
    const u64 above = first / 64 + 1 < FLOAT_SUM_WORDS ? sum_[first / 64 + 1] : 0;
    return (u128{above} << 64 | sum_[first / 64]) >> first % 64;
  }

  u64 sum_[FLOAT_SUM_WORDS] = {};
  bool has_infinity_ = false, has_negative_infinity_ = false;
};

}  // namespace plinth::group
