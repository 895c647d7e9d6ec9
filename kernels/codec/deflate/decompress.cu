// Decompresses raw Deflate, and GZIP (RFC 1952), which wraps it. Sizes are in bytes.
//
//   gzip    := member+
//   member  := 0x1f 0x8b 8  flags (1)  time (4)  level (1)  system (1)  options  Deflate stream  CRC-32 (4)  size (4)
//   options := [n (2)  n bytes]  [name 0]  [comment 0]  [the header's CRC-32 so far, cut short (2)]
//
// Work:    one block a chunk. It decodes a window of input, then writes that window's output.
// Reads:   inputs[i], untrusted, through a bounded cursor.
// Writes:  outputs[i], up to the chunk's plain size, and results[i].
// Failure: sets results[i].status, also if bytes follow the chunk's last stream or member; other chunks still finish.
#include "codec/crc32.cuh"
#include "codec/deflate/inflate.cuh"

namespace plinth {
namespace {

using inflate::Inflater;

struct GzipStorage {
  Inflater::Storage inflater;
  BlockCrc32<inflate::THREADS> crc;
};

class GzipDecoder {
 public:
  PLINTH_DEVICE GzipDecoder(GzipStorage& storage, Bytes input, Output<u8> output)
      : storage_(storage), bytes_(input), input_(input), output_(output) {}

  PLINTH_DEVICE ChunkResult run() {
    ChunkStatus status;
    do {
      status = read_member();
    } while (status == ChunkStatus::Ok && read_ < input_.size());
    return {status, written_};
  }

 private:
  static constexpr u32 FIXED_HEADER_BYTES = 10, TRAILER_BYTES = 8;
  enum Flag : u32 { HAS_HEADER_CRC = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16, RESERVED = 0xe0 };

  PLINTH_DEVICE ChunkStatus read_member() {
    if (!read_header()) return ChunkStatus::Corrupt;
    // A match cannot reach into an earlier member.
    Inflater inflater(storage_.inflater, input_, read_, output_.from(written_));
    const ChunkStatus status = inflater.run();
    if (status != ChunkStatus::Ok) return status;

    const u32 trailer = inflater.position(), size = inflater.written();
    if (!input_.holds(trailer, TRAILER_BYTES) || input_.load32(trailer + 4) != size) return ChunkStatus::Corrupt;
    if (input_.load32(trailer) != crc_of(output_.slice(written_, size).read_only())) return ChunkStatus::Corrupt;
    read_ = trailer + TRAILER_BYTES;
    written_ += size;
    return ChunkStatus::Ok;
  }

  PLINTH_DEVICE bool read_header() {
    const u32 start = read_, flags = input_.byte(start + 3);
    if (input_.bits(start, 0, 24) != deflate::GZIP_MAGIC || (flags & RESERVED)) return false;
    read_ += FIXED_HEADER_BYTES;
    if (flags & HAS_EXTRA) read_ += 2 + input_.bits(read_, 0, 16);
    if (flags & HAS_NAME) skip_string();
    if (flags & HAS_COMMENT) skip_string();
    if (read_ >= input_.size()) return false;
    if (!(flags & HAS_HEADER_CRC)) return true;
    const u32 crc = crc_of(bytes_.slice(start, read_ - start)), stated = input_.bits(read_, 0, 16);
    read_ += 2;
    return stated == (crc & 0xffff);
  }

  // The cursor's zeros end a string that the input does not.
  PLINTH_DEVICE void skip_string() {
    u32 zeros;
    while ((zeros = ballot(input_.byte(read_ + lane_id()) == 0)) == 0) read_ += WARP_SIZE;
    read_ += __ffs(zeros);
  }

  PLINTH_DEVICE u32 crc_of(Bytes bytes) {
    __syncthreads();
    return storage_.crc.of(bytes);
  }

  GzipStorage& storage_;
  const Bytes bytes_;
  const Cursor input_;
  const Output<u8> output_;
  u32 read_ = 0, written_ = 0;
};

}  // namespace

PLINTH_RESIDENT_KERNEL(deflate_decompress, CodecArgs, inflate::THREADS, inflate::RESIDENT_BLOCKS) {
  __shared__ Inflater::Storage storage;
  const Cursor input(args.inputs[blockIdx.x]);
  Inflater inflater(storage, input, 0, args.outputs[blockIdx.x]);
  ChunkStatus status = inflater.run();
  if (status == ChunkStatus::Ok && inflater.position() < input.size()) status = ChunkStatus::Corrupt;
  if (threadIdx.x == 0) args.results[blockIdx.x] = {status, inflater.written()};
}

PLINTH_RESIDENT_KERNEL(gzip_decompress, CodecArgs, inflate::THREADS, inflate::RESIDENT_BLOCKS) {
  __shared__ GzipStorage storage;
  const ChunkResult result = GzipDecoder(storage, args.inputs[blockIdx.x], args.outputs[blockIdx.x]).run();
  if (threadIdx.x == 0) args.results[blockIdx.x] = result;
}

}  // namespace plinth
