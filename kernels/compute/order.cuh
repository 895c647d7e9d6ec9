// The *rank* of a value: an unsigned word that sorts as the value does.
#pragma once

#include "column/text.cuh"
#include "column/view.cuh"

namespace plinth {

constexpr u64 SIGN = u64{1} << 63;

// The rank of a number, from its bits. Here -0.0 is before 0.0.
PLINTH_DEVICE u64 to_rank(Storage storage, u32 width, u64 bits) {
  if (is_float(storage)) return float_key(sign_extended(bits, width), width) ^ SIGN;
  return is_signed(storage) ? sign_extended(bits, width) ^ SIGN : bits;
}

// The same for a key of a sort, a join or a search, where -0.0 and 0.0 are equal.
PLINTH_DEVICE u64 rank_of_key(const ColumnView& column, u64 bits) {
  return to_rank(column.storage, column.width, is_float(column.storage) ? normalized_float(bits, column.width) : bits);
}

// The inverse of to_rank, which gives the number's bits. Those above its width are unspecified.
PLINTH_DEVICE u64 from_rank(Storage storage, u32 width, u64 rank) {
  if (is_float(storage)) return in_total_order<i64>(rank ^ SIGN, width);
  return is_signed(storage) ? rank ^ SIGN : rank;
}

// The rank of the part of a string or a wide integer that follows its first `done` bytes, counted from the highest.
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
