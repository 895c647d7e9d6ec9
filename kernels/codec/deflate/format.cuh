// The alphabets of Deflate (RFC 1951, sections 3.2.3 to 3.2.7), as its encoder and decoder both need them.
//
// Bits fill each byte from its lowest. A number is stored lowest bit first, and a Huffman code highest bit first.
#pragma once

#include "common/bits.cuh"

namespace plinth::deflate {

// The three bytes that start a GZIP member: two that name the format, and the method.
constexpr u32 GZIP_MAGIC = 0x088b1f;

enum class BlockType : u32 { Stored, Fixed, Dynamic, Reserved };

constexpr u32 MOST_STORED_BYTES = 65535;
constexpr u32 SHORTEST_MATCH = 3, LONGEST_MATCH = 258;

// The first alphabet holds the 256 literals, the end of a block, and the lengths of matches.
constexpr u32 END_OF_BLOCK = 256, FIRST_LENGTH_SYMBOL = 257;
constexpr u32 LITERAL_LENGTH_SYMBOLS = 286, DISTANCE_SYMBOLS = 30;
constexpr u32 LONGEST_CODE = 15;

// The fixed codes have two more symbols each, which must not occur.
constexpr u32 FIXED_LITERAL_LENGTH_SYMBOLS = 288, FIXED_DISTANCE_SYMBOLS = 32;
constexpr u32 FIXED_DISTANCE_BITS = 5;

PLINTH_DEVICE u32 fixed_literal_length_bits(u32 symbol) {
  return symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8;
}

// What a symbol stands for: `base`, plus the number in the `extra_bits` that follow its code.
struct Range {
  u32 base, extra_bits;
};

// The other way round: a symbol, and the number to put in the `extra_bits` that follow its code.
struct Coded {
  u32 symbol, extra_bits, extra;
};

// Four symbols share each power of two, and the longest match has one of its own.
PLINTH_DEVICE Range length_range(u32 symbol) {
  const u32 index = symbol - FIRST_LENGTH_SYMBOL;
  if (index < 4) return {SHORTEST_MATCH + index, 0};
  if (symbol == LITERAL_LENGTH_SYMBOLS - 1) return {LONGEST_MATCH, 0};
  const u32 extra_bits = index / 4 - 1;
  return {SHORTEST_MATCH + ((4 + index % 4) << extra_bits), extra_bits};
}

PLINTH_DEVICE Coded code_length(u32 length) {
  if (length == LONGEST_MATCH) return {LITERAL_LENGTH_SYMBOLS - 1, 0, 0};
  const u32 value = length - SHORTEST_MATCH, extra_bits = 29 - __clz(value | 4);
  return {FIRST_LENGTH_SYMBOL + 4 * extra_bits + (value >> extra_bits), extra_bits, value & low_bits(extra_bits)};
}

// Two symbols share each power of two.
PLINTH_DEVICE Range distance_range(u32 symbol) {
  if (symbol < 2) return {1 + symbol, 0};
  const u32 extra_bits = symbol / 2 - 1;
  return {1 + ((2 + symbol % 2) << extra_bits), extra_bits};
}

PLINTH_DEVICE Coded code_distance(u32 distance) {
  const u32 value = distance - 1, extra_bits = 30 - __clz(value | 2);
  return {2 * extra_bits + (value >> extra_bits), extra_bits, value & low_bits(extra_bits)};
}

// A dynamic block gives its codes' lengths in a third alphabet: 0 to 15 are lengths, and the rest are runs.
constexpr u32 REPEAT_PREVIOUS = 16, REPEAT_ZERO = 17, REPEAT_ZERO_LONG = 18;
constexpr u32 CODE_LENGTH_SYMBOLS = 19, LONGEST_CODE_LENGTH_CODE = 7;

// How many code lengths a symbol of that alphabet stands for.
PLINTH_DEVICE Range repeat_range(u32 symbol) {
  if (symbol < REPEAT_PREVIOUS) return {1, 0};
  return symbol == REPEAT_ZERO_LONG ? Range{11, 7} : Range{3, symbol == REPEAT_ZERO ? 3u : 2u};
}

// The symbol whose own code's length comes at `place` in the header: 16, 17, 18, 0, 8, 7, 9, 6, ... 14, 1, 15.
PLINTH_DEVICE u32 code_length_order(u32 place) {
  if (place < 4) return (REPEAT_PREVIOUS + place) % CODE_LENGTH_SYMBOLS;
  return place % 2 == 0 ? 6 + place / 2 : 9 - place / 2;
}

}  // namespace plinth::deflate
