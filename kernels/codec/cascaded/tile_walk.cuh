// Walks the plain values of a tile with one warp, 32 at a time, and finds their runs and differences.
#pragma once

#include "codec/cascaded/section.cuh"
#include "common/warp.cuh"

namespace plinth::cascaded {

// One value of a tile, as each layer sees it.
template <class T>
struct Item {
  u32 index;
  T value;
  // From the value before, modulo the type's range. It is 0 for the first, and for all in a run but its first.
  T difference;
  // The run that the value is in, and, if the value starts it, the length of the run before.
  u32 run, length_before;
};

// The plain values of one tile.
template <class T>
struct PlainTile {
  Cursor input;
  u32 start, size;

  PLINTH_DEVICE PlainTile(const Cursor& chunk, u32 tile)
      : input(chunk),
        start(ChunkShape{chunk.size(), sizeof(T)}.plain_at(tile)),
        size(ChunkShape{chunk.size(), sizeof(T)}.plain_bytes(tile)) {
    prefetch_tile(input, start, size);
  }

  PLINTH_DEVICE u32 values() const { return size / sizeof(T); }
  PLINTH_DEVICE T value(u32 index) const { return load_value<T>(input, start + index * sizeof(T)); }

  // Calls `visit` once for each value, in one of the lanes, and counts the runs. All 32 lanes must call this together.
  template <class Visit>
  PLINTH_DEVICE u32 walk(Visit visit) const {
    // The run that was open when the step began, and its first value.
    u32 open_run = 0, open_run_start = 0;
    T earlier = value(0);
    for (u32 step = 0; step < values(); step += WARP_SIZE) {
      const u32 index = step + lane_id();
      const T own = value(lesser(index, values() - 1));
      const T difference = own - from_lane(lane_id() == WARP_SIZE - 1 ? earlier : own, lane_id() - 1);
      const u32 starts = ballot(difference != 0);
      const auto last_start = [&](u32 among) { return among != 0 ? step + highest_bit(among) : open_run_start; };
      const u32 run = open_run + __popc(starts & lanes_up_to());
      if (index < values()) visit(Item<T>{index, own, difference, run, index - last_start(starts & lanes_below())});
      open_run += __popc(starts);
      open_run_start = last_start(starts);
      earlier = own;
    }
    return open_run + 1;
  }
};

}  // namespace plinth::cascaded
