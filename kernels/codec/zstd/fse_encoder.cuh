// Fits, describes and builds the FSE tables of an encoder (RFC 8878, section 4.1), with one warp.
//
//   description := log - 5 (4 bits)  share*          up to the last symbol that has states
//   share       := states + 1                        in as few bits as the states still to deal allow
//                  (0b11* more (2 bits))?            after a 0: three more zeros for each 0b11, then `more`
#pragma once

#include "codec/entropy/bit_writer.cuh"
#include "codec/zstd/format.cuh"

namespace plinth::zstd {

// A number for each of up to 64 symbols, of which each lane has two.
struct PerSymbol {
  i32 of[2];

  static PLINTH_DEVICE u32 symbol(u32 half) { return 2 * lane_id() + half; }

  template <class T>
  static PLINTH_DEVICE PerSymbol load(const T* values, u32 symbols) {
    const auto at = [&](u32 half) { return symbol(half) < symbols ? static_cast<i32>(values[symbol(half)]) : 0; };
    return {{at(0), at(1)}};
  }

  template <class Change>
  PLINTH_DEVICE PerSymbol map(Change change) const {
    return {{change(of[0]), change(of[1])}};
  }

  PLINTH_DEVICE u32 sum() const { return warp_sum(static_cast<u32>(of[0] + of[1])); }

  // For each symbol, the sum over those before it.
  PLINTH_DEVICE PerSymbol before() const {
    const i32 end = inclusive_sum(of[0] + of[1]);
    return {{end - of[1] - of[0], end - of[1]}};
  }

  // A bit for each symbol whose number is not zero.
  PLINTH_DEVICE u64 present() const { return warp_sum((u64{of[1] != 0} << 1 | u64{of[0] != 0}) << symbol(0)); }
};

// How the 2^log states of a table are shared out. All lanes must call each function together.
struct Distribution {
  PerSymbol shares;
  u32 log;

  static PLINTH_DEVICE Distribution predefined(u32 field) {
    return {PerSymbol::load(PREDEFINED_COUNTS[field], MOST_CODES), predefined_log(field)};
  }

  // Shares in proportion to `counts`, which sum to at most 2^15. At least two symbols must occur.
  static PLINTH_DEVICE Distribution fit(PerSymbol counts, u32 most_log) {
    // More states than a quarter of the symbols coded cost more to describe than they save.
    const u32 total = counts.sum(), least_log = greater(highest_bit(__popcll(counts.present())) + 2, LEAST_FSE_LOG);
    const u32 log = lesser(greater(highest_bit(total / 4 + 1), least_log), most_log);
    Distribution result = {counts.map([&](u32 count) -> i32 {
                             return count == 0 ? 0 : greater(((count << log) + total / 2) / total, 1u);
                           }),
                           log};
    for (i32 spare = (1 << log) - static_cast<i32>(result.shares.sum()); spare != 0;) {
      const i32 change = spare > 0 ? 1 : -1;
      result.adjust(counts, change);
      spare -= change;
    }
    return result;
  }

  // About how many bits these symbols take.
  PLINTH_DEVICE u32 cost(PerSymbol counts) const {
    u32 sum = 0;
#pragma unroll
    for (u32 half = 0; half < 2; ++half) {
      sum += counts.of[half] * (256 * log - log2_in_256ths(greater(shares.of[half], 1)));
    }
    return warp_sum(sum) / 256;
  }

  // No share may be -1.
  PLINTH_DEVICE void describe(BitWriter& writer) const {
    const PerSymbol dealt = shares.before();
    const u64 present = shares.present();
    const auto of_half = [&](u32 half) -> Bits {
      const u32 symbol = PerSymbol::symbol(half);
      const u64 from_here = present >> symbol;
      const bool follows_zero = symbol > 0 && (present >> (symbol - 1)) % 2 == 0;
      if (from_here == 0 || (shares.of[half] == 0 && follows_zero)) return {};
      const Bits share = bounded_number(shares.of[half] + 1, (1 << log) + 1 - dealt.of[half]);
      if (shares.of[half] != 0) return share;
      const u32 more = __ffsll(from_here) - 2, triples = 2 * (more / 3);
      return share.then({(u64{1} << triples) - 1, triples}).then({more % 3, 2});
    };
    writer.put_once({log - LEAST_FSE_LOG, 4});
    writer.put(of_half(0).then(of_half(1)));
  }

 private:
  // Adds a state where it saves the most bits, or takes one away where that costs the fewest.
  PLINTH_DEVICE void adjust(PerSymbol counts, i32 change) {
    const auto bid = [&](u32 half) -> u32 {
      if (shares.of[half] == 0 || shares.of[half] + change == 0) return 0;
      const u32 worth = (counts.of[half] << 9) / (2 * shares.of[half] + change);
      return (change > 0 ? worth + 1 : (1 << 25) - worth) << 6 | PerSymbol::symbol(half);
    };
    const u32 winner = warp_max(greater(bid(0), bid(1))) % 64;
#pragma unroll
    for (u32 half = 0; half < 2; ++half) shares.of[half] += PerSymbol::symbol(half) == winner ? change : 0;
  }

  // A parabola between powers of two.
  static PLINTH_DEVICE u32 log2_in_256ths(u32 value) {
    const u32 whole = highest_bit(value), fraction = (value << 8 >> whole) - 256;
    return 256 * whole + fraction + (fraction * (256 - fraction) * 89 >> 16);
  }

