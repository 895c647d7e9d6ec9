// Writes sequences in a format of whole bytes. A thread takes a sequence, and a scan of their sizes gives its place.
//
// A `Format` is made from a SegmentView, and describes its output once, to a sink that either counts or writes:
//
//   put_sequence(sink, index, sequence)
//   put_tail(sink, start, count)          the literals after the last match, of which there may be none
//
// Each may call sink.byte(value) freely, and sink.literals(start, count) once.
#pragma once

#include "codec/matches/segment.cuh"
#include "common/block.cuh"
#include "common/copy.cuh"

namespace plinth {

struct ByteCounter {
  u32 size = 0;

  PLINTH_DEVICE void byte(u32) { ++size; }
  PLINTH_DEVICE void literals(u32, u32 count) { size += count; }
};

class ByteWriter {
 public:
  PLINTH_DEVICE ByteWriter(Output<u8> output, u32 position) : output_(output), position_(position) {}

  PLINTH_DEVICE void byte(u32 value) { output_[position_++] = value; }

  PLINTH_DEVICE void literals(u32 start, u32 count) {
    run_ = {start, position_, count};
    position_ += count;
  }

  // Fills the gap that literals() left. The whole warp must call this.
  PLINTH_DEVICE void copy_literals(const Cursor& plain) const {
    const bool is_long = run_.count > SHORT_RUN;
    for (u32 done = 0; !is_long && done < run_.count; done += 4) {
      const u32 word = plain.load32(run_.from + done);
#pragma unroll
      for (u32 i = 0; i < 4; ++i) {
        if (done + i < run_.count) output_[run_.to + done + i] = word >> 8 * i;
      }
    }
    for (u32 lanes = ballot(is_long); lanes != 0; lanes &= lanes - 1) {
      const Run run = from_lane(run_, lowest_bit(lanes));
      copy_bytes<WARP_SIZE>(plain, run.from, output_.slice(run.to, run.count), lane_id());
    }
  }

 private:
  // A thread copies this many literals by itself.
  static constexpr u32 SHORT_RUN = 32;

  struct Run {
    u32 from, to, count;
  };

  const Output<u8> output_;
  u32 position_;
  Run run_ = {};
};

// A block takes the segment of its own index. All its threads must call one of these functions, with `scan` in shared
// memory.
template <class Format>
class ByteCoder {
 public:
  using Scan = BlockScan<u32, SEGMENT_THREADS>;

  PLINTH_DEVICE explicit ByteCoder(const SegmentArgs& round)
      : segment_(round, blockIdx.x), format_{segment_}, sequences_(segment_.sequences()) {}

  PLINTH_DEVICE void set_size(Scan& scan) const {
    ByteCounter counter;
    for (u32 index = threadIdx.x; index <= sequences_.size; index += SEGMENT_THREADS) put(counter, index);
    const u32 size = scan.sum(counter.size).total;
    if (threadIdx.x == 0) segment_.round.sizes[segment_.index] = size;
  }

  PLINTH_DEVICE void write(Scan& scan) const {
    if (!segment_.fits()) return;
    const Output<u8> output = segment_.output();
    const Cursor plain(segment_.bytes());
    u32 written = 0;
    for (u32 first = 0; first <= sequences_.size; first += SEGMENT_THREADS) {
      ByteCounter counter;
      put(counter, first + threadIdx.x);
      const Prefix<u32> prefix = scan.sum(counter.size);
      __syncthreads();
      ByteWriter writer(output, written + prefix.before);
      put(writer, first + threadIdx.x);
      writer.copy_literals(plain);
      written += prefix.total;
    }
  }

 private:
  // The tail counts as one more sequence.
  template <class Sink>
  PLINTH_DEVICE void put(Sink& sink, u32 index) const {
    if (index < sequences_.size) {
      format_.put_sequence(sink, index, sequences_[index]);
    } else if (index == sequences_.size) {
      const u32 start = segment_.tail_start();
      format_.put_tail(sink, start, segment_.size - start);
    }
  }

  const SegmentView segment_;
  const Format format_;
  const Input<Sequence> sequences_;
};

}  // namespace plinth
