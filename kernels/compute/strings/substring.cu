// Finds where a part of each string lies, by Spark's rules.
//
// Work:    a thread for each row, and one more.
// Reads:   the selected rows of the strings, the positions and the lengths. Offsets are clamped.
// Writes:  args.ends.
// Failure: none.
#include "column/view.cuh"
#include "compute/strings/abi.h"

namespace plinth {
namespace {

// A byte that starts no character counts as one.
PLINTH_DEVICE u32 size_of_character(u32 first) {
  return first < 0xc2 || first > 0xf4 ? 1 : 2 + (first >= 0xe0) + (first >= 0xf0);
}

// Moves `position` over up to `count` characters, and gives how many there were.
PLINTH_DEVICE i64 skip(const SubstringArgs& args, u64& position, u64 end, i64 count) {
  i64 done = args.is_text ? 0 : greater<i64>(0, lesser<i64>(count, end - position));
  for (position += done; args.is_text && done < count && position < end; ++done) {
    position = lesser(end, position + size_of_character(args.strings.values[position]));
  }
  return done;
}

PLINTH_DEVICE i64 integer_at(const ColumnView& column, u64 row) {
  return sign_extended(number_at(column, row), column.width);
}

}  // namespace

PLINTH_KERNEL(find_substrings, SubstringArgs, STRING_THREADS) {
  const u64 row = thread_in_grid();
  if (row == args.strings.rows) args.ends[2 * row] = args.strings.values.size;
  if (row >= args.strings.rows) return;
  const Extent string = extent_at(args.strings, row);
  u64 start = string.start, stop = start;
  if (is_selected(args.selection, row) && is_valid(args.positions, row) && is_valid(args.lengths, row)) {
    const u64 end = string.start + string.size;
    const i64 position = integer_at(args.positions, row);
    const i64 first = position < 0 ? skip(args, stop, end, string.size) + position : greater<i64>(position - 1, 0);
    skip(args, start, end, first);
    skip(args, stop = start, end, integer_at(args.lengths, row) + lesser<i64>(first, 0));
  }
  args.ends[2 * row] = start, args.ends[2 * row + 1] = stop;
}

}  // namespace plinth
