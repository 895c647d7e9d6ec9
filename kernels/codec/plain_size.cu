// Reads the plain size that each chunk states, without decompressing it.
//
//   Snappy  := plain size (LEB128)  ...
//   GZIP    := 1f 8b 08  ...  the last member's plain size (4)
//   Zstd    := (frame | skippable frame)+
//   frame           := magic (4)  descriptor (1)  window (0-1)  dictionary (0-4)  plain size (0-8)  block+  sum (0-4)
//   block           := 0b s...sttl (3)  body        s bytes of body, or one if the type t is RLE; l marks the last
//   skippable frame := magic (4)  length (4)  bytes
//
// Work:    one thread a chunk.
// Reads:   inputs[i], untrusted, through a bounded cursor.
// Writes:  results[i].
// Failure: sets results[i].status; other chunks still finish.
#include "codec/abi.h"
#include "codec/deflate/format.cuh"
#include "codec/zstd/format.cuh"
#include "common/cursor.cuh"

namespace plinth {
namespace {

// Stands for a size that is left out or too large, and is small enough to add up.
constexpr u64 NO_SIZE = u64{MOST_CHUNK_BYTES} + 1;

PLINTH_DEVICE ChunkResult corrupt() { return {ChunkStatus::Corrupt, 0}; }

PLINTH_DEVICE ChunkResult stated(u64 size) {
  if (size > MOST_CHUNK_BYTES) return {ChunkStatus::Unsupported, 0};
  return {ChunkStatus::Ok, static_cast<u32>(size)};
}

PLINTH_DEVICE ChunkResult snappy_size(WideCursor input) {
  constexpr u64 LONGEST_NUMBER = 5;
  u64 end = 0;
  const u64 size = input.varint(end);
  if (end > lesser(input.size(), LONGEST_NUMBER) || size >> 32 != 0) return corrupt();
  return stated(size);
}

PLINTH_DEVICE ChunkResult gzip_size(WideCursor input) {
  constexpr u32 SHORTEST_MEMBER = 20;
  if (input.size() < SHORTEST_MEMBER || input.bits(0, 0, 24) != deflate::GZIP_MAGIC) return corrupt();
  return stated(input.load32(input.size() - 4));
}

// Steps from frame to frame by the headers of their blocks.
class ZstdFrames {
 public:
  PLINTH_DEVICE explicit ZstdFrames(WideCursor input) : input_(input) {}

  PLINTH_DEVICE ChunkResult total_size() {
    do {
      if (!pass_frame() || position_ > input_.size()) return corrupt();
    } while (position_ < input_.size());
    return stated(total_);
  }

 private:
  // The little-endian number in the next `count` bytes, at most 8.
  PLINTH_DEVICE u64 take(u32 count) {
    const u64 word = input_.load64(position_);
    position_ += count;
    return count == 8 ? word : word & ((u64{1} << 8 * count) - 1);
  }

  PLINTH_DEVICE bool pass_frame() {
    const u64 magic = take(4);
    if (magic >> 4 == zstd::SKIPPABLE_MAGIC >> 4) {
      const u64 length = take(4);
      position_ += length;
      return true;
    }
    const u32 descriptor = take(1);
    if (magic != zstd::FRAME_MAGIC || (descriptor & zstd::RESERVED_BIT) != 0) return false;
    total_ += take_size(descriptor);
    if (!pass_blocks()) return false;
    if ((descriptor & zstd::HAS_CHECKSUM) != 0) position_ += 4;
    return true;
  }

  // Reads the rest of a frame's header.
  PLINTH_DEVICE u64 take_size(u32 descriptor) {
    const bool has_window = (descriptor & zstd::SINGLE_SEGMENT) == 0;
    const u32 dictionary_bytes = (1 << descriptor % 4) / 2, size_bytes = 1 << (descriptor >> 6);
    position_ += has_window + dictionary_bytes;
    if (size_bytes == 1 && has_window) return NO_SIZE;
    return lesser(take(size_bytes) + (size_bytes == 2 ? 256 : 0), NO_SIZE);
  }

  PLINTH_DEVICE bool pass_blocks() {
    while (input_.holds(position_, zstd::BLOCK_HEADER_BYTES)) {
      const u32 header = take(zstd::BLOCK_HEADER_BYTES);
      const auto type = static_cast<zstd::BlockType>(header / 2 % 4);
      if (type == zstd::BlockType::Reserved) return false;
      position_ += type == zstd::BlockType::Rle ? 1 : header >> 3;
      if (header % 2 != 0) return true;
    }
    return false;
  }

  const WideCursor input_;
  u64 position_ = 0, total_ = 0;
};

}  // namespace

PLINTH_KERNEL(snappy_plain_size, CodecArgs, PLAIN_SIZE_THREADS) {
  const u64 chunk = thread_in_grid();
  if (chunk < args.inputs.size) args.results[chunk] = snappy_size(WideCursor(args.inputs[chunk]));
}

PLINTH_KERNEL(gzip_plain_size, CodecArgs, PLAIN_SIZE_THREADS) {
  const u64 chunk = thread_in_grid();
  if (chunk < args.inputs.size) args.results[chunk] = gzip_size(WideCursor(args.inputs[chunk]));
}

PLINTH_KERNEL(zstd_plain_size, CodecArgs, PLAIN_SIZE_THREADS) {
  const u64 chunk = thread_in_grid();
  if (chunk < args.inputs.size) args.results[chunk] = ZstdFrames(WideCursor(args.inputs[chunk])).total_size();
}

}  // namespace plinth
