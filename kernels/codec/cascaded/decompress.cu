// Decompresses Cascaded, whose grammar is in cascaded/format.cuh. cascaded_open runs before cascaded_decode.
#include "codec/cascaded/decode_tile.cuh"
#include "common/atomic.cuh"
#include "common/copy.cuh"

namespace plinth::cascaded {
namespace {

// Fewer blocks hide less of the wait for loads, and more spill too many registers.
[[maybe_unused]] constexpr u32 DECODER_BLOCKS = 9;

// Where the tiles before this one end.
PLINTH_DEVICE u32 tile_start(const Cursor& input, ChunkShape shape, u32 tile) {
  return tile == 0 ? shape.tiles_at() : input.load32(shape.end_at(tile - 1));
}

// Checks the header, and gives the plain size.
PLINTH_DEVICE ChunkResult read_header(const Cursor& input) {
  if (input.size() <= VERSION_AT || input.load32(0) != CASCADED_MAGIC) return {ChunkStatus::Corrupt, 0};
  if (input.byte(VERSION_AT) != CASCADED_VERSION) return {ChunkStatus::Unsupported, 0};
  const u32 width = input.byte(WIDTH_AT), plain_size = input.load32(PLAIN_SIZE_AT);
  if (input.size() < CASCADED_HEADER_BYTES || width > 8 || __popc(width) != 1 || plain_size > MOST_CHUNK_BYTES) {
    return {ChunkStatus::Corrupt, 0};
  }
  return {ChunkStatus::Ok, plain_size};
}

// Checks all but the tiles, and writes the trailing bytes.
PLINTH_DEVICE ChunkResult open_chunk(const Cursor& input, Output<u8> output) {
  const ChunkResult stated = read_header(input);
  if (stated.status != ChunkStatus::Ok) return stated;
  const ChunkShape shape = {stated.size, input.byte(WIDTH_AT)};
  const u32 end = tile_start(input, shape, shape.tiles());
  if (end < shape.tiles_at() || u64{end} + shape.trailing_bytes() != input.size()) return {ChunkStatus::Corrupt, 0};
  if (shape.plain_size > output.size) return {ChunkStatus::OutputTooSmall, 0};
  for (u32 i = 0; i < shape.trailing_bytes(); ++i) output[shape.tiled_bytes() + i] = input.byte(end + i);
  return stated;
}

// Says whether the tile is sound. All 32 lanes must call this together.
template <class T>
PLINTH_DEVICE bool decode_tile(const Cursor& input, ChunkShape shape, u32 tile, Output<u8> output, Marks& scratch) {
  const u32 start = tile_start(input, shape, tile), size = input.load32(shape.end_at(tile)) - start;
  const Output<u8> plain = output.slice(shape.plain_at(tile), shape.plain_bytes(tile));
  if (!input.holds(start, size) || size > plain.size) return false;
  prefetch_tile(input, start, size);
  if (size < plain.size) return TileDecoder<T>(input, start, size, plain).decode(scratch);
  copy_bytes<WARP_SIZE>(input, start, plain, lane_id());
  return true;
}

}  // namespace

// Work:    one thread a chunk.
// Reads:   the header of inputs[i], through a bounded cursor.
// Writes:  results[i].
// Failure: sets results[i].status.
PLINTH_KERNEL(cascaded_plain_size, CodecArgs, CASCADED_THREADS) {
  const u64 chunk = thread_in_grid();
  if (chunk < args.inputs.size) args.results[chunk] = read_header(Cursor(args.inputs[chunk]));
}

// Work:    one thread a chunk.
// Reads:   the header, the directory's last entry and the trailing bytes of inputs[i], through a bounded cursor.
// Writes:  the trailing bytes of outputs[i], and results[i].
// Failure: sets results[i].status, with a size of 0.
PLINTH_KERNEL(cascaded_open, CodecArgs, CASCADED_THREADS) {
  const u64 chunk = thread_in_grid();
  if (chunk < args.inputs.size) args.results[chunk] = open_chunk(Cursor(args.inputs[chunk]), args.outputs[chunk]);
}

// Work:    one block a section of output, and one warp a tile.
// Reads:   inputs[i], untrusted, through a bounded cursor, and results[i].size.
// Writes:  outputs[i], up to that size.
// Failure: sets results[i].status; other tiles and chunks still finish.
PLINTH_RESIDENT_KERNEL(cascaded_decode, CascadedDecodeArgs, CASCADED_THREADS, DECODER_BLOCKS) {
  __shared__ Marks scratch[WARPS];
  const Section section(args.grid);
  const Cursor input(args.chunks.inputs[section.chunk]);
  const Output<u8> output = args.chunks.outputs[section.chunk];
  ChunkResult& result = args.chunks.results[section.chunk];
  const u32 plain_size = result.size;
  with_type(input.byte(WIDTH_AT), [&]<class T>(T) {
    const ChunkShape shape = {plain_size, sizeof(T)};
    section.for_each_tile(shape, [&](u32 tile) {
      const bool is_sound = decode_tile<T>(input, shape, tile, output, scratch[warp_in_block()]);
      if (!is_sound && lane_id() == 0) atomic_set(result.status, ChunkStatus::Corrupt);
    });
  });
}

}  // namespace plinth::cascaded
