// Finds a page's repetition and definition levels, and reads them as plain bits.
//
//   v1 body := levels levels values          each kind is left out if its highest level is 0
//   levels  := length (4) runs               RLE
//            | bits                          BIT_PACKED, the one encoding that fills each byte from its highest bit
//   v2 body := runs runs values              the header has the lengths, and only the values are compressed
#pragma once

#include "common/atomic.cuh"
#include "common/bitmap.cuh"
#include "parquet/read/abi.h"
#include "parquet/read/run_walk.cuh"

namespace plinth {

// Keeps a page's first fault, whichever threads report one.
PLINTH_DEVICE void report(Fault& status, Fault fault) {
  if (fault != Fault::None) atomic_set_once(status, fault);
}

struct PageBody {
  Bytes repetitions, definitions, values;

  PLINTH_DEVICE Fault open(const Page& page, Input<ChunkResult> decompressed) {
    *this = {page.levels.slice(0, page.repetition_bytes), page.levels.from(page.repetition_bytes), page.values};
    if (page.job != NONE) {
      const ChunkResult result = decompressed[page.job];
      if (result.status == ChunkStatus::Unsupported) return Fault::UnsupportedCompression;
      if (result.status != ChunkStatus::Ok || result.size != values.size) return Fault::BadCompression;
    }
    const bool is_whole = take(repetitions, page.repetition_place, u64{page.entries} * page.repetition_width) &&
                          take(definitions, page.definition_place, u64{page.entries} * page.definition_width);
    return is_whole ? Fault::None : Fault::ShortLevels;
  }

 private:
  // Takes levels off the front of the values, if that is where they are.
  PLINTH_DEVICE bool take(Bytes& levels, Levels place, u64 plain_bits) {
    if (place != Levels::Prefixed && place != Levels::BitPacked) return true;
    const Cursor body(values);
    const u32 start = place == Levels::Prefixed ? 4 : 0;
    const u64 size = place == Levels::Prefixed ? body.load32(0) : ceil_div(plain_bits, u64{8});
    if (!body.holds(start, size)) return false;
    levels = values.slice(start, size);
    values = values.from(start + size);
    return true;
  }
};

// Reads one kind of a page's levels in order. All 32 lanes must make each call together.
class LevelReader {
 public:
  PLINTH_DEVICE LevelReader(Bytes levels, Levels place, u32 width, u32 entries)
      : walk_(levels, width), is_reversed_(place == Levels::BitPacked), per_word_(32 / width) {
    if (is_reversed_ || place == Levels::Unrolled) walk_.take_as_packed(entries);
    for (u32 level = 0; level < per_word_; ++level) ones_ |= 1u << level * width;
  }

  PLINTH_DEVICE Fault fault() const { return fault_; }

  // Copies the next `count` levels to zeroed bits of `to` from `first_bit` on, unless `to` is empty. Gives how many of
  // their bits are set.
  PLINTH_DEVICE u32 copy(u32 count, Output<u32> to, u64 first_bit) {
    const Target target = {to, first_bit - u64{done_} * walk_.width};
    u32 set = 0;
    for (const u32 end = done_ + count; done_ < end && fault_ == Fault::None;) {
      if (walk_.passed() == done_ && !walk_.step()) fault_ = Fault::ShortLevels;
      set += copy_step(end, target);
      done_ = lesser(end, walk_.passed());
    }
    return warp_sum(set);
  }

 private:
  // A run of more levels than this is shared among the lanes.
  static constexpr u32 LONG_RUN = 512;

  struct Target {
    Output<u32> words;
    // Where the stream's first level would go. It may have wrapped.
    u64 origin;
  };

  // The wanted part of a run.
  struct Part {
    u32 begin, end, run_begin;
    // As in `Run`.
    u32 value_or_position;
    bool is_packed;
  };

  PLINTH_DEVICE u32 copy_step(u32 end, const Target& target) {
    const LaneRun& run = walk_.run;
    Part part = {greater(run.begin, done_), lesser(run.end, end), run.begin, run.body, run.is_packed};
    if (!part.is_packed) part.value_or_position = part.begin < part.end ? walk_.stream.byte(run.body) : 0;
    if (any_lane(!part.is_packed && part.value_or_position > low_bits(walk_.width))) {
      fault_ = Fault::LevelTooHigh;
      return 0;
    }
    const bool has_bits = part.begin < part.end && (part.is_packed || part.value_or_position != 0);
    const bool is_long = has_bits && part.end - part.begin > LONG_RUN;
    u32 set = has_bits && !is_long ? copy_part(part, 0, 1, target) : 0;
    for (u32 lanes = ballot(is_long); lanes != 0; lanes &= lanes - 1) {
      set += copy_part(from_lane(part, lowest_bit(lanes)), lane_id(), WARP_SIZE, target);
    }
    return set;
  }

  // The share of one of `threads` threads, a word of levels at a time.
  PLINTH_DEVICE u32 copy_part(const Part& part, u32 rank, u32 threads, const Target& target) const {
    u32 set = 0;
    for (u32 level = part.begin + rank * per_word_; level < part.end; level += threads * per_word_) {
      const u32 count = lesser(per_word_, part.end - level);
      const u32 bits = part.is_packed ? packed_bits(part.value_or_position, level - part.run_begin, count)
                                      : part.value_or_position * ones_ & low_bits(count * walk_.width);
      if (!target.words.empty()) set_bits(target.words, target.origin + u64{level} * walk_.width, bits);
      set += __popc(bits);
    }
    return set;
  }

  PLINTH_DEVICE u32 packed_bits(u32 body, u32 first, u32 count) const {
    const u32 width = walk_.width, group = body + first / 8 * width, bit = first % 8 * width;
    return is_reversed_ ? reversed_bits(walk_.stream, group, bit, width, count)
                        : walk_.stream.bits(group, bit, count * width);
  }

  static __device__ __noinline__ u32 reversed_bits(Cursor stream, u32 position, u32 bit, u32 width, u32 count) {
    const u64 window = swap_bytes(stream.load64(position + bit / 8)) << bit % 8;
    u32 bits = 0;
    for (u32 level = 0; level < count; ++level) {
      bits |= static_cast<u32>(window << level * width >> (64 - width)) << level * width;
    }
    return bits;
  }

  RunWalk walk_;
  const bool is_reversed_;
  // How many levels fit a word, and a word of that many levels of 1.
  const u32 per_word_;
  u32 ones_ = 0;
  u32 done_ = 0;
  Fault fault_ = Fault::None;
};

}  // namespace plinth
