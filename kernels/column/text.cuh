// One string of a column, as one thread reads, compares, hashes and searches it.

#pragma once

#include "common/extent.cuh"
#include "common/hash_table.cuh"
#include "common/warp.cuh"

namespace plinth {

constexpr u64 EACH_BYTE = 0x0101010101010101, HIGH_BITS = 0x80 * EACH_BYTE;

// A word with its lowest `count` bytes set.
PLINTH_DEVICE u64 low_bytes(u64 count) { return count >= 8 ? ~u64{0} : (u64{1} << 8 * count) - 1; }

// Whether a byte of UTF-8 is not the first of its character.
PLINTH_DEVICE bool continues_character(u32 byte) { return (byte & 0xc0) == 0x80; }

// How a string is crossed. Both ways give the same results.
enum class Pace {
  Words,
  // Long ones go in strides. Those take so many registers that a caller with many values in hand spills them.
  Strides,
};

namespace strides {

// A stride keeps MARGIN bytes from both ends of its string, as `load_inner` needs, and prefetches AHEAD bytes on.
constexpr u32 WORDS = 16, BYTES = 4 * WORDS, MARGIN = 32, AHEAD = 2048;
// No fewer bytes are worth a call.
constexpr u32 LONG = 4 * BYTES;

// Steps on from `at`, which is past the margin, until a stride `stops` it or the end is near.
template <class Stops>
PLINTH_DEVICE u64 cross(u64 at, u64 size, Stops stops) {
#pragma unroll 1
  while (at + BYTES + MARGIN <= size && !stops(at)) at += BYTES;
  return at;
}

template <u32 COUNT = WORDS>
PLINTH_DEVICE Words<COUNT> load(Bytes bytes, u64 at) {
  WideCursor(bytes).prefetch(at + AHEAD);
  return WideCursor(bytes).load_inner<COUNT>(at);
}

// A place from `from` on before which the two are equal. The caller compares the rest by words.
static __device__ __noinline__ u64 past_equal(Bytes a, Bytes b, u64 from) {
  return cross(from, lesser(a.size, b.size), [&](u64 at) {
    const auto x = load(a, at), y = load(b, at);
    u32 differences = 0;
#pragma unroll
    for (u32 i = 0; i < WORDS; ++i) differences |= x.word[i] ^ y.word[i];
    return differences != 0;
  });
}

// The same from their start. A whole warp must call this, with the same two strings.
static __device__ __noinline__ u64 past_equal_by_warp(Bytes a, Bytes b) {
  constexpr u32 EACH = 4, STRIDE = 16 * WARP_SIZE;
  u64 at = 0;
  for (; at + EACH * STRIDE <= lesser(a.size, b.size); at += EACH * STRIDE) {
    uint4 x[EACH], y[EACH];
    WideCursor(a).load128(at + 16 * lane_id(), STRIDE, x);
    WideCursor(b).load128(at + 16 * lane_id(), STRIDE, y);
    bool differs = false;
#pragma unroll
    for (u32 i = 0; i < EACH; ++i) {
      differs |= x[i].x != y[i].x || x[i].y != y[i].y || x[i].z != y[i].z || x[i].w != y[i].w;
    }
    if (any_lane(differs)) break;
  }
  return at;
}

// Stops near the byte `first`, if `second` follows it or is negative.
static __device__ __noinline__ u64 to_pair(Bytes bytes, u64 from, u32 first, i32 second) {
  constexpr u32 EACH = static_cast<u32>(EACH_BYTE);
  const u32 firsts = first * EACH, seconds = second * EACH, has_second = second < 0 ? 0 : ~0u;
  return cross(from, bytes.size, [&](u64 at) {
    const auto [words] = load<WORDS + 1>(bytes, at);
    u32 zeros = 0;
#pragma unroll
    for (u32 i = 0; i < WORDS; ++i) {
      const u32 misses = (words[i] ^ firsts) | ((__funnelshift_r(words[i], words[i + 1], 8) ^ seconds) & has_second);
      zeros |= (misses - EACH) & ~misses;
    }
    return (zeros & 0x80 * EACH) != 0;
  });
}

struct Mixed {
  u64 at, hash;
};

// Mixes whole strides into a hash, word by word, and says where they ended.
static __device__ __noinline__ Mixed mixing(Bytes bytes, u64 from, u64 hash) {
  const u64 end = cross(from, bytes.size, [&](u64 at) {
    const auto [words] = load(bytes, at);
#pragma unroll
    for (u32 i = 0; i < WORDS; i += 2) hash = mix(hash, u64{words[i + 1]} << 32 | words[i]);
    return false;
  });
  return {end, hash};
}

}  // namespace strides

// Its bytes and words may run on into the strings that follow.
struct Text {
  Bytes bytes;
  Extent extent;

