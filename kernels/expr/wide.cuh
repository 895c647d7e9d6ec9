// Arithmetic on 128-bit values, exact in every step. A result that does not fit here is an overflow.
#pragma once

#include "expr/magnitude.cuh"
#include "expr/narrow.cuh"

namespace plinth::expr {

struct Wide {
  using Word = i128;
  static constexpr u32 ROWS = Narrow::ROWS / 2;
  using Values = Word[ROWS];

  static PLINTH_DEVICE u32 exact(const ExprStep& step, Values& a, Values& b) {
    return rows_where<ROWS>([&](u32 i) {
      const Checked<Word> result = exact_row(step, a[i], b[i]);
      a[i] = result.value;
      return !result.fits;
    });
  }

  // A dividend may need more digits than any one power of ten has. If 256 bits cannot hold it, its quotient overflows.
  static __device__ __noinline__ Checked<Word> divide(Division<Word> division) {
    constexpr u32 MOST_DIGITS = 38;
    const u32 digits = lesser<u32>(division.dividend_up, MOST_DIGITS);
    const u32 factor = power_of_ten<u32>(division.dividend_up - digits);
    Magnitude dividend = scaled(division.dividend, digits);
    if (division.divisor == 0 || (factor > 1 && dividend.high >= (u128{1} << 127) / factor)) return {0, false};
    const Magnitude divisor = scaled(division.divisor, division.divisor_up);
    // The divisor of a quotient is not scaled, so it has no high half.
    dividend = dividend * factor + Magnitude{division.wants_remainder ? 0 : divisor.low / 2};
    const Magnitude remainder = dividend.divide(divisor);
    return with_sign(division.wants_remainder ? remainder : dividend, division.is_negative());
  }

  static PLINTH_DEVICE auto to_float(const ExprStep& step) {
    return [&step](Word value) { return nearest_float(step, value); };
  }

  // Spark compares with the greatest long as a double, which is 2^63, so that double becomes that long.
  static PLINTH_DEVICE auto to_integer(const ExprStep& step) {
    const bool is_to_long = step.greatest[0] == INT64_MAX && step.greatest[1] == 0;
    return [is_to_long](Word number) {
      return is_to_long && as_float(number) == 0x1p63 ? Checked<Word>{INT64_MAX, true} : whole_part(as_float(number));
    };
  }

  static PLINTH_DEVICE auto to_decimal(const ExprStep& step) {
    return [&step](Word number) { return printed_decimal(step, as_float(number)); };
  }

  static PLINTH_DEVICE Word bound(i128 value) { return value; }

 private:
  static PLINTH_DEVICE Checked<Word> with_sign(Magnitude size, bool is_negative) {
    return {static_cast<Word>(is_negative ? -size.low : size.low), size.high == 0 && size.low >> 127 == 0};
  }

  // Shifts a number that is not zero until its top bit is set, and says how far.
  static PLINTH_DEVICE i32 normalise(u128& number) {
    const u64 high = number >> 64;
    const i32 zeros = high != 0 ? __clzll(high) : 64 + __clzll(static_cast<u64>(number));
    number <<= zeros;
    return zeros;
  }

  static PLINTH_DEVICE Magnitude scaled(Word value, u32 digits) {
    return digits == 0 ? Magnitude{magnitude_of(value)}
                       : Magnitude::product(magnitude_of(value), power_of_ten<u128>(digits));
  }

  static __device__ __noinline__ Checked<Word> exact_row(const ExprStep& step, Word a, Word b) {
    const bool a_is_negative = (a < 0) != (step.arithmetic == ExprArithmetic::SubtractFrom);
    const bool b_is_negative = (b < 0) != (step.arithmetic == ExprArithmetic::Subtract);
    Magnitude result;
    bool is_negative;
    if (step.arithmetic == ExprArithmetic::Multiply) {
      result = Magnitude::product(magnitude_of(a), magnitude_of(b));
      is_negative = a_is_negative != b_is_negative;
    } else {
      const Magnitude left = scaled(a, step.left_up), right = scaled(b, step.right_up);
      result = a_is_negative == b_is_negative ? left + right : left < right ? right - left : left - right;
      is_negative = left < right ? b_is_negative : a_is_negative;
    }
    if (step.down != 0) result.drop_digits(step.down, step.rounds);
    return with_sign(result, is_negative);
  }

