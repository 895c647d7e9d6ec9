// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "column/abi.h"
#include "compute/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block, each of which has one row.
constexpr static const uint32_t MAP_THREADS = 128;

// A warp's strings pass through shared memory if they have at most this many bytes.
constexpr static const uint32_t MAP_STAGED_BYTES = 3072;

// The most characters that one becomes in another case, and the words of its entry in the table.
constexpr static const uint32_t LONGEST_MAPPING = 3;

constexpr static const uint32_t LETTER_WORDS = (1 + (2 * LONGEST_MAPPING));

// The groups whose bounds can be had, the whole match included.
constexpr static const uint32_t REGEX_GROUPS = 10;

// The bits of a place's *context*, and how many contexts there are.
constexpr static const uint32_t AT_START = 1;

constexpr static const uint32_t AT_END = 2;

constexpr static const uint32_t AT_LAST_BREAK = 4;

constexpr static const uint32_t REGEX_CONTEXTS = 8;

// The most digits that the text of a number may have in its exponent, and that of a float before it.
constexpr static const uint32_t EXPONENT_DIGITS = 9;

constexpr static const uint64_t MOST_FLOAT_DIGITS = 100;

// The low bits of each word of a time zone's table, which hold an offset.
constexpr static const uint32_t OFFSET_BITS = 18;

// The first byte of a value's key. A list's key ends with a byte that is less than both.
constexpr static const uint8_t KEY_OF_NULL = 1;

constexpr static const uint8_t KEY_OF_VALUE = 2;

// The bits of a sketch's register, and how many of those a word has.
constexpr static const uint32_t REGISTER_BITS = 6;

constexpr static const uint32_t WORD_REGISTERS = 10;

// How many known biases are averaged to correct an estimate.
constexpr static const uint32_t BIAS_NEIGHBOURS = 6;

enum class MapPass : uint32_t {
  Numbers,
  Measure,
  Write,
};

enum class TextOp : uint32_t {
  Length,
  OctetLength,
  Locate,
  Ascii,
  Chr,
  Substring,
  SubBytes,
  SubstringIndex,
  Trim,
  TrimLeft,
  TrimRight,
  // Of the arguments after the first, the one at the place that it gives.
  Choose,
  Concat,
  ConcatWith,
  JoinList,
  PadLeft,
  PadRight,
  Replace,
  Translate,
  Repeat,
  Reverse,
  // These two replace what is not UTF-8.
  MakeValid,
  DecodeAsJava,
  // A pattern of `like` with any escape, as one with a backslash.
  LikePattern,
  Characters,
  Upper,
  Lower,
  InitCap,
};

// What a character is to a sigma near it.
enum class LetterKind : uint32_t {
  Other,
  Cased,
  Ignorable,
};

enum class RegexOp : uint32_t {
  Matches,
  Extract,
  ExtractAll,
  Substitute,
  Split,
};

// The first of a node's three words. The second is the next node.
enum class RegexNode : uint32_t {
  // Only node 0 is one.
  Match,
  // Takes one character of some set.
  Character,
  // Goes to the node in the third word if the next one leads to no match.
  Fork,
  // Notes the place, as the bound in the third word.
  Save,
  // Holds only where the context has the third word's bit.
  Anchor,
};

enum class DigitsOp : uint32_t {
  Print,
  ParseInteger,
  ParseDecimal,
  ParseBoolean,
};

enum class DigestOp : uint32_t {
  Hex,
  HexOfNumber,
  Md5,
  Sha1,
  Sha256,
};

enum class FloatOp : uint32_t {
  Print,
  Parse,
  Round,
  RoundToEven,
};

// First come those that round, then those of integers, and then those of doubles.
enum class MathOp : uint32_t {
  Round,
  RoundToEven,
  Floor,
  Ceil,
  Quotient,
  BitAnd,
  BitOr,
  BitXor,
  BitNot,
  BitCount,
  ShiftLeft,
  ShiftRight,
  ShiftRightUnsigned,
  Sqrt,
  Cbrt,
  Exp,
  Expm1,
  Ln,
  Log10,
  Log1p,
  Pow,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Atan2,
  Sinh,
  Cosh,
  Tanh,
  Hypot,
  Rint,
  Signum,
};

