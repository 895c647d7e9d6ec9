// Values as words that sort, without sign, as they do.
#pragma once

#include "column/text.cuh"
#include "column/view.cuh"

namespace plinth {

constexpr u64 SIGN = u64{1} << 63;

// Here -0.0 is before 0.0.
PLINTH_DEVICE u64 to_rank(Storage storage, u32 width, u64 bits) {
  if (is_float(storage)) return float_key(sign_extended(bits, width), width) ^ SIGN;
  return is_signed(storage) ? sign_extended(bits, width) ^ SIGN : bits;
}

// The number's bits again. Those above its width are unspecified.
PLINTH_DEVICE u64 from_rank(Storage storage, u32 width, u64 rank) {
  if (is_float(storage)) return in_total_order<i64>(rank ^ SIGN, width);
  return is_signed(storage) ? rank ^ SIGN : rank;
}

// The same for the part of a string or a wide integer that follows its first `done` bytes, counted from the highest.
// A string is followed by zeros.
PLINTH_DEVICE u64 rank_of_part(const ColumnView& column, Extent value, u64 done) {
  if (done >= value.size) return 0;
  if (column.storage == Storage::Strings) return swap_bytes(word_at(column.values, value, done));
  return word_at(column.values, value, value.size - 8 - done) ^ (done == 0 ? SIGN : 0);
}

// Whether one string or wide integer comes before another of its type.
PLINTH_DEVICE bool precedes(const ColumnView& a, u32 a_row, const ColumnView& b, u32 b_row) {
  const Extent x = extent_at(a, a_row), y = extent_at(b, b_row);
  if (a.storage == Storage::Strings) return Text{a.values, x}.compare({b.values, y}).order < 0;
  for (u64 done = 0; done < x.size; done += 8) {
    const u64 x_rank = rank_of_part(a, x, done), y_rank = rank_of_part(b, y, done);
    if (x_rank != y_rank) return x_rank < y_rank;
  }
  return false;
}

}  // namespace plinth