  PLINTH_DEVICE u64 size() const { return extent.size; }
  PLINTH_DEVICE u32 byte(u64 at) const { return WideCursor(bytes).byte(extent.start + at); }
  PLINTH_DEVICE u64 word(u64 at) const { return WideCursor(bytes).load64(extent.start + at); }
  PLINTH_DEVICE Text between(u64 start, u64 end) const { return {bytes, {extent.start + start, end - start}}; }
  PLINTH_DEVICE Text from(u64 start) const { return between(start, size()); }

  struct Mismatch {
    // Where the word that shows it starts, which is at or past the end of the shorter string if that begins the other.
    u64 at;
    // Negative if this string comes first, and zero if they are equal.
    i32 order;
  };

  // Compares unsigned bytes, of which the first `known` are equal.
  template <Pace PACE = Pace::Strides>
  PLINTH_DEVICE Mismatch compare(const Text& other, u64 known = 0) const {
    const u64 shared = lesser(size(), other.size());
    u64 at = known;
    for (; at < shared; at += 8) {
      if (starts_strides<PACE>(at, known, shared)) at = strides::past_equal(own_bytes(), other.own_bytes(), at);
      const u64 mask = low_bytes(shared - at), own = word(at) & mask, others = other.word(at) & mask;
      if (own != others) return {at, swap_bytes(own) < swap_bytes(others) ? -1 : 1};
    }
    return {at, size() < other.size() ? -1 : size() > other.size()};
  }

  // The same for a whole warp, which must call it with the same two strings, and crosses long ones together.
  PLINTH_DEVICE Mismatch compare_by_warp(const Text& other) const {
    return compare(other, strides::past_equal_by_warp(own_bytes(), other.own_bytes()));
  }

  template <Pace PACE = Pace::Strides>
  PLINTH_DEVICE bool equals(const Text& other, u64 known = 0) const {
    return size() == other.size() && compare<PACE>(other, known).order == 0;
  }

  // Mixes each word from `start` on into a hash. The last is padded with zeros.
  template <Pace PACE = Pace::Strides>
  PLINTH_DEVICE u64 mixed_into(u64 hash, u64 start) const {
    for (u64 at = start; at < size(); at += 8) {
      if (starts_strides<PACE>(at, start, size())) {
        const strides::Mixed mixed = strides::mixing(own_bytes(), at, hash);
        at = mixed.at, hash = mixed.hash;
      }
      hash = mix(hash, word(at) & low_bytes(size() - at));
    }
    return hash;
  }

  // Whether all of `sought` is at `start`, where there is room for it.
  PLINTH_DEVICE bool has_at(u64 start, const Text& sought) const {
    return between(start, start + sought.size()).equals(sought);
  }

  // The first place from `start` on that has one byte and then, unless that is negative, another. Its size means none.
  PLINTH_DEVICE u64 find_pair(u64 start, u32 first, i32 second) const {
    const auto equal_bytes = [](u64 word, u32 byte) {
      const u64 differences = word ^ byte * EACH_BYTE;
      return ~(((differences & ~HIGH_BITS) + ~HIGH_BITS) | differences) & HIGH_BITS;
    };
    for (u64 at = start, own = word(at), next; at < size(); at += 8, own = next) {
      if (starts_strides(at, start, size())) own = word(at = strides::to_pair(own_bytes(), at, first, second));
      next = word(at + 8);
      const u64 hits = equal_bytes(own, first) & (second < 0 ? HIGH_BITS : equal_bytes(own >> 8 | next << 56, second));
      if (hits != 0) return lesser<u64>(size(), at + (__ffsll(hits) - 1) / 8);
    }
    return size();
  }

  // The first place from `at` on that has all of `sought`, which is not empty. Its size means none.
  PLINTH_DEVICE u64 find(const Text& sought, u64 at) const {
    const u32 first = sought.byte(0);
    const i32 second = sought.size() > 1 ? static_cast<i32>(sought.byte(1)) : -1;
    while ((at = find_pair(at, first, second)) + sought.size() <= size()) {
      if (has_at(at, sought)) return at;
      ++at;
    }
    return size();
  }

 private:
  PLINTH_DEVICE Bytes own_bytes() const { return bytes.slice(extent.start, extent.size); }

  // A walk by words takes to strides once, when it has passed the margin and has far to go.
  template <Pace PACE = Pace::Strides>
  static PLINTH_DEVICE bool starts_strides(u64 at, u64 start, u64 end) {
    return PACE == Pace::Strides && at == start + strides::MARGIN && end - at >= strides::LONG;
  }
};

}  // namespace plinth