// Those that parse come last.
enum class TimeOp : uint32_t {
  ToLocal,
  ToInstant,
  DateOf,
  TimeOfDay,
  StartOfDay,
  AddMonths,
  AddDays,
  TruncateDate,
  TruncateTime,
  DayOfYear,
  WeekOfYear,
  LastDay,
  MakeDate,
  // Its table has pairs, in order: a value, and what to add from there on.
  Rebase,
  MonthsBetween,
  Format,
  Print,
  ParseDate,
  ParseTimestamp,
  ParseByPattern,
};

// What a time is truncated to.
enum class TimeSpan : uint32_t {
  Microsecond,
  Millisecond,
  Second,
  Minute,
  Hour,
  Day,
  Week,
  Month,
  Quarter,
  Year,
};

// Those that make keys come last.
enum class NestedOp : uint32_t {
  RowNumber,
  // Among some columns end to end: its own row of the one that its argument names.
  ChosenRow,
  // The same, but that it takes a row from each of that many columns in turn.
  Interleaved,
  Size,
  // The row among the elements of one of a list's, or of a map's key. A list that lacks it fails.
  RowFromZero,
  RowFromOne,
  RowOfKey,
  Contains,
  Position,
  FlatKey,
  // The other arguments are the keys of its fields.
  StructKey,
  // Its elements are keys already.
  ListKey,
};

enum class BufferOp : uint32_t {
  ToRow,
  ToArray,
  // A narrow decimal's digits as the int64 that its slot holds.
  ToLong,
  FieldOfRow,
  ElementsOfArray,
  FromFlagged,
  Register,
  Registers,
  SketchWord,
  Estimate,
};

// How many bytes, or items of lists, the results have.
struct MapSizes {
  Output<uint64_t> of_rows;
  // First each warp's size, and once they are placed, its start.
  Output<uint64_t> of_warps;
  // Of each string or list. Lists of numbers have none for their bytes.
  NewPositions offsets;
};

struct MapArgs {
  // One of the family's enum.
  uint32_t op;
  MapPass pass;
  // Each has all the rows, or else one that they share.
  Input<ColumnView> arguments;
  // Those of the first argument's lists, or the keys of its maps.
  ColumnView elements;
  ColumnView selection;
  uint64_t rows;
  // Whether a null argument makes the result null.
  bool skips_nulls;
  // Whether it is to do as Spark does with ANSI mode off.
  bool wraps;
  // Whether the result is a plain integer, or a timestamp of a local clock.
  bool is_integer;
  bool is_local;
  // The bytes of a result that is a number, or 0 for a boolean.
  uint32_t width;
  // The digits after the point of the first argument, and of the result.
  int32_t scale;
  int32_t result_scale;
  // The argument that is a time zone, if there is one at that place.
  uint32_t zone_place;
  // What an exact result may be, low word first.
  uint64_t least[2];
  uint64_t greatest[2];
  Output<uint8_t> values;
  // These two may be empty.
  Output<uint32_t> validity;
  Output<uint32_t> failures;
  MapSizes bytes;
  MapSizes items;
  // For regular expressions: a state for each byte of the first argument.
  Output<uint16_t> scratch;
};

// The head of a regular expression's table of words. The last five say where its parts start.
struct RegexLayout {
  uint32_t start;
  // Those of `moves`: the classes of characters, and then the contexts.
  uint32_t columns;
  // The words of each state in `viable`.
  uint32_t set_words;
  uint32_t nodes;
  // The class of each ASCII character, and the first character of each class.
  uint32_t ascii;
  uint32_t classes;
  uint32_t moves;
  uint32_t viable;
};

}  // namespace plinth
