// A tree of partial results over a column, by which a warp folds any range of rows in a few steps.
//
//   level 2   [                       ]                    a node for each FAN nodes below
//   level 1   [     ][     ][     ][     ][     ]          a node for each FAN rows
//   level 0   ||||||||||||||||||||||||||||||||||||||       the rows
//
// Only whole groups have a node. A range takes its ragged ends from one level, and the rest from those above. Which
// states are merged, and in what order, depends on the range alone.
#pragma once

#include "compute/reduce/folds.cuh"

namespace plinth::fold {

// All 32 lanes must call each method together, with the same arguments.
template <class Fold>
struct Tree {
  using State = Counted<Fold>;
  static_assert(sizeof(State) <= sizeof(FoldNode));

  const Fold& fold;
  // Level 1 and those above it, one after another.
  Output<FoldNode> nodes;

  // Makes a node from the level below, which an earlier launch has made.
  PLINTH_DEVICE void build(u32 level, u64 index) const {
    const State state = merge_lanes(fold, share_of(level - 1, index * FOLD_FAN, FOLD_FAN, 0, 0));
    if (lane_id() == 0) level_of(level)[index] = state;
  }

  // The state of the rows from `begin` to `end`. Every node that lies within them must have been made.
  PLINTH_DEVICE State of_rows(u64 begin, u64 end) const {
    State own = {};
#pragma unroll 1
    for (u32 level = 0; begin < end; ++level) {
      const u64 head = lesser(-begin % FOLD_FAN, end - begin), tail = lesser(end % FOLD_FAN, end - begin - head);
      own = merge(fold, own, share_of(level, begin, head, end - tail, tail));
      begin = (begin + head) / FOLD_FAN;
      end = (end - tail) / FOLD_FAN;
    }
    return merge_lanes(fold, own);
  }

 private:
  PLINTH_DEVICE Output<State> level_of(u32 level) const {
    u64 first = 0, count = fold.values.column.rows / FOLD_FAN;
    for (; level > 1; --level, count /= FOLD_FAN) first += count;
    return nodes.slice(first, count).template as<State>();
  }

  // This lane's share of two runs of one level's items.
  PLINTH_DEVICE State share_of(u32 level, u64 head_start, u32 head, u64 tail_start, u32 tail) const {
    const auto index_of = [&](u32 item) { return item < head ? head_start + item : tail_start + (item - head); };
    const Output<State> items = level_of(level);
    if (level == 0) {
      for (u32 item = 4 * lane_id(); item < head + tail; item += 4 * WARP_SIZE) fold.values.prefetch(index_of(item));
    }
    State own = {};
#pragma unroll 1
    for (u32 item = lane_id(); item < head + tail; item += WARP_SIZE) {
      own = merge(fold, own, level == 0 ? of_row(fold, index_of(item)) : items[index_of(item)]);
    }
    return own;
  }
};

}  // namespace plinth::fold
