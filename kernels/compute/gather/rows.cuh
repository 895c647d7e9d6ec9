// Reading the picks and bitmaps of `abi.h`.
#pragma once

#include "column/view.cuh"
#include "common/block.cuh"
#include "compute/gather/abi.h"

namespace plinth {

// It is past the last row in either width, since picks are narrow only among fewer than 2^32 rows.
constexpr u64 NULL_PICK = ~u64{0};

// Past the last pick there are null ones.
PLINTH_DEVICE u64 pick_at(const Positions& picks, u64 index) {
  return index < picks.narrow.size ? picks.narrow[index] : index < picks.wide.size ? picks.wide[index] : NULL_PICK;
}

PLINTH_DEVICE RowBits validity_of(const ColumnView& column) { return {column.validity, column.first_row, column.rows}; }

// Bits past the last row are clear.
PLINTH_DEVICE bool bit_of(const RowBits& bits, u64 row) {
  const u64 bit = bits.first_row + row;
  return row < bits.rows && (WideCursor(bits.bytes).byte_or(bit / 8, true, 0xff) >> (bit % 8) & 1);
}

// The same for 32 rows from `row` on.
PLINTH_DEVICE u32 word_of(const RowBits& bits, u64 row) {
  if (row >= bits.rows) return 0;
  const u32 count = lesser<u64>(32, bits.rows - row);
  return bits.bytes.empty() ? low_bits(count) : WideCursor(bits.bytes).bits(0, bits.first_row + row, count);
}

// Which item of the grid a thread's `step`th is. A warp's lanes have neighbours.
PLINTH_DEVICE u64 item_in_grid(u32 step) {
  return (u64{blockIdx.x} * ITEMS_PER_THREAD + step) * GATHER_THREADS + threadIdx.x;
}

}  // namespace plinth
