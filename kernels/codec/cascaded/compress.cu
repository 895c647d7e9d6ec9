// Compresses Cascaded, whose grammar is in cascaded/format.cuh. The three kernels run in order.
//
// A tile's position depends on the sizes of all before it. Reading the input twice, to plan and then to write, lets
// every tile go straight to its place, with no block waiting for another.
#include "codec/cascaded/encode_tile.cuh"
#include "codec/cascaded/plan_tile.cuh"
#include "common/block.cuh"
#include "common/copy.cuh"

namespace plinth::cascaded {
namespace {

using Scan = BlockScan<u32, CASCADED_THREADS>;

// The plans of the calling block's tiles.
PLINTH_DEVICE Output<CascadedTile> section_plans(const CascadedEncodeArgs& args, ChunkShape shape) {
  return args.tiles.slice(u64{blockIdx.x} * shape.tiles_per_section(), shape.tiles_per_section());
}

PLINTH_DEVICE void store32(Output<u8> output, u32 position, u32 number) {
#pragma unroll
  for (u32 i = 0; i < 4; ++i) output[position + i] = static_cast<u8>(number >> 8 * i);
}

// Turns the sections' sizes into their positions from `start` on, and gives their end. The whole block must call this.
PLINTH_DEVICE u32 place_sections(Output<u32> sections, u32 start, Scan& scan) {
  for (u32 index = threadIdx.x; index - threadIdx.x < sections.size; index += CASCADED_THREADS) {
    const Prefix<u32> prefix = scan.sum(index < sections.size ? sections[index] : 0);
    if (index < sections.size) sections[index] = start + prefix.before;
    start += prefix.total;
    __syncthreads();
  }
  return start;
}

// Writes what comes before the directory and after the tiles.
PLINTH_DEVICE ChunkResult frame_chunk(const Cursor& input, ChunkShape shape, u32 tiles_end, Output<u8> output) {
  const u32 size = tiles_end + shape.trailing_bytes();
  if (size > output.size) return {ChunkStatus::OutputTooSmall, 0};
  store32(output, 0, CASCADED_MAGIC);
  output[VERSION_AT] = CASCADED_VERSION;
  output[WIDTH_AT] = shape.width;
  store32(output, PLAIN_SIZE_AT, shape.plain_size);
  for (u32 i = 0; i < shape.trailing_bytes(); ++i) output[tiles_end + i] = input.byte(shape.tiled_bytes() + i);
  return {ChunkStatus::Ok, size};
}

}  // namespace

// Work:    one block a section of input, and one warp a tile.
// Reads:   inputs[i], through a bounded cursor.
// Writes:  the block's plans in `tiles`, and their total size in `sections`.
// Failure: none.
PLINTH_KERNEL(cascaded_plan, CascadedEncodeArgs, CASCADED_THREADS) {
  __shared__ Scan scan;
  const Section section(args.grid);
  const Cursor input(args.chunks.inputs[section.chunk]);
  u32 bytes = 0;
  with_type(args.rules.width, [&]<class T>(T) {
    const ChunkShape shape = {input.size(), sizeof(T)};
    section.for_each_tile(shape, [&](u32 tile) {
      const CascadedTile plan = plan_tile(PlainTile<T>(input, tile), args.rules);
      if (lane_id() != 0) return;
      section_plans(args, shape)[tile - section.first_tile(shape)] = plan;
      bytes += plan.size;
    });
  });
  const u32 total = scan.sum(bytes).total;
  if (threadIdx.x == 0) args.sections[blockIdx.x] = total;
}

// Work:    one block a chunk.
// Reads:   the sizes in `sections`, and the trailing bytes of inputs[i].
// Writes:  the positions in `sections`, the header and trailing bytes of outputs[i], and results[i].
// Failure: sets results[i].status, and leaves outputs[i] alone.
PLINTH_KERNEL(cascaded_place, CascadedEncodeArgs, CASCADED_THREADS) {
  __shared__ Scan scan;
  const u32 chunk = blockIdx.x;
  const Cursor input(args.chunks.inputs[chunk]);
  const ChunkShape shape = {input.size(), args.rules.width};
  const u32 sections = ceil_div(shape.plain_size, CASCADED_SECTION_BYTES);
  const u32 end = place_sections(args.sections.slice(first_block(args.grid, chunk), sections), shape.tiles_at(), scan);
  if (threadIdx.x == 0) args.chunks.results[chunk] = frame_chunk(input, shape, end, args.chunks.outputs[chunk]);
}

// Work:    one block a section of input, and one warp a tile.
// Reads:   inputs[i], through a bounded cursor, and what the other two kernels wrote.
// Writes:  the directory and tiles of outputs[i].
// Failure: none. It skips a chunk that does not fit.
PLINTH_KERNEL(cascaded_encode, CascadedEncodeArgs, CASCADED_THREADS) {
  __shared__ TileBits bits[WARPS];
  const Section section(args.grid);
  if (args.chunks.results[section.chunk].status != ChunkStatus::Ok) return;
  const Cursor input(args.chunks.inputs[section.chunk]);
  const Output<u8> output = args.chunks.outputs[section.chunk];
  with_type(args.rules.width, [&]<class T>(T) {
    const ChunkShape shape = {input.size(), sizeof(T)};
    const Output<CascadedTile> plans = section_plans(args, shape);
    section.for_each_tile(shape, [&](u32 tile) {
      const PlainTile<T> plain(input, tile);
      const u32 slot = tile - section.first_tile(shape);
      const CascadedTile plan = plans[slot];
      const u32 start = args.sections[blockIdx.x] + warp_sum(lane_id() < slot ? u32{plans[lane_id()].size} : 0);
      if (lane_id() == 0) store32(output, shape.end_at(tile), start + plan.size);
      if (plan.size == plain.size) {
        copy_bytes<WARP_SIZE>(input, plain.start, output.slice(start, plan.size), lane_id());
      } else {
        encode_tile(plain, plan, output.slice(start, plan.size), bits[warp_in_block()]);
      }
    });
  });
}

}  // namespace plinth::cascaded
