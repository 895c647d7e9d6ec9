// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "column/abi.h"
#include "compute/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block, in every kernel but those that accumulate.
constexpr static const uint32_t GROUP_THREADS = 256;

// The threads of a block that accumulates.
constexpr static const uint32_t ACCUMULATE_THREADS = 512;

// The exponents in a band. A mantissa that is shifted by fewer than this fits 127 bits.
constexpr static const uint32_t BAND_EXPONENTS = 74;

// What is added to a double's stored exponent before it is divided into bands.
constexpr static const uint32_t BAND_BIAS = 40;

// The band of zeros, and of the numbers from 2^-27 up to 2^47.
constexpr static const uint32_t USUAL_BAND = 14;

// This band counts values instead: in its first word infinities and NaNs, and in its second their negatives.
constexpr static const uint32_t INFINITE_BAND = 29;

// The words of a band's totals, the count included.
constexpr static const uint32_t BAND_WORDS = 4;

// The words that hold the sum of all bands.
constexpr static const size_t FLOAT_SUM_WORDS = 36;

// How a group's totals become a result.
enum class Finish : uint32_t {
  Count,
  Least,
  Greatest,
  ExactSum,
  FloatSum,
  IntegerMean,
  DecimalMean,
  FloatMean,
};

// For the kernels that add a column's values to the totals of their groups.
struct AccumulateArgs {
  ColumnView column;
  // Each row's group. If there are none, the rows of `selection` make up group 0.
  Input<uint32_t> groups;
  ColumnView selection;
  uint64_t rows;
  Output<uint64_t> totals;
  // A bit is set here for each other band that has some of the floats.
  Output<uint32_t> other_bands;
  uint32_t band;
  // Those of one group.
  uint32_t words;
  uint32_t group_count;
  // Whether the extreme that is wanted is the least.
  bool wants_least;
  // Otherwise it is enough that a count is 0 just where there are no values, which saves an atomic for each row.
  bool needs_count;
};

// For the kernel that adds other totals to those of their groups.
struct MergeTotalsArgs {
  Input<uint64_t> others;
  // The group of each of the others. If there are none, it is group 0.
  Input<uint32_t> groups;
  Output<uint64_t> totals;
  uint32_t words;
  // Whether the totals are extremes, and not sums.
  bool are_extremes;
};

// For the kernel that compares each group's known extreme with that of some new rows.
struct ChooseExtremesArgs {
  ColumnView known;
  ColumnView column;
  // For each group, how many values the rows have, and the row of their extreme plus 1.
  Input<uint64_t> totals;
  // For each group, that row if it wins, or else a null pick.
  Output<uint32_t> winners;
  // For each group, its extreme's place in the known ones followed by the winners.
  Output<uint32_t> choices;
  bool wants_least;
};

struct Band {
  Input<uint64_t> totals;
  uint64_t number;
};

// For the kernels that make a column of results. Its bitmaps are whole 32-bit words.
struct FinishArgs {
  // A sum of floats has `bands`, in order, and any other result has `totals`.
  Input<uint64_t> totals;
  Input<Band> bands;
  // If there are any, the totals of a sum of counts, by which a mean is divided.
  Input<uint64_t> divisors;
  // If there are any, each group's count of partial sums that had overflowed already.
  Input<uint64_t> earlier_overflows;
  Output<uint8_t> values;
  // Empty where no row can be null.
  Output<uint32_t> validity;
  // Set to 1 if an exact result is outside `least..=greatest`. Such a result is null, unless it `wraps`.
  Output<uint32_t> has_overflowed;
  uint64_t least[4];
  uint64_t greatest[4];
  uint64_t groups;
  uint32_t width;
  Storage storage;
  // The power of ten between the scale of decimals and that of their mean.
  uint32_t rescale;
  uint32_t words;
  Finish finish;
  bool wraps;
};

}  // namespace plinth
