// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "column/abi.h"
#include "compute/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of every block, and the rows that each hashes.
constexpr static const uint32_t HASH_THREADS = 256;

constexpr static const uint32_t HASHED_PER_THREAD = 4;

// The lists and maps that may lie in one another.
constexpr static const uint32_t MOST_LIST_LEVELS = 32;

// What Spark hashes a value as.
enum class HashedAs : uint64_t {
  Int,
  Long,
  Float,
  Double,
  // The fewest bytes that hold it in two's complement, highest first.
  BigInteger,
  ByteString,
  // Its elements or entries in turn.
  List,
  // Its fields in turn, which have its own rows.
  Struct,
};

// A column, which those inside it follow.
struct HashNode {
  ColumnView column;
  HashedAs hashed_as;
  // The place after the last of those.
  uint32_t end;
  // That of the innermost list that it is in, if there is one.
  uint32_t outer_list;
};

struct HashArgs {
  Input<HashNode> nodes;
  // The other rows are not read.
  ColumnView selection;
  Output<uint8_t> hashes;
  uint32_t seed;
  // Unless this is 0, each hash is a signed number modulo this.
  int32_t partitions;
};

// What Spark stores before the bits of a Bloom filter.
struct BloomShape {
  uint32_t version;
  // The bits that an item has.
  uint32_t hashes;
  uint32_t seed;
  // Those of the filter, of 64 bits each.
  uint32_t words;
};

struct BloomArgs {
  ColumnView items;
  Input<uint32_t> filter;
  Output<uint32_t> written;
  BloomShape shape;
};

}  // namespace plinth
