// The kernels around a sort's radix passes, and the searches of sorted rows. `sort/cuda.rs` has the method.
//
// Failure: none.
#include "common/atomic.cuh"
#include "common/search.cuh"
#include "compute/keys/keys.cuh"
#include "compute/sort/abi.h"

namespace plinth {
namespace {

using Items = RowSet<PACKED_PER_THREAD>;

PLINTH_DEVICE u32 place_of(const Ties& ties, u32 item) { return ties.places.empty() ? item : ties.places[item]; }

// Whether an item is the first of those whose sorted bits are equal. Just outside the items, that counts as so.
PLINTH_DEVICE bool starts_run(const SettleArgs& args, i64 item) {
  const bool is_inside = item > 0 && item < static_cast<i64>(args.words.size);
  // No branch keeps the loads of one call from being in flight with those of the next.
  const u64 word = args.words[is_inside ? item : 0], previous = args.words[is_inside ? item - 1 : 0];
  return !is_inside | ((word ^ previous) >> (64 - args.sorted_bits) != 0);
}

// How many of the items from `first` up to `end` come before one of them.
PLINTH_DEVICE u32 rank_in_run(const SettleArgs& args, u32 first, u32 end, u32 item) {
  const u64 word = args.words[item];
  u32 rank = 0;
  for (u32 other = first; other < end; ++other) {
    const u64 other_word = args.words[other];
    Difference difference = {other_word == word ? NO_PART : 0, other_word < word};
    if (other_word == word && other != item && args.next_part != NO_PART) {
      difference = compare_rows(args.keys, args.rows[other], args.keys, args.rows[item], args.next_part);
    }
    rank += difference.is_found() ? difference.is_less : other < item;
  }
  return rank;
}

// Lives in shared memory. A quicker rank_in_run, for words that hold whole keys. Those in and near a block lose some
// top bits, which are equal in a run, and gain their places, so that one comparison orders any two.
struct NearbyWords {
  static constexpr u32 COUNT = SORT_THREADS + 2 * WARP_SIZE, PLACE_BITS = 9;
  static_assert(COUNT <= 1 << PLACE_BITS);

  u64 placed[COUNT];

  static PLINTH_DEVICE bool suffice(const SettleArgs& args) {
    return args.next_part == NO_PART && args.sorted_bits >= PLACE_BITS;
  }

  PLINTH_DEVICE void load(Input<u64> words) {
    for (u32 place = threadIdx.x; place < COUNT; place += SORT_THREADS) {
      const u64 item = u64{blockIdx.x} * SORT_THREADS + place - WARP_SIZE;
      if (item < words.size) placed[place] = words[item] << PLACE_BITS | place;
    }
    __syncthreads();
  }

