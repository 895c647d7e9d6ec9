// The one way to read input bytes. They may lie at any address, and a read may ask for any position.
//
//   bytes   . . 0 1|2 3 4 5|6 7 8 9|10 11 12 . .      | is a word boundary
//               ^^^ one by one      ^^^^^^^^ one by one
//                   ^^^^^^^^^^^^^^^ as aligned words, shifted into place
//
// No load touches a byte outside the span, not even within a word. Bytes past the end read as zero, so a decoder may
// look ahead freely, and need only check its position against size() before it trusts what it read.
#pragma once

#include "common/bits.cuh"
#include "common/span.cuh"

namespace plinth {

// The bytes that one prefetch brings.
constexpr u32 CACHE_LINE = 128;

template <u32 COUNT>
struct Words {
  u32 word[COUNT];
};

// `Index` is u32 for what a format limits to 2 GiB, such as a page, since narrow arithmetic is twice as fast.
template <class Index>
class BasicCursor {
 public:
  PLINTH_DEVICE explicit BasicCursor(Bytes bytes) : data_(bytes.data), size_(static_cast<Index>(bytes.size)) {
    assert(size_ == bytes.size);
  }

  PLINTH_DEVICE Index size() const { return size_; }

  // Whether all `count` bytes at `position` are there.
  PLINTH_DEVICE bool holds(Index position, u64 count) const { return position <= size_ && count <= size_ - position; }

  PLINTH_DEVICE u32 byte(Index position) const { return position < size_ ? bytes()[position] : 0; }

  // The byte at `position` if it is wanted and there, else `otherwise`. Nothing waits for the load until it is used.
  PLINTH_DEVICE u32 byte_or(Index position, bool is_wanted, u32 otherwise) const {
    return is_wanted && position < size_ ? bytes()[position] : otherwise;
  }

  // The little-endian unsigned integer at `position`.
  PLINTH_DEVICE u32 load32(Index position) const { return load_words<1>(position).word[0]; }

  PLINTH_DEVICE u64 load64(Index position) const {
    const Words<2> words = load_words<2>(position);
    return u64{words.word[1]} << 32 | words.word[0];
  }

  PLINTH_DEVICE uint4 load128(Index position) const { return to_vector(load_words<4>(position)); }

  // The same at COUNT positions that are a multiple of 16 apart, and may be before the start. In the middle of the span
  // all the loads are in flight at once, and there are a fifth as many if the position has no skew.
  template <u32 COUNT>
  PLINTH_DEVICE void load128(Index position, u32 stride, uint4 (&vectors)[COUNT]) const {
    const Index count = (COUNT - 1) * stride + 16;
    if (!is_in_middle(position, count)) {
#pragma unroll
      for (u32 i = 0; i < COUNT; ++i) {
        vectors[i] = position + i * stride + 15 < size_ + 15 ? load128(position + i * stride) : uint4{};
      }
    } else if (skew(position) == 0) {
#pragma unroll
      for (u32 i = 0; i < COUNT; ++i) {
        vectors[i] = bytes().slice(position, count).template as<const uint4>()[i * stride / 16];
      }
    } else {
#pragma unroll
      for (u32 i = 0; i < COUNT; ++i) vectors[i] = to_vector(words_in_middle<4>(position + i * stride));
    }
  }

  // How far a position is past an address that is a multiple of 16.
  PLINTH_DEVICE u32 skew(Index position) const { return (reinterpret_cast<uintptr_t>(data_) + position) % 16; }

  // Some bytes that it holds, whose reads then take no check each.
  PLINTH_DEVICE Bytes part(Index position, Index count) const { return bytes().slice(position, count); }

  // The aligned words that hold the `count` bytes at `position`, and one more. There are none if it is too near an end.
  PLINTH_DEVICE Input<u32> words_around(Index position, Index count) const {
    if (!is_in_middle(position, count + 3)) return {};
    const u32 lead = skew(position) % 4;
    return bytes().slice(position - lead, lead + count + 7).template as<const u32>();
  }

