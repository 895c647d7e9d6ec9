// Finds where the elements of a byte-aligned format start, in a window of input, with all threads at once.
//
// Each element's size says where the next one starts, which is a chain. To shorten it, the window is cut into a segment
// for each thread, and segments are put in groups:
//
//   1. For each of its 16 positions, a thread finds where a chain that passed there would leave its segment.
//   2. For each of a group's first 16 positions, one thread hops over segments to find where it would leave the group.
//   3. Each thread follows the true chain from its start, by groups and then by segments, up to its own segment.
//
// Nothing is guessed, so no input makes this slow.
#pragma once

#include "common/lookup.cuh"
#include "common/packed.cuh"
#include "common/stage.cuh"

namespace plinth {

// `Format` gives:
//
//   quick_sizes(4 bytes)    for each, the size of an element that starts with it, from 2 to 112, or 0 if it cannot tell
//   full_size(position)     any element's size, at most 2^31; if it leaves the window, any that does
//
// Lives in shared memory.
template <u32 THREADS>
class ElementFinder {
 public:
  static constexpr u32 SEGMENT = 16;
  static constexpr u32 WINDOW = THREADS * SEGMENT;

  // Gives the first position of the chain from `position` that is not before the caller's segment. The whole block must
  // call this, each thread with the bytes of its own segment, and `format` must be usable after a barrier.
  template <class Format>
  PLINTH_DEVICE u32 find(const Format& format, uint4 segment, u32 position) {
    store_exits(exits_of<Format>(segment));
    __syncthreads();

    const u32 group_start = threadIdx.x / SEGMENT * GROUP;
    group_exits_[threadIdx.x] = hop_segments(format, group_start + threadIdx.x % SEGMENT, group_start + GROUP);
    __syncthreads();

    while (position < group_start) {
      const u32 group = position / GROUP, offset = position % GROUP;
      position = offset < SEGMENT ? group_exits_[group * SEGMENT + offset]
                                  : hop_segments(format, position, (group + 1) * GROUP);
    }
    return hop_segments(format, position, threadIdx.x * SEGMENT);
  }

 private:
  static constexpr u32 GROUP = SEGMENT * SEGMENT;
  static constexpr u32 HOPS_PER_CHECK = 4;

  // For each position, a byte: the first position of its chain that is past the segment or has no quick size.
  template <class Format>
  static PLINTH_DEVICE uint4 exits_of(uint4 segment) {
    const u32 bytes[4] = {segment.x, segment.y, segment.z, segment.w};
    u32 exits[4];
#pragma unroll
    for (i32 word = 3; word >= 0; --word) {
      // An element that starts in a word's first half may end in its second, so those are followed first.
      const u32 next = 0x03020100 + 0x04040404 * word + Format::quick_sizes(bytes[word]);
      exits[word] = next;
      if (word < 3) exits[word] = follow(exits, word, next);
      exits[word] = follow(exits, word, next);
    }
    return make_uint4(exits[0], exits[1], exits[2], exits[3]);
  }

  // Replaces each of four `positions`, from word `first` on, by its exit if it is in the segment.
  static PLINTH_DEVICE u32 follow(const u32 (&exits)[4], u32 first, u32 positions) {
    const u32 places = positions & 0x07070707, selectors = __byte_perm(places + (places >> 4), 0, 0x20);
    u32 found = __byte_perm(exits[greater(first, 2u)], exits[3], selectors);
    if (first < 2) found = choose(positions << 4, found, __byte_perm(exits[first], exits[1], selectors));
    return choose(positions + 0x70707070, positions, found);
  }

  // Each byte from `set` if that of `signs` has its highest bit, and else from `clear`.
  static PLINTH_DEVICE u32 choose(u32 signs, u32 set, u32 clear) {
    const u32 mask = signs_to_masks(signs);
    return (set & mask) | (clear & ~mask);
  }

  PLINTH_DEVICE void store_exits(uint4 exits) {
    const u32 start = threadIdx.x * SEGMENT * 0x00020002;
    const auto widen = [&](u32 word, u32 half) { return start + 2 * __byte_perm(word, 0, 0x4140 + 0x0202 * half); };
    exits_.vectors[2 * threadIdx.x] =
        make_uint4(widen(exits.x, 0), widen(exits.x, 1), widen(exits.y, 0), widen(exits.y, 1));
    exits_.vectors[2 * threadIdx.x + 1] =
        make_uint4(widen(exits.z, 0), widen(exits.z, 1), widen(exits.w, 0), widen(exits.w, 1));
  }

  // Follows a chain until it is at or past `end`, which is where a segment starts.
  template <class Format>
  PLINTH_DEVICE u32 hop_segments(const Format& format, u32 position, u32 end) const {
    while (position < end) {
      u32 offset = 2 * position, before = 0;
#pragma unroll
      for (u32 hop = 0; hop < HOPS_PER_CHECK; ++hop) {
        before = offset;
        if (offset < 2 * end) offset = at_offset(exits_.offsets, offset);
      }
      position = offset / 2;
      if (offset == before && position < end) position += format.full_size(position);
    }
    return position;
  }

  // For each position, where its exit is in this table. An element with no quick size leads to itself.
  union {
    uint4 vectors[2 * THREADS];
    u16 offsets[WINDOW];
  } exits_;
  u32 group_exits_[THREADS];
};

}  // namespace plinth
