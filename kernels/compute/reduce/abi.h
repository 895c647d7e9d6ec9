// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "column/abi.h"
#include "compute/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block that reduces.
constexpr static const uint32_t REDUCE_THREADS = 256;

// A flag of `ReduceArgs::wanted`: find the least value.
constexpr static const uint32_t WANT_MIN = 1;

// A flag of `ReduceArgs::wanted`: find the greatest value.
constexpr static const uint32_t WANT_MAX = 2;

// A flag of `ReduceArgs::wanted`: add the values.
constexpr static const uint32_t WANT_SUM = 4;

// A flag of `ReduceArgs::wanted`: count the values that are not zero.
constexpr static const uint32_t WANT_NONZERO = 8;

// The threads of a block that folds.
constexpr static const uint32_t FOLD_THREADS = 256;

// A flag of `DetailArgs::wanted`, beside those of `ReduceArgs::wanted`: say in which rows the extremes are.
constexpr static const uint32_t WANT_ROWS = 16;

// A flag of `DetailArgs::wanted`: multiply the values as doubles.
constexpr static const uint32_t WANT_PRODUCT = 32;

// A flag of `DetailArgs::wanted`: add their squares as doubles.
constexpr static const uint32_t WANT_SQUARES = 64;

// A flag of `DetailArgs::wanted`: multiply the values, which are integers.
constexpr static const uint32_t WANT_EXACT_PRODUCT = 128;

// A flag of `DetailArgs::wanted`: add the squares of the values, which are integers.
constexpr static const uint32_t WANT_EXACT_SQUARES = 256;

// A flag of `DetailArgs::wanted`: add their squared distances from their mean.
constexpr static const uint32_t WANT_SPREAD = 512;

// How many rows, or nodes, a node of the tree in `kernels/compute/reduce/tree.cuh` stands for.
constexpr static const uint64_t FOLD_FAN = 256;

// The rows that one warp scans.
constexpr static const uint64_t SCAN_ROWS = 1024;

// What one launch of a kernel over ranges does.
enum class FoldPass : uint32_t {
  Tree,
  Lists,
  InclusiveScan,
  ExclusiveScan,
};

// How a fold's state becomes a result.
enum class FoldOperation : uint32_t {
  Count,
  Any,
  All,
  // The extreme, the product or the sum of squares, whichever was wanted.
  Value,
  Position,
  Sum,
  Mean,
  DecimalMean,
  Variance,
  StdDev,
};

// What some rows reduce to. Only what was wanted is meaningful, and only if `count` is not 0.
struct Totals {
  // Rows that are not null.
  uint64_t count;
  uint64_t nonzero;
  // A value in its own width. For a float it is an integer that sorts as the float does.
  uint64_t min[4];
  uint64_t max[4];
  // A double, or an integer in two's complement, lowest word first.
  uint64_t sum[5];
};

// A kernel either reduces rows, each block to its own `Totals`, or with one block merges those into one.
struct ReduceArgs {
  ColumnView column;
  // What to merge, in place of the rows.
  Input<Totals> partials;
  Output<Totals> totals;
  uint32_t wanted;
};

// An integer whose magnitude sticks at 2^128 - 1.
struct SaturatedInteger {
  uint64_t low;
  uint64_t high;
  uint64_t is_negative;
};

// What some rows reduce to. Only what was wanted is meaningful, and only if there were values.
struct ReduceDetails {
  // Here a float is a double, and a string is the position and length of its bytes.
  Totals totals;
  uint64_t min_row;
  uint64_t max_row;
  SaturatedInteger exact_product;
  SaturatedInteger exact_squares;
  double product;
  double squares;
  // One of the values, and how far above it the mean is.
  uint64_t pivot[4];
  double mean;
  // The sum of squared distances from the mean. Like `mean`, it is of the numbers as they are stored.
  double spread;
};

// A kernel either reduces rows, each block to its own `ReduceDetails`, or with one block merges those into one.
struct DetailArgs {
  ColumnView column;
  // What a stored number is divided by: ten to the power of a decimal's scale, else 1.
  double unit;
  // What to merge, in place of the rows.
  Input<ReduceDetails> partials;
  Output<ReduceDetails> details;
  uint32_t wanted;
};

// Room for the state of any fold.
struct FoldNode {
  uint64_t words[8];
};

// A column of results.
struct FoldResults {
  Output<uint8_t> values;
  Output<uint32_t> validity;
  // One zeroed word, which becomes the complement of the first row that overflows.
  Output<uint64_t> overflow;
  uint64_t count;
  // The bytes of one value, or 0 for booleans.
  uint64_t width;
  // The bounds of an exact result, in two's complement.
  uint64_t least[4];
  uint64_t greatest[4];
  FoldOperation operation;
  // What gives a decimal the scale of its mean.
  uint32_t mean_factor;
  // Whether a variance is that of a sample.
  bool is_sample;
};

// One launch for one reduction of many ranges of a column.
struct RangeArgs {
  ColumnView column;
  // What a stored number is divided by: ten to the power of a decimal's scale, else 1.
  double unit;
  // The lists that the column holds the elements of. There are none in a scan.
  ColumnView lists;
  // Any ranges of its rows, in place of lists.
  Input<uint32_t> starts;
  Input<uint32_t> ends;
  Output<FoldNode> nodes;
  FoldResults results;
  FoldPass pass;
  // The level of the tree to make.
  uint32_t level;
  // The flags of `DetailArgs::wanted` for the one reduction.
  uint32_t wanted;
};

}  // namespace plinth
