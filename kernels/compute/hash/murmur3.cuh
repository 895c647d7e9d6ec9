// Spark's Murmur3 of 32 bits.
#pragma once

#include "common/kernel.cuh"

namespace plinth {

// The bytes of a number, which read as a Cursor does.
template <u32 SIZE>
struct NumberBytes {
  u64 bits;

  PLINTH_DEVICE u32 size() const { return SIZE; }
  PLINTH_DEVICE bool holds(u32 position, u32 count) const { return position + count <= SIZE; }
  PLINTH_DEVICE u64 load64(u32) const { return bits; }
  PLINTH_DEVICE u32 load32(u32 position) const { return bits >> 8 * position; }
  PLINTH_DEVICE u32 byte(u32 position) const { return load32(position) & 0xff; }
};

// Unlike the standard hash, it takes each byte after the last word as a signed word of its own.
template <class Source>
PLINTH_DEVICE u32 murmur3(const Source& bytes, u32 seed) {
  const auto rotate = [](u32 word, u32 count) { return __funnelshift_l(word, word, count); };
  const auto add = [&](u32 state, u32 word) {
    return rotate(state ^ rotate(word * 0xcc9e2d51, 15) * 0x1b873593, 13) * 5 + 0xe6546b64;
  };
  u32 hash = seed, done = 0;
  for (; bytes.holds(done, 4); done += 4) hash = add(hash, bytes.load32(done));
  for (; done < bytes.size(); ++done) hash = add(hash, static_cast<i8>(bytes.byte(done)));
  hash ^= bytes.size();
  hash = (hash ^ hash >> 16) * 0x85ebca6b;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35;
  return hash ^ hash >> 16;
}

}  // namespace plinth
