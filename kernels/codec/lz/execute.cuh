// The half of LZ decompression that all formats share: turning literals and matches into bytes.
//
// A match may copy bytes that the match before it has only just made, so copying in order would leave a block idle.
// Instead the block takes a tile of output at a time, and gives every byte a cell:
//
//   output   a b c a b c a b c d        literal "abc", match of 6 at distance 3, literal "d"
//   cells    a b c 0 1 2 3 4 5 d        a byte's value, or the position in the tile that it copies
//            a b c a b c 0 1 2 d        each round, a position is replaced by what its cell holds
//            a b c a b c a b c d
//
// Literals, and matches from before the tile, are values from the start. Chains shorten geometrically, so even a run of
// one repeated byte takes a handful of rounds.
#pragma once

#include "codec/abi.h"
#include "common/copy.cuh"
#include "common/lookup.cuh"
#include "common/warp.cuh"

namespace plinth {

// A byte's source is a position in the output, or a position in the literals plus this.
constexpr u32 FIRST_LITERAL = 0x80000000;

// Consecutive pieces of output, none empty, each a literal or a match. A parser fills this, and vouches that literals
// lie inside the input, matches start inside the output, and the last piece ends inside it.
template <u32 CAPACITY>
struct LzPieces {
  static constexpr bool HAS_LITERALS_IN_PLACE = false;

  // Positions in the output. One more than there are pieces: the last is where they end.
  u32 start[CAPACITY + 1];
  // What to add to a byte's position to find its source.
  u32 shift[CAPACITY];

  PLINTH_DEVICE void set(u32 index, u32 position, u32 source) {
    start[index] = position;
    shift[index] = source - position;
  }

  PLINTH_DEVICE void set_literal(u32 index, u32 position, u32 source) { set(index, position, source + FIRST_LITERAL); }
  PLINTH_DEVICE void set_match(u32 index, u32 position, u32 distance) { set(index, position, position - distance); }

  static PLINTH_DEVICE i32 source_of(u32 position, u32 shift) { return position + shift; }
};

// Lives in shared memory.
template <u32 THREADS>
class LzExecutor {
 public:
  // Writes the output of `count` pieces. The whole block must call this, after a barrier that follows the last write to
  // `pieces` and the last other use of this memory. It ends with a barrier.
  template <class Pieces>
  PLINTH_DEVICE void run(const Pieces& pieces, u32 count, Bytes literals, Output<u8> output) {
    run_part(pieces, 0, count, pieces.start[0], pieces.start[count], literals, output);
  }

  // The same for the bytes from `position`, which is in piece `piece`, up to `end`.
  template <class Pieces>
  PLINTH_DEVICE void run_part(const Pieces& pieces, u32 piece, u32 count, u32 position, u32 end, Bytes literals,
                              Output<u8> output) {
    // A shuffle tells the compiler that this is the same in all lanes, and so that branches on it keep them together.
    const u32 first_word = from_lane(warp_in_block(), 0) * STEPS;
    clear_starts();
    __syncthreads();
    while (position < end) {
      const u32 left = lesser(pieces.start[piece + 1], end) - position;
      const i32 source = Pieces::source_of(position, pieces.shift[piece]);
      if (source < 0 && left >= LONG_LITERAL) {
        copy_bytes<THREADS>(Cursor(literals), source - FIRST_LITERAL, output.slice(position, left), threadIdx.x);
        position += left;
      } else {
        const u32 size = lesser(TILE, end - position);
        piece = write_tile(pieces, piece, count, {position, size, first_word, literals, output});
        position += size;
      }
      if (position == pieces.start[piece + 1]) ++piece;
    }
    __syncthreads();
  }

 private:
  // Each warp owns STEPS * 32 consecutive bytes of a tile, and each lane one byte of every 32.
  static constexpr u32 STEPS = 16;
  static constexpr u32 TILE = THREADS * STEPS;
  static constexpr u32 HOPS_PER_ROUND = 3;
  // So many pieces apart, lanes read different banks and seldom mark the same word.
  static constexpr u32 MARKS_PER_THREAD = 5;
  // A literal of this length is faster copied whole.
  static constexpr u32 LONG_LITERAL = 1024;
  // A cell below this is a byte's value. From it on, it is the offset of another in `cells_`.
  static constexpr u32 FIRST_LINK = 256, FIRST_CELL = FIRST_LINK / sizeof(u16);

  struct Tile {
    u32 position, size;
    // Where the caller's warp starts, in words of 32 bytes.
    u32 first_word;
    Bytes literals;
    Output<u8> output;

    PLINTH_DEVICE u32 byte_at(u32 step) const { return (first_word + step) * 32 + lane_id(); }
  };

  using Cells = u32[STEPS];

  PLINTH_DEVICE void clear_starts() {
    if (threadIdx.x < TILE / 32) starts_[threadIdx.x] = 0;
  }

  // Writes a tile that begins inside piece `first`, and gives the piece that it ends in.
  template <class Pieces>
  PLINTH_DEVICE u32 write_tile(const Pieces& pieces, u32 first, u32 count, const Tile& tile) {
    mark_starts(pieces, first + 1, count, tile);
    __syncthreads();

    const u32 last = number_words(pieces, first, tile);
    const bool has_bytes = tile.first_word * 32 < tile.size, is_full = (tile.first_word + STEPS) * 32 <= tile.size;
    Cells cells = {};
    if (is_full) {
      fill_cells<true>(pieces, tile, cells);
    } else if (has_bytes) {
      fill_cells<false>(pieces, tile, cells);
    }
    if (has_bytes) publish(tile, cells);
    __syncthreads();

    clear_starts();
    resolve(tile, cells, has_bytes);
    if (is_full) {
      store<true>(tile, cells);
    } else if (has_bytes) {
      store<false>(tile, cells);
    }
    return last;
  }

