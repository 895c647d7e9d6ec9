// The mean of decimals, from their exact sum.
#pragma once

#include "common/wide_int.cuh"

namespace plinth {

// sum × factor / count, with a half rounded away from zero. The product must fit.
template <u32 WORDS>
PLINTH_DEVICE WideInt<WORDS> decimal_mean(const WideInt<WORDS>& sum, u32 factor, u64 count) {
  WideInt<WORDS> value = magnitude_of(sum);
  u128 carry = count / 2;
#pragma unroll
  for (u64& word : value.word) {
    carry += u128{word} * factor;
    word = carry;
    carry >>= 64;
  }
  u64 remainder = 0;
#pragma unroll
  for (u32 i = 1; i <= WORDS; ++i) {
    u64& word = value.word[WORDS - i];
    if (remainder == 0 && word == 0) continue;
    const u64 quotient = remainder == 0 ? word / count : static_cast<u64>((u128{remainder} << 64 | word) / count);
    remainder = word - quotient * count;
    word = quotient;
  }
  return sum.sign_word() != 0 ? negated(value) : value;
}

}  // namespace plinth
