// Runs a function of one row (see `row.cuh`) over a batch. This is the contract of every kernel in this folder.
//
// Work:    a thread for each row. A number takes one launch. Strings take two, which run the same function: the first
//          only measures, and the second writes, by way of shared memory where a warp's strings fit there.
// Reads:   the selected rows of args.arguments, and args.elements. Offsets are clamped.
// Writes:  args.validity and args.failures, and then args.values or the sizes; or else the offsets and args.values.
// Failure: a row that fails is null, and has its bit in args.failures.

#pragma once

#include "common/copy.cuh"
#include "compute/map/row.cuh"

namespace plinth::map {
namespace detail {

union Staging {
  uint4 vectors[MAP_STAGED_BYTES / 16 + 1];
  u8 bytes[MAP_STAGED_BYTES + 16];
};

// Where a row's part of something starts, its size, and the same for its warp.
struct Place {
  u64 start, size, warp_start, warp_size;
};

PLINTH_DEVICE Place place_of(const MapSizes& sizes, u64 row) {
  if (sizes.of_rows.empty()) return {};
  const u64 size = row < sizes.of_rows.size ? sizes.of_rows[row] : 0, end = inclusive_sum(size);
  const u64 warp_start = sizes.of_warps[row / WARP_SIZE];
  return {warp_start + end - size, size, warp_start, from_lane(end, WARP_SIZE - 1)};
}

PLINTH_DEVICE void store_size(const MapSizes& sizes, u64 row, u64 size) {
  if (sizes.of_rows.empty()) return;
  if (row < sizes.of_rows.size) sizes.of_rows[row] = size;
  const u64 total = warp_sum(size);
  if (lane_id() == 0) sizes.of_warps[row / WARP_SIZE] = total;
}

PLINTH_DEVICE void store_offset(const MapArgs& args, const NewPositions& offsets, u64 row, u64 end) {
  if (row == 0) set_position(offsets, 0, 0);
  if (row < args.rows) set_position(offsets, row + 1, end);
}

PLINTH_DEVICE void store_number(const MapArgs& args, u64 row, i128 value) {
  if (args.width == 0) return store_bits(args.values.as<u32>(), row, value != 0);
  if (row >= args.rows) return;
  if (args.width == 1) args.values[row] = static_cast<u8>(value);
  if (args.width == 2) args.values.as<u16>()[row] = static_cast<u16>(value);
  if (args.width == 4) args.values.as<u32>()[row] = static_cast<u32>(value);
  if (args.width >= 8) args.values.as<u64>()[row * (args.width / 8)] = static_cast<u64>(value);
  if (args.width == 16) args.values.as<u64>()[2 * row + 1] = static_cast<u64>(value >> 64);
}

// The staged bytes start `lead` bytes in, so that their vectors are those of `to`.
PLINTH_DEVICE void flush(const Staging& staging, u32 lead, Output<u8> to) {
  __syncwarp();
  const u32 head = to.count_before_aligned(16);
  const Output<uint4> vectors = to.from(head).as<uint4>();
  for (u32 index = lane_id(); index < vectors.size; index += WARP_SIZE) {
    vectors[index] = staging.vectors[(lead + head) / 16 + index];
  }
  const u32 edge = lane_id() < head ? lane_id() : lane_id() + 16 * vectors.size;
  if (edge < to.size) to[edge] = staging.bytes[lead + edge];
}

PLINTH_DEVICE void copy_long_texts(const Out& out) {
  constexpr u64 PIECE = 1 << 30;
  for (u32 waiting = ballot(out.long_text.size() != 0); waiting != 0; waiting &= waiting - 1) {
    const Text text = from_lane(out.long_text, lowest_bit(waiting));
    const u64 place = from_lane(out.first_byte + out.long_text_place, lowest_bit(waiting));
    for (u64 at = 0; at < text.size(); at += PIECE) {
      const u64 size = lesser(PIECE, text.size() - at);
      const Cursor from(text.bytes.slice(text.extent.start + at, size));
      copy_bytes<WARP_SIZE>(from, 0, out.args.values.slice(place + at, size), lane_id());
    }
  }
}

PLINTH_DEVICE bool is_wanted(const Row& row) {
  if (row.row >= row.args.rows || !is_selected(row.args.selection, row.row)) return false;
  for (u32 place = 0; row.args.skips_nulls && place < row.count(); ++place) {
    if (!row.has(place)) return false;
  }
  return true;
}

// A row's loads wait for each other, so a warp prefetches what a later warp will load first.
PLINTH_DEVICE void prefetch_for_later(const MapArgs& args, u64 row) {
  constexpr u64 ROWS_AHEAD = 1 << 18;
  const ColumnView& column = args.arguments[0];
  const u64 later = row + ROWS_AHEAD, position = column.first_row + later;
  if (later >= args.rows || row % 4 != 0) return;
  const Bytes offsets = column.offsets.narrow.as<const u8>();
  offsets.empty() ? WideCursor(column.values).prefetch(position * column.width)
                  : WideCursor(offsets).prefetch(position * sizeof(u32));
  if (args.pass == MapPass::Write) WideCursor(args.bytes.of_rows.as<const u8>()).prefetch(later * sizeof(u64));
}

template <class Op, class Compute>
PLINTH_DEVICE void map_row(const MapArgs& args, bool writes, Staging& staging, Compute compute) {
  const Row row = {args, thread_in_grid()};
  if (row.row - lane_id() >= args.rows) return;
  if (row.count() != 0) prefetch_for_later(args, row.row);

  Out out = {args};
  Place bytes = {};
  if (writes) {
    bytes = place_of(args.bytes, row.row);
    const Place items = place_of(args.items, row.row);
    const bool makes_lists = !args.items.of_rows.empty();
    const u64 end = makes_lists ? items.start + items.size : bytes.start + bytes.size;
    store_offset(args, makes_lists ? args.items.offsets : args.bytes.offsets, row.row, end);
    if (row.row == 0 && makes_lists && count_of(args.bytes.offsets) != 0) set_position(args.bytes.offsets, 0, 0);
    out.room = bytes.size, out.first_byte = bytes.start, out.first_item = items.start, out.item_room = items.size;
    out.to = bytes.warp_size > MAP_STAGED_BYTES
                 ? args.values.slice(bytes.start, bytes.size).data
                 : staging.bytes + bytes.warp_start % 16 + (bytes.start - bytes.warp_start);
  }

  out.is_null = writes ? out.room + out.item_room == 0 : !is_wanted(row);
  if (!out.is_null) compute(static_cast<Op>(args.op), row, out);

  if (writes) {
    if (bytes.warp_size > MAP_STAGED_BYTES) return copy_long_texts(out);
    const Output<u8> all = args.values.slice(bytes.warp_start, bytes.warp_size);
    return flush(staging, bytes.warp_start % 16, all);
  }
  store_bits(args.validity, row.row, !out.is_null);
  store_bits(args.failures, row.row, out.has_failed);
  if (args.pass == MapPass::Numbers) return store_number(args, row.row, out.is_null ? 0 : out.value);
  store_size(args.bytes, row.row, out.is_null ? 0 : out.size);
  store_size(args.items, row.row, out.is_null ? 0 : out.items);
}

}  // namespace detail

// The whole of a kernel, whose `compute(op, row, out)` is one family of functions.
template <class Op, class Compute>
PLINTH_DEVICE void map_rows(const MapArgs& args, Compute compute) {
  __shared__ detail::Staging stagings[MAP_THREADS / WARP_SIZE];
  detail::map_row<Op>(args, args.pass == MapPass::Write, stagings[warp_in_block()], compute);
}

// The same for a few functions that do so little that the code around them counts. Each pass is compiled on its own.
template <class Op, class Compute>
PLINTH_DEVICE void map_light_rows(const MapArgs& args, Compute compute) {
  __shared__ detail::Staging stagings[MAP_THREADS / WARP_SIZE];
  if (args.pass == MapPass::Write) return detail::map_row<Op>(args, true, stagings[warp_in_block()], compute);
  detail::map_row<Op>(args, false, stagings[warp_in_block()], compute);
}

}  // namespace plinth::map