  template <class Pieces>
  PLINTH_DEVICE void mark_starts(const Pieces& pieces, u32 first, u32 count, const Tile& tile) {
    bool is_inside = true;
    for (first += MARKS_PER_THREAD * threadIdx.x; first < count && is_inside; first += MARKS_PER_THREAD * THREADS) {
      u32 starts[MARKS_PER_THREAD];
      // The entry after the last piece is never inside a tile.
#pragma unroll
      for (u32 i = 0; i < MARKS_PER_THREAD; ++i) starts[i] = pieces.start[lesser(first + i, count)] - tile.position;
#pragma unroll
      for (const u32 start : starts) {
        is_inside = start < tile.size;
        if (is_inside) atomicOr(&starts_[start / 32], 1u << start % 32);
      }
    }
  }

  // Fills this warp's part of `shift_offsets_`, and gives the tile's last piece.
  template <class Pieces>
  PLINTH_DEVICE u32 number_words(const Pieces& pieces, u32 first, const Tile& tile) {
    constexpr u32 EACH = TILE / 32 / WARP_SIZE;
    static_assert(STEPS % EACH == 0);
    u32 starts = 0;
#pragma unroll
    for (u32 i = 0; i < EACH; ++i) starts += __popc(starts_[EACH * lane_id() + i]);
    const u32 before = warp_sum(EACH * lane_id() < tile.first_word ? starts : 0);
    const u32 own = __popc(starts_[tile.first_word + lane_id() % STEPS]), through = inclusive_sum(own);
    const u32 offset = (first + before + through - own) * sizeof(pieces.shift[0]);
    if (lane_id() < STEPS) shift_offsets_[tile.first_word + lane_id()] = offset;
    __syncwarp();
    return first + warp_sum(starts);
  }

  // No load depends on another, so they are all in flight at once.
  template <bool IS_FULL, class Pieces>
  PLINTH_DEVICE void fill_cells(const Pieces& pieces, const Tile& tile, Cells& cells) const {
#pragma unroll
    for (u32 step = 0; step < STEPS; ++step) {
      const u32 word = tile.first_word + step, later = __popc(starts_[word] & lanes_up_to());
      const auto shift = at_offset(pieces.shift, shift_offsets_[word] + later * sizeof(pieces.shift[0]));
      const u32 source = tile.position + tile.byte_at(step) + shift;
      const bool is_wanted = IS_FULL || tile.byte_at(step) < tile.size;
      const u32 link = is_wanted ? FIRST_LINK + sizeof(cells_[0]) * (source - tile.position) : 0;
      if constexpr (Pieces::HAS_LITERALS_IN_PLACE) {
        const bool is_known = shift == 0 || source < tile.position;
        cells[step] = is_wanted && is_known ? tile.output[source] : link;
      } else {
        const Bytes output = tile.output.read_only();
        cells[step] = byte_of_either(tile.literals, output, is_wanted ? source : INT32_MAX, tile.position, link);
      }
    }
  }

  PLINTH_DEVICE void publish(const Tile& tile, const Cells& cells) {
#pragma unroll
    for (u32 step = 0; step < STEPS; ++step) cells_[FIRST_CELL + tile.byte_at(step)] = cells[step];
  }

  static PLINTH_DEVICE bool has_links(const Cells& cells) {
    u32 all = 0;
#pragma unroll
    for (u32 step = 0; step < STEPS; ++step) all |= cells[step];
    return any_lane(all >= FIRST_LINK);
  }

  // Follows links until every cell is a value. Reads and writes of `cells_` are in separate phases.
  PLINTH_DEVICE void resolve(const Tile& tile, Cells& cells, bool has_bytes) {
    bool is_busy = has_bytes && has_links(cells);
    while (true) {
      const bool changes = is_busy;
      for (u32 hop = 0; hop < HOPS_PER_ROUND && is_busy; ++hop) {
#pragma unroll
        for (u32 step = 0; step < STEPS; ++step) {
          if (cells[step] >= FIRST_LINK) cells[step] = at_offset(cells_, cells[step]);
        }
        is_busy = has_links(cells);
      }
      if (!__syncthreads_or(is_busy)) return;
      if (changes) publish(tile, cells);
      __syncthreads();
    }
  }

  template <bool IS_FULL>
  static PLINTH_DEVICE void store(const Tile& tile, const Cells& cells) {
    const Output<u8> bytes = tile.output.slice(tile.position, tile.size);
#pragma unroll
    for (u32 step = 0; step < STEPS; ++step) {
      if (IS_FULL || tile.byte_at(step) < tile.size) bytes[u64{tile.byte_at(0)} + 32 * step] = cells[step];
    }
  }

  // A bit for each byte of the tile at which a piece starts, but for one that starts with the tile.
  alignas(16) u32 starts_[TILE / 32];
  // For each word of those, the offset of the shift of the piece that comes into it.
  alignas(16) u32 shift_offsets_[TILE / 32];
  u16 cells_[FIRST_CELL + TILE];
};

}  // namespace plinth
