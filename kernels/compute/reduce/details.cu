// Reduces a column to any set of reductions, in one pass. `basic.cu` is faster for the few that it has.
//
// Work:    first a grid that fills the card, with each thread's share of the rows fixed by its index; then one block
//          that merges the blocks' results. The order of operations is therefore the same on every run.
// Reads:   args.column, or args.partials if there are any.
// Writes:  args.details[block].
// Failure: none. Offsets that point outside the values are clamped.
#include "compute/reduce/folds.cuh"

namespace plinth::fold {
namespace {

constexpr u32 WARPS = FOLD_THREADS / WARP_SIZE;
constexpr u32 STEPS_AHEAD = 4;

// The folds that are wanted, side by side.
template <class Values>
struct Several {
  struct State {
    typename Extreme<Values>::State min, max;
    u64 nonzero;
    typename Values::Sum sum;
    SaturatedInteger exact_product, exact_squares;
    double product, squares;
    typename Spread<Values>::State spread;
  };

  Values values;
  u32 wanted;

  PLINTH_DEVICE State of(const typename Values::Value& value, u64 row) const {
    State state = {};
    each_wanted([&](const auto& fold, auto part) { state.*part = fold.of(value, row); });
    return state;
  }

  PLINTH_DEVICE State merge(State a, const State& b) const {
    each_wanted([&](const auto& fold, auto part) { a.*part = fold.merge(a.*part, b.*part); });
    return a;
  }

  template <class Use>
  PLINTH_DEVICE void each_wanted(Use use) const {
    if (wanted & WANT_MIN) use(Extreme<Values>{values, false}, &State::min);
    if (wanted & WANT_MAX) use(Extreme<Values>{values, true}, &State::max);
    if constexpr (Values::ARE_NUMBERS) {
      if (wanted & WANT_NONZERO) use(Nonzeros<Values>{values}, &State::nonzero);
      if (wanted & WANT_SUM) use(Sum<Values>{values}, &State::sum);
      if (wanted & WANT_PRODUCT) use(RealPowers<Values>{values, true}, &State::product);
      if (wanted & WANT_SQUARES) use(RealPowers<Values>{values, false}, &State::squares);
      if (wanted & WANT_SPREAD) use(Spread<Values>{values}, &State::spread);
    }
    if constexpr (Values::MAY_BE_INTEGERS) {
      if (wanted & WANT_EXACT_PRODUCT) use(ExactPowers<Values>{values, true}, &State::exact_product);
      if (wanted & WANT_EXACT_SQUARES) use(ExactPowers<Values>{values, false}, &State::exact_squares);
    }
  }
};

// Pairs each part of a state with its place in `details`, which is at least as wide.
template <class Own, class Details, class Copy>
PLINTH_DEVICE void each_part(Own& own, Details& details, Copy copy) {
  copy(own.count, details.totals.count);
  copy(own.state.nonzero, details.totals.nonzero);
  copy(own.state.min.value, details.totals.min);
  copy(own.state.max.value, details.totals.max);
  copy(own.state.sum, details.totals.sum);
  copy(own.state.min.row, details.min_row);
  copy(own.state.max.row, details.max_row);
  copy(own.state.exact_product, details.exact_product);
  copy(own.state.exact_squares, details.exact_squares);
  copy(own.state.product, details.product);
  copy(own.state.squares, details.squares);
  copy(own.state.spread.pivot, details.pivot);
  copy(own.state.spread.mean, details.mean);
  copy(own.state.spread.squares, details.spread);
}

template <class Fold>
PLINTH_DEVICE ReduceDetails to_details(const Counted<Fold>& own) {
  ReduceDetails details = {};
  each_part(own, details, [](const auto& part, auto& place) { memcpy(&place, &part, sizeof(part)); });
  return details;
}

template <class Fold>
PLINTH_DEVICE Counted<Fold> from_details(const ReduceDetails details) {
  Counted<Fold> own = {};
  each_part(own, details, [](auto& part, const auto& place) { memcpy(&part, &place, sizeof(part)); });
  own.state.spread.count = static_cast<double>(own.count);
  return own;
}

template <class Fold>
PLINTH_DEVICE Counted<Fold> merge_warp(const Fold& fold, const Counted<Fold>& own) {
  return merge_lanes(fold, own);
}

// One lane would take long over long strings that begin alike, so the whole warp takes those, one lane's at a time.
using Strings = Several<ByteStrings>;
PLINTH_DEVICE Counted<Strings> merge_warp(Strings fold, const Counted<Strings>& own) {
  constexpr u64 LONG = 16384;
  const u64 longest = greater(own.state.min.value.extent.size, own.state.max.value.extent.size);
  if (__popc(ballot(longest >= LONG)) < 2) return merge_lanes(fold, own);
  fold.values.is_by_warp = true;
  Counted<Strings> all = {};
#pragma unroll 1
  for (u32 lane = 0; lane < WARP_SIZE; ++lane) all = merge(fold, all, from_lane(own, lane));
  return all;
}

template <class Values>
PLINTH_DEVICE void reduce(const DetailArgs& args) {
  using Fold = Several<Values>;
  __shared__ Counted<Fold> of_warp[WARPS];
  const Fold fold = {{{args.column, args.unit}}, args.wanted};

  Counted<Fold> own = {};
  if (args.partials.empty()) {
#pragma unroll 1
    for (u64 row = thread_in_grid(); row < args.column.rows; row += threads_in_grid()) {
      fold.values.prefetch(row + STEPS_AHEAD * threads_in_grid());
      own = merge(fold, own, of_row(fold, row));
    }
  }
#pragma unroll 1
  for (u64 index = threadIdx.x; index < args.partials.size; index += FOLD_THREADS) {
    own = merge(fold, own, from_details<Fold>(args.partials[index]));
  }
  own = merge_warp(fold, own);
  if (lane_id() == 0) of_warp[warp_in_block()] = own;
  __syncthreads();
  if (warp_in_block() != 0) return;
  own = merge_warp(fold, lane_id() < WARPS ? of_warp[lane_id()] : Counted<Fold>{});
  if (lane_id() == 0) args.details[blockIdx.x] = to_details(own);
}

}  // namespace

PLINTH_KERNEL(reduce_details_64, DetailArgs, FOLD_THREADS) { reduce<Integers<1>>(args); }
PLINTH_KERNEL(reduce_details_128, DetailArgs, FOLD_THREADS) { reduce<Integers<2>>(args); }
PLINTH_KERNEL(reduce_details_256, DetailArgs, FOLD_THREADS) { reduce<Integers<4>>(args); }
PLINTH_KERNEL(reduce_details_floats, DetailArgs, FOLD_THREADS) { reduce<Floats>(args); }
PLINTH_KERNEL(reduce_details_strings, DetailArgs, FOLD_THREADS) { reduce<ByteStrings>(args); }

}  // namespace plinth::fold
