// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "device/abi.h"
#include "parquet/read/abi.h"
#include "common/span.cuh"

namespace plinth {

constexpr static const uint32_t REWRITE_THREADS = 256;

// One block gathers this many bytes of a page.
constexpr static const uint32_t GATHER_BYTES = 16384;

// An encoding that tiles cannot decode side by side.
enum class Scheme : uint32_t {
  DeltaBinaryPacked,
  DeltaLengthByteArray,
  DeltaByteArray,
  ByteStreamSplit,
  Alp,
};

// A page to rewrite.
struct Rewrite {
  uint32_t page;
  Scheme scheme;
};

// How many items each part of a `Room` needs. A page with a fault needs none.
struct RoomSize {
  uint32_t bytes;
  uint32_t starts;
  // There are as many parents, and twice as many prefixes.
  uint32_t origins;
};

// Where a page is rewritten to.
struct Room {
  // The plain values, at a multiple of 16 bytes, and with padding up to one.
  Output<uint8_t> bytes;
  // For byte arrays: where each starts, and where the last ends.
  Output<uint32_t> starts;
  // For DELTA_BYTE_ARRAY: see `kernels/parquet/read/rewrite/prefixes.cuh`.
  Output<uint32_t> origins;
  Output<uint32_t> parents;
  Output<uint32_t> prefixes;
  // How many blocks gather the pages before this one.
  uint64_t first_block;
};

struct RewriteArgs {
  Output<Page> pages;
  Output<Fault> faults;
  Input<Rewrite> rewrites;
  // These three have an item for each rewrite.
  Output<RoomSize> sizes;
  Input<Room> rooms;
  Output<Bytes> encoded;
};

}  // namespace plinth
