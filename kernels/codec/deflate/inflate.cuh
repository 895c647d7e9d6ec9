// Decompresses a Deflate stream (RFC 1951, section 3.2.3) with a whole block of threads. Sizes are in bits.
//
//   stream := block*                                                  up to the one that is marked last
//   block  := last (1)  0 (2)  padding to a byte  n (16)  ~n (16)     n stored bytes follow
//           | last (1)  1 (2)  symbol*                                in the fixed codes
//           | last (1)  2 (2)  dynamic header  symbol*
#pragma once

#include "codec/deflate/inflate_header.cuh"
#include "codec/deflate/inflate_pieces.cuh"
#include "codec/deflate/inflate_window.cuh"
#include "codec/lz/execute.cuh"

namespace plinth::inflate {

constexpr u32 THREADS = LZ_THREADS;
// As many as shared memory has room for.
constexpr u32 RESIDENT_BLOCKS = 4;

// All threads of a block hold the same state in one of these, and call its functions together.
class Inflater {
  static constexpr u32 MOST_PIECES = 6912;
  // Segments are an odd number of words long, so that threads start in different banks.
  static constexpr u32 MOST_SEGMENT_WORDS = 13;

  using Pieces = NarrowPieces<MOST_PIECES>;

  // Any one segment fits, so a window always makes progress. A literal takes at least one bit, and a match two.
  static_assert(32 * MOST_SEGMENT_WORDS <= MOST_PIECES);
  static_assert((16 * MOST_SEGMENT_WORDS + 1) * LONGEST_MATCH <= Pieces::MOST_BYTES);

  // What the threads whose pieces fit have decoded.
  struct Progress {
    Exit exit;
    u32 bytes, pieces;
  };

 public:
  // Lives in shared memory.
  struct Storage {
    BlockCodes codes;
    Pieces pieces;
    union {
      struct {
        HeaderReader reader;
        u32 bits;
      } header;
      struct {
        SymbolWindow<THREADS, MOST_SEGMENT_WORDS> window;
        BlockScan<u64, THREADS> scan;
        Progress progress;
      } parser;
      LzExecutor<THREADS> executor;
    };
  };

  // The stream starts at the input's byte `position`.
  PLINTH_DEVICE Inflater(Storage& storage, const Cursor& input, u32 position, Output<u8> output)
      : storage_(storage), input_(input), output_(output), bit_(u64{position} * 8) {}

  // If the status is `Ok`, a barrier has followed the last use of the storage and the last write to the output.
  PLINTH_DEVICE ChunkStatus run() {
    for (bool is_last = false; !is_last;) {
      const u32 head = input_.bits(bit_ / 8, bit_ % 8, 3);
      if (!skip(3)) return ChunkStatus::Corrupt;
      is_last = head % 2 != 0;
      const ChunkStatus status = read_block(static_cast<BlockType>(head / 2));
      if (status != ChunkStatus::Ok) return status;
    }
    return ChunkStatus::Ok;
  }

  // The first byte of input of which no bit has been read.
  PLINTH_DEVICE u32 position() const { return (bit_ + 7) / 8; }
  PLINTH_DEVICE u32 written() const { return written_; }

 private:
  // Says whether the input has that many more bits.
  PLINTH_DEVICE bool skip(u32 bits) {
    bit_ += bits;
    return position() <= input_.size();
  }

  PLINTH_DEVICE ChunkStatus read_block(BlockType type) {
    if (type == BlockType::Stored) return copy_stored();
    if (type == BlockType::Reserved || !read_codes(type)) return ChunkStatus::Corrupt;
    for (Stop stop = Stop::No; stop == Stop::No;) {
      const ChunkStatus status = read_window(stop);
      if (status != ChunkStatus::Ok) return status;
    }
    return ChunkStatus::Ok;
  }

  PLINTH_DEVICE ChunkStatus copy_stored() {
    const u32 start = position() + 4, sizes = input_.load32(position()), size = sizes & 0xffff;
    if (size != ~sizes >> 16 || !input_.holds(start, size)) return ChunkStatus::Corrupt;
    if (size > output_.size - written_) return ChunkStatus::OutputTooSmall;
    copy_bytes<THREADS>(input_, start, output_.slice(written_, size), threadIdx.x);
    __syncthreads();
    written_ += size;
    bit_ = u64{start + size} * 8;
    return ChunkStatus::Ok;
  }

