// Reads the description of an FSE table, and builds the table.
//
//   description := log - 5 (4 bits)  count*                 until the counts add up to 2^log
//   count       := count + 1, in as few bits as the states that are left allow
//                  after a count of 0: how many more zeros (2 bits), again while that is 3
#pragma once

#include "codec/zstd/decode/bits.cuh"
#include "codec/zstd/decode/walker.cuh"
#include "common/warp.cuh"

namespace plinth::zstd {

// What a state means. Both its value and the next state are a prefix followed by bits of the stream:
//
//   bits 31-23 next state's prefix   22-16 value's prefix   15-8 value's bits   7-0 next state's bits
//
// Adding entries adds their bit counts, and a shift takes the lowest count as it is.
struct FseEntry {
  u32 word;

  static PLINTH_DEVICE FseEntry of(u32 state_prefix, u32 state_bits, Code code) {
    return {state_prefix << 23 | code.baseline >> code.extra_bits << 16 | code.extra_bits << 8 | state_bits};
  }

  PLINTH_DEVICE FseEntry operator+(FseEntry other) const { return {word + other.word}; }

  PLINTH_DEVICE u32 state_bits() const { return word & 0xff; }
  PLINTH_DEVICE u32 value_bits() const { return __byte_perm(word, 0, 0x4441); }

  // These take the stream's next bits, as peeked.
  PLINTH_DEVICE u32 value(u32 bits) const { return append_bits(word >> 16 & 0x7f, bits, word >> 8); }
  PLINTH_DEVICE u32 next_state(u32 bits) const { return append_bits(word >> 23, bits, word); }
  PLINTH_DEVICE u32 after_state(u32 bits) const { return drop_bits(bits, word); }
};

// Unlike the streams, a description is read upwards from its first byte's lowest bit.
class DescriptionReader {
 public:
  PLINTH_DEVICE DescriptionReader(const Cursor& input, u32 position)
      : input_(input), position_(position), low_(input.load32(position)), high_(input.load32(position + 4)) {}

  PLINTH_DEVICE u32 peek() const { return __funnelshift_r(low_, high_, used_); }

  // `count` is at most 32.
  PLINTH_DEVICE void skip(u32 count) {
    used_ += count;
    if (used_ < 32) return;
    used_ -= 32;
    position_ += 4;
    low_ = high_;
    high_ = input_.load32(position_ + 4);
  }

  // The position after the last byte that was used.
  PLINTH_DEVICE u32 end() const { return position_ + ceil_div(used_, 8u); }

 private:
  const Cursor input_;
  u32 position_, low_, high_, used_ = 0;
};

// How many states each symbol has. Lives in shared memory.
class Distribution {
 public:
  PLINTH_DEVICE u32 log() const { return log_; }

  PLINTH_DEVICE void set_predefined(u32 field) {
    log_ = predefined_log(field);
    symbols_ = code_count(field);
    for (u32 symbol = 0; symbol < code_count(field); ++symbol) counts_[symbol] = PREDEFINED_COUNTS[field][symbol];
  }

  PLINTH_DEVICE void set_one_symbol(u32 only) {
    log_ = 0;
    symbols_ = only + 1;
    for (u32 symbol = 0; symbol <= only; ++symbol) counts_[symbol] = symbol == only;
  }

  // Gives the position after the description, or NOWHERE if it is wrong. One thread calls this.
  PLINTH_DEVICE u32 read(const Cursor& input, u32 position, u32 most_symbols, u32 most_log) {
    const u32 log = input.byte(position) % 16 + LEAST_FSE_LOG;
    if (log > most_log) return NOWHERE;
    DescriptionReader reader(input, position);
    reader.skip(4);
    u32 symbols = 0;
    for (u32 left = 1u << log; left > 0;) {
      if (symbols == most_symbols) return NOWHERE;
      const i32 count = read_count(reader, left);
      counts_[symbols++] = count;
      left -= count < 0 ? 1 : count;
      for (u32 zeros = 3; count == 0 && zeros == 3; reader.skip(2)) {
        zeros = reader.peek() % 4;
        if (symbols + zeros > most_symbols) return NOWHERE;
        for (u32 i = 0; i < zeros; ++i) counts_[symbols++] = 0;
      }
    }
    log_ = log;
    symbols_ = symbols;
    return reader.end();
  }

