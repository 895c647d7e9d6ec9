// Makes lists of row numbers, and bitmaps of rows.
//
// Work:    LISTED_PER_THREAD rows a thread.
// Failure: none.
#include "column/row_set.cuh"
#include "common/atomic.cuh"
#include "compute/rows/abi.h"

namespace plinth {
namespace {

using Rows = RowSet<LISTED_PER_THREAD>;

// Gives the places that name a row.
PLINTH_DEVICE Rows load_listed(const ListArgs& args, u32 (&listed)[LISTED_PER_THREAD]) {
  const Rows places = Rows::of_block_below(args.list.size);
  places.each([&](u32 i) { listed[i] = args.list[places.row(i)]; });
  return places.where([&](u32 i) { return listed[i] != NO_ROW; });
}

}  // namespace

// Writes:  args.numbers.
PLINTH_KERNEL(number_rows, NumberArgs, LIST_THREADS) {
  const Rows rows = Rows::of_block_below(args.numbers.size);
  rows.each([&](u32 i) { args.numbers[rows.row(i)] = (args.first + rows.row(i) * args.step) % args.modulus; });
}

// Reads:   the validity of args.columns.
// Writes:  args.bitmap.
PLINTH_KERNEL(find_valid_rows, ValidArgs, LIST_THREADS) {
  Rows bits = Rows::of_block_below(args.first_bit + args.columns[0].rows);
  for (u32 index = 0; index < args.columns.size; ++index) {
    const ColumnView& column = args.columns[index];
    bits = bits.where(
        [&](u32 i) { return bits.row(i) >= args.first_bit && is_valid(column, bits.row(i) - args.first_bit); });
  }
#pragma unroll
  for (u32 i = 0; i < LISTED_PER_THREAD; ++i) store_bits(args.bitmap, bits.row(i), bits.has(i));
}

// Reads:   args.list.
// Writes:  the bit of each place in the list that names a row, in args.bitmap.
PLINTH_KERNEL(mark_filled_places, ListArgs, LIST_THREADS) {
  u32 listed[LISTED_PER_THREAD] = {};
  const Rows places = load_listed(args, listed);
#pragma unroll
  for (u32 i = 0; i < LISTED_PER_THREAD; ++i) {
    const u32 bits = ballot(places.has(i));
    if (lane_id() == 0 && bits != 0) atomicOr(&args.bitmap[places.row(i) / 32], bits);
  }
}

// Reads:   args.list.
// Writes:  the bit of each listed row in args.bitmap, atomically.
PLINTH_KERNEL(mark_listed_rows, ListArgs, LIST_THREADS) {
  u32 listed[LISTED_PER_THREAD] = {}, words[LISTED_PER_THREAD] = {};
  const Rows places = load_listed(args, listed);
  // One row may be listed millions of times, and loads do not queue up as updates do.
  places.each([&](u32 i) { words[i] = atomic_load(args.bitmap[listed[i] / 32]); });
  places.each([&](u32 i) {
    if (!(words[i] >> listed[i] % 32 & 1)) atomicOr(&args.bitmap[listed[i] / 32], 1u << listed[i] % 32);
  });
}

}  // namespace plinth
