// Unsigned integers of 256 bits, which hold any product of two decimals. Arithmetic wraps.
#pragma once

#include "common/powers.cuh"

namespace plinth::expr {

struct Magnitude {
  u128 low, high = 0;

  static PLINTH_DEVICE Magnitude product(u128 a, u128 b) {
    const auto part = [](u128 x, u128 y) { return u128{static_cast<u64>(x)} * static_cast<u64>(y); };
    const auto middle = [](u128 x) { return Magnitude{x << 64, x >> 64}; };
    return Magnitude{part(a, b), part(a >> 64, b >> 64)} + middle(part(a, b >> 64)) + middle(part(a >> 64, b));
  }

  PLINTH_DEVICE Magnitude operator+(const Magnitude& other) const {
    const u128 sum = low + other.low;
    return {sum, high + other.high + (sum < low)};
  }

  PLINTH_DEVICE Magnitude operator-(const Magnitude& other) const {
    return {low - other.low, high - other.high - (low < other.low)};
  }

  PLINTH_DEVICE Magnitude operator*(u128 factor) const { return product(low, factor) + Magnitude{0, high * factor}; }

  PLINTH_DEVICE bool operator<(const Magnitude& other) const {
    return high == other.high ? low < other.low : high < other.high;
  }

  // Divides it in place, and gives the remainder.
  PLINTH_DEVICE u32 divide(u32 divisor) {
    u64 remainder = 0;
    const auto divide_half = [&](u128& half) {
      u128 quotient = 0;
#pragma unroll
      for (i32 shift = 96; shift >= 0; shift -= 32) {
        const u64 dividend = remainder << 32 | static_cast<u32>(half >> shift);
        quotient = quotient << 32 | dividend / divisor;
        remainder = dividend % divisor;
      }
      half = quotient;
    };
    if (high != 0) divide_half(high);
    divide_half(low);
    return remainder;
  }

  // The same for a divisor of up to 255 bits, one bit at a time where halves are not enough.
  PLINTH_DEVICE Magnitude divide(const Magnitude& divisor) {
    if (high == 0 && divisor.high == 0) {
      const u128 dividend = low;
      low /= divisor.low;
      return {dividend - low * divisor.low};
    }
    Magnitude remainder = {0};
#pragma unroll 1
    for (u32 bit = 0; bit < 256; ++bit) {
      remainder = remainder + remainder + Magnitude{high >> 127};
      *this = *this + *this;
      if (!(remainder < divisor)) remainder = remainder - divisor, low |= 1;
    }
    return remainder;
  }

  PLINTH_DEVICE Magnitude operator/(u32 divisor) const {
    Magnitude quotient = *this;
    quotient.divide(divisor);
    return quotient;
  }

  // Drops at least one digit, rounding half up or else down.
  PLINTH_DEVICE void drop_digits(u32 digits, bool rounds) {
    constexpr u32 AT_ONCE = 9;
    for (; digits > AT_ONCE; digits -= AT_ONCE) divide(1'000'000'000);
    const u32 divisor = power_of_ten<u32>(digits);
    if (divide(divisor) >= divisor / 2 && rounds) *this = *this + Magnitude{1};
  }

  // Multiplies it by 2^`exponent`, rounding down, and says whether that was exact. An exponent is less than 128.
  PLINTH_DEVICE bool shift(i32 exponent) {
    if (exponent > 0) *this = *this * (u128{1} << exponent);
    bool is_exact = true;
    for (; exponent < 0; exponent += 31) is_exact &= divide(1u << lesser(-exponent, 31)) == 0;
    return is_exact;
  }
};

}  // namespace plinth::expr
