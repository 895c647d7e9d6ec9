// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block whose warps each have a tile of their own.
constexpr static const uint32_t WRITE_THREADS = 128;

// The threads of a block that shares one job or tile.
constexpr static const uint32_t WRITE_BLOCK_THREADS = 256;

// The entries in a tile that is shredded.
constexpr static const uint32_t SHRED_TILE = 512;

// The values in a tile that goes into a dictionary, and the slots in a tile of its table.
constexpr static const uint32_t DICTIONARY_TILE = 256;

// The values in a tile that goes into a Bloom filter.
constexpr static const uint32_t BLOOM_TILE = 256;

// The values in a tile whose extremes are sought.
constexpr static const uint32_t EXTREMES_TILE = 1024;

// The numbers in a tile that is encoded as runs or as differences.
constexpr static const uint32_t CODED_TILE = 2048;

// The bytes in a tile that is copied, or the values in one that is split.
constexpr static const uint32_t COPY_TILE = 4096;

// The differences in a block of DELTA_BINARY_PACKED, which has miniblocks of 32.
constexpr static const uint32_t DELTA_BLOCK_VALUES = 128;

// Statistics look at this much of a byte string.
constexpr static const uint32_t EXTREME_BYTES = 65;

// The length before a PLAIN string takes this many bytes.
constexpr static const uint32_t STRING_PREFIX = 4;

// How a column's value becomes a dense one.
enum class DenseForm : uint32_t {
  // A bit becomes a byte.
  Boolean,
  // A signed integer of one or two bytes takes four.
  SignExtended,
  // Any other number stays as it is, or gains zeros up to four bytes.
  Number,
  // Bytes at any address stay as they are.
  FixedBytes,
  // A decimal's bytes are turned around.
  BigEndian,
  // A timestamp takes the 12 bytes of INT96.
  Int96OfMicroseconds,
  Int96OfNanoseconds,
  String,
};

// What becomes of the lengths of strings that are joined.
enum class JoinLengths : uint64_t {
  // The input has none, and `starts` leaves room for them.
  Added,
  // The values are copied as they are.
  Kept,
  // The input is dense strings, which `starts` describes. There are no `sources`.
  Dropped,
};

// How dense values compare.
enum class DenseOrder : uint64_t {
  Signed,
  Unsigned,
  // IEEE 754's total order, in which a NaN is the least or the greatest.
  Float,
  Bytes,
  BigEndianSigned,
};

// The validity of a column on the way to a list or a leaf. Where there are no bytes, every row is null.
struct ShredMask {
  Bytes bits;
  // The bit of position 0.
  uint64_t first;
  // The level of an entry that is null here.
  uint32_t definition;
  uint32_t is_required;
};

// An entry on its way down a leaf's path.
struct alignas(16) ShredEntry {
  // Its row in the column that it has reached, or all ones if a null or an empty list has ended it.
  uint64_t position;
  uint32_t definition;
  uint32_t repetition;
};

// Entries of a piece, and their way through any structs to the next list or to the leaf.
struct Descent {
  // None at the top of the path, where each row is an entry.
  Input<ShredEntry> entries;
  uint64_t count;
  // From the outermost on.
  Input<ShredMask> masks;
  // The offsets of the lists or strings at the end, in one of two widths, and the most that they may be.
  Input<uint32_t> narrow_offsets;
  Input<uint64_t> wide_offsets;
  uint64_t most_offset;
  // The levels of an entry that gets to the end, and of an element that is not its list's first.
  uint32_t definition;
  uint32_t repetition;
  // One number: it is set if a required field has a null.
  Output<uint64_t> fault;
};

// Replaces each entry that reaches a list with elements by one for each element.
struct UnnestJob {
  Descent descent;
  // Where each old entry's new ones start among those of its tile, and where each tile's start.
  Output<uint64_t> starts;
  Output<uint64_t> tile_starts;
  Output<ShredEntry> unnested;
};

// Values end to end as PLAIN has them, but with a byte for each boolean. Numbers are aligned.
struct DenseValues {
  Bytes bytes;
  // For strings alone: where each one's length lies in the bytes, and where the last ends.
  Output<uint64_t> starts;
  uint64_t count;
  // The bytes of each of any other type.
  uint64_t width;
};

// How much of a leaf comes before some row.
struct LeafPlace {
  uint64_t rows;
  uint64_t entries;
  uint64_t values;
  uint64_t bytes;
};

// One leaf of a row group, with nothing left of its columns' slicing or nesting.
struct ShreddedLeaf {
  LeafPlace end;
  // Each entry's level, and the entries before each row. Neither is there outside lists.
  Output<uint8_t> repetitions;
  Output<uint64_t> row_entries;
  // Each entry's level, and the values before each row. Neither is there if every entry is a value.
  Output<uint8_t> definitions;
  Output<uint64_t> row_values;
  DenseValues values;
};