  // A number up to `most`. The bit patterns that no number needs let the smallest do with one bit fewer.
  static PLINTH_DEVICE Bits bounded_number(u32 value, u32 most) {
    const u32 short_bits = highest_bit(most), short_values = (2u << short_bits) - 1 - most;
    if (value < short_values) return {value, short_bits};
    return {value >> short_bits == 0 ? value : value + short_values, short_bits + 1};
  }
};

// How to encode one symbol. An encoder's state is a decoder's plus the size of the table. It sheds low bits until it is
// less than twice the symbol's share, and what is left picks one of the symbol's states.
class Move {
 public:
  Move() = default;

  // The symbol's states lie from `first` on in the table's list.
  PLINTH_DEVICE Move(u32 share, u32 first, u32 log) {
    const u32 most_bits = log - highest_bit(share);
    addend_ = ((first - share) << BASE_SHIFT) + (most_bits << COUNT_SHIFT) - (share << most_bits);
  }

  PLINTH_DEVICE Bits shed_by(u32 state) const {
    const u32 count = (state + addend_) >> COUNT_SHIFT & 31;
    return {state & low_bits(count), count};
  }

  // Where the next state lies in the table's list.
  PLINTH_DEVICE u32 place_after(u32 state) const {
    const i32 sum = state + addend_;
    return __funnelshift_r(state, 0, sum >> COUNT_SHIFT) + (sum >> BASE_SHIFT);
  }

  // The least of the states that shed the most bits.
  PLINTH_DEVICE u32 costliest_state() const { return -addend_ & low_bits(COUNT_SHIFT); }

 private:
  static constexpr u32 COUNT_SHIFT = 16, BASE_SHIFT = 21;

  // Added to a state, this leaves two fields: how many bits to shed, and what to add to the rest. The smaller states
  // borrow one from the first.
  u32 addend_;
};

// Lives in shared memory.
template <u32 MOST_LOG>
class FseEncoder {
 public:
  // All lanes must call this together.
  PLINTH_DEVICE void build(const Distribution& distribution) {
    const u32 log = distribution.log;
    const PerSymbol states = distribution.shares.map([](i32 share) { return share < 0 ? 1 : share; });
    const PerSymbol first = states.before();
    for_own_symbols([&](u32 half, u32 symbol) { next_place_[symbol] = first.of[half]; });
    __syncwarp();
    list_states(distribution, first);
    for_own_symbols(
        [&](u32 half, u32 symbol) { moves_[symbol] = Move(greater(states.of[half], 1), first.of[half], log); });
    if (lane_id() == 0) log_ = log;
    __syncwarp();
  }

  PLINTH_DEVICE Move move(u32 symbol) const { return moves_[symbol]; }
  PLINTH_DEVICE u32 after(u32 state, Move move) const { return states_[move.place_after(state)]; }
  PLINTH_DEVICE u32 any_state() const { return 1u << log_; }
  // A state as a decoder reads it to begin with.
  PLINTH_DEVICE Bits whole(u32 state) const { return {state - any_state(), log_}; }

 private:
  // Lanes with no state to list count their turns here.
  static constexpr u32 NO_SYMBOL = MOST_CODES;

  template <class Visit>
  PLINTH_DEVICE void for_own_symbols(Visit visit) {
#pragma unroll
    for (u32 half = 0; half < 2; ++half) {
      if (PerSymbol::symbol(half) <= NO_SYMBOL) visit(half, PerSymbol::symbol(half));
    }
  }

  // Lists each symbol's states in order. A state finds its symbol from the step at which the dealing walk reaches it.
  PLINTH_DEVICE void list_states(const Distribution& distribution, PerSymbol first) {
    const u32 size = 1u << distribution.log;
    const PerSymbol is_rare = distribution.shares.map([](i32 share) -> i32 { return share < 0; });
    const PerSymbol rare_before = is_rare.before();
    for_own_symbols([&](u32 half, u32) {
      if (is_rare.of[half]) states_[first.of[half]] = 2 * size - 1 - rare_before.of[half];
    });

    const PerSymbol dealt = distribution.shares.map([](i32 share) { return greater(share, 0); });
    const u32 split = dealt.before().of[1], end = split + dealt.of[1];
    const u32 common = size - is_rare.sum(), inverse = inverse_of(spread_state(1, distribution.log));
    for (u32 state = lane_id(); state - lane_id() < common; state += WARP_SIZE) {
      const u32 step = state * inverse & (size - 1);
      u32 turn = step;
      for (u32 rare = common; rare < size; ++rare) turn -= (rare * inverse & (size - 1)) < step;
      const u32 owner = owner_of(turn, end), of_pair = 2 * owner + (turn >= from_lane(split, owner));
      const u32 symbol = state < common ? of_pair : NO_SYMBOL, place = take_turn(symbol, next_place_[symbol]);
      if (state < common) states_[place] = size + state;
    }
  }

  // Modulo 2^12. An odd number is its own inverse in the lowest three bits, and each of Newton's steps doubles them.
  static PLINTH_DEVICE u32 inverse_of(u32 odd) {
    const u32 in_six_bits = odd * (2 - odd * odd);
    return in_six_bits * (2 - odd * in_six_bits);
  }

  union {
    u32 next_place_[NO_SYMBOL + 1];
    Move moves_[NO_SYMBOL + 1];
  };
  u16 states_[1 << MOST_LOG];
  u32 log_;
};

}  // namespace plinth::zstd
