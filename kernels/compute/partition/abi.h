// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "compute/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block, whose warps each have a tile of their own.
constexpr static const uint32_t PARTITION_THREADS = 128;

// The rows of a tile.
constexpr static const uint64_t PARTITION_TILE_ROWS = 2048;

// The bits of a partition's number by which one pass sorts the rows.
constexpr static const uint32_t PARTITION_DIGIT_BITS = 8;

// One pass of a stable radix sort of rows by their partitions.
struct PartitionArgs {
  // Each row's hash. Its partition is that, as a signed number, modulo `partitions`.
  Input<uint32_t> hashes;
  // The rows in the order that the last pass left. The first pass has none.
  Input<uint32_t> order;
  // For each digit and then each tile: first how many rows it has, and then where they go.
  Output<uint64_t> counts;
  Output<uint32_t> new_order;
  // After the last pass, where each partition ends in `order`.
  Output<uint32_t> ends;
  uint32_t partitions;
  // Where the pass's digit starts, and how many values it can have.
  uint32_t shift;
  uint32_t digits;
};

}  // namespace plinth
