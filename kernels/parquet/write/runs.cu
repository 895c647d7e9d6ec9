// Encodes levels and dictionary indices in the hybrid of run-length encoding and bit-packing.
//
//   stream   := run*
//   run      := repeated | packed
//   repeated := varint(count << 1) value                  the value in whole bytes, lowest first
//   packed   := varint(groups << 1 | 1) group*            8 numbers in `width` bytes, from each byte's lowest bit
//
// Each thread has one group, and runs end with their tile. Groups of one value make a repeated run only where that
// saves its own header and the next one's, so a tile never takes more than its groups packed and one header.
#include "common/block.cuh"
#include "parquet/write/tiles.cuh"

namespace plinth {
namespace {

constexpr u32 GROUP = 8;
constexpr u32 MOST_HEADER_BYTES = 2;
// No level or index is as high.
constexpr u32 MIXED = ~0u;
static_assert(CODED_TILE == GROUP * WRITE_BLOCK_THREADS && 2 * CODED_TILE < 1 << 7 * MOST_HEADER_BYTES);

// A bit for each thread of the block, in shared memory.
class ThreadFlags {
 public:
  // All threads must call this together, once.
  PLINTH_DEVICE void set(bool flag) {
    const u32 lanes = ballot(flag);
    if (lane_id() == 0) words_[warp_in_block()] = lanes;
    __syncthreads();
  }

  PLINTH_DEVICE bool at(u32 thread) const { return words_[thread / 32] >> thread % 32 & 1; }

  // The last thread up to the caller whose flag is set. There must be one.
  PLINTH_DEVICE u32 last() const {
    u32 word = warp_in_block(), bits = words_[word] & lanes_up_to();
    while (bits == 0) bits = words_[--word];
    return 32 * word + highest_bit(bits);
  }

  // The first such thread after the caller, or else the number of threads.
  PLINTH_DEVICE u32 next() const {
    u32 word = warp_in_block(), bits = words_[word] & ~lanes_up_to();
    while (bits == 0 && ++word < WORDS) bits = words_[word];
    return bits == 0 ? WRITE_BLOCK_THREADS : 32 * word + lowest_bit(bits);
  }

 private:
  static constexpr u32 WORDS = WRITE_BLOCK_THREADS / 32;
  u32 words_[WORDS];
};

struct RunsShared {
  u32 only_value[WRITE_BLOCK_THREADS];
  ThreadFlags starts_stretch, is_not_packed;
  BlockScan<u32, WRITE_BLOCK_THREADS> scan;
};

struct Group {
  u32 numbers[GROUP];

  // The last number pads a stream's last group.
  PLINTH_DEVICE Group(const RunNumbers& source, u32 first) {
#pragma unroll
    for (u32 i = 0; i < GROUP; ++i) {
      const u32 index = lesser(first + i, source.count - 1);
      numbers[i] = source.slots.empty() ? source.bytes[index] : source.table[source.slots[index]];
    }
  }

  PLINTH_DEVICE u32 only_value() const {
    u32 differences = 0;
#pragma unroll
    for (const u32 number : numbers) differences |= number ^ numbers[0];
    return differences == 0 ? numbers[0] : MIXED;
  }

  PLINTH_DEVICE void pack(u32 width, Output<u8> to) const {
    u64 pending = 0;
    u32 bits = 0, position = 0;
#pragma unroll
    for (const u32 number : numbers) {
      pending |= u64{number} << bits;
      for (bits += width; bits >= 8; bits -= 8, pending >>= 8) to[position++] = pending;
    }
  }
};

// What one group adds to the stream.
struct Share {
  // Zero unless it starts a run.
  u32 header;
  bool is_packed;

  PLINTH_DEVICE u32 header_bytes() const { return header == 0 ? 0 : header < 0x80 ? 1 : 2; }
  PLINTH_DEVICE u32 body_bytes(u32 width) const { return is_packed ? width : header != 0 ? ceil_div(width, 8u) : 0; }
};

// All threads must call this together. The tile has `count` numbers.
PLINTH_DEVICE Share find_share(RunsShared& shared, u32 only_value, u32 count, u32 width) {
  const u32 own = threadIdx.x;
  const bool is_there = own * GROUP < count, is_even = is_there && only_value != MIXED;
  shared.only_value[own] = only_value;
  __syncthreads();
  shared.starts_stretch.set(!is_even || own == 0 || shared.only_value[own - 1] != only_value);

  const u32 start = shared.starts_stretch.last(), end = shared.starts_stretch.next();
  const bool repeats = is_even && (end - start) * width >= 2 * MOST_HEADER_BYTES + ceil_div(width, 8u);
  shared.is_not_packed.set(repeats || !is_there);

  if (!is_there) return {0, false};
  if (repeats) return {own == start ? (lesser(end * GROUP, count) - own * GROUP) << 1 : 0, false};
  const bool starts_run = own == 0 || shared.is_not_packed.at(own - 1);
  return {starts_run ? (shared.is_not_packed.next() - own) << 1 | 1 : 0, true};
}

PLINTH_DEVICE void write_share(Share share, const Group& group, u32 width, Output<u8> to) {
  const u32 header_bytes = share.header_bytes();
  if (header_bytes > 0) to[0] = (share.header & 0x7f) | (header_bytes > 1) << 7;
  if (header_bytes > 1) to[1] = share.header >> 7;
  if (share.is_packed) return group.pack(width, to.from(header_bytes));
  for (u32 byte = 0; byte < share.body_bytes(width); ++byte) to[header_bytes + byte] = group.numbers[0] >> 8 * byte;
}

}  // namespace

// Work:    one block per tile.
// Reads:   the numbers.
// Writes:  the tile's slot and size.
// Failure: none.
PLINTH_KERNEL(write_encode_runs, TiledJobs<EncodeRunsJob>, WRITE_BLOCK_THREADS) {
  __shared__ RunsShared shared;
  with_tile(args, blockIdx.x, [](const EncodeRunsJob& job, u64 tile) {
    const u32 first = tile * CODED_TILE, width = job.numbers.width;
    const Group group(job.numbers, first + GROUP * threadIdx.x);
    const Share share = find_share(shared, group.only_value(), lesser(CODED_TILE, job.numbers.count - first), width);
    const Prefix<u32> place = shared.scan.sum(share.header_bytes() + share.body_bytes(width));
    write_share(share, group, width, slot_of(job.to, tile).from(place.before));
    if (threadIdx.x == 0) record_size(job.to, tile, place.total);
  });
}

}  // namespace plinth
