// Copies the pieces of columns into their places. One launch serves all the copies of one kind.
//
// Failure: none.
#include "column/view.cuh"
#include "common/copy.cuh"
#include "common/grid.cuh"
#include "compute/concat/abi.h"

namespace plinth {
namespace {

// Calls `visit(item)` for the caller's share of a tile of `count` items.
template <class Visit>
PLINTH_DEVICE void for_each_in_tile(u64 tile, u64 count, Visit visit) {
  const u64 first = tile * CONCAT_TILE_ITEMS, end = lesser<u64>(first + CONCAT_TILE_ITEMS, count);
  for (u64 item = first + threadIdx.x; item < end; item += CONCAT_THREADS) visit(item);
}

}  // namespace

// Work:    a thread for each end of each column.
// Reads:   one offset.
// Writes:  args.ends.
PLINTH_KERNEL(fetch_spans, SpanArgs, CONCAT_THREADS) {
  const u64 end = thread_in_grid();
  if (end >= args.ends.size) return;
  const ColumnView& column = args.columns[end / 2];
  args.ends[end] = position_at(column.offsets, column.first_row + end % 2 * column.rows);
}

// Work:    a block for each tile.
// Reads:   the job's bytes, which may lie at any address, as may those that it writes.
PLINTH_KERNEL(concat_bytes, TiledJobs<CopyBytes>, CONCAT_THREADS) {
  with_tile(args, blockIdx.x, [](const CopyBytes& job, u64 tile) {
    const u64 first = tile * CONCAT_TILE_BYTES, size = lesser<u64>(CONCAT_TILE_BYTES, job.to.size - first);
    copy_bytes<CONCAT_THREADS>(Cursor(job.from.slice(first, size)), 0, job.to.slice(first, size), threadIdx.x);
  });
}

// Work:    a block for each tile, and a thread for each 32 bits.
// Writes:  atomically, since two jobs may share a word.
PLINTH_KERNEL(concat_bits, TiledJobs<CopyBits>, CONCAT_THREADS) {
  with_tile(args, blockIdx.x, [](const CopyBits& job, u64 tile) {
    for_each_in_tile(tile, ceil_div<u64>(job.count, 32), [&](u64 word) {
      const u32 count = lesser<u64>(32, job.count - 32 * word);
      const u32 bits =
          job.from.empty() ? low_bits(count) : WideCursor(job.from).bits(0, job.from_bit + 32 * word, count);
      set_bits(job.to, job.to_bit + 32 * word, bits);
    });
  });
}

// Work:    a block for each tile.
// Reads:   the job's offsets, which are untrusted.
PLINTH_KERNEL(concat_offsets, TiledJobs<CopyOffsets>, CONCAT_THREADS) {
  with_tile(args, blockIdx.x, [](const CopyOffsets& job, u64 tile) {
    for_each_in_tile(tile, count_of(job.to), [&](u64 index) {
      const u64 offset = greater(job.start, lesser(position_at(job.from, index), job.end));
      set_position(job.to, index, offset - job.start + job.base);
    });
  });
}

}  // namespace plinth
