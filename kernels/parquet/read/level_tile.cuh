// One warp's view of 1,024 entries of a nested leaf. Each lane has 32 of them, and gives a bit for each.
//
// A column under d lists has *depth* d. An entry starts a new row of such a column, a *slot*, if it repeats no list
// deeper than d, and is defined as far as the elements of the dth list:
//
//   rows                [[1, 2], null]    null    [[], [3]]
//   repetition            0  2   1        0         0   1
//   definition            4  4   2        0         3   4
//   slots at depth 0      x               x         x
//                  1      x      x                  x   x
//                  2      x  x                          x
#pragma once

#include "common/bitmap.cuh"
#include "common/warp.cuh"
#include "parquet/read/abi.h"

namespace plinth {

// One lane's 32 levels of one kind, a byte each.
class LaneLevels {
 public:
  // They are group number `group` of `flat`, which has `width` words for each.
  PLINTH_DEVICE LaneLevels(Output<u32> flat, u64 group, u32 width) {
    if (width == 0) return;
    const Output<u32> words = flat.slice(group * width, width);
    const u32 in_halves = low_bits(width) * 0x10001;
#pragma unroll
    for (u32 i = 0; i < 8; ++i) {
      const u32 four = get_bits(words, 4 * i * width, 4 * width);
      const u32 pairs = (four & low_bits(2 * width)) | four >> 2 * width << 16;
      bytes_[i] = (pairs & in_halves) | (pairs >> width & in_halves) << 8;
    }
  }

  // Levels have at most seven bits, so the sums carry into no other byte.
  PLINTH_DEVICE u32 at_least(u32 level) const {
    u32 bits = 0;
#pragma unroll
    for (u32 i = 0; i < 8; ++i) {
      const u32 signs = (bytes_[i] + (128 - level) * 0x01010101) & 0x80808080;
      bits |= signs * 0x00204081 >> 28 << 4 * i;
    }
    return bits;
  }

 private:
  u32 bytes_[8] = {};
};

// A *measure* counts one kind of entry: the slots of each depth in turn, then the values. A chunk has a row of counts
// for each, with a place for each tile and one for the total.
PLINTH_DEVICE u32 measures_of(const NestedChunk& chunk) { return chunk.depth + 2; }

PLINTH_DEVICE Output<u64> counts_of(const NestedChunk& chunk, u32 measure) {
  return chunk.counts.slice(measure * (chunk.tiles + 1), chunk.tiles + 1);
}

// Where the numbers of one of a chunk's cuts start, in `cuts` and in `first_rows`.
PLINTH_DEVICE u64 place_of_cut(const NestedChunk& chunk, u64 cut) {
  return chunk.first_cut + cut * (measures_of(chunk) + 1);
}

class LevelTileReader {
 public:
  PLINTH_DEVICE LevelTileReader(const LevelArgs& args, u64 index)
      : tile(args.tiles[index]),
        chunk(args.chunks[tile.chunk]),
        number(index - chunk.first_tile),
        inside_(low_bits(tile.entries - lesser(tile.entries, 32 * lane_id()))),
        repetitions_(chunk.repetitions, number * WARP_SIZE + lane_id(), chunk.repetition_width),
        definitions_(chunk.definitions, number * WARP_SIZE + lane_id(), chunk.definition_width) {}

  // The entries whose level is at least `level`.
  PLINTH_DEVICE u32 repeated(u32 level) const { return repetitions_.at_least(level) & inside_; }
  PLINTH_DEVICE u32 defined(u32 level) const { return definitions_.at_least(level) & inside_; }

  PLINTH_DEVICE u32 row_starts() const { return inside_ & ~repeated(1); }

  // Calls `take(measure, entries)` for each measure.
  template <class Take>
  PLINTH_DEVICE void for_each_measure(Take take) const {
    u32 depth = 0;
    take(0, row_starts());
    for (u32 node = 0; node < chunk.path.size; ++node) {
      const u32 level = chunk.path[node].element_level;
      if (level == 0) continue;
      ++depth;
      take(depth, defined(level) & ~repeated(depth + 1));
    }
    take(depth + 1, defined(chunk.highest_definition));
  }

  const LevelTile tile;
  const NestedChunk& chunk;
  // Among the chunk's tiles.
  const u64 number;

 private:
  const u32 inside_;
  const LaneLevels repetitions_, definitions_;
};

}  // namespace plinth
