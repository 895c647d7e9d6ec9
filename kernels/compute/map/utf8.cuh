// The characters of strings. Spark counts them by their first bytes, and a byte that starts none counts as one.

#pragma once

#include "compute/map/row.cuh"

namespace plinth::map {

constexpr u32 REPLACEMENT_CHARACTER = 0xfffd;

PLINTH_DEVICE u32 size_of_character(u32 first) {
  return first < 0xc2 || first > 0xf4 ? 1 : 2 + (first >= 0xe0) + (first >= 0xf0);
}

PLINTH_DEVICE u64 after_character(const Text& text, u64 at) {
  return lesser(text.size(), at + size_of_character(text.byte(at)));
}

// Moves `at` over up to `count` characters, and gives how many there were.
PLINTH_DEVICE i64 skip(const Text& text, u64& at, i64 count) {
  i64 done = 0;
  while (done < count && at < text.size()) {
    const u64 most = lesser<u64>(8, lesser<u64>(count - done, text.size() - at));
    if ((text.word(at) & HIGH_BITS & low_bytes(most)) == 0) {
      at += most, done += most;
    } else {
      at = after_character(text, at), ++done;
    }
  }
  return done;
}

PLINTH_DEVICE i64 count_characters(const Text& text) {
  u64 at = 0;
  return skip(text, at, INT64_MAX);
}

// Reads a code point. The longest start of one that goes wrong is a single replacement character, and so `as_java` is
// the whole of a surrogate.
PLINTH_DEVICE u32 decode(const Text& text, u64& at, bool as_java = false) {
  const u32 first = text.byte(at++), size = size_of_character(first);
  if (size == 1) return first < 0x80 ? first : REPLACEMENT_CHARACTER;
  u32 code = first & 0x7f >> size;
  u32 least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
  u32 greatest = first == 0xf4 ? 0x8f : first == 0xed && !as_java ? 0x9f : 0xbf;
  for (u32 i = 1; i < size; ++i, least = 0x80, greatest = 0xbf) {
    if (at == text.size() || text.byte(at) < least || text.byte(at) > greatest) return REPLACEMENT_CHARACTER;
    code = code << 6 | (text.byte(at++) & 0x3f);
  }
  return code >> 11 == 0xd800 >> 11 ? REPLACEMENT_CHARACTER : code;
}

PLINTH_DEVICE void encode(u32 code, Out& out) {
  const u32 more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  out.byte(more == 0 ? code : 0xff80 >> more | code >> 6 * more);
  for (u32 left = more; left-- > 0;) out.byte(0x80 | (code >> 6 * left & 0x3f));
}

}  // namespace plinth::map
