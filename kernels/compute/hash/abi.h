// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "column/abi.h"
#include "compute/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block, each of which hashes one row.
constexpr static const uint32_t HASH_THREADS = 256;

// What Spark hashes a value as.
enum class HashedAs : uint8_t {
  Int,
  Long,
  Float,
  Double,
  // The fewest bytes that hold it in two's complement, highest first.
  BigInteger,
  ByteString,
};

struct HashArgs {
  Input<ColumnView> columns;
  // One for each column.
  Input<HashedAs> hashed_as;
  // The other rows are not read.
  ColumnView selection;
  Output<uint32_t> hashes;
  uint32_t seed;
};

}  // namespace plinth
