// Turns entries that have passed their last list into levels and dense values. They are counted by tiles first, so
// that the host can allocate exactly.
#include "common/bitmap.cuh"
#include "parquet/write/descent.cuh"
#include "parquet/write/tiles.cuh"

namespace plinth {
namespace {

constexpr ShredEntry NO_ENTRY = {ENDED, 0, 1};

// A whole warp must call this.
PLINTH_DEVICE LeafPlace measure_tile(const ShredPiece& piece, u64 tile) {
  const Descent& descent = piece.descent;
  const u64 entries = lesser<u64>(SHRED_TILE, descent.count - tile * SHRED_TILE);
  const bool has_strings = piece.form == DenseForm::String;
  if (descent.entries.empty() && descent.masks.empty() && !has_strings) {
    return {entries, entries, entries, entries * piece.width};
  }
  prefetch_entries(descent, tile);
  u32 rows = 0, values = 0;
  u64 bytes = 0;
  for_each_item<SHRED_TILE>(tile, descent.count, [&](u64 index) {
    const ShredEntry entry = descend(descent, index);
    rows += entry.repetition == 0;
    if (entry.position == ENDED) return;
    ++values;
    bytes += has_strings ? STRING_PREFIX + range_of(descent, entry).size : piece.width;
  });
  return {warp_sum(rows), entries, warp_sum(values), warp_sum(bytes)};
}

// Writes a timestamp as the nanoseconds of its day, and then its Julian day.
template <i64 NANOSECONDS_PER_STEP>
PLINTH_DEVICE void write_int96(i64 time, Output<u32> to) {
  constexpr i64 JULIAN_DAY_OF_1970 = 2'440'588, STEPS_PER_DAY = 86'400'000'000'000 / NANOSECONDS_PER_STEP;
  const bool is_rounded_up = time % STEPS_PER_DAY < 0;
  const u64 nanoseconds = (time % STEPS_PER_DAY + is_rounded_up * STEPS_PER_DAY) * NANOSECONDS_PER_STEP;
  to[0] = nanoseconds;
  to[1] = nanoseconds >> 32;
  to[2] = time / STEPS_PER_DAY - is_rounded_up + JULIAN_DAY_OF_1970;
}

// Writes a boolean or a number. `row` counts from the start of the source.
PLINTH_DEVICE void write_number(const ShredPiece& piece, u64 row, Output<u8> dense, u64 value) {
  const bool is_signed = piece.form == DenseForm::SignExtended;
  if (piece.form == DenseForm::Int96OfMicroseconds) {
    write_int96<1000>(piece.source.as<const i64>()[row], dense.as<u32>().from(3 * value));
  } else if (piece.form == DenseForm::Int96OfNanoseconds) {
    write_int96<1>(piece.source.as<const i64>()[row], dense.as<u32>().from(3 * value));
  } else if (piece.source_width == 8) {
    dense.as<u64>()[value] = piece.source.as<const u64>()[row];
  } else if (piece.source_width == 4) {
    dense.as<u32>()[value] = piece.source.as<const u32>()[row];
  } else if (piece.source_width == 2) {
    const u16 number = piece.source.as<const u16>()[row];
    dense.as<i32>()[value] = is_signed ? i32{static_cast<i16>(number)} : i32{number};
  } else if (piece.source_width == 1) {
    const u8 number = piece.source[row];
    dense.as<i32>()[value] = is_signed ? i32{static_cast<i8>(number)} : i32{number};
  } else {
    dense[value] = bit_at(piece.source, row);
  }
}

// Writes the values of any width at `rows`, which are in shared memory. The lanes share them by bytes.
PLINTH_DEVICE void write_wide(const ShredPiece& piece, const u64* rows, u32 count, Output<u8> to) {
  const WideCursor source(piece.source);
  const u32 width = piece.width, whole = WARP_SIZE / width, rest = WARP_SIZE % width;
  for (u32 value = lane_id() / width, byte = lane_id() % width; value < count;) {
    const u32 from = piece.form == DenseForm::BigEndian ? width - 1 - byte : byte;
    to[u64{value} * width + byte] = source.byte(rows[value] * width + from);
    const bool carries = byte + rest >= width;
    value += whole + carries;
    byte = byte + rest - (carries ? width : 0);
  }
}

// A warp's way through one tile of a piece.
class TileShredder {
 public:
  PLINTH_DEVICE TileShredder(const ShredJob& job, u64 tile, u64* shared_rows)
      : job_(job),
        shared_rows_(shared_rows),
        rows_(job.place.rows + job.piece.tile_rows[tile]),
        values_(job.place.values + job.piece.tile_values[tile]),
        bytes_(job.place.bytes + job.piece.tile_bytes[tile]) {}

