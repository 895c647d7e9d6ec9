// Mathematics and bits. `map.cuh` has the contract, and `compute/map/math.rs` the CPU code.

#include "compute/map/map.cuh"

namespace plinth::map {
namespace {

// The quotient of a number and ten to a power.
PLINTH_DEVICE i128 drop_digits(MathOp op, i128 value, u32 count) {
  const u128 size = magnitude_of(value), unit = power_of_ten<u128>(count);
  const u128 kept = size >> 64 == 0 && count < 20 ? u64(size) / u64(unit) : size / unit,
             twice = 2 * (size - kept * unit);
  const bool grows = op == MathOp::Round         ? twice >= unit
                     : op == MathOp::RoundToEven ? twice + kept % 2 > unit
                                                 : twice != 0 && (value < 0) == (op == MathOp::Floor);
  return static_cast<i128>(value < 0 ? -(kept + grows) : kept + grows);
}

PLINTH_DEVICE void round_exact(MathOp op, const Row& row, Out& out) {
  const i64 places = lesser<i64>(row.integer_or(1, 0), row.args.scale), dropped = row.args.scale - places;
  const i128 kept = dropped > 38 ? 0 : drop_digits(op, row.exact(0), dropped);
  if (kept == 0) return;
  const i128 unit = power_of_ten<i128>(row.args.result_scale - places), most = static_cast<i128>(~u128{0} >> 1) / unit;
  if (kept > most || kept < -most) return out.fail();
  (row.args.wraps && row.args.is_integer) ? out.number(kept * unit) : out.exact(kept * unit);
}

// As the JVM makes a long of it.
PLINTH_DEVICE i64 saturated(double value) {
  return value != value ? 0 : value >= 0x1p63 ? INT64_MAX : value <= -0x1p63 ? INT64_MIN : static_cast<i64>(value);
}

PLINTH_DEVICE void of_integers(MathOp op, const Row& row, Out& out) {
  const i64 a = row.integer(0), b = row.integer_or(1, 0);
  const u32 bits = 8 * row.column(0).width, shift = b & (bits - 1);
  switch (op) {
    case MathOp::Quotient:
      if (b == 0 || (!row.args.wraps && b == -1 && a == INT64_MIN)) return out.fail();
      return out.number(b == -1 ? -i128{a} : i128{a / b});
    case MathOp::BitAnd:
      return out.number(a & b);
    case MathOp::BitOr:
      return out.number(a | b);
    case MathOp::BitXor:
      return out.number(a ^ b);
    case MathOp::BitNot:
      return out.number(~a);
    case MathOp::BitCount:
      return out.number(__popcll(a));
    case MathOp::ShiftLeft:
      return out.number(static_cast<u64>(a) << shift);
    case MathOp::ShiftRight:
      return out.number(a >> shift);
    default:
      return out.number((a & low_bytes(bits / 8)) >> shift);
  }
}

PLINTH_DEVICE double of_reals(MathOp op, double x, double y) {
  switch (op) {
    case MathOp::Sqrt:
      return sqrt(x);
    case MathOp::Cbrt:
      return cbrt(x);
    case MathOp::Exp:
      return exp(x);
    case MathOp::Expm1:
      return expm1(x);
    case MathOp::Ln:
      return log(x);
    case MathOp::Log10:
      return log10(x);
    case MathOp::Log1p:
      return log1p(x);
    // Java and C differ here.
    case MathOp::Pow:
      return y != y || (fabs(x) == 1 && fabs(y) == INFINITY) ? NAN : pow(x, y);
    case MathOp::Sin:
      return sin(x);
    case MathOp::Cos:
      return cos(x);
    case MathOp::Tan:
      return tan(x);
    case MathOp::Asin:
      return asin(x);
    case MathOp::Acos:
      return acos(x);
    case MathOp::Atan:
      return atan(x);
    case MathOp::Atan2:
      return atan2(x + 0.0, y + 0.0);
    case MathOp::Sinh:
      return sinh(x);
    case MathOp::Cosh:
      return cosh(x);
    case MathOp::Tanh:
      return tanh(x);
    case MathOp::Hypot:
      return hypot(x, y);
    case MathOp::Rint:
      return rint(x);
    default:
      return x > 0 ? 1 : x < 0 ? -1 : x;
  }
}

PLINTH_DEVICE void compute(MathOp op, const Row& row, Out& out) {
  if (op <= MathOp::Ceil && !is_float(row.column(0).storage)) return round_exact(op, row, out);
  if (op <= MathOp::Ceil) return out.number(saturated(op == MathOp::Floor ? floor(row.real(0)) : ceil(row.real(0))));
  if (op <= MathOp::ShiftRightUnsigned) return of_integers(op, row, out);
  const double x = row.real(0);
  if (op == MathOp::Log1p ? x <= -1 : (op == MathOp::Ln || op == MathOp::Log10) && x <= 0) return out.null();
  out.real(of_reals(op, x, row.count() > 1 ? row.real(1) : 0));
}

}  // namespace

PLINTH_KERNEL(map_math, MapArgs, MAP_THREADS) {
  map_rows<MathOp>(args, [](MathOp op, const Row& row, Out& out) { compute(op, row, out); });
}

}  // namespace plinth::map
