// Walks over the headers of a chunk, from block to block. It decodes no table and no bit stream.
//
//   chunk      := (frame | skippable)+
//   skippable  := magic (4)  size (4)  bytes
//   frame      := magic (4)  descriptor (1)  [window (1)]  [dictionary (1-4)]  [size (1-8)]  block+  [checksum (4)]
//   block      := size, type and is-last (3)  (bytes | one byte to repeat | literals sequences)
//   literals   := sizes and type (1-5)  (bytes | one byte to repeat | [tree] [jump table (6)] stream{1 or 4})
//   sequences  := 0 | count (1-3)  modes (1)  [table]{3}  stream
#pragma once

#include "codec/zstd/abi.h"
#include "codec/zstd/format.cuh"
#include "common/cursor.cuh"

namespace plinth::zstd {

// A chunk starts with a magic number, so nothing that is looked for is at this position.
constexpr u32 NOWHERE = 0;

struct Frame {
  // Where its output starts, and the furthest that it may go.
  u32 start, limit;
  u32 most_block_bytes;
  bool has_size, has_checksum, has_tree;
  // For each field, the modes byte of the latest block that gave it a table.
  u32 table_sources[FIELDS];
};

struct Literals {
  LiteralsType type;
  bool has_four_streams;
  // How many there are, and where they are in the input, after their header.
  u32 count, start, end;
};

struct Block {
  BlockType type;
  bool is_first, is_last;
  // Where it is in the input, after its header.
  u32 start, end;
  // The bytes of output: exact for a raw or RLE block, and a lower bound for a compressed one.
  u32 least_bytes;
  // The furthest that its output may go, and what it means if it goes further.
  u32 limit;
  ChunkStatus past_limit;
  Literals literals;
  // How many sequences it has, and where their modes byte is.
  u32 sequences, modes;
  // Counted from the chunk's first.
  u32 first_checkpoint;

  PLINTH_DEVICE u32 checkpoints() const {
    return sequences >= ZSTD_LONG_CHAIN ? ceil_div(sequences, ZSTD_CHECKPOINT_STRIDE) : 0;
  }
};

PLINTH_DEVICE TableMode mode_of(u32 modes, u32 field) { return static_cast<TableMode>(modes >> (6 - 2 * field) & 3); }

// Has no constructor, so that it can live in shared memory. One thread calls its methods.
class BlockWalker {
 public:
  ChunkStatus status;
  Frame frame;
  Block block;

  PLINTH_DEVICE void start() {
    status = ChunkStatus::Ok;
    block = {};
    block.is_last = true;
    position_ = 0;
  }

  // Moves to the next block, or gives false at the chunk's end or with a status. `written` counts the output of the
  // blocks so far. A caller that gives a lower bound instead is taken at least as far, through the same blocks.
  PLINTH_DEVICE bool next(const Cursor& input, u32 written, u32 capacity) {
    block.first_checkpoint += block.checkpoints();
    block.is_first = block.is_last;
    if (block.is_first) {
      if (input.size() == 0 || !skip_skippable_frames(input)) return fail(ChunkStatus::Corrupt);
      if (position_ == input.size() || !read_frame_header(input, written, capacity)) return false;
    }
    if (!read_block_header(input)) return fail(ChunkStatus::Corrupt);
    const u32 room = frame.limit - written;
    block.limit = written + lesser(room, frame.most_block_bytes);
    block.past_limit =
        frame.has_size || room >= frame.most_block_bytes ? ChunkStatus::Corrupt : ChunkStatus::OutputTooSmall;
    return block.least_bytes <= room || fail(block.past_limit);
  }

 private:
  PLINTH_DEVICE bool fail(ChunkStatus why) {
    status = why;
    return false;
  }

  // Reads a number of at most 8 bytes and steps over it.
  PLINTH_DEVICE u64 take(const Cursor& input, u32 bytes) {
    u64 value = 0;
    for (u32 i = 0; i < bytes; ++i) value |= u64{input.byte(position_ + i)} << (8 * i);
    position_ += bytes;
    return value;
  }

  PLINTH_DEVICE bool skip_skippable_frames(const Cursor& input) {
    while (input.holds(position_, 8) && (input.load32(position_) & ~15u) == SKIPPABLE_MAGIC) {
      const u32 size = input.load32(position_ + 4);
      if (!input.holds(position_ + 8, size)) return false;
      position_ += 8 + size;
    }
    return true;
  }

