// Decodes the tiles of boolean and fixed-width columns.
//
// Work:    one warp a tile.
// Reads:   the tile's runs and plain values, untrusted, through a bounded cursor.
// Writes:  the tile's rows of its column. A null row is zero.
// Failure: sets faults[page]; other tiles still finish.
#include "parquet/read/tile.cuh"

namespace plinth {
namespace {

// Fills each row with `load(index)`. Loads go out several at a time, ahead of the stores that wait for them.
template <class T, class Load>
PLINTH_DEVICE void fill_rows(const TileReader& tile, Load load) {
  constexpr u32 AT_ONCE = sizeof(T) <= 8 ? 4 : 1;
  const Output<T> window = tile.column.values.as<T>().from(tile.rows.window);
#pragma unroll 1
  for (u32 first = tile.rows.begin / 32 / AT_ONCE * AT_ONCE; first * 32 < tile.rows.end; first += AT_ONCE) {
    T values[AT_ONCE] = {};
#pragma unroll
    for (u32 i = 0; i < AT_ONCE; ++i) {
      const Slot slot = tile.slot(first + i);
      if (slot.is_valid) values[i] = load(tile.index(slot.rank));
    }
#pragma unroll
    for (u32 i = 0; i < AT_ONCE; ++i) {
      const u32 row = (first + i) * 32 + lane_id();
      if (tile.rows.has(row)) window[row] = values[i];
    }
  }
}

// The same for a tile that is full.
template <class T, class Load>
PLINTH_DEVICE void fill_window(const TileReader& tile, Load load) {
  constexpr u32 AT_ONCE = 8;
  const Output<T> window = tile.column.values.as<T>().from(tile.rows.window);
#pragma unroll 1
  for (u32 first = lane_id(); first < TILE_ROWS; first += AT_ONCE * WARP_SIZE) {
    T values[AT_ONCE];
#pragma unroll
    for (u32 i = 0; i < AT_ONCE; ++i) values[i] = load(tile.index(first + i * WARP_SIZE));
#pragma unroll
    for (u32 i = 0; i < AT_ONCE; ++i) window[u64{first} + i * WARP_SIZE] = values[i];
  }
}

PLINTH_DEVICE void decode_booleans(const TileReader& tile, const Cursor& plain) {
  const Output<u32> window = tile.column.values.as<u32>().from(tile.rows.window / 32);
  const bool is_in_runs = tile.page.encoding == Encoding::BooleanRuns;
  const auto is_true = [&](u32 index) { return (is_in_runs ? index : plain.byte(index / 8) >> index % 8) & 1; };
  for (u32 word = tile.rows.begin / 32; word * 32 < tile.rows.end; ++word) {
    const Slot slot = tile.slot(word);
    const u32 bits = ballot(slot.is_valid && is_true(tile.index(slot.rank)));
    // A neighbouring tile may have bits in the same word.
    if (lane_id() == 0) atomicOr(&window[word], bits);
  }
}

// Keeps the low bytes of a stored `From`.
template <class To, class From>
PLINTH_DEVICE void decode_numbers(const TileReader& tile, const Cursor& plain) {
  if (plain.is_aligned<From>()) {
    const Input<From> values = tile.plain.values.as<const From>();
    const auto load = [&](u32 index) { return static_cast<To>(values[index]); };
    tile.is_full() ? fill_window<To>(tile, load) : fill_rows<To>(tile, load);
  } else {
    fill_rows<To>(tile, [&](u32 index) { return static_cast<To>(plain.load<From>(index * sizeof(From))); });
  }
}

PLINTH_DEVICE void decode_int96(const TileReader& tile, const Cursor& plain) {
  constexpr u64 JULIAN_DAY_OF_1970 = 2'440'588, MICROSECONDS_PER_DAY = 86'400'000'000;
  fill_rows<u64>(tile, [&](u32 index) {
    const i64 nanoseconds = plain.load64(index * 12);
    const i64 day = static_cast<i32>(plain.load32(index * 12 + 8));
    // Spark writes the ends of its range with arithmetic that wraps, and wrapping here undoes that.
    return (day - JULIAN_DAY_OF_1970) * MICROSECONDS_PER_DAY + nanoseconds / 1000;
  });
}

// Words of `Word`, WORDS to a value, from integers of any width and either byte order.
template <class Word, u32 WORDS>
PLINTH_DEVICE void decode_decimals(const TileReader& tile, const Cursor& plain) {
  struct Value {
    Word word[WORDS];
  };
  const Page& page = tile.plain;
  const bool is_big_endian = page.stored == Stored::BinaryDecimal;
  fill_rows<Value>(tile, [&](u32 index) {
    const PageExtent stored =
        page.has_lengths ? prefixed_extent(page, index) : PageExtent{index * page.stored_width, page.stored_width};
    // Byte `place` of the number, counted from the lowest.
    const auto byte = [&](u32 place) {
      return plain.byte(stored.start + (is_big_endian ? stored.size - 1 - place : place));
    };
    const u32 kept = lesser<u32>(stored.size, sizeof(Value));
    const u32 sign = kept > 0 && byte(kept - 1) >= 0x80 ? 0xff : 0;
    for (u32 place = kept; place < stored.size; ++place) {
      if (byte(place) != sign) tile.fail(Fault::DecimalTooWide);
    }
    Value value = {};
#pragma unroll
    for (u32 place = 0; place < sizeof(Value); ++place) {
      value.word[place / sizeof(Word)] |= Word{place < kept ? byte(place) : sign} << (8 * (place % sizeof(Word)));
    }
    return value;
  });
}

// Fixed-length binary of any width: the warp takes 32 rows at a time, and a byte of them a lane.
PLINTH_DEVICE void decode_binary(const TileReader& tile, const Cursor& plain) {
  const u32 width = tile.column.width;
  for (u32 word = tile.rows.begin / 32; word * 32 < tile.rows.end; ++word) {
    const Slot slot = tile.slot(word);
    const u32 own_start = slot.is_valid ? tile.index(slot.rank) * width : NONE;
    const u64 first_byte = (tile.rows.window + word * 32) * width;
    for (u32 step = 0, row = 0, byte = lane_id(); step < width; ++step, byte += WARP_SIZE) {
      row += byte / width;
      byte %= width;
      const u32 start = from_lane(own_start, row);
      if (!tile.rows.has(word * 32 + row)) continue;
      tile.column.values[first_byte + u64{row} * width + byte] = start == NONE ? 0 : plain.byte(start + byte);
    }
  }
}

PLINTH_DEVICE void decode_tile(const TileReader& tile) {
  const Cursor plain(tile.plain.values);
  const u32 width = tile.column.width;
  switch (tile.plain.stored) {
    case Stored::Bit:
      return decode_booleans(tile, plain);
    case Stored::Number:
      if (width == 8) return decode_numbers<u64, u64>(tile, plain);
      if (width == 4) return decode_numbers<u32, u32>(tile, plain);
      return width == 2 ? decode_numbers<u16, u32>(tile, plain) : decode_numbers<u8, u32>(tile, plain);
    case Stored::Int96:
      return decode_int96(tile, plain);
    case Stored::Binary:
      return decode_binary(tile, plain);
    case Stored::Decimal:
    case Stored::BinaryDecimal:
      if (width == 4) return decode_decimals<u32, 1>(tile, plain);
      if (width == 8) return decode_decimals<u64, 1>(tile, plain);
      return width == 16 ? decode_decimals<u64, 2>(tile, plain) : decode_decimals<u64, 4>(tile, plain);
  }
}

}  // namespace

PLINTH_KERNEL(decode_fixed, DecodeArgs, WARP_JOB_THREADS) {
  __shared__ u32 runs[WARP_JOB_THREADS / WARP_SIZE][TILE_ROWS];
  const u64 index = args.tile_bytes.size + warp_in_grid();
  if (index >= args.tiles.size || args.tiles[index].page == NONE) return;
  const TileReader tile(args, index, runs[warp_in_block()]);
  if (tile.load_runs()) decode_tile(tile);
}

}  // namespace plinth
