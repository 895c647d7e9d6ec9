// Reading and writing the values of columns whose type is known only at run time.
//
// A value is either a number, whose bits fit one word, or an extent of the column's bytes.
#pragma once

#include "common/bitmap.cuh"
#include "common/cursor.cuh"
#include "common/extent.cuh"
#include "common/warp.cuh"
#include "compute/group/abi.h"

namespace plinth::group {

using Column = GroupColumn;
using Storage = GroupStorage;

// The group of a row that is not selected, and the reference of a null.
constexpr u32 NO_GROUP = 0xffffffff;

PLINTH_DEVICE bool is_valid(const Column& column, u64 row) {
  return column.validity.empty() ? column.storage != Storage::Null : bit_at(column.validity, column.first_row + row);
}

PLINTH_DEVICE bool is_selected(const Column& selection, u64 row) {
  return selection.values.empty() || (bit_at(selection.values, selection.first_row + row) & is_valid(selection, row));
}

PLINTH_DEVICE bool holds_numbers(Storage storage) { return storage < Storage::Wide; }

// The rows that one thread works on together, so that their loads are in flight at once.
template <u32 COUNT>
struct RowSet {
  u32 first, stride;
  // A bit for each row. The others may lie outside the column.
  u32 wanted;

  PLINTH_DEVICE u32 row(u32 i) const { return first + i * stride; }
  PLINTH_DEVICE bool has(u32 i) const { return wanted >> i & 1; }

  template <class Use>
  PLINTH_DEVICE void each(Use use) const {
#pragma unroll
    for (u32 i = 0; i < COUNT; ++i) {
      if (has(i)) use(i);
    }
  }

  // Those for whose index `holds` does.
  template <class Test>
  PLINTH_DEVICE RowSet where(Test holds) const {
    u32 kept = 0;
    each([&](u32 i) { kept |= u32{holds(i)} << i; });
    return {first, stride, kept};
  }

  PLINTH_DEVICE RowSet valid_in(const Column& column) const {
    if (column.validity.empty() && column.storage != Storage::Null) return *this;
    return where([&](u32 i) { return is_valid(column, row(i)); });
  }

  PLINTH_DEVICE RowSet selected_by(const Column& selection) const {
    if (selection.values.empty()) return *this;
    return where([&](u32 i) { return is_selected(selection, row(i)); });
  }

  static PLINTH_DEVICE RowSet below(u32 end, u32 first, u32 stride) {
    return RowSet{first, stride, low_bits(COUNT)}.where([&](u32 i) { return first + i * stride < end; });
  }
};

// The bits of some numbers, with zeros above their width.
template <u32 COUNT>
PLINTH_DEVICE void load_numbers(const Column& column, RowSet<COUNT> rows, u64 (&numbers)[COUNT]) {
  const auto load = [&](auto values) {
    rows.each([&](u32 i) { numbers[i] = values[column.first_row + rows.row(i)]; });
  };
  if (column.width == 8) return load(column.values.as<const u64>());
  if (column.width == 4) return load(column.values.as<const u32>());
  if (column.width == 2) return load(column.values.as<const u16>());
  if (column.width == 1) return load(column.values);
  rows.each([&](u32 i) { numbers[i] = bit_at(column.values, column.first_row + rows.row(i)); });
}

PLINTH_DEVICE u64 number_at(const Column& column, u32 row) {
  u64 number[1];
  load_numbers(column, RowSet<1>{row, 0, 1}, number);
  return number[0];
}

PLINTH_DEVICE u64 sign_bit(u32 width) { return u64{1} << (8 * width - 1); }

// A float's bits, with every NaN made the same one.
PLINTH_DEVICE u64 with_one_nan(u64 bits, u32 width) {
  const u64 infinity = width == 8 ? 0x7ff0000000000000 : width == 4 ? 0x7f800000 : 0x7c00;
  return (bits & ~sign_bit(width)) > infinity ? infinity | infinity >> 1 : bits;
}

// A number's bits, made equal to those of every number that it groups with.
PLINTH_DEVICE u64 as_key(const Column& column, u64 bits) {
  if (column.storage != Storage::Float) return bits;
  return bits == sign_bit(column.width) ? 0 : with_one_nan(bits, column.width);
}

// A word that sorts, without sign, as the number does.
PLINTH_DEVICE u64 to_rank(Storage storage, u32 width, u64 bits) {
  if (storage == Storage::Signed) return bits ^ sign_bit(width);
  if (storage != Storage::Float) return bits;
  const u64 sign = sign_bit(width), number = with_one_nan(bits, width);
  return number & sign ? ~number & (sign - 1) : number | sign;
}

// The number's bits again. Those above its width are unspecified.
PLINTH_DEVICE u64 from_rank(Storage storage, u32 width, u64 rank) {
  if (storage != Storage::Signed && storage != Storage::Float) return rank;
  return storage == Storage::Signed || rank & sign_bit(width) ? rank ^ sign_bit(width) : ~rank;
}

PLINTH_DEVICE Extent extent_at(const Column& column, u64 row) { return string_at(column, column.first_row + row); }

// Whether one string or wide integer comes before another of its type.
PLINTH_DEVICE bool precedes(const Column& a, u32 a_row, const Column& b, u32 b_row) {
  const Extent x = extent_at(a, a_row), y = extent_at(b, b_row);
  for (u64 done = 0; done < lesser(x.size, y.size); done += 8) {
    const auto rank = [&](const Column& column, Extent extent) {
      if (column.storage == Storage::Strings) return swap_bytes(word_at(column.values, extent, done));
      return word_at(column.values, extent, extent.size - 8 - done) ^ (done == 0 ? sign_bit(8) : 0);
    };
    const u64 x_rank = rank(a, x), y_rank = rank(b, y);
    if (x_rank != y_rank) return x_rank < y_rank;
  }
  return x.size < y.size;
}

// Where a reference points.
struct Place {
  const Column& column;
  u32 row;
};

PLINTH_DEVICE Place place_of(const GroupSources& sources, u32 known_groups, u32 reference) {
  const bool is_known = reference < known_groups;
  return {is_known ? sources.known : sources.batch, is_known ? reference : reference - known_groups};
}

// Stores each lane's number, of any width. A whole warp must call this, with 32 aligned rows.
PLINTH_DEVICE void store_number(const GroupOutput& output, u64 row, u64 bits) {
  if (output.storage == Storage::Bits) return store_bits(output.values.as<u32>(), row, bits & 1);
  if (row >= output.rows) return;
  if (output.width == 8) output.values.as<u64>()[row] = bits;
  if (output.width == 4) output.values.as<u32>()[row] = bits;
  if (output.width == 2) output.values.as<u16>()[row] = bits;
  if (output.width == 1) output.values[row] = bits;
}

}  // namespace plinth::group
