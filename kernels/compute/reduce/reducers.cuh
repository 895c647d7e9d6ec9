// What one thread knows of the rows that it has seen, for each way that values are stored.
//
// A reducer gives:  State           the `Totals` of some rows, in its own types
//                   nothing()       the state of no rows
//                   merge(a, b)     the state of two sets of rows
//                   scan()          the state of this thread's share of the column
#pragma once

#include <cstring>

#include "common/cursor.cuh"
#include "common/packed.cuh"
#include "compute/numbers.cuh"
#include "compute/reduce/abi.h"

namespace plinth {

template <class Key, class Sum>
struct ReduceState {
  u64 count, nonzero;
  Key min, max;
  Sum sum;
};

// The validity bits of `count` rows, at most 32.
PLINTH_DEVICE u32 valid_rows(const ReduceArgs& args, u64 row, u32 count) {
  return args.column.validity.empty() ? low_bits(count)
                                      : WideCursor(args.column.validity).bits(0, args.column.first_row + row, count);
}

template <class Kind>
struct NumberReducer {
  using Stored = typename Kind::Stored;
  using State = ReduceState<typename Kind::Key, typename Kind::Sum>;

  // Values are loaded 16 bytes at a time. Wider ones are only known to be aligned to their words.
  static constexpr u32 PER_VECTOR = sizeof(Stored) < 16 ? 16 / sizeof(Stored) : 1;
  static constexpr u32 VECTOR_ALIGNMENT = sizeof(Stored) < 16 ? 16 : 8;
  static constexpr u32 VECTORS_IN_FLIGHT = sizeof(Stored) <= 16 ? 4 : 2;
  static constexpr u32 ALL_VALID = (1u << PER_VECTOR) - 1;

  struct alignas(VECTOR_ALIGNMENT) Vector {
    Stored value[PER_VECTOR];
  };

  const ReduceArgs& args;

  PLINTH_DEVICE State nothing() const { return {0, 0, Kind::greatest(), Kind::least(), {}}; }

  PLINTH_DEVICE State merge(const State& a, const State& b) const {
    return {a.count + b.count, a.nonzero + b.nonzero, lesser(a.min, b.min), greater(a.max, b.max), a.sum + b.sum};
  }

  PLINTH_DEVICE State scan() const {
    const Input<Stored> values = args.column.values.as<const Stored>().slice(args.column.first_row, args.column.rows);
    const u64 head = values.count_before_aligned(VECTOR_ALIGNMENT);
    const Input<Vector> vectors = values.from(head).template as<const Vector>();
    State state = args.column.validity.empty() ? scan_vectors<false>(vectors, head) : scan_vectors<true>(vectors, head);

    // The few values before and after the vectors get a thread each.
    const u64 row = thread_in_grid() < head ? thread_in_grid() : thread_in_grid() + vectors.size * PER_VECTOR;
    if (row < values.size) add<1, true>(state, &values[row], valid_rows(args, row, 1));
    return state;
  }

 private:
  template <bool HAS_NULLS>
  PLINTH_DEVICE State scan_vectors(Input<Vector> vectors, u64 first_row) const {
    constexpr u32 TILE = VECTORS_IN_FLIGHT * REDUCE_THREADS;
    const u64 tiles = vectors.size / TILE;
    State state = nothing();
    for (u64 tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
      const u64 first = tile * TILE + threadIdx.x;
      Vector loaded[VECTORS_IN_FLIGHT];
      u32 valid[VECTORS_IN_FLIGHT];
#pragma unroll
      for (u32 i = 0; i < VECTORS_IN_FLIGHT; ++i) loaded[i] = load_whole(vectors[first + i * REDUCE_THREADS]);
#pragma unroll
      for (u32 i = 0; i < VECTORS_IN_FLIGHT; ++i) {
        valid[i] = HAS_NULLS ? valid_in_tile(first_row, tile * TILE, i) : ALL_VALID;
      }
#pragma unroll
      for (u32 i = 0; i < VECTORS_IN_FLIGHT; ++i) add<PER_VECTOR, HAS_NULLS>(state, loaded[i].value, valid[i]);
    }
    for (u64 index = tiles * TILE + thread_in_grid(); index < vectors.size; index += threads_in_grid()) {
      const u32 valid = HAS_NULLS ? valid_rows(args, first_row + index * PER_VECTOR, PER_VECTOR) : ALL_VALID;
      add<PER_VECTOR, HAS_NULLS>(state, load_whole(vectors[index]).value, valid);
    }
    return state;
  }

  // The validity of this thread's nth vector in a whole tile. Single bytes need no branch, so all of a tile's loads
  // are in flight together, and which bytes and bits a thread takes is the same in every tile.
  PLINTH_DEVICE u32 valid_in_tile(u64 first_row, u64 first_vector, u32 nth) const {
    constexpr u32 STEP = REDUCE_THREADS * PER_VECTOR / 8;
    const u64 first_bit = args.column.first_row + first_row;
    const u32 bit = first_bit % 8 + threadIdx.x * PER_VECTOR, shift = bit % 8;
    const Bytes bytes = args.column.validity.from(first_bit / 8 + first_vector * PER_VECTOR / 8 + bit / 8 + nth * STEP);
    u32 window = 0;
#pragma unroll
    for (u32 byte = 0; 8 * byte < PER_VECTOR + 7; ++byte) {
      if (8 * byte < shift + PER_VECTOR) window |= Cursor(bytes.slice(0, byte + 1)).byte(byte) << 8 * byte;
    }
    return window >> shift & ALL_VALID;
  }

