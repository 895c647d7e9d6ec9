// Which rows a tile has. Tiles are cut by the column's rows, not the page's, so that a warp's stores and validity words
// are aligned however the pages and the wanted rows fall.
//
//   windows   |---------------|---------------|---------------|
//   pieces    |----------------------|------------------------|
//   tiles     |---------------|------|--------|---------------|
#pragma once

#include "parquet/read/abi.h"

namespace plinth {

constexpr u32 TILE_WORDS = TILE_ROWS / 32;

PLINTH_DEVICE u32 tiles_of(const Piece& piece) {
  return ceil_div(static_cast<u32>(piece.first_row % TILE_ROWS) + piece.rows, TILE_ROWS);
}

// Tile `index` of a piece, with no values yet. Past the last, it has no rows.
PLINTH_DEVICE Tile tile_of(const Piece& piece, u32 index, u32 page) {
  const u64 window = (piece.first_row / TILE_ROWS + index) * TILE_ROWS, end = piece.first_row + piece.rows;
  const u64 first_row = lesser(greater(window, piece.first_row), end);
  return {first_row, static_cast<u32>(lesser(window + TILE_ROWS, end) - first_row), page, 0, 0, 0};
}

struct TileRows {
  // The column's row at which the window starts, and the tile's rows within the window.
  u64 window;
  u32 begin, end;

  PLINTH_DEVICE explicit TileRows(const Tile& tile)
      : window(tile.first_row / TILE_ROWS * TILE_ROWS), begin(tile.first_row % TILE_ROWS), end(begin + tile.rows) {}

  PLINTH_DEVICE bool has(u32 row) const { return row - begin < end - begin; }

  // A bit for each row in word `word` of the window that is in the tile and has a value.
  PLINTH_DEVICE u32 valid_bits(Output<u32> validity, u32 word) const {
    const u32 first = word * 32;
    const u32 inside = low_bits(end - lesser(end, first)) & ~low_bits(begin - lesser(begin, first));
    return validity.empty() || inside == 0 ? inside : inside & validity[window / 32 + word];
  }
};

}  // namespace plinth
