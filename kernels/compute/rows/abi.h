// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "column/abi.h"
#include "compute/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of every block, and the rows that each has.
constexpr static const uint32_t LIST_THREADS = 256;

constexpr static const uint32_t LISTED_PER_THREAD = 4;

// In a list of rows or of keys' ids, none.
constexpr static const uint32_t NO_ROW = 4294967295;

// For the numbers `(first + row * step) % modulus`.
struct NumberArgs {
  Output<uint32_t> numbers;
  uint64_t first;
  uint64_t step;
  uint64_t modulus;
};

// For finding the rows in which none of some columns is null.
struct ValidArgs {
  Input<ColumnView> columns;
  Output<uint32_t> bitmap;
  // That of the first row. Those before it are clear.
  uint32_t first_bit;
};

// For setting more bits of a bitmap.
struct ListArgs {
  Input<uint32_t> list;
  Output<uint32_t> bitmap;
};

}  // namespace plinth
