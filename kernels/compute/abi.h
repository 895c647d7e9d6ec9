// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block that sums.
constexpr static const uint32_t PREFIX_SUM_THREADS = 256;

// The numbers of a long array that one block sums.
constexpr static const uint64_t PREFIX_SUM_TILE = 8192;

// Replaces each number by the sum of those before it.
struct PrefixSum {
  Output<uint64_t> numbers;
  // One number, for the sum of all, or none.
  Output<uint64_t> total;
};

struct TiledSumArgs {
  PrefixSum sum;
  // First each tile's sum, and then that of the tiles before it. There are none for a single tile.
  Output<uint64_t> tiles;
};

struct PrefixSumsArgs {
  Input<PrefixSum> sums;
};

}  // namespace plinth
