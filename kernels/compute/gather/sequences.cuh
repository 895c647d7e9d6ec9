// Taking strings and lists. A warp starts at each tile of picks, and one more at each slice of the output, and each
// stops where the next starts. So no warp has more than a tile to measure or a slice to write, whatever the lengths.
//
//   output   |tile 0  |tile 1                          |tile 2|tile 3   |
//            |slice 0      |slice 1      |slice 2      |slice 3      |slice 4
#pragma once

#include "common/search.cuh"
#include "common/warp.cuh"
#include "compute/gather/rows.cuh"

namespace plinth {

constexpr u32 SEQUENCES_PER_LANE = SEQUENCE_TILE_ROWS / WARP_SIZE;

// The tile that a warp starts at, if it is one of those that do.
PLINTH_DEVICE u64 tile_of(const SequenceArgs& args, u64 job) {
  return args.schedule.empty() ? job : args.schedule[job];
}

// A lane's share of a tile: every 32nd picked row's bytes or elements, clamped. A null has none.
template <class Index>
struct PickedExtents {
  Index start[SEQUENCES_PER_LANE], size[SEQUENCES_PER_LANE];

  PLINTH_DEVICE PickedExtents(const SequenceArgs& args, u64 tile) {
    u64 rows[SEQUENCES_PER_LANE];
#pragma unroll
    for (u32 i = 0; i < SEQUENCES_PER_LANE; ++i) {
      rows[i] = pick_at(args.picks, tile * SEQUENCE_TILE_ROWS + i * WARP_SIZE + lane_id());
    }
#pragma unroll
    for (u32 i = 0; i < SEQUENCES_PER_LANE; ++i) {
      const bool is_row = rows[i] < args.column.rows;
      const u64 stored = args.column.first_row + rows[i];
      const u64 end = is_row ? lesser(position_at(args.column.offsets, stored + 1), args.limit) : 0;
      start[i] = is_row ? lesser(position_at(args.column.offsets, stored), end) : 0;
      size[i] = bit_of(validity_of(args.column), rows[i]) ? end - start[i] : 0;
    }
  }
};

// Lives in shared memory, one for each warp.
template <class Index>
struct SequenceTile {
  // Where each row comes from, and where it goes, counted from the tile's own start.
  Index source[SEQUENCE_TILE_ROWS], start[SEQUENCE_TILE_ROWS + 1];

  PLINTH_DEVICE void locate(const SequenceArgs& args, u64 tile) {
    const PickedExtents<Index> extents(args, tile);
    Index before = 0;
    if (lane_id() == 0) start[0] = 0;
#pragma unroll
    for (u32 i = 0; i < SEQUENCES_PER_LANE; ++i) {
      const Index through = before + inclusive_sum(extents.size[i]);
      source[i * WARP_SIZE + lane_id()] = extents.start[i];
      start[i * WARP_SIZE + lane_id() + 1] = through;
      before = from_lane(through, WARP_SIZE - 1);
    }
    __syncwarp();
  }
};

// A warp's share of the output: from `begin` to `end` of a tile of `count` rows that starts at `base`.
struct SequenceShare {
  u64 base, begin, end;
  u32 count;
};

// Finds the warp's share, locates its tile's rows, and writes their offsets if it starts the tile. A warp with no share
// gets an empty one.
template <class Index>
PLINTH_DEVICE SequenceShare start_share(const SequenceArgs& args, SequenceTile<Index>& rows) {
  const u64 tiles = args.tiles.size - 1, job = warp_in_grid();
  const bool starts_tile = job < tiles;
  const u64 first = starts_tile ? args.tiles[tile_of(args, job)] : (job - tiles) * SEQUENCE_SLICE;
  if (!starts_tile && first >= args.tiles[tiles]) return {};
  const u64 tile = starts_tile ? tile_of(args, job) : last_at_most(tiles, first, [&](u64 i) { return args.tiles[i]; });
  const u64 base = args.tiles[tile], first_pick = tile * SEQUENCE_TILE_ROWS;
  const u32 count = lesser<u64>(SEQUENCE_TILE_ROWS, count_of(args.picks) - first_pick);

  rows.locate(args, tile);
  const u32 offsets = starts_tile ? count + (tile + 1 == tiles) : 0;
  for (u32 row = lane_id(); row < offsets; row += WARP_SIZE) {
    set_position(args.new_offsets, first_pick + row, base + rows.start[row]);
  }
  const u64 next_slice = ceil_div(first + !starts_tile, SEQUENCE_SLICE) * SEQUENCE_SLICE;
  // The two measures of the tile agree, unless another thread of the caller's rewrote the offsets between them.
  const u64 size = lesser<u64>(rows.start[count], args.tiles[tile + 1] - base);
  return {base, first - base, lesser(size, next_slice - base), count};
}

}  // namespace plinth