  // Fills 2^log entries and spoils the counts. `code_of(symbol)` gives a code whose baseline is a multiple of
  // 2^extra_bits. A whole warp must call this, after a barrier that follows the last write. It ends with one.
  template <class CodeOf>
  PLINTH_DEVICE void build(FseEntry* table, CodeOf code_of) {
    const u32 log = log_;
    spread(table);
    __syncwarp();
    // A symbol's states are numbered in order, from its count on. A number's leading bits are the next state's prefix.
    for (u32 first = 0; first < 1u << log; first += WARP_SIZE) {
      const u32 state = first + lane_id();
      const bool is_state = state < 1u << log;
      const u32 symbol = is_state ? table[state].word : SYMBOLS - 1;
      const u32 alike = __match_any_sync(ALL_LANES, symbol);
      const u32 number = counts_[symbol] + __popc(alike & lanes_below());
      __syncwarp();
      if (alike <= lanes_up_to()) counts_[symbol] = number + 1;
      if (is_state) {
        const u32 high = highest_bit(number);
        table[state] = FseEntry::of(number - (1u << high), log - high, code_of(symbol));
      }
      __syncwarp();
    }
  }

 private:
  // Two for each lane.
  static constexpr u32 SYMBOLS = 2 * WARP_SIZE;

  // Of the left + 2 possible values, the smallest take one bit less than the others.
  static PLINTH_DEVICE i32 read_count(DescriptionReader& reader, u32 left) {
    const u32 width = highest_bit(left + 1), short_values = (2u << width) - (left + 2);
    const u32 bits = reader.peek(), low = bits & low_bits(width);
    const bool is_long = low >= short_values;
    reader.skip(width + is_long);
    return static_cast<i32>(is_long && (bits >> width & 1) ? low + (1u << width) - short_values : low) - 1;
  }

  // Writes each state's symbol in place of its entry, and makes the counts of -1 into 1.
  PLINTH_DEVICE void spread(FseEntry* table) {
    const u32 log = log_, states = 1u << log, own = 2 * lane_id();
    const i32 even = own < symbols_ ? counts_[own] : 0, odd = own + 1 < symbols_ ? counts_[own + 1] : 0;
    counts_[own] = even < 0 ? 1 : even;
    counts_[own + 1] = odd < 0 ? 1 : odd;

    const u32 rare_end = inclusive_sum<u32>((even < 0) + (odd < 0));
    if (even < 0) table[states - rare_end + (odd < 0)].word = own;
    if (odd < 0) table[states - rare_end].word = own + 1;
    const u32 free_states = states - from_lane(rare_end, WARP_SIZE - 1);

    const u32 odd_end = inclusive_sum<u32>(greater(even, 0) + greater(odd, 0)), even_end = odd_end - greater(odd, 0);
    u32 dealt = 0;
#pragma unroll 4
    for (u32 first = 0; first < states; first += WARP_SIZE) {
      const u32 step = first + lane_id(), state = spread_state(step, log);
      const bool is_free = step < states && state < free_states;
      const u32 takers = ballot(is_free);
      const u32 symbol = symbol_of_turn(dealt + __popc(takers & lanes_below()), even_end, odd_end);
      if (is_free) table[state].word = symbol;
      dealt += __popc(takers);
    }
  }

  // The lanes each know where their two symbols' turns end.
  static PLINTH_DEVICE u32 symbol_of_turn(u32 turn, u32 even_end, u32 odd_end) {
    const u32 lane = owner_of(turn, odd_end);
    return 2 * lane + (from_lane(even_end, lane) <= turn);
  }

  i16 counts_[SYMBOLS];
  u16 log_, symbols_;
};

}  // namespace plinth::zstd
