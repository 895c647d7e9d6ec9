// The literals and matches of a window of Deflate, for `LzExecutor`.
#pragma once

#include "codec/lz/execute.cuh"

namespace plinth::inflate {

// Reads like `LzPieces`, in half the memory, so that a window can be twice as long. That takes distances of at most
// 32 KiB, less than 64 KiB of output, and literals that already lie at their places in the output.
//
// Lives in shared memory.
template <u32 CAPACITY>
struct NarrowPieces {
  static constexpr u32 MOST_BYTES = UINT16_MAX;
  static constexpr bool HAS_LITERALS_IN_PLACE = true;

  struct {
    u32 first;
    u16 offsets[CAPACITY + 1];

    PLINTH_DEVICE u32 operator[](u32 index) const { return first + offsets[index]; }
  } start;
  i16 shift[CAPACITY];

  // `offset` counts from the first piece's start. A literal has a distance of 0.
  PLINTH_DEVICE void set(u32 index, u32 offset, u32 distance) {
    start.offsets[index] = offset;
    shift[index] = 0 - distance;
  }

  // Says where in the output the `count` pieces lie.
  PLINTH_DEVICE void place(u32 count, u32 position, u32 bytes) {
    start.first = position;
    start.offsets[count] = bytes;
  }

  static PLINTH_DEVICE i32 source_of(u32 position, i32 shift) {
    return position + (shift == 0 ? FIRST_LITERAL : shift);
  }
};

}  // namespace plinth::inflate
