// Decodes a byte-aligned LZ format with a whole block: it parses a window of input, writes that window's output, and
// goes on where the window's last element ended.
#pragma once

#include "codec/element_finder.cuh"
#include "codec/lz_execute.cuh"
#include "common/block.cuh"

namespace plinth {

using LzFinder = ElementFinder<LZ_THREADS>;
constexpr u32 LZ_WINDOW = LzFinder::WINDOW;

// What a format reads from. Positions count from the window's start, which is `start` in the input.
struct LzWindow {
  const Stage<LZ_WINDOW>& staged;
  const Cursor& input;
  u32 start;

  PLINTH_DEVICE u32 input_left() const { return input.size() - start; }
};

struct LzPiece {
  bool is_literal;
  // At least 1.
  u32 length;
  // A literal's position in the window, or a match's distance.
  u32 source;
};

struct LzStorage {
  // Pieces take two bytes each or more, but the last element may have two and only start in the window.
  LzPieces<LZ_WINDOW / 2 + 2> pieces;
  // Where the window's last element ends.
  u32 consumed;
  union {
    struct {
      Stage<LZ_WINDOW> staged;
      LzFinder finder;
      BlockScan<u64, LZ_THREADS> scan;
    } parser;
    LzExecutor<LZ_THREADS> executor;
  };
};

// `Format` is made from an LzWindow. It gives what ElementFinder needs, and:
//
//   read(position, use)     calls use(piece) for each piece of an element, and gives where the next element starts;
//                           that is past the input's end if the element is cut short
template <class Format>
class LzDecoder {
 public:
  // Matches may reach into the `written` bytes that the output has already.
  PLINTH_DEVICE LzDecoder(LzStorage& storage, const Cursor& input, u32 start, Output<u8> output, u32 written = 0)
      : storage_(storage), input_(input), output_(output), read_(start), written_(written) {}

  // The whole block must call this, and every thread gets the same result.
  PLINTH_DEVICE ChunkResult run() {
    while (read_ < input_.size()) {
      u32 pieces = 0;
      const ChunkStatus status = parse_window(pieces);
      if (status != ChunkStatus::Ok) return {status, 0};
      storage_.executor.run(storage_.pieces, pieces, input_, output_);
    }
    return {ChunkStatus::Ok, written_};
  }

 private:
  // One scan sums both the pieces, in its low bits, and their bytes.
  static constexpr u32 COUNT_BITS = 16;

  // Turns the elements that start in the next window into pieces, and counts them.
  PLINTH_DEVICE ChunkStatus parse_window(u32& pieces) {
    auto& parser = storage_.parser;
    const LzWindow window = {parser.staged, input_, read_};
    const Format format = {window};
    parser.staged.template fill<LZ_THREADS>(input_, read_, threadIdx.x);
    input_.prefetch(read_ + LZ_WINDOW + threadIdx.x * LzFinder::SEGMENT);
    const u32 first = parser.finder.find(format, parser.staged.vector(threadIdx.x));
    const u32 end = lesser((threadIdx.x + 1) * LzFinder::SEGMENT, window.input_left());

    u32 position = first;
    u64 sizes = 0;
    while (position < end) {
      position = format.read(position, [&](LzPiece piece) { sizes += (u64{piece.length} << COUNT_BITS) + 1; });
    }
    if (first < end && position >= lesser(LZ_WINDOW, window.input_left())) storage_.consumed = position;
    const Prefix<u64> prefix = parser.scan.sum(sizes);
    const u32 consumed = storage_.consumed;
    if (consumed > window.input_left()) return ChunkStatus::Corrupt;
    if (prefix.total >> COUNT_BITS > output_.size - written_) return ChunkStatus::OutputTooSmall;

    const bool is_sound = store_pieces(format, first, end, prefix.before);
    pieces = prefix.total & low_bits(COUNT_BITS);
    read_ += consumed;
    written_ += prefix.total >> COUNT_BITS;
    if (threadIdx.x == 0) storage_.pieces.start[pieces] = written_;
    return __syncthreads_and(is_sound) ? ChunkStatus::Ok : ChunkStatus::Corrupt;
  }

  // Stores one thread's pieces, and says whether all their matches start inside the output.
  PLINTH_DEVICE bool store_pieces(const Format& format, u32 position, u32 end, u64 sizes_before) const {
    u32 index = sizes_before & low_bits(COUNT_BITS), start = written_ + (sizes_before >> COUNT_BITS), wrong = 0;
    const auto store = [&](LzPiece piece) {
      if (piece.is_literal) {
        storage_.pieces.set_literal(index, start, read_ + piece.source);
      } else {
        storage_.pieces.set_match(index, start, piece.source);
        wrong |= piece.source - 1 >= start;
      }
      ++index;
      start += piece.length;
    };
    while (position < end) position = format.read(position, store);
    return wrong == 0;
  }

  LzStorage& storage_;
  const Cursor& input_;
  const Output<u8> output_;
  u32 read_, written_;
};

}  // namespace plinth
