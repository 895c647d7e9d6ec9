// Builds each leaf's dictionary.
//
// Threads race to fill a hash table, so which slot a value gets differs from run to run. What comes out does not: a
// slot ends up with the first index at which its value occurs, and values are numbered in that order. Nor does whether
// a dictionary is given up, which happens just when all its distinct values take too many bytes.
#include "column/text.cuh"
#include "common/atomic.cuh"
#include "common/hash_table.cuh"
#include "parquet/write/dense.cuh"
#include "parquet/write/tiles.cuh"

namespace plinth {
namespace {

// A warp reports what it added after this many probes, so that a table which fills up is soon given up.
constexpr u32 PROBES = 8;
constexpr u32 TILE_WORDS = DICTIONARY_TILE / 32;

// One value's search for its slot.
class Search {
 public:
  PLINTH_DEVICE Search(const InsertJob& job, u32 index)
      : job_(job), index_(index), range_(plain_range(job.values, index)), head_(first_word(job.values, index)) {
    const u64 hash = is_too_long() ? 0 : Text{job.values.bytes, range_}.mixed_into(mix(0, head_), 8);
    probe_ = {job.table.read_only(), finish_hash(hash)};
  }

  PLINTH_DEVICE u32 slot() const { return probe_.slot(); }
  PLINTH_DEVICE u64 size() const { return range_.size; }

  PLINTH_DEVICE Probed probe() {
    if (is_too_long()) return Probed::Added;
    const Probed state = probe_.insert(job_.table, ~index_, PROBES, [&](u32 held) { return equals(~held); });
    if (state == Probed::Found && index_ < ~probe_.entry()) atomicMax(&job_.table[slot()], ~index_);
    return state;
  }

 private:
  // Such a value is not worth reading: counting it is enough to end the job.
  PLINTH_DEVICE bool is_too_long() const { return range_.size > job_.most_bytes; }

  // A string's first word has its length.
  PLINTH_DEVICE bool equals(u32 other) const {
    if (first_word(job_.values, other) != head_) return false;
    return range_.size <= 8 ||
           Text{job_.values.bytes, range_}.equals({job_.values.bytes, plain_range(job_.values, other)}, 8);
  }

  const InsertJob& job_;
  const u32 index_;
  const Extent range_;
  const u64 head_;
  Probe<u32, true> probe_;
};

// A warp's work on one tile. All its lanes must call each function together.
//
// Every warp counts its new values in one place, where they queue, so each saves them up for a while.
class Inserter {
 public:
  PLINTH_DEVICE explicit Inserter(const InsertJob& job) : job_(job) {}

  // Finds a slot for each lane's value, unless the job has been given up.
  PLINTH_DEVICE void insert(u64 index, bool is_there) {
    if (is_given_up_) return;
    Search search(job_, is_there ? index : 0);
    for (bool is_searching = is_there; !is_given_up_;) {
      const Probed state = is_searching ? search.probe() : Probed::Found;
      if (!any_lane(state != Probed::Found)) break;
      is_searching = state == Probed::Unfinished;
      new_values_ += __popc(ballot(state == Probed::Added));
      if (state == Probed::Added) own_new_bytes_ += search.size();
      if (new_values_ >= WARP_SIZE || any_lane(is_searching)) report();
    }
    if (is_there) job_.slots[index] = search.slot();
  }

  PLINTH_DEVICE void finish() {
    if (new_values_ > 0) report();
  }

 private:
  PLINTH_DEVICE void report() {
    const u64 bytes = warp_sum(own_new_bytes_);
    u64 total = 0;
    if (lane_id() == 0) {
      if (are_strings(job_.values)) atomic_add(job_.size[0].strings, new_values_);
      total = atomic_add(job_.size[0].bytes, bytes) + bytes;
    }
    is_given_up_ = any_lane(total > job_.most_bytes);
    new_values_ = 0, own_new_bytes_ = 0;
  }

  const InsertJob& job_;
  u64 own_new_bytes_ = 0;
  u32 new_values_ = 0;
  bool is_given_up_ = false;
};

// Calls `visit(slot, index)` for the caller's share of a tile's slots that are in use.
template <class Visit>
PLINTH_DEVICE void for_each_value(const NumberingJob& job, u64 tile, Visit visit) {
  for_each_item<DICTIONARY_TILE>(tile, job.table.size, [&](u64 slot) {
    if (const u32 held = job.table[slot]; held != 0) visit(slot, ~held);
  });
}

}  // namespace

// Work:    one warp per tile of values.
// Reads:   the values.
// Writes:  the table, each value's slot, and the size.
// Failure: leaves a size over the limit, and stops early.
PLINTH_KERNEL(write_insert_values, TiledJobs<InsertJob>, WRITE_THREADS) {
  with_tile(args, warp_in_grid(), [](const InsertJob& job, u64 tile) {
    if (any_lane(atomic_load(job.size[0].bytes) > job.most_bytes)) return;
    prefetch_values<DICTIONARY_TILE>(job.values, job.skipped_tiles + tile);
    Inserter inserter(job);
    for_each_step<DICTIONARY_TILE>(job.skipped_tiles + tile, job.values.count,
                                   [&](u64 index, bool is_there) { inserter.insert(index, is_there); });
    inserter.finish();
  });
}

// Work:    one warp per tile of slots.
// Reads:   the table.
// Writes:  firsts and tile_firsts, which start as zeros.
// Failure: none.
PLINTH_KERNEL(write_mark_firsts, TiledJobs<NumberingJob>, WRITE_THREADS) {
  with_tile(args, warp_in_grid(), [](const NumberingJob& job, u64 tile) {
    for_each_value(job, tile, [&](u64, u32 index) {
      atomicOr(&job.firsts[index / 32], 1u << index % 32);
      atomic_add(job.tile_firsts[index / DICTIONARY_TILE], 1);
    });
  });
}

// Work:    one warp per tile of slots.
// Reads:   firsts, and the running sums of tile_firsts.
// Writes:  the table, sources and starts.
// Failure: none.
PLINTH_KERNEL(write_number_values, TiledJobs<NumberingJob>, WRITE_THREADS) {
  with_tile(args, warp_in_grid(), [](const NumberingJob& job, u64 tile) {
    for_each_value(job, tile, [&](u64 slot, u32 index) {
      u32 number = job.tile_firsts[index / DICTIONARY_TILE] + __popc(job.firsts[index / 32] & low_bits(index % 32));
      for (u32 word = index / DICTIONARY_TILE * TILE_WORDS; word < index / 32; ++word) {
        number += __popc(job.firsts[word]);
      }
      const Extent range = plain_range(job.values, index);
      job.table[slot] = number;
      job.sources[number] = range.start;
      if (are_strings(job.values)) {
        job.starts[number] = range.size;
      } else {
        job.starts[number + 1] = (number + 1) * range.size;
        if (number == 0) job.starts[0] = 0;
      }
    });
  });
}

}  // namespace plinth
