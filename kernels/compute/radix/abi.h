// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "compute/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block.
constexpr static const uint32_t RADIX_THREADS = 512;

// The items that a block sorts at a time.
constexpr static const uint32_t RADIX_TILE = 4096;

// The bits by which one pass sorts.
constexpr static const uint32_t DIGIT_BITS = 8;

// Item `i` has the digit that starts at bit `shift` of `words[i * stride]`.
struct Digits {
  Input<uint32_t> words;
  uint32_t stride;
  uint32_t shift;
};

// An array whose values have 1, 2, 4 or 8 bytes, and are aligned.
struct Moved {
  // If it is empty, each item's value is its own number.
  Bytes from;
  Output<uint8_t> to;
  uint64_t width;
};

struct RadixArgs {
  Digits digits;
  Input<Moved> arrays;
  // For each digit and then each block: first how many items it has, and then where they go.
  Output<uint64_t> counts;
  // Where the items of each of the first digits end, if that is wanted.
  Output<uint32_t> ends;
  uint32_t items;
};

struct BucketEndsArgs {
  // Each row's bucket. They are sorted already.
  Input<uint32_t> buckets;
  Output<uint32_t> ends;
};

}  // namespace plinth
