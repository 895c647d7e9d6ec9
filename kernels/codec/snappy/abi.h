// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "codec/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// Common writers compress each so many plain bytes with no matches into those before.
constexpr static const uint32_t SNAPPY_FRAGMENT_BYTES = 65536;

// One block measures this many bytes of input.
constexpr static const uint32_t SNAPPY_STRETCH_BYTES = 3840;

// A chunk that is decoded in fragments. The others' stretches and fragments come before its own.
struct SnappyCut {
  uint64_t chunk;
  uint64_t first_stretch;
  uint64_t first_fragment;
};

// Where the elements that start in a stretch of input begin and end, in the input and in the output.
struct SnappyStretch {
  uint32_t input_begin;
  uint32_t output_begin;
  uint32_t input_end;
  uint32_t output_end;
};

struct SnappyArgs {
  CodecArgs chunks;
  // In the order of their chunks.
  Input<SnappyCut> cuts;
  Output<SnappyStretch> stretches;
};

}  // namespace plinth
