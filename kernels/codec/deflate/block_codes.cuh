// Chooses the codes of a Deflate block from its symbols' counts, and writes the header that describes them.
//
//   dynamic header := literal and length symbols - 257 (5 bits)  distance symbols - 1 (5)  length codes - 4 (4)
//                     a length for each length code (3)
//                     the lengths of both alphabets, in the length code, with runs
#pragma once

#include "codec/deflate/format.cuh"
#include "codec/entropy/huffman.cuh"

namespace plinth::deflate {

// All three alphabets lie in one array, from these places on.
constexpr u32 DISTANCES = FIXED_LITERAL_LENGTH_SYMBOLS, CODE_LENGTHS = DISTANCES + FIXED_DISTANCE_SYMBOLS;
constexpr u32 ALL_SYMBOLS = CODE_LENGTHS + CODE_LENGTH_SYMBOLS;

using Builder = HuffmanBuilder<FIXED_LITERAL_LENGTH_SYMBOLS>;

struct Choice {
  BlockType type;
  // The bits of the block after its first three.
  u32 bits;
};

// Lives in shared memory. All lanes must call each function together, apart from count() and code().
class BlockCodes {
 public:
  PLINTH_DEVICE void reset() { clear(counts_); }
  PLINTH_DEVICE void count(u32 symbol) { atomicAdd(&counts_[symbol], 1u); }

  // Finds whether fixed or dynamic codes take fewer bits for what was counted.
  PLINTH_DEVICE Choice choose(Builder& builder) {
    builder.fit_lengths(counts_, DISTANCES, LONGEST_CODE, lengths_);
    builder.fit_lengths(counts_ + DISTANCES, FIXED_DISTANCE_SYMBOLS, LONGEST_CODE, lengths_ + DISTANCES);
    for_each_length_token([&](Coded token, bool is_there) {
      if (is_there) count(CODE_LENGTHS + token.symbol);
    });
    builder.fit_lengths(counts_ + CODE_LENGTHS, CODE_LENGTH_SYMBOLS, LONGEST_CODE_LENGTH_CODE, lengths_ + CODE_LENGTHS);

    u32 fixed = 0, dynamic = 0;
    for (u32 symbol = lane_id(); symbol < ALL_SYMBOLS; symbol += WARP_SIZE) {
      dynamic += counts_[symbol] * (lengths_[symbol] + extra_bits(symbol));
      if (symbol < CODE_LENGTHS) fixed += counts_[symbol] * (fixed_length(symbol) + extra_bits(symbol));
    }
    fixed = warp_sum(fixed);
    dynamic = warp_sum(dynamic) + 5 + 5 + 4 + 3 * listed_length_codes();
    return dynamic < fixed ? Choice{BlockType::Dynamic, dynamic} : Choice{BlockType::Fixed, fixed};
  }

  // Replaces the counts with the codes.
  PLINTH_DEVICE void assign(Builder& builder, BlockType type) {
    const auto assign_alphabet = [&](u32 first, u32 end) {
      builder.assign_codes(
          end - first,
          [&](u32 symbol) {
            return type == BlockType::Fixed ? fixed_length(first + symbol) : lengths_[first + symbol];
          },
          [&](u32 symbol, u32 code, u32 length) {
            codes_[first + symbol] = {__brev(code << (31 - length)) >> 1, length};
          });
    };
    assign_alphabet(0, DISTANCES);
    assign_alphabet(DISTANCES, CODE_LENGTHS);
    if (type == BlockType::Dynamic) assign_alphabet(CODE_LENGTHS, ALL_SYMBOLS);
  }

  PLINTH_DEVICE Bits code(u32 symbol) const { return codes_[symbol].bits(); }

  // A symbol of the alphabet that starts at `first`, and its extra bits.
  PLINTH_DEVICE Bits code(u32 first, Coded coded) const {
    return code(first + coded.symbol).then({coded.extra, coded.extra_bits});
  }

