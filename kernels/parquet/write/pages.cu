// Cuts leaves into pages, and finds each page's least and greatest value.
#include <type_traits>

#include "column/floats.cuh"
#include "column/text.cuh"
#include "common/atomic.cuh"
#include "common/search.cuh"
#include "parquet/write/dense.cuh"
#include "parquet/write/tiles.cuh"

namespace plinth {
namespace {

PLINTH_DEVICE LeafPlace place_of(const ShreddedLeaf& leaf, u64 row) {
  if (row == leaf.end.rows) return leaf.end;
  const u64 entries = leaf.row_entries.empty() ? row : leaf.row_entries[row];
  const u64 values = leaf.row_values.empty() ? entries : leaf.row_values[row];
  return {row, entries, values, are_strings(leaf.values) ? leaf.values.starts[values] : values * leaf.values.width};
}

// The end of the page that starts at `first`: as many rows before `last` as fit, and at least one.
PLINTH_DEVICE u64 page_end(const CutPagesJob& job, u64 first, u64 last) {
  const auto bits_before = [&](u64 row) {
    const LeafPlace place = place_of(job.leaf, row);
    return place.entries * job.entry_bits + place.bytes * job.byte_bits;
  };
  const u64 most = bits_before(first) + job.most_bits;
  if (bits_before(last) <= most) return last;
  return first + greater<u64>(1, last_at_most(last - first, most, [&](u64 rows) { return bits_before(first + rows); }));
}

// The order of a page's values.
struct Ranking {
  const DenseValues& values;
  const DenseOrder order;

  PLINTH_DEVICE Contenders of(u64 index) const {
    const Contender only = {key_of(index), index};
    return {only, only};
  }

  // The extremes of the caller's share of a tile.
  PLINTH_DEVICE Contenders of_tile(u64 tile) const {
    if (!is_by_bytes() && values.width == 8) return of_numbers<u64>(tile);
    if (!is_by_bytes() && values.width == 4) return of_numbers<u32>(tile);
    prefetch_values<EXTREMES_TILE>(values, tile);
    Contenders best = of(tile * EXTREMES_TILE);
    for_each_item<EXTREMES_TILE>(tile, values.count, [&](u64 index) { best = (*this)(best, of(index)); });
    return best;
  }

  PLINTH_DEVICE Contenders operator()(const Contenders& a, const Contenders& b) const {
    return {is_less(b.least, a.least) ? b.least : a.least, is_less(a.greatest, b.greatest) ? b.greatest : a.greatest};
  }

  PLINTH_DEVICE bool is_nan(u64 index) const {
    if (order != DenseOrder::Float) return false;
    const u64 magnitude = first_word(values, index) & ~u64{0} >> (65 - 8 * values.width);
    return magnitude > infinity_bits(values.width);
  }

  PLINTH_DEVICE Extent compared_range(u64 index) const {
    const Extent range = content_range(values, index);
    return {range.start, lesser<u64>(range.size, EXTREME_BYTES)};
  }

 private:
  static constexpr u64 SIGN = u64{1} << 63;
  // The key of bytes is this many of them, and then their number, or one more than this if there are more.
  static constexpr u32 KEY_BYTES = 7;

  PLINTH_DEVICE bool is_by_bytes() const { return order == DenseOrder::Bytes || order == DenseOrder::BigEndianSigned; }

  PLINTH_DEVICE u64 key_of(u64 index) const {
    if (is_by_bytes()) {
      const Extent range = content_range(values, index);
      const u64 key =
          (swap_bytes(word_at(values.bytes, range, 0)) & ~u64{0xff}) | lesser<u64>(range.size, KEY_BYTES + 1);
      return order == DenseOrder::Bytes ? key : key ^ SIGN;
    }
    return number_key(first_word(values, index) << (64 - 8 * values.width));
  }

  template <class Word>
  PLINTH_DEVICE Word number_key(Word number) const {
    constexpr Word TOP = Word{1} << (8 * sizeof(Word) - 1);
    if (order == DenseOrder::Float) number = in_total_order<std::make_signed_t<Word>>(number, sizeof(Word));
    return order == DenseOrder::Unsigned ? number : number ^ TOP;
  }

