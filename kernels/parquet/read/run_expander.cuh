// Undoes some of a stream's runs (see runs.cuh) with a whole warp.
//
// The lanes share each long run, and take one after another. That would spend most of its time on headers where runs
// are short, which they seldom are unless values are narrow. There the warp walks many runs at a step, and cuts them
// into octets of up to eight values, one for each lane.
#pragma once

#include "parquet/read/run_walk.cuh"

namespace plinth {

// All 32 lanes must make each call together.
class RunExpander {
 public:
  // `to` is shared memory.
  PLINTH_DEVICE RunExpander(Bytes stream, u32 width, u32* to) : stream_(stream), width_(width), to_(to) {}

  // Writes `count` values, starting `skip` values into the run at `position`. The warp must synchronise before it reads
  // them. If the stream ends early this gives false, and the values mean nothing.
  PLINTH_DEVICE bool expand(u32 position, u32 skip, u32 count) {
    const Cursor stream(stream_);
    stream.prefetch(position + skip / 8 * width_ + lesser(lane_id() * 64, count * width_ / 8));
    for (; count > 0; skip = 0) {
      if (position >= stream.size()) return false;
      const Run run = read_run(stream, position, width_);
      if (width_ <= 8 && run.count < SHORT_RUN) return walk(position, skip, skip + count);
      const u32 taken = lesser(run.count - skip, count);
      if (run.is_packed) {
        // Stepping over whole groups keeps the count of bits small.
        unpack(run.value_or_position + skip / 8 * width_, skip % 8, taken);
      } else {
        for (u32 i = lane_id(); i < taken; i += WARP_SIZE) put(i, run.value_or_position);
      }
      to_ += taken;
      count -= taken;
      position = run.next;
    }
    return true;
  }

  // Of the values that this lane has written.
  PLINTH_DEVICE u32 greatest() const { return greatest_; }

 private:
  static constexpr u32 SHORT_RUN = 64;

  // A run's part in the octets of a step: octet n of all starts with value `first + 8 * n`.
  struct Octets {
    u32 first, end;
    u32 run_begin, body, stride;
  };

  PLINTH_DEVICE void put(u32 index, u32 value) {
    to_[index] = value;
    greatest_ = greater(greatest_, value);
  }

  PLINTH_DEVICE void unpack(u32 position, u32 skip, u32 count) {
    const Cursor stream(stream_);
    const Input<u32> words = stream.words_around(position, (skip + count) * width_ / 8 + 1);
    if (words.empty()) {
#pragma unroll 1
      for (u32 i = lane_id(); i < count; i += WARP_SIZE) put(i, stream.bits(position, (skip + i) * width_, width_));
      return;
    }
    // A lane's values are `width_` words apart, and so all lie alike in theirs.
    const u32 bit = stream.skew(position) % 4 * 8 + (skip + lane_id()) * width_;
#pragma unroll 4
    for (u32 i = lane_id(), word = bit / 32; i < count; i += WARP_SIZE, word += width_) {
      put(i, __funnelshift_r(words[word], words[u64{word} + 1], bit) & low_bits(width_));
    }
  }

  // Writes the values from `begin` to `end` of the runs at `position`.
  PLINTH_DEVICE bool walk(u32 position, u32 begin, u32 end) {
    RunWalk walk(stream_.from(position), width_);
    while (walk.passed() < end) {
      if (!walk.step()) return false;
      const LaneRun& run = walk.run;
      const u32 low = lesser(greater(run.begin, begin), end), high = lesser(greater(run.end, begin), end);
      const u32 count = ceil_div(high - low, 8u), through = inclusive_sum(count);
      const Octets own = {low - 8 * (through - count), high, run.begin, run.body, run.is_packed ? width_ : 0};
      for (u32 octet = lane_id(); octet - lane_id() < from_lane(through, WARP_SIZE - 1); octet += WARP_SIZE) {
        const Octets found = from_lane(own, owner_of(octet, through));
        const u32 value = found.first + 8 * octet;
        if (value < found.end) put_octet(walk.stream, found, value, begin);
      }
    }
    return true;
  }

  PLINTH_DEVICE void put_octet(const Cursor& stream, const Octets& run, u32 value, u32 begin) {
    const u32 before = value - run.run_begin, bit = before % 8 * run.stride;
    const u64 bits = stream.load64(run.body + before / 8 * run.stride + bit / 8) >> bit % 8;
    const u32 mask = low_bits(run.stride != 0 ? width_ : 8 * ceil_div(width_, 8u));
#pragma unroll
    for (u32 turn = 0; turn < 8; ++turn) {
      // Lanes whose octets lie in the same banks take their values in different orders.
      const u32 i = turn ^ lane_id() / 4;
      if (i < run.end - value) put(value - begin + i, static_cast<u32>(bits >> i * run.stride) & mask);
    }
  }

  const Bytes stream_;
  const u32 width_;
  u32* to_;
  u32 greatest_ = 0;
};

}  // namespace plinth
