// Floats to and from their decimal digits, exactly. `map.cuh` has the contract, and `compute/map/floats.rs` the CPU
// code.

#include "compute/map/map.cuh"
#include "compute/map/natural.cuh"
#include "compute/map/scanner.cuh"

namespace plinth::map {
namespace {

struct Format {
  // The bits of a mantissa, and the power of two of the least float.
  i32 bits, least_power;

  static PLINTH_DEVICE Format of(u32 width) { return width == 4 ? Format{24, -149} : Format{53, -1074}; }
};

// `digits` times ten to a power.
struct Decimal {
  u64 digits;
  i32 power;
};

// The nearest decimal of the fewest digits, but at least two, that identifies a positive float. Digits are taken from
// value / unit one by one, until what is left is within the margin to a neighbour.
PLINTH_ROUTINE Decimal shortest(double value, Format format) {
  const i32 twos = greater(ilogb(value) + 1 - format.bits, format.least_power);
  const u64 mantissa = ldexp(value, -twos);
  // Below a power of two, the neighbour is twice as near. A tie is read as the even mantissa.
  const u32 above = mantissa == u64{1} << (format.bits - 1) && twos > format.least_power ? 2 : 1;
  const i32 owns_ties = mantissa % 2 == 0;

  // This is the number of digits before the point, or one less.
  Decimal result = {0, static_cast<i32>(floor(ilogb(value) * 0.30102999566398)) + 1};
  Natural rest(2 * above * mantissa), unit(2 * above), margin(1);
  rest.scale(twos - result.power, -result.power), margin.scale(twos - result.power, -result.power);
  unit.scale(result.power - twos, result.power);
  if (rest.compare(unit) >= 0) unit.multiply(10), ++result.power;

  while (true) {
    rest.multiply(10), margin.multiply(10);
    for (result.digits *= 10, --result.power; rest.reduce_by(unit);) ++result.digits;
    const bool may_stop = rest.compare(margin) < owns_ties;
    const bool may_round_up = rest.compare(unit, margin, above) > -owns_ties;
    if (result.digits < 10 || !(may_stop || may_round_up)) continue;
    result.digits += may_round_up && (!may_stop || rest.compare(unit, rest, 1) + i32(result.digits % 2) > 0);
    for (; result.digits % 10 == 0; result.digits /= 10) ++result.power;
    return result;
  }
}

// The float nearest to some digits times ten to a power, by long division.
PLINTH_ROUTINE double nearest(Natural& rest, i32 power, Format format) {
  if (rest.size == 0) return 0;
  if (rest.bits() <= format.bits && abs(power) <= (format.bits == 24 ? 10 : 22)) {
    // Both are exact, so the result is rounded once. A double has enough bits to round it again.
    const double digits = u64{rest.word(1)} << 32 | rest.word(0), unit = power_of_ten<double>(abs(power));
    return power < 0 ? digits / unit : digits * unit;
  }
  Natural unit(1);
  rest.scale(0, power), unit.scale(0, -power);
  const i32 gap = rest.bits() - unit.bits();
  rest.scale(-gap, 0), unit.scale(gap, 0);
  // The power of two of the quotient's next bit.
  i32 twos = gap + power;
  if (twos < format.least_power - 1) return 0;
  u64 mantissa = 0;
  for (; twos >= format.least_power && mantissa >> (format.bits - 1) == 0; --twos, rest.multiply(2)) {
    mantissa = 2 * mantissa + rest.reduce_by(unit);
  }
  const bool rounds_up = rest.reduce_by(unit) && (rest.size != 0 || mantissa % 2 == 1);
  return ldexp(static_cast<double>(mantissa + rounds_up), twos + 1);
}

// As Java has it: plain from 0.001 up to 1E7.
PLINTH_DEVICE void print(double value, Format format, Out& out) {
  if (value != value) return out.word("NaN");
  if (__double_as_longlong(value) < 0) out.byte('-');
  if (value == 0 || fabs(value) == INFINITY) return out.word(value == 0 ? "0.0" : "Infinity");
  const Decimal decimal = shortest(fabs(value), format);
  const i32 count = count_digits(decimal.digits), exponent = decimal.power + count - 1;
  const bool is_plain = exponent >= -3 && exponent < 7;
  const i32 places = is_plain ? -decimal.power : count - 1;
  const u64 whole = places < 0    ? decimal.digits * power_of_ten<u64>(-places)
                    : places < 20 ? decimal.digits / power_of_ten<u64>(places)
                                  : 0;
  out.digits(whole, count_digits(whole)), out.byte('.');
  out.digits(places > 0 ? decimal.digits : 0, greater(places, 1));
  if (!is_plain) out.word(exponent < 0 ? "E-" : "E"), out.digits(abs(exponent), count_digits(abs(exponent)));
}

PLINTH_DEVICE void parse(Scanner from, Format format, Out& out) {
  if (from.is_word("nan")) return out.real(NAN);
  const double sign = from.sign() ? -1 : 1;
  if (from.is_word("inf") || from.is_word("infinity")) return out.real(sign * INFINITY);
  Numeral numeral;
  if (!numeral.read(from) || !(from.is_done() || from.is_word("d") || from.is_word("f"))) return out.fail();
  if (numeral.digits.size() > MOST_FLOAT_DIGITS) return out.fail();
  if (numeral.digits.size() == 0 || numeral.power < -324) return out.real(sign * 0.0);
  if (numeral.power > 309) return out.real(sign * INFINITY);
  Natural digits(0);
  for (; numeral.digits.size() > 0; --numeral.power) digits.multiply(10, numeral.next_digit());
  out.real(sign * nearest(digits, numeral.power, format));
}

// Spark rounds the digits that a double prints as, so 1.005 becomes 1.01 although it is a little less.
PLINTH_DEVICE double round_to(double value, i64 places, bool to_even, Format format) {
  if (value == 0 || !(fabs(value) < INFINITY)) return value == 0 ? 0 : value;
  const Decimal decimal = shortest(fabs(value), Format::of(8));
  const i64 dropped = -places - decimal.power;
  if (dropped <= 0 || dropped > 18) return dropped <= 0 ? value : 0;
  const u64 unit = power_of_ten<u64>(dropped), kept = decimal.digits / unit, twice = 2 * (decimal.digits % unit);
  Natural digits(kept + (twice > unit || (twice == unit && (!to_even || kept % 2 == 1))));
  const double size = nearest(digits, -places, format);
  return value < 0 && size != 0 ? -size : size;
}

PLINTH_DEVICE void compute(FloatOp op, const Row& row, Out& out) {
  if (op == FloatOp::Print) return print(row.real(0), Format::of(row.column(0).width), out);
  const Format format = Format::of(row.args.width);
  if (op == FloatOp::Parse) return parse(Scanner::trimmed(row.text(0), false), format, out);
  out.real(round_to(row.real(0), row.integer_or(1, 0), op == FloatOp::RoundToEven, format));
}

}  // namespace

PLINTH_KERNEL(map_floats, MapArgs, MAP_THREADS) {
  map_rows<FloatOp>(args, [](FloatOp op, const Row& row, Out& out) { compute(op, row, out); });
}

}  // namespace plinth::map