  PLINTH_DEVICE bool read_codes(BlockType type) {
    const bool is_fixed = type == BlockType::Fixed;
    if (is_fixed && has_fixed_codes_) return true;
    has_fixed_codes_ = is_fixed;

    auto& header = storage_.header;
    if (warp_in_block() == 0 && is_fixed) {
      header.reader.build_fixed(storage_.codes);
    } else if (warp_in_block() == 0) {
      const u32 bits = header.reader.build_dynamic(storage_.codes, input_, bit_);
      if (lane_id() == 0) header.bits = bits;
    }
    __syncthreads();
    if (!is_fixed && (header.bits == 0 || !skip(header.bits))) return false;
    storage_.codes.fill_tables<THREADS>();
    __syncthreads();
    return true;
  }

  // Decodes a window of symbols, or as many of its segments as there is room for, and writes their output.
  PLINTH_DEVICE ChunkStatus read_window(Stop& stop) {
    auto& parser = storage_.parser;
    const Segment segment = parser.window.find(storage_.codes, input_, bit_, segment_words_);

    // One scan sums both: bytes of output in the high word, and pieces in the low.
    const u64 before = parser.scan.sum(u64{segment.tally.bytes} << 32 | segment.tally.pieces).before;
    const u32 bytes_before = before >> 32, pieces_before = before;
    const Progress own = {segment.exit, bytes_before + segment.tally.bytes, pieces_before + segment.tally.pieces};
    const bool fits = own.pieces <= MOST_PIECES && own.bytes <= Pieces::MOST_BYTES;
    const u32 takers = __syncthreads_count(segment.is_in_block && fits);
    if (threadIdx.x + 1 == takers) parser.progress = own;

    const bool stores = threadIdx.x < takers && own.bytes <= output_.size - written_;
    const bool is_sound = !stores || store_pieces(segment, pieces_before, bytes_before);
    if (!__syncthreads_and(is_sound)) return ChunkStatus::Corrupt;
    const Progress progress = parser.progress;
    stop = progress.exit.stop;
    if (stop == Stop::Corrupt) return ChunkStatus::Corrupt;
    if (progress.bytes > output_.size - written_) return ChunkStatus::OutputTooSmall;
    write_output(progress);
    return ChunkStatus::Ok;
  }

  // Stores one thread's pieces from `index` on, and says whether all their matches start inside the output. A literal
  // goes straight to its place in the output, where the executor then finds it.
  PLINTH_DEVICE bool store_pieces(const Segment& segment, u32 index, u32 offset) const {
    i32 lowest_source = 0;
    storage_.parser.window.decode(storage_.codes, segment.start, segment.end, [&](const Element& element) {
      const u32 position = written_ + offset;
      if (element.is_literal) output_[position] = element.literal;
      if (element.starts_piece) storage_.pieces.set(index, offset, element.distance);
      lowest_source = lesser<i32>(lowest_source, position - element.distance);
      index += element.starts_piece;
      offset += element.length;
    });
    return lowest_source >= 0;
  }

  PLINTH_DEVICE void write_output(const Progress& progress) {
    if (threadIdx.x == 0) storage_.pieces.place(progress.pieces, written_, progress.bytes);
    written_ += progress.bytes;
    bit_ = bit_ / 8 * 8 + progress.exit.bit;
    if (progress.exit.stop == Stop::No) fit_segments(progress);
    __syncthreads();
    const Output<u8> so_far = output_.slice(0, written_);
    storage_.executor.run(storage_.pieces, progress.pieces, so_far.read_only(), so_far);
  }

  // Long segments take fewer rounds, but the work on those whose pieces do not fit is lost. A little of that is a gain.
  PLINTH_DEVICE void fit_segments(const Progress& progress) {
    const u32 words_that_fit = progress.exit.bit * MOST_PIECES / (progress.pieces * 32 * THREADS);
    segment_words_ = lesser(words_that_fit | 1, MOST_SEGMENT_WORDS);
  }

  Storage& storage_;
  const Cursor input_;
  const Output<u8> output_;
  u64 bit_;
  u32 written_ = 0, segment_words_ = MOST_SEGMENT_WORDS;
  bool has_fixed_codes_ = false;
};

}  // namespace plinth::inflate
