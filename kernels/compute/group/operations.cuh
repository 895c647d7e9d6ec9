// What can be accumulated for a group. Zero bits stand for no values in every one.
//
// An operation gives:  Value, ROWS          a value as it is loaded, and how many a thread loads at once
//                      Term                 what some values of one batch come to
//                      load(rows, values)   gives the rows that count
//                      term(value)
//                      merge(a, b)
//                      add(cell, term)      merges atomically into a Term in shared memory
//                      commit(words, term)  merges atomically into a group's totals, and says whether these may be
//                                           its first values
#pragma once

#include "column/row_set.cuh"
#include "common/atomic.cuh"
#include "compute/group/abi.h"
#include "compute/numbers.cuh"
#include "compute/order.cuh"

namespace plinth::group {

// The part of an operation that loads numbers.
struct OnNumbers {
  using Value = u64;
  static constexpr u32 ROWS = 8;

  const AccumulateArgs& args;

  PLINTH_DEVICE RowSet<ROWS> load(RowSet<ROWS> rows, Value (&values)[ROWS]) const {
    load_numbers(args.column, rows, values);
    return rows;
  }
};

// Nothing but the count that every operation has.
struct Count {
  struct Value {};
  struct Term {};
  static constexpr u32 ROWS = 8;

  const AccumulateArgs& args;

  PLINTH_DEVICE RowSet<ROWS> load(RowSet<ROWS> rows, Value (&)[ROWS]) const { return rows; }
  PLINTH_DEVICE Term term(Value) const { return {}; }
  PLINTH_DEVICE Term merge(Term, Term) const { return {}; }
  PLINTH_DEVICE void add(Term&, Term) const {}
  PLINTH_DEVICE bool commit(Output<u64>, Term) const { return true; }
};

// Exact sums of integers of WORDS words.
//
// A sum of several limbs needs no lock: whoever makes a limb wrap carries one into the next. Limbs that would gain
// nothing are skipped, so a small value costs one atomic whatever its type. Shared memory adds only 32 bits natively.
template <u32 WORDS>
struct ExactSum {
  // One more limb holds the sum of a batch. The number is odd, which spreads neighbouring terms over the banks.
  static constexpr u32 LIMBS = 2 * WORDS + 1;

  struct Term {
    u32 limb[LIMBS];
  };

  static PLINTH_DEVICE Term to_term(const WideInt<WORDS>& value, bool is_signed) {
    Term term;
#pragma unroll
    for (u32 i = 0; i + 1 < LIMBS; ++i) term.limb[i] = value.word[i / 2] >> i % 2 * 32;
    term.limb[LIMBS - 1] = is_signed ? value.sign_word() : 0;
    return term;
  }

  PLINTH_DEVICE Term merge(Term a, const Term& b) const {
    u64 carry = 0;
#pragma unroll
    for (u32 i = 0; i < LIMBS; ++i) {
      carry = (carry >> 32) + a.limb[i] + b.limb[i];
      a.limb[i] = carry;
    }
    return a;
  }

  PLINTH_DEVICE void add(Term& cell, const Term& term) const {
    bool carry = false;
#pragma unroll
    for (u32 i = 0; i < LIMBS; ++i) {
      const u32 gain = term.limb[i] + carry;
      if (gain != 0) carry = atomicAdd(&cell.limb[i], gain) > ~gain;
    }
  }

  PLINTH_DEVICE bool commit(Output<u64> words, const Term& term) const {
    bool carry = false, is_first = true;
#pragma unroll
    for (u32 i = 0; i < WORDS; ++i) {
      const u64 gain = (u64{term.limb[2 * i + 1]} << 32 | term.limb[2 * i]) + carry;
      if (gain == 0) continue;
      const u64 before = atomic_add(words[i], gain);
      carry = before > ~gain, is_first &= before == 0 || i != 0;
    }
    const u64 gain = i64{static_cast<i32>(term.limb[LIMBS - 1])} + carry;
    if (gain != 0) atomic_add(words[WORDS], gain);
    return is_first;
  }
};

struct IntegerSum : OnNumbers, ExactSum<1> {
  PLINTH_DEVICE Term term(u64 bits) const {
    const bool has_sign = is_signed(args.column.storage);
    const u64 sign = has_sign ? magnitude_bits(args.column.width) + 1 : 0;
    return to_term({{(bits ^ sign) - sign}}, has_sign);
  }
};

template <u32 WORDS>
struct WideSum : ExactSum<WORDS> {
  using Value = WideInt<WORDS>;
  static constexpr u32 ROWS = 8 / WORDS;

