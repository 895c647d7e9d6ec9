// Reading `DenseValues`.
#pragma once

#include "common/cursor.cuh"
#include "parquet/write/tiles.cuh"

namespace plinth {

// Where a value lies in the dense bytes.
struct DenseRange {
  u64 start, size;
};

PLINTH_DEVICE bool are_strings(const DenseValues& values) { return !values.starts.empty(); }

// A value as PLAIN has it, so a string with its length.
PLINTH_DEVICE DenseRange plain_range(const DenseValues& values, u64 index) {
  if (!are_strings(values)) return {index * values.width, values.width};
  const u64 start = values.starts[index];
  return {start, values.starts[index + 1] - start};
}

// The same without the length.
PLINTH_DEVICE DenseRange content_range(const DenseValues& values, u64 index) {
  const DenseRange plain = plain_range(values, index);
  const u32 skipped = are_strings(values) ? STRING_PREFIX : 0;
  return {plain.start + skipped, plain.size - skipped};
}

// Eight bytes of a range from its `offset`th on, lowest first, with zeros past its end.
PLINTH_DEVICE u64 dense_word(const DenseValues& values, DenseRange range, u64 offset) {
  const u64 word = WideCursor(values.bytes).load64(range.start + offset), left = range.size - offset;
  return left >= 8 ? word : word & ((u64{1} << 8 * left) - 1);
}

// The first such word of a PLAIN value, which is all of a number.
PLINTH_DEVICE u64 first_word(const DenseValues& values, u64 index) {
  if (values.width == 8) return values.bytes.as<const u64>()[index];
  if (values.width == 4) return values.bytes.as<const u32>()[index];
  return dense_word(values, plain_range(values, index), 0);
}

// Asks for a tile of values. A whole warp must call this.
template <u32 TILE>
PLINTH_DEVICE void prefetch_values(const DenseValues& values, u64 tile) {
  const u64 first = tile * TILE, end = lesser(first + TILE, values.count);
  prefetch(values.starts, first, TILE);
  const u64 start = plain_range(values, first).start;
  prefetch(values.bytes, start, (are_strings(values) ? values.starts[end] : end * values.width) - start);
}

}  // namespace plinth
