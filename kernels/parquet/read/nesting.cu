// Turns the levels of nested leaves into the validity and offsets of every column on their paths.
//
// Each leaf under a list or a struct describes it in full. The first writes it, and the others compare, in a second
// launch. level_tile.cuh explains the terms.
//
// Work:    one warp a tile of levels.
// Reads:   the flattened levels, their counts, and the cuts around the wanted rows.
// Writes:  the wanted slots of the columns that the tile's leaf is first under, and those columns' nulls.
// Failure: sets faults[page]; other tiles still finish.
#include "common/atomic.cuh"
#include "common/bitmap.cuh"
#include "common/search.cuh"
#include "parquet/read/level_reader.cuh"
#include "parquet/read/level_tile.cuh"

namespace plinth {
namespace {

// One lane's wanted slots at one depth, and the row of the column that the first goes to.
struct Slots {
  u32 entries;
  u64 first_row;
};

// The wanted entries of a tile. They are those between cuts 0 and 1 of its chunk, between 2 and 3, and so on.
class Selection {
 public:
  PLINTH_DEVICE Selection(const LevelArgs& args, const LevelTileReader& levels) : args_(args), levels_(levels) {
    const u64 start = levels.number * TILE_ENTRIES, own = start + 32 * lane_id(), cuts = levels.chunk.cuts;
    const u64 passed = last_at_most(cuts + 1, start, [&](u64 i) { return i == 0 ? 0 : entry_at(i - 1); });
    first_cut_ = passed / 2 * 2;
    const auto before = [&](u64 cut) { return low_bits(lesser<u64>(entry_at(cut) - lesser(entry_at(cut), own), 32)); };
    for (u64 cut = first_cut_; cut < cuts && entry_at(cut) < start + TILE_ENTRIES; cut += 2) {
      entries |= before(cut + 1) & ~before(cut);
    }
  }

  // All 32 lanes must call this, and one must have a wanted entry.
  PLINTH_DEVICE Slots slots(u32 depth, u32 all_slots) const {
    const u64 place = place_of_cut(levels_.chunk, first_cut_) + depth;
    const u64 before_tile = counts_of(levels_.chunk, depth)[levels_.number];
    const u64 first_row = args_.first_rows[place] + before_tile - lesser(before_tile, args_.cuts[place]);
    const u32 wanted = all_slots & entries, count = __popc(wanted);
    return {wanted, first_row + inclusive_sum(count) - count};
  }

  u32 entries = 0;

 private:
  PLINTH_DEVICE u64 entry_at(u64 cut) const {
    return args_.cuts[place_of_cut(levels_.chunk, cut) + measures_of(levels_.chunk)];
  }

