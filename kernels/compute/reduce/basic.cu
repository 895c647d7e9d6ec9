// Reduces booleans or numbers to their count, extremes and sum, in one pass.
//
// Work:    first a grid that fills the card, with each block's share of the rows fixed by its index; then one block
//          that merges their totals. The order of additions is therefore the same on every run.
// Reads:   args.column, or args.partials if there are any.
// Writes:  args.totals[block].
// Failure: none.
#include "common/warp.cuh"
#include "compute/reduce/reducers.cuh"

namespace plinth {
namespace {

constexpr u32 WARPS = REDUCE_THREADS / WARP_SIZE;

template <class State>
PLINTH_DEVICE Totals to_totals(const State& state) {
  Totals totals = {state.count, state.nonzero, {}, {}, {}};
  memcpy(totals.min, &state.min, sizeof(state.min));
  memcpy(totals.max, &state.max, sizeof(state.max));
  memcpy(totals.sum, &state.sum, sizeof(state.sum));
  return totals;
}

template <class State>
PLINTH_DEVICE State from_totals(const Totals& totals) {
  State state = {totals.count, totals.nonzero, {}, {}, {}};
  memcpy(&state.min, totals.min, sizeof(state.min));
  memcpy(&state.max, totals.max, sizeof(state.max));
  memcpy(&state.sum, totals.sum, sizeof(state.sum));
  return state;
}

template <class Reducer>
PLINTH_DEVICE void reduce(const ReduceArgs& args) {
  using State = typename Reducer::State;
  __shared__ State of_warp[WARPS];
  const Reducer reducer = {args};
  const auto merge = [&](const State& a, const State& b) { return reducer.merge(a, b); };

  State state = args.partials.empty() ? reducer.scan() : reducer.nothing();
  for (u64 index = threadIdx.x; index < args.partials.size; index += REDUCE_THREADS) {
    state = merge(state, from_totals<State>(args.partials[index]));
  }
  state = warp_reduce(state, merge);
  if (lane_id() == 0) of_warp[warp_in_block()] = state;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (u32 warp = 1; warp < WARPS; ++warp) state = merge(state, of_warp[warp]);
  args.totals[blockIdx.x] = to_totals(state);
}

}  // namespace

PLINTH_KERNEL(reduce_bits, ReduceArgs, REDUCE_THREADS) { reduce<BitReducer>(args); }
PLINTH_KERNEL(reduce_i8, ReduceArgs, REDUCE_THREADS) { reduce<NumberReducer<Integer<i8>>>(args); }
PLINTH_KERNEL(reduce_i16, ReduceArgs, REDUCE_THREADS) { reduce<NumberReducer<Integer<i16>>>(args); }
PLINTH_KERNEL(reduce_i32, ReduceArgs, REDUCE_THREADS) { reduce<NumberReducer<Integer<i32>>>(args); }
PLINTH_KERNEL(reduce_i64, ReduceArgs, REDUCE_THREADS) { reduce<NumberReducer<Integer<i64>>>(args); }
PLINTH_KERNEL(reduce_i128, ReduceArgs, REDUCE_THREADS) { reduce<NumberReducer<WideInteger<2>>>(args); }
PLINTH_KERNEL(reduce_i256, ReduceArgs, REDUCE_THREADS) { reduce<NumberReducer<WideInteger<4>>>(args); }
PLINTH_KERNEL(reduce_u8, ReduceArgs, REDUCE_THREADS) { reduce<NumberReducer<Integer<u8>>>(args); }
PLINTH_KERNEL(reduce_u16, ReduceArgs, REDUCE_THREADS) { reduce<NumberReducer<Integer<u16>>>(args); }
PLINTH_KERNEL(reduce_u32, ReduceArgs, REDUCE_THREADS) { reduce<NumberReducer<Integer<u32>>>(args); }
PLINTH_KERNEL(reduce_u64, ReduceArgs, REDUCE_THREADS) { reduce<NumberReducer<Integer<u64>>>(args); }
PLINTH_KERNEL(reduce_f16, ReduceArgs, REDUCE_THREADS) { reduce<NumberReducer<Float16>>(args); }
PLINTH_KERNEL(reduce_f32, ReduceArgs, REDUCE_THREADS) { reduce<NumberReducer<Float32>>(args); }
PLINTH_KERNEL(reduce_f64, ReduceArgs, REDUCE_THREADS) { reduce<NumberReducer<Float64>>(args); }

}  // namespace plinth
