// Fills split-block Bloom filters. The high half of a value's hash picks a block of eight words, and the low half picks
// one bit of each word.
#include "common/atomic.cuh"
#include "common/xxhash.cuh"
#include "parquet/write/dense.cuh"

namespace plinth {
namespace {

constexpr u32 BLOCK_WORDS = 8;

PLINTH_DEVICE void insert(Output<u32> filter, u64 hash) {
  constexpr u32 SALTS[BLOCK_WORDS] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                      0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
  const u64 block = (hash >> 32) * (filter.size / BLOCK_WORDS) >> 32;
#pragma unroll
  for (u32 word = 0; word < BLOCK_WORDS; ++word) {
    u32& place = filter[block * BLOCK_WORDS + word];
    const u32 bit = 1u << (static_cast<u32>(hash) * SALTS[word] >> 27);
    // Updates of one word queue up, and loads do not, so a frequent value must not update.
    if ((atomic_load(place) & bit) == 0) atomicOr(&place, bit);
  }
}

}  // namespace

// Work:    one warp per tile of values.
// Reads:   the values.
// Writes:  the filter, which starts as zeros.
// Failure: none.
PLINTH_KERNEL(write_bloom_filters, TiledJobs<BloomJob>, WRITE_THREADS) {
  with_tile(args, warp_in_grid(), [](const BloomJob& job, u64 tile) {
    for_each_item<BLOOM_TILE>(tile, job.values.count, [&](u64 index) {
      const Extent range = content_range(job.values, index);
      insert(job.filter, xxhash::of(Cursor(job.values.bytes.slice(range.start, range.size))));
    });
  });
}

}  // namespace plinth
