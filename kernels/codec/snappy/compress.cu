// Writes sequences as raw Snappy, whose grammar is in snappy/elements.cuh.
#include "codec/matches/byte_coder.cuh"

namespace plinth {
namespace {

struct Snappy {
  const SegmentView& segment;

  template <class Sink>
  PLINTH_DEVICE void put_sequence(Sink& sink, u32 index, Sequence sequence) const {
    if (index == 0) put_header(sink);
    put_literals(sink, sequence.start - sequence.literals, sequence.literals);
    u32 left = sequence.length;
    for (; left > LONGEST_ELEMENT; left -= LONGEST_ELEMENT) put_match(sink, LONGEST_ELEMENT, sequence.distance);
    put_match(sink, left, sequence.distance);
  }

  template <class Sink>
  PLINTH_DEVICE void put_tail(Sink& sink, u32 start, u32 count) const {
    if (start == 0) put_header(sink);
    put_literals(sink, start, count);
  }

 private:
  static constexpr u32 LONGEST_ELEMENT = 64;

  template <class Sink>
  PLINTH_DEVICE void put_header(Sink& sink) const {
    if (!segment.is_first()) return;
    u32 size = segment.chunk_bytes().size;
    for (; size >= 0x80; size >>= 7) sink.byte(size | 0x80);
    sink.byte(size);
  }

  // A segment's literals never need more than two bytes of length.
  template <class Sink>
  static PLINTH_DEVICE void put_literals(Sink& sink, u32 start, u32 count) {
    if (count == 0) return;
    const u32 field = count - 1;
    sink.byte((field < 60 ? field : field < 256 ? 60 : 61) << 2);
    if (field >= 60) sink.byte(field);
    if (field >= 256) sink.byte(field >> 8);
    sink.literals(start, count);
  }

  template <class Sink>
  static PLINTH_DEVICE void put_match(Sink& sink, u32 length, u32 distance) {
    const bool is_short = length >= 4 && length < 12 && distance < 2048;
    sink.byte(is_short ? distance >> 8 << 5 | (length - 4) << 2 | 1 : (length - 1) << 2 | 2);
    sink.byte(distance);
    if (!is_short) sink.byte(distance >> 8);
  }
};

using Coder = ByteCoder<Snappy>;

}  // namespace

// Work:    one block a segment.
// Reads:   sequences.
// Writes:  the segment's size.
// Failure: none.
PLINTH_KERNEL(snappy_measure, SegmentArgs, SEGMENT_THREADS) {
  __shared__ Coder::Scan scan;
  Coder(args).set_size(scan);
}

// Work:    one block a segment.
// Reads:   sequences, and the segment's bytes through a bounded cursor.
// Writes:  the segment's place in its chunk's output.
// Failure: a chunk that does not fit is left unwritten.
PLINTH_KERNEL(snappy_write, SegmentArgs, SEGMENT_THREADS) {
  __shared__ Coder::Scan scan;
  Coder(args).write(scan);
}

}  // namespace plinth
