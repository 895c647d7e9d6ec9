// Spark's Bloom filter of longs.
//
// Work:    a thread for each row.
// Reads:   args.items.
// Failure: none.
#include "column/view.cuh"
#include "common/atomic.cuh"
#include "compute/hash/abi.h"
#include "compute/hash/murmur3.cuh"

namespace plinth {
namespace {

// Whether `holds(word, bit)` for each of an item's bits. It stops at the first for which it does not.
template <class Test>
PLINTH_DEVICE bool all_bits(const BloomArgs& args, u64 row, Test holds) {
  const NumberBytes<8> item = {number_at(args.items, row)};
  const i32 first = murmur3(item, args.shape.seed), step = murmur3(item, first);
  const bool is_wide = args.shape.version == 2;
  i64 combined = is_wide ? i64{first} * 0x7fffffff : first;
  for (u32 count = 0; count < args.shape.hashes; ++count) {
    combined = is_wide ? combined + step : static_cast<i32>(combined + step);
    const u64 index = static_cast<u64>(combined < 0 ? ~combined : combined) % (64 * u64{args.shape.words});
    if (!holds(index / 32, 1u << index % 32)) return false;
  }
  return true;
}

PLINTH_DEVICE bool has_item(const BloomArgs& args, u64 row) {
  return row < args.items.rows && is_valid(args.items, row);
}

}  // namespace

// Writes:  args.written, which is the filter, atomically.
PLINTH_KERNEL(add_to_bloom_filter, BloomArgs, HASH_THREADS) {
  if (!has_item(args, thread_in_grid())) return;
  all_bits(args, thread_in_grid(), [&](u64 word, u32 bit) {
    if (!(atomic_load(args.written[word]) & bit)) atomicOr(&args.written[word], bit);
    return true;
  });
}

// Writes:  args.written, with a bit for each row.
PLINTH_KERNEL(probe_bloom_filter, BloomArgs, HASH_THREADS) {
  const u64 row = thread_in_grid();
  const auto is_set = [&](u64 word, u32 bit) { return (args.filter[word] & bit) != 0; };
  store_bits(args.written, row, has_item(args, row) && all_bits(args, row, is_set));
}

}  // namespace plinth