  // Keys alone order these, so many loads can be in flight.
  template <class Word>
  PLINTH_DEVICE Contenders of_numbers(u64 tile) const {
    const u64 first = tile * EXTREMES_TILE;
    const Input<Word> numbers = values.bytes.as<const Word>().from(first);
    const u32 last = lesser<u64>(EXTREMES_TILE, numbers.size) - 1;
    Word least = number_key(numbers[0]), greatest = least;
    u32 least_at = 0, greatest_at = 0;
#pragma unroll 8
    for (u32 step = 0; step < EXTREMES_TILE / WARP_SIZE; ++step) {
      const u32 at = lesser(step * WARP_SIZE + lane_id(), last);
      const Word key = number_key(numbers[at]);
      if (key < least) least = key, least_at = at;
      if (key > greatest) greatest = key, greatest_at = at;
    }
    return {{least, first + least_at}, {greatest, first + greatest_at}};
  }

  PLINTH_DEVICE bool is_less(const Contender& a, const Contender& b) const {
    if (a.key != b.key || !is_by_bytes() || (a.key & 0xff) <= KEY_BYTES) return a.key < b.key;
    const Text left = {values.bytes, compared_range(a.index)}, right = {values.bytes, compared_range(b.index)};
    return left.compare(right, KEY_BYTES).order < 0;
  }
};

// A whole warp must call this.
PLINTH_DEVICE void copy_extreme(const Ranking& ranking, u64 index, ExtremeValue& to) {
  const Extent range = ranking.compared_range(from_lane(index, 0));
  for (u32 at = lane_id(); at < range.size; at += WARP_SIZE) to.bytes[at] = ranking.values.bytes[range.start + at];
  if (lane_id() == 0) to.size = range.size;
}

}  // namespace

// A page ends at every multiple of `most_rows`, so the windows between those are cut side by side.
//
// Work:    one thread per window.
// Reads:   where the leaf's rows and strings start.
// Writes:  ends and count. Any two neighbours in a window have more than `most_bits`, which bounds their number.
// Failure: none.
PLINTH_KERNEL(write_cut_pages, TiledJobs<CutPagesJob>, WRITE_THREADS) {
  with_tile(args, thread_in_grid(), [](const CutPagesJob& job, u64 window) {
    const u64 last = lesser((window + 1) * job.most_rows, job.leaf.end.rows);
    for (u64 row = window * job.most_rows; row < last;) {
      row = page_end(job, row, last);
      job.ends[atomic_add(job.count[0], 1)] = place_of(job.leaf, row);
    }
  });
}

// Work:    one warp per tile of a page's values.
// Reads:   those.
// Writes:  of_tiles.
// Failure: none.
PLINTH_KERNEL(write_tile_extremes, TiledJobs<ExtremesJob>, WRITE_THREADS) {
  with_tile(args, warp_in_grid(), [](const ExtremesJob& job, u64 tile) {
    const Ranking ranking = {job.values, job.order};
    const Contenders best = warp_reduce(ranking.of_tile(tile), ranking);
    if (lane_id() == 0) job.of_tiles[tile] = best;
  });
}

// Work:    one warp per page.
// Reads:   of_tiles, and the values that they name. If one of those is a NaN, all the values.
// Writes:  extremes.
// Failure: none.
PLINTH_KERNEL(write_page_extremes, TiledJobs<ExtremesJob>, WRITE_THREADS) {
  if (warp_in_grid() >= args.jobs.size) return;
  const ExtremesJob job = args.jobs[warp_in_grid()].job;
  const Ranking ranking = {job.values, job.order};
  Contenders best = job.of_tiles[0];
  for (u64 tile = lane_id(); tile < job.of_tiles.size; tile += WARP_SIZE) best = ranking(best, job.of_tiles[tile]);
  best = warp_reduce(best, ranking);
  copy_extreme(ranking, best.least.index, job.extremes[0].least);
  copy_extreme(ranking, best.greatest.index, job.extremes[0].greatest);
  u64 nans = 0;
  if (ranking.is_nan(best.least.index) || ranking.is_nan(best.greatest.index)) {
    for (u64 index = lane_id(); index < job.values.count; index += WARP_SIZE) nans += ranking.is_nan(index);
  }
  nans = warp_sum(nans);
  if (lane_id() == 0) job.extremes[0].nans = nans;
}

}  // namespace plinth
