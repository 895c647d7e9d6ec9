// The constants of Zstandard, RFC 8878, which the decoder and the encoder share.
#pragma once

#include "common/bits.cuh"

namespace plinth::zstd {

constexpr u32 FRAME_MAGIC = 0xfd2fb528;
// With any value in its lowest four bits.
constexpr u32 SKIPPABLE_MAGIC = 0x184d2a50;

// Flags of a frame's descriptor. A single segment is its own window, and has no byte that describes one.
constexpr u32 SINGLE_SEGMENT = 0x20, RESERVED_BIT = 0x08, HAS_CHECKSUM = 0x04;
constexpr u32 BLOCK_HEADER_BYTES = 3;
// The most bytes on either side of a block.
constexpr u32 MOST_BLOCK_BYTES = 128 << 10;
constexpr u32 LEAST_MATCH = 3;
// Offset values up to this name a recent offset. The others are a distance plus this.
constexpr u32 REPEAT_OFFSETS = 3;

enum class BlockType : u32 { Raw, Rle, Compressed, Reserved };
enum class LiteralsType : u32 { Raw, Rle, Compressed, Treeless };
enum class TableMode : u32 { Predefined, Rle, Compressed, Repeat };

constexpr u32 MOST_HUFFMAN_BITS = 11;
// The accuracy of the FSE table that compresses Huffman weights.
constexpr u32 MOST_WEIGHT_LOG = 6;
// A table's description stores its accuracy less this.
constexpr u32 LEAST_FSE_LOG = 5;

// The fields of a sequence, in the order of their tables' descriptions.
enum Field : u32 { LITERAL_LENGTH, OFFSET, MATCH_LENGTH, FIELDS };

constexpr u32 MOST_CODES = 53;

PLINTH_DEVICE constexpr u32 code_count(u32 field) {
  return field == LITERAL_LENGTH ? 36 : field == OFFSET ? 32 : MOST_CODES;
}

PLINTH_DEVICE constexpr u32 most_log(u32 field) { return field == OFFSET ? 8 : 9; }
PLINTH_DEVICE constexpr u32 predefined_log(u32 field) { return field == OFFSET ? 5 : 6; }

// How many states each code has in a predefined table. -1 is one state, for a probability of "less than one".
// clang-format off
__device__ constexpr i8 PREDEFINED_COUNTS[FIELDS][MOST_CODES] = {
    {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1},
    {1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1},
    {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
     1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}};
// clang-format on

// A code stands for its baseline plus a number of this many raw bits.
struct Code {
  u32 baseline, extra_bits;
};

// The length codes between those that are their own value and those that are a power of two.
__device__ constexpr Code MIDDLE_LITERAL_LENGTHS[] = {{16, 1}, {18, 1}, {20, 1}, {22, 1}, {24, 2},
                                                      {28, 2}, {32, 3}, {40, 3}, {48, 4}};
__device__ constexpr Code MIDDLE_MATCH_LENGTHS[] = {{35, 1}, {37, 1}, {39, 1}, {41, 1}, {43, 2}, {47, 2},
                                                    {51, 3}, {59, 3}, {67, 4}, {83, 4}, {99, 5}};

PLINTH_DEVICE Code literal_length_code(u32 code) {
  if (code < 16) return {code, 0};
  return code < 25 ? MIDDLE_LITERAL_LENGTHS[code - 16] : Code{1u << (code - 19), code - 19};
}

PLINTH_DEVICE Code match_length_code(u32 code) {
  if (code < 32) return {code + LEAST_MATCH, 0};
  return code < 43 ? MIDDLE_MATCH_LENGTHS[code - 32] : Code{(1u << (code - 36)) + LEAST_MATCH, code - 36};
}

PLINTH_DEVICE Code offset_code(u32 code) { return {1u << code, code}; }

PLINTH_DEVICE Code code_of(u32 field, u32 code) {
  return field == OFFSET         ? offset_code(code)
         : field == MATCH_LENGTH ? match_length_code(code)
                                 : literal_length_code(code);
}

// How an FSE table of 2^log states is dealt to its symbols. Those with a count of -1 take the last states, from the
// very last down. The others take turns, in order and each as many as its count, along a walk that visits every state
// once and passes over those already taken. This gives the state at a step of that walk.
PLINTH_DEVICE u32 spread_state(u32 step, u32 log) {
  const u32 states = 1u << log;
  return step * (states / 2 + states / 8 + 3) & (states - 1);
}

}  // namespace plinth::zstd
