// The lanes of one warp, and the collectives at which they meet. Every `uint32_t` here is a set of lanes.
#pragma once

#include <bit>
#include <cstdint>

#include "runtime/fault.h"
#include "runtime/kernel_api.h"
#include "runtime/memory.h"

namespace plinth::sim {

class Warp {
 public:
  uint32_t present;   // all, except in the last warp of an uneven block
  uint32_t live;      // present and not exited
  uint32_t runnable;  // live and not waiting

  void start(unsigned threads) { present = live = runnable = threads >= kWarpLanes ? ~0u : (1u << threads) - 1; }

  // Enters `lane` into a collective. The last lane to arrive completes it, wakes the others and gets true.
  bool arrive(unsigned lane, Collective kind, uint32_t mask, uint64_t value, unsigned source) {
    if (!(mask >> lane & 1)) fault("lane %u calls a collective whose mask %08x leaves it out", lane, mask);
    Meeting& meeting = find_or_open(kind, mask & present);
    if (meeting.kind != kind) fault("the lanes of mask %08x call different collectives", mask);
    values_[lane] = value;
    sources_[lane] = source;
    meeting.arrived |= 1u << lane;
    if (meeting.arrived != meeting.mask) return false;
    compute_results(kind, meeting.mask);
    runnable |= meeting.mask;
    meeting = meetings_[--meeting_count_];
    return true;
  }

  uint64_t result(unsigned lane) const { return results_[lane]; }

  uint32_t lanes_in_collectives() const {
    uint32_t lanes = 0;
    for (unsigned i = 0; i < meeting_count_; ++i) lanes |= meetings_[i].arrived;
    return lanes;
  }

 private:
  // A collective that still waits for lanes. A divergent warp has several, with different masks.
  struct Meeting {
    Collective kind;
    uint32_t mask, arrived;
  };

  static void for_each_lane(uint32_t lanes, auto visit) {
    for (; lanes; lanes &= lanes - 1) visit(std::countr_zero(lanes));
  }

  Meeting& find_or_open(Collective kind, uint32_t mask) {
    for (unsigned i = 0; i < meeting_count_; ++i) {
      if (meetings_[i].mask == mask) return meetings_[i];
    }
    return meetings_[meeting_count_++] = {kind, mask, 0};
  }

  uint32_t lanes_holding(uint64_t value, uint32_t mask) const {
    uint32_t lanes = 0;
    for_each_lane(mask, [&](unsigned lane) { lanes |= uint32_t{values_[lane] == value} << lane; });
    return lanes;
  }

  // CUDA leaves the value of a lane outside the mask undefined.
  uint64_t value_of(unsigned lane, uint32_t mask) const { return mask >> lane & 1 ? values_[lane] : kPoisonWord; }

  // All at once, since a lane that wakes early overwrites its value at its next collective.
  [[gnu::noinline]] void compute_results(Collective kind, uint32_t mask) {
    switch (kind) {
      case Collective::kSync:
        return;
      case Collective::kBallot:
      case Collective::kAny:
        return for_each_lane(mask, [&, votes = lanes_holding(1, mask)](unsigned lane) { results_[lane] = votes; });
      case Collective::kMatch:
        return for_each_lane(mask, [&](unsigned lane) { results_[lane] = lanes_holding(values_[lane], mask); });
      case Collective::kShuffle:
      case Collective::kShuffleUp:
        return for_each_lane(mask, [&](unsigned lane) { results_[lane] = value_of(sources_[lane], mask); });
    }
  }

  unsigned meeting_count_;
  Meeting meetings_[kWarpLanes];
  uint64_t values_[kWarpLanes];
  unsigned sources_[kWarpLanes];
  uint64_t results_[kWarpLanes];
};

}  // namespace plinth::sim
