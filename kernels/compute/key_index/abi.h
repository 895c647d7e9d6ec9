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
constexpr static const uint32_t KEY_THREADS = 256;

// Comparing keys is a chain of dependent loads, which more warps hide better than more rows do.
constexpr static const uint32_t KEYS_PER_THREAD = 2;

// Keys that are one number each are compared without such a chain.
constexpr static const uint32_t NUMBERS_PER_THREAD = 4;

struct KeyIndexArgs {
  // The columns of the known keys, and those of the rows.
  Input<ColumnView> known;
  Input<ColumnView> keys;
  ColumnView selection;
  // The hash table. A slot is 0, or a key's tag of 33 bits above its reference plus 1.
  Output<uint64_t> slots;
  // For each row, first the reference of its key and then its id.
  Output<uint32_t> ids;
  // A bit for each row that entered a new key.
  Output<uint32_t> entered;
  // For each word of `entered`: how many bits it has, then how many come before it, and last that above the word.
  Output<uint64_t> ranks;
  // The row that entered each new key.
  Output<uint32_t> new_rows;
  // If some key had to try more than `most_probes` slots, about how many rows had been reached. Otherwise it stays
  // 0.
  Output<uint64_t> crowded_at;
  uint32_t most_probes;
  uint32_t known_count;
};

// For looking keys up, which changes nothing.
struct ProbeArgs {
  Input<ColumnView> known;
  Input<ColumnView> keys;
  ColumnView selection;
  Input<uint64_t> slots;
  Output<uint32_t> ids;
};

// For making every NaN one, and -0.0 into 0.0.
struct NormalizeArgs {
  Output<uint8_t> floats;
  uint32_t width;
};

}  // namespace plinth
