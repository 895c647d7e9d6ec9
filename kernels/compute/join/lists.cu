// Counts and lists the pairs that probing rows make with the built rows of their keys.
//
// Work:    JOINED_PER_THREAD rows or pairs a thread.
// Failure: none.
#include "column/row_set.cuh"
#include "common/search.cuh"
#include "compute/join/abi.h"
#include "compute/rows/abi.h"

namespace plinth {
namespace {

constexpr u32 EACH = JOINED_PER_THREAD;
using Rows = RowSet<EACH>;

// The first of the built rows that have a key, in the order of their keys.
PLINTH_DEVICE u32 start_of(Input<u32> ends, u32 id) { return id == 0 ? 0 : ends[id - 1]; }

}  // namespace

// Reads:   args.ids and args.ends.
// Writes:  args.counts.
PLINTH_KERNEL(count_pairs, CountPairsArgs, JOIN_THREADS) {
  const Rows rows = Rows::of_block_below(args.ids.size);
  u32 ids[EACH] = {}, counts[EACH] = {};
  rows.each([&](u32 i) { ids[i] = args.ids[rows.row(i)]; });
  rows.each([&](u32 i) { counts[i] = ids[i] == NO_ROW ? 0 : args.ends[ids[i]] - start_of(args.ends, ids[i]); });
  rows.each([&](u32 i) { args.counts[rows.row(i)] = counts[i]; });
}

// Reads:   args.starts by bisection, and then the rest.
// Writes:  args.probe_rows and args.built_rows.
PLINTH_KERNEL(list_pairs, ListPairsArgs, JOIN_THREADS) {
  __shared__ u32 ends_of_block[2];
  const auto row_of = [&](u32 pair, u32 first, u32 count) {
    return first + last_at_most(count, args.first_pair + pair, [&](u32 row) { return args.starts[first + row]; });
  };
  // The block's first and last pairs narrow the search for the others.
  const u32 edge = lesser<u64>((blockIdx.x + threadIdx.x) * JOIN_THREADS * EACH, args.probe_rows.size - 1);
  if (threadIdx.x < 2) ends_of_block[threadIdx.x] = row_of(edge, 0, args.ids.size);
  __syncthreads();
  const Rows pairs = Rows::of_block_below(args.probe_rows.size);
  pairs.each([&](u32 i) {
    const u32 pair = pairs.row(i), row = row_of(pair, ends_of_block[0], ends_of_block[1] - ends_of_block[0] + 1);
    args.probe_rows[pair] = row;
    args.built_rows[pair] =
        args.order[start_of(args.ends, args.ids[row]) + (args.first_pair + pair - args.starts[row])];
  });
}

}  // namespace plinth
