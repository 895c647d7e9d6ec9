// One thread's choice of matches in its stretch of a tile, made as if no match came in from the stretch before.
#pragma once

#include "codec/matches/candidates.cuh"
#include "common/warp.cuh"

namespace plinth {

struct Match {
  u32 start, end, distance;
};

// How many of 16 bytes are the same in both, from the first on.
PLINTH_DEVICE u32 common_prefix(uint4 a, uint4 b) {
  const u32 x = a.x ^ b.x, y = a.y ^ b.y, z = a.z ^ b.z, w = a.w ^ b.w;
  const u32 differs = x != 0 ? x : y != 0 ? y : z != 0 ? z : w;
  const u32 words = x != 0 ? 0 : y != 0 ? 1 : z != 0 ? 2 : 3;
  return 4 * words + __clz(__brev(differs)) / 8;
}

template <Coding CODING>
class Stretch {
 public:
  PLINTH_DEVICE Stretch(const Window& window, const Candidates<CODING>& candidates, u32 tile)
      : window_(window), candidates_(candidates), start_(tile + threadIdx.x * STRETCH) {}

  // Picks matches that start at `from` or later. The whole warp must call this.
  PLINTH_DEVICE void parse(u32 from) {
    if (start_ < window_.limit) pick_matches(greater(from, start_));
    finish_open_matches();
  }

  // Where the last match ends, which may be far past the stretch, or 0 if there is none.
  PLINTH_DEVICE u32 end() const { return last_.end; }

  // Gives up all that lies before `position`.
  PLINTH_DEVICE void trim(u32 position) {
    if (position <= start_) return;
    floor_ = position;
    if (last_.end < position + SHORTEST_MATCH) last_ = {};
    last_.start = greater(last_.start, position);
    // Only the other matches that end SHORTEST_MATCH bytes later are left.
    const u32 lost = __popc(ends_ & low_bits(position - start_ + SHORTEST_MATCH));
    for (u32 i = 0; i < lost; ++i) drop_first(starts_, picks_, ends_);
  }

  // The matches before the last, which lie inside the stretch.
  PLINTH_DEVICE u32 inner_count() const { return __popc(starts_); }
  PLINTH_DEVICE Match last() const { return last_; }

  template <class Visit>
  PLINTH_DEVICE void for_each_inner(Visit visit) const {
    for (u32 starts = starts_, picks = picks_, ends = ends_; starts != 0; drop_first(starts, picks, ends)) {
      visit(Match{greater(floor_, start_ + lowest_bit(starts)), start_ + lowest_bit(ends),
                  candidates_.distance(lowest_bit(picks))});
    }
  }

 private:
  // A short candidate gives way to a long one this many bytes later, if that proves to be long.
  static constexpr u32 PATIENCE = 3, LONG_MATCH = 8;
  // A thread follows a match this far from its stretch's start, and then leaves it open for the warp.
  static constexpr u32 REACH = 3 * STRETCH;
  // Rough prices under entropy coding, in bits.
  static constexpr u32 LITERAL_BITS = 5, SEQUENCE_BITS = 8;

  static PLINTH_DEVICE void drop_first(u32& starts, u32& picks, u32& ends) {
    starts &= starts - 1;
    picks &= picks - 1;
    ends &= ends - 1;
  }

  PLINTH_DEVICE void pick_matches(u32 from) {
    const CandidateBits bits = candidates_.bits(window_, start_);
    u32 untried = bits.any & ~hopeless(bits) & low_bits(window_.limit - start_) & ~low_bits(from - start_);
    u32 last_pick = 0;
    while (untried != 0) {
      const u32 first = lowest_bit(untried), soon_long = untried & bits.is_long & low_bits(first + PATIENCE + 1);
      const u32 pick = soon_long != 0 ? lowest_bit(soon_long) : first;
      const Match match = measure(start_ + pick, candidates_.distance(pick), from);
      untried &= ~(1u << pick);
      const u32 promised = pick > first ? LONG_MATCH : SHORTEST_MATCH;
      if (match.end < start_ + pick + promised || !pays(match, bits.repeats)) continue;
      if (last_.end != 0) {
        starts_ |= 1u << (last_.start - start_);
        picks_ |= 1u << last_pick;
        ends_ |= 1u << (last_.end - start_);
      }
      last_ = match;
      last_pick = pick;
      from = match.end;
      untried &= ~low_bits(from - start_);
    }
  }

  // The match around `position`: up to four bytes back but not before `from`, and forward until REACH or a little more.
  PLINTH_DEVICE Match measure(u32 position, u32 distance, u32 from) const {
    const Cursor& bytes = window_.bytes;
    const uint4 own = bytes.load128(position - 4), source = bytes.load128(position - 4 - distance);
    const u32 back = lesser<u32>(__clz(own.x ^ source.x) / 8, lesser(position - from, position - distance));
    u32 same = common_prefix(make_uint4(source.x, own.y, own.z, own.w), source);
    u32 end = position - 4 + same;
    while (same == 16 && end < reach()) {
      same = common_prefix(bytes.load128(end), bytes.load128(end - distance));
      end += same;
    }
    return {position - back, lesser(end, reach()), distance};
  }

  PLINTH_DEVICE u32 reach() const { return lesser(start_ + REACH, window_.limit); }

  // Bytes that the stride would match are nearly free, so another distance must pay for itself with the rest.
  PLINTH_DEVICE bool pays(const Match& match, u64 repeats) const {
    if (CODING == Coding::Bytes || match.distance == window_.stride) return true;
    const u32 length = match.end - match.start;
    u32 free = repeats >> (match.start - start_);
    free |= free << 1;
    free |= free << 2;
    const u32 saved = length - __popc(free & low_bits(length));
    return saved * LITERAL_BITS >= SEQUENCE_BITS + highest_bit(match.distance);
  }

  // Short candidates just before a repeat at the stride, which would leave them too few bytes to pay with.
  static PLINTH_DEVICE u32 hopeless(const CandidateBits& bits) {
    return (bits.repeats >> 1 | bits.repeats >> 2) & ~bits.repeats & ~bits.is_long;
  }

  // Follows each open match to its end, unless an earlier one has swallowed it.
  PLINTH_DEVICE void finish_open_matches() {
    u32 covered = 0;
    while (const u32 open = ballot(last_.end == start_ + REACH && last_.end > covered)) {
      const Match match = from_lane(last_, lowest_bit(open));
      covered = follow(match.end, match.distance);
      if (lane_id() == lowest_bit(open)) last_.end = covered;
    }
  }

  PLINTH_DEVICE u32 follow(u32 end, u32 distance) const {
    for (; end < window_.limit; end += 16 * WARP_SIZE) {
      const u32 position = end + 16 * lane_id();
      const u32 same = common_prefix(window_.bytes.load128(position), window_.bytes.load128(position - distance));
      if (const u32 stops = ballot(same < 16)) {
        return lesser(from_lane(position + same, lowest_bit(stops)), window_.limit);
      }
    }
    return window_.limit;
  }

  const Window& window_;
  const Candidates<CODING>& candidates_;
  const u32 start_;
  // For each inner match, a bit where it starts, one where its candidate is, and one just past its end.
  u32 starts_ = 0, picks_ = 0, ends_ = 0;
  Match last_ = {};
  // No inner match starts before this.
  u32 floor_ = 0;
};

}  // namespace plinth
