// Matching a row's string with a suffix, a substring or a pattern. One thread takes each string.
//
//   like := ("%" | "_" | "\\" byte | byte)*        any bytes, one UTF-8 character, or that byte
#pragma once

#include "expr/strings.cuh"

namespace plinth::expr {

// One string of a column. Its words may run on into the strings that follow.
struct Text {
  WideCursor bytes;
  Extent extent;

  PLINTH_DEVICE Text(const ColumnView& column, u64 row)
      : bytes(column.values), extent(extent_of(column, column.first_row + row)) {}

  PLINTH_DEVICE u64 size() const { return extent.size; }
  PLINTH_DEVICE u32 byte(u64 at) const { return bytes.byte(extent.start + at); }
  PLINTH_DEVICE u64 word(u64 at) const { return bytes.load64(extent.start + at); }

  PLINTH_DEVICE u64 after_character(u64 at) const {
    for (++at; at < size() && (byte(at) & 0xc0) == 0x80;) ++at;
    return at;
  }
};

// A word with its lowest `count` bytes set.
PLINTH_DEVICE u64 low_bytes(u64 count) { return ~high_bytes(8 - lesser<u64>(count, 8)); }

// Whether all of `sought` is in `text` at `start`, where there is room for it.
PLINTH_DEVICE bool is_at(const Text& text, u64 start, const Text& sought) {
  for (u64 at = 0; at < sought.size(); at += 8) {
    if (((text.word(start + at) ^ sought.word(at)) & low_bytes(sought.size() - at)) != 0) return false;
  }
  return true;
}

// A window of eight bytes slides over the text, and only where it matches are the rest compared.
PLINTH_DEVICE bool contains(const Text& text, const Text& sought) {
  const u64 head = sought.word(0), compared = low_bytes(sought.size());
  u64 window = text.word(0), next = 0;
  for (u64 start = 0; start + sought.size() <= text.size(); ++start) {
    if (((window ^ head) & compared) == 0 && is_at(text, start, sought)) return true;
    next = start % 8 == 0 ? text.word(start + 8) : next >> 8;
    window = window >> 8 | next << 56;
  }
  return false;
}

// On a mismatch, the last `%` takes one more character. Earlier ones never need to.
PLINTH_DEVICE bool is_like(const Text& text, const Text& pattern) {
  u64 at = 0, place = 0, taken_to = 0, after_wildcard = 0;
  while (true) {
    const bool has_more = place < pattern.size();
    const u32 symbol = has_more ? pattern.byte(place) : 0;
    const u32 is_escape = symbol == '\\' && place + 1 < pattern.size();
    if (symbol == '%') {
      taken_to = at, after_wildcard = ++place;
      if (place == pattern.size()) return true;
    } else if (at == text.size()) {
      return !has_more;
    } else if (symbol == '_') {
      at = text.after_character(at), ++place;
    } else if (has_more && text.byte(at) == (is_escape ? pattern.byte(place + 1) : symbol)) {
      ++at, place += 1 + is_escape;
    } else if (after_wildcard != 0) {
      at = taken_to = text.after_character(taken_to), place = after_wildcard;
    } else {
      return false;
    }
  }
}

// The result of `EndsWith`, `Contains` or `Like` in one row.
static __device__ __noinline__ bool matches(ExprOp op, const ColumnView& left, const ColumnView& right, u64 row) {
  const Text text(left, row), sought(right, row);
  if (op == ExprOp::Like) return is_like(text, sought);
  if (op == ExprOp::Contains) return contains(text, sought);
  return sought.size() <= text.size() && is_at(text, text.size() - sought.size(), sought);
}

}  // namespace plinth::expr
