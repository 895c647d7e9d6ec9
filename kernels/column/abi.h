// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block, each of which converts one integer.
constexpr static const uint32_t RESIZE_THREADS = 256;

// The threads of a block, each of which checks one offset.
constexpr static const uint32_t CHECK_OFFSETS_THREADS = 256;

// Little-endian integers of some 32-bit words each, and room for as many of another width.
struct Resize {
  Input<uint32_t> from;
  Output<uint32_t> to;
  uint32_t from_words;
  uint32_t to_words;
};

// For giving decimals another width.
struct ResizeDecimalsArgs {
  Resize values;
  // Empty where no row is null.
  Bytes validity;
  // Rows before this one may hold anything, as null rows may.
  uint64_t first_row;
  // Starts at 0, and becomes 1 if a value does not fit.
  Output<uint32_t> overflow;
};

// For making offsets count from `start`. They are untrusted, and are clamped to `start..=end` first.
struct RebaseOffsetsArgs {
  Resize offsets;
  uint64_t start;
  uint64_t end;
};

// For finding the first offset that is past `limit` or less than the one before it. One of the two spans is empty.
struct CheckOffsetsArgs {
  Input<uint32_t> narrow;
  Input<uint64_t> wide;
  uint64_t limit;
  // Starts at 0, and becomes the bitwise complement of that offset's index.
  Output<uint64_t> first_bad;
};

}  // namespace plinth
