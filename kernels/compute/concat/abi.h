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
constexpr static const uint32_t CONCAT_THREADS = 256;

// The bytes that a block copies.
constexpr static const uint64_t CONCAT_TILE_BYTES = 32768;

// The words of a bitmap, or the offsets, that a block copies.
constexpr static const uint64_t CONCAT_TILE_ITEMS = 2048;

// For fetching the first and the last offset of each of some columns.
struct SpanArgs {
  Input<ColumnView> columns;
  Output<uint64_t> ends;
};

struct CopyBytes {
  Bytes from;
  Output<uint8_t> to;
};

struct CopyBits {
  // Empty where every bit is set.
  Bytes from;
  uint64_t from_bit;
  uint64_t count;
  // It starts as zeros.
  Output<uint32_t> to;
  uint64_t to_bit;
};

// The offsets are untrusted, and are clamped to `start..=end`. Then `start` becomes `base`.
struct CopyOffsets {
  Positions from;
  uint64_t start;
  uint64_t end;
  uint64_t base;
  NewPositions to;
};

}  // namespace plinth
