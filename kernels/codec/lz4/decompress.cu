// Decompresses LZ4 blocks.
//
//   chunk    := sequence*  last
//   sequence := 0b llllmmmm  more(l)  literals  distance (2)  more(m)      l literals, then a match of m + 4 bytes
//   last     := 0b llll....  more(l)  literals
//   more(n)  := nothing if n < 15, else bytes to add to n, up to the first that is not 255
//
// The format keeps matches away from a block's end only for the sake of decoders that copy in words. This one does not
// need that, and does not insist on it.
//
// Work:    one block a chunk.
// Reads:   inputs[i], untrusted, through a bounded cursor.
// Writes:  outputs[i], up to the chunk's plain size, and results[i].
// Failure: sets results[i].status; other chunks still finish.
#include "codec/lz/decode.cuh"
#include "codec/lz4/framing.cuh"

namespace plinth {
namespace {

constexpr u32 HAS_MORE = 15, SHORTEST_MATCH = 4;

struct Lz4 {
  const LzWindow& window;

  static constexpr u32 PIECES = 2, MOST_ELEMENTS = 6;

  static PLINTH_DEVICE u32 quick_sizes(u32 tokens) {
    const u32 literals = tokens >> 4 & 0x0f0f0f0f, matches = tokens & 0x0f0f0f0f;
    return (literals + 0x03030303) & ~signs_to_masks((literals + 0x71717171) | (matches + 0x71717171));
  }

  // Most positions asked about are not on the true chain, so this never reads past the window.
  PLINTH_DEVICE u32 full_size(u32 start) const {
    const u32 token = window.staged.byte(start);
    u32 position = start + 1;
    const u32 literals = length(token / 16, position, LZ_WINDOW);
    position += literals + 2;
    length(token % 16, position, LZ_WINDOW);
    return position - start;
  }

  PLINTH_DEVICE u32 read(u32 position, LzPiece (&pieces)[PIECES]) const {
    const u32 token = window.staged.byte(position++), end = window.input_left();
    const u32 literals = length(token / 16, position, end);
    if (position > end || literals > end - position) return end + 1;
    pieces[0] = window.literal(position, literals);
    position += literals;
    if (position == end) return end;

    const i32 distance = byte(position) | byte(position + 1) << 8;
    position += 2;
    pieces[1] = {length(token % 16, position, end) + SHORTEST_MATCH, distance};
    // A block may not end with a match.
    return position < end ? position : end + 1;
  }

  PLINTH_DEVICE u32 byte(u32 position) const {
    return position < LZ_WINDOW ? window.staged.byte(position) : window.input.byte(window.start + position);
  }

  // Reads more(count) and steps over it, or past `end` if it goes on to there. A length too long for any chunk is cut.
  PLINTH_DEVICE u32 length(u32 count, u32& position, u32 end) const {
    if (count < HAS_MORE) return count;
    for (u32 more = 255; more == 255; ++position) {
      more = position < end ? byte(position) : 0;
      count = lesser(count + more, MOST_CHUNK_BYTES);
    }
    return count;
  }
};

PLINTH_DEVICE ChunkResult decompress_blocks(LzStorage& storage, Lz4Blocks blocks, Output<u8> output) {
  ChunkResult result = {ChunkStatus::Ok, 0};
  for (Lz4Block block; result.status == ChunkStatus::Ok && blocks.next(result.size, block);) {
    const Cursor input(block.bytes);
    if (block.is_compressed) {
      result = LzDecoder<Lz4>(storage, block.bytes, {0, result.size}, output, LzPart::whole()).run();
    } else if (input.size() > output.size - result.size) {
      result.status = ChunkStatus::OutputTooSmall;
    } else {
      copy_bytes<LZ_THREADS>(input, 0, output.slice(result.size, input.size()), threadIdx.x);
      result.size += input.size();
    }
    __syncthreads();
  }
  return result.status != ChunkStatus::Ok || blocks.is_whole(result.size) ? result
                                                                          : ChunkResult{ChunkStatus::Corrupt, 0};
}

}  // namespace

// Decompresses a page of Parquet's older codec LZ4. Only failing tells Hadoop's framing from a bare block.
PLINTH_RESIDENT_KERNEL(lz4_decompress_legacy, CodecArgs, LZ_THREADS, LZ_RESIDENT_BLOCKS) {
  __shared__ LzStorage storage;
  const Bytes input = args.inputs[blockIdx.x];
  Lz4Framing framing = Cursor(input).load32(0) == LZ4_FRAME_MAGIC ? Lz4Framing::Frame : Lz4Framing::Hadoop;
  for (;; framing = Lz4Framing::None) {
    const ChunkResult result = decompress_blocks(storage, Lz4Blocks(input, framing), args.outputs[blockIdx.x]);
    if (threadIdx.x == 0) {
      const Bytes plain =
          args.outputs[blockIdx.x].slice(0, result.status == ChunkStatus::Ok ? result.size : 0).read_only();
      const bool is_checked = framing == Lz4Framing::Frame && result.status == ChunkStatus::Ok;
      const bool is_damaged = is_checked && !Lz4Blocks(input, framing).checks_hold(plain);
      args.results[blockIdx.x] = is_damaged ? ChunkResult{ChunkStatus::Corrupt, 0} : result;
    }
    if (result.status == ChunkStatus::Ok || framing != Lz4Framing::Hadoop) return;
  }
}

PLINTH_RESIDENT_KERNEL(lz4_decompress, CodecArgs, LZ_THREADS, LZ_RESIDENT_BLOCKS) {
  __shared__ LzStorage storage;
  const Bytes input = args.inputs[blockIdx.x];
  ChunkResult result = {ChunkStatus::Corrupt, 0};
  if (input.size > 0) result = LzDecoder<Lz4>(storage, input, {}, args.outputs[blockIdx.x], LzPart::whole()).run();
  if (threadIdx.x == 0) args.results[blockIdx.x] = result;
}

}  // namespace plinth
