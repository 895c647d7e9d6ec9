// Reads which Huffman codes a Deflate block uses (RFC 1951, sections 3.2.6 and 3.2.7). Sizes are in bits.
//
//   dynamic  := literals and lengths - 257 (5)  distances - 1 (5)  n - 4 (4)  length (3) * n  run*
//   run      := code of 0 to 15       one length
//             | code of 16  r (2)     the previous length, r + 3 times
//             | code of 17  r (3)     r + 3 zeros
//             | code of 18  r (7)     r + 11 zeros
//
// The n lengths make the code of the runs. The runs give the lengths of both the block's codes, as one list.
#pragma once

#include "codec/deflate/inflate_codes.cuh"
#include "common/stage.cuh"

namespace plinth::inflate {

// Lives in shared memory. One warp must call its functions.
class HeaderReader {
 public:
  PLINTH_DEVICE void build_fixed(BlockCodes& codes) {
    for (u32 symbol = lane_id(); symbol < MOST_LENGTHS; symbol += WARP_SIZE) {
      lengths_[symbol] =
          symbol < FIXED_LITERAL_LENGTH_SYMBOLS ? fixed_literal_length_bits(symbol) : FIXED_DISTANCE_BITS;
    }
    build(codes, FIXED_LITERAL_LENGTH_SYMBOLS, FIXED_DISTANCE_SYMBOLS);
  }

  // Reads the header that starts at the input's `start`th bit, and gives its size in bits, or 0 if it is wrong. It may
  // end past the input.
  PLINTH_DEVICE u32 build_dynamic(BlockCodes& codes, const Cursor& input, u64 start) {
    window_.fill<WARP_SIZE>(input, start / 8, lane_id());
    __syncwarp();
    const u32 first = start % 8, counts = window_.bits32(first);
    const u32 literals_and_lengths = counts % 32 + 257, distances = (counts >> 5) % 32 + 1;
    const u32 run_symbols = (counts >> 10) % 16 + 4;
    if (literals_and_lengths > LITERAL_LENGTH_SYMBOLS || distances > DISTANCE_SYMBOLS) return 0;
    if (!build_run_table(first + COUNT_BITS, run_symbols)) return 0;

    const u32 end = read_runs(first + COUNT_BITS + 3 * run_symbols, literals_and_lengths + distances);
    const bool is_sound = end != 0 && build(codes, literals_and_lengths, distances);
    return is_sound ? end - first : 0;
  }

 private:
  static constexpr u32 MOST_LENGTHS = FIXED_LITERAL_LENGTH_SYMBOLS + FIXED_DISTANCE_SYMBOLS;
  static constexpr u32 COUNT_BITS = 14, RUN_TABLE_SIZE = 1 << LONGEST_CODE_LENGTH_CODE;
  // No run takes more than 7 bits for each length that it gives.
  static constexpr u32 WINDOW = 304;
  static_assert(8 * WINDOW >= 7 + COUNT_BITS + 3 * CODE_LENGTH_SYMBOLS + 7 * MOST_LENGTHS + WARP_SIZE);

  // The run that would start at some bit.
  struct Run {
    u32 symbol, count, size;
  };

  PLINTH_DEVICE bool build(BlockCodes& codes, u32 literals_and_lengths, u32 distances) const {
    __syncwarp();
    return lengths_[END_OF_BLOCK] != 0 &&
           codes.literals_and_lengths.build(lengths_, literals_and_lengths) != Coverage::Unsound &&
           codes.distances.build(lengths_ + literals_and_lengths, distances) != Coverage::Unsound;
  }

  PLINTH_DEVICE bool build_run_table(u32 bit, u32 count) {
    if (lane_id() < CODE_LENGTH_SYMBOLS) {
      lengths_[code_length_order(lane_id())] = lane_id() < count ? window_.bits32(bit + 3 * lane_id()) % 8 : 0;
    }
    __syncwarp();
    if (run_code_.build(lengths_, CODE_LENGTH_SYMBOLS) != Coverage::Complete) return false;
#pragma unroll
    for (u32 index = 0; index < RUN_TABLE_SIZE; index += WARP_SIZE) {
      const Symbol symbol = run_code_.decode(index + lane_id());
      run_table_[index + lane_id()] = symbol.value << 3 | symbol.bits;
    }
    for (u32 index = lane_id(); index < MOST_LENGTHS; index += WARP_SIZE) lengths_[index] = 0;
    __syncwarp();
    return true;
  }

  PLINTH_DEVICE Run run_at(u32 bit) const {
    const u32 bits = window_.bits32(bit), entry = run_table_[bits % RUN_TABLE_SIZE];
    const u32 symbol = entry >> 3, code_bits = entry % 8;
    const Range range = repeat_range(symbol);
    return {symbol, range.base + (bits >> code_bits & low_bits(range.extra_bits)), code_bits + range.extra_bits};
  }

  // Each lane has the size of the run that would start at its bit. Gives the lanes on the chain from lane 0.
  static PLINTH_DEVICE u32 follow_chain(u32 size) {
    u32 visited = 1u << lane_id(), next = lane_id() + size < WARP_SIZE ? lane_id() + size : lane_id();
#pragma unroll
    for (u32 steps = 1; steps < WARP_SIZE; steps *= 2) {
      visited |= from_lane(visited, next);
      next = from_lane(next, next);
    }
    return from_lane(visited, 0);
  }

  // Reads `total` lengths, 32 bits of runs at a time. Gives the bit that follows them, or 0 if they are wrong.
  PLINTH_DEVICE u32 read_runs(u32 bit, u32 total) {
    constexpr u32 NO_LENGTH = LONGEST_CODE + 1;
    u32 done = 0, previous = NO_LENGTH;
    bool is_wrong = false;
    while (done < total) {
      const Run run = run_at(bit + lane_id());
      const bool is_on_chain = follow_chain(run.size) >> lane_id() & 1;
      const u32 end = done + inclusive_sum(is_on_chain ? run.count : 0), start = end - run.count;
      const bool is_run = is_on_chain && start < total;

      const u32 sources = ballot(is_run && run.symbol != REPEAT_PREVIOUS) & lanes_up_to();
      const u32 stated = from_lane(run.symbol <= LONGEST_CODE ? run.symbol : 0, highest_bit(sources));
      const u32 length = sources != 0 ? stated : previous;
      is_wrong |= is_run && (length == NO_LENGTH || end > total);
      if (is_run && length != 0 && !is_wrong) {
        for (u32 index = start; index < end; ++index) lengths_[index] = length;
      }

      const u32 last = highest_bit(ballot(is_run));
      previous = from_lane(length, last);
      done = from_lane(end, last);
      bit += last + from_lane(run.size, last);
    }
    return any_lane(is_wrong) ? 0 : bit;
  }

  Stage<WINDOW> window_;
  CanonicalCode<CODE_LENGTH_SYMBOLS> run_code_;
  // For any 7 bits: 8 times the symbol that they start with, plus the length of its code.
  u8 run_table_[RUN_TABLE_SIZE];
  u8 lengths_[MOST_LENGTHS];
};

}  // namespace plinth::inflate
