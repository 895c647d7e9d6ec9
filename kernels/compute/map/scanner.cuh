// Reading the text of numbers and times.

#pragma once

#include "compute/map/row.cuh"

namespace plinth::map {

struct Scanner {
  Text text;
  u64 at = 0;

  // Without the spaces and control characters around it. Java's numbers do not count DEL among those.
  static PLINTH_DEVICE Scanner trimmed(const Text& text, bool trims_del) {
    const auto is_blank = [&](u64 at) { return text.byte(at) <= ' ' || (trims_del && text.byte(at) == 0x7f); };
    u64 start = 0, end = text.size();
    while (start < end && is_blank(start)) ++start;
    while (start < end && is_blank(end - 1)) --end;
    return {text.between(start, end)};
  }

  PLINTH_DEVICE bool is_done() const { return at == text.size(); }
  PLINTH_DEVICE u32 peek() const { return is_done() ? 0x100 : text.byte(at); }
  PLINTH_DEVICE bool sees_digit() const { return peek() - '0' < 10; }

  PLINTH_DEVICE bool accept(u32 wanted) {
    const bool is_there = peek() == wanted;
    at += is_there;
    return is_there;
  }

  // The same for some letters, in either case.
  PLINTH_DEVICE bool accept_word(const char* letters, u32 most = ~0u) {
    u32 count = 0;
    for (; count < most && letters[count] != 0; ++count) {
      if (at + count == text.size() || (text.byte(at + count) | 0x20) != (letters[count] | 0x20u)) return false;
    }
    at += count;
    return true;
  }

  PLINTH_DEVICE bool is_word(const char* letters) const {
    Scanner rest = *this;
    return rest.accept_word(letters) && rest.is_done();
  }

  // Reads any sign, and says whether it was a minus.
  PLINTH_DEVICE bool sign() { return !accept('+') && accept('-'); }

  // Reads up to `most` digits, and gives their value, or -1 if there are fewer than `least`.
  PLINTH_DEVICE i64 number(u32 least, u32 most) {
    i64 value = 0;
    u32 count = 0;
    for (; count < most && sees_digit(); ++count) value = 10 * value + (text.byte(at++) - '0');
    return count < least ? -1 : value;
  }

  // Gives how many there were.
  PLINTH_DEVICE u64 skip_digits() {
    const u64 start = at;
    while (sees_digit()) ++at;
    return at - start;
  }
};

//   numeral := (digits ["." [digits]] | "." digits) [("e" | "E") [sign] digits]
struct Numeral {
  // From the first that is not 0, and perhaps with the point among them.
  Text digits;
  // Its value is that of "0." and the digits, times ten to this power.
  i64 power;

  PLINTH_DEVICE bool read(Scanner& from) {
    const u64 start = from.at, whole = from.skip_digits(), fraction = from.accept('.') ? from.skip_digits() : 0;
    digits = from.text.between(start, from.at), power = whole;
    for (; digits.size() > 0 && (digits.byte(0) == '0' || digits.byte(0) == '.'); digits = digits.from(1)) {
      power -= digits.byte(0) == '0';
    }
    if (from.accept('e') || from.accept('E')) {
      const bool is_negative = from.sign();
      const i64 exponent = from.number(1, EXPONENT_DIGITS);
      if (exponent < 0) return false;
      power += is_negative ? -exponent : exponent;
    }
    return whole + fraction > 0;
  }

  // Takes off the next digit. After the last there are zeros.
  PLINTH_DEVICE u32 next_digit() {
    if (digits.size() == 0) return 0;
    const u32 digit = digits.byte(0) - '0';
    digits = digits.from(digits.size() > 1 && digits.byte(1) == '.' ? 2 : 1);
    return digit;
  }
};

}  // namespace plinth::map
