// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block, each of which converts one integer.
constexpr static const uint32_t RESIZE_THREADS = 256;

// The threads of a block, each of which checks one offset.
constexpr static const uint32_t CHECK_OFFSETS_THREADS = 256;

// How a column's values are stored. The kinds of number lie together, each from its narrowest.
enum class Storage : uint32_t {
  Bits,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F16,
  F32,
  F64,
  I128,
  I256,
  // Byte strings, of one length unless there are offsets.
  Strings,
  // All the values are one string, which every row has.
  OneString,
  // Nothing but the validity and any offsets is read, as of a list.
  Opaque,
  // Every row is null.
  Null,
};

// Offsets or row numbers, in 32 or 64 bits. The other span is empty.
struct Positions {
  Input<uint32_t> narrow;
  Input<uint64_t> wide;
};

// `Positions` to be written.
struct NewPositions {
  Output<uint32_t> narrow;
  Output<uint64_t> wide;
};

// A column or a slice, as every kernel reads one. It has the whole of each buffer, and those that it lacks are empty.
struct ColumnView {
  Bytes values;
  Bytes validity;
  // They are untrusted.
  Positions offsets;
  uint64_t first_row;
  uint64_t rows;
  // The bytes of one value, or 0.
  uint32_t width;
  Storage storage;
};

// Little-endian integers of some 32-bit words each, and room for as many of another width.
struct Resize {
  Input<uint32_t> from;
  Output<uint32_t> to;
  uint32_t from_words;
  uint32_t to_words;
};

// For giving decimals another width.
struct ResizeDecimalsArgs {
  Resize values;
  // Empty where no row is null.
  Bytes validity;
  // Rows before this one may hold anything, as null rows may.
  uint64_t first_row;
  // Starts at 0, and becomes 1 if a value does not fit.
  Output<uint32_t> overflow;
};

// For making offsets count from `start`. They are untrusted, and are clamped to `start..=end` first.
struct RebaseOffsetsArgs {
  Resize offsets;
  uint64_t start;
  uint64_t end;
};

// For finding the first offset that is past `limit` or less than the one before it.
struct CheckOffsetsArgs {
  Positions offsets;
  uint64_t limit;
  // Starts at 0, and becomes the bitwise complement of that offset's index.
  Output<uint64_t> first_bad;
};

}  // namespace plinth
