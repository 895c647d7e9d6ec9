// Walks a stream of runs (see runs.cuh) with a whole warp, up to 32 runs a step.
//
// Each run says where the next starts, so the runs form a chain. A step guesses 32 places at which runs might start,
// reads a header at each, and keeps those that the chain reaches:
//
//   short runs   the guesses are consecutive bytes, and the chain is followed by doubling
//   long runs    the guesses are one run's size apart, since writers give their packed runs one greatest length
#pragma once

#include "parquet/read/runs.cuh"

namespace plinth {

// What one lane holds after a step. A lane with no run has no values.
struct LaneRun {
  // Its values, counted from the stream's first. They never fall from lane to lane.
  u32 begin, end;
  // Where its header is, and where its repeated value or its packed ones are.
  u32 header, body;
  bool is_packed;
};

// All 32 lanes must make each call together.
class RunWalk {
 public:
  PLINTH_DEVICE RunWalk(Bytes bytes, u32 width) : stream(bytes), width(width) {}

  // How many values there are up to the end of this step's runs.
  PLINTH_DEVICE u32 passed() const { return passed_; }

  // Takes the next runs, or gives false at the stream's end. Fewer than 2^31 values may have been passed.
  PLINTH_DEVICE bool step() {
    if (position_ >= stream.size()) return false;
    Guess guess = guess_at(position_ + lane_id());
    const u32 first_size = from_lane(guess.size, 0);
    u32 reached = 1;
    if (first_size == 0) {
      guess = any_run_at(position_);
    } else if (first_size < WARP_SIZE) {
      reached = follow_chain(guess.size);
    } else {
      guess = guess_at(position_ + lane_id() * first_size);
      const u32 differing = ballot(guess.size != first_size);
      reached = (differing ^ (differing - 1)) & ballot(guess.size != 0);
    }
    const u32 count = reached >> lane_id() & 1 ? guess.count : 0, end = passed_ + inclusive_sum(count);
    run = {end - count, end, guess.header, guess.body, guess.is_packed};
    passed_ = from_lane(end, WARP_SIZE - 1);
    position_ = from_lane(guess.header + guess.size, highest_bit(reached));
    return true;
  }

  // In place of any steps, takes the whole stream as one packed run that has no header.
  PLINTH_DEVICE void take_as_packed(u32 count) {
    run = {lane_id() == 0 ? 0 : count, count, 0, 0, true};
    passed_ = count;
    position_ = stream.size();
  }

  const Cursor stream;
  const u32 width;
  LaneRun run = {};

 private:
  struct Guess {
    u32 header, body, count;
    // With the header. It is 0 if the run is cut short or its header has over two bytes, which bounds a step's values.
    u32 size;
    bool is_packed;
  };

  PLINTH_DEVICE Guess guess_at(u32 position) const {
    const u32 low = stream.byte(position), high = stream.byte(position + 1);
    const u32 header_bytes = 1 + low / 128, header = low < 128 ? low : low % 128 + high * 128, half = header / 2;
    const bool is_packed = header % 2 != 0;
    const u32 size = header_bytes + (is_packed ? half * width : ceil_div(width, 8u));
    const bool is_usual = header < 128 * 128 && stream.holds(position, size);
    return {position, position + header_bytes, is_packed ? 8 * half : half, is_usual ? size : 0, is_packed};
  }

  PLINTH_DEVICE Guess any_run_at(u32 position) const {
    const Run found = read_run(stream, position, width);
    const u32 body = found.is_packed ? found.value_or_position : found.next - ceil_div(width, 8u);
    return {position, body, found.count, found.next - position, found.is_packed};
  }

  // The lanes that the chain reaches from lane 0, given the size of the run at each lane's byte.
  static PLINTH_DEVICE u32 follow_chain(u32 size) {
    u32 reached = 1u << lane_id();
    if (size < WARP_SIZE) reached |= reached << size;
#pragma unroll
    for (u32 round = 0; round < 4; ++round) reached |= from_lane(reached, highest_bit(reached));
    return from_lane(reached, 0) & ballot(size != 0);
  }

  u32 position_ = 0, passed_ = 0;
};

}  // namespace plinth
