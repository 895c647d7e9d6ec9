// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "compute/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block that converts.
constexpr static const uint32_t CONVERT_THREADS = 256;

// The 64-bit words of the widest value.
constexpr static const size_t CONVERT_WORDS = 4;

// The low bits of `ConvertArgs::overflow`, which hold the row.
constexpr static const uint32_t CONVERT_ROW_BITS = 40;

// The day of 1970-01-01, as INT96 counts.
constexpr static const int64_t JULIAN_DAY_OF_EPOCH = 2440588;

constexpr static const int64_t NANOSECONDS_PER_DAY = 86400000000000;

// How the bits of a value are read.
enum class Numbers : uint32_t {
  Signed,
  Unsigned,
  Float,
};

struct ConvertArgs {
  Bytes from;
  // Empty where no row is null.
  Bytes validity;
  Output<uint8_t> to;
  uint64_t rows;
  Numbers numbers;
  uint32_t from_width;
  uint32_t to_width;
  // An exact number from `least` to `greatest` is multiplied by `factor`. Each has its lowest word first.
  uint64_t least[CONVERT_WORDS];
  uint64_t greatest[CONVERT_WORDS];
  uint64_t factor[CONVERT_WORDS];
  uint64_t job;
  // One word for all jobs: zero, or the complement of the first job and row that did not fit.
  Output<uint64_t> overflow;
};

}  // namespace plinth
