// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "codec/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The bytes `CA 53 43 44`, as a little-endian word.
constexpr static const uint32_t CASCADED_MAGIC = 1145263050;

constexpr static const uint8_t CASCADED_VERSION = 1;

constexpr static const uint32_t CASCADED_HEADER_BYTES = 10;

constexpr static const uint32_t CASCADED_TILE_VALUES = 1024;

// Enough for the longest run that a tile can hold.
constexpr static const uint8_t CASCADED_MOST_LENGTH_BITS = 10;

// The bits of a tile's first byte.
constexpr static const uint8_t CASCADED_RUNS = 1;

constexpr static const uint8_t CASCADED_DELTA = 2;

// The plain bytes that one block takes: whole tiles of any width, and no more of them than a warp has lanes.
constexpr static const uint32_t CASCADED_SECTION_BYTES = 32768;

constexpr static const uint32_t CASCADED_THREADS = 128;

// How a grid's blocks are shared among the chunks. Each block takes one section of one chunk.
struct CascadedGrid {
  // Each chunk's first block. It is empty if every chunk has `blocks_per_chunk`.
  Input<uint32_t> first_blocks;
  uint32_t blocks_per_chunk;
};

// What an encoder may do.
struct CascadedRules {
  // The bytes of a value.
  uint8_t width;
  bool is_signed;
  // Bit `n` allows a tile whose first byte is `n`.
  uint8_t allowed_layers;
  bool packs_bits;
};

// How one tile is written.
struct CascadedTile {
  // What is added to each packed entry.
  uint64_t base;
  // The tile's bytes. If they are as many as its plain bytes, it is raw, and the other fields mean nothing.
  uint16_t size;
  // Without the run-length layer, each value counts as a run.
  uint16_t runs;
  uint8_t layers;
  uint8_t entry_bits;
  uint8_t length_bits;
};

struct CascadedDecodeArgs {
  CodecArgs chunks;
  CascadedGrid grid;
};

struct CascadedEncodeArgs {
  CodecArgs chunks;
  CascadedGrid grid;
  CascadedRules rules;
  // Room for a section's tiles, for each block.
  Output<CascadedTile> tiles;
  // For each block, first the compressed size of its section, and then its position in the chunk.
  Output<uint32_t> sections;
};

}  // namespace plinth
