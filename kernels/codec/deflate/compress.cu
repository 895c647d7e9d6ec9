// Encodes segments as Deflate (RFC 1951), bare or as one GZIP member a chunk (RFC 1952).
//
//   segment := coded block  empty stored block?      the second only to reach a whole byte, if more segments follow
//            | stored block{1,2}
//   member  := header (10)  segment+  CRC-32 (4)  plain size (4)
//
// A coded block has fixed or dynamic codes. Each segment takes whichever of the three forms is smallest.
#include "codec/crc32.cuh"
#include "codec/deflate/block_codes.cuh"
#include "codec/entropy/walk.cuh"
#include "codec/matches/abi.h"
#include "common/copy.cuh"

namespace plinth {
namespace deflate {
namespace {

constexpr u32 BLOCK_HEADER_BITS = 3;
// With its padding, its size and the complement of its size.
constexpr u32 STORED_HEADER_BYTES = 5;

struct Storage {
  BlockCodes codes;
  union {
    Builder builder;
    BitBuffer buffer;
  };
};

PLINTH_DEVICE Bits block_header(BlockType type, bool is_final) {
  return Bits{is_final, 1}.then({static_cast<u32>(type), 2});
}

PLINTH_DEVICE Bits stored_size(u32 size) { return Bits{size, 16}.then({size ^ 0xffff, 16}); }

class Encoder {
 public:
  PLINTH_DEVICE Encoder(Storage& storage, const SegmentView& segment, Output<u8> output)
      : storage_(storage), segment_(segment), output_(output) {}

  // Writes the segment's blocks at `position`, and gives the position after them.
  PLINTH_DEVICE u32 write(u32 position) {
    count_symbols();
    const Choice choice = storage_.codes.choose(storage_.builder);
    const u32 stored_blocks = segment_.size > MOST_STORED_BYTES ? 2 : 1;
    if (coded_size(choice) >= stored_blocks * STORED_HEADER_BYTES + segment_.size) return write_stored(position);
    storage_.codes.assign(storage_.builder, choice.type);
    const u32 end = write_coded(position, choice.type);
    assert(end == position + coded_size(choice));
    return end;
  }

 private:
  PLINTH_DEVICE void count_symbols() {
    BlockCodes& codes = storage_.codes;
    codes.reset();
    const auto count_ending = [&](const Run& run) {
      if (run.is_tail) codes.count(END_OF_BLOCK);
      if (run.length == 0) return;
      codes.count(code_length(run.length).symbol);
      codes.count(DISTANCES + code_distance(run.distance).symbol);
    };
    for_each_item(segment_, count_ending, [&](const Item& item) {
      if (item.literal != NO_LITERAL) codes.count(item.literal);
    });
  }

  PLINTH_DEVICE u32 coded_size(Choice choice) const {
    const u32 bits = BLOCK_HEADER_BITS + choice.bits;
    if (segment_.is_last() || bits % 8 == 0) return ceil_div(bits, 8u);
    return ceil_div(bits + BLOCK_HEADER_BITS, 8u) + stored_size(0).count / 8;
  }

  PLINTH_DEVICE u32 write_coded(u32 position, BlockType type) {
    BitWriter writer(storage_.buffer, output_, position);
    writer.put_once(block_header(type, segment_.is_last()));
    if (type == BlockType::Dynamic) storage_.codes.write_dynamic_header(writer);
    write_symbols(writer);
    if (segment_.is_last() || writer.is_at_byte()) return writer.finish();
    writer.put_once(block_header(BlockType::Stored, false));
    return write_field(output_, writer.finish(), stored_size(0));
  }

  PLINTH_DEVICE void write_symbols(BitWriter& writer) const {
    const BlockCodes& codes = storage_.codes;
    const auto ending = [&](const Run& run) {
      if (run.length == 0) return codes.code(END_OF_BLOCK).only_if(run.is_tail);
      return codes.code(0, code_length(run.length)).then(codes.code(DISTANCES, code_distance(run.distance)));
    };
    for_each_item(segment_, ending, [&](const Item& item) {
      writer.put(item.literal != NO_LITERAL ? codes.code(item.literal) : item.ending);
    });
  }

  PLINTH_DEVICE u32 write_stored(u32 position) const {
    u32 done = 0;
    do {
      const u32 size = lesser(segment_.size - done, MOST_STORED_BYTES);
      const bool is_final = segment_.is_last() && done + size == segment_.size;
      const Bits padded = {block_header(BlockType::Stored, is_final).value, 8};
      position = write_field(output_, position, padded.then(stored_size(size)));
      copy_bytes<WARP_SIZE>(Cursor(segment_.bytes()), done, output_.slice(position, size), lane_id());
      position += size;
      done += size;
    } while (done < segment_.size);
    return position;
  }

  Storage& storage_;
  const SegmentView& segment_;
  const Output<u8> output_;
};

// The magic, the method, no flags and no time; then no hint of the effort, and an unknown system.
PLINTH_DEVICE u32 write_gzip_header(Output<u8> output) {
  return write_field(output, write_field(output, 0, {GZIP_MAGIC, 64}), {0xff00, 16});
}

}  // namespace
}  // namespace deflate

// Finds each chunk's CRC-32, to which each of its segments adds a term of its own.
//
// Work:    one block a segment.
// Reads:   the segment's bytes.
// Writes:  checksums[chunk], which must start as zero.
// Failure: none.
PLINTH_KERNEL(gzip_sum_segments, DeflateEncodeArgs, SEGMENT_THREADS) {
  __shared__ BlockCrc32<SEGMENT_THREADS> crc;
  const SegmentView segment(args.round, blockIdx.x);
  const u32 own = crc.of(segment.bytes()), bytes_after = segment.chunk_bytes().size - segment.start - segment.size;
  if (threadIdx.x == 0) atomicXor(&args.checksums[segment.chunk], join_crc32(own, 0, bytes_after));
}

// Work:    one warp a segment. It walks the segment once to count symbols, and once more to write them.
// Reads:   the segment's bytes and sequences, and for GZIP its chunk's checksum.
// Writes:  the segment's slot and size.
// Failure: none, since a slot holds the stored form.
PLINTH_RESIDENT_KERNEL(deflate_compress, DeflateEncodeArgs, ENCODER_THREADS, ENCODER_BLOCKS) {
  __shared__ deflate::Storage storage[ENCODER_THREADS / WARP_SIZE];
  if (warp_in_grid() >= args.round.segments.size) return;
  const SegmentView segment(args.round, warp_in_grid());
  const Output<u8> slot = segment.slot(args.slots);
  const bool is_gzip = !args.checksums.empty();

  u32 size = is_gzip && segment.is_first() ? deflate::write_gzip_header(slot) : 0;
  size = deflate::Encoder(storage[warp_in_block()], segment, slot).write(size);
  if (is_gzip && segment.is_last()) {
    size = write_field(slot, size, Bits{args.checksums[segment.chunk], 32}.then({segment.chunk_bytes().size, 32}));
  }
  if (lane_id() == 0) args.round.sizes[segment.index] = size;
}

}  // namespace plinth
