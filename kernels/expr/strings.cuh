// Strings as numbers. A string's key is, from its highest byte:
//
//   its first 7 bytes, padded with zeros | its length, or 8 if it is longer
//
// with the top bit inverted, so that keys sort as signed integers. They order strings rightly unless they are equal and
// both strings are long. Only then are the rest of the bytes read.
#pragma once

#include "column/text.cuh"
#include "expr/rows.cuh"

namespace plinth::expr {

constexpr u32 LONG_STRING = EXPR_KEY_BYTES + 1;

// Where the string at `position` lies in the column's values.
PLINTH_DEVICE Extent extent_of(const ColumnView& column, u64 position) {
  return column.storage == Storage::OneString ? Extent{0, column.values.size} : string_at(column, position);
}

PLINTH_DEVICE Text text_of(const ColumnView& column, u64 row) {
  return {column.values, extent_of(column, column.first_row + row)};
}

// A word with its highest `count` bytes set.
PLINTH_DEVICE u64 high_bytes(u64 count) { return count >= 8 ? ~u64{0} : ~(~u64{0} >> 8 * count); }

PLINTH_DEVICE u32 key_length(i64 key) { return key & 0xff; }

// Finds each wanted string, and gives its start above a byte of its key length. The usual offsets load all at once.
template <u32 ROWS>
PLINTH_DEVICE void locate(const ColumnView& column, u64 first, u32 wanted, u64 (&place)[ROWS]) {
  const auto packed = [](Extent string) { return string.start << 8 | lesser<u64>(string.size, LONG_STRING); };
  const Input<u32> offsets = column.offsets.narrow;
  if (offsets.empty()) {
    return each_row<ROWS>(
        [&](u32 i) { place[i] = has_row(wanted, i) ? packed(extent_of(column, first + i * WARP_SIZE)) : 0; });
  }
  u32 start[ROWS], end[ROWS];
  each_row<ROWS>([&](u32 i) {
    start[i] = has_row(wanted, i) ? offsets[first + i * WARP_SIZE] : 0;
    end[i] = has_row(wanted, i) ? offsets[first + i * WARP_SIZE + 1] : 0;
  });
  const u32 size = lesser<u64>(column.values.size, UINT32_MAX);
  each_row<ROWS>([&](u32 i) { place[i] = packed(clamped(start[i], end[i], size)); });
}

template <class Word, u32 ROWS>
PLINTH_DEVICE void load_keys(const ColumnView& column, u64 first, u32 wanted, Word (&key)[ROWS]) {
  const WideCursor bytes(column.values);
  u64 place[ROWS];
  locate(column, first, wanted, place);
  // The cursor's loads wait for each other, so they had better not go as far as memory.
  each_row<ROWS>([&](u32 i) {
    if (has_row(wanted, i)) bytes.prefetch(place[i] >> 8);
  });
  each_row<ROWS>([&](u32 i) {
    const u32 length = key_length(place[i]);
    const u64 head = length == 0 ? 0 : swap_bytes(bytes.load64(place[i] >> 8));
    key[i] = static_cast<i64>(((head & high_bytes(lesser(length, EXPR_KEY_BYTES))) | length) ^ u64{1} << 63);
  });
}

// The order of two columns' strings in one row. If `b_is_prefix`, what `a` has beyond the length of `b` is left out.
template <Pace PACE>
PLINTH_DEVICE ExprOrder order_of_strings(const ColumnView& a, const ColumnView& b, u64 row, bool b_is_prefix) {
  const Text left = text_of(a, row), right = text_of(b, row);
  const u64 compared = b_is_prefix ? lesser(left.size(), right.size()) : left.size();
  const i32 order = left.between(0, compared).compare<PACE>(right).order;
  return order < 0 ? ExprOrder::Less : order == 0 ? ExprOrder::Equal : ExprOrder::Greater;
}

// Whether a string starts with another, as far as their keys can tell.
PLINTH_DEVICE bool key_starts_with(i64 text, i64 prefix) {
  const u64 compared = high_bytes(lesser(key_length(prefix), EXPR_KEY_BYTES));
  return key_length(text) >= key_length(prefix) && ((text ^ prefix) & compared) == 0;
}

}  // namespace plinth::expr
