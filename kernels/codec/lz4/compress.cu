// Writes sequences as an LZ4 block.
//
//   block     := sequence*  token  more*  literal*
//   sequence  := token  more*  literal*  distance (2)  more*
//   token     := 0b llllmmmm      l literals and a match of m + 4 bytes. A field of 15 goes on in `more`.
//   more      := a byte to add. The last is the first that is not 255.
//
// Literals cannot end without a match, so a run may pass through many segments. Each segment writes its own literals,
// and the one in which the run starts writes the token:
//
//   plain    | a a match b b | b b b b b | b match c |
//   output     token a a distance token b b | b b b b b | b distance token c
#include "codec/matches/byte_coder.cuh"

namespace plinth {
namespace {

struct Lz4 {
  const SegmentView& segment;

  template <class Sink>
  PLINTH_DEVICE void put_sequence(Sink& sink, u32 index, Sequence sequence) const {
    if (index > 0 || segment.is_first()) put_token(sink, sequence.literals, sequence.length);
    sink.literals(sequence.start - sequence.literals, sequence.literals);
    sink.byte(sequence.distance);
    sink.byte(sequence.distance >> 8);
    put_more(sink, sequence.length - SHORTEST_MATCH);
  }

  template <class Sink>
  PLINTH_DEVICE void put_tail(Sink& sink, u32 start, u32 count) const {
    if (start > 0 || segment.is_first()) put_open_token(sink, segment.start + start);
    sink.literals(start, count);
  }

 private:
  static constexpr u32 FULL_FIELD = 15;

  // The token of the literals from `position` in the chunk to the next segment's match, or to the chunk's end.
  template <class Sink>
  PLINTH_DEVICE void put_open_token(Sink& sink, u32 position) const {
    const u32 chunk_size = segment.chunk_bytes().size;
    u32 index = segment.index + 1, start = segment.start + SEGMENT_BYTES;
    for (; start < chunk_size && segment.round.counts[index] == 0; start += SEGMENT_BYTES) ++index;
    if (start >= chunk_size) return put_token(sink, chunk_size - position, SHORTEST_MATCH);
    const Sequence next = SegmentView(segment.round, index).sequences()[0];
    put_token(sink, start + next.start - position, next.length);
  }

  template <class Sink>
  static PLINTH_DEVICE void put_token(Sink& sink, u32 literals, u32 length) {
    sink.byte(lesser(literals, FULL_FIELD) << 4 | lesser(length - SHORTEST_MATCH, FULL_FIELD));
    put_more(sink, literals);
  }

  template <class Sink>
  static PLINTH_DEVICE void put_more(Sink& sink, u32 value) {
    if (value < FULL_FIELD) return;
    for (value -= FULL_FIELD; value >= 255; value -= 255) sink.byte(255);
    sink.byte(value);
  }
};

using Coder = ByteCoder<Lz4>;

}  // namespace

// Work:    one block a segment.
// Reads:   sequences.
// Writes:  the segment's size.
// Failure: none.
PLINTH_KERNEL(lz4_measure, SegmentArgs, SEGMENT_THREADS) {
  __shared__ Coder::Scan scan;
  Coder(args).set_size(scan);
}

// Work:    one block a segment.
// Reads:   sequences, and the segment's bytes through a bounded cursor.
// Writes:  the segment's place in its chunk's output.
// Failure: a chunk that does not fit is left unwritten.
PLINTH_KERNEL(lz4_write, SegmentArgs, SEGMENT_THREADS) {
  __shared__ Coder::Scan scan;
  Coder(args).write(scan);
}

}  // namespace plinth
