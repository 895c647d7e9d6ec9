// A window of input bytes in shared memory, for decoders that read it many times or one dependent step at a time.
#pragma once

#include "common/cursor.cuh"

namespace plinth {

// Holds SIZE bytes and 16 more, so that a read may start at any position below SIZE.
template <u32 SIZE>
class Stage {
 public:
  // Copies the bytes from `position` on, with zeros outside the input. That is quickest where it has no skew. THREADS
  // threads must call this, each with its own `rank`, and synchronise before any of them reads.
  template <u32 THREADS>
  PLINTH_DEVICE void fill(const Cursor& input, u32 position, u32 rank) {
    constexpr u32 EACH = (VECTORS + THREADS - 1) / THREADS;
    uint4 loaded[EACH];
    input.load128(position + 16 * rank, 16 * THREADS, loaded);
#pragma unroll
    for (u32 i = 0; i < EACH; ++i) {
      if (rank + i * THREADS < VECTORS) vectors_[rank + i * THREADS] = loaded[i];
    }
  }

  PLINTH_DEVICE uint4 vector(u32 index) const { return vectors_[index]; }
  PLINTH_DEVICE u32 word(u32 index) const { return words_[index]; }
  PLINTH_DEVICE u32 byte(u32 position) const { return bytes_[position]; }

  PLINTH_DEVICE u32 load32(u32 position) const {
    return __funnelshift_r(words_[position / 4], words_[position / 4 + 1], position * 8);
  }

  // The 32 bits from the window's `bit`th on. Bits fill each byte from its lowest.
  PLINTH_DEVICE u32 bits32(u32 bit) const { return __funnelshift_r(words_[bit / 32], words_[bit / 32 + 1], bit); }

 private:
  static_assert(SIZE % 16 == 0);
  static constexpr u32 VECTORS = SIZE / 16 + 1;

  union {
    uint4 vectors_[VECTORS];
    u32 words_[4 * VECTORS];
    u8 bytes_[16 * VECTORS];
  };
};

}  // namespace plinth
