// Encodes each chunk as one Zstandard frame (RFC 8878), with a block for each segment.
//
//   frame := magic (4)  descriptor (1)  window (1)?  plain size (1, 2 or 4)  block+
//   block := header (3)  (literals section  sequences section | byte* | byte)
//
// A block takes the smallest of its three forms: compressed, raw, or one byte repeated. It uses no table or recent
// distance of the block before it. The two sections have a kernel each, so that more warps fit on the card.
#include "codec/matches/abi.h"
#include "codec/zstd/literals_encoder.cuh"
#include "codec/zstd/sequences_encoder.cuh"

namespace plinth {
namespace zstd {
namespace {

// What follows the magic. A small frame is its own window. A large one names a window that holds every distance, since
// streaming decoders set aside that much memory.
PLINTH_DEVICE Bits frame_header(u32 plain_size) {
  constexpr u32 TWO_BYTE_SIZE = 0x40, FOUR_BYTE_SIZE = 0x80, WINDOW_OF_128_KIB = (17 - 10) << 3;
  if (plain_size < 256) return Bits{SINGLE_SEGMENT, 8}.then({plain_size, 8});
  if (plain_size - 256 < 1 << 16) return Bits{SINGLE_SEGMENT | TWO_BYTE_SIZE, 8}.then({plain_size - 256, 16});
  return Bits{FOUR_BYTE_SIZE, 8}.then({WINDOW_OF_128_KIB, 8}).then({plain_size, 32});
}

// Where the block's content starts in the segment's slot.
PLINTH_DEVICE u32 content_start(const SegmentView& segment) {
  const u32 frame_bytes = sizeof(FRAME_MAGIC) + frame_header(segment.chunk_bytes().size).count / 8;
  return (segment.is_first() ? frame_bytes : 0) + BLOCK_HEADER_BYTES;
}

PLINTH_DEVICE void write_headers(const SegmentView& segment, Output<u8> slot, BlockType type, u32 size) {
  u32 position = 0;
  if (segment.is_first()) {
    position = write_field(slot, write_field(slot, 0, {FRAME_MAGIC, 32}), frame_header(segment.chunk_bytes().size));
  }
  write_field(slot, position, Bits{segment.is_last(), 1}.then({static_cast<u32>(type), 2}).then({size, 21}));
}

PLINTH_DEVICE bool is_one_byte_repeated(const Cursor& input) {
  const u64 expected = input.byte(0) * 0x0101010101010101ull;
  for (u32 start = 0; start < input.size(); start += 8 * WARP_SIZE) {
    const u32 position = lesser(start + 8 * lane_id(), input.size() - 1), bytes = lesser(input.size() - position, 8u);
    if (any_lane((input.load64(position) ^ expected) << (64 - 8 * bytes) != 0)) return false;
  }
  return input.size() > 1;
}

// Writes the headers, and a plainer form in place of the sections that end at `end` if that is no larger. Gives the
// size of the segment.
PLINTH_DEVICE u32 finish_block(const SegmentView& segment, Output<u8> slot, u32 end) {
  const Cursor input(segment.bytes());
  const u32 start = content_start(segment);
  if (is_one_byte_repeated(input)) {
    write_headers(segment, slot, BlockType::Rle, segment.size);
    return write_field(slot, start, {input.byte(0), 8});
  }
  if (end - start < segment.size) {
    write_headers(segment, slot, BlockType::Compressed, end - start);
    return end;
  }
  write_headers(segment, slot, BlockType::Raw, segment.size);
  copy_bytes<WARP_SIZE>(input, 0, slot.slice(start, segment.size), lane_id());
  return start + segment.size;
}

}  // namespace
}  // namespace zstd

// Work:    one warp a segment.
// Reads:   the segment's bytes and sequences.
// Writes:  its literals, side by side; its literals section, in its slot; and where that ends, as its size.
// Failure: none, since a slot holds the raw form.
PLINTH_RESIDENT_KERNEL(zstd_compress_literals, ZstdEncodeArgs, ENCODER_THREADS, ENCODER_BLOCKS) {
  __shared__ zstd::LiteralsStorage storage[ENCODER_THREADS / WARP_SIZE];
  if (warp_in_grid() >= args.round.segments.size) return;
  const SegmentView segment(args.round, warp_in_grid());
  zstd::LiteralsEncoder encoder(storage[warp_in_block()], segment, segment.slot(args.literals),
                                segment.slot(args.slots));
  const u32 end = encoder.write(zstd::content_start(segment));
  if (lane_id() == 0) args.round.sizes[segment.index] = end;
}

// Work:    one warp a segment, after zstd_compress_literals.
// Reads:   the segment's sequences, which it overwrites, its size so far, and its bytes.
// Writes:  the rest of its slot, and its size.
// Failure: none, since a slot holds the raw form.
PLINTH_RESIDENT_KERNEL(zstd_compress_sequences, ZstdEncodeArgs, ENCODER_THREADS, ENCODER_BLOCKS) {
  __shared__ zstd::SequencesStorage storage[ENCODER_THREADS / WARP_SIZE];
  if (warp_in_grid() >= args.round.segments.size) return;
  const SegmentView segment(args.round, warp_in_grid());
  const Output<u8> slot = segment.slot(args.slots);
  const u32 end =
      zstd::SequencesEncoder(storage[warp_in_block()], segment, slot).write(args.round.sizes[segment.index]);
  const u32 size = zstd::finish_block(segment, slot, end);
  if (lane_id() == 0) args.round.sizes[segment.index] = size;
}

}  // namespace plinth
