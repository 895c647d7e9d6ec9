// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "common/span.cuh"

namespace plinth {

// The threads of a block that copies part of a table.
constexpr static const uint32_t TABLE_THREADS = 256;

// The bytes of that part.
constexpr static const uint64_t TABLE_BLOCK_BYTES = 16384;

struct CopyTableArgs {
  Bytes from;
  Output<uint8_t> to;
};

// A job, and how many tiles the jobs before it have.
template<typename Job>
struct Tiled {
  uint64_t first_tile;
  Job job;
};

// The argument of a kernel that serves many jobs in one launch. Each job has at least one tile.
template<typename Job>
struct TiledJobs {
  Input<Tiled<Job>> jobs;
  uint64_t tiles;
};

}  // namespace plinth
