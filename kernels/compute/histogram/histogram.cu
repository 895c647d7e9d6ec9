// Adds a column's values to the counts of their bins. There is a kernel for each width of value.
//
// Work:    a block for each window of bins and each share of tiles. The blocks of one share are neighbours, so that
//          they tend to find each other's rows in the L2 cache.
// Reads:   args.values, args.validity and args.edges.
// Writes:  args.counts, by atomic additions alone.
// Failure: none. A value outside the bins is not counted.
#include "compute/histogram/binning.cuh"
#include "compute/histogram/counters.cuh"
#include "compute/histogram/rows.cuh"

namespace plinth {
namespace {

constexpr u32 RESIDENT_BLOCKS = 2;

// The cache starts afresh this often, since other bins may be hot by then. That never adds to the global atomics.
constexpr u32 TILES_PER_CACHE = 32;

PLINTH_DEVICE Window window_of_block(const HistogramArgs& args) {
  const u64 first = u64{blockIdx.x % args.windows} * args.window_bins;
  return {first, static_cast<u32>(lesser<u64>(args.window_bins, args.counts.size - first))};
}

template <class T, class Placer, class Counters>
PLINTH_DEVICE void count_share(const HistogramArgs& args, Window window, Counters counters) {
  const GroupedRows<T> rows(args);
  const u32 shares = gridDim.x / args.windows;
  [[maybe_unused]] u32 tiles_done = 0;
  for (u64 tile = blockIdx.x / args.windows; tile < rows.tiles(); tile += shares) {
    const auto part = rows.load(tile);
#pragma unroll
    for (u32 i = 0; i < GroupedRows<T>::GROUPS * GROUP_ROWS; ++i) {
      const T value = part.group[i / GROUP_ROWS].value[i % GROUP_ROWS];
      counters.add(Placer::place(args, window, value, part.present >> i & 1), window.size);
    }
    if constexpr (std::is_same_v<Counters, CachedCounters>) {
      if (++tiles_done % TILES_PER_CACHE != 0) continue;
      __syncthreads();
      counters.flush();
      __syncthreads();
    }
  }
}

template <class T, class Counters>
PLINTH_DEVICE void count_window(const HistogramArgs& args, CounterWords& words) {
  const Window window = window_of_block(args);
  const Counters counters = {words, args.counts.slice(window.first, window.size)};
  const u32 words_used = std::is_same_v<Counters, WordCounters> ? window.size + 1 : COUNTER_WORDS;
  for (u32 i = threadIdx.x; i < words_used; i += HISTOGRAM_THREADS) words[i] = 0;
  __syncthreads();
  if (args.binning == Binning::ShortLine) {
    count_share<T, ShortLinePlacer>(args, window, counters);
  } else {
    count_share<T, GeneralPlacer>(args, window, counters);
  }
  __syncthreads();
  counters.flush();
}

// Instructions bound the loop over rows before memory does, so every choice is made outside it.
template <class T>
PLINTH_DEVICE void histogram(const HistogramArgs& args) {
  __shared__ CounterWords words;
  if (args.counting == Counting::Words) return count_window<T, WordCounters>(args, words);
  if (args.counting == Counting::Halves) return count_window<T, HalfCounters>(args, words);
  count_window<T, CachedCounters>(args, words);
}

}  // namespace

PLINTH_RESIDENT_KERNEL(histogram_8, HistogramArgs, HISTOGRAM_THREADS, RESIDENT_BLOCKS) { histogram<u8>(args); }
PLINTH_RESIDENT_KERNEL(histogram_16, HistogramArgs, HISTOGRAM_THREADS, RESIDENT_BLOCKS) { histogram<u16>(args); }
PLINTH_RESIDENT_KERNEL(histogram_32, HistogramArgs, HISTOGRAM_THREADS, RESIDENT_BLOCKS) { histogram<u32>(args); }
PLINTH_RESIDENT_KERNEL(histogram_64, HistogramArgs, HISTOGRAM_THREADS, RESIDENT_BLOCKS) { histogram<u64>(args); }
PLINTH_RESIDENT_KERNEL(histogram_128, HistogramArgs, HISTOGRAM_THREADS, RESIDENT_BLOCKS) {
  histogram<WideInt<2>>(args);
}
PLINTH_RESIDENT_KERNEL(histogram_256, HistogramArgs, HISTOGRAM_THREADS, RESIDENT_BLOCKS) {
  histogram<WideInt<4>>(args);
}

}  // namespace plinth
