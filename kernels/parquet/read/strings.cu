// Decodes the tiles of string and binary columns, in three steps, since the host must allocate between them.
//
// Reads:   the tile's runs and plain values, untrusted, through a bounded cursor.
// Failure: measure_strings sets faults[page], and the host then copies nothing.
#include "common/block.cuh"
#include "common/search.cuh"
#include "common/string_gather.cuh"
#include "parquet/read/tile.cuh"

namespace plinth {
namespace {

constexpr u32 WARPS = WARP_JOB_THREADS / WARP_SIZE;

PLINTH_DEVICE u64 measure(const TileReader& tile) {
  const u32 count = tile.value_count();
  if (count == 0 || !tile.load_runs()) return 0;
  const Output<u32> starts = tile.plain.starts;
  if (!tile.has_runs()) return starts[tile.index(count)] - starts[tile.index(0)] - tile.plain.length_bytes * count;
  u64 bytes = 0;
#pragma unroll 4
  for (u32 rank = lane_id(); rank < count; rank += WARP_SIZE) {
    bytes += prefixed_extent(tile.plain, tile.index(rank)).size;
  }
  return warp_sum(bytes);
}

// A warp's share of the copying: one tile's bytes from `first_byte` of the column up to the next slice.
struct Share {
  u64 tile, first_byte;
  bool starts_tile;
};

// The first jobs start at each tile, and the rest at each slice of each column.
PLINTH_DEVICE Share share_of(const DecodeArgs& args, u64 job) {
  if (job < args.tile_bytes.size) return {job, args.tile_bytes[job], true};
  const u64 slice = job - args.tile_bytes.size;
  const ColumnTarget& column =
      args.columns[last_at_most(args.columns.size, slice, [&](u64 i) { return args.columns[i].first_slice; })];
  const u64 first_byte = (slice - column.first_slice) * SLICE_BYTES;
  const Output<u64> bytes_before = args.tile_bytes.slice(column.first_tile, column.tiles);
  const u64 tile = last_at_most(column.tiles, first_byte, [&](u64 i) { return bytes_before[i]; });
  return {column.first_tile + tile, first_byte, false};
}

template <class Offset>
struct CopyStorage {
  // First the tile's runs, and then where each value is in the plain page.
  u32 source[TILE_ROWS];
  // Where each value goes, from the tile's first byte.
  Offset start[TILE_ROWS + 1];
  StringStage stage;
};

template <class Offset>
PLINTH_DEVICE void locate_values(const TileReader& tile, CopyStorage<Offset>& storage) {
  constexpr u32 AT_ONCE = 4;
  Offset bytes = 0;
  if (lane_id() == 0) storage.start[0] = 0;
  for (u32 first = 0; first < tile.value_count(); first += AT_ONCE * WARP_SIZE) {
    const auto rank = [&](u32 i) { return first + i * WARP_SIZE + lane_id(); };
    PageExtent values[AT_ONCE] = {};
#pragma unroll
    for (u32 i = 0; i < AT_ONCE; ++i) {
      if (rank(i) < tile.value_count()) values[i] = prefixed_extent(tile.plain, tile.index(rank(i)));
    }
#pragma unroll
    for (u32 i = 0; i < AT_ONCE; ++i) {
      const Offset through = bytes + inclusive_sum<Offset>(values[i].size);
      storage.source[rank(i)] = values[i].start;
      storage.start[rank(i) + 1] = through;
      bytes = from_lane(through, WARP_SIZE - 1);
    }
  }
  __syncwarp();
}

template <class Offset>
PLINTH_DEVICE void write_offsets(const TileReader& tile, const Offset* start, Offset base, Output<Offset> offsets) {
  const Output<Offset> window = offsets.from(tile.rows.window);
  if (tile.is_full()) {
#pragma unroll
    for (u32 word = 0; word < TILE_WORDS; ++word) {
      window[u64{lane_id()} + word * 32] = base + start[lane_id() + word * 32];
    }
  } else {
    for (u32 word = tile.rows.begin / 32; word * 32 < tile.rows.end; ++word) {
      const u32 rank = tile.slot(word).rank, row = word * 32 + lane_id();
      if (tile.rows.has(row)) window[row] = base + start[rank];
    }
  }
  if (lane_id() == 0 && tile.rows.end + 1 == window.size) window[tile.rows.end] = base + start[tile.value_count()];
}

template <class Offset>
PLINTH_DEVICE void copy_strings(const DecodeArgs& args, Output<Offset> ColumnTarget::* offsets) {
  __shared__ CopyStorage<Offset> storages[WARPS];
  CopyStorage<Offset>& storage = storages[warp_in_block()];
  if (warp_in_grid() >= args.tile_bytes.size + args.slices) return;
  const Share share = share_of(args, warp_in_grid());
  const TileReader tile(args, share.tile, storage.source);
  if ((tile.column.*offsets).empty() || !tile.load_runs()) return;

  locate_values(tile, storage);
  const Offset base = args.tile_bytes[share.tile], bytes = storage.start[tile.value_count()];
  if (share.starts_tile) write_offsets(tile, storage.start, base, tile.column.*offsets);
  const u64 next_slice = ceil_div(share.first_byte + !share.starts_tile, SLICE_BYTES) * SLICE_BYTES;
  const StringGather<Offset> gather = {Cursor(tile.plain.values), storage.source, storage.start, tile.value_count(),
                                       storage.stage};
  gather.write(share.first_byte - base, lesser<u64>(bytes, next_slice - base), tile.column.values.slice(base, bytes));
}

}  // namespace

// Work:    one warp a tile.
// Writes:  tile_bytes[tile], the bytes of its values.
PLINTH_KERNEL(measure_strings, DecodeArgs, WARP_JOB_THREADS) {
  __shared__ u32 runs[WARPS][TILE_ROWS];
  const u64 index = warp_in_grid();
  if (index >= args.tile_bytes.size) return;
  const u64 bytes = args.tiles[index].page == NONE ? 0 : measure(TileReader(args, index, runs[warp_in_block()]));
  if (lane_id() == 0) args.tile_bytes[index] = bytes;
}

// Work:    one block a column.
// Writes:  tile_bytes[tile], now the bytes before it in its column; and the column's total.
PLINTH_KERNEL(place_strings, DecodeArgs, SCAN_THREADS) {
  __shared__ BlockScan<u64, SCAN_THREADS> scan;
  const ColumnTarget& column = args.columns[blockIdx.x];
  const u64 bytes = scan.sum_in_place(args.tile_bytes.slice(column.first_tile, column.tiles));
  if (threadIdx.x == 0) args.totals[blockIdx.x].string_bytes = bytes;
}

// Work:    one warp a tile, and one more a slice of SLICE_BYTES, so that a tile of long strings is shared.
// Writes:  the offsets and bytes of the columns that have this kernel's width of offsets.
PLINTH_KERNEL(copy_narrow_strings, DecodeArgs, WARP_JOB_THREADS) { copy_strings(args, &ColumnTarget::narrow_offsets); }
PLINTH_KERNEL(copy_wide_strings, DecodeArgs, WARP_JOB_THREADS) { copy_strings(args, &ColumnTarget::wide_offsets); }

}  // namespace plinth
