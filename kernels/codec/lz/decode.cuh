// Decodes a byte-aligned LZ format with a whole block: it parses a window of input, writes that window's output, and
// goes on where the window's last element ended.
#pragma once

#include "codec/lz/element_finder.cuh"
#include "codec/lz/execute.cuh"
#include "common/search.cuh"

namespace plinth {

using LzFinder = ElementFinder<LZ_THREADS>;
constexpr u32 LZ_WINDOW = LzFinder::WINDOW;
[[maybe_unused]] constexpr u32 LZ_RESIDENT_BLOCKS = 5;

struct LzPiece {
  // There is no piece if this is 0.
  u32 length;
  // A match's distance, at most 2^31 - 1. For a literal it is negative: its position in the input plus FIRST_LITERAL.
  i32 source;
};

// A place between two elements of a chunk: how much input is before it, and how much output that makes.
struct LzPlace {
  u32 read, written;
};

// What a format reads from. Positions count from the window's start, which is `start` in the input.
struct LzWindow {
  const Stage<LZ_WINDOW>& staged;
  const Cursor& input;
  u32 start;

  PLINTH_DEVICE u32 input_left() const { return input.size() - start; }
  PLINTH_DEVICE LzPiece literal(u32 position, u32 length) const {
    return {length, static_cast<i32>(start + FIRST_LITERAL + position)};
  }
};

struct LzParser {
  Stage<LZ_WINDOW> staged;
  LzFinder finder;
  u32 sizes_of_warp[LZ_THREADS / WARP_SIZE];
};

// The elements that start in one thread's segment of a window. `Format` is made from an LzWindow. It gives what
// ElementFinder needs, and:
//
//   PIECES, MOST_ELEMENTS      how many pieces an element has, and how many elements may start in a segment
//   read(position, pieces)     reads an element, and gives where the next starts; that is past the input's end if the
//                              element is cut short
template <class Format>
struct LzElements {
  LzPiece pieces[Format::MOST_ELEMENTS][Format::PIECES];
  // Whether they include the window's last. Only then do `after` and `count` mean anything.
  bool has_last;
  // Where the first starts, and how many pieces are before it in the window.
  LzPlace first;
  u32 pieces_before;
  // Where the last ends. Output past what a chunk can hold is cut to a size that still cannot be.
  LzPlace after;
  u32 count;

  // Parses the elements from `from` on that start in a window of `size` bytes. It begins `lead` bytes earlier, under
  // 16, and ends inside the input. The whole block must call this, after a barrier that follows the last use of
  // `parser`.
  PLINTH_DEVICE LzElements(LzParser& parser, const Cursor& input, LzPlace from, u32 size, u32 lead = 0) {
    const LzWindow window = {parser.staged, input, from.read - lead};
    const Format format = {window};
    parser.staged.template fill<LZ_THREADS>(input, window.start, threadIdx.x);
    input.prefetch(window.start + LZ_WINDOW + threadIdx.x * LzFinder::SEGMENT);
    const u32 start = parser.finder.find(format, parser.staged.vector(threadIdx.x), lead);
    const u32 end = lesser((threadIdx.x + 1) * LzFinder::SEGMENT, size);

    u32 position = start, own_count = 0, bytes = 0;
#pragma unroll
    for (auto& element : pieces) {
      // Not by default member initialisers: nvcc applies those to only the first row of such an array.
#pragma unroll
      for (LzPiece& piece : element) piece = {0, -1};
      if (position < end) position = format.read(position, element);
#pragma unroll
      for (const LzPiece& piece : element) {
        own_count += piece.length > 0;
        bytes += piece.length;
      }
    }
    has_last = start < end && position >= size;

    // Only the last element can be long, and no thread needs a sum that includes it.
    const u32 before = sum_before(parser, bytes << COUNT_BITS | own_count);
    first = {window.start + start, from.written + (before >> COUNT_BITS)};
    pieces_before = before & low_bits(COUNT_BITS);
    after = {window.start + lesser(position, window.input_left() + 1),
             static_cast<u32>(lesser<u64>(u64{first.written} + bytes, MOST_CHUNK_BYTES + 1))};
    count = pieces_before + own_count;
  }

  // Where a match is limited to a few dozen bytes, a long repeat becomes a run of matches that each copy the one
  // before. This has them all copy the run's start, which spares the executor most of its rounds. A whole warp must
  // call it.
  PLINTH_DEVICE void shorten_runs() {
    static_assert(Format::PIECES == 1);
    // A segment in the midst of a run makes at least this many.
    constexpr u32 DENSE_BYTES = 256;
    if (!any_lane(after.written - first.written >= DENSE_BYTES)) return;
    const Run tail = follow({0, first.written}, [](LzPiece&, u32) {});
    const i32 distance_before = from_lane(tail.distance, lane_id() - 1);
    const bool carries_on = tail.start == first.written && tail.distance == distance_before;
    const u32 beginners = ballot(!carries_on || lane_id() == 0) & lanes_below();
    const Run before = from_lane(tail, highest_bit(beginners));
    follow(lane_id() == 0 ? Run{} : before,
           [](LzPiece& match, u32 done) { match.source += done - done % match.source; });
  }

