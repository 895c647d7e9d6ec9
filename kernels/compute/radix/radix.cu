// One pass of a stable radix sort: it moves the items of some arrays into the order of their digits.
//
// Each block has a tile. It counts its digits, a prefix sum says where its items of each digit go, and it then sorts
// the tile in shared memory, so that neighbours are stored together. Blocks that run together have neighbouring tiles,
// and so fill each other's cache lines: giving each a stretch of tiles takes half as long again.
//
// Failure: none.
#include "common/block.cuh"
#include "common/search.cuh"
#include "compute/radix/abi.h"

namespace plinth {
namespace {

constexpr u32 DIGITS = 1 << DIGIT_BITS, WARPS = RADIX_THREADS / WARP_SIZE, EACH = RADIX_TILE / RADIX_THREADS;
static_assert(DIGITS <= RADIX_THREADS, "a thread looks after each digit");

PLINTH_DEVICE u32 first_item() { return blockIdx.x * RADIX_TILE; }
PLINTH_DEVICE u32 items_in_tile(const RadixArgs& args) { return lesser(RADIX_TILE, args.items - first_item()); }

// Where a thread's `i`th item is in a tile. Each warp has a stretch of its own.
PLINTH_DEVICE u32 own_item(u32 i) { return (warp_in_block() * EACH + i) * WARP_SIZE + lane_id(); }

// Past the tile's last item, the digit is the greatest, so that those places sort last.
PLINTH_DEVICE void load_digits(const Digits& from, u32 first, u32 count, u32 (&digits)[EACH]) {
#pragma unroll
  for (u32 i = 0; i < EACH; ++i) {
    digits[i] = own_item(i) < count ? from.words[u64{first + own_item(i)} * from.stride] : ~0u;
  }
#pragma unroll
  for (u32 i = 0; i < EACH; ++i) digits[i] = own_item(i) < count ? digits[i] >> from.shift & (DIGITS - 1) : DIGITS - 1;
}

// The lanes that have the caller's digit. This is quicker than the instruction for it, where many digits differ.
PLINTH_DEVICE u32 peers_of(u32 digit) {
  u32 peers = ALL_LANES;
#pragma unroll
  for (u32 bit = 0; bit < DIGIT_BITS; ++bit) {
    const bool is_set = digit >> bit & 1;
    peers &= ballot(is_set) ^ (is_set ? 0 : ALL_LANES);
  }
  return peers;
}

// Lives in shared memory.
struct TileSorter {
  union {
    // How many items of each digit each warp has, and then where the first of those goes in the sorted tile.
    u16 of_warp[WARPS][DIGITS];
    u64 staged[RADIX_TILE];
  };
  u8 sorted_digits[RADIX_TILE];
  // What turns a place in the sorted tile into one in the output.
  u32 output_shift[DIGITS];
  BlockScan<u32, RADIX_THREADS> scan;

  // Replaces the digit of each of a thread's items with its place in the sorted tile. `next` is where the first item
  // with the thread's own digit goes in the output.
  PLINTH_DEVICE void rank(u32 (&items)[EACH], u32 next) {
    u16(&counts)[DIGITS] = of_warp[warp_in_block()];
    clear(counts);
#pragma unroll
    for (u32& item : items) item |= take_turn_among(peers_of(item), counts[item]) << DIGIT_BITS;
    __syncthreads();
    const bool has_digit = threadIdx.x < DIGITS;
    u32 total = 0;
    for (u32 warp = 0; warp < WARPS && has_digit; ++warp) total += of_warp[warp][threadIdx.x];
    u32 start = scan.sum(total).before;
    if (has_digit) output_shift[threadIdx.x] = next - start;
    for (u32 warp = 0; warp < WARPS && has_digit; ++warp) {
      const u32 count = of_warp[warp][threadIdx.x];
      of_warp[warp][threadIdx.x] = start;
      start += count;
    }
    __syncthreads();
#pragma unroll
    for (u32& item : items) {
      const u32 digit = item % DIGITS;
      item = counts[digit] + item / DIGITS;
      sorted_digits[item] = digit;
    }
  }

  template <class T>
  PLINTH_DEVICE void move(const Moved& array, u32 first, u32 count, const u32 (&places)[EACH]) {
    const Input<T> from = array.from.as<const T>();
    T values[EACH];
#pragma unroll
    for (u32 i = 0; i < EACH; ++i) {
      values[i] = from.empty() || own_item(i) >= count ? first + own_item(i) : from[first + own_item(i)];
    }
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < EACH; ++i) staged[places[i]] = values[i];
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < EACH; ++i) {
      const u32 place = i * RADIX_THREADS + threadIdx.x;
      if (place < count) array.to.as<T>()[place + output_shift[sorted_digits[place]]] = staged[place];
    }
  }
};

}  // namespace

// Reads:   args.digits.
// Writes:  args.counts.
PLINTH_KERNEL(count_digits, RadixArgs, RADIX_THREADS) {
  __shared__ u32 counts[DIGITS];
  if (threadIdx.x < DIGITS) counts[threadIdx.x] = 0;
  __syncthreads();
  u32 digits[EACH];
  load_digits(args.digits, first_item(), items_in_tile(args), digits);
#pragma unroll
  for (u32 i = 0; i < EACH; ++i) {
    if (own_item(i) < items_in_tile(args)) atomicAdd(&counts[digits[i]], 1u);
  }
  __syncthreads();
  if (threadIdx.x < DIGITS) args.counts[threadIdx.x * gridDim.x + blockIdx.x] = counts[threadIdx.x];
}

// Reads:   args.digits, the prefix sums of args.counts, and the arrays.
// Writes:  the arrays' new homes, and args.ends.
PLINTH_RESIDENT_KERNEL(move_by_digits, RadixArgs, RADIX_THREADS, 2) {
  __shared__ TileSorter sorter;
  const u32 first = first_item(), count = items_in_tile(args);
  const u32 next = threadIdx.x < DIGITS ? args.counts[threadIdx.x * gridDim.x + blockIdx.x] : 0;
  if (blockIdx.x == 0 && threadIdx.x < args.ends.size) {
    args.ends[threadIdx.x] = threadIdx.x + 1 < DIGITS ? args.counts[(threadIdx.x + 1) * gridDim.x] : args.items;
  }
  u32 items[EACH];
  load_digits(args.digits, first, count, items);
  sorter.rank(items, next);
  for (u32 index = 0; index < args.arrays.size; ++index) {
    const Moved array = args.arrays[index];
    if (array.width == 8) sorter.move<u64>(array, first, count, items);
    if (array.width == 4) sorter.move<u32>(array, first, count, items);
    if (array.width == 2) sorter.move<u16>(array, first, count, items);
    if (array.width == 1) sorter.move<u8>(array, first, count, items);
  }
}

// Work:    a thread for each bucket.
// Reads:   args.buckets.
// Writes:  args.ends.
PLINTH_KERNEL(find_bucket_ends, BucketEndsArgs, RADIX_THREADS) {
  const u64 bucket = thread_in_grid();
  if (bucket >= args.ends.size) return;
  const auto last_before = [&](u32 end) -> u64 { return args.buckets[end - 1]; };
  args.ends[bucket] = last_at_most<u32>(args.buckets.size + 1, bucket, last_before);
}

}  // namespace plinth
