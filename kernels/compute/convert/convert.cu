// Gives a column's values another type.
//
// Work:    a thread for each row, striding over the grid.
// Reads:   args.validity, and args.from at the rows that are not null.
// Writes:  every row of args.to; zero where the row is null or does not fit.
// Failure: args.overflow gets the first job and row whose value does not fit.
#include "common/atomic.cuh"
#include "common/bitmap.cuh"
#include "common/cursor.cuh"
#include "compute/convert/abi.h"
#include "compute/numbers.cuh"

namespace plinth {
namespace {

PLINTH_DEVICE bool is_valid(const ConvertArgs& args, u64 row) {
  return args.validity.empty() || bit_at(args.validity, row);
}

PLINTH_DEVICE void report_overflow(const ConvertArgs& args, u64 row) {
  atomic_max(args.overflow[0], ~(args.job << CONVERT_ROW_BITS | row));
}

template <class T>
PLINTH_DEVICE i64 load_extended(const ConvertArgs& args, u64 row) {
  const T value = args.from.as<const T>()[row];
  return args.numbers == Numbers::Signed ? i64{value} : i64{static_cast<std::make_unsigned_t<T>>(value)};
}

// An unsigned integer of 64 bits keeps its bits.
PLINTH_DEVICE i64 load_integer(const ConvertArgs& args, u64 row) {
  if (args.from_width == 8) return args.from.as<const i64>()[row];
  if (args.from_width == 4) return load_extended<i32>(args, row);
  return args.from_width == 2 ? load_extended<i16>(args, row) : load_extended<i8>(args, row);
}

template <u32 WORDS>
PLINTH_DEVICE WideInt<WORDS> load_wide(const ConvertArgs& args, u64 row) {
  if constexpr (WORDS == 4) {
    if (args.from_width == 32) return args.from.as<const WideInt<4>>()[row];
  }
  if constexpr (WORDS >= 2) {
    if (args.from_width == 16) return WideInt<WORDS>::extend(args.from.as<const WideInt<2>>()[row]);
    if (args.numbers == Numbers::Unsigned) return WideInt<WORDS>::extend(static_cast<u64>(load_integer(args, row)));
  }
  return WideInt<WORDS>::extend(load_integer(args, row));
}

template <u32 WORDS>
PLINTH_DEVICE void store_wide(const ConvertArgs& args, u64 row, const WideInt<WORDS>& value) {
  if (args.to_width == 1) args.to[row] = value.word[0];
  if (args.to_width == 2) args.to.as<u16>()[row] = value.word[0];
  if (args.to_width == 4) args.to.as<u32>()[row] = value.word[0];
#pragma unroll
  for (u32 i = 0; i < WORDS; ++i) {
    if (i < args.to_width / 8) args.to.as<u64>()[row * (args.to_width / 8) + i] = value.word[i];
  }
}

template <u32 WORDS>
PLINTH_DEVICE WideInt<WORDS> wrapping_product(const WideInt<WORDS>& a, const WideInt<WORDS>& b) {
  WideInt<WORDS> product = {};
#pragma unroll
  for (u32 i = 0; i < WORDS; ++i) {
    u128 carry = 0;
#pragma unroll
    for (u32 j = 0; i + j < WORDS; ++j) {
      carry += u128{a.word[i]} * b.word[j] + product.word[i + j];
      product.word[i + j] = static_cast<u64>(carry);
      carry >>= 64;
    }
  }
  return product;
}

// The bounds are on the value before it is multiplied, so a product that is kept has not wrapped.
template <u32 WORDS>
PLINTH_DEVICE void scale(const ConvertArgs& args) {
  const auto least = from_words<WORDS>(args.least), greatest = from_words<WORDS>(args.greatest);
  for (u64 row = thread_in_grid(); row < args.rows; row += threads_in_grid()) {
    auto value = is_valid(args, row) ? load_wide<WORDS>(args, row) : WideInt<WORDS>{};
    if (value < least || greatest < value) {
      report_overflow(args, row);
      value = {};
    }
    store_wide(args, row, wrapping_product(value, from_words<WORDS>(args.factor)));
  }
}

PLINTH_DEVICE double load_double(const ConvertArgs& args, u64 row) {
  if (args.numbers != Numbers::Float) return load_integer(args, row);
  return args.from_width == 2 ? Float16::term(args.from.as<const i16>()[row]) : args.from.as<const float>()[row];
}

}  // namespace

PLINTH_KERNEL(scale_64, ConvertArgs, CONVERT_THREADS) { scale<1>(args); }
PLINTH_KERNEL(scale_128, ConvertArgs, CONVERT_THREADS) { scale<2>(args); }
PLINTH_KERNEL(scale_256, ConvertArgs, CONVERT_THREADS) { scale<4>(args); }

PLINTH_KERNEL(convert_to_float, ConvertArgs, CONVERT_THREADS) {
  for (u64 row = thread_in_grid(); row < args.rows; row += threads_in_grid()) {
    const double value = is_valid(args, row) ? load_double(args, row) : 0;
    if (args.to_width == 4) args.to.as<float>()[row] = static_cast<float>(value);
    if (args.to_width == 8) args.to.as<double>()[row] = value;
  }
}

PLINTH_KERNEL(convert_int96, ConvertArgs, CONVERT_THREADS) {
  const WideCursor stored(args.from);
  for (u64 row = thread_in_grid(); row < args.rows; row += threads_in_grid()) {
    i128 nanoseconds = 0;
    if (is_valid(args, row)) {
      const i128 day = i128{static_cast<i32>(stored.load32(row * 12 + 8))} - JULIAN_DAY_OF_EPOCH;
      nanoseconds = day * NANOSECONDS_PER_DAY + static_cast<i64>(stored.load64(row * 12));
    }
    const bool fits = nanoseconds == static_cast<i64>(nanoseconds);
    if (!fits) report_overflow(args, row);
    args.to.as<i64>()[row] = fits ? static_cast<i64>(nanoseconds) : 0;
  }
}

// It reads nothing, and writes one offset more than there are rows.
PLINTH_KERNEL(even_offsets, ConvertArgs, CONVERT_THREADS) {
  for (u64 row = thread_in_grid(); row <= args.rows; row += threads_in_grid()) {
    store_wide(args, row, WideInt<1>{{row * args.from_width}});
  }
}

}  // namespace plinth
