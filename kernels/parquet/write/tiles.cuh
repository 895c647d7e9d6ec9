// How the writer's kernels find their work. One launch serves every column and page, each a job of one or more tiles.
#pragma once

#include "common/atomic.cuh"
#include "common/cursor.cuh"
#include "common/grid.cuh"
#include "common/warp.cuh"
#include "parquet/write/cuda/abi.h"

namespace plinth {

// Calls `step(item, is_there)` in all lanes at once, for 32 neighbours at a time of a tile of `count` items.
template <u32 TILE, class Step>
PLINTH_DEVICE void for_each_step(u64 tile, u64 count, Step step) {
  const u64 first = tile * TILE;
  const u32 items = lesser<u64>(TILE, count - first);
  for (u32 done = 0; done < items; done += WARP_SIZE) step(first + done + lane_id(), done + lane_id() < items);
}

// Calls `visit(item)` for the caller's share of such a tile.
template <u32 TILE, class Visit>
PLINTH_DEVICE void for_each_item(u64 tile, u64 count, Visit visit) {
  const u64 first = tile * TILE;
  const u32 items = lesser<u64>(TILE, count - first);
  for (u32 item = lane_id(); item < items; item += WARP_SIZE) visit(first + item);
}

// Prefetches items that a warp is about to read one dependent step at a time. A whole warp must call this.
template <class T>
PLINTH_DEVICE void prefetch(Span<T> items, u64 first, u64 count) {
  constexpr u32 STRIDE = 64, MOST_BYTES = 32 << 10;
  const WideCursor cursor(items.template as<const u8>());
  const u32 bytes = lesser<u64>(count * sizeof(T), MOST_BYTES);
  for (u32 at = STRIDE * lane_id(); at < bytes; at += STRIDE * WARP_SIZE) cursor.prefetch(first * sizeof(T) + at);
}

PLINTH_DEVICE Output<u8> slot_of(const CodedTiles& tiles, u64 tile) {
  return tiles.slots.slice(tile * tiles.slot_bytes, tiles.slot_bytes);
}

// One thread must call this for each tile that has been encoded.
PLINTH_DEVICE void record_size(const CodedTiles& tiles, u64 tile, u32 size) {
  assert(size <= tiles.slot_bytes);
  tiles.sizes[tile] = size;
  atomic_add(tiles.total[0], size);
}

}  // namespace plinth
