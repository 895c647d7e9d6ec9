// Finds the range of some parts of keys, and which of their bits vary.
//
// Work:    as many blocks for each field, which share its rows.
// Reads:   the selected rows of args.keys.
// Writes:  args.ranges, atomically.
// Failure: none.
#include "common/atomic.cuh"
#include "compute/keys/keys.cuh"

namespace plinth {
namespace {

constexpr u32 ROWS_PER_THREAD = 8;
using Rows = RowSet<ROWS_PER_THREAD>;

PLINTH_DEVICE PartRange merge(PartRange a, PartRange b) {
  return {greater(a.inverted_least, b.inverted_least), greater(a.greatest, b.greatest), a.ones | b.ones,
          a.zeros | b.zeros};
}

}  // namespace

PLINTH_KERNEL(measure_key_parts, MeasureArgs, MEASURE_THREADS) {
  const u32 index = blockIdx.x % args.fields.size, block = blockIdx.x / args.fields.size;
  const KeyField field = args.fields[index];
  const OrderedKey key = args.keys[field.key];
  constexpr u32 TILE = MEASURE_THREADS * ROWS_PER_THREAD;
  PartRange range = {};
  for (u64 first = block * TILE; first < key.column.rows; first += gridDim.x / args.fields.size * TILE) {
    const Rows rows = Rows::below(key.column.rows, first + threadIdx.x, MEASURE_THREADS).selected_by(args.selection);
    u32 at[ROWS_PER_THREAD];
    u64 words[ROWS_PER_THREAD] = {};
    own_rows(rows, at);
    load_part(key, field.part, rows, at, words).each([&](u32 i) {
      range = merge(range, {~words[i], words[i], words[i], ~words[i]});
    });
  }
  range = warp_reduce(range, merge);
  if (lane_id() != 0) return;
  PartRange& total = args.ranges[index];
  if (range.inverted_least > atomic_load(total.inverted_least)) atomic_max(total.inverted_least, range.inverted_least);
  if (range.greatest > atomic_load(total.greatest)) atomic_max(total.greatest, range.greatest);
  if ((range.ones & ~atomic_load(total.ones)) != 0) atomic_or(total.ones, range.ones);
  if ((range.zeros & ~atomic_load(total.zeros)) != 0) atomic_or(total.zeros, range.zeros);
}

}  // namespace plinth
