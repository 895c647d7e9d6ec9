// Sorts rows by their partitions, one digit at a time, and keeps the order of the rows that share one.
//
// Failure: none.
#include "common/search.cuh"
#include "common/warp.cuh"
#include "compute/partition/abi.h"

namespace plinth {
namespace {

constexpr u32 WARPS = PARTITION_THREADS / WARP_SIZE, MOST_DIGITS = 1 << PARTITION_DIGIT_BITS;

// Lives in shared memory, one for each warp. The last counter is for the lanes that have no row.
struct Counters {
  u32 of_digit[MOST_DIGITS + 1];
};

PLINTH_DEVICE u32 partition_of(const PartitionArgs& args, u32 row) {
  const i32 remainder = static_cast<i32>(args.hashes[row]) % static_cast<i32>(args.partitions);
  return remainder < 0 ? remainder + args.partitions : remainder;
}

PLINTH_DEVICE u64 tile_count(const PartitionArgs& args) { return args.counts.size / args.digits; }

// Calls `visit(row, digit)` in all lanes at once, for 32 of the warp's rows at a time, in order.
template <class Visit>
PLINTH_DEVICE void for_each_row(const PartitionArgs& args, Visit visit) {
  const u64 first = warp_in_grid() * PARTITION_TILE_ROWS,
            end = lesser<u64>(first + PARTITION_TILE_ROWS, args.hashes.size);
  for (u64 step = first; step < end; step += WARP_SIZE) {
    const u64 place = step + lane_id();
    const u32 row = place >= end || args.order.empty() ? place : args.order[place];
    visit(row, place < end ? partition_of(args, row) >> args.shift & (MOST_DIGITS - 1) : MOST_DIGITS);
  }
}

}  // namespace

// Work:    a warp for each tile.
// Reads:   args.order and args.hashes.
// Writes:  args.counts.
PLINTH_KERNEL(count_digits, PartitionArgs, PARTITION_THREADS) {
  __shared__ Counters counters[WARPS];
  const u64 tile = warp_in_grid(), tiles = tile_count(args);
  if (tile >= tiles) return;
  u32(&counts)[MOST_DIGITS + 1] = counters[warp_in_block()].of_digit;
  clear(counts);
  for_each_row(args, [&](u32, u32 digit) { atomicAdd(&counts[digit], 1u); });
  __syncwarp();
  for (u32 digit = lane_id(); digit < args.digits; digit += WARP_SIZE)
    args.counts[digit * tiles + tile] = counts[digit];
}

// Work:    a warp for each tile.
// Reads:   the same, and the prefix sums of args.counts.
// Writes:  args.new_order.
PLINTH_KERNEL(scatter_rows, PartitionArgs, PARTITION_THREADS) {
  __shared__ Counters counters[WARPS];
  const u64 tile = warp_in_grid(), tiles = tile_count(args);
  if (tile >= tiles) return;
  u32(&next)[MOST_DIGITS + 1] = counters[warp_in_block()].of_digit;
  for (u32 digit = lane_id(); digit <= MOST_DIGITS; digit += WARP_SIZE) {
    next[digit] = digit < args.digits ? args.counts[digit * tiles + tile] : 0;
  }
  __syncwarp();
  for_each_row(args, [&](u32 row, u32 digit) {
    const u32 place = take_turn(digit, next[digit]);
    if (digit < MOST_DIGITS) args.new_order[place] = row;
  });
}

// Work:    a thread for each partition.
// Reads:   args.order, which is sorted by now, and args.hashes.
// Writes:  args.ends.
PLINTH_KERNEL(find_partition_ends, PartitionArgs, PARTITION_THREADS) {
  const u64 partition = thread_in_grid();
  if (partition >= args.partitions) return;
  const auto last_before = [&](u64 end) -> u64 { return partition_of(args, args.order[end - 1]); };
  args.ends[partition] = last_at_most(args.order.size + 1, partition, last_before);
}

}  // namespace plinth
