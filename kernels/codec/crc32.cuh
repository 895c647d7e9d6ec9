// The CRC-32 of GZIP members (RFC 1952, section 8) and Parquet pages, by a whole block.
//
// A CRC is the remainder of a polynomial over GF(2), so each word adds its own term to it: the word times x to the
// number of bits from there to the end. Threads take 16 bytes each in turn, and sum their terms by Horner's rule. That
// multiplies by one constant throughout, which takes seven tables of 32 entries: seven registers of a warp.
#pragma once

#include "common/cursor.cuh"
#include "common/warp.cuh"

namespace plinth {
namespace crc {

// A word is a polynomial whose highest bit is the coefficient of x^0.
constexpr u32 ONE = 0x80000000, POLYNOMIAL = 0xedb88320;

__host__ __device__ constexpr u32 times_x(u32 value, u32 power = 1) {
  for (u32 i = 0; i < power; ++i) value = (value >> 1) ^ (value & 1 ? POLYNOMIAL : 0);
  return value;
}

__host__ __device__ constexpr u32 multiply(u32 value, u32 factor) {
  u32 product = 0;
  for (u32 bit = ONE; bit != 0; bit >>= 1, value = times_x(value)) product ^= factor & bit ? value : 0;
  return product;
}

constexpr u32 DIGIT_BITS = 5, DIGITS = 7;

template <u32 THREADS>
struct Factors {
  // x to the number of bits in a round that follow each thread's.
  u32 of_thread[THREADS];
  // Each value of each of a word's digits, times x to the number of bits in a round.
  u32 of_digit[DIGITS][WARP_SIZE];

  static __host__ __device__ constexpr Factors make() {
    Factors factors = {};
    u32 power = ONE;
    for (u32 thread = THREADS; thread-- > 0; power = times_x(power, 128)) factors.of_thread[thread] = power;
    for (u32 digit = 0; digit < DIGITS; ++digit) {
      for (u32 value = 0; value < WARP_SIZE; ++value) {
        factors.of_digit[digit][value] = multiply(value << (DIGIT_BITS * digit), power);
      }
    }
    return factors;
  }
};

template <u32 THREADS>
__device__ const Factors<THREADS> FACTORS = Factors<THREADS>::make();

}  // namespace crc

// Lives in shared memory. A barrier must come between two calls of of().
template <u32 THREADS>
class BlockCrc32 {
 public:
  // Gives every thread the CRC of `bytes`. The whole block must call this.
  PLINTH_DEVICE u32 of(Bytes bytes) {
    const Cursor input(bytes);
    const u32 head = input.size() % 16;
    u32 state = ~0u;
    for (u32 position = 0; position < head; ++position) state = crc::times_x(state ^ input.byte(position), 8);
    if (head == input.size()) return ~state;

    const u32 of_warp = warp_reduce(sum_terms(input, head, state), [](u32 a, u32 b) { return a ^ b; });
    if (lane_id() == 0) of_warp_[warp_in_block()] = of_warp;
    __syncthreads();
    u32 total = 0;
    for (const u32 term : of_warp_) total ^= term;
    return ~total;
  }

 private:
  // A round waits for its one load, so later ones are prefetched.
  static constexpr u32 ROUNDS_AHEAD = 4;

  // The caller's share of the whole vectors from `start` on. The first round is the short one, since zeros in front
  // add nothing.
  static PLINTH_DEVICE u32 sum_terms(const Cursor& input, u32 start, u32 state) {
    const crc::Factors<THREADS>& factors = crc::FACTORS<THREADS>;
    u32 table[crc::DIGITS];
#pragma unroll
    for (u32 digit = 0; digit < crc::DIGITS; ++digit) table[digit] = factors.of_digit[digit][lane_id()];

    const i32 vectors = input.size() / 16;
    i32 index = static_cast<i32>(threadIdx.x) - static_cast<i32>((THREADS - vectors % THREADS) % THREADS);
    const auto load = [&] {
      uint4 words = index >= 0 && index < vectors ? input.load128(start + 16 * index) : make_uint4(0, 0, 0, 0);
      input.prefetch(start + 16 * (index + ROUNDS_AHEAD * THREADS));
      if (index == 0) words.x ^= state;
      index += THREADS;
      return words;
    };
    uint4 sums = load();
    while (index < vectors) {
      const uint4 words = load();
      sums = make_uint4(skip_round(table, sums.x) ^ words.x, skip_round(table, sums.y) ^ words.y,
                        skip_round(table, sums.z) ^ words.z, skip_round(table, sums.w) ^ words.w);
    }
    const u32 words[] = {sums.x, sums.y, sums.z, sums.w};
    u32 sum = 0;
#pragma unroll
    for (const u32 word : words) sum = crc::times_x(sum ^ word, 32);
    return crc::multiply(sum, factors.of_thread[threadIdx.x]);
  }

  static PLINTH_DEVICE u32 skip_round(const u32 (&table)[crc::DIGITS], u32 sum) {
    u32 product = 0;
#pragma unroll
    for (u32 digit = 0; digit < crc::DIGITS; ++digit) {
      product ^= from_lane(table[digit], sum >> (crc::DIGIT_BITS * digit));
    }
    return product;
  }

  u32 of_warp_[THREADS / WARP_SIZE];
};

// The CRC of two pieces together, from the CRC of each and the size of the second.
PLINTH_DEVICE u32 join_crc32(u32 first, u32 second, u32 second_size) {
  for (u32 power = crc::times_x(crc::ONE, 8); second_size != 0; second_size /= 2) {
    if (second_size % 2 != 0) first = crc::multiply(first, power);
    power = crc::multiply(power, power);
  }
  return first ^ second;
}

}  // namespace plinth
