// Arithmetic in 64 bits, which is enough for nearly all values of even the widest decimals. A result that does not fit
// here proves nothing: its tile is evaluated again by `Wide`.
#pragma once

#include "common/powers.cuh"
#include "expr/division.cuh"

namespace plinth::expr {

struct Narrow {
  using Word = i64;
  static constexpr u32 ROWS = EXPR_TILE_ROWS / WARP_SIZE;
  using Values = Word[ROWS];

  // Leaves the result in `a`, and gives the rows where it does not fit.
  static PLINTH_DEVICE u32 exact(const ExprStep& step, Values& a, Values& b) {
    if (step.left_up > MOST_DIGITS || step.right_up > MOST_DIGITS || step.down > MOST_DIGITS) return ALL_LANES;
    u32 misfits = scale_up(a, step.left_up) | scale_up(b, step.right_up);
    switch (step.arithmetic) {
      case ExprArithmetic::Add:
        misfits |= assign(a, [&](u32 i) { return sum(a[i], b[i]); });
        break;
      case ExprArithmetic::Subtract:
        misfits |= assign(a, [&](u32 i) { return difference(a[i], b[i]); });
        break;
      case ExprArithmetic::SubtractFrom:
        misfits |= assign(a, [&](u32 i) { return difference(b[i], a[i]); });
        break;
      default:
        misfits |= assign(a, [&](u32 i) { return product(a[i], b[i]); });
        break;
    }
    if (step.down != 0) scale_down(a, power_of_ten<u64>(step.down), step.rounds);
    return misfits;
  }

  static __device__ __noinline__ Checked<Word> divide(Division<Word> division) {
    if (division.dividend_up > MOST_DIGITS || division.divisor_up > MOST_DIGITS) return {0, false};
    const Checked<Word> dividend = product(division.dividend, power_of_ten<Word>(division.dividend_up));
    const Checked<Word> divisor = product(division.divisor, power_of_ten<Word>(division.divisor_up));
    if (!dividend.fits || !divisor.fits || divisor.value == 0) return {0, false};
    const u64 a = magnitude_of(dividend.value), b = magnitude_of(divisor.value);
    const u64 size = division.wants_remainder ? a % b : (a + b / 2) / b;
    return {static_cast<Word>(division.is_negative() ? -size : size), size <= INT64_MAX};
  }

  // Each cast gives a function of one number, having done what is the same for all.

  // Doubles that hold both terms exactly give a quotient that is rounded once. Rounding that again to a float can go
  // wrong only from exactly half way between two floats.
  static PLINTH_DEVICE auto to_float(const ExprStep& step) {
    const u32 digits = step.down;
    return [digits, divisor = power_of_ten<double>(digits), is_single = step.is_single](Word value) -> Checked<Word> {
      if (digits == 0) return {as_number(is_single ? static_cast<float>(value) : static_cast<double>(value)), true};
      const double quotient = static_cast<double>(value) / divisor;
      const bool is_rounded_once = digits <= EXACT_DOUBLE_DIGITS && magnitude_of(value) <= u64{1} << 53;
      if (!is_single) return {as_number(quotient), is_rounded_once};
      const bool is_half_way = (as_number(quotient) & 0x1fffffff) == 0x10000000;
      return {as_number(static_cast<float>(quotient)), is_rounded_once && !is_half_way};
    };
  }

  static PLINTH_DEVICE auto to_integer(const ExprStep&) {
    return [](Word number) -> Checked<Word> {
      const bool fits = fabs(as_float(number)) < 0x1p63;
      return {fits ? static_cast<i64>(as_float(number)) : 0, fits};
    };
  }

  // Away from a half, the digits that a double prints as round the way that the double does.
  static PLINTH_DEVICE auto to_decimal(const ExprStep& step) {
    const u32 digits = step.left_up;
    return [digits, factor = power_of_ten<double>(digits)](Word number) -> Checked<Word> {
      const double scaled = as_float(number) * factor, nearest = rint(scaled);
      const bool is_clear = digits <= EXACT_DOUBLE_DIGITS && 0.5 - fabs(scaled - nearest) > fabs(scaled) * 0x1p-50;
      return {is_clear ? static_cast<i64>(nearest) : 0, is_clear};
    };
  }

  // The nearest `Word` to a step's bound.
  static PLINTH_DEVICE Word bound(i128 value) {
    return fits_64_bits(value) ? static_cast<Word>(value) : value < 0 ? INT64_MIN : INT64_MAX;
  }

 private:
  // The greatest powers of ten that a `Word` and a double hold exactly.
  static constexpr u32 MOST_DIGITS = 18, EXACT_DOUBLE_DIGITS = 22;

  template <class Compute>
  static PLINTH_DEVICE u32 assign(Values& values, Compute compute) {
    return rows_where<ROWS>([&](u32 i) {
      const Checked<Word> result = compute(i);
      values[i] = result.value;
      return !result.fits;
    });
  }

  static PLINTH_DEVICE Checked<Word> sum(Word a, Word b) {
    const Word result = static_cast<u64>(a) + b;
    return {result, ((a ^ result) & (b ^ result)) >= 0};
  }

  static PLINTH_DEVICE Checked<Word> difference(Word a, Word b) {
    const Word result = static_cast<u64>(a) - b;
    return {result, ((a ^ b) & (a ^ result)) >= 0};
  }

  static PLINTH_DEVICE Checked<Word> product(Word a, Word b) {
    const i128 result = i128{a} * b;
    return {static_cast<Word>(result), fits_64_bits(result)};
  }

  static PLINTH_DEVICE u32 scale_up(Values& values, u32 digits) {
    if (digits == 0) return 0;
    const Word factor = power_of_ten<Word>(digits);
    return assign(values, [&](u32 i) { return product(values[i], factor); });
  }

  // The reciprocal gives a quotient that is right, or one too small.
  static PLINTH_DEVICE void scale_down(Values& values, u64 divisor, bool rounds) {
    const u64 reciprocal = UINT64_MAX / divisor, half = rounds ? divisor / 2 : 0;
    each_row<ROWS>([&](u32 i) {
      const u64 dividend = magnitude_of(values[i]) + half, estimate = __umul64hi(dividend, reciprocal);
      const Word quotient = estimate + (dividend - estimate * divisor >= divisor);
      values[i] = values[i] < 0 ? -quotient : quotient;
    });
  }
};

}  // namespace plinth::expr
