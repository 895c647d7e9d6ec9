// Functions of strings. `map.cuh` has the contract, and `compute/map/text.rs` the CPU code.

#include "compute/map/letters.cuh"
#include "compute/map/map.cuh"

namespace plinth::map {
namespace {

constexpr i64 LONGEST = INT32_MAX;

PLINTH_DEVICE Text first_characters(const Text& text, i64 count) {
  u64 end = 0;
  skip(text, end, count);
  return text.between(0, end);
}

PLINTH_DEVICE Text substring(const Row& row, bool of_bytes) {
  const Text text = row.text(0);
  const i64 position = row.integer(1), size = text.size();
  const i64 first =
      position >= 0 ? greater<i64>(position - 1, 0) : (of_bytes ? size : count_characters(text)) + position;
  const i64 count = row.integer_or(2, LONGEST) + lesser<i64>(first, 0);
  u64 start = of_bytes ? lesser(greater<i64>(first, 0), size) : 0;
  if (of_bytes) return text.between(start, lesser<i64>(size, start + greater<i64>(count, 0)));
  skip(text, start, first);
  return count >= static_cast<i64>(size - start) ? text.from(start) : first_characters(text.from(start), count);
}

// Without a second argument, it takes off spaces.
PLINTH_DEVICE Text trim(const Row& row, bool trims_left, bool trims_right) {
  const Text text = row.text(0);
  u64 start = 0, end = text.size();
  if (row.count() == 1) {
    while (trims_left && start < end && text.byte(start) == ' ') ++start;
    while (trims_right && start < end && text.byte(end - 1) == ' ') --end;
    return text.between(start, end);
  }
  const Text trimmed = row.text(1);
  const auto is_trimmed = [&](u64 at) {
    return trimmed.find(text.between(at, after_character(text, at)), 0) < trimmed.size();
  };
  while (trims_left && start < end && is_trimmed(start)) start = after_character(text, start);
  if (trims_right) end = start;
  for (u64 at = start; trims_right && at < text.size(); at = after_character(text, at)) {
    if (!is_trimmed(at)) end = after_character(text, at);
  }
  return text.between(start, end);
}

PLINTH_DEVICE void pad(const Row& row, bool is_left, Out& out) {
  const Text text = row.text(0), filler = row.text(2);
  const i64 missing = row.integer(1) - count_characters(text), each = count_characters(filler);
  if (missing <= 0 || each == 0) return out.text(first_characters(text, row.integer(1)));
  if (!is_left) out.text(text);
  out.repeat(filler, missing / each);
  out.text(first_characters(filler, missing % each));
  if (is_left) out.text(text);
}

PLINTH_DEVICE void replace(const Text& text, const Text& sought, const Text& other, Out& out) {
  for (u64 at = 0;; at += sought.size()) {
    const u64 found = sought.size() == 0 ? text.size() : text.find(sought, at);
    out.text(text.between(at, found));
    if ((at = found) == text.size()) return;
    out.text(other);
  }
}

PLINTH_DEVICE i64 locate(const Text& sought, const Text& text, i64 from) {
  if (from < 1 || sought.size() == 0) return from >= 1;
  u64 at = 0;
  for (i64 place = 1 + skip(text, at, from - 1); at + sought.size() <= text.size(); ++place) {
    if (text.has_at(at, sought)) return place;
    at = after_character(text, at);
  }
  return 0;
}

// Delimiters may overlap.
PLINTH_DEVICE Text substring_index(const Text& text, const Text& delimiter, i64 count) {
  if (delimiter.size() == 0 || count == 0) return text.between(0, 0);
  for (u64 at = 0; count > 0 && (at = text.find(delimiter, at)) < text.size(); ++at) {
    if (--count == 0) return text.between(0, at);
  }
  for (u64 end = text.size(); count < 0 && end >= delimiter.size(); --end) {
    if (text.has_at(end - delimiter.size(), delimiter) && ++count == 0) return text.from(end);
  }
  return text;
}

PLINTH_DEVICE void reverse(const Text& text, Out& out) {
  for (u64 at = 0, end; out.room != 0 && at < text.size(); at = end) {
    end = after_character(text, at);
    out.size = text.size() - end;
    out.bytes(text.word(at), end - at);
  }
  out.size = text.size();
}

// The first of equal characters in `from` counts.
PLINTH_DEVICE void translate(const Text& text, const Text& from, const Text& to, Out& out) {
  for (u64 at = 0; at < text.size();) {
    const u32 code = decode(text, at, true);
    u64 in_from = 0, in_to = 0;
    u32 other = 0;
    bool is_found = false;
    while (!is_found && in_from < from.size()) {
      is_found = decode(from, in_from, true) == code;
      other = in_to < to.size() ? decode(to, in_to, true) : 0;
    }
    if (!is_found || other != 0) encode(is_found ? other : code, out);
  }
}

PLINTH_DEVICE void make_valid(const Text& text, bool as_java, Out& out) {
  for (u64 at = 0; at < text.size();) {
    const u64 word = text.word(at), count = lesser<u64>(8, text.size() - at);
    if ((word & HIGH_BITS & low_bytes(count)) == 0) {
      out.bytes(word, count), at += count;
    } else {
      encode(decode(text, at, as_java), out);
    }
  }
}

PLINTH_DEVICE void like_pattern(const Text& pattern, u32 escape, Out& out) {
  for (u64 at = 0; at < pattern.size();) {
    u32 code = decode(pattern, at, true);
    const bool is_escaped = code == escape;
    if (is_escaped && at == pattern.size()) return out.fail();
    if (is_escaped) code = decode(pattern, at, true);
    if (is_escaped && code != '%' && code != '_' && code != escape) return out.fail();
    if (code == '\\' || (is_escaped && (code == '%' || code == '_'))) out.byte('\\');
    encode(code, out);
  }
}

PLINTH_DEVICE void split_characters(const Text& text, i64 limit, Out& out) {
  u64 at = 0;
  do {
    const u64 end = static_cast<i64>(out.items) + 1 == limit ? text.size() : after_character(text, at);
    out.text(text.between(at, end)), out.end_item();
    at = end;
  } while (at < text.size());
}

PLINTH_DEVICE void concat_with(const Row& row, Out& out) {
  if (!row.has(0)) return out.null();
  for (u32 place = 1, joined = 0; place < row.count(); ++place) {
    if (!row.has(place)) continue;
    if (joined++ != 0) out.text(row.text(0));
    out.text(row.text(place));
  }
}

// A third argument stands for the nulls, which are otherwise left out.
PLINTH_DEVICE void join_list(const Row& row, Out& out) {
  const Extent list = row.list();
  for (u64 at = list.start, joined = 0; at < list.start + list.size; ++at) {
    const bool is_there = is_valid(row.args.elements, at);
    if (!is_there && row.count() == 2) continue;
    if (joined++ != 0) out.text(row.text(1));
    out.text(is_there ? text_at(row.args.elements, at) : row.text(2));
  }
}

// These only copy parts of their arguments.
PLINTH_DEVICE void splice(TextOp op, const Row& row, Out& out) {
  if (op == TextOp::Choose && !(row.has(0) && row.has(1 + row.integer(0)))) return out.null();
  const u32 parts = op == TextOp::Concat ? row.count() : 1;
  for (u32 place = 0; place < parts; ++place) {
    out.text(op == TextOp::Concat   ? row.text(place)
             : op == TextOp::Choose ? row.text(1 + row.integer(0))
                                    : substring(row, op == TextOp::SubBytes));
  }
}

PLINTH_DEVICE void compute(TextOp op, const Row& row, Out& out) {
  u64 start = 0;
  switch (op) {
    case TextOp::Length:
      return out.number(count_characters(row.text(0)));
    case TextOp::OctetLength:
      return out.number(row.text(0).size());
    case TextOp::Locate:
      return out.number(locate(row.text(0), row.text(1), row.integer_or(2, 1)));
    case TextOp::Ascii:
      return out.number(row.text(0).size() == 0 ? 0 : decode(row.text(0), start));
    case TextOp::Chr:
      return row.integer(0) < 0 ? void() : encode(row.integer(0) % 256, out);
    case TextOp::SubstringIndex:
      return out.text(substring_index(row.text(0), row.text(1), row.integer(2)));
    case TextOp::ConcatWith:
      return concat_with(row, out);
    case TextOp::JoinList:
      return join_list(row, out);
    case TextOp::PadLeft:
    case TextOp::PadRight:
      return pad(row, op == TextOp::PadLeft, out);
    case TextOp::Replace:
      return replace(row.text(0), row.text(1), row.text(2), out);
    case TextOp::Translate:
      return translate(row.text(0), row.text(1), row.text(2), out);
    case TextOp::Repeat:
      if (row.exact(1) * row.text(0).size() > LONGEST) return out.fail();
      return out.repeat(row.text(0), greater<i64>(row.integer(1), 0));
    case TextOp::Reverse:
      return reverse(row.text(0), out);
    case TextOp::MakeValid:
    case TextOp::DecodeAsJava:
      return make_valid(row.text(0), op == TextOp::DecodeAsJava, out);
    case TextOp::LikePattern:
      return like_pattern(row.text(0), decode(row.text(1), start), out);
    case TextOp::Characters:
      return split_characters(row.text(0), row.integer(1), out);
    case TextOp::Upper:
    case TextOp::Lower:
    case TextOp::InitCap:
      return change_case(op, row.text(0), Letters{row.table<u32>(1)}, out);
    default:
      return out.text(trim(row, op != TextOp::TrimRight, op != TextOp::TrimLeft));
  }
}

}  // namespace

PLINTH_KERNEL(map_text, MapArgs, MAP_THREADS) {
  map_rows<TextOp>(args, [](TextOp op, const Row& row, Out& out) { compute(op, row, out); });
}

PLINTH_RESIDENT_KERNEL(map_splices, MapArgs, MAP_THREADS, 9) {
  map_light_rows<TextOp>(args, [](TextOp op, const Row& row, Out& out) { splice(op, row, out); });
}

}  // namespace plinth::map
