// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block, in every kernel but those that accumulate.
constexpr static const uint32_t GROUP_THREADS = 256;

// The threads of a block that accumulates.
constexpr static const uint32_t ACCUMULATE_THREADS = 512;

// The numbers that a block turns into their running sums.
constexpr static const uint32_t RUNNING_SUM_TILE = 2048;

// How a column's values are stored.
enum class GroupStorage : uint32_t {
  Null,
  Bits,
  // An integer of at most 8 bytes.
  Signed,
  Unsigned,
  Float,
  // A signed integer of 16 or 32 bytes.
  Wide,
  // Byte strings, of one length unless there are offsets.
  Strings,
};

// How a group's totals become a result.
enum class GroupFinish : uint32_t {
  Count,
  Least,
  Greatest,
  ExactSum,
  FloatSum,
  IntegerMean,
  DecimalMean,
  FloatMean,
};

// A column that kernels read.
struct GroupColumn {
  Bytes values;
  // Empty where no row is null.
  Bytes validity;
  Input<uint32_t> narrow_offsets;
  Input<uint64_t> wide_offsets;
  uint64_t first_row;
  // The bytes of one value, or 0.
  uint32_t width;
  GroupStorage storage;
};

// A column that kernels write. Bitmaps are whole 32-bit words.
struct GroupOutput {
  Output<uint8_t> values;
  // Empty where no row can be null.
  Output<uint32_t> validity;
  uint64_t rows;
  uint32_t width;
  GroupStorage storage;
};

// What references point into.
struct GroupSources {
  GroupColumn known;
  GroupColumn batch;
};

// For the kernels that find and number the groups of a batch.
struct GroupKeysArgs {
  Input<GroupSources> keys;
  // Booleans. With no values, every row is selected.
  GroupColumn selection;
  // The hash table. A slot is 0, or a key's hash above its reference plus 1.
  Output<uint64_t> slots;
  // For each row, first the reference of its key and then its group.
  Output<uint32_t> groups;
  // A bit for each row that founds a new group.
  Output<uint32_t> founders;
  // For each word of `founders`, first how many bits it has and then how many come before it.
  Output<uint64_t> ranks;
  // The reference of each new group's key.
  Output<uint32_t> new_keys;
  // Set to 1 if some key had to try more than `most_probes` slots.
  Output<uint64_t> is_crowded;
  uint32_t most_probes;
  uint32_t known_groups;
};

// For the kernels that turn numbers into the sums of those before them.
struct RunningSumArgs {
  Output<uint64_t> numbers;
  // One for each tile, or none if there is a single tile.
  Output<uint64_t> tiles;
};

// For the kernels that make a column of the values that references name.
struct GroupPickArgs {
  GroupSources sources;
  // Those of the last rows. Each row before them keeps its known value.
  Input<uint32_t> references;
  GroupOutput output;
  // For strings of any length: first each one's length, and then its offset. There is one more than rows.
  Output<uint64_t> offsets;
  // A copy of `offsets`, if they are small enough.
  Output<uint32_t> narrow_offsets;
  uint32_t known_groups;
};

// For the kernels that add a column's values to the totals of their groups.
struct AccumulateArgs {
  GroupColumn column;
  // Each row's group. If there are none, the rows of `selection` make up group 0.
  Input<uint32_t> groups;
  GroupColumn selection;
  uint64_t rows;
  // `words` for each group: how many values it has, then what the kernel makes of them. All start as 0.
  Output<uint64_t> totals;
  uint32_t words;
  uint32_t group_count;
  // Whether the extreme that is wanted is the least.
  bool wants_least;
};

// For the kernel that compares each group's known extreme with the batch's.
struct GroupContestArgs {
  GroupSources sources;
  // For each group, how many values the batch has, and the row of their extreme plus 1.
  Input<uint64_t> totals;
  Output<uint32_t> references;
  uint32_t known_groups;
  bool wants_least;
};

// For the kernel that makes a column of results.
struct GroupFinishArgs {
  Input<uint64_t> totals;
  GroupOutput output;
  // Set to 1 if an exact result is outside `least..=greatest`.
  Output<uint32_t> has_overflowed;
  uint64_t least[4];
  uint64_t greatest[4];
  // The power of ten between the scale of decimals and that of their mean.
  uint32_t rescale;
  uint32_t words;
  GroupFinish finish;
};

}  // namespace plinth
