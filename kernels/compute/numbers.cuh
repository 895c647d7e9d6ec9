// How each kind of number is ordered and added.
//
// A kind gives:  Stored   a value as it lies in a column
//                Key      what values are compared as; LEAST and GREATEST bound it
//                Term     what up to 64 values are added as, cheaply and exactly
//                Sum      what any number of terms are added as
#pragma once

#include <limits>
#include <type_traits>

#include "column/floats.cuh"
#include "common/wide_int.cuh"

namespace plinth {

template <class T>
struct Integer {
  using Stored = T;
  using Key = std::conditional_t<sizeof(T) < 4, i32, T>;
  using Sum = WideInt<2>;
  using Term = std::conditional_t<sizeof(T) < 4, i32, std::conditional_t<sizeof(T) == 4, i64, Sum>>;

  static constexpr Key LEAST = std::numeric_limits<T>::min(), GREATEST = std::numeric_limits<T>::max();

  static PLINTH_DEVICE Key least() { return LEAST; }
  static PLINTH_DEVICE Key greatest() { return GREATEST; }
  static PLINTH_DEVICE Key key(T value) { return value; }
  static PLINTH_DEVICE bool is_zero(T value) { return value == 0; }

  static PLINTH_DEVICE Term term(T value) {
    if constexpr (sizeof(T) == 8) {
      return Sum::extend(value);
    } else {
      return value;
    }
  }

  static PLINTH_DEVICE Sum sum(Term term) {
    if constexpr (sizeof(T) == 8) {
      return term;
    } else {
      return Sum::extend(i64{term});
    }
  }
};

// Decimals of 128 and 256 bits. One more word holds the sum of 2^64 of them.
template <u32 WORDS>
struct WideInteger {
  using Stored = WideInt<WORDS>;
  using Key = Stored;
  using Sum = WideInt<WORDS + 1>;
  using Term = Sum;

  static PLINTH_DEVICE Key least() { return with_sign_flipped(Key::extend(i64{0})); }
  static PLINTH_DEVICE Key greatest() { return with_sign_flipped(Key::extend(i64{-1})); }
  static PLINTH_DEVICE Key key(Stored value) { return value; }
  static PLINTH_DEVICE bool is_zero(Stored value) { return value.is_zero(); }
  static PLINTH_DEVICE Term term(Stored value) { return Sum::extend(value); }
  static PLINTH_DEVICE Sum sum(Term term) { return term; }

  static PLINTH_DEVICE Key with_sign_flipped(Key value) {
    value.word[WORDS - 1] ^= u64{1} << 63;
    return value;
  }
};

// A float, handled as the signed integer with its bits.
template <class Bits>
struct Float {
  using Stored = Bits;
  using Key = typename Integer<Bits>::Key;
  using Sum = double;
  using Term = double;

  static constexpr Key MAGNITUDE = Integer<Bits>::GREATEST;

  static PLINTH_DEVICE Key least() { return Integer<Bits>::LEAST; }
  static PLINTH_DEVICE Key greatest() { return MAGNITUDE; }
  static PLINTH_DEVICE bool is_zero(Bits bits) { return (bits & MAGNITUDE) == 0; }
  static PLINTH_DEVICE Sum sum(Term term) { return term; }

  static PLINTH_DEVICE Key key(Key bits) { return float_key(bits, sizeof(Bits)); }

  static PLINTH_DEVICE Term term(Bits bits) {
    if constexpr (sizeof(Bits) == 8) {
      return __longlong_as_double(bits);
    } else if constexpr (sizeof(Bits) == 4) {
      return __int_as_float(bits);
    } else {
      // Moved into a float's fields, a half is 2^112 too small; infinities and NaNs need the exponent filled instead.
      const u32 moved = static_cast<u32>(i32{bits}) << 13 & 0x8fffe000;
      if ((bits & MAGNITUDE) >= static_cast<Key>(infinity_bits(2))) return __uint_as_float(moved | 0x7f800000);
      return __uint_as_float(moved) * 0x1p112f;
    }
  }
};

using Float16 = Float<i16>;
using Float32 = Float<i32>;
using Float64 = Float<i64>;

}  // namespace plinth
