// Gather and filter. Indices or a mask first become picks, a list of row numbers; then each buffer's rows are taken.
// Where the output's size depends on the data, one kernel measures tiles, a prefix sum places them, and the host
// allocates.
//
// Reads:   the caller's indices, bitmaps and offsets, all untrusted. Offsets are clamped.
// Failure: only pick_indices has one.
#include "common/atomic.cuh"
#include "common/block.cuh"
#include "common/search.cuh"
#include "common/string_gather.cuh"
#include "compute/gather/sequences.cuh"

namespace plinth {
namespace {

constexpr u32 WARPS = GATHER_THREADS / WARP_SIZE;

template <class T>
PLINTH_DEVICE void pick_indices_of(const IndexArgs& args) {
  const Input<T> indices = args.indices.values.as<const T>().slice(args.indices.first_row, args.indices.rows);
  T loaded[ITEMS_PER_THREAD];
#pragma unroll
  for (u32 i = 0; i < ITEMS_PER_THREAD; ++i) loaded[i] = item_in_grid(i) < indices.size ? indices[item_in_grid(i)] : 0;
  u64 fault = 0;
#pragma unroll
  for (u32 i = 0; i < ITEMS_PER_THREAD; ++i) {
    const u64 position = item_in_grid(i);
    if (position >= indices.size) break;
    const bool is_valid = bit_of(validity_of(args.indices), position);
    const bool is_negative = is_signed(args.indices.storage) && loaded[i] >> (8 * sizeof(T) - 1) != 0;
    if (is_valid && (is_negative || loaded[i] >= args.rows)) fault = greater(fault, indices.size - position);
    set_position(args.picks, position, is_valid ? loaded[i] : NULL_PICK);
  }
  if (fault != 0) atomic_max(args.fault[0], fault);
}

// A bit for each of the thread's 32 rows that the mask keeps.
PLINTH_DEVICE u32 kept_rows(const MaskArgs& args) {
  const RowBits values = {args.mask.values, args.mask.first_row, args.mask.rows};
  return word_of(values, 32 * thread_in_grid()) & word_of(validity_of(args.mask), 32 * thread_in_grid());
}

template <class Piece>
PLINTH_DEVICE void take_pieces(const TakeValuesArgs& args) {
  const Input<Piece> from = args.from.as<const Piece>();
  const Output<Piece> to = args.to.as<Piece>();
  const u64 each = args.pieces_per_value, rows = each == 1 ? from.size : from.size / each;
  u64 sources[ITEMS_PER_THREAD];
#pragma unroll
  for (u32 i = 0; i < ITEMS_PER_THREAD; ++i) {
    const u64 piece = item_in_grid(i), value = each == 1 ? piece : piece / each, row = pick_at(args.picks, value);
    sources[i] = row < rows ? piece + (row - value) * each : NULL_PICK;
  }
  Piece pieces[ITEMS_PER_THREAD];
#pragma unroll
  for (u32 i = 0; i < ITEMS_PER_THREAD; ++i) pieces[i] = sources[i] < from.size ? from[sources[i]] : Piece{};
#pragma unroll
  for (u32 i = 0; i < ITEMS_PER_THREAD; ++i) {
    if (item_in_grid(i) < to.size) to[item_in_grid(i)] = pieces[i];
  }
}

template <class Index>
PLINTH_DEVICE void take_strings(const SequenceArgs& args) {
  __shared__ SequenceTile<Index> tiles[WARPS];
  __shared__ StringStage stages[WARPS];
  SequenceTile<Index>& rows = tiles[warp_in_block()];
  const SequenceShare share = start_share(args, rows);
  if (share.begin >= share.end) return;
  const StringGather<Index, Index> gather = {BasicCursor<Index>(args.column.values), rows.source, rows.start,
                                             share.count, stages[warp_in_block()]};
  gather.write(share.begin, share.end, args.new_bytes.from(share.base));
}

}  // namespace

// Work:    ITEMS_PER_THREAD indices a thread.
// Writes:  args.picks.
// Failure: an index out of range raises args.fault.
PLINTH_KERNEL(pick_indices, IndexArgs, GATHER_THREADS) {
  switch (args.indices.width) {
    case 1:
      return pick_indices_of<u8>(args);
    case 2:
      return pick_indices_of<u16>(args);
    case 4:
      return pick_indices_of<u32>(args);
    default:
      return pick_indices_of<u64>(args);
  }
}

// Work:    one block a tile of the mask.
// Writes:  tiles[tile], the rows that it keeps.
PLINTH_KERNEL(measure_mask, MaskArgs, GATHER_THREADS) {
  __shared__ BlockScan<u32, GATHER_THREADS> scan;
  const u32 kept = scan.sum(__popc(kept_rows(args))).total;
  if (threadIdx.x == 0) args.tiles[blockIdx.x] = kept;
}

// Work:    one block a tile of the mask. A warp writes out one lane's word at a time, so that its stores are together.
// Writes:  args.picks.
PLINTH_KERNEL(pick_mask, MaskArgs, GATHER_THREADS) {
  __shared__ BlockScan<u32, GATHER_THREADS> scan;
  const u32 own = kept_rows(args), before = scan.sum(__popc(own)).before;
  const u64 base = args.tiles[blockIdx.x], first_row = warp_in_grid() * WARP_SIZE * 32 + lane_id();
  for (u32 lanes = ballot(own != 0); lanes != 0; lanes &= lanes - 1) {
    const u32 lane = lowest_bit(lanes), word = from_lane(own, lane);
    const u64 place = base + from_lane(before, lane) + __popc(word & lanes_below());
    if ((word >> lane_id() & 1) && place < count_of(args.picks)) set_position(args.picks, place, first_row + 32 * lane);
  }
}

// Work:    ITEMS_PER_THREAD picks a thread.
// Writes:  args.to, in whole words.
PLINTH_KERNEL(take_bits, TakeBitsArgs, GATHER_THREADS) {
  u64 rows[ITEMS_PER_THREAD];
  bool bits[ITEMS_PER_THREAD];
#pragma unroll
  for (u32 i = 0; i < ITEMS_PER_THREAD; ++i) rows[i] = pick_at(args.picks, item_in_grid(i));
#pragma unroll
  for (u32 i = 0; i < ITEMS_PER_THREAD; ++i) bits[i] = bit_of(args.from, rows[i]);
#pragma unroll
  for (u32 i = 0; i < ITEMS_PER_THREAD; ++i) {
    const u32 word = ballot(bits[i]);
    if (lane_id() == 0 && item_in_grid(i) / 32 < args.to.size) args.to[item_in_grid(i) / 32] = word;
  }
}

// Work:    ITEMS_PER_THREAD pieces of the output a thread.
// Writes:  args.to.
PLINTH_KERNEL(take_1_byte_pieces, TakeValuesArgs, GATHER_THREADS) { take_pieces<u8>(args); }
PLINTH_KERNEL(take_2_byte_pieces, TakeValuesArgs, GATHER_THREADS) { take_pieces<u16>(args); }
PLINTH_KERNEL(take_4_byte_pieces, TakeValuesArgs, GATHER_THREADS) { take_pieces<u32>(args); }
PLINTH_KERNEL(take_8_byte_pieces, TakeValuesArgs, GATHER_THREADS) { take_pieces<u64>(args); }
PLINTH_KERNEL(take_16_byte_pieces, TakeValuesArgs, GATHER_THREADS) { take_pieces<uint4>(args); }

// Work:    one warp a tile of picks.
// Writes:  tiles[tile], the bytes or elements of its rows.
PLINTH_KERNEL(measure_sequences, SequenceArgs, GATHER_THREADS) {
  if (warp_in_grid() + 1 >= args.tiles.size) return;
  const u64 tile = tile_of(args, warp_in_grid());
  const PickedExtents<u64> extents(args, tile);
  const SaturatingSum add;
  u64 total = 0;
#pragma unroll
  for (const u64 size : extents.size) total = add(total, size);
  total = warp_reduce(total, add);
  if (lane_id() == 0) args.tiles[tile] = total;
}

// Work:    one warp a tile, and one more a slice. The narrow kernel is for inputs and outputs under 2 GiB.
//          Scattered strings are copied sooner with more registers than with more resident blocks.
// Writes:  args.new_offsets and args.new_bytes.
PLINTH_RESIDENT_KERNEL(take_narrow_strings, SequenceArgs, GATHER_THREADS, 4) { take_strings<u32>(args); }
PLINTH_KERNEL(take_wide_strings, SequenceArgs, GATHER_THREADS) { take_strings<u64>(args); }

// Work:    one warp a tile, and one more a slice.
// Writes:  args.new_offsets and args.elements.
PLINTH_KERNEL(take_lists, SequenceArgs, GATHER_THREADS) {
  __shared__ SequenceTile<u64> tiles[WARPS];
  SequenceTile<u64>& rows = tiles[warp_in_block()];
  const SequenceShare share = start_share(args, rows);
  for (u64 element = share.begin + lane_id(); element < share.end; element += WARP_SIZE) {
    const u32 row = last_at_most(share.count, element, [&](u32 i) { return rows.start[i]; });
    set_position(args.elements, share.base + element, rows.source[row] + (element - rows.start[row]));
  }
}

}  // namespace plinth
