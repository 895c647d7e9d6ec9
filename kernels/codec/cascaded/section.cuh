// Shares a batch among blocks and warps: a block takes one section of a chunk, and its warps take the tiles in turn.
#pragma once

#include "codec/cascaded/format.cuh"
#include "common/cursor.cuh"
#include "common/search.cuh"

namespace plinth::cascaded {

constexpr u32 WARPS = CASCADED_THREADS / WARP_SIZE;

PLINTH_DEVICE u32 first_block(const CascadedGrid& grid, u32 chunk) {
  return grid.first_blocks.empty() ? chunk * grid.blocks_per_chunk : grid.first_blocks[chunk];
}

// The calling block's section. It may lie past the end of its chunk, and then has no tiles.
struct Section {
  u32 chunk, index;

  PLINTH_DEVICE explicit Section(const CascadedGrid& grid)
      : chunk(chunk_of_block(grid)), index(blockIdx.x - first_block(grid, chunk)) {}

  PLINTH_DEVICE u32 first_tile(ChunkShape shape) const { return index * shape.tiles_per_section(); }

  // Calls `function` with the number of each tile that falls to the calling warp.
  template <class Function>
  PLINTH_DEVICE void for_each_tile(ChunkShape shape, Function function) const {
    const u32 end = lesser(first_tile(shape) + shape.tiles_per_section(), shape.tiles());
    for (u32 tile = first_tile(shape) + warp_in_block(); tile < end; tile += WARPS) function(tile);
  }

 private:
  static PLINTH_DEVICE u32 chunk_of_block(const CascadedGrid& grid) {
    if (grid.first_blocks.empty()) return blockIdx.x / grid.blocks_per_chunk;
    return last_at_most<u32>(grid.first_blocks.size, blockIdx.x, [&](u32 chunk) { return grid.first_blocks[chunk]; });
  }
};

// A warp walks its tile one dependent step at a time, so it first prefetches all of it.
PLINTH_DEVICE void prefetch_tile(const Cursor& input, u32 start, u32 size) {
  for (u32 offset = CACHE_LINE * lane_id(); offset < size; offset += CACHE_LINE * WARP_SIZE) {
    input.prefetch(start + offset);
  }
}

template <class T>
PLINTH_DEVICE T load_value(const Cursor& input, u32 position) {
  return static_cast<T>(sizeof(T) == 8 ? input.load64(position) : input.load32(position));
}

}  // namespace plinth::cascaded
