// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "compute/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block that counts.
constexpr static const uint32_t HISTOGRAM_THREADS = 512;

// The 32-bit words of shared memory that a block counts in.
constexpr static const uint32_t COUNTER_WORDS = 12288;

// The 64-bit words of the widest value.
constexpr static const size_t VALUE_WORDS = 4;

// The 64-bit words of the longest fraction, which has room for the product of two values.
constexpr static const size_t FRACTION_WORDS = 8;

// How a value's bin is found. An integer's offset is how far it lies above the least that is counted.
enum class Binning : uint32_t {
  // Offsets and bins of 32 bits, and fractions of one word.
  ShortLine,
  // Offsets of one word, and fractions of two.
  MediumLine,
  // Any offset, and fractions of all their words.
  LongLine,
  // A search among offsets of one word.
  ShortEdges,
  // A search among offsets of `VALUE_WORDS` words.
  LongEdges,
  // Floats in even bins.
  FloatLine,
  // A search among doubles.
  FloatEdges,
};

// How a block uses its shared memory.
enum class Counting : uint32_t {
  // A word for each bin, and a spare one.
  Words,
  // Half a word for each bin.
  Halves,
  // A cache of the bins that it meets first.
  Cache,
};

// A number that is not negative, in fixed point.
struct FixedPoint {
  uint64_t whole;
  // Lowest word first. Only as many are used as the `Binning` says.
  uint64_t fraction[FRACTION_WORDS];
};

// The integers that are counted. On a line, a bin is the whole part of `offset * slope + intercept`.
struct IntegerRange {
  // The least, negated, in two's complement.
  uint64_t minus_least[VALUE_WORDS];
  uint64_t greatest_offset[VALUE_WORDS];
  FixedPoint slope;
  // With edges, its whole part is the bin before the first edge.
  FixedPoint intercept;
};

// The floats that are counted. On a line, a bin is the whole part of `bins * (value * shrink - origin) / width`.
struct FloatRange {
  double least;
  double greatest;
  double bins;
  // A power of two, which is 1 unless the product could overflow.
  double shrink;
  double origin;
  double width;
};

// The bins are cut into windows, and the rows into shares. There is a block for each window of each share.
struct HistogramArgs {
  // Only the column's own rows.
  Bytes values;
  // Empty where no row is null.
  Bytes validity;
  uint64_t first_validity_bit;
  // The edges between bins, in order.
  Input<uint64_t> edges;
  Output<uint64_t> counts;
  IntegerRange integers;
  FloatRange floats;
  Binning binning;
  Counting counting;
  uint32_t windows;
  uint32_t window_bins;
};

}  // namespace plinth
