// Integers, decimals and booleans to and from text. `map.cuh` has the contract, and `compute/map/digits.rs` the CPU
// code.

#include "compute/map/map.cuh"
#include "compute/map/scanner.cuh"

namespace plinth::map {
namespace {

constexpr u64 NINETEEN_DIGITS = 10'000'000'000'000'000'000u;

PLINTH_DEVICE u32 count_wide_digits(u128 number) {
  return number >> 64 == 0 ? count_digits(number) : 19 + count_digits(number / NINETEEN_DIGITS);
}

PLINTH_DEVICE void write_digits(u128 number, u32 count, Out& out) {
  if (number >> 64 == 0) return out.digits(number, count);
  out.digits(number / NINETEEN_DIGITS, count - 19), out.digits(number % NINETEEN_DIGITS, 19);
}

// As Java's BigDecimal has it, a number that `may_have_exponent` has one if it is below 1E-6.
PLINTH_DEVICE void print(i128 value, i32 scale, bool may_have_exponent, Out& out) {
  if (value < 0) out.byte('-');
  const u128 size = magnitude_of(value);
  const i32 count = count_wide_digits(size), exponent = count - 1 - scale;
  const bool has_exponent = may_have_exponent && exponent < -6;
  const i32 places = has_exponent ? count - 1 : scale;
  if (places == 0) {
    write_digits(size, count, out);
  } else {
    const u128 unit = power_of_ten<u128>(places),
               whole = size >> 64 == 0 && places < 20 ? u64(size) / u64(unit) : size / unit;
    write_digits(whole, greater(count - places, 1), out);
    out.byte('.');
    write_digits(size - whole * unit, places, out);
  }
  if (has_exponent) out.word("E-"), out.digits(-exponent, count_digits(-exponent));
}

PLINTH_DEVICE void parse_integer(Scanner from, bool drops_fraction, Out& out) {
  const bool is_negative = from.sign();
  if (from.is_done()) return out.fail();
  i128 value = 0;
  while (from.sees_digit() && value >> 64 == 0) value = 10 * value + from.number(1, 1);
  if (drops_fraction && from.accept('.')) from.skip_digits();
  from.is_done() ? out.exact(is_negative ? -value : value) : out.fail();
}

PLINTH_DEVICE void parse_decimal(Scanner from, i32 scale, Out& out) {
  const bool is_negative = from.sign();
  Numeral numeral;
  if (!numeral.read(from) || !from.is_done() || numeral.power + scale > 38) return out.fail();
  i128 value = 0;
  for (i64 kept = 0; kept < numeral.power + scale; ++kept) value = 10 * value + numeral.next_digit();
  if (numeral.power + scale >= 0 && numeral.next_digit() >= 5) ++value;
  out.exact(is_negative ? -value : value);
}

PLINTH_DEVICE void parse_boolean(const Scanner& from, Out& out) {
  const auto is_digit = [&](u32 digit) { return from.text.size() == 1 && from.peek() == digit; };
  if (from.is_word("t") || from.is_word("true") || from.is_word("y") || from.is_word("yes") || is_digit('1')) {
    return out.number(1);
  }
  if (!(from.is_word("f") || from.is_word("false") || from.is_word("n") || from.is_word("no") || is_digit('0'))) {
    out.fail();
  }
}

PLINTH_DEVICE void compute(DigitsOp op, const Row& row, Out& out) {
  if (op == DigitsOp::Print) return print(row.exact(0), row.args.scale, row.args.wraps, out);
  const Scanner from = Scanner::trimmed(row.text(0), op != DigitsOp::ParseDecimal);
  if (op == DigitsOp::ParseInteger) return parse_integer(from, row.args.wraps, out);
  op == DigitsOp::ParseDecimal ? parse_decimal(from, row.args.result_scale, out) : parse_boolean(from, out);
}

}  // namespace

PLINTH_KERNEL(map_digits, MapArgs, MAP_THREADS) {
  map_rows<DigitsOp>(args, [](DigitsOp op, const Row& row, Out& out) { compute(op, row, out); });
}

// Prints signed integers.
PLINTH_RESIDENT_KERNEL(map_integers, MapArgs, MAP_THREADS, 12) {
  map_light_rows<DigitsOp>(args, [](DigitsOp, const Row& row, Out& out) {
    const i64 value = sign_extended(number_at(row.column(0), row.row_in(0)), row.column(0).width);
    const u64 size = magnitude_of(value);
    if (value < 0) out.byte('-');
    out.digits(size, count_digits(size));
  });
}

}  // namespace plinth::map
