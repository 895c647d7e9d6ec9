// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "column/abi.h"
#include "compute/abi.h"
#include "compute/keys/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of every block, and the rows or pairs that each has.
constexpr static const uint32_t JOIN_THREADS = 256;

constexpr static const uint32_t JOINED_PER_THREAD = 4;

// Either side's keys, and the fields that make the built ones into words.
struct PackedKeys {
  Input<OrderedKey> keys;
  Input<KeyField> fields;
};

struct EnterArgs {
  PackedKeys packed;
  ColumnView selection;
  // Both start as zeros.
  Output<uint8_t> table;
  Output<uint32_t> filter;
  Output<uint32_t> has_duplicates;
  uint32_t rows;
};

struct FindArgs {
  PackedKeys packed;
  Bytes table;
  Input<uint32_t> filter;
  Output<uint32_t> ids;
};

struct CountPairsArgs {
  // The id of each probing row's key, and where each id's built rows end.
  Input<uint32_t> ids;
  Input<uint32_t> ends;
  Output<uint64_t> counts;
};

// For listing some consecutive pairs.
struct ListPairsArgs {
  Input<uint32_t> ids;
  // The number of each probing row's first pair.
  Input<uint64_t> starts;
  // The built rows by their ids.
  Input<uint32_t> order;
  Input<uint32_t> ends;
  uint64_t first_pair;
  Output<uint32_t> probe_rows;
  Output<uint32_t> built_rows;
};

}  // namespace plinth
