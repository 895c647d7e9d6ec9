// Counts what the levels of nested leaves hold, so that the host can size their columns and cut their pages.
// level_tile.cuh explains the terms.
#include "common/block.cuh"
#include "common/search.cuh"
#include "parquet/read/level_reader.cuh"
#include "parquet/read/level_tile.cuh"

namespace plinth {
namespace {

PLINTH_DEVICE Fault flatten(const LevelArgs& args, const NestedPage& nested, bool is_repetition) {
  const Page& page = args.pages[nested.page];
  const NestedChunk& chunk = args.chunks[nested.chunk];
  PageBody body;
  if (const Fault fault = body.open(page, args.decompressed); fault != Fault::None) return fault;
  const u32 width = is_repetition ? page.repetition_width : page.definition_width;
  if (width == 0) return Fault::None;
  LevelReader levels(is_repetition ? body.repetitions : body.definitions,
                     is_repetition ? page.repetition_place : page.definition_place, width, page.entries);
  const u64 first_entry = (nested.first_tile - chunk.first_tile) * TILE_ENTRIES;
  levels.copy(page.entries, is_repetition ? chunk.repetitions : chunk.definitions, first_entry * width);
  return levels.fault();
}

PLINTH_DEVICE void list_tiles(const LevelArgs& args, const NestedPage& nested) {
  const u32 entries = args.pages[nested.page].entries;
  for (u32 tile = lane_id(); tile * TILE_ENTRIES < entries; tile += WARP_SIZE) {
    const u32 own = lesser(TILE_ENTRIES, entries - tile * TILE_ENTRIES);
    args.tiles[nested.first_tile + tile] = {nested.page, nested.chunk, own};
  }
}

// Each lane gets those of its entries that come before the tile's row start number `row`.
PLINTH_DEVICE u32 entries_before(const LevelTileReader& levels, u32 row) {
  u32 starts = levels.row_starts();
  u32 passed = inclusive_sum<u32>(__popc(starts)) - __popc(starts);
  if (passed > row) return 0;
  for (; passed < row && starts != 0; ++passed) starts &= starts - 1;
  return (starts & -starts) - 1;
}

}  // namespace

// Work:    two warps a page, one for each kind of level.
// Reads:   the page's levels, untrusted, through a bounded cursor.
// Writes:  its tiles, and its levels without their runs.
// Failure: sets faults[page]; other pages still finish.
PLINTH_KERNEL(flatten_levels, LevelArgs, WARP_JOB_THREADS) {
  if (warp_in_grid() / 2 >= args.nested_pages.size) return;
  const NestedPage nested = args.nested_pages[warp_in_grid() / 2];
  const bool is_repetition = warp_in_grid() % 2 == 0;
  if (is_repetition) list_tiles(args, nested);
  const Fault fault = flatten(args, nested, is_repetition);
  if (lane_id() == 0) report(args.faults[nested.page], fault);
}

// Work:    one warp a tile.
// Reads:   its levels without their runs.
// Writes:  the tile's count of each measure; adds to its page's counts.
// Failure: sets faults[page]; other tiles still finish.
PLINTH_KERNEL(count_levels, LevelArgs, WARP_JOB_THREADS) {
  if (warp_in_grid() >= args.tiles.size) return;
  const LevelTileReader levels(args, warp_in_grid());
  const NestedChunk& chunk = levels.chunk;
  const u32 page = levels.tile.page;
  PageCounts& counts = args.page_counts[page];
  levels.for_each_measure([&](u32 measure, u32 entries) {
    const u32 count = warp_sum(static_cast<u32>(__popc(entries)));
    if (lane_id() != 0) return;
    counts_of(chunk, measure)[levels.number] = count;
    if (measure == 0 && (levels.number == 0 || args.tiles[warp_in_grid() - 1].page != page)) {
      counts.starts_row = entries & 1;
    }
    if (measure == 0) atomicAdd(&counts.rows, count);
    if (measure == chunk.depth) atomicAdd(&counts.slots, count);
    if (measure > chunk.depth) atomicAdd(&counts.values, count);
  });
  if ((levels.repeated(chunk.highest_repetition + 1) | levels.defined(chunk.highest_definition + 1)) != 0) {
    report(args.faults[page], Fault::LevelTooHigh);
  }
}

// Work:    one block a chunk.
// Reads:   its tiles' counts.
// Writes:  each count, now that of the tiles before it.
// Failure: none.
PLINTH_KERNEL(sum_levels, LevelArgs, LEVEL_SCAN_THREADS) {
  __shared__ BlockScan<u64, LEVEL_SCAN_THREADS> scan;
  const NestedChunk& chunk = args.chunks[blockIdx.x];
  for (u32 measure = 0; measure < measures_of(chunk); ++measure) {
    const Output<u64> counts = counts_of(chunk, measure);
    const u64 total = scan.sum_in_place(counts.slice(0, chunk.tiles));
    if (threadIdx.x == 0) counts[chunk.tiles] = total;
  }
}

// Work:    one warp a cut.
// Reads:   its chunk's summed counts, and the levels of the tile that it falls in.
// Writes:  the count of each measure before the cut, and its place among the chunk's entries.
// Failure: none.
PLINTH_KERNEL(find_cuts, LevelArgs, WARP_JOB_THREADS) {
  if (warp_in_grid() >= args.row_cuts.size) return;
  const RowCut cut = args.row_cuts[warp_in_grid()];
  const NestedChunk& chunk = args.chunks[cut.chunk];
  const Output<u64> found = args.cuts.slice(place_of_cut(chunk, cut.number), measures_of(chunk) + 1);
  const Output<u64> rows_before = counts_of(chunk, 0);
  const u64 tile = last_at_most(cut.tiles + 1, cut.row, [&](u64 i) { return rows_before[i]; });
  u32 entries = 0;
  if (tile < cut.tiles) {
    const LevelTileReader levels(args, chunk.first_tile + tile);
    const u32 before = entries_before(levels, cut.row - rows_before[tile]);
    entries = warp_sum(static_cast<u32>(__popc(before)));
    levels.for_each_measure([&](u32 measure, u32 counted) {
      const u32 count = warp_sum(static_cast<u32>(__popc(counted & before)));
      if (lane_id() == 0) found[measure] = counts_of(chunk, measure)[tile] + count;
    });
  } else if (lane_id() == 0) {
    for (u32 measure = 0; measure < measures_of(chunk); ++measure) found[measure] = counts_of(chunk, measure)[tile];
  }
  if (lane_id() == 0) found[measures_of(chunk)] = tile * TILE_ENTRIES + entries;
}

}  // namespace plinth
