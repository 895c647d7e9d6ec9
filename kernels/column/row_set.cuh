// Loading several rows of a column at once.
#pragma once

#include "column/view.cuh"

namespace plinth {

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

  // The rows that pass a test, which is given the index of each.
  template <class Test>
  PLINTH_DEVICE RowSet where(Test holds) const {
    u32 kept = 0;
    each([&](u32 i) { kept |= u32{holds(i)} << i; });
    return {first, stride, kept};
  }

  PLINTH_DEVICE RowSet valid_in(const ColumnView& column) const {
    if (column.validity.empty() && column.storage != Storage::Null) return *this;
    return where([&](u32 i) { return is_valid(column, row(i)); });
  }

  PLINTH_DEVICE RowSet selected_by(const ColumnView& selection) const {
    if (selection.values.empty()) return *this;
    return where([&](u32 i) { return is_selected(selection, row(i)); });
  }

  static PLINTH_DEVICE RowSet below(u32 end, u32 first, u32 stride) {
    return RowSet{first, stride, low_bits(COUNT)}.where([&](u32 i) { return first + i * stride < end; });
  }

  // The caller's rows, where each block has the next COUNT for each of its threads.
  static PLINTH_DEVICE RowSet of_block_below(u32 end) {
    return below(end, blockIdx.x * blockDim.x * COUNT + threadIdx.x, blockDim.x);
  }
};

// The bits of some numbers, with zeros above their width. Each comes from the row `row_of(i)`.
template <u32 COUNT, class RowOf>
PLINTH_DEVICE void load_numbers(const ColumnView& column, RowSet<COUNT> rows, RowOf row_of, u64 (&numbers)[COUNT]) {
  const auto load = [&](auto values) { rows.each([&](u32 i) { numbers[i] = values[column.first_row + row_of(i)]; }); };
  if (column.width == 8) return load(column.values.as<const u64>());
  if (column.width == 4) return load(column.values.as<const u32>());
  if (column.width == 2) return load(column.values.as<const u16>());
  if (column.width == 1) return load(column.values);
  rows.each([&](u32 i) { numbers[i] = bit_at(column.values, column.first_row + row_of(i)); });
}

template <u32 COUNT>
PLINTH_DEVICE void load_numbers(const ColumnView& column, RowSet<COUNT> rows, u64 (&numbers)[COUNT]) {
  load_numbers(column, rows, [&](u32 i) { return rows.row(i); }, numbers);
}

}  // namespace plinth