  // All lanes must call this together, for neighbouring entries.
  PLINTH_DEVICE void step(u64 index, bool is_there) {
    const ShredEntry entry = is_there ? descend(job_.piece.descent, index) : NO_ENTRY;
    const u32 with_values = ballot(entry.position != ENDED), starting_rows = ballot(entry.repetition == 0);
    const u32 rank = __popc(with_values & lanes_below());
    if (is_there) {
      write_levels(entry, job_.place.entries + index, rows_ + __popc(starting_rows & lanes_below()), values_ + rank);
    }
    write_values(entry, rank, __popc(with_values));
    rows_ += __popc(starting_rows);
    values_ += __popc(with_values);
  }

 private:
  PLINTH_DEVICE void write_levels(const ShredEntry& entry, u64 index, u64 row, u64 value) const {
    const ShreddedLeaf& leaf = job_.leaf;
    if (!leaf.repetitions.empty()) {
      leaf.repetitions[index] = entry.repetition;
      if (entry.repetition == 0) leaf.row_entries[row] = index;
    }
    if (!leaf.definitions.empty()) {
      leaf.definitions[index] = entry.definition;
      if (entry.repetition == 0) leaf.row_values[row] = value;
    }
  }

  PLINTH_DEVICE void write_values(const ShredEntry& entry, u32 rank, u32 count) {
    const ShredPiece& piece = job_.piece;
    const Output<u8> dense = job_.dense;
    if (piece.form == DenseForm::String) {
      place_strings(entry, values_ + rank);
    } else if (piece.form == DenseForm::FixedBytes || piece.form == DenseForm::BigEndian) {
      if (entry.position != ENDED) shared_rows_[rank] = piece.first + entry.position;
      __syncwarp();
      write_wide(piece, shared_rows_, count, dense.from(values_ * piece.width));
      __syncwarp();
    } else if (entry.position != ENDED) {
      write_number(piece, piece.first + entry.position, dense, values_ + rank);
    }
  }

  PLINTH_DEVICE void place_strings(const ShredEntry& entry, u64 value) {
    const Extent range = range_of(job_.piece.descent, entry);
    const u64 end = bytes_ + inclusive_sum(entry.position == ENDED ? 0 : STRING_PREFIX + range.size);
    if (entry.position != ENDED) {
      job_.string_sources[value - job_.place.values] = range.start;
      job_.leaf.values.starts[value + 1] = end;
    }
    bytes_ = from_lane(end, WARP_SIZE - 1);
  }

  const ShredJob& job_;
  u64* const shared_rows_;
  // How many come before the next step.
  u64 rows_, values_, bytes_;
};

}  // namespace

// Counts a piece's rows, values and dense bytes.
//
// Work:    one warp per tile of entries.
// Reads:   the descent, whose offsets are untrusted.
// Writes:  tile_rows, tile_values and tile_bytes.
// Failure: reports a null in a required field.
PLINTH_KERNEL(write_count_values, TiledJobs<ShredPiece>, WRITE_THREADS) {
  with_tile(args, warp_in_grid(), [](const ShredPiece& piece, u64 tile) {
    const LeafPlace size = measure_tile(piece, tile);
    if (lane_id() != 0) return;
    piece.tile_rows[tile] = size.rows;
    piece.tile_values[tile] = size.values;
    piece.tile_bytes[tile] = size.bytes;
  });
}

// Writes a piece's levels and values, and where its strings come from and go.
//
// Work:    one warp per tile of entries.
// Reads:   the piece.
// Writes:  its part of each of the leaf's arrays, and string_sources.
// Failure: none.
PLINTH_KERNEL(write_shred, TiledJobs<ShredJob>, WRITE_THREADS) {
  __shared__ u64 rows[WRITE_THREADS / WARP_SIZE][WARP_SIZE];
  with_tile(args, warp_in_grid(), [](const ShredJob& job, u64 tile) {
    const bool is_first = job.place.entries == 0 && tile == 0 && lane_id() == 0;
    if (is_first && are_strings(job.leaf.values)) job.leaf.values.starts[0] = 0;
    const ShredPiece& piece = job.piece;
    prefetch_entries(piece.descent, tile);
    if (piece.descent.entries.empty()) {
      prefetch(piece.source, (piece.first + tile * SHRED_TILE) * piece.source_width,
               u64{SHRED_TILE} * piece.source_width);
    }
    TileShredder shredder(job, tile, rows[warp_in_block()]);
    for_each_step<SHRED_TILE>(tile, piece.descent.count,
                              [&](u64 index, bool is_there) { shredder.step(index, is_there); });
  });
}

}  // namespace plinth
