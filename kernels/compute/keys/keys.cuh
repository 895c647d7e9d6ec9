// Reading and comparing the parts of keys. `compute/keys/abi.rs` says what those are.
#pragma once

#include "column/row_set.cuh"
#include "compute/keys/abi.h"
#include "compute/order.cuh"

namespace plinth {

using OrderedKeys = Input<OrderedKey>;

// Loads one part of a key, for each of some places from the row that it is `at`. Gives the places that have that part,
// which nulls do not.
template <u32 COUNT>
PLINTH_DEVICE RowSet<COUNT> load_part(const OrderedKey& key, u32 part, RowSet<COUNT> places, const u32 (&at)[COUNT],
                                      u64 (&words)[COUNT]) {
  const ColumnView& column = key.column;
  if (part == PRESENCE) {
    places.each([&](u32 i) { words[i] = is_valid(column, at[i]) == (key.has_nulls_first != 0); });
    return places;
  }
  if (!column.validity.empty()) places = places.where([&](u32 i) { return is_valid(column, at[i]); });
  if (fits_a_word(column.storage)) {
    load_numbers(column, places, [&](u32 i) { return at[i]; }, words);
    places.each([&](u32 i) { words[i] = rank_of_key(column, words[i]); });
  } else {
    Extent extents[COUNT] = {};
    places.each([&](u32 i) { extents[i] = extent_at(column, at[i]); });
    places.each([&](u32 i) {
      words[i] = part == LENGTH ? extents[i].size : rank_of_part(column, extents[i], 8 * u64{part - FIRST_WORD});
    });
  }
  if (key.is_descending) places.each([&](u32 i) { words[i] = ~words[i]; });
  return places;
}

// Adds some fields to the low end of each place's word. Gives the places that have no other bits in those parts.
template <u32 COUNT>
PLINTH_DEVICE RowSet<COUNT> pack_fields(OrderedKeys keys, Input<KeyField> fields, RowSet<COUNT> places,
                                        const u32 (&at)[COUNT], u64 (&packed)[COUNT]) {
  RowSet<COUNT> fitting = places;
  for (u32 index = 0; index < fields.size; ++index) {
    const KeyField field = fields[index];
    const u64 mask = field.bits == 64 ? ~u64{0} : (u64{1} << field.bits) - 1;
    u64 words[COUNT] = {};
    const RowSet<COUNT> present = load_part(keys[field.key], field.part, places, at, words);
    places.each([&](u32 i) {
      const u64 above_least = present.has(i) ? words[i] - field.least : 0;
      if ((above_least & ~(mask << field.shift)) != 0) fitting.wanted &= ~(1u << i);
      packed[i] = packed[i] << field.bits % 64 | (above_least >> field.shift & mask);
    });
  }
  return fitting;
}

// A part of a row's keys, as a number that grows from each to the next.
PLINTH_DEVICE u64 part_number(u32 key, u32 part) { return u64{key} << 32 | part; }

struct Difference {
  // The number of the first part in which two rows differ, and whether the first of them comes first.
  u64 part;
  bool is_less;

  PLINTH_DEVICE bool is_found() const { return part != NO_PART; }
};

// Compares two rows whose parts are known to be equal before the one numbered `from`.
PLINTH_DEVICE Difference compare_rows(OrderedKeys a_keys, u32 a_row, OrderedKeys b_keys, u32 b_row, u64 from) {
  for (u32 key = from >> 32, first = from; key < a_keys.size; ++key, first = PRESENCE) {
    const ColumnView &a = a_keys[key].column, &b = b_keys[key].column;
    const bool a_is_valid = is_valid(a, a_row), is_descending = a_keys[key].is_descending;
    if (a_is_valid != is_valid(b, b_row)) {
      return {part_number(key, PRESENCE), a_is_valid != (a_keys[key].has_nulls_first != 0)};
    }
    if (!a_is_valid || a.storage == Storage::Opaque) continue;
    if (fits_a_word(a.storage)) {
      const u64 x = rank_of_key(a, number_at(a, a_row)), y = rank_of_key(a, number_at(b, b_row));
      if (x != y) return {part_number(key, FIRST_WORD), (x < y) != is_descending};
      continue;
    }
    const Extent x = extent_at(a, a_row), y = extent_at(b, b_row);
    u32 part = greater(first, FIRST_WORD);
    if (a.storage == Storage::Strings && lesser(x.size, y.size) > strides::LONG && part != LENGTH) {
      const u64 known = 8 * u64{part - FIRST_WORD}, at = Text{a.values, x}.compare({b.values, y}, known).at;
      part = FIRST_WORD + greater(known + 8, at) / 8 - 1;
    }
    for (; 8 * u64{part - FIRST_WORD} < greater(x.size, y.size); ++part) {
      const u64 done = 8 * u64{part - FIRST_WORD}, x_rank = rank_of_part(a, x, done), y_rank = rank_of_part(b, y, done);
      if (x_rank != y_rank) return {part_number(key, part), (x_rank < y_rank) != is_descending};
    }
    if (x.size != y.size) return {part_number(key, LENGTH), (x.size < y.size) != is_descending};
  }
  return {NO_PART, false};
}

// Fills `at` for places that are rows themselves, and so need no lookup.
template <u32 COUNT>
PLINTH_DEVICE void own_rows(RowSet<COUNT> places, u32 (&at)[COUNT]) {
#pragma unroll
  for (u32 i = 0; i < COUNT; ++i) at[i] = places.row(i);
}

}  // namespace plinth