  const AccumulateArgs& args;

  PLINTH_DEVICE RowSet<ROWS> load(RowSet<ROWS> rows, Value (&values)[ROWS]) const {
    const Input<Value> stored = args.column.values.template as<const Value>().from(args.column.first_row);
    rows.each([&](u32 i) { values[i] = stored[rows.row(i)]; });
    return rows;
  }

  PLINTH_DEVICE auto term(const Value& value) const { return this->to_term(value, true); }
};

// The exact sum of the floats in one band. A value is the bits of a double.
struct FloatSum : ExactSum<2> {
  using Value = u64;
  static constexpr u32 ROWS = 4;

  const AccumulateArgs& args;

  PLINTH_DEVICE RowSet<ROWS> load(RowSet<ROWS> rows, Value (&values)[ROWS]) const {
    load_numbers(args.column, rows, values);
    u32 others = 0;
    rows = rows.where([&](u32 i) {
      if (args.column.width == 4) values[i] = __double_as_longlong(Float32::term(values[i]));
      if (args.column.width == 2) values[i] = __double_as_longlong(Float16::term(values[i]));
      const u32 band = band_of(values[i]);
      others |= u32{band != args.band} << band;
      return band == args.band;
    });
    if (others != 0 && !args.other_bands.empty() && (others & ~atomic_load(args.other_bands[0])) != 0) {
      atomicOr(&args.other_bands[0], others);
    }
    return rows;
  }

  PLINTH_DEVICE Term term(u64 bits) const {
    const u64 magnitude = bits & ~SIGN;
    if (magnitude >= infinity_bits(8)) {
      const bool is_nan = magnitude > infinity_bits(8);
      return to_term({{is_nan || bits < SIGN, is_nan || bits >= SIGN}}, false);
    }
    const u32 exponent = exponent_of(bits);
    const u128 shifted = u128{magnitude - (u64{exponent - 1} << 52)} << (exponent + BAND_BIAS) % BAND_EXPONENTS;
    const u128 value = bits < SIGN ? shifted : -shifted;
    return to_term({{static_cast<u64>(value), static_cast<u64>(value >> 64)}}, true);
  }

  // A subnormal has the least normal number's.
  static PLINTH_DEVICE u32 exponent_of(u64 bits) { return greater<u32>((bits & ~SIGN) >> 52, 1); }

  static PLINTH_DEVICE u32 band_of(u64 bits) {
    const u64 magnitude = bits & ~SIGN;
    if (magnitude >= infinity_bits(8)) return INFINITE_BAND;
    return magnitude == 0 ? USUAL_BAND : (exponent_of(bits) + BAND_BIAS) / BAND_EXPONENTS;
  }
};

// The greatest rank of a number, or the greatest of the ranks inverted.
struct NumberExtreme : OnNumbers {
  using Term = u64;

  PLINTH_DEVICE Term term(u64 bits) const {
    const u64 rank = to_rank(args.column.storage, args.column.width, bits);
    return args.wants_least ? ~rank : rank;
  }

  PLINTH_DEVICE Term merge(Term a, Term b) const { return greater(a, b); }
  PLINTH_DEVICE void add(Term& cell, Term term) const { atomic_max(cell, term); }
  PLINTH_DEVICE bool commit(Output<u64> words, Term term) const { return add(words[0], term), true; }
};

// The row, plus 1, of the extreme of values that do not fit a word.
struct RowOfExtreme {
  using Value = u32;
  using Term = u32;
  static constexpr u32 ROWS = 1;

  const AccumulateArgs& args;

  PLINTH_DEVICE RowSet<ROWS> load(RowSet<ROWS> rows, Value (&values)[ROWS]) const {
    return values[0] = rows.first, rows;
  }
  PLINTH_DEVICE Term term(Value row) const { return row + 1; }
  PLINTH_DEVICE Term merge(Term a, Term b) const { return a == 0 || (b != 0 && beats(b, a)) ? b : a; }

  PLINTH_DEVICE void add(Term& cell, Term term) const {
    for (Term expected = 0;;) {
      const Term holder = atomicCAS(&cell, expected, term);
      if (holder == expected || !beats(term, holder)) return;
      expected = holder;
    }
  }

  PLINTH_DEVICE bool commit(Output<u64> words, Term term) const { return add(words.as<u32>()[0], term), true; }

  PLINTH_DEVICE bool beats(Term a, Term b) const {
    return precedes(args.column, (args.wants_least ? a : b) - 1, args.column, (args.wants_least ? b : a) - 1);
  }
};

}  // namespace plinth::group