  const LevelArgs& args_;
  const LevelTileReader& levels_;
  // The start of the first range that ends after the tile starts.
  u64 first_cut_;
};

// A bit for each slot, in order, which is set unless it is among `nulls`.
PLINTH_DEVICE u32 validity_of(u32 slots, u32 nulls) {
  u32 bits = low_bits(__popc(slots));
  if (bits == slots) return bits & ~nulls;
  for (; nulls != 0; nulls &= nulls - 1) bits ^= 1u << __popc(slots & ((nulls & -nulls) - 1));
  return bits;
}

// These two write what the levels say of a column, or else give whether it is there already.
PLINTH_DEVICE bool put_validity(const ColumnTarget& column, const Slots& slots, u32 nulls, bool writes) {
  if (slots.entries == 0) return true;
  const u32 bits = validity_of(slots.entries, nulls);
  if (!writes) return get_bits(column.validity, slots.first_row, __popc(slots.entries)) == bits;
  set_bits(column.validity, slots.first_row, bits);
  return true;
}

template <class Offset>
PLINTH_DEVICE bool put_offsets(Output<Offset> offsets, u64 total, const Slots& lists, const Slots& elements,
                               bool writes) {
  u64 row = lists.first_row;
  for (u32 rest = lists.entries; rest != 0; rest &= rest - 1, ++row) {
    const Offset offset = elements.first_row + __popc(elements.entries & ((rest & -rest) - 1));
    if (!writes && offsets[row] != offset) return false;
    if (writes) offsets[row] = offset;
  }
  if (writes && lists.entries != 0 && row + 1 == offsets.size) offsets[row] = total;
  return true;
}

// The definition level of the entry before a tile's first. Only a chunk's first tile has none.
PLINTH_DEVICE u32 level_before(const LevelArgs& args, const LevelTileReader& levels) {
  if (levels.number == 0) return 0;
  const u32 width = levels.chunk.definition_width;
  const u64 entry = (levels.number - 1) * TILE_ENTRIES + args.tiles[warp_in_grid() - 1].entries - 1;
  return get_bits(levels.chunk.definitions, entry * width, width);
}

// The entries that are in an element of a list, as the entry before is. Only they may repeat it.
PLINTH_DEVICE u32 may_repeat(u32 in_element, bool is_entry_before_tile_in) {
  const u32 below = from_lane(in_element, lane_id() - 1) >> 31;
  return in_element & (in_element << 1 | (lane_id() == 0 ? is_entry_before_tile_in : below));
}

// Compares the first `compared` nodes of the path if `compares`, and writes the rest if `writes_own`.
PLINTH_DEVICE void put_tile(const LevelArgs& args, bool compares, bool writes_own) {
  const LevelTileReader levels(args, warp_in_grid());
  const Selection wanted(args, levels);
  if (!any_lane(wanted.entries != 0)) return;
  const NestedChunk& chunk = levels.chunk;
  Slots slots = wanted.slots(0, levels.row_starts());
  bool agrees = true, is_sound = true;
  for (u32 index = 0, depth = 0; index < (writes_own ? chunk.path.size : chunk.shared_nodes); ++index) {
    const PathNode node = chunk.path[index];
    const ColumnTarget& column = args.columns[node.column];
    const bool writes = index >= chunk.shared_nodes, is_put = writes || compares;
    if (is_put && !column.validity.empty()) {
      const u32 nulls = slots.entries & ~levels.defined(node.valid_level);
      agrees &= put_validity(column, slots, nulls, writes);
      const u32 count = warp_sum(static_cast<u32>(__popc(nulls)));
      if (writes && count > 0 && lane_id() == 0) atomic_add(args.totals[node.column].nulls, count);
    }
    if (node.element_level == 0) continue;
    ++depth;
    const u32 in_element = levels.defined(node.element_level);
    const u32 allowed = may_repeat(in_element, level_before(args, levels) >= node.element_level);
    is_sound &= (levels.repeated(depth) & wanted.entries & ~allowed) == 0;
    const Slots elements = wanted.slots(depth, in_element & ~levels.repeated(depth + 1));
    if (is_put) {
      agrees &= column.wide_offsets.empty()
                    ? put_offsets(column.narrow_offsets, column.elements, slots, elements, writes)
                    : put_offsets(column.wide_offsets, column.elements, slots, elements, writes);
    }
    slots = elements;
  }
  if (!is_sound || !agrees) report(args.faults[levels.tile.page], is_sound ? Fault::LeavesDisagree : Fault::BadNesting);
}

PLINTH_DEVICE const NestedChunk& own_chunk(const LevelArgs& args) {
  return args.chunks[args.tiles[warp_in_grid()].chunk];
}

}  // namespace

// For the leaves that write what others compare.
PLINTH_KERNEL(nest_first_leaves, LevelArgs, WARP_JOB_THREADS) {
  if (warp_in_grid() < args.tiles.size && own_chunk(args).is_followed) put_tile(args, false, true);
}

PLINTH_KERNEL(nest_other_leaves, LevelArgs, WARP_JOB_THREADS) {
  if (warp_in_grid() >= args.tiles.size) return;
  const NestedChunk& chunk = own_chunk(args);
  if (chunk.shared_nodes > 0 || !chunk.is_followed) put_tile(args, true, !chunk.is_followed);
}

}  // namespace plinth
