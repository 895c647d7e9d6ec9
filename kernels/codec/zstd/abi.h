// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "codec/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block that lists or follows chains: one warp.
constexpr static const uint32_t ZSTD_AHEAD_THREADS = 32;

constexpr static const uint32_t ZSTD_CHAINS_PER_WARP = 8;

// The sequences from one checkpoint to the next.
constexpr static const uint32_t ZSTD_CHECKPOINT_STRIDE = 4;

// A block with at least this many sequences has checkpoints.
constexpr static const uint32_t ZSTD_LONG_CHAIN = 128;

// A sequence makes at least three bytes, which bounds the long chains in an output.
constexpr static const uint32_t ZSTD_BYTES_PER_CHAIN = (3 * ZSTD_LONG_CHAIN);

// The same for checkpoints, with room for each chain's last stride to be short.
constexpr static const uint32_t ZSTD_BYTES_PER_CHECKPOINT = ((3 * ZSTD_CHECKPOINT_STRIDE) - 1);

// All that decoding needs to start at some sequence of a block, beside the tables.
//
// The high half counts the bits of the stream that are still to be read. The low half has the three FSE states.
using ZstdCheckpoint = uint64_t;

// The sequences of one block. Its positions are in the chunk's input.
struct ZstdChain {
  uint64_t chunk;
  uint64_t first_checkpoint;
  uint32_t checkpoints;
  // The block's modes byte, and its end.
  uint32_t modes;
  uint32_t end;
  // For each table, the modes byte of the block that describes it.
  uint32_t table_sources[3];
};

// How many of each the kernels have taken. They start at zero.
struct ZstdCounters {
  uint64_t chains;
  uint64_t checkpoints;
  uint64_t chunks;
};

struct ZstdDecodeArgs {
  CodecArgs chunks;
  Output<ZstdCounters> counters;
  Output<ZstdChain> chains;
  Output<ZstdCheckpoint> checkpoints;
  // Where each chunk's checkpoints start.
  Output<uint64_t> first_checkpoints;
  // Room for the literals of one Zstd block, for each block of threads.
  Output<uint8_t> literals;
  uint64_t literals_per_block;
};

}  // namespace plinth