  // Of the caller's own item, in a run that has some `earlier` and some `later` ones.
  PLINTH_DEVICE u32 rank(u32 earlier, u32 later) const {
    const u32 own = WARP_SIZE + threadIdx.x;
    u32 rank = 0;
    for (u32 other = own - earlier; other <= own + later; ++other) rank += placed[other] < placed[own];
    return rank;
  }
};

}  // namespace

// Work:    PACKED_PER_THREAD items a thread.
// Reads:   args.ties, and the keys of their rows.
// Writes:  args.words, and args.rows if there are any.
PLINTH_KERNEL(pack_sort_words, PackArgs, SORT_THREADS) {
  const Items items = Items::of_block_below(args.words.size);
  u32 rows[PACKED_PER_THREAD];
  u64 words[PACKED_PER_THREAD] = {};
  own_rows(items, rows);
  if (!args.ties.places.empty()) {
    items.each([&](u32 i) { rows[i] = args.ties.places[items.row(i)], words[i] = args.ties.runs[items.row(i)]; });
    items.each([&](u32 i) { rows[i] = args.ties.order[rows[i]]; });
    items.each([&](u32 i) { args.rows[items.row(i)] = rows[i]; });
  }
  pack_fields(args.keys, args.fields, items, rows, words);
  items.each([&](u32 i) { args.words[items.row(i)] = words[i] << args.spare_bits; });
}

// Puts each item's row in its place. A short run is sorted on the way, and a long one is noted for the next round.
//
// Work:    a thread for each item.
// Reads:   args.words and args.rows, which are sorted by the top bits of the words, and the keys of short runs.
// Writes:  args.ties.order and args.left.
PLINTH_KERNEL(settle_runs, SettleArgs, SORT_THREADS) {
  __shared__ NearbyWords nearby;
  const i64 item = thread_in_grid();
  const bool is_item = item < static_cast<i64>(args.words.size);
  const u32 row = is_item ? args.rows[item] : 0;
  const bool starts[] = {starts_run(args, item - WARP_SIZE), starts_run(args, item),
                         starts_run(args, item + WARP_SIZE)};
  if (NearbyWords::suffice(args)) nearby.load(args.words);
  const u32 own_starts = ballot(starts[1]);
  // The starts from this item back, with its own highest, and those after it, with the next lowest.
  const u32 before = __funnelshift_rc(ballot(starts[0]), own_starts, lane_id() + 1);
  const u32 after = __funnelshift_rc(own_starts, ballot(starts[2]), lane_id() + 1);
  const u32 earlier = __clz(before), later = __clz(__brev(after));
  const bool is_long = earlier + later >= WARP_SIZE;
  if (is_item) {
    const u32 first = item - earlier;
    const u32 settled = is_long                      ? item
                        : NearbyWords::suffice(args) ? first + nearby.rank(earlier, later)
                                                     : first + rank_in_run(args, first, item + later + 1, item);
    args.ties.order[place_of(args.ties, settled)] = row;
  }
  const u32 left = ballot(is_item && is_long);
  if (lane_id() != 0 || !is_item) return;
  args.left.items[warp_in_grid()] = left;
  args.left.starts[warp_in_grid()] = left & own_starts;
  args.left.counts[warp_in_grid()] = u64{static_cast<u32>(__popc(left & own_starts))} << 32 | __popc(left);
}

// Work:    a thread for each item of the round that has ended.
// Reads:   args.ties, and args.left with the prefix sums of its counts.
// Writes:  args.places and args.runs.
PLINTH_KERNEL(list_ties, ListTiesArgs, SORT_THREADS) {
  const u64 word = warp_in_grid();
  if (word >= args.left.items.size || !(args.left.items[word] >> lane_id() & 1)) return;
  const u64 before = args.left.counts[word];
  const u32 item = static_cast<u32>(before) + __popc(args.left.items[word] & lanes_below());
  args.places[item] = place_of(args.ties, thread_in_grid());
  args.runs[item] = (before >> 32) + __popc(args.left.starts[word] & lanes_up_to()) - 1;
}

// Finds the first part in which any two rows of a run differ.
//
// Work:    a thread for each item.
// Reads:   args.ties, and the keys of their rows.
// Writes:  args.inverted_first, atomically.
PLINTH_KERNEL(find_first_difference, DifferenceArgs, SORT_THREADS) {
  const u64 item = thread_in_grid();
  const Ties& ties = args.ties;
  if (item == 0 || item >= ties.runs.size || ties.runs[item] != ties.runs[item - 1]) return;
  const u32 row = ties.order[ties.places[item]], previous = ties.order[ties.places[item - 1]];
  const u64 inverted = ~compare_rows(args.keys, row, args.keys, previous, args.next_part).part;
  if (inverted > atomic_load(args.inverted_first[0])) atomic_max(args.inverted_first[0], inverted);
}

// Work:    a thread for each row.
// Reads:   args.keys, and args.sorted by bisection.
// Writes:  args.counts.
PLINTH_KERNEL(count_rows_before, SearchArgs, SORT_THREADS) {
  const u64 row = thread_in_grid();
  if (row >= args.counts.size) return;
  const auto is_too_many = [&](u32 count) {
    const Difference difference = compare_rows(args.sorted, count - 1, args.keys, row, 0);
    return !(difference.is_found() ? difference.is_less : args.counts_ties);
  };
  args.counts[row] = last_at_most<u32>(args.sorted[0].column.rows + 1, false, is_too_many);
}

// Work:    a thread for each row.
// Reads:   args.keys.
// Writes:  args.bitmap.
PLINTH_KERNEL(find_rows_up_to, UpToArgs, SORT_THREADS) {
  const u64 row = thread_in_grid();
  bool is_wanted = false;
  if (row < args.keys[0].column.rows) {
    const Difference difference = compare_rows(args.keys, row, args.keys, args.last[0], 0);
    is_wanted = difference.is_found() ? difference.is_less : row <= args.last[0];
  }
  store_bits(args.bitmap, row, is_wanted);
}

}  // namespace plinth
