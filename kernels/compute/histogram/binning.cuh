// From a value to its bin. `histogram/axis.rs` defines the answer, and `rule.rs` shows why the lines are exact.
//
// Values are handled as unsigned integers of their width. Subtracting the least that is counted wraps around, so one
// comparison finds those outside the range, signed or not.
#pragma once

#include "compute/histogram/abi.h"
#include "compute/numbers.cuh"

namespace plinth {

// The bins that one block counts. A place is a bin's position among them.
struct Window {
  static constexpr u32 OUTSIDE = 0xffffffff;

  u64 first;
  u32 size;

  PLINTH_DEVICE u32 place_of(u64 bin) const { return bin - first < size ? static_cast<u32>(bin - first) : OUTSIDE; }
};

namespace binning {

constexpr u64 NO_BIN = ~u64{0};

// How far a value lies above the least that is counted. It is unsigned.
using Offset = WideInt<VALUE_WORDS>;

template <class T>
PLINTH_DEVICE Offset offset_of(const IntegerRange& range, T value) {
  if constexpr (sizeof(T) <= 8) {
    return {{static_cast<T>(value + static_cast<T>(range.minus_least[0]))}};
  } else {
    T minus_least;
    memcpy(&minus_least, range.minus_least, sizeof(T));
    const T difference = value + minus_least;
    Offset offset = {};
    memcpy(&offset, &difference, sizeof(T));
    return offset;
  }
}

// Whether the number in `words` is at least `offset`, judging by the lowest WORDS words of each.
template <u32 WORDS, class Words>
PLINTH_DEVICE bool is_at_least(const Words& words, const Offset& offset) {
  bool holds = true;
#pragma unroll
  for (u32 i = 0; i < WORDS; ++i) holds = words[i] == offset.word[i] ? holds : words[i] > offset.word[i];
  return holds;
}

template <class T>
PLINTH_DEVICE bool is_counted(const IntegerRange& range, const Offset& offset) {
  if constexpr (sizeof(T) <= 4) {
    return static_cast<u32>(offset.word[0]) <= static_cast<u32>(range.greatest_offset[0]);
  } else {
    return is_at_least<sizeof(T) / 8>(range.greatest_offset, offset);
  }
}

PLINTH_DEVICE u32 on_short_line(const IntegerRange& range, u32 offset) {
  const u64 slope = range.slope.fraction[0], intercept = range.intercept.fraction[0];
  const u64 low = u64{offset} * static_cast<u32>(slope) + static_cast<u32>(intercept);
  const u64 high = u64{offset} * static_cast<u32>(slope >> 32) + (intercept >> 32) + (low >> 32);
  return offset * static_cast<u32>(range.slope.whole) + static_cast<u32>(range.intercept.whole + (high >> 32));
}

// Long multiplication, a word of the offset at a time. The lowest word is then final, and is shifted out.
template <u32 OFFSET_WORDS, u32 WORDS>
PLINTH_DEVICE u64 on_line(const IntegerRange& range, const Offset& offset) {
  u64 sum[WORDS];
  memcpy(sum, range.intercept.fraction, sizeof(sum));
#pragma unroll
  for (u32 i = 0; i < OFFSET_WORDS; ++i) {
    u64 carry = 0;
#pragma unroll
    for (u32 j = 0; j < WORDS; ++j) {
      const auto term = static_cast<u128>(offset.word[i]) * range.slope.fraction[j] + sum[j] + carry;
      if (j > 0) sum[j - 1] = static_cast<u64>(term);
      carry = static_cast<u64>(term >> 64);
    }
    sum[WORDS - 1] = carry;
  }
  return sum[WORDS - OFFSET_WORDS] + offset.word[0] * range.slope.whole + range.intercept.whole;
}

// How many of `count` ordered edges a value has reached. All lanes take the same number of steps.
template <class HasReached>
PLINTH_DEVICE u64 edges_reached(u64 count, HasReached has_reached) {
  u64 reached = 0;
  for (; count > 0; count /= 2) reached += has_reached(reached + count / 2) ? count - count / 2 : 0;
  return reached;
}

template <u32 WORDS>
PLINTH_DEVICE u64 among_edges(const HistogramArgs& args, const Offset& offset) {
  const auto has_reached = [&](u64 index) {
    Offset edge;
#pragma unroll
    for (u32 i = 0; i < WORDS; ++i) edge.word[i] = args.edges[index * WORDS + i];
    return is_at_least<WORDS>(offset.word, edge);
  };
  return args.integers.intercept.whole + edges_reached(args.edges.size / WORDS, has_reached);
}

template <class T>
PLINTH_DEVICE u64 of_float(const HistogramArgs& args, T bits) {
  using Kind = std::conditional_t<sizeof(T) == 2, Float16, std::conditional_t<sizeof(T) == 4, Float32, Float64>>;
  const FloatRange& range = args.floats;
  const double value = Kind::term(static_cast<typename Kind::Stored>(bits));
  if (!(range.least <= value && value <= range.greatest)) return NO_BIN;
  if (args.binning == Binning::FloatEdges) {
    return edges_reached(args.edges.size, [&](u64 index) { return __longlong_as_double(args.edges[index]) <= value; });
  }
  return lesser(static_cast<u64>(range.bins * (value * range.shrink - range.origin) / range.width),
                args.counts.size - 1);
}

// Every way but the short line. One copy serves all of a thread's rows.
template <class T>
__device__ __noinline__ u64 of_any(const HistogramArgs& args, T value) {
  if constexpr (2 <= sizeof(T) && sizeof(T) <= 8) {
    if (args.binning == Binning::FloatLine || args.binning == Binning::FloatEdges) return of_float(args, value);
  }
  const Offset offset = offset_of(args.integers, value);
  if (!is_counted<T>(args.integers, offset)) return NO_BIN;
  if (args.binning == Binning::ShortEdges) return among_edges<1>(args, offset);
  if (args.binning == Binning::LongEdges) return among_edges<VALUE_WORDS>(args, offset);
  const u64 bin = args.binning == Binning::MediumLine
                      ? on_line<1, 2>(args.integers, offset)
                      : on_line<(sizeof(T) + 7) / 8, FRACTION_WORDS>(args.integers, offset);
  return lesser(bin, args.counts.size - 1);
}

}  // namespace binning

// Each of these two gives a value's place, or at least `window.size` if the block does not count it.
struct ShortLinePlacer {
  template <class T>
  static PLINTH_DEVICE u32 place(const HistogramArgs& args, Window window, T value, bool is_present) {
    const binning::Offset offset = binning::offset_of(args.integers, value);
    const u32 bin = binning::on_short_line(args.integers, static_cast<u32>(offset.word[0]));
    const u32 place = lesser(bin, static_cast<u32>(args.counts.size) - 1) - static_cast<u32>(window.first);
    return is_present && binning::is_counted<T>(args.integers, offset) ? place : Window::OUTSIDE;
  }
};

struct GeneralPlacer {
  template <class T>
  static PLINTH_DEVICE u32 place(const HistogramArgs& args, Window window, T value, bool is_present) {
    return is_present ? window.place_of(binning::of_any(args, value)) : Window::OUTSIDE;
  }
};

}  // namespace plinth
