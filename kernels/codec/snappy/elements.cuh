// The elements of raw Snappy.
//
//   chunk    := plain size (LEB128)  element*
//   element  := 0b llllll00                     a literal of l + 1 bytes, where l < 60
//             | 0b 1111nn00  length (n + 1)     a literal of length + 1 bytes
//             | 0b dddlll01  distance (1)       a match of l + 4 bytes, with d as the distance's high bits
//             | 0b llllll10  distance (2)       a match of l + 1 bytes
//             | 0b llllll11  distance (4)       the same
#pragma once

#include "codec/lz/decode.cuh"

namespace plinth {

struct Snappy {
  const LzWindow& window;

  static constexpr u32 PIECES = 1, MOST_ELEMENTS = 8;

  static PLINTH_DEVICE u32 quick_sizes(u32 tags) {
    const u32 kinds = tags & 0x03030303, literal = (tags >> 2 & 0x3f3f3f3f) + 0x02020202;
    const u32 match = kinds + 0x01010101 + (tags & tags >> 1 & 0x01010101);
    const u32 is_match = signs_to_masks(kinds + 0x7f7f7f7f), is_long = signs_to_masks(literal + 0x42424242);
    return (match & is_match) | (literal & ~is_long & ~is_match);
  }

  PLINTH_DEVICE u32 full_size(u32 position) const {
    LzPiece pieces[PIECES];
    return read(position, pieces) - position;
  }

  PLINTH_DEVICE u32 read(u32 position, LzPiece (&pieces)[PIECES]) const {
    const u32 word = window.staged.load32(position), kind = word % 4, high = word >> 2 & 63;
    if (kind == 3 || (word & 0xf3) == 0xf0) [[unlikely]] {
      const u32 header = kind == 3 ? 5 : high - 58;
      const u32 field = window.staged.load32(position + 1) & low_bits(8 * header - 8);
      // A length that no chunk can hold is cut to one that still cannot be.
      const u32 length = lesser(field, MOST_CHUNK_BYTES - header) + 1;
      pieces[0] = kind == 3 ? LzPiece{high + 1, static_cast<i32>(lesser(field, MOST_CHUNK_BYTES))}
                            : window.literal(position + header, length);
      return position + header + (kind == 3 ? 0 : length);
    }
    const i32 distance = kind == 1 ? __byte_perm(word, high / 8, 0x5541) : __byte_perm(word, 0, 0x4421);
    pieces[0] =
        kind == 0 ? window.literal(position + 1, high + 1) : LzPiece{kind == 1 ? high % 8 + 4 : high + 1, distance};
    return position + 1 + (kind == 0 ? high + 1 : kind);
  }
};

// Reads a chunk's plain size, and leaves `start` at its first element.
PLINTH_DEVICE ChunkResult read_snappy_header(const Cursor& input, u64 room, u32& start) {
  start = 0;
  const u64 plain_size = input.varint(start);
  if (start > lesser(input.size(), 5u) || plain_size > UINT32_MAX) return {ChunkStatus::Corrupt, 0};
  if (plain_size > room) return {ChunkStatus::OutputTooSmall, 0};
  return {ChunkStatus::Ok, static_cast<u32>(plain_size)};
}

}  // namespace plinth
