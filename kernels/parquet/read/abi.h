// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "codec/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block whose warps each have a job of their own: a chunk, a page or a tile.
constexpr static const uint32_t WARP_JOB_THREADS = 128;

// The threads of a block that sums one column's tiles.
constexpr static const uint32_t SCAN_THREADS = 1024;

// The threads of a block that sums the counts of one nested chunk.
constexpr static const uint32_t LEVEL_SCAN_THREADS = 256;

// The threads of a block that shares the runs of one long page.
constexpr static const uint32_t LONG_PAGE_THREADS = 1024;

// From this many values on, such a block finds the runs of a page's tiles.
constexpr static const uint32_t LONG_PAGE_VALUES = 131072;

// A tile is the part of a piece that falls in one window of this many output rows.
constexpr static const uint32_t TILE_ROWS = 512;

// A nested leaf's pages are cut into tiles of this many levels.
constexpr static const uint32_t TILE_ENTRIES = 1024;

// One warp copies at most this many bytes of a column's strings.
constexpr static const uint64_t SLICE_BYTES = 131072;

// In place of an index.
constexpr static const uint32_t NONE = 4294967295;

// In place of a chunk's count of values, where that is not known.
constexpr static const uint64_t ALL_VALUES = 9223372036854775807;

// Why a page cannot be decoded.
enum class Fault : uint32_t {
  None,
  MissingPage,
  BadHeader,
  BodyPastChunk,
  BadCompression,
  UnsupportedCompression,
  ShortLevels,
  LevelTooHigh,
  BadNesting,
  LeavesDisagree,
  ShortValues,
  BadDeltas,
  BadAlp,
  PageTooLarge,
  BadBitWidth,
  IndexPastDictionary,
  DecimalTooWide,
};

// Where a page's repetition levels are, or its definition levels.
enum class Levels : uint8_t {
  // There are none, since the highest is 0.
  Absent,
  // In front of the values, after their length, as in a v1 page.
  Prefixed,
  // In front of the values, with no runs and the highest bit first, as in the oldest v1 pages.
  BitPacked,
  // In `Page::levels`, as in a v2 page.
  Apart,
  // There too, but a kernel has undone their runs.
  Unrolled,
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
  // The walk ends with the page that reaches this many values. For `ALL_VALUES`, it ends with the bytes.
  uint64_t values;
};

// The fields of a page header that a reader needs, with the format's numbers for types and encodings.
struct PageHeader {
  // Where the header and the page's body start in their chunk.
  uint64_t start;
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
  uint32_t repetition_encoding;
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
  // A counter of all headers, which passes their room if that is too small, and then one for each chunk.
  Output<uint64_t> found;
};

// A dictionary, or a data page that may have wanted rows.
struct Page {
  // Of a v2 page: `repetition_bytes` of repetition levels, and then the definition levels.
  Bytes levels;
  // The body, decompressed. The kernels take off its front whatever is not values.
  Bytes values;
  // For plain values of any length: room for where each one starts, and for where the last ends.
  Output<uint32_t> starts;
  uint32_t column;
  // The page that `Encoding::Indices` refers to.
  uint32_t dictionary;
  // The job that decompresses `values`, or `NONE`.
  uint32_t job;
  // The header's count, which takes in nulls and empty lists.
  uint32_t entries;
  // Once the levels are decoded: the values before the first wanted one, and those up to the last. A dictionary
  // wants all of them, and a page with a fault none.
  uint32_t skip_values;
  uint32_t value_count;
  uint32_t repetition_bytes;
  // The bytes of a plain value, unless each has its own length.
  uint32_t stored_width;
  // Of the values in runs.
  uint32_t bit_width;
  // Of the length in front of each plain value that has one. It is 0 where `starts` is known from the encoding.
  uint32_t length_bytes;
  Levels repetition_place;
  Levels definition_place;
  // The bits of a level.
  uint8_t repetition_width;
  uint8_t definition_width;
  Encoding encoding;
  Stored stored;
  bool has_lengths;
  bool is_nested;
};

// Consecutive rows of a page that are wanted. Those of a nested leaf are its own rows, not the table's.
struct Piece {
  // The row of the column that the first goes to.
  uint64_t first_row;
  uint64_t first_tile;
  // The page's rows before them.
  uint32_t skip_rows;
  uint32_t rows;
  // The page's values before them, and up to their end. For a flat column, the kernels count these.
  uint32_t first_value;
  uint32_t end_value;
};

// The pieces of one page, which are in order.
struct PagePieces {
  uint32_t first;
  uint32_t count;
};

// Where a warp can start in the middle of a page.
struct Tile {
  uint64_t first_row;
  uint32_t rows;
  // `NONE` if the page has a fault.
  uint32_t page;
  // The tile's first value, counted from the page's first.
  uint32_t first_value;
  // Where the run with that value starts, and how many values come before it in the run.
  uint32_t run_position;
  uint32_t run_skip;
};