  PLINTH_DEVICE void write_dynamic_header(BitWriter& writer) const {
    const u32 length_codes = listed_length_codes();
    writer.put_once(Bits{listed_literal_lengths() - FIRST_LENGTH_SYMBOL, 5}
                        .then({listed_distances() - 1, 5})
                        .then({length_codes - 4, 4}));
    writer.put(Bits{length_of_length_code(), 3}.only_if(lane_id() < length_codes));
    for_each_length_token([&](Coded token, bool is_there) { writer.put(code(CODE_LENGTHS, token).only_if(is_there)); });
  }

 private:
  static PLINTH_DEVICE u32 fixed_length(u32 symbol) {
    return symbol < DISTANCES ? fixed_literal_length_bits(symbol) : FIXED_DISTANCE_BITS;
  }

  static PLINTH_DEVICE u32 extra_bits(u32 symbol) {
    if (symbol >= CODE_LENGTHS) return repeat_range(symbol - CODE_LENGTHS).extra_bits;
    if (symbol >= DISTANCES) return distance_range(symbol - DISTANCES).extra_bits;
    return symbol >= FIRST_LENGTH_SYMBOL ? length_range(symbol).extra_bits : 0;
  }

  // The header lists each alphabet up to its last symbol that has a code.
  static PLINTH_DEVICE u32 up_to_last(u32 length) { return WARP_SIZE - __clz(ballot(length != 0)); }
  PLINTH_DEVICE u32 listed_literal_lengths() const {
    return END_OF_BLOCK + up_to_last(lengths_[END_OF_BLOCK + lane_id()]);
  }
  PLINTH_DEVICE u32 listed_distances() const { return up_to_last(lengths_[DISTANCES + lane_id()]); }
  PLINTH_DEVICE u32 listed_length_codes() const { return greater(up_to_last(length_of_length_code()), 4u); }

  PLINTH_DEVICE u32 length_of_length_code() const {
    return lane_id() < CODE_LENGTH_SYMBOLS ? lengths_[CODE_LENGTHS + code_length_order(lane_id())] : 0;
  }

  // Calls `visit(token, is_there)` on all lanes together, for 32 listed lengths at a time. The first length of a run
  // has the token for it. Runs end with each 32, which costs a few bytes and lets one vote find them.
  template <class Visit>
  PLINTH_DEVICE void for_each_length_token(Visit visit) const {
    const u32 literal_lengths = listed_literal_lengths(), listed = literal_lengths + listed_distances();
    for (u32 index = lane_id(); index - lane_id() < listed; index += WARP_SIZE) {
      const bool is_listed = index < listed;
      const u32 length =
          is_listed ? lengths_[index < literal_lengths ? index : index - literal_lengths + DISTANCES] : 0;
      const u32 starts = ballot(from_lane(length, lane_id() - 1) != length || !is_listed) | 1;
      const u32 start = highest_bit(starts & lanes_up_to()), end = __clz(__brev(starts & ~lanes_up_to()));

      // A length other than zero is given once, and then repeated up to six at a time.
      const u32 skipped = length == 0 ? 0 : 1, most = length == 0 ? WARP_SIZE : 6;
      const u32 into_repeat = (lane_id() - start - skipped) % most;
      const u32 repeats = lane_id() < start + skipped ? 0 : lesser(end - lane_id() + into_repeat, most);
      const u32 symbol = length != 0 ? REPEAT_PREVIOUS : repeats < 11 ? REPEAT_ZERO : REPEAT_ZERO_LONG;
      const Range range = repeat_range(symbol);
      const bool is_repeat = repeats >= range.base;
      visit(is_repeat ? Coded{symbol, range.extra_bits, repeats - range.base} : Coded{length, 0, 0},
            is_listed && (!is_repeat || into_repeat == 0));
    }
  }

  union {
    u32 counts_[ALL_SYMBOLS];
    HuffmanCode codes_[ALL_SYMBOLS];
  };
  u8 lengths_[ALL_SYMBOLS];
};

}  // namespace plinth::deflate
