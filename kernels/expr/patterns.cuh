// Matching a row's string with a suffix, a substring or a pattern. One thread takes each string.
//
//   like := ("%" | "_" | "\\" byte | byte)*        any bytes, one UTF-8 character, or that byte

#pragma once

#include "expr/strings.cuh"

namespace plinth::expr {

PLINTH_DEVICE u64 after_character(const Text& text, u64 at) {
  for (++at; at < text.size() && continues_character(text.byte(at));) ++at;
  return at;
}

// The first place from `at` on where what follows a `%` may match, as far as its first two bytes tell.
PLINTH_DEVICE u64 next_chance(const Text& text, u64 at, const Text& rest) {
  const auto plain_byte = [&](u64 place) {
    const i32 symbol = rest.byte(place);
    return place >= rest.size() || symbol == '%' || symbol == '_' || symbol == '\\' ? -1 : symbol;
  };
  const i32 first = plain_byte(0);
  return first < 0 || continues_character(first) ? at : text.find_pair(at, first, plain_byte(1));
}

// On a mismatch, the last `%` takes more characters. Earlier ones never need to.
PLINTH_DEVICE bool is_like(const Text& text, const Text& pattern) {
  u64 at = 0, place = 0, taken_to = 0, after_wildcard = 0;
  while (true) {
    const bool has_more = place < pattern.size();
    const u32 symbol = has_more ? pattern.byte(place) : 0;
    const u32 is_escape = symbol == '\\' && place + 1 < pattern.size();
    if (symbol == '%') {
      after_wildcard = ++place;
      if (place == pattern.size()) return true;
    } else if (at == text.size()) {
      return !has_more;
    } else if (symbol == '_') {
      at = after_character(text, at), ++place;
      continue;
    } else if (has_more && text.byte(at) == (is_escape ? pattern.byte(place + 1) : symbol)) {
      ++at, place += 1 + is_escape;
      continue;
    } else if (after_wildcard != 0) {
      at = after_character(text, taken_to), place = after_wildcard;
    } else {
      return false;
    }
    at = taken_to = next_chance(text, at, pattern.from(place));
  }
}

// The result of `EndsWith`, `Contains` or `Like` in one row.
static __device__ __noinline__ bool matches(ExprOp op, const ColumnView& left, const ColumnView& right, u64 row) {
  const Text text = text_of(left, row), sought = text_of(right, row);
  if (op == ExprOp::Like) return is_like(text, sought);
  if (op == ExprOp::Contains) return sought.size() == 0 || text.find(sought, 0) < text.size();
  return sought.size() <= text.size() && text.has_at(text.size() - sought.size(), sought);
}

}  // namespace plinth::expr