 private:
  // Matches in a row that have one distance, and where their output starts.
  struct Run {
    i32 distance;
    u32 start;
  };

  // Calls `visit` with each match and the bytes before it in its run, and gives the last run.
  template <class Visit>
  PLINTH_DEVICE Run follow(Run run, Visit visit) {
    u32 start = first.written;
#pragma unroll
    for (u32 i = 0; i < Format::MOST_ELEMENTS; ++i) {
      LzPiece& piece = pieces[i][0];
      if (piece.length > 0 && piece.source != run.distance) run = {piece.source, start};
      if (piece.source > 0) visit(piece, start - run.start);
      start += piece.length;
    }
    return run;
  }

  // One scan sums both the pieces, in its low bits, and their bytes. A byte of input makes at most 255.
  static constexpr u32 COUNT_BITS = 12;
  static_assert(LZ_WINDOW / 2 + 2 < 1 << COUNT_BITS && 255 * LZ_WINDOW < 1 << (32 - COUNT_BITS));

  static PLINTH_DEVICE u32 sum_before(LzParser& parser, u32 sizes) {
    const u32 through = inclusive_sum(sizes);
    if (lane_id() == WARP_SIZE - 1) parser.sizes_of_warp[warp_in_block()] = through;
    __syncthreads();
    return through - sizes + warp_sum(lane_id() < warp_in_block() ? parser.sizes_of_warp[lane_id()] : 0);
  }
};

struct LzStorage {
  // Pieces take two bytes each or more, but the last element may have two and only start in the window.
  LzPieces<LZ_WINDOW / 2 + 2> pieces;
  u32 count;
  LzPlace after;
  union {
    LzParser parser;
    LzExecutor<LZ_THREADS> executor;
  };
};

// The part of a chunk's output that a block writes. A chunk is one such part, or else parts of one size.
struct LzPart {
  u32 begin;
  // A power of two.
  u32 size;

  static PLINTH_DEVICE LzPart whole() { return {0, MOST_CHUNK_BYTES + 1}; }
};

template <class Format>
class LzDecoder {
 public:
  // Decoding starts at `from`, which is not after the part's beginning, unless the output is written up to there.
  PLINTH_DEVICE LzDecoder(LzStorage& storage, Bytes input, LzPlace from, Output<u8> output, LzPart part)
      : storage_(storage), bytes_(input), input_(input), output_(output), part_(part), place_(from) {}

  // A match that reaches out of its part is corrupt. The whole block must call this, and every thread gets the result.
  PLINTH_DEVICE ChunkResult run() {
    const auto& pieces = storage_.pieces;
    const u32 end = part_.begin + part_.size;
    while (place_.read < input_.size() && place_.written < end) {
      const u32 from = greater(part_.begin, place_.written);
      const bool starts_early = place_.written < from;
      const ChunkStatus status = parse_window();
      if (status != ChunkStatus::Ok) return {status, 0};
      const u32 count = storage_.count;
      const u32 first = starts_early ? last_at_most(count, from, [&](u32 piece) { return pieces.start[piece]; }) : 0;
      const bool is_cut = pieces.start[first] < from && from < place_.written;
      if (is_cut && pieces.source_of(from, pieces.shift[first]) >= 0) return {ChunkStatus::Corrupt, 0};
      storage_.executor.run_part(pieces, first, count, from, lesser(end, place_.written), bytes_, output_);
    }
    return {ChunkStatus::Ok, place_.written};
  }

 private:
  // Turns the elements that start in the next window into pieces.
  PLINTH_DEVICE ChunkStatus parse_window() {
    const u32 lead = input_.skew(place_.read), size = lesser(LZ_WINDOW, lead + input_.size() - place_.read);
    LzElements<Format> own(storage_.parser, input_, place_, size, lead);
    if constexpr (Format::PIECES == 1) own.shorten_runs();
    u32 index = own.pieces_before, start = own.first.written;
    bool is_sound = true;
#pragma unroll
    for (const auto& element : own.pieces) {
#pragma unroll
      for (const LzPiece& piece : element) {
        const u32 source = piece.source < 0 ? piece.source : start - piece.source;
        if (piece.length > 0) storage_.pieces.set(index, start, source);
        index += Format::PIECES == 1 || piece.length > 0;
        is_sound &= piece.source != 0 && piece.source <= static_cast<i32>(start & (part_.size - 1));
        start += piece.length;
      }
    }
    if (own.has_last) {
      storage_.pieces.start[own.count] = own.after.written;
      storage_.count = own.count;
      storage_.after = own.after;
    }
    is_sound = __syncthreads_and(is_sound);
    place_ = storage_.after;
    if (place_.read > input_.size()) return ChunkStatus::Corrupt;
    if (place_.written > output_.size) return ChunkStatus::OutputTooSmall;
    return is_sound ? ChunkStatus::Ok : ChunkStatus::Corrupt;
  }

  LzStorage& storage_;
  const Bytes bytes_;
  const Cursor input_;
  const Output<u8> output_;
  const LzPart part_;
  LzPlace place_;
};

}  // namespace plinth
