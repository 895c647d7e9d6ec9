// Encodes integers, or the lengths of strings, as DELTA_BINARY_PACKED.
//
//   stream := varint(128) varint(4) varint(count) zigzag(first value) block*
//   block  := zigzag(least difference) width{4} miniblock{1..4}       32 of (difference - least), `width` bits each
//
// Differences wrap at the integers' own width. A miniblock past the last value has a width of 0, and so no bytes.
#include "codec/entropy/bit_writer.cuh"
#include "parquet/write/dense.cuh"
#include "parquet/write/tiles.cuh"

namespace plinth {
namespace {

constexpr u32 MINIBLOCKS = DELTA_BLOCK_VALUES / WARP_SIZE;

PLINTH_DEVICE u64 integer_at(const DenseValues& values, u64 index) {
  return are_strings(values) ? content_range(values, index).size : first_word(values, index);
}

PLINTH_DEVICE i64 as_signed(const DenseValues& values, u64 bits) {
  return values.width == 8 ? static_cast<i64>(bits) : static_cast<i32>(bits);
}

// Each lane gives one byte.
PLINTH_DEVICE void put_varint(BitWriter& writer, u64 number) {
  const u64 rest = 7 * lane_id() < 64 ? number >> 7 * lane_id() : 0;
  writer.put(Bits{(rest & 0x7f) | (rest >= 0x80 ? 0x80 : 0), 8}.only_if(rest != 0 || lane_id() == 0));
}

PLINTH_DEVICE void put_header(BitWriter& writer, const DenseValues& values) {
  put_varint(writer, DELTA_BLOCK_VALUES);
  put_varint(writer, MINIBLOCKS);
  put_varint(writer, values.count);
  put_varint(writer, values.count == 0 ? 0 : to_zigzag(as_signed(values, integer_at(values, 0))));
}

// Puts the block whose first difference leads to the value at `first`.
PLINTH_DEVICE void put_block(BitWriter& writer, const DenseValues& values, u64 first) {
  const auto index_in = [&](u32 miniblock) { return first + WARP_SIZE * miniblock + lane_id(); };
  i64 differences[MINIBLOCKS], least = INT64_MAX;
#pragma unroll
  for (u32 i = 0; i < MINIBLOCKS; ++i) {
    const u64 index = lesser(index_in(i), values.count - 1);
    differences[i] = as_signed(values, integer_at(values, index) - integer_at(values, index - 1));
    least = lesser(least, differences[i]);
  }
  least = warp_reduce(least, lesser<i64>);

  Bits miniblocks[MINIBLOCKS], widths;
#pragma unroll
  for (u32 i = 0; i < MINIBLOCKS; ++i) {
    const u64 excess = index_in(i) < values.count ? static_cast<u64>(differences[i]) - static_cast<u64>(least) : 0;
    miniblocks[i] = {excess, warp_max(64 - __clzll(excess))};
    widths = widths.then({miniblocks[i].count, 8});
  }
  put_varint(writer, to_zigzag(least));
  writer.put_once(widths);
#pragma unroll
  for (const Bits& miniblock : miniblocks) writer.put(miniblock);
}

}  // namespace

// Work:    one warp per tile of differences. The first also writes the header, so it is there even with no values.
// Reads:   the values.
// Writes:  the tile's slot and size.
// Failure: none.
PLINTH_KERNEL(write_encode_deltas, TiledJobs<EncodeDeltasJob>, WRITE_THREADS) {
  __shared__ BitBuffer buffers[WRITE_THREADS / WARP_SIZE];
  with_tile(args, warp_in_grid(), [](const EncodeDeltasJob& job, u64 tile) {
    BitWriter writer(buffers[warp_in_block()], slot_of(job.to, tile), 0);
    if (tile == 0) put_header(writer, job.values);
    const u64 first = 1 + tile * CODED_TILE, end = lesser(first + CODED_TILE, job.values.count);
    for (u64 block = first; block < end; block += DELTA_BLOCK_VALUES) put_block(writer, job.values, block);
    const u32 size = writer.finish();
    if (lane_id() == 0) record_size(job.to, tile, size);
  });
}

}  // namespace plinth
