// Signed integers of several 64-bit words, in two's complement, lowest word first.
#pragma once

#include <cstddef>

#include "common/kernel.cuh"

namespace plinth {

template <u32 WORDS>
struct WideInt {
  u64 word[WORDS];

  // The same number from a narrower or equal width.
  template <u32 FEWER>
  static PLINTH_DEVICE WideInt extend(const WideInt<FEWER>& value) {
    WideInt wide;
#pragma unroll
    for (u32 i = 0; i < WORDS; ++i) wide.word[i] = value.sign_word();
#pragma unroll
    for (u32 i = 0; i < FEWER; ++i) wide.word[i] = value.word[i];
    return wide;
  }

  static PLINTH_DEVICE WideInt extend(i64 value) { return extend(WideInt<1>{{static_cast<u64>(value)}}); }
  static PLINTH_DEVICE WideInt extend(u64 value) { return {{value}}; }

  // All ones if the number is negative, else zero.
  PLINTH_DEVICE u64 sign_word() const { return static_cast<i64>(word[WORDS - 1]) >> 63; }

  PLINTH_DEVICE bool is_zero() const {
    u64 any = 0;
#pragma unroll
    for (u32 i = 0; i < WORDS; ++i) any |= word[i];
    return any == 0;
  }

  PLINTH_DEVICE WideInt operator+(const WideInt& other) const {
    WideInt sum;
    u128 carry = 0;
#pragma unroll
    for (u32 i = 0; i < WORDS; ++i) {
      carry = carry + word[i] + other.word[i];
      sum.word[i] = static_cast<u64>(carry);
      carry >>= 64;
    }
    return sum;
  }

  PLINTH_DEVICE bool operator<(const WideInt& other) const {
    bool is_less = false;
#pragma unroll
    for (u32 i = 0; i + 1 < WORDS; ++i) is_less = word[i] == other.word[i] ? is_less : word[i] < other.word[i];
    const i64 top = word[WORDS - 1], other_top = other.word[WORDS - 1];
    return top == other_top ? is_less : top < other_top;
  }
};

// The number in the lowest words of an array.
template <u32 WORDS, size_t COUNT>
PLINTH_DEVICE WideInt<WORDS> from_words(const u64 (&words)[COUNT]) {
  static_assert(WORDS <= COUNT);
  WideInt<WORDS> value;
#pragma unroll
  for (u32 i = 0; i < WORDS; ++i) value.word[i] = words[i];
  return value;
}

PLINTH_DEVICE i128 to_i128(const u64 (&words)[2]) { return static_cast<i128>(u128{words[1]} << 64 | words[0]); }

// The lowest words of a number, or the same number in more.
template <u32 WORDS, u32 FROM>
PLINTH_DEVICE WideInt<WORDS> resized(const WideInt<FROM>& value) {
  WideInt<WORDS> result;
#pragma unroll
  for (u32 i = 0; i < WORDS; ++i) result.word[i] = i < FROM ? value.word[i % FROM] : value.sign_word();
  return result;
}

template <u32 WORDS>
PLINTH_DEVICE WideInt<WORDS> negated(WideInt<WORDS> value) {
#pragma unroll
  for (u64& word : value.word) word = ~word;
  return value + WideInt<WORDS>{{1}};
}

// The words of the result are to be read as unsigned.
template <u32 WORDS>
PLINTH_DEVICE WideInt<WORDS> magnitude_of(const WideInt<WORDS>& value) {
  return value.sign_word() != 0 ? negated(value) : value;
}

PLINTH_DEVICE u64 magnitude_of(i64 value) { return value < 0 ? -static_cast<u64>(value) : value; }
PLINTH_DEVICE u128 magnitude_of(i128 value) { return value < 0 ? -static_cast<u128>(value) : value; }

}  // namespace plinth