  PLINTH_DEVICE bool read_frame_header(const Cursor& input, u32 written, u32 capacity) {
    const u32 magic = take(input, 4), descriptor = take(input, 1);
    const bool is_single_segment = descriptor & SINGLE_SEGMENT, is_reserved = descriptor & RESERVED_BIT;
    const bool has_checksum = descriptor & HAS_CHECKSUM;
    const u32 window_code = take(input, is_single_segment ? 0 : 1);
    const u32 dictionary = take(input, (1u << descriptor % 4) / 2);
    const u32 size_bytes = descriptor >= 0x40 ? 1u << descriptor / 0x40 : is_single_segment;
    const u64 size = take(input, size_bytes) + (size_bytes == 2 ? 256 : 0);
    if (magic != FRAME_MAGIC || is_reserved || position_ > input.size()) return fail(ChunkStatus::Corrupt);
    if (dictionary != 0) return fail(ChunkStatus::Unsupported);
    if (size > capacity - written) return fail(ChunkStatus::OutputTooSmall);

    const u64 window = is_single_segment ? size : u64{8 + window_code % 8} << (7 + window_code / 8);
    frame = {};
    frame.start = written;
    frame.has_size = size_bytes != 0;
    frame.limit = frame.has_size ? written + size : capacity;
    frame.most_block_bytes = lesser<u64>(window, MOST_BLOCK_BYTES);
    frame.has_checksum = has_checksum;
    return true;
  }

  PLINTH_DEVICE bool read_block_header(const Cursor& input) {
    const u32 header = take(input, BLOCK_HEADER_BYTES), size = header >> 3;
    block.is_last = header & 1;
    block.type = static_cast<BlockType>(header >> 1 & 3);
    block.start = position_;
    block.end = position_ + (block.type == BlockType::Rle ? 1 : size);
    block.least_bytes = size;
    block.sequences = 0;
    position_ = block.end + (block.is_last && frame.has_checksum ? 4 : 0);
    if (block.type == BlockType::Reserved || size > frame.most_block_bytes || position_ > input.size()) return false;
    if (block.type != BlockType::Compressed) return true;

    if (!read_literals_header(input) || !read_sequences_header(input)) return false;
    block.least_bytes = block.literals.count + LEAST_MATCH * block.sequences;
    return block.least_bytes <= frame.most_block_bytes;
  }

  PLINTH_DEVICE bool read_literals_header(const Cursor& input) {
    const u64 header = input.load64(block.start);
    const u32 word = header, format = word >> 2 & 3;
    Literals& literals = block.literals;
    literals.type = static_cast<LiteralsType>(word & 3);
    literals.has_four_streams = format != 0;
    if (literals.type == LiteralsType::Raw || literals.type == LiteralsType::Rle) {
      const u32 bytes = format % 2 == 0 ? 1 : 2 + format / 2;
      literals.count = (word & low_bits(8 * bytes)) >> (bytes == 1 ? 3 : 4);
      literals.start = block.start + bytes;
      literals.end = literals.start + (literals.type == LiteralsType::Raw ? literals.count : 1);
      return true;
    }
    const u32 bytes = greater(format, 1u) + 2, width = 4 * bytes - 2;
    literals.count = word >> 4 & low_bits(width);
    literals.start = block.start + bytes;
    literals.end = literals.start + (header >> (4 + width) & low_bits(width));
    frame.has_tree |= literals.type == LiteralsType::Compressed;
    return frame.has_tree;
  }

  PLINTH_DEVICE bool read_sequences_header(const Cursor& input) {
    const u32 header = input.load32(block.literals.end), first = header & 0xff;
    const u32 bytes = first < 0x80 ? 1 : first < 0xff ? 2 : 3;
    block.sequences = bytes == 1   ? first
                      : bytes == 2 ? (first - 0x80) << 8 | (header >> 8 & 0xff)
                                   : (header >> 8 & 0xffff) + 0x7f00;
    block.modes = block.literals.end + bytes;
    if (block.sequences == 0) return block.modes == block.end;

    const u32 modes = header >> (8 * bytes) & 0xff;
    bool is_sound = block.modes < block.end && modes % 4 == 0;
#pragma unroll
    for (u32 field = 0; field < FIELDS; ++field) {
      if (mode_of(modes, field) != TableMode::Repeat) frame.table_sources[field] = block.modes;
      is_sound &= frame.table_sources[field] != NOWHERE;
    }
    return is_sound;
  }

  u32 position_;
};

}  // namespace plinth::zstd
