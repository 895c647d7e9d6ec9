// The order by which groups find their least and greatest values.
#pragma once

#include "column/view.cuh"

namespace plinth::group {

constexpr u64 SIGN = u64{1} << 63;

// A word that sorts, without sign, as the number does.
PLINTH_DEVICE u64 to_rank(Storage storage, u32 width, u64 bits) {
  if (is_float(storage)) return float_key(sign_extended(bits, width), width) ^ SIGN;
  return is_signed(storage) ? sign_extended(bits, width) ^ SIGN : bits;
}

// The number's bits again. Those above its width are unspecified.
PLINTH_DEVICE u64 from_rank(Storage storage, u32 width, u64 rank) {
  if (is_float(storage)) return in_total_order<i64>(rank ^ SIGN, width);
  return is_signed(storage) ? rank ^ SIGN : rank;
}

// Whether one string or wide integer comes before another of its type.
PLINTH_DEVICE bool precedes(const ColumnView& a, u32 a_row, const ColumnView& b, u32 b_row) {
  const Extent x = extent_at(a, a_row), y = extent_at(b, b_row);
  for (u64 done = 0; done < lesser(x.size, y.size); done += 8) {
    const auto rank = [&](const ColumnView& column, Extent extent) {
      if (column.storage == Storage::Strings) return swap_bytes(word_at(column.values, extent, done));
      return word_at(column.values, extent, extent.size - 8 - done) ^ (done == 0 ? SIGN : 0);
    };
    const u64 x_rank = rank(a, x), y_rank = rank(b, y);
    if (x_rank != y_rank) return x_rank < y_rank;
  }
  return x.size < y.size;
}

}  // namespace plinth::group
