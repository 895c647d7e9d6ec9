// Replaces each number by the sum of those before it. The host does the same to the sums of the tiles in between.
#include "common/block.cuh"
#include "compute/group/abi.h"

namespace plinth {
namespace {

constexpr u32 NUMBERS_PER_THREAD = RUNNING_SUM_TILE / GROUP_THREADS;

// The sums of the numbers before a thread's own in its tile, and of the whole tile.
PLINTH_DEVICE Prefix<u64> sum_tile(Output<u64> own) {
  __shared__ BlockScan<u64, GROUP_THREADS> scan;
  u64 sum = 0;
  for (u32 i = 0; i < own.size; ++i) sum += own[i];
  return scan.sum(sum);
}

PLINTH_DEVICE Output<u64> own_numbers(const RunningSumArgs& args) {
  const Output<u64> rest = args.numbers.from(lesser(thread_in_grid() * NUMBERS_PER_THREAD, args.numbers.size));
  return rest.slice(0, lesser<u64>(NUMBERS_PER_THREAD, rest.size));
}

}  // namespace

// Work:    a block for each tile.
// Reads:   args.numbers.
// Writes:  each tile's sum to args.tiles.
// Failure: none.
PLINTH_KERNEL(group_sum_tiles, RunningSumArgs, GROUP_THREADS) {
  const u64 total = sum_tile(own_numbers(args)).total;
  if (threadIdx.x == 0) args.tiles[blockIdx.x] = total;
}

// Work:    a block for each tile.
// Reads:   args.tiles, which are running sums already.
// Writes:  over each of args.numbers, the sum of those before it.
// Failure: none.
PLINTH_KERNEL(group_running_sums, RunningSumArgs, GROUP_THREADS) {
  const Output<u64> own = own_numbers(args);
  u64 sum = sum_tile(own).before + (args.tiles.empty() ? 0 : args.tiles[blockIdx.x]);
  for (u32 i = 0; i < own.size; ++i) {
    const u64 number = own[i];
    own[i] = sum;
    sum += number;
  }
}

}  // namespace plinth
