// The Huffman codes of a Deflate block, in the forms that decode them (RFC 1951, section 3.2.2).
#pragma once

#include "codec/deflate/format.cuh"
#include "common/warp.cuh"

namespace plinth::inflate {

using namespace deflate;

// A symbol and the length of its code.
struct Symbol {
  static constexpr u32 NONE = 0xffff;
  u32 value, bits;
};

// How the codes of a set of lengths cover all strings of bits. zlib accepts a `Sparse` set, of no code or one code of
// one bit, and fails only on meeting a string that it leaves out. Any other gap, or an overlap, is `Unsound`.
enum class Coverage : u32 { Complete, Sparse, Unsound };

// Decodes any code, but slowly. Taken as fractions, the codes of each length fill an interval, shortest codes first.
//
// Lives in shared memory.
template <u32 SYMBOLS>
class CanonicalCode {
 public:
  // Takes the lengths of the first `count` symbols' codes, with 0 for none. One warp must call this.
  PLINTH_DEVICE Coverage build(const u8* lengths, u32 count) {
    const u32 length = lane_id();
    const bool is_length = length <= LONGEST_CODE;
    if (is_length) next_place_[length] = 0;
    __syncwarp();
    for (u32 symbol = lane_id(); symbol < count; symbol += WARP_SIZE) atomicAdd(&next_place_[lengths[symbol]], 1u);
    __syncwarp();

    const u32 codes = is_length && length > 0 ? next_place_[length] : 0;
    const u32 spare_bits = is_length ? LONGEST_CODE - length : 0;
    const u32 end_place = inclusive_sum(codes), limit = inclusive_sum(codes << spare_bits);
    if (is_length) {
      limits_[length] = limit;
      place_of_zero_[length] = end_place - (limit >> spare_bits);
      next_place_[length] = end_place - codes;
    }
    __syncwarp();
    sort_symbols(lengths, count);

    const u32 all_codes = from_lane(end_place, LONGEST_CODE), covered = from_lane(limit, LONGEST_CODE);
    if (covered == WHOLE) return Coverage::Complete;
    return all_codes <= 1 && covered == all_codes * WHOLE / 2 ? Coverage::Sparse : Coverage::Unsound;
  }

  // The symbol whose code `bits` start with. The code must not be unsound.
  PLINTH_DEVICE Symbol decode(u32 bits) const {
    const u32 fraction = __brev(bits) >> (32 - LONGEST_CODE);
    u32 length = 0;
#pragma unroll
    for (u32 step = (LONGEST_CODE + 1) / 2; step > 0; step /= 2) {
      if (fraction >= limits_[length + step - 1]) length += step;
    }
    if (fraction >= limits_[length]) return {Symbol::NONE, 0};
    return {sorted_[place_of_zero_[length] + (fraction >> (LONGEST_CODE - length))], length};
  }

 private:
  static constexpr u32 WHOLE = 1 << LONGEST_CODE;

  PLINTH_DEVICE void sort_symbols(const u8* lengths, u32 count) {
    for (u32 symbol = lane_id(); symbol - lane_id() < count; symbol += WARP_SIZE) {
      const u32 length = symbol < count ? lengths[symbol] : 0;
      const u32 place = take_turn(length, next_place_[length]);
      if (length > 0) sorted_[place] = symbol;
    }
    __syncwarp();
  }

  // For each length: where its interval ends, out of WHOLE, and what to add to a code to find its place in `sorted_`.
  u32 limits_[LONGEST_CODE + 1], place_of_zero_[LONGEST_CODE + 1];
  u32 next_place_[LONGEST_CODE + 1];
  // The symbols in the order of their codes.
  u16 sorted_[SYMBOLS];
};

// All that a decoder needs to know of a literal, a length or a distance, laid out to take few instructions:
//
//   bit   31        30..16   15..8            7..0
//         literal   base     length of code   length of code and extra bits
//
// Zero stands for anything else.
class Token {
 public:
  Token() = default;

  static PLINTH_DEVICE Token unknown() { return Token(0); }
  // Takes no bits and has the value 0, like a literal's distance.
  static PLINTH_DEVICE Token nothing() { return Token(1 << 8); }

  static PLINTH_DEVICE Token of_literal_or_length(Symbol symbol) {
    if (symbol.value < END_OF_BLOCK) return of({LITERAL | symbol.value, 0}, symbol.bits);
    const bool is_length = symbol.value >= FIRST_LENGTH_SYMBOL && symbol.value < LITERAL_LENGTH_SYMBOLS;
    return is_length ? of(length_range(symbol.value), symbol.bits) : unknown();
  }

  static PLINTH_DEVICE Token of_distance(Symbol symbol) {
    return symbol.value < DISTANCE_SYMBOLS ? of(distance_range(symbol.value), symbol.bits) : unknown();
  }

  PLINTH_DEVICE bool is_unknown() const { return word_ == 0; }
  PLINTH_DEVICE bool is_literal() const { return static_cast<i32>(word_) < 0; }
  static PLINTH_DEVICE bool are_literals(Token a, Token b) { return static_cast<i32>(a.word_ & b.word_) < 0; }
  PLINTH_DEVICE u8 literal() const { return word_ >> 16; }
  PLINTH_DEVICE u32 size() const { return word_ & 0xff; }

  // These take the bits that start with the token's code. A funnel shift reads only the five lowest bits of its count.
  PLINTH_DEVICE u32 bits_after(u32 bits) const { return __funnelshift_r(bits, 0, word_); }
  PLINTH_DEVICE u32 value(u32 bits) const {
    return (word_ >> 16) + __funnelshift_r(bits & ~__funnelshift_l(0, ~0u, word_), 0, word_ >> 8);
  }

 private:
  static constexpr u32 LITERAL = 0x8000;

  PLINTH_DEVICE explicit Token(u32 word) : word_(word) {}

  static PLINTH_DEVICE Token of(Range range, u32 code_bits) {
    return Token(range.base << 16 | code_bits << 8 | (code_bits + range.extra_bits));
  }

  u32 word_;
};

// Decodes the codes of up to BITS bits in one step. Each longer one takes a tiny share of a well made stream.
//
// Lives in shared memory.
template <u32 SYMBOLS, u32 BITS>
struct TabledCode : CanonicalCode<SYMBOLS> {
  Token table[1 << BITS];

  // The whole block must call this, after a barrier that follows build().
  template <u32 THREADS, class ToToken>
  PLINTH_DEVICE void fill_table(ToToken to_token) {
    for (u32 bits = threadIdx.x; bits < 1 << BITS; bits += THREADS) {
      const Symbol symbol = this->decode(bits);
      table[bits] = symbol.bits <= BITS ? to_token(symbol) : Token::unknown();
    }
  }

  PLINTH_DEVICE Token look_up(u32 bits) const { return table[bits % (1 << BITS)]; }
};

// Lives in shared memory.
struct BlockCodes {
  TabledCode<FIXED_LITERAL_LENGTH_SYMBOLS, 10> literals_and_lengths;
  TabledCode<FIXED_DISTANCE_SYMBOLS, 9> distances;

  template <u32 THREADS>
  PLINTH_DEVICE void fill_tables() {
    literals_and_lengths.fill_table<THREADS>([](Symbol symbol) { return Token::of_literal_or_length(symbol); });
    distances.fill_table<THREADS>([](Symbol symbol) { return Token::of_distance(symbol); });
  }
};

}  // namespace plinth::inflate