// Where the rows of a column go, at any depth.
struct ColumnTarget {
  // Zeroed at first. Empty if the column cannot have nulls.
  Output<uint32_t> validity;
  // Fixed-width values, or the bytes of strings once their total is known. Booleans are zeroed at first.
  Output<uint8_t> values;
  // Strings, lists and maps have one of these two.
  Output<uint32_t> narrow_offsets;
  Output<uint64_t> wide_offsets;
  // The last offset of lists and maps.
  uint64_t elements;
  // The bytes of a fixed-width value.
  uint64_t width;
  // Of strings.
  uint64_t first_tile;
  uint64_t tiles;
  // How many slices of `SLICE_BYTES` the string columns before this one have.
  uint64_t first_slice;
};

struct ColumnTotals {
  uint64_t nulls;
  uint64_t string_bytes;
};

// The tables of some columns that are decoded together. The tiles of strings come first.
struct DecodeArgs {
  Input<ColumnTarget> columns;
  // Zeroed at first.
  Output<ColumnTotals> totals;
  Output<Page> pages;
  // One for each page, zeroed at first.
  Output<Fault> faults;
  Input<ChunkResult> decompressed;
  // One for each page.
  Input<PagePieces> page_pieces;
  Output<Piece> pieces;
  Output<Tile> tiles;
  // One for each tile of strings: first its bytes, then the bytes before it in its column.
  Output<uint64_t> tile_bytes;
  uint64_t slices;
};

struct LongIndexArgs {
  DecodeArgs decode;
  // All the pages that may have `LONG_PAGE_VALUES` in runs.
  Input<uint32_t> long_pages;
};

// A page with very many levels.
struct LongPage {
  // For its levels without their runs, each kind in whole words. Zeroed at first.
  Output<uint32_t> room;
  uint64_t page;
};

struct LongPageArgs {
  Input<LongPage> long_pages;
  // As in `DecodeArgs`.
  Output<Page> pages;
  Output<Fault> faults;
  Input<ChunkResult> decompressed;
};

// One of the columns from a table's own down to a leaf, and what that leaf's definition levels say of it.
struct PathNode {
  uint32_t column;
  // It is null below this level.
  uint16_t valid_level;
  // A list or a map has an element from this level on. For other columns it is 0.
  uint16_t element_level;
};

// The chunk of a nested leaf. `kernels/parquet/read/level_tile.cuh` explains the terms.
struct NestedChunk {
  Input<PathNode> path;
  // The levels without their runs, with room for `TILE_ENTRIES` in every tile. Zeroed at first.
  Output<uint32_t> repetitions;
  Output<uint32_t> definitions;
  Output<uint64_t> counts;
  uint64_t first_tile;
  uint64_t tiles;
  // Where its cuts start in `LevelArgs::cuts`. There are two for each range of wanted rows.
  uint64_t first_cut;
  uint64_t cuts;
  // The lists and maps on its path.
  uint8_t depth;
  uint8_t highest_repetition;
  uint8_t highest_definition;
  uint8_t repetition_width;
  uint8_t definition_width;
  // Whether it is the first leaf of a column that has more.
  bool is_followed;
  // How much of its path is above an earlier leaf too.
  uint16_t shared_nodes;
};

struct NestedPage {
  uint64_t first_tile;
  uint32_t page;
  uint32_t chunk;
};

struct LevelTile {
  uint32_t page;
  uint32_t chunk;
  uint32_t entries;
};

// What a nested page's levels hold.
struct PageCounts {
  // The table's rows that start in it, and whether its first entry starts one.
  uint32_t rows;
  uint32_t starts_row;
  // The leaf's own rows, and those that are not null.
  uint32_t slots;
  uint32_t values;
};

// A place in a nested chunk: where a row starts, or else the end of its first `tiles` tiles.
struct RowCut {
  uint64_t row;
  uint64_t tiles;
  uint32_t chunk;
  // Among the chunk's cuts.
  uint32_t number;
};

// The tables of the nested leaves among some columns that are decoded together.
struct LevelArgs {
  // As in `DecodeArgs`. The first two are there only once the levels are counted.
  Input<ColumnTarget> columns;
  Output<ColumnTotals> totals;
  Output<Page> pages;
  Output<Fault> faults;
  Input<ChunkResult> decompressed;
  // One for each of `pages`, zeroed at first.
  Output<PageCounts> page_counts;
  Input<NestedChunk> chunks;
  Input<NestedPage> nested_pages;
  Output<LevelTile> tiles;
  Input<RowCut> row_cuts;
  // For each cut, what its chunk has before it: the slots of each depth, the values, and the entries with the unused
  // ends of tiles.
  Output<uint64_t> cuts;
  // In the same places, for a cut that starts a range: the row that its next slot of each depth goes to.
  Input<uint64_t> first_rows;
};

}  // namespace plinth
