// One row's operands of a quotient or a remainder, whichever way round its step has them.
#pragma once

#include "expr/rows.cuh"

namespace plinth::expr {

template <class Word>
struct Division {
  Word dividend, divisor;
  // Each is first multiplied by ten to this power.
  u8 dividend_up, divisor_up;
  bool wants_remainder;

  PLINTH_DEVICE Division(const ExprStep& step, Word number, Word operand) {
    const bool is_swapped = step.arithmetic >= ExprArithmetic::DivideInto;
    dividend = is_swapped ? operand : number, dividend_up = is_swapped ? step.right_up : step.left_up;
    divisor = is_swapped ? number : operand, divisor_up = is_swapped ? step.left_up : step.right_up;
    wants_remainder = step.arithmetic == ExprArithmetic::Remainder || step.arithmetic == ExprArithmetic::RemainderOf;
  }

  PLINTH_DEVICE bool is_negative() const { return (dividend < 0) != (divisor < 0 && !wants_remainder); }

  // A remainder is exact, and a quotient is always a double, so neither is rounded to 32 bits.
  PLINTH_DEVICE Checked<Word> of_floats() const {
    const double b = as_float(divisor);
    return {as_number(divided(as_float(dividend), b, wants_remainder)), b != 0};
  }

 private:
  static __device__ __noinline__ double divided(double a, double b, bool wants_remainder) {
    return wants_remainder ? fmod(a, b) : a / b;
  }
};

}  // namespace plinth::expr
