// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "column/abi.h"
#include "compute/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block, each of which has one row.
constexpr static const uint32_t STRING_THREADS = 256;

struct SubstringArgs {
  ColumnView strings;
  ColumnView positions;
  ColumnView lengths;
  ColumnView selection;
  // Where each row's part starts and stops among the bytes, and then their end.
  Output<uint64_t> ends;
  // Whether it counts characters of UTF-8, and not bytes.
  bool is_text;
};

}  // namespace plinth
