// Zstd's bit streams, which are read from their end down.
//
//   byte     0        1        2
//   bits     xxxxxxxx xxxxxxxx xxx10000       lowest first; the last 1 marks the end
//            ^ place 0            ^ place 19, where reading starts
//
// A reader's place is the number of bits below it. In a sound stream it ends at 0, and in a damaged one it may go on
// below, through bytes that mean nothing.
#pragma once

#include "codec/zstd/format.cuh"
#include "common/stage.cuh"

namespace plinth::zstd {

struct BitStream {
  // Its first byte's position in the input, and the place where reading starts, which is negative if it has no end
  // mark.
  u32 start;
  i32 top;

  static PLINTH_DEVICE BitStream between(const Cursor& input, u32 start, u32 end) {
    const u32 last = start < end ? input.byte(end - 1) : 0;
    return {start, last != 0 ? static_cast<i32>(8 * (end - 1 - start) + highest_bit(last)) : -1};
  }
};

// The part of a stream below some place, in BYTES of shared memory.
template <u32 BYTES>
class BitWindow {
 public:
  // The lowest height at which a reader may peek.
  static constexpr i32 FLOOR = 64;
  // How far a reader can go down from where the window was filled, and still peek.
  static constexpr i32 DEPTH = 8 * (BYTES - 32) - FLOOR;

  // Gives the place of the window's bottom. A place less that is a height in the window. THREADS threads must call
  // this, each with its own `rank`, and synchronise before any of them reads.
  template <u32 THREADS>
  PLINTH_DEVICE i32 fill(const Cursor& input, u32 stream_start, i32 place, u32 rank) {
    // The bottom may be before the input.
    const u32 highest = stream_start + (place >> 3) - (BYTES - 32), bottom = highest - input.skew(highest);
    stage_.template fill<THREADS>(input, bottom, rank);
    return 8 * static_cast<i32>(bottom - stream_start);
  }

  // The 32 bits below a height, with the first to be read on top.
  PLINTH_DEVICE u32 peek(u32 height) const {
    return __funnelshift_r(stage_.word(height / 32 - 1), stage_.word(height / 32), height);
  }

  // The 32 bits below those.
  PLINTH_DEVICE u32 peek_further(u32 height) const {
    return __funnelshift_r(stage_.word(height / 32 - 2), stage_.word(height / 32 - 1), height);
  }

 private:
  Stage<BYTES - 16> stage_;
};

// `prefix`, followed by the top `count` % 32 of `bits`.
PLINTH_DEVICE u32 append_bits(u32 prefix, u32 bits, u32 count) { return __funnelshift_l(bits, prefix, count); }

// What is left of `bits` after their top `count` % 32.
PLINTH_DEVICE u32 drop_bits(u32 bits, u32 count) { return __funnelshift_l(0, bits, count); }

}  // namespace plinth::zstd