  // Long division, to a few more bits than are kept. The last is set if anything is left, so that it breaks ties.
  static __device__ __noinline__ Checked<Word> nearest_float(const ExprStep& step, Word value) {
    if (value == 0) return {as_number(0.0), true};
    u128 remainder = magnitude_of(value), divisor = power_of_ten<u128>(step.down);
    const i32 bits = step.is_single ? 53 : 57;
    const i32 exponent = normalise(divisor) - normalise(remainder) - (bits - 1);
    u64 quotient = 0;
    bool carry = false;
    for (i32 bit = 0; bit < bits; ++bit) {
      const bool goes = carry || remainder >= divisor;
      if (goes) remainder -= divisor;
      quotient = 2 * quotient + goes;
      carry = remainder >> 127;
      remainder <<= 1;
    }
    const double result = ldexp(static_cast<double>(quotient | (carry || remainder != 0)), exponent);
    const double nearest = step.is_single ? static_cast<float>(result) : result;
    return {as_number(value < 0 ? -nearest : nearest), true};
  }

  static PLINTH_DEVICE Checked<Word> whole_part(double value) {
    if (!(fabs(value) < 0x1p64)) return {0, false};
    return with_sign({static_cast<u64>(fabs(value))}, value < 0);
  }

  static __device__ __noinline__ Checked<Word> printed_decimal(const ExprStep& step, double value) {
    const double estimate = fabs(value) * power_of_ten<double>(step.left_up);
    if (estimate < 0.25 || !(estimate < 2e38)) return {0, estimate < 0.25};
    Magnitude digits = printed_digits(fabs(value), step.left_up);
    digits.drop_digits(1, true);
    return with_sign(digits, value < 0);
  }

  // The shortest decimal that identifies a positive, normal double, cut to `scale` + 1 places. Any decimal identifies
  // it that lies between the points half way to its two neighbours.
  static PLINTH_DEVICE Magnitude printed_digits(double value, u32 scale) {
    constexpr u64 HIDDEN_BIT = u64{1} << 52;
    const u64 mantissa = as_number(value) % HIDDEN_BIT + HIDDEN_BIT;
    const i32 quarter_exponent = static_cast<i32>(as_number(value) >> 52) - 1075 - 2;
    const auto place = [&](u64 quarters, Magnitude& digits) {
      digits = Magnitude::product(10 * quarters, power_of_ten<u128>(scale));
      return digits.shift(quarter_exponent);
    };
    // A tie is read as the even mantissa. Below a power of two, the neighbour is twice as near.
    const bool owns_ties = mantissa % 2 == 0;
    const Magnitude one = {1};
    Magnitude least, greatest, twice;
    if (!(place(4 * mantissa - (mantissa == HIDDEN_BIT ? 1 : 2), least) && owns_ties)) least = least + one;
    if (place(4 * mantissa + 2, greatest) && !owns_ties) greatest = greatest - one;
    place(8 * mantissa, twice);
    if (greatest < least) return twice / 2;

    u32 zeros = 0;
    for (; !(greatest / 10 < (least + Magnitude{9}) / 10); ++zeros) {
      least = (least + Magnitude{9}) / 10, greatest = greatest / 10, twice = twice / 10;
    }
    Magnitude nearest = greater(least, lesser(greatest, (twice + one) / 2));
    for (; zeros > 0; --zeros) nearest = nearest * 10;
    return nearest;
  }
};

}  // namespace plinth::expr
