// A column's rows, read one at a time and widened, so that a few kernels serve every type.
//
// Each class gives:  Value               a row's value
//                    at(row)             that value
//                    stored(row)         what a result holds that is a copy of the row
//                    is_less(a, b)       the order of min and max
// and for numbers:   Sum, term(value)    what values are added as
//                    real(value)         the value as a double, not yet divided by the unit
//                    difference(a, b)    a - b, rounded only after the subtraction
#pragma once

#include "column/text.cuh"
#include "column/view.cuh"
#include "compute/numbers.cuh"
#include "compute/reduce/abi.h"

namespace plinth::fold {

template <u32 WORDS>
PLINTH_DEVICE double to_double(const WideInt<WORDS>& value) {
  const WideInt<WORDS> magnitude = magnitude_of(value);
  double real = 0;
#pragma unroll
  for (u32 i = 1; i <= WORDS; ++i) real = real * 0x1p64 + static_cast<double>(magnitude.word[WORDS - i]);
  return value.sign_word() != 0 ? -real : real;
}

// What all layouts have in common. Rows count from the start of the slice.
struct Layout {
  const ColumnView& column;
  // What a stored number is divided by.
  double unit;

  PLINTH_DEVICE bool is_valid(u64 row) const { return column.validity.empty() || bit(column.validity, row); }

  // The row may be past the end. Each load sits behind a branch on the width, so only by prefetching does a thread
  // have several in flight.
  PLINTH_DEVICE void prefetch(u64 row) const {
    WideCursor(column.values).prefetch((column.first_row + row) * column.width);
  }

  // Where a list starts in its elements.
  PLINTH_DEVICE u64 start_of(u64 row) const { return position_at(column.offsets, column.first_row + row); }

  PLINTH_DEVICE bool bit(Bytes bits, u64 row) const { return bit_at(bits, column.first_row + row); }

  template <class T>
  PLINTH_DEVICE T load(u64 row) const {
    return column.values.as<const T>()[column.first_row + row];
  }
};

// Booleans, integers and decimals that fit in so many signed words.
template <u32 WORDS>
struct Integers : Layout {
  using Value = WideInt<WORDS>;
  using Sum = WideInt<WORDS + 1>;
  static constexpr bool ARE_NUMBERS = true, MAY_BE_INTEGERS = WORDS <= 2;

  PLINTH_DEVICE Value at(u64 row) const {
    if constexpr (WORDS == 1) {
      if (column.width == 8) return load<Value>(row);
      if (column.width == 4) {
        return Value::extend(is_signed(column.storage) ? i64{load<i32>(row)} : i64{load<u32>(row)});
      }
      if (column.width == 2) {
        return Value::extend(is_signed(column.storage) ? i64{load<i16>(row)} : i64{load<u16>(row)});
      }
      if (column.width == 1) return Value::extend(is_signed(column.storage) ? i64{load<i8>(row)} : i64{load<u8>(row)});
      return {{bit(column.values, row)}};
    } else {
      return WORDS == 2 && column.storage == Storage::U64 ? Value::extend(load<u64>(row)) : load<Value>(row);
    }
  }

  PLINTH_DEVICE Value stored(u64 row) const { return at(row); }
  static PLINTH_DEVICE bool is_less(const Value& a, const Value& b) { return a < b; }
  static PLINTH_DEVICE bool is_zero(const Value& value) { return value.is_zero(); }
  static PLINTH_DEVICE Sum term(const Value& value) { return Sum::extend(value); }
  static PLINTH_DEVICE double real(const Value& value) { return to_double(value); }
  static PLINTH_DEVICE double difference(const Value& a, const Value& b) {
    return to_double(term(a) + negated(term(b)));
  }
};

struct Floats : Layout {
  using Value = double;
  using Sum = double;
  static constexpr bool ARE_NUMBERS = true, MAY_BE_INTEGERS = false;

  PLINTH_DEVICE double at(u64 row) const {
    if (column.width == 8) return Float64::term(load<i64>(row));
    return column.width == 4 ? Float32::term(load<i32>(row)) : Float16::term(load<i16>(row));
  }

  PLINTH_DEVICE WideInt<1> stored(u64 row) const { return Integers<1>{{column, unit}}.at(row); }
  static PLINTH_DEVICE bool is_less(double a, double b) {
    return Float64::key(__double_as_longlong(a)) < Float64::key(__double_as_longlong(b));
  }
  static PLINTH_DEVICE bool is_zero(double value) { return value == 0; }
  // As in Spark, a sum starts from 0.0, so it is never -0.0.
  static PLINTH_DEVICE double term(double value) { return 0.0 + value; }
  static PLINTH_DEVICE double real(double value) { return value; }
  static PLINTH_DEVICE double difference(double a, double b) { return a - b; }
};

// Strings and binary, which compare as unsigned bytes.
struct ByteStrings : Layout {
  struct Value {
    Extent extent;
    // The first 8 bytes, which settle most comparisons.
    u64 prefix;
  };
  using Sum = u64;
  static constexpr bool ARE_NUMBERS = false, MAY_BE_INTEGERS = false;

  // Whether a whole warp makes each comparison together.
  bool is_by_warp = false;

  PLINTH_DEVICE Value at(u64 row) const {
    const Extent extent = extent_at(column, row);
    return {extent, swap_bytes(word_at(column.values, extent, 0))};
  }

  // The row's number, by which the host then gathers the strings.
  PLINTH_DEVICE WideInt<1> stored(u64 row) const { return {{row}}; }

  PLINTH_DEVICE bool is_less(const Value& a, const Value& b) const {
    if (a.prefix != b.prefix) return a.prefix < b.prefix;
    const Text x = {column.values, a.extent}, y = {column.values, b.extent};
    return (is_by_warp ? x.compare_by_warp(y) : x.compare(y, 8)).order < 0;
  }
};

}  // namespace plinth::fold
