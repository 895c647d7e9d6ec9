// Upper, lower and title case, by Unicode's full mappings. `compute/map/letters.rs` lays out the table.

#pragma once

#include "common/search.cuh"
#include "compute/map/utf8.cuh"

namespace plinth::map {

struct Letters {
  Input<u32> table;

  PLINTH_DEVICE LetterKind kind_of(u32 code) const {
    const auto start = [&](u32 range) { return table[1 + range] >> 2; };
    return static_cast<LetterKind>(table[1 + last_at_most(table[0], code, start)] & 3);
  }

  PLINTH_DEVICE void write(u32 code, bool is_lower, Out& out) const {
    const Input<u32> entries = table.from(1 + table[0]);
    const auto code_of = [&](u32 entry) { return entries[entry * LETTER_WORDS]; };
    const u32 entry = last_at_most<u32>(entries.size / LETTER_WORDS, code, code_of);
    if (code == 0 || code_of(entry) != code) return encode(code, out);
    for (u32 i = 0; i < LONGEST_MAPPING; ++i) {
      const u32 mapped = entries[entry * LETTER_WORDS + 1 + is_lower * LONGEST_MAPPING + i];
      if (mapped != 0) encode(mapped, out);
    }
  }

  // Whether the first character from `at` on that matters is a cased letter.
  PLINTH_DEVICE bool is_cased_from(const Text& text, u64 at) const {
    LetterKind kind = LetterKind::Ignorable;
    while (kind == LetterKind::Ignorable && at < text.size()) kind = kind_of(decode(text, at));
    return kind == LetterKind::Cased;
  }
};

// Changes the case of those of eight ASCII characters that are among the 26 from `first`.
PLINTH_DEVICE u64 flip_case(u64 word, u32 first) {
  const u64 is_letter = (word + (0x80 - first) * EACH_BYTE) & ~(word + (0x80 - first - 26) * EACH_BYTE) & HIGH_BITS;
  return word ^ is_letter >> 2;
}

PLINTH_DEVICE void change_case(TextOp op, const Text& text, const Letters& letters, Out& out) {
  constexpr u32 SIGMA = 0x3a3, FINAL_SIGMA = 0x3c2;
  u64 at = 0;
  while (op != TextOp::InitCap && at < text.size()) {
    const u64 count = lesser<u64>(8, text.size() - at), word = text.word(at) & low_bytes(count);
    if ((word & HIGH_BITS) != 0) break;
    out.bytes(flip_case(word, op == TextOp::Upper ? 'a' : 'A'), count), at += count;
  }
  if (at == text.size()) return;

  // A sigma depends on what comes before it, so this starts again.
  bool starts_word = true, follows_cased = false;
  for (at = out.size = 0; at < text.size();) {
    const u32 code = decode(text, at);
    const bool is_lower = op == TextOp::Lower || (op == TextOp::InitCap && !starts_word);
    if (is_lower && code == SIGMA && follows_cased && !letters.is_cased_from(text, at)) {
      encode(FINAL_SIGMA, out);
    } else if (code < 0x80) {
      out.byte(flip_case(code, is_lower ? 'A' : 'a'));
    } else {
      letters.write(code, is_lower, out);
    }
    const LetterKind kind = op == TextOp::Upper ? LetterKind::Other : letters.kind_of(code);
    if (kind != LetterKind::Ignorable) follows_cased = kind == LetterKind::Cased;
    starts_word = code == ' ';
  }
}

}  // namespace plinth::map
