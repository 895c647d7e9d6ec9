// Replaces each number by the sum of those before it. For a long array, the host does the same to its tiles' sums.
//
// Failure: none.
#include "common/block.cuh"
#include "compute/abi.h"

namespace plinth {
namespace {

using Scan = BlockScan<u64, PREFIX_SUM_THREADS>;

PLINTH_DEVICE Output<u64> own_tile(const TiledSumArgs& args) {
  const Output<u64> rest = args.sum.numbers.from(blockIdx.x * PREFIX_SUM_TILE);
  return rest.slice(0, lesser<u64>(PREFIX_SUM_TILE, rest.size));
}

}  // namespace

// Work:    a block for each tile.
// Reads:   the numbers.
// Writes:  each tile's sum to args.tiles.
PLINTH_KERNEL(sum_tiles, TiledSumArgs, PREFIX_SUM_THREADS) {
  __shared__ Scan scan;
  const Output<u64> tile = own_tile(args);
  const SaturatingSum add;
  u64 own = 0;
  for (u32 index = threadIdx.x; index < tile.size; index += PREFIX_SUM_THREADS) own = add(own, tile[index]);
  const u64 total = scan.scan(own, add).total;
  if (threadIdx.x == 0) args.tiles[blockIdx.x] = total;
}

// Work:    a block for each tile.
// Reads:   args.tiles, which are prefix sums by now.
// Writes:  the numbers, and their total.
PLINTH_KERNEL(scan_tiles, TiledSumArgs, PREFIX_SUM_THREADS) {
  __shared__ Scan scan;
  const u64 total = scan.sum_in_place(own_tile(args), args.tiles.empty() ? 0 : args.tiles[blockIdx.x]);
  if (threadIdx.x == 0 && blockIdx.x + 1 == gridDim.x && !args.sum.total.empty()) args.sum.total[0] = total;
}

// Work:    a block for each array.
// Writes:  its numbers, and their total.
PLINTH_KERNEL(scan_arrays, PrefixSumsArgs, PREFIX_SUM_THREADS) {
  __shared__ Scan scan;
  const PrefixSum sum = args.sums[blockIdx.x];
  const u64 total = scan.sum_in_place(sum.numbers);
  if (threadIdx.x == 0 && !sum.total.empty()) sum.total[0] = total;
}

}  // namespace plinth
