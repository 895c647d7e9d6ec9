// Does the part of decoding a page that must be done in order, so that its tiles can be decoded side by side: it finds
// where each length-prefixed value starts, and for each tile its first value and the run that holds it.
//
// Work:    one warp a page.
// Reads:   the page's values, untrusted, through a bounded cursor, and the validity of its rows.
// Writes:  the page's `starts`, its tiles, and its `values` and `bit_width`.
// Failure: sets faults[page], empties the page and disowns its tiles; other pages still finish.
#include "common/search.cuh"
#include "parquet/read/lengths.cuh"
#include "parquet/read/run_split.cuh"
#include "parquet/read/tile_rows.cuh"

namespace plinth {
namespace {

// Checks that plain values are all there, or takes the prefix off a stream of runs.
PLINTH_DEVICE Fault open_values(LengthChain& lengths, Page& page) {
  const Cursor values(page.values);
  const u32 count = page.value_count;
  // A page of nulls may have no bytes at all.
  if (count == page.skip_values) return Fault::None;
  if (page.encoding == Encoding::Indices) {
    if (values.size() == 0) return Fault::ShortValues;
    page.bit_width = values.byte(0);
    page.values = page.values.from(1);
    return page.bit_width <= 32 ? Fault::None : Fault::BadBitWidth;
  }
  if (page.encoding == Encoding::BooleanRuns) {
    if (!values.holds(4, values.load32(0))) return Fault::ShortValues;
    page.bit_width = 1;
    page.values = page.values.slice(4, values.load32(0));
    return Fault::None;
  }
  if (page.has_lengths && page.length_bytes == 0) return Fault::None;
  if (page.has_lengths) {
    return count < page.starts.size && lengths.find_starts(values, count, page.starts) ? Fault::None
                                                                                       : Fault::ShortValues;
  }
  const u64 bytes = page.stored == Stored::Bit ? ceil_div(count, 8u) : u64{count} * page.stored_width;
  return values.holds(0, bytes) ? Fault::None : Fault::ShortValues;
}

// Finds the run with each lane's first value. Those may not fall from lane to lane, or from call to call. Where the
// stream ends first, the tile points to its end.
PLINTH_DEVICE void find_runs(RunWalk& walk, Tile& tile) {
  const u32 last_value = from_lane(tile.first_value, WARP_SIZE - 1);
  tile.run_position = walk.stream.size();
  do {
    const bool is_here = tile.first_value >= from_lane(walk.run.begin, 0) && tile.first_value < walk.passed();
    if (!any_lane(is_here)) continue;
    const u32 lane = last_at_most(WARP_SIZE, tile.first_value, [&](u32 i) { return from_lane(walk.run.begin, i); });
    const u32 header = from_lane(walk.run.header, lane), begin = from_lane(walk.run.begin, lane);
    if (!is_here) continue;
    tile.run_position = header;
    tile.run_skip = tile.first_value - begin;
  } while (walk.passed() <= last_value && walk.step());
}

PLINTH_DEVICE bool has_runs(const Page& page) {
  return (page.encoding == Encoding::Indices || page.encoding == Encoding::BooleanRuns) &&
         page.value_count > page.skip_values;
}

// Whether they are left to index_long_pages. Wider values repeat less, and a warp strides over their packed runs.
PLINTH_DEVICE bool has_many_runs(const Page& page) {
  return has_runs(page) && page.value_count >= LONG_PAGE_VALUES && page.bit_width <= 8;
}

// Finds the runs of those of a page's tiles that start in one warp's share.
PLINTH_DEVICE void find_shared_runs(const Page& page, const RunShare& share, Output<Tile> tiles) {
  RunWalk walk(page.values.from(share.position), page.bit_width);
  const auto value_after_tile_before = [&](u64 i) { return i == 0 ? 0 : tiles[i - 1].first_value + 1; };
  for (u64 index = last_at_most(tiles.size + 1, share.begin, value_after_tile_before) + lane_id();;
       index += WARP_SIZE) {
    const u32 value = index < tiles.size ? tiles[index].first_value : share.end;
    if (!any_lane(value < share.end)) return;
    Tile found = {};
    found.first_value = lesser(value, share.end - 1) - share.begin;
    find_runs(walk, found);
    if (value >= share.end) continue;
    tiles[index].run_position = share.position + found.run_position;
    tiles[index].run_skip = found.run_skip;
  }
}

PLINTH_DEVICE u32 values_in(const TileRows& rows, Output<u32> validity) {
  if (validity.empty()) return rows.end - rows.begin;
  u32 values = 0;
  for (u32 word = 0; word < TILE_WORDS; ++word) values += __popc(rows.valid_bits(validity, word));
  return values;
}

// Each lane makes one tile of every 32.
PLINTH_DEVICE void write_tiles(const DecodeArgs& args, const Page& page, PagePieces own, u32 owner) {
  const Output<u32> validity = args.columns[page.column].validity;
  RunWalk walk(page.values, page.bit_width);
  for (u32 at = 0; at < own.count; ++at) {
    const Piece piece = args.pieces[own.first + at];
    const Output<Tile> tiles = args.tiles.slice(piece.first_tile, tiles_of(piece));
    for (u32 first = 0, values_before = piece.first_value; first < tiles.size; first += WARP_SIZE) {
      Tile tile = tile_of(piece, first + lane_id(), owner);
      const u32 values = values_in(TileRows(tile), validity), values_through = values_before + inclusive_sum(values);
      tile.first_value = values_through - values;
      if (has_runs(page) && !has_many_runs(page)) find_runs(walk, tile);
      if (first + lane_id() < tiles.size) tiles[first + lane_id()] = tile;
      values_before = from_lane(values_through, WARP_SIZE - 1);
    }
  }
}

}  // namespace

PLINTH_KERNEL(index_pages, DecodeArgs, WARP_JOB_THREADS) {
  __shared__ LengthChain lengths[WARP_JOB_THREADS / WARP_SIZE];
  const u64 index = warp_in_grid();
  if (index >= args.pages.size) return;
  Page page = args.pages[index];
  Fault fault = args.faults[index];
  if (fault == Fault::None) fault = open_values(lengths[warp_in_block()], page);
  if (fault != Fault::None) page.skip_values = page.value_count = 0;
  write_tiles(args, page, args.page_pieces[index], fault == Fault::None ? index : NONE);
  __syncwarp();
  if (lane_id() != 0) return;
  args.pages[index] = page;
  args.faults[index] = fault;
}

// Work:    one block for each of `long_pages`.
// Reads:   the page's runs, untrusted, through a bounded cursor.
// Writes:  the runs of its tiles, where index_pages left them out.
// Failure: none. A tile past the end of the runs points to that end, which its decoder reports.
PLINTH_KERNEL(index_long_pages, LongIndexArgs, LONG_PAGE_THREADS) {
  __shared__ RunSplitter splitter;
  const u32 index = args.long_pages[blockIdx.x];
  const Page& page = args.decode.pages[index];
  if (!has_many_runs(page)) return;
  const RunShare share = splitter.split(page.values, page.bit_width, page.value_count);
  if (share.begin == share.end) return;
  const PagePieces own = args.decode.page_pieces[index];
  const Piece first = args.decode.pieces[own.first], last = args.decode.pieces[own.first + own.count - 1];
  const u64 tiles = last.first_tile + tiles_of(last) - first.first_tile;
  find_shared_runs(page, share, args.decode.tiles.slice(first.first_tile, tiles));
}

}  // namespace plinth
