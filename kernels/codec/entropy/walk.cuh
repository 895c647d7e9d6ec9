// A warp's walk through a segment: a sequence a lane, then a literal a lane, however long or short the runs are.
#pragma once

#include <type_traits>

#include "codec/entropy/bit_writer.cuh"
#include "codec/matches/segment.cuh"

namespace plinth {

// Some literals and what follows them. Lanes past the end of the segment have an empty one.
struct Run {
  // Where the literals start in the segment.
  u32 start, literals;
  // The length is 0 if no match follows.
  u32 length, distance;
  // Whether the end of the segment follows.
  bool is_tail;
};

// Calls `visit(run)` on all lanes together, with the segment's runs in order, 32 at a time.
template <class Visit>
PLINTH_DEVICE void for_each_run(const SegmentView& segment, Visit visit) {
  const Cursor input(segment.bytes());
  const Input<Sequence> sequences = segment.sequences();
  const u32 count = sequences.size, tail = segment.tail_start();
  const auto load = [&](u32 index) { return index < count ? sequences[index] : Sequence{}; };
  Sequence next = load(lane_id());
  for (u32 index = lane_id(), prefetched = 0; index - lane_id() <= count; index += WARP_SIZE) {
    const Sequence sequence = next;
    next = load(index + WARP_SIZE);
    Run run = {u32{sequence.start} - sequence.literals, sequence.literals, sequence.length, sequence.distance, false};
    if (index == count) run = {tail, segment.size - tail, 0, 0, true};
    const u32 reach = index - lane_id() + WARP_SIZE > count ? segment.size : from_lane(run.start, WARP_SIZE - 1);
    for (; prefetched < reach + 8 * CACHE_LINE; prefetched += WARP_SIZE * CACHE_LINE) {
      input.prefetch(prefetched + lane_id() * CACHE_LINE);
    }
    visit(run);
  }
}

constexpr u32 NO_LITERAL = 256;

// A literal, the bits that end a run, or neither.
struct Item {
  // Its number among the segment's items.
  u32 index;
  u32 literal;
  Bits ending;
};

// Calls `end_run(run)` for each run, and `visit(item)` for each item in order, both on all lanes together. If `end_run`
// gives bits, at most 56, they are an item after the run's literals. Gives the number of items.
template <class EndRun, class Visit>
PLINTH_DEVICE u32 for_each_item(const SegmentView& segment, EndRun end_run, Visit visit) {
  constexpr bool HAS_ENDINGS = !std::is_void_v<std::invoke_result_t<EndRun, Run>>;
  const Cursor input(segment.bytes());
  // An item is visited only once the next has been found, which gives its literal time to arrive.
  Item waiting = {0, NO_LITERAL, {}};
  u32 done = 0;
  for_each_run(segment, [&](const Run& run) {
    // Two shuffles carry an ending's bits and their count.
    u64 packed = 0;
    if constexpr (HAS_ENDINGS) {
      const Bits ending = end_run(run);
      packed = u64{ending.count} << 56 | ending.value;
    } else {
      end_run(run);
    }
    const u32 count = run.literals + (packed != 0), end = inclusive_sum(count), total = from_lane(end, WARP_SIZE - 1);
    for (u32 index = lane_id(); index - lane_id() < total; index += WARP_SIZE) {
      const u32 owner = owner_of(index, end), position = index + from_lane(run.start - (end - count), owner);
      Bits ending;
      if constexpr (HAS_ENDINGS) {
        const u64 owners = from_lane(packed, owner);
        ending = Bits{owners << 8 >> 8, static_cast<u32>(owners >> 56)}.only_if(from_lane(end, owner) == index + 1);
      }
      visit(waiting);
      waiting = {done + index, input.byte_or(position, index < total && ending.count == 0, NO_LITERAL), ending};
    }
    done += total;
  });
  visit(waiting);
  return done;
}

}  // namespace plinth
