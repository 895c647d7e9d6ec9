// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "codec/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block whose warps each have a job of their own: a chunk, a page or a tile.
constexpr static const uint32_t WARP_JOB_THREADS = 128;

// The threads of a block that sums one column's tiles.
constexpr static const uint32_t SCAN_THREADS = 1024;

// A tile is the part of a page that falls in one window of this many output rows.
constexpr static const uint32_t TILE_ROWS = 512;

// One warp copies at most this many bytes of a column's strings.
constexpr static const uint64_t SLICE_BYTES = 131072;

// In place of an index.
constexpr static const uint32_t NONE = 4294967295;

// Why a page cannot be decoded.
enum class Fault : uint32_t {
  None,
  MissingPage,
  BadHeader,
  BodyPastChunk,
  WrongCrc,
  BadCompression,
  UnsupportedCompression,
  ShortLevels,
  LevelTooHigh,
  ShortValues,
  BadDeltas,
  PageTooLarge,
  BadBitWidth,
  IndexPastDictionary,
  DecimalTooWide,
};

// Where a page's definition levels are.
enum class Levels : uint8_t {
  // There are none: every row has a value.
  Absent,
  // In front of the values, after their length, as in a v1 page.
  Prefixed,
  // In `Page::levels`, as in a v2 page.
  Apart,
};

// How a page's values are encoded.
enum class Encoding : uint8_t {
  // The page is a dictionary: plain values, which fill no rows.
  Entries,
  Plain,
  // A bit width, then runs of indices into a dictionary.
  Indices,
  // A length, then runs of booleans.
  BooleanRuns,
};

// How one plain value is stored, and so how it becomes a value of the column.
enum class Stored : uint8_t {
  Bit,
  // A little-endian number of 4 or 8 bytes, whose low bytes are kept.
  Number,
  // A little-endian integer of 4 or 8 bytes, which must fit the column.
  Decimal,
  // Nanoseconds of the day, and a Julian day.
  Int96,
  // Bytes that are kept as they are.
  Binary,
  // A big-endian integer, which must fit the column.
  BinaryDecimal,
};

// A column chunk whose page headers are wanted.
struct ChunkWalk {
  Bytes bytes;
  // The walk ends with the page that reaches this many values.
  uint64_t values;
};

// The fields of a page header that a reader needs, with the format's numbers for types and encodings.
struct PageHeader {
  // Where the page's body starts in its chunk.
  uint64_t body;
  uint32_t chunk;
  // A header with a fault ends its chunk, and its later fields mean nothing.
  Fault fault;
  uint32_t page_type;
  uint32_t compressed_bytes;
  uint32_t uncompressed_bytes;
  uint32_t values;
  uint32_t encoding;
  // Of a v1 page.
  uint32_t definition_encoding;
  // Of a v2 page.
  uint32_t repetition_bytes;
  uint32_t definition_bytes;
  uint32_t is_compressed;
  uint32_t has_crc;
  uint32_t crc;
};

struct WalkArgs {
  Input<ChunkWalk> chunks;
  // Each chunk's headers are in order, but mixed with those of the others.
  Output<PageHeader> headers;
  // One counter, which goes on counting when `headers` is full.
  Output<uint64_t> found;
};

// A dictionary, or a data page of which some rows are wanted.
struct Page {
  Bytes levels;
  // The body, decompressed. The kernels take off its front whatever is not values.
  Bytes values;
  // For plain values of any length: room for where each one starts, and for where the last ends.
  Output<uint32_t> starts;
  // The row of the column that the first wanted row goes to.
  uint64_t first_row;
  uint64_t first_tile;
  uint32_t column;
  // The page that `Encoding::Indices` refers to.
  uint32_t dictionary;
  // The job that decompresses `values`, or `NONE`.
  uint32_t job;
  // The rows before the wanted ones, and the wanted ones. A dictionary takes all its entries.
  uint32_t skip_rows;
  uint32_t take_rows;
  // The same without the nulls. A page with a fault takes no values.
  uint32_t skip_values;
  uint32_t take_values;
  // The bytes of a plain value, unless each has its own length.
  uint32_t stored_width;
  // Of the values in runs.
  uint16_t bit_width;
  // Of the length in front of each plain value that has one. It is 0 where `starts` is known from the encoding.
  uint16_t length_bytes;
  Levels level_place;
  Encoding encoding;
  Stored stored;
  bool has_lengths;
};

// Where a warp can start in the middle of a page.
struct Tile {
  // `NONE` if the page has a fault.
  uint32_t page;
  // The tile's first value, counted from the page's first.
  uint32_t first_value;
  // Where the run with that value starts, and how many values come before it in the run.
  uint32_t run_position;
  uint32_t run_skip;
};

// Where a column's rows go.
struct ColumnTarget {
  // Zeroed at first. Empty if the column cannot have nulls.
  Output<uint32_t> validity;
  // Fixed-width values, or the bytes of strings once their total is known. Booleans are zeroed at first.
  Output<uint8_t> values;
  // A string column has one of these two.
  Output<uint32_t> narrow_offsets;
  Output<uint64_t> wide_offsets;
  // The bytes of a fixed-width value.
  uint64_t width;
  uint64_t first_tile;
  uint64_t tiles;
  // How many slices of `SLICE_BYTES` the string columns before this one have.
  uint64_t first_slice;
};

struct ColumnTotals {
  uint64_t nulls;
  uint64_t string_bytes;
};

// The tables of some columns that are decoded together. String columns, and their tiles, come first.
struct DecodeArgs {
  Input<ColumnTarget> columns;
  // Zeroed at first.
  Output<ColumnTotals> totals;
  Output<Page> pages;
  // One for each page, zeroed at first.
  Output<Fault> faults;
  Input<ChunkResult> decompressed;
  Output<Tile> tiles;
  // One for each tile of strings: first its bytes, then the bytes before it in its column.
  Output<uint64_t> tile_bytes;
  uint64_t string_columns;
  uint64_t slices;
};

}  // namespace plinth
