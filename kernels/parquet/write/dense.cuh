// Reading `DenseValues`.
#pragma once

#include "common/cursor.cuh"
#include "common/extent.cuh"
#include "parquet/write/tiles.cuh"

namespace plinth {

PLINTH_DEVICE bool are_strings(const DenseValues& values) { return !values.starts.empty(); }

// A value as PLAIN has it, so a string with its length.
PLINTH_DEVICE Extent plain_range(const DenseValues& values, u64 index) {
  if (!are_strings(values)) return {index * values.width, values.width};
  const u64 start = values.starts[index];
  return {start, values.starts[index + 1] - start};
}

// The same without the length.
PLINTH_DEVICE Extent content_range(const DenseValues& values, u64 index) {
  const Extent plain = plain_range(values, index);
  const u32 skipped = are_strings(values) ? STRING_PREFIX : 0;
  return {plain.start + skipped, plain.size - skipped};
}

// The first eight bytes of a PLAIN value, which are all of a number.
PLINTH_DEVICE u64 first_word(const DenseValues& values, u64 index) {
  if (values.width == 8) return values.bytes.as<const u64>()[index];
  if (values.width == 4) return values.bytes.as<const u32>()[index];
  return word_at(values.bytes, plain_range(values, index), 0);
}

// Prefetches a tile of values. A whole warp must call this.
template <u32 TILE>
PLINTH_DEVICE void prefetch_values(const DenseValues& values, u64 tile) {
  const u64 first = tile * TILE, end = lesser(first + TILE, values.count);
  prefetch(values.starts, first, TILE);
  const u64 start = plain_range(values, first).start;
  prefetch(values.bytes, start, (are_strings(values) ? values.starts[end] : end * values.width) - start);
}

}  // namespace plinth
