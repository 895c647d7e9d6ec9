// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block that decompresses one chunk.
constexpr static const uint32_t LZ_THREADS = 256;

// The most bytes on either side of a chunk, which is also Parquet's limit for a page.
constexpr static const uint32_t MOST_CHUNK_BYTES = 2147483647;

// The threads of a block that reads stated sizes, one for each chunk.
constexpr static const uint32_t PLAIN_SIZE_THREADS = 64;

// The threads of a block that computes one CRC.
constexpr static const uint32_t CRC_THREADS = 64;

// How one chunk of a batch ended.
enum class ChunkStatus : uint32_t {
  // The chunk is done.
  Ok,
  // The input breaks the rules of its format, is cut short, or has bytes after its end.
  Corrupt,
  // The output cannot hold the result. Damage to the input can look like this too.
  OutputTooSmall,
  // The input needs what Plinth does not have, such as a dictionary.
  Unsupported,
};

struct ChunkResult {
  ChunkStatus status;
  // The bytes written, if the status is `Ok`.
  uint32_t size;
};

// A batch of chunks. Either side of a chunk may lie at any address, and has at most `MOST_CHUNK_BYTES`.
struct CodecArgs {
  Input<Bytes> inputs;
  Input<Output<uint8_t>> outputs;
  Output<ChunkResult> results;
};

struct CrcArgs {
  Input<Bytes> inputs;
  // One for each input.
  Output<uint32_t> crcs;
};

}  // namespace plinth
