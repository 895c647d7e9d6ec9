// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "column/abi.h"
#include "compute/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block that measures.
constexpr static const uint32_t MEASURE_THREADS = 256;

// The parts of one key.
constexpr static const uint32_t PRESENCE = 0;

constexpr static const uint32_t FIRST_WORD = 1;

constexpr static const uint32_t LENGTH = 4294967295;

// A part's number has its key's place above it. This comes after them all.
constexpr static const uint64_t NO_PART = 18446744073709551615ull;

struct OrderedKey {
  ColumnView column;
  uint32_t is_descending;
  uint32_t has_nulls_first;
};

// The low `bits` of `(part - least) >> shift`. For a null they are zeros.
struct KeyField {
  uint64_t least;
  uint32_t key;
  uint32_t part;
  uint32_t shift;
  uint32_t bits;
};

// What one part holds in some rows. Of no rows it is all zeros.
struct PartRange {
  uint64_t inverted_least;
  uint64_t greatest;
  // The bits that are set in some row, and those that are clear in some.
  uint64_t ones;
  uint64_t zeros;
};

struct MeasureArgs {
  Input<OrderedKey> keys;
  // These only name the parts.
  Input<KeyField> fields;
  ColumnView selection;
  Output<PartRange> ranges;
};

}  // namespace plinth
