// Natural numbers with enough bits for any double, or for a numeral's digits over its power of five. Work on one
// follows its length, which for everyday floats is a few words.

#pragma once

#include "common/bits.cuh"
#include "common/powers.cuh"

namespace plinth::map {

struct Natural {
  static constexpr u32 WORDS = 37;

  // The highest is not zero.
  u32 words[WORDS], size;

  PLINTH_DEVICE explicit Natural(u64 value) : size((value != 0) + (value >> 32 != 0)) {
    words[0] = value, words[1] = value >> 32;
  }

  PLINTH_DEVICE u32 word(u32 place) const { return place < size ? words[place] : 0; }
  PLINTH_DEVICE i32 bits() const { return size == 0 ? 0 : 32 * (size - 1) + highest_bit(words[size - 1]) + 1; }

  PLINTH_DEVICE void multiply(u32 factor, u32 then_add = 0) {
    u64 carry = then_add;
    for (u32 place = 0; place < size; ++place, carry >>= 32) words[place] = carry += u64{words[place]} * factor;
    assert(carry == 0 || size < WORDS);
    if (carry != 0) words[size++] = carry;
  }

  // Multiplies it by powers of two and of five. Negative ones count as none.
  __device__ __noinline__ void scale(i32 twos, i32 fives) {
    for (; twos > 0; twos -= 31) multiply(1u << lesser(twos, 31));
    for (; fives > 0; fives -= 9) multiply(power_of_ten<u32>(lesser(fives, 9)) >> lesser(fives, 9));
  }

  // The sign of itself plus `times` `more`, less `other`.
  __device__ __noinline__ i32 compare(const Natural& other, const Natural& more, u32 times) const {
    i64 carry = 0;
    u32 any = 0;
    for (u32 place = 0; place < greater(other.size, greater(size, more.size)); ++place, carry >>= 32) {
      carry += i64{word(place)} + i64{more.word(place)} * times - other.word(place);
      any |= static_cast<u32>(carry);
    }
    return carry < 0 ? -1 : carry > 0 || any != 0;
  }

  PLINTH_DEVICE i32 compare(const Natural& other) const { return compare(other, other, 0); }

  // Takes away another number if that is no greater, and says whether it did.
  __device__ __noinline__ bool reduce_by(const Natural& other) {
    if (compare(other) < 0) return false;
    i64 carry = 0;
    for (u32 place = 0; place < size; ++place, carry >>= 32) {
      words[place] = carry += i64{words[place]} - other.word(place);
    }
    while (size > 0 && words[size - 1] == 0) --size;
    return true;
  }
};

}  // namespace plinth::map
