// From a fold's state to a row of a column of results.
#pragma once

#include "common/atomic.cuh"
#include "compute/decimal_mean.cuh"
#include "compute/reduce/folds.cuh"

namespace plinth::fold {

// A row of results, of which the column's width is stored. All zeros is a null.
struct Cell {
  WideInt<4> bits;
  bool is_valid, overflows;

  static PLINTH_DEVICE Cell of(u64 value) { return {{{value}}, true, false}; }
  static PLINTH_DEVICE Cell of(double value) { return of(static_cast<u64>(__double_as_longlong(value))); }
};

// The product needs one more word. The quotient does not, since it is a mean.
template <u32 WORDS>
__device__ __noinline__ WideInt<WORDS> rounded_mean(WideInt<WORDS> sum, u32 factor, u64 count) {
  return resized<WORDS>(decimal_mean(resized<WORDS + 1>(sum), factor, count));
}

struct Results {
  const FoldResults& out;

  // `first_row` is where positions count from.
  template <class Fold>
  PLINTH_DEVICE Cell cell_of(const Fold& fold, const Counted<Fold>& counted, u64 first_row) const {
    if (out.operation == FoldOperation::Count) return Cell::of(counted.count);
    return counted.count == 0 ? Cell{} : finish(fold, counted.state, counted.count, first_row);
  }

  // Lane i stores row i of 32 that start at a multiple of 32. All lanes must call it; those past the end pass a null.
  PLINTH_DEVICE void store(u64 row, const Cell& cell) const {
    const u32 valid = ballot(cell.is_valid && !cell.overflows), overflows = ballot(cell.overflows);
    if (lane_id() == 0) out.validity[row / WARP_SIZE] = valid;
    if (lane_id() == 0 && overflows != 0) {
      atomic_max(out.overflow[0], ~(row + lowest_bit(overflows)));
    }
    if (out.width == 0) {
      const u32 bits = ballot(cell.bits.word[0] != 0);
      if (lane_id() == 0) out.values.as<u32>()[row / WARP_SIZE] = bits;
    } else if (row < out.count) {
      if (out.width == 1) out.values[row] = static_cast<u8>(cell.bits.word[0]);
      if (out.width == 2) out.values.as<u16>()[row] = static_cast<u16>(cell.bits.word[0]);
      if (out.width == 4) out.values.as<u32>()[row] = static_cast<u32>(cell.bits.word[0]);
      if (out.width == 8) out.values.as<u64>()[row] = cell.bits.word[0];
      if (out.width == 16) out.values.as<WideInt<2>>()[row] = resized<2>(cell.bits);
      if (out.width == 32) out.values.as<WideInt<4>>()[row] = cell.bits;
    }
  }

 private:
  template <class Values>
  PLINTH_DEVICE Cell finish(const Nonzeros<Values>&, u64 nonzero, u64 count, u64) const {
    return Cell::of(u64{out.operation == FoldOperation::Any ? nonzero != 0 : nonzero == count});
  }

  template <class Values, class State>
  PLINTH_DEVICE Cell finish(const Extreme<Values>& fold, const State& state, u64, u64 first_row) const {
    if (out.operation == FoldOperation::Position) return Cell::of(state.row - first_row);
    return {resized<4>(fold.values.stored(state.row)), true, false};
  }

  PLINTH_DEVICE Cell finish(const Sum<Floats>&, double sum, u64 count, u64) const {
    return Cell::of(out.operation == FoldOperation::Sum ? sum : sum / static_cast<double>(count));
  }

  template <u32 WORDS>
  PLINTH_DEVICE Cell finish(const Sum<Integers<WORDS>>&, const WideInt<WORDS + 1>& sum, u64 count, u64) const {
    if (out.operation == FoldOperation::Mean) return Cell::of(to_double(sum) / static_cast<double>(count));
    return checked(out.operation == FoldOperation::Sum ? sum : rounded_mean(sum, out.mean_factor, count));
  }

  template <class Values>
  PLINTH_DEVICE Cell finish(const ExactPowers<Values>&, const SaturatedInteger& state, u64, u64) const {
    const WideInt<3> magnitude = {{state.low, state.high, 0}};
    return checked(state.is_negative ? negated(magnitude) : magnitude);
  }

  template <class Values>
  PLINTH_DEVICE Cell finish(const RealPowers<Values>&, double state, u64, u64) const {
    return Cell::of(state);
  }

  template <class Values, class State>
  PLINTH_DEVICE Cell finish(const Spread<Values>& fold, const State& state, u64 count, u64) const {
    const double degrees = static_cast<double>(count - out.is_sample), unit = fold.values.unit;
    if (degrees == 0) return {};
    const double variance = state.squares / degrees / (unit * unit);
    return Cell::of(out.operation == FoldOperation::Variance ? variance : sqrt(variance));
  }

  template <u32 WORDS>
  PLINTH_DEVICE Cell checked(const WideInt<WORDS>& value) const {
    const auto bound = [](const u64(&word)[4]) { return resized<WORDS>(from_words<4>(word)); };
    return {resized<4>(value), true, value < bound(out.least) || bound(out.greatest) < value};
  }
};

}  // namespace plinth::fold
