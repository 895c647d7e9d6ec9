// One warp's view of one tile: which rows have values, and which plain value each of those is.
//
// A dictionary is a page of plain values. So whatever the encoding, a tile comes down to a plain page, and an index
// into it for each value: consecutive ones for a plain page, and those in the runs otherwise.
#pragma once

#include "parquet/read/run_expander.cuh"
#include "parquet/read/tile_rows.cuh"

namespace plinth {

// A row's place among the tile's values.
struct Slot {
  bool is_valid;
  // How many values come before it.
  u32 rank;
};

// All 32 lanes must make each call together, except where one says otherwise.
class TileReader {
 public:
  // The tile must have a page. `runs` is shared memory of this warp's own.
  PLINTH_DEVICE TileReader(const DecodeArgs& args, u64 index, u32 (&runs)[TILE_ROWS])
      : args_(args),
        tile_(args.tiles[index]),
        page(args.pages[tile_.page]),
        plain(args.pages[page.encoding == Encoding::Indices ? page.dictionary : tile_.page]),
        column(args.columns[page.column]),
        rows(tile_),
        runs_(runs),
        has_runs_(page.encoding != Encoding::Plain) {
    valid_ = rows.valid_bits(column.validity, lane_id());
    const u32 through = inclusive_sum<u32>(__popc(valid_));
    rank_ = through - __popc(valid_);
    value_count_ = from_lane(through, WARP_SIZE - 1);
  }

  PLINTH_DEVICE u32 value_count() const { return value_count_; }
  PLINTH_DEVICE bool has_runs() const { return has_runs_; }
  // Whether every row of the window has a value in this tile, so that its rank is its number.
  PLINTH_DEVICE bool is_full() const { return value_count_ == TILE_ROWS; }

  // Expands the tile's runs, if it has any. If they are wrong this reports it and gives false.
  PLINTH_DEVICE bool load_runs() const {
    if (!has_runs_) return true;
    RunExpander expander(page.values, page.bit_width, runs_);
    if (!expander.expand(tile_.run_position, tile_.run_skip, value_count_)) return fail(Fault::ShortValues);
    __syncwarp();
    if (page.encoding != Encoding::Indices || value_count_ == 0) return true;
    return any_lane(expander.greatest() >= plain.value_count) ? fail(Fault::IndexPastDictionary) : true;
  }

  // Each lane gets the slot of row 32 * `word` + lane of the window.
  PLINTH_DEVICE Slot slot(u32 word) const {
    const u32 valid = from_lane(valid_, word);
    return {(valid >> lane_id() & 1) != 0, from_lane(rank_, word) + __popc(valid & lanes_below())};
  }

  // For any lane: the index in `plain` of the tile's value number `rank`. For runs of booleans it is the value itself.
  PLINTH_DEVICE u32 index(u32 rank) const { return has_runs_ ? runs_[rank] : tile_.first_value + rank; }

  // For any lane. Of several faults in one page, any may be the one that stays.
  PLINTH_DEVICE bool fail(Fault fault) const {
    args_.faults[tile_.page] = fault;
    return false;
  }

 private:
  const DecodeArgs& args_;
  const Tile tile_;

 public:
  const Page& page;
  const Page& plain;
  const ColumnTarget& column;
  const TileRows rows;

 private:
  u32 (&runs_)[TILE_ROWS];
  const bool has_runs_;
  // Lane i has word i of the window, and the count of values before it.
  u32 valid_, rank_;
  u32 value_count_;
};

// Where the bytes of one plain value lie in its page.
struct PageExtent {
  u32 start, size;
};

// For a page whose values have lengths.
PLINTH_DEVICE PageExtent prefixed_extent(const Page& page, u32 index) {
  const u32 start = page.starts[index] + page.length_bytes;
  return {start, page.starts[index + 1] - start};
}

}  // namespace plinth
