// What a function of rows is written against: it reads one row's arguments from a `Row`, and gives its result to an
// `Out`. `map.cuh` runs it over a batch.
#pragma once

#include "column/text.cuh"
#include "column/view.cuh"
#include "common/powers.cuh"
#include "common/wide_int.cuh"
#include "compute/map/abi.h"

// For what is long and has many callers.
#define PLINTH_ROUTINE [[maybe_unused]] static __device__ __noinline__

namespace plinth::map {

PLINTH_DEVICE Text text_at(const ColumnView& column, u64 row) { return {column.values, extent_at(column, row)}; }

// A boolean, an integer, a time, or a decimal without its point.
PLINTH_DEVICE i128 exact_at(const ColumnView& column, u64 row) {
  if (column.storage == Storage::I128) {
    const Input<u64> words = column.values.as<const u64>().from(2 * (column.first_row + row));
    return to_i128({words[0], words[1]});
  }
  const u64 bits = number_at(column, row);
  return is_signed(column.storage) ? i128{sign_extended(bits, column.width)} : i128{bits};
}

// The arguments of one row, by their places.
struct Row {
  const MapArgs& args;
  u64 row;

  PLINTH_DEVICE u32 count() const { return args.arguments.size; }
  PLINTH_DEVICE const ColumnView& column(u32 place) const { return args.arguments[place]; }
  // A column of one row is a constant.
  PLINTH_DEVICE u64 row_in(u32 place) const { return column(place).rows == 1 ? 0 : row; }

  PLINTH_DEVICE bool has(u32 place) const { return is_valid(column(place), row_in(place)); }
  PLINTH_DEVICE Text text(u32 place) const { return text_at(column(place), row_in(place)); }
  PLINTH_DEVICE i128 exact(u32 place) const { return exact_at(column(place), row_in(place)); }
  PLINTH_DEVICE i64 integer(u32 place) const { return static_cast<i64>(exact(place)); }
  PLINTH_DEVICE i64 integer_or(u32 place, i64 otherwise) const { return place < count() ? integer(place) : otherwise; }

  PLINTH_DEVICE double real(u32 place) const {
    const u64 bits = number_at(column(place), row_in(place));
    return column(place).width == 4 ? __uint_as_float(bits) : __longlong_as_double(bits);
  }

  // A constant that the host has made for the function. It is empty if it was not given.
  template <class T>
  PLINTH_DEVICE Input<T> table(u32 place) const {
    return place < count() ? column(place).values.as<const T>() : Input<T>{};
  }

  // The rows of args.elements that the first argument's list has.
  PLINTH_DEVICE Extent list() const {
    const u64 position = column(0).first_row + row_in(0);
    const Positions& offsets = column(0).offsets;
    return clamped(position_at(offsets, position), position_at(offsets, position + 1), args.elements.rows);
  }
};

// One row's result. It is the number, or else the bytes that it is given, unless it is made null.
struct Out {
  // A part of a result that is this long is left for the whole warp to copy.
  static constexpr u64 LONG_TEXT = MAP_STAGED_BYTES + 1;

  const MapArgs& args;
  i128 value = 0;
  bool is_null = false, has_failed = false;
  // The bytes and the list's items so far.
  u64 size = 0, items = 0;
  // Where the bytes go, in either kind of memory. While they are measured there is no room.
  u8* to = nullptr;
  u64 room = 0, first_byte = 0, first_item = 0, item_room = 0;
  Text long_text = {};
  u64 long_text_place = 0;

  PLINTH_DEVICE void null() { is_null = true; }
  PLINTH_DEVICE void fail() { is_null = has_failed = true; }

  // Its low bits.
  PLINTH_DEVICE void number(i128 number) { value = number; }

  PLINTH_DEVICE bool fits(i128 number) const {
    return number >= to_i128(args.least) && number <= to_i128(args.greatest);
  }

  PLINTH_DEVICE void exact(i128 number) { fits(number) ? this->number(number) : fail(); }

  PLINTH_DEVICE void real(double number) {
    value = args.width == 4 ? i64{__float_as_uint(static_cast<float>(number))} : __double_as_longlong(number);
  }

  PLINTH_DEVICE void byte(u32 byte) {
    if (size < room) to[size] = byte;
    ++size;
  }

  // The lowest `count` bytes of a word, lowest first.
  PLINTH_DEVICE void bytes(u64 word, u32 count) {
    if (size + count <= room) {
#pragma unroll
      for (u32 i = 0; i < 8; ++i) {
        if (i < count) to[size + i] = word >> 8 * i;
      }
    }
    size += count;
  }

  PLINTH_DEVICE void word(const char* letters) {
    while (*letters != 0) byte(*letters++);
  }

  // The last `count` decimal digits of a number.
  PLINTH_DEVICE void digits(u64 number, u32 count) {
    size += count;
    if (size > room) return;
    u8 *at = to + size, *const first = at - count;
    for (; at != first && number >> 32 != 0; number /= 10) *--at = '0' + number % 10;
    for (u32 rest = number; at != first; rest /= 10) *--at = '0' + rest % 10;
  }

  PLINTH_DEVICE void text(const Text& text) {
    const u64 end = size + text.size();
    if (end <= room && text.size() >= LONG_TEXT && long_text.size() == 0) {
      long_text = text, long_text_place = size;
    } else if (end <= room) {
      for (u64 at = 0; at < text.size(); at += 8) bytes(text.word(at), lesser<u64>(8, text.size() - at));
    }
    size = end;
  }

  PLINTH_DEVICE void repeat(const Text& text, u64 times) {
    const u64 end = size + text.size() * times;
    while (end <= room && size < end) this->text(text);
    size = end;
  }

  // The bytes since the last item make one more.
  PLINTH_DEVICE void end_item() {
    if (items < item_room && count_of(args.bytes.offsets) != 0) {
      set_position(args.bytes.offsets, first_item + items + 1, first_byte + size);
    }
    ++items;
  }
};

// How many digits a number has, and at least `least`.
PLINTH_DEVICE u32 count_digits(u64 number, u32 least = 1) {
  u32 count = 1;
  for (; number >> 32 != 0; number /= 1'000'000'000) count += 9;
#pragma unroll
  for (u64 power = 10; power <= 1'000'000'000; power *= 10) count += static_cast<u32>(number) >= power;
  return greater(count, least);
}

}  // namespace plinth::map
