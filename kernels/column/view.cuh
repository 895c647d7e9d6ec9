// Reading a column whose type is known only at run time. Rows count from the start of its slice.
//
// A value is either a number, whose bits fit one word, or an extent of the column's bytes.
#pragma once

#include "column/abi.h"
#include "column/floats.cuh"
#include "common/bitmap.cuh"
#include "common/extent.cuh"

namespace plinth {

PLINTH_DEVICE bool fits_a_word(Storage storage) { return storage <= Storage::F64; }
PLINTH_DEVICE bool is_signed(Storage storage) { return storage >= Storage::I8 && storage <= Storage::I64; }
PLINTH_DEVICE bool is_unsigned(Storage storage) { return storage >= Storage::U8 && storage <= Storage::U64; }
PLINTH_DEVICE bool is_float(Storage storage) { return storage >= Storage::F16 && storage <= Storage::F64; }

template <class AnyPositions>
PLINTH_DEVICE u64 count_of(const AnyPositions& positions) {
  return positions.narrow.size + positions.wide.size;
}

PLINTH_DEVICE u64 position_at(const Positions& positions, u64 index) {
  return positions.wide.empty() ? positions.narrow[index] : positions.wide[index];
}

PLINTH_DEVICE void set_position(const NewPositions& positions, u64 index, u64 value) {
  if (positions.wide.empty()) {
    positions.narrow[index] = static_cast<u32>(value);
  } else {
    positions.wide[index] = value;
  }
}

PLINTH_DEVICE bool is_valid(const ColumnView& column, u64 row) {
  return column.validity.empty() ? column.storage != Storage::Null : bit_at(column.validity, column.first_row + row);
}

// A selection is a column of booleans. An absent one takes every row.
PLINTH_DEVICE bool is_selected(const ColumnView& selection, u64 row) {
  return selection.values.empty() || (bit_at(selection.values, selection.first_row + row) & is_valid(selection, row));
}

// Where the string at `position` of the column's buffers lies in its values, or any value of a fixed width.
PLINTH_DEVICE Extent string_at(const ColumnView& column, u64 position) {
  const auto between = [&](auto offsets) {
    return clamped<u64>(offsets[position], offsets[position + 1], column.values.size);
  };
  if (!column.offsets.narrow.empty()) return between(column.offsets.narrow);
  if (!column.offsets.wide.empty()) return between(column.offsets.wide);
  return {position * column.width, column.width};
}

PLINTH_DEVICE Extent extent_at(const ColumnView& column, u64 row) { return string_at(column, column.first_row + row); }

// The bits of a number, with zeros above its width.
PLINTH_DEVICE u64 number_at(const ColumnView& column, u64 row) {
  const u64 position = column.first_row + row;
  if (column.width == 8) return column.values.as<const u64>()[position];
  if (column.width == 4) return column.values.as<const u32>()[position];
  if (column.width == 2) return column.values.as<const u16>()[position];
  return column.width == 1 ? column.values[position] : bit_at(column.values, position);
}

PLINTH_DEVICE i64 sign_extended(u64 bits, u32 width) {
  const u64 sign = magnitude_bits(width) + 1;
  return (bits ^ sign) - sign;
}

}  // namespace plinth