  // Left to itself the compiler loads narrow values one by one, each where it is used.
  static PLINTH_DEVICE Vector load_whole(const Vector& vector) {
    if constexpr (sizeof(Stored) < 16) {
      const uint4 words = Input<Vector>{&vector, 1}.template as<const uint4>()[0];
      Vector loaded;
      memcpy(&loaded, &words, sizeof(words));
      return loaded;
    } else {
      return vector;
    }
  }

  template <u32 COUNT, bool HAS_NULLS>
  PLINTH_DEVICE void add(State& state, const Stored* values, u32 valid) const {
    const auto each_valid = [&](auto use) {
#pragma unroll
      for (u32 i = 0; i < COUNT; ++i) {
        if (valid >> i & 1) use(values[i]);
      }
    };
    // One by one, narrow values with nulls among them would take longer to work through than to load.
    constexpr bool IS_PACKED = COUNT >= 8 && std::is_same_v<Kind, Integer<Stored>>;
    state.count += __popc(valid);
    if constexpr (IS_PACKED) {
      if (args.wanted & WANT_MIN) state.min = lesser(state.min, nearest<HAS_NULLS>(Kind::LEAST, values, valid));
      if (args.wanted & WANT_MAX) state.max = greater(state.max, nearest<HAS_NULLS>(Kind::GREATEST, values, valid));
    } else {
      if (args.wanted & WANT_MIN) each_valid([&](Stored value) { state.min = lesser(state.min, Kind::key(value)); });
      if (args.wanted & WANT_MAX) each_valid([&](Stored value) { state.max = greater(state.max, Kind::key(value)); });
    }
    if (args.wanted & WANT_SUM) {
      typename Kind::Term terms = {};
      if constexpr (IS_PACKED && sizeof(Stored) == 1) {
#pragma unroll
        for (u32 i = 0; i < 4; ++i) {
          terms = add_weighted_bytes<Stored>(terms, word_of(values, i), bits_to_bytes(valid >> 4 * i));
        }
      } else {
        each_valid([&](Stored value) { terms = terms + Kind::term(value); });
      }
      state.sum = state.sum + Kind::sum(terms);
    }
    if (args.wanted & WANT_NONZERO) {
      u32 nonzero = 0;
      each_valid([&](Stored value) { nonzero += !Kind::is_zero(value); });
      state.nonzero += nonzero;
    }
  }

  static PLINTH_DEVICE u32 word_of(const Stored* values, u32 index) {
    u32 word;
    memcpy(&word, values + index * sizeof(word) / sizeof(Stored), sizeof(word));
    return word;
  }

  // Of a vector of 8-bit or 16-bit integers, the one nearest to an end of their range; the other end if all are null.
  // An exclusive or with that end gives the distance from it.
  template <bool HAS_NULLS>
  static PLINTH_DEVICE i32 nearest(i32 end, const Stored* values, u32 valid) {
    constexpr u32 BITS = 8 * sizeof(Stored), ONES = (1u << BITS) - 1;
    const auto distances = [&](u32 index) {
      const u32 present = HAS_NULLS ? bits_to_masks<Stored>(valid, index) : ~0u;
      return (word_of(values, index) ^ (end & ONES) * (~0u / ONES)) | ~present;
    };
    u32 least = ~0u;
#pragma unroll
    for (u32 i = 0; i < 4; i += sizeof(Stored)) {
      // A half is ordered by its upper byte first, so bytes take two turns.
      least = least_halves(least, distances(i), BITS == 8 ? distances(i) << 8 : distances(i + 1));
    }
    return static_cast<Stored>(lesser(least, least << 16) >> (32 - BITS) ^ end);
  }
};

// Booleans. The host derives every reduction from the two counts.
struct BitReducer {
  using State = ReduceState<u32, u64>;

  const ReduceArgs& args;

  PLINTH_DEVICE State nothing() const { return {}; }
  PLINTH_DEVICE State merge(const State& a, const State& b) const {
    return {a.count + b.count, a.nonzero + b.nonzero, 0, 0, 0};
  }

  PLINTH_DEVICE State scan() const {
    State state = nothing();
    for (u64 row = thread_in_grid() * 32; row < args.column.rows; row += threads_in_grid() * 32) {
      const u32 valid = valid_rows(args, row, lesser<u64>(32, args.column.rows - row));
      state.count += __popc(valid);
      state.nonzero += __popc(valid & WideCursor(args.column.values).bits(0, args.column.first_row + row, 32));
    }
    return state;
  }
};

}  // namespace plinth
