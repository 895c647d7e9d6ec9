// A hash table with linear probing, which many threads fill at once.
//
// An entry says where its key lies, so nobody waits for a key to be copied. Zero is an empty slot, and none is emptied.
#pragma once

#include "common/atomic.cuh"
#include "common/span.cuh"

namespace plinth {

PLINTH_DEVICE u64 mix(u64 hash, u64 word) {
  const u64 product = (hash ^ word) * 0x9e3779b97f4a7c15;
  return product ^ product >> 32;
}

PLINTH_DEVICE u32 finish_hash(u64 hash) { return hash * 0xd6e8feb86659fd93 >> 32; }

enum class Probed { Found, Added, Unfinished };

// One key's probe sequence. If entries `MAY_CHANGE` once they are in, each load goes past the cache. Otherwise a
// stale load can only be of an empty slot, which claiming it corrects.
template <class Entry, bool MAY_CHANGE = false>
class Probe {
 public:
  Probe() = default;

  // Starts the load of the key's first slot.
  PLINTH_DEVICE Probe(Span<const Entry> slots, u32 hash) { move_to(slots, __umulhi(hash, slots.size)); }

  PLINTH_DEVICE u32 slot() const { return slot_; }
  PLINTH_DEVICE Entry entry() const { return entry_; }

  // Goes on to the slot whose entry `matches`, or else puts `own` in an empty one, in at most `most_steps`.
  template <class Matches>
  PLINTH_DEVICE Probed insert(Span<Entry> slots, Entry own, u32 most_steps, Matches matches) {
    for (u32 step = 0; step < most_steps; ++step, advance(slots.read_only())) {
      if (entry_ == 0) entry_ = atomic_compare_swap(slots[slot_], Entry{0}, own);
      if (entry_ == 0) return Probed::Added;
      if (matches(entry_)) return Probed::Found;
    }
    return Probed::Unfinished;
  }

  // Whether some entry `matches`, in a table that nothing is filling and that has an empty slot.
  template <class Matches>
  PLINTH_DEVICE bool find(Span<const Entry> slots, Matches matches) {
    while (entry_ != 0 && !matches(entry_)) advance(slots);
    return entry_ != 0;
  }

 private:
  PLINTH_DEVICE void advance(Span<const Entry> slots) { move_to(slots, slot_ + 1 == slots.size ? 0 : slot_ + 1); }

  PLINTH_DEVICE void move_to(Span<const Entry> slots, u32 slot) {
    slot_ = slot;
    entry_ = MAY_CHANGE ? atomic_load(slots[slot]) : slots[slot];
  }

  u32 slot_ = 0;
  Entry entry_ = 0;
};

}  // namespace plinth