// A piece whose entries have passed their last list.
struct ShredPiece {
  Descent descent;
  // The column's values, and which of them has position 0.
  Bytes source;
  uint64_t first;
  DenseForm form;
  uint32_t source_width;
  uint64_t width;
  // For each tile, how many of these it has, and then how many the tiles before it have.
  Output<uint64_t> tile_rows;
  Output<uint64_t> tile_values;
  Output<uint64_t> tile_bytes;
};

// Puts a piece in its place in a leaf, all but the bytes of its strings.
struct ShredJob {
  ShredPiece piece;
  LeafPlace place;
  ShreddedLeaf leaf;
  // The bytes of the leaf's values, to be written.
  Output<uint8_t> dense;
  // For each of the piece's strings, where its bytes start in the source.
  Output<uint64_t> string_sources;
};

// Joins values end to end.
struct JoinValuesJob {
  Bytes input;
  // Where each value lies in the input.
  Input<uint64_t> sources;
  // Where each goes and where the last ends, counted from any number.
  Input<uint64_t> starts;
  JoinLengths lengths;
  Output<uint8_t> to;
};

// The distinct values that have been found.
struct DictionarySize {
  // Only these are counted, since the bytes tell how many there are of any other type.
  uint64_t strings;
  uint64_t bytes;
};

// A hash table of a leaf's values, of which there are fewer than 2^32.
struct InsertJob {
  DenseValues values;
  // The job starts with this tile of them.
  uint64_t skipped_tiles;
  // Zero, or the complement of the index at which a value first occurs.
  Output<uint32_t> table;
  // Each value's place in the table.
  Output<uint32_t> slots;
  // One. Once it has more than `most_bytes` the job is given up, and nothing else means anything.
  Output<DictionarySize> size;
  uint64_t most_bytes;
};

// Numbers a table's values in the order in which they first occur.
struct NumberingJob {
  DenseValues values;
  // Each slot that is in use gets its number.
  Output<uint32_t> table;
  // A bit for each of the leaf's values, set if it is the first of its kind.
  Output<uint32_t> firsts;
  // For each tile of the leaf's values, how many such it has, and then how many the tiles before it have.
  Output<uint64_t> tile_firsts;
  // By number, where each value lies in the dense bytes.
  Output<uint64_t> sources;
  // Where each starts in the page, and where the last ends. Strings get their sizes here, to be summed.
  Output<uint64_t> starts;
};

// Adds a leaf's values to a Bloom filter.
struct BloomJob {
  DenseValues values;
  // Whole blocks of eight words.
  Output<uint32_t> filter;
};

// Finds where a leaf's pages end.
struct CutPagesJob {
  ShreddedLeaf leaf;
  // What an entry's levels and a dense byte count for.
  uint32_t entry_bits;
  uint32_t byte_bits;
  uint64_t most_rows;
  uint64_t most_bits;
  // In any order.
  Output<LeafPlace> ends;
  // One number: how many there are.
  Output<uint64_t> count;
};

// A value that may be the least or the greatest.
struct Contender {
  // It orders the values as far as 64 bits can.
  uint64_t key;
  uint64_t index;
};

struct Contenders {
  Contender least;
  Contender greatest;
};

// A value without its length, cut to `EXTREME_BYTES`.
struct ExtremeValue {
  uint32_t size;
  uint8_t bytes[96];
};

struct PageExtremes {
  ExtremeValue least;
  ExtremeValue greatest;
  uint64_t nans;
};

// Finds the least and the greatest of a page's values, of which there is at least one.
struct ExtremesJob {
  DenseValues values;
  DenseOrder order;
  Output<Contenders> of_tiles;
  // One.
  Output<PageExtremes> extremes;
};

// An encoded stream whose tiles each lie at the start of a slot that has room for the worst case.
struct CodedTiles {
  Output<uint8_t> slots;
  uint64_t slot_bytes;
  Output<uint32_t> sizes;
  // One number: the sum of the sizes.
  Output<uint64_t> total;
};

// Levels or dictionary indices: either the bytes, or what the table holds at each of the slots.
struct RunNumbers {
  Bytes bytes;
  Input<uint32_t> slots;
  Input<uint32_t> table;
  uint32_t count;
  // The bits of each, from 1 to 32.
  uint32_t width;
};

struct EncodeRunsJob {
  RunNumbers numbers;
  CodedTiles to;
};

// Encodes integers, or the lengths of strings.
struct EncodeDeltasJob {
  DenseValues values;
  CodedTiles to;
};

struct JoinTilesJob {
  CodedTiles tiles;
  Output<uint8_t> to;
};

// Moves bytes: as they are, each as a bit, or split into `width` streams.
struct MoveBytesJob {
  Bytes from;
  Output<uint8_t> to;
  uint64_t width;
};

}  // namespace plinth
