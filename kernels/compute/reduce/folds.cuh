// Each reduction as a fold: a state for one value, and a way to merge two states.
//
// A fold gives:  State            what it knows of at least one value
//                of(value, row)   the state of that value
//                merge(a, b)      the state of two sets of rows, which may interleave and come in either order
//
// `compute/reduce/tally.rs` does the same on the host.
#pragma once

#include "common/warp.cuh"
#include "compute/reduce/values.cuh"

namespace plinth::fold {

// How many values are not zero.
template <class Values>
struct Nonzeros {
  using State = u64;

  Values values;

  PLINTH_DEVICE State of(const typename Values::Value& value, u64) const { return !values.is_zero(value); }
  PLINTH_DEVICE State merge(State a, State b) const { return a + b; }
};

// The least or the greatest value, and the first row that has it.
template <class Values>
struct Extreme {
  struct State {
    typename Values::Value value;
    u64 row;
  };

  Values values;
  bool is_greatest;

  PLINTH_DEVICE State of(const typename Values::Value& value, u64 row) const { return {value, row}; }

  PLINTH_DEVICE State merge(const State& a, const State& b) const {
    const State early = a.row < b.row ? a : b, late = a.row < b.row ? b : a;
    const auto low = is_greatest ? early.value : late.value, high = is_greatest ? late.value : early.value;
    return values.is_less(low, high) ? late : early;
  }
};

template <class Values>
struct Sum {
  using State = typename Values::Sum;

  Values values;

  PLINTH_DEVICE State of(const typename Values::Value& value, u64) const { return values.term(value); }
  PLINTH_DEVICE State merge(const State& a, const State& b) const { return a + b; }
};

// The product, or the sum of squares, of integers. Only a zero makes the magnitude of either smaller, so one that
// sticks at its limit gives the same result in any order.
template <class Values>
struct ExactPowers {
  using State = SaturatedInteger;
  static constexpr u128 LIMIT = ~u128{0};

  Values values;
  bool is_product;

  PLINTH_DEVICE State of(const typename Values::Value& value, u64) const {
    const u64 magnitude = magnitude_of(value).word[0];
    return is_product ? state(magnitude, value.sign_word() != 0) : state(u128{magnitude} * magnitude, false);
  }

  PLINTH_DEVICE State merge(const State& a, const State& b) const {
    const u128 x = u128{a.high} << 64 | a.low, y = u128{b.high} << 64 | b.low;
    return state(is_product ? times(lesser(x, y), greater(x, y)) : plus(x, y), a.is_negative != b.is_negative);
  }

  static PLINTH_DEVICE State state(u128 magnitude, bool is_negative) {
    return {static_cast<u64>(magnitude), static_cast<u64>(magnitude >> 64), is_negative};
  }

  static PLINTH_DEVICE u128 plus(u128 x, u128 y) { return x + y < x ? LIMIT : x + y; }

  static PLINTH_DEVICE u128 times(u128 small, u128 large) {
    const u128 factor = static_cast<u64>(small), upper = factor * (large >> 64);
    return (small | upper) >> 64 != 0 ? LIMIT : plus(upper << 64, factor * static_cast<u64>(large));
  }
};

// The same of floats and decimals, as doubles.
template <class Values>
struct RealPowers {
  using State = double;

  Values values;
  bool is_product;

  PLINTH_DEVICE State of(const typename Values::Value& value, u64) const {
    const double real = values.unit == 1 ? values.real(value) : values.real(value) / values.unit;
    return is_product ? real : real * real;
  }

  PLINTH_DEVICE State merge(State a, State b) const { return is_product ? a * b : a + b; }
};

// The sum of squared distances from the mean, merged as Chan, Golub and LeVeque do. The mean is kept as a distance
// from one of the values, so that no digit is lost however far from zero they all lie.
template <class Values>
struct Spread {
  struct State {
    typename Values::Value pivot;
    double count, mean, squares;
  };

  Values values;

  // An infinity or NaN is at a distance of NaN from itself.
  PLINTH_DEVICE State of(const typename Values::Value& value, u64) const {
    return {value, 1, 0, values.difference(value, value)};
  }

  PLINTH_DEVICE State merge(const State& a, const State& b) const {
    const double count = a.count + b.count, gap = values.difference(b.pivot, a.pivot) + (b.mean - a.mean);
    const double step = gap * (b.count / count);
    return {a.pivot, count, a.mean + step, a.squares + b.squares + gap * step * a.count};
  }
};

// A fold's state of any number of values. All zeros is that of none.
template <class Fold>
struct Counted {
  u64 count;
  typename Fold::State state;
};

template <class Fold>
PLINTH_DEVICE Counted<Fold> of_row(const Fold& fold, u64 row) {
  if (!fold.values.is_valid(row)) return {};
  return {1, fold.of(fold.values.at(row), row)};
}

template <class Fold>
PLINTH_DEVICE Counted<Fold> merge(const Fold& fold, const Counted<Fold>& a, const Counted<Fold>& b) {
  if (a.count == 0) return b;
  if (b.count == 0) return a;
  return {a.count + b.count, fold.merge(a.state, b.state)};
}

// Each lane gets the merge of its state and those of the lanes below. All 32 lanes must call it together.
template <class Fold>
PLINTH_DEVICE Counted<Fold> merge_up_to_lane(const Fold& fold, Counted<Fold> own) {
#pragma unroll 1
  for (u32 distance = 1; distance < WARP_SIZE; distance *= 2) {
    const Counted<Fold> below = from_lane(own, lane_id() - distance);
    if (lane_id() >= distance) own = merge(fold, below, own);
  }
  return own;
}

// Each lane gets the merge of all lanes' states, the same to the last bit.
template <class Fold>
PLINTH_DEVICE Counted<Fold> merge_lanes(const Fold& fold, const Counted<Fold>& own) {
  return from_lane(merge_up_to_lane(fold, own), WARP_SIZE - 1);
}

}  // namespace plinth::fold
