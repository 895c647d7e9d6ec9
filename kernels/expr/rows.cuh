// A thread's share of a tile, and how it is read from columns and written to them.
//
// Lane l has rows l, l + 32, l + 64 and so on, so that every access is coalesced wherever a slice starts. What is true
// or false of each of a thread's rows is a mask, with bit i for its row i.
#pragma once

#include "column/view.cuh"
#include "compute/numbers.cuh"
#include "expr/abi.h"

namespace plinth::expr {

template <u32 ROWS, class Visit>
PLINTH_DEVICE void each_row(Visit visit) {
#pragma unroll
  for (u32 i = 0; i < ROWS; ++i) visit(i);
}

template <u32 ROWS, class Test>
PLINTH_DEVICE u32 rows_where(Test test) {
  u32 mask = 0;
  each_row<ROWS>([&](u32 i) {
    if (test(i)) mask |= 1u << i;
  });
  return mask;
}

PLINTH_DEVICE bool has_row(u32 mask, u32 i) { return mask & 1u << i; }

PLINTH_DEVICE bool fits_64_bits(i128 value) { return static_cast<i64>(value >> 64) == static_cast<i64>(value) >> 63; }

// A double is held as its bits.
PLINTH_DEVICE double as_float(i64 number) { return __longlong_as_double(number); }
PLINTH_DEVICE i64 as_number(double value) { return __double_as_longlong(value); }

template <class Word, u32 ROWS>
struct Numbers {
  Word value[ROWS];
  u32 valid;
};

// A result that is good only if it `fits`.
template <class Word>
struct Checked {
  Word value;
  bool fits;
};

// The wanted rows whose bits are set. `first` is the position of the thread's first row.
template <u32 ROWS>
PLINTH_DEVICE u32 load_bits(Bytes bitmap, u64 first, u32 wanted) {
  u32 byte[ROWS];
  each_row<ROWS>([&](u32 i) { byte[i] = has_row(wanted, i) ? bitmap[first / 8 + i * (WARP_SIZE / 8)] : 0; });
  const u32 bit = 1u << first % 8;
  return rows_where<ROWS>([&](u32 i) { return byte[i] & bit; });
}

template <u32 ROWS>
PLINTH_DEVICE u32 load_validity(const ColumnView& column, u64 first, u32 wanted) {
  return column.validity.empty() ? wanted : load_bits<ROWS>(column.validity, first, wanted);
}

// Every load is issued before any is converted, so that they are all in flight together.
template <class Stored, class Word, u32 ROWS, class Convert>
PLINTH_DEVICE void load_as(Bytes bytes, u64 first, u32 wanted, Word (&value)[ROWS], Convert convert) {
  const Input<Stored> values = bytes.as<const Stored>();
  Stored stored[ROWS];
  each_row<ROWS>([&](u32 i) { stored[i] = has_row(wanted, i) ? values[first + i * WARP_SIZE] : Stored{}; });
  each_row<ROWS>([&](u32 i) { value[i] = convert(stored[i], i); });
}

// Reads the wanted rows of anything but strings, and gives those that a `Word` cannot hold.
template <class Word, u32 ROWS>
PLINTH_DEVICE u32 load_values(const ColumnView& column, u64 first, u32 wanted, Word (&value)[ROWS]) {
  u32 too_wide = 0;
  const Bytes bytes = column.values;
  const auto integer = [](Word stored, u32) { return stored; };
  const auto checked = [&](i128 stored, u32 i) {
    if (sizeof(Word) < sizeof(i128) && !fits_64_bits(stored)) too_wide |= 1u << i;
    return static_cast<Word>(stored);
  };
  const auto wide = [&](WideInt<2> stored, u32 i) { return checked(to_i128(stored.word), i); };
  const auto half = [](i16 bits, u32) { return as_number(Float16::term(bits)); };
  const auto single = [](float stored, u32) { return as_number(stored); };
  switch (column.storage) {
    case Storage::I8:
      load_as<i8>(bytes, first, wanted, value, integer);
      break;
    case Storage::I16:
      load_as<i16>(bytes, first, wanted, value, integer);
      break;
    case Storage::I32:
      load_as<i32>(bytes, first, wanted, value, integer);
      break;
    case Storage::I64:
    case Storage::F64:
      load_as<i64>(bytes, first, wanted, value, integer);
      break;
    case Storage::I128:
      load_as<WideInt<2>>(bytes, first, wanted, value, wide);
      break;
    case Storage::U8:
      load_as<u8>(bytes, first, wanted, value, integer);
      break;
    case Storage::U16:
      load_as<u16>(bytes, first, wanted, value, integer);
      break;
    case Storage::U32:
      load_as<u32>(bytes, first, wanted, value, integer);
      break;
    case Storage::U64:
      load_as<u64>(bytes, first, wanted, value, checked);
      break;
    case Storage::F16:
      load_as<i16>(bytes, first, wanted, value, half);
      break;
    case Storage::F32:
      load_as<float>(bytes, first, wanted, value, single);
      break;
    default:
      const u32 set = column.storage == Storage::Bits ? load_bits<ROWS>(bytes, first, wanted) : 0;
      each_row<ROWS>([&](u32 i) { value[i] = has_row(set, i); });
  }
  return too_wide;
}

// All 32 lanes call this, and write whole words.
template <u32 ROWS>
PLINTH_DEVICE void store_bits(Output<u32> bitmap, u64 first, u32 mask) {
  u32 own_word = 0;
  each_row<ROWS>([&](u32 i) {
    const u32 word = ballot(has_row(mask, i));
    if (lane_id() == i) own_word = word;
  });
  const u64 index = first / WARP_SIZE + lane_id();
  if (lane_id() < ROWS && index < bitmap.size) bitmap[index] = own_word;
}

template <class Stored, u32 ROWS, class ValueOf>
PLINTH_DEVICE void store_as(Output<u8> bytes, u64 first, u32 wanted, ValueOf value_of) {
  const Output<Stored> values = bytes.as<Stored>();
  each_row<ROWS>([&](u32 i) {
    if (has_row(wanted, i)) values[first + i * WARP_SIZE] = static_cast<Stored>(value_of(i));
  });
}

template <class Word, u32 ROWS>
PLINTH_DEVICE void store_values(const ExprArgs& args, u64 first, u32 wanted, const Word (&value)[ROWS]) {
  const auto integer = [&](u32 i) { return value[i]; };
  const auto real = [&](u32 i) { return as_float(value[i]); };
  switch (args.storage) {
    case Storage::I8:
    case Storage::U8:
      return store_as<u8, ROWS>(args.values, first, wanted, integer);
    case Storage::I16:
    case Storage::U16:
      return store_as<u16, ROWS>(args.values, first, wanted, integer);
    case Storage::I32:
    case Storage::U32:
      return store_as<u32, ROWS>(args.values, first, wanted, integer);
    case Storage::I128:
      return store_as<i128, ROWS>(args.values, first, wanted, integer);
    case Storage::F32:
      return store_as<float, ROWS>(args.values, first, wanted, real);
    default:
      return store_as<u64, ROWS>(args.values, first, wanted, integer);
  }
}

}  // namespace plinth::expr
