// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of every block but the one that places tiles.
constexpr static const uint32_t GATHER_THREADS = 256;

// The threads of the block that places tiles.
constexpr static const uint32_t PLACE_THREADS = 1024;

// The indices, bits or pieces of values that a thread moves, all in flight at once.
constexpr static const uint32_t ITEMS_PER_THREAD = 4;

// The rows of a mask that a block reads: a word a thread.
constexpr static const uint32_t MASK_TILE_ROWS = (32 * GATHER_THREADS);

// The strings or lists that a warp measures and joins.
constexpr static const uint32_t SEQUENCE_TILE_ROWS = 256;

// No warp writes more bytes of strings, or elements of lists, than this.
constexpr static const uint64_t SEQUENCE_SLICE = 16384;

// Row numbers or offsets in 32 or 64 bits. The other span is empty. A row number past the last row is a null.
struct Positions {
  Input<uint32_t> narrow;
  Input<uint64_t> wide;
};

// `Positions` to be written.
struct NewPositions {
  Output<uint32_t> narrow;
  Output<uint64_t> wide;
};

// A column's own rows of a bitmap.
struct RowBits {
  // Empty where every bit is set.
  Bytes bytes;
  uint64_t first_row;
  uint64_t rows;
};

// For turning a column of indices into picks.
struct IndexArgs {
  Bytes indices;
  RowBits validity;
  uint64_t width;
  bool is_signed;
  // The rows that there are to pick from.
  uint64_t rows;
  NewPositions picks;
  // How far from the end the first index out of range is. It starts at 0, for none.
  Output<uint64_t> fault;
};

// For turning a mask into picks.
struct MaskArgs {
  RowBits values;
  RowBits validity;
  // Each tile's size, and once they are placed, its start. One more entry takes the total.
  Output<uint64_t> tiles;
  NewPositions picks;
};

// For turning tiles' sizes into their starts.
struct PlaceTilesArgs {
  Output<uint64_t> tiles;
};

// For taking bits.
struct TakeBitsArgs {
  Positions picks;
  RowBits from;
  Output<uint32_t> to;
};

// For taking fixed-width values, each as some pieces of the kernel's own width, for which both ends are aligned.
struct TakeValuesArgs {
  Positions picks;
  uint64_t pieces_per_value;
  Bytes from;
  Output<uint8_t> to;
};

// For taking strings or lists.
struct SequenceArgs {
  Positions picks;
  RowBits validity;
  // Untrusted, and starting at the buffer's first row.
  Positions offsets;
  // The bytes or elements that there are.
  uint64_t limit;
  // As for a mask.
  Output<uint64_t> tiles;
  NewPositions new_offsets;
  // For strings.
  Bytes bytes;
  Output<uint8_t> new_bytes;
  // For lists: the rows to take from the child.
  NewPositions elements;
};

}  // namespace plinth
