// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "column/abi.h"
#include "compute/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of every block.
constexpr static const uint32_t GATHER_THREADS = 256;

// The indices, bits or pieces of values that a thread moves, all in flight at once.
constexpr static const uint32_t ITEMS_PER_THREAD = 4;

// The rows of a mask that a block reads: a word a thread.
constexpr static const uint32_t MASK_TILE_ROWS = (32 * GATHER_THREADS);

// The strings or lists that a warp measures and joins.
constexpr static const uint32_t SEQUENCE_TILE_ROWS = 256;

// No warp writes more bytes of strings, or elements of lists, than this.
constexpr static const uint64_t SEQUENCE_SLICE = 16384;

// A column's own rows of a bitmap.
struct RowBits {
  // Empty where every bit is set.
  Bytes bytes;
  uint64_t first_row;
  uint64_t rows;
};

// For turning a column of indices into picks.
struct IndexArgs {
  ColumnView indices;
  // The rows that there are to pick from.
  uint64_t rows;
  NewPositions picks;
  // How far from the end the first index out of range is. It starts at 0, for none.
  Output<uint64_t> fault;
};

// For turning a mask into picks.
struct MaskArgs {
  ColumnView mask;
  // Each tile's size, and once they are placed, its start. One more entry takes the total.
  Output<uint64_t> tiles;
  NewPositions picks;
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
  ColumnView column;
  // The bytes or elements that there are.
  uint64_t limit;
  // As for a mask.
  Output<uint64_t> tiles;
  // The order in which to take the tiles, if it is not their own.
  Input<uint32_t> schedule;
  NewPositions new_offsets;
  // For strings.
  Output<uint8_t> new_bytes;
  // For lists: the rows to take from the child.
  NewPositions elements;
};

}  // namespace plinth