  // The words at `position`, by the fewest loads. The span must have 16 bytes to spare on either side of them.
  template <u32 COUNT>
  PLINTH_DEVICE Words<COUNT> load_inner(Index position) const {
    constexpr u32 VECTORS = (COUNT + 3) / 4 + 1;
    assert(position >= 16 && holds(position, 16 * VECTORS));
    const uintptr_t address = reinterpret_cast<uintptr_t>(data_) + position;
    const Input<uint4> aligned = {reinterpret_cast<const uint4*>(address & ~uintptr_t{15}), VECTORS};
    u32 words[4 * VECTORS];
#pragma unroll
    for (u32 i = 0; i < VECTORS; ++i) {
      const uint4 vector = aligned[i];
      words[4 * i] = vector.x, words[4 * i + 1] = vector.y, words[4 * i + 2] = vector.z, words[4 * i + 3] = vector.w;
    }
#pragma unroll
    for (u32 i = 0; i < COUNT + 2; ++i) words[i] = address & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (u32 i = 0; i < COUNT + 1; ++i) words[i] = address & 4 ? words[i + 1] : words[i];
    Words<COUNT> result;
#pragma unroll
    for (u32 i = 0; i < COUNT; ++i) result.word[i] = __funnelshift_r(words[i], words[i + 1], address * 8);
    return result;
  }

  // The `count` bits, at most 32, that start `bit` bits after `position`. Bits fill each byte from its lowest.
  PLINTH_DEVICE u32 bits(Index position, Index bit, u32 count) const {
    position += bit / 8;
    const u32 shift = bit % 8;
    const u32 window = count <= 25 ? load32(position) >> shift : static_cast<u32>(load64(position) >> shift);
    return window & low_bits(count);
  }

  // The same as load32 or load64, by type.
  template <class T>
  PLINTH_DEVICE T load(Index position) const {
    if constexpr (sizeof(T) == 4) {
      return load32(position);
    } else {
      return load64(position);
    }
  }

  // Whether the bytes happen to lie where they can be read as an array of T, which is faster.
  template <class T>
  PLINTH_DEVICE bool is_aligned() const {
    return reinterpret_cast<uintptr_t>(data_) % alignof(T) == 0;
  }

  // Reads an unsigned LEB128 number and steps over it. A number of more than ten bytes ends there.
  PLINTH_DEVICE u64 varint(Index& position) const {
    u64 value = 0;
    for (u32 shift = 0; shift < 64; shift += 7) {
      const u32 next = byte(position++);
      value |= u64{next & 0x7f} << shift;
      if (next < 0x80) break;
    }
    return value;
  }

  // Starts to load the cache line at `position`, without waiting for it.
  PLINTH_DEVICE void prefetch([[maybe_unused]] Index position) const {
#ifdef __CUDA_ARCH__
    if (position < size_) asm volatile("prefetch.global.L2 [%0];" ::"l"(data_ + position));
#endif
  }

 private:
  PLINTH_DEVICE Bytes bytes() const { return {data_, size_}; }

  // Whether the aligned words around `count` bytes at `position` are inside the span, wherever that lies.
  PLINTH_DEVICE bool is_in_middle(Index position, Index count) const {
    constexpr Index BEFORE = 3, AFTER = 4;
    const Index positions = size_ >= BEFORE + count + AFTER ? size_ - (BEFORE + count + AFTER) + 1 : 0;
    return static_cast<Index>(position - BEFORE) < positions;
  }

  template <u32 COUNT>
  PLINTH_DEVICE Words<COUNT> load_words(Index position) const {
    if (is_in_middle(position, 4 * COUNT)) return words_in_middle<COUNT>(position);
    Words<COUNT> result;
#pragma unroll
    for (u32 i = 0; i < COUNT; ++i) result.word[i] = word_at_edge(*this, position + 4 * i);
    return result;
  }

  template <u32 COUNT>
  PLINTH_DEVICE Words<COUNT> words_in_middle(Index position) const {
    const uintptr_t address = reinterpret_cast<uintptr_t>(data_) + position;
    const Input<u32> aligned = {reinterpret_cast<const u32*>(address & ~uintptr_t{3}), COUNT + 1};
    Words<COUNT> result;
#pragma unroll
    for (u32 i = 0; i < COUNT; ++i) {
      result.word[i] = __funnelshift_r(aligned[i], aligned[i + 1], static_cast<u32>(address) * 8);
    }
    return result;
  }

  static PLINTH_DEVICE uint4 to_vector(const Words<4>& words) {
    return make_uint4(words.word[0], words.word[1], words.word[2], words.word[3]);
  }

  static __device__ __noinline__ u32 word_at_edge(BasicCursor cursor, Index position) {
    u32 word = 0;
    for (u32 i = 0; i < 4; ++i) word |= cursor.byte(position + i) << (8 * i);
    return word;
  }

  const u8* data_;
  Index size_;
};

using Cursor = BasicCursor<u32>;
using WideCursor = BasicCursor<u64>;

}  // namespace plinth
