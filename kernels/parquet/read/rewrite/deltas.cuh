// Parquet's DELTA_BINARY_PACKED, which also holds the lengths of the two other DELTA encodings.
//
//   stream    := block size  miniblocks in a block  count  first value  block*      LEB128; the first value is zigzag
//   block     := least delta (zigzag)  a bit width (1) for each miniblock  the miniblocks that hold a delta
//   miniblock := its share of the block's deltas, each less the least one, packed
//
// Eight deltas take whole bytes, so each thread takes such a group. Every warp steps over the blocks' headers for
// itself, which costs less than handing the result from one to the others.
#pragma once

#include "common/block.cuh"
#include "common/cursor.cuh"
#include "parquet/read/rewrite/abi.h"

namespace plinth {

constexpr u32 GROUP_VALUES = 8;
constexpr u32 ROUND_VALUES = GROUP_VALUES * REWRITE_THREADS;

struct Miniblock {
  // Past the input's end if the stream does not reach it.
  u32 position;
  u32 width;
  u64 least_delta;
};

// Finds a stream's miniblocks, forwards only. All 32 lanes must make each call together.
class MiniblockSeeker {
 public:
  PLINTH_DEVICE MiniblockSeeker(const Cursor& input, u32 position) : input_(input), position_(position) {
    const u64 block_values = input.varint(position_), per_block = input.varint(position_);
    const u64 values = input.varint(position_);
    first_value = from_zigzag(input.varint(position_));
    const bool is_small = (block_values | per_block | values) <= INT32_MAX;
    if (!is_small || per_block == 0 || block_values == 0 || block_values % (per_block * GROUP_VALUES) != 0) {
      position_ = input.size() + 1;
    }
    if (position_ > input.size()) return;
    count = values;
    per_block_ = passed_in_block_ = per_block;
    groups = static_cast<u32>(block_values) / GROUP_VALUES / per_block_;
    miniblocks_ = ceil_div(ceil_div(count - lesser(count, 1u), GROUP_VALUES), groups);
  }

  // Gives each lane the miniblock that it names. None may be after `last`, or before the last call's.
  PLINTH_DEVICE Miniblock seek(u32 wanted, u32 last) {
    Miniblock found = {input_.size() + 1, 0, 0};
    do {
      const u32 own = wanted - first_, width = from_lane(width_, own), before = from_lane(through_ - width_, own);
      if (own < in_view_) found = {past(before), width, least_delta_};
    } while (last >= first_ + in_view_ && advance());
    return found;
  }

  // Where the stream ends, which is past the input's end if it is cut short.
  PLINTH_DEVICE u32 end() const {
    MiniblockSeeker rest = *this;
    while (rest.advance()) continue;
    return rest.position_;
  }

  // The stream's values, or 0 if its header is wrong.
  u32 count = 0;
  u64 first_value;
  // In a miniblock.
  u32 groups = 1;

 private:
  // The position after those miniblocks in view whose widths add up to `widths`.
  PLINTH_DEVICE u32 past(u32 widths) const { return lesser<u64>(position_ + u64{widths} * groups, input_.size() + 1); }

  // Brings the next miniblocks into view, one for each lane, if there are any.
  PLINTH_DEVICE bool advance() {
    position_ = past(from_lane(through_, WARP_SIZE - 1));
    first_ += in_view_;
    in_view_ = through_ = 0;
    if (first_ == miniblocks_ || position_ > input_.size()) return false;
    if (passed_in_block_ == per_block_) {
      least_delta_ = from_zigzag(input_.varint(position_));
      widths_ = position_;
      position_ = lesser<u64>(u64{position_} + per_block_, input_.size() + 1);
      passed_in_block_ = 0;
    }
    in_view_ = lesser(lesser(WARP_SIZE, per_block_ - passed_in_block_), miniblocks_ - first_);
    width_ = input_.byte_or(widths_ + passed_in_block_ + lane_id(), lane_id() < in_view_, 0);
    through_ = inclusive_sum(width_);
    passed_in_block_ += in_view_;
    return true;
  }

  const Cursor& input_;
  // Where the first miniblock in view starts, and where its block's widths are.
  u32 position_, widths_ = 0;
  u32 miniblocks_ = 0, per_block_ = 0, passed_in_block_ = 0;
  u32 first_ = 0, in_view_ = 0;
  u64 least_delta_ = 0;
  // The width of this lane's miniblock, and the sum of the widths up to it.
  u32 width_ = 0, through_ = 0;
};

// Decodes a stream's first `wanted` values, modulo the range of T, a round at a time.
template <class T>
class DeltaReader {
 public:
  using Scan = BlockScan<T, REWRITE_THREADS>;

  PLINTH_DEVICE DeltaReader(const Cursor& input, u32 position, u32 wanted)
      : input_(input), stream_(input, position), wanted_(wanted), value_(stream_.first_value) {}

  PLINTH_DEVICE bool has_wanted() const { return stream_.count >= wanted_; }
  PLINTH_DEVICE u32 end() const { return stream_.end(); }

  // Gives each thread its group of the round that starts at value `first`, and says whether that is sound. Values past
  // the wanted ones mean nothing. The whole block must call this, with a barrier between calls.
  PLINTH_DEVICE bool read(u32 first, Scan& scan, T (&values)[GROUP_VALUES]) {
    const u32 group = first / GROUP_VALUES + threadIdx.x;
    const u32 last_group = lesser(group | (WARP_SIZE - 1), (wanted_ - 1) / GROUP_VALUES);
    const Miniblock miniblock = stream_.seek(group / stream_.groups, last_group / stream_.groups);
    const u32 width = lesser(miniblock.width, 64u), position = miniblock.position + group % stream_.groups * width;
    const u32 deltas = lesser(GROUP_VALUES, wanted_ - 1 - lesser(wanted_ - 1, group * GROUP_VALUES));
    input_.prefetch(position + REWRITE_THREADS * width);

    T sum = 0;
#pragma unroll
    for (u32 i = 0; i < GROUP_VALUES; ++i) {
      values[i] = sum;
      if (i < deltas) sum += unpack(position, i * width, width) + static_cast<T>(miniblock.least_delta);
    }
    const Prefix<T> prefix = scan.sum(sum);
#pragma unroll
    for (T& value : values) value += value_ + prefix.before;
    value_ += prefix.total;
    // Some writers leave the padding off the last miniblock.
    const u64 bytes = u64{group % stream_.groups} * width + ceil_div(deltas * width, 8u);
    return deltas == 0 || (miniblock.width <= 64 && input_.holds(miniblock.position, bytes));
  }

 private:
  PLINTH_DEVICE T unpack(u32 position, u32 bit, u32 width) const {
    const u64 low = input_.bits(position, bit, lesser(width, 32u));
    return sizeof(T) == 4 || width <= 32 ? low : u64{input_.bits(position + 4, bit, width - 32)} << 32 | low;
  }

  const Cursor& input_;
  MiniblockSeeker stream_;
  const u32 wanted_;
  // The first of the next round.
  T value_;
};

}  // namespace plinth
