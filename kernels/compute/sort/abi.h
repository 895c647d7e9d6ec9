// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "compute/abi.h"
#include "compute/keys/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of every block, and the items that each packs.
constexpr static const uint32_t SORT_THREADS = 256;

constexpr static const uint32_t PACKED_PER_THREAD = 4;

struct Ties {
  // All the rows, in the order that has been found so far.
  Output<uint32_t> order;
  // Each item's place among those, and the number of its run. The first round has neither, and takes every row.
  Input<uint32_t> places;
  Input<uint32_t> runs;
};

// For making each item's word: its run, its next fields, and zeros.
struct PackArgs {
  Input<OrderedKey> keys;
  Input<KeyField> fields;
  Ties ties;
  Output<uint64_t> words;
  Output<uint32_t> rows;
  uint32_t spare_bits;
};

// What is left for the next round, with a word for each 32 items.
struct Left {
  // A bit for each item that is in a long run, and for each that starts one.
  Output<uint32_t> items;
  Output<uint32_t> starts;
  // How many of the latter there are, above how many of the former; and then the same of all the words before.
  Output<uint64_t> counts;
};

struct SettleArgs {
  Input<OrderedKey> keys;
  Ties ties;
  Input<uint64_t> words;
  Input<uint32_t> rows;
  Left left;
  // The first part that the words do not hold whole.
  uint64_t next_part;
  uint32_t sorted_bits;
};

struct ListTiesArgs {
  Ties ties;
  Left left;
  // Those of the next round.
  Output<uint32_t> places;
  Output<uint32_t> runs;
};

struct DifferenceArgs {
  Input<OrderedKey> keys;
  Ties ties;
  uint64_t next_part;
  // Starts at 0, and becomes the bitwise complement of the number of the part.
  Output<uint64_t> inverted_first;
};

// For counting the sorted rows that come before each of some others.
struct SearchArgs {
  Input<OrderedKey> sorted;
  Input<OrderedKey> keys;
  Output<uint32_t> counts;
  bool counts_ties;
};

// For finding the rows that a stable sort would not put after one of them.
struct UpToArgs {
  Input<OrderedKey> keys;
  // That one row.
  Input<uint32_t> last;
  Output<uint32_t> bitmap;
};

}  // namespace plinth
