// Makes the columns that groups keep from batch to batch: their keys, and the extremes that do not fit a word.
#include "common/bitmap.cuh"
#include "compute/group/columns.cuh"

namespace plinth {
namespace {

using namespace group;

// A longer string is copied by its whole warp.
constexpr u32 LONGEST_FOR_A_THREAD = 64;

// The reference of an output row's value, or NO_GROUP if it is null or past the end.
PLINTH_DEVICE u32 reference_for(const GroupPickArgs& args, u64 row) {
  if (row >= args.output.rows) return NO_GROUP;
  const u64 kept = args.output.rows - args.references.size;
  const u32 reference = row < kept ? row : args.references[row - kept];
  if (reference == NO_GROUP) return NO_GROUP;
  const Place place = place_of(args.sources, args.known_groups, reference);
  return is_valid(place.column, place.row) ? reference : NO_GROUP;
}

PLINTH_DEVICE Bytes bytes_of(const GroupPickArgs& args, u32 reference) {
  if (reference == NO_GROUP) return {};
  const Place place = place_of(args.sources, args.known_groups, reference);
  const Extent extent = extent_at(place.column, place.row);
  return place.column.values.slice(extent.start, extent.size);
}

PLINTH_DEVICE u64 number_of(const GroupPickArgs& args, u32 reference) {
  if (reference == NO_GROUP) return 0;
  const Place place = place_of(args.sources, args.known_groups, reference);
  return as_key(place.column, number_at(place.column, place.row));
}

// Where an output row's bytes go.
PLINTH_DEVICE Output<u8> room_for(const GroupPickArgs& args, u64 row) {
  if (row >= args.output.rows) return {};
  if (args.offsets.empty()) return args.output.values.slice(row * args.output.width, args.output.width);
  return args.output.values.slice(args.offsets[row], args.offsets[row + 1] - args.offsets[row]);
}

// Fills each lane's `to` with its `from`, and zeros after that. A whole warp must call this.
PLINTH_DEVICE void copy_strings(Bytes from, Output<u8> to) {
  const auto copy = [](Bytes from, Output<u8> to, u32 first, u32 stride) {
    for (u64 index = first; index < to.size; index += stride) to[index] = WideCursor(from).byte(index);
  };
  if (to.size <= LONGEST_FOR_A_THREAD) copy(from, to, 0, 1);
  for (u32 lanes = ballot(to.size > LONGEST_FOR_A_THREAD); lanes != 0; lanes &= lanes - 1) {
    const u32 lane = lowest_bit(lanes);
    copy(from_lane(from, lane), from_lane(to, lane), lane_id(), WARP_SIZE);
  }
}

}  // namespace

// Work:    a thread for each offset.
// Reads:   the offsets of the strings that the references name.
// Writes:  their lengths to args.offsets, and a last 0.
// Failure: none.
PLINTH_KERNEL(group_measure, GroupPickArgs, GROUP_THREADS) {
  const u64 row = thread_in_grid();
  if (row < args.offsets.size) args.offsets[row] = bytes_of(args, reference_for(args, row)).size;
}

// Work:    a thread for each row, and one more.
// Reads:   the values that the references name, and args.offsets.
// Writes:  args.output and args.narrow_offsets.
// Failure: none.
PLINTH_KERNEL(group_pick, GroupPickArgs, GROUP_THREADS) {
  const u64 row = thread_in_grid();
  const u32 reference = reference_for(args, row);
  store_bits(args.output.validity, row, reference != NO_GROUP);
  if (holds_numbers(args.output.storage)) return store_number(args.output, row, number_of(args, reference));
  if (row < args.narrow_offsets.size) args.narrow_offsets[row] = args.offsets[row];
  copy_strings(bytes_of(args, reference), room_for(args, row));
}

// Work:    a thread for each group.
// Reads:   args.totals, and the two values that compete.
// Writes:  the reference of the winner to args.references.
// Failure: none.
PLINTH_KERNEL(group_contest, GroupContestArgs, GROUP_THREADS) {
  const u64 group = thread_in_grid();
  if (group >= args.references.size) return;
  const Column &known = args.sources.known, &batch = args.sources.batch;
  const bool has_holder = group < args.known_groups && is_valid(known, group);
  u32 winner = has_holder ? group : NO_GROUP;
  if (args.totals[2 * group] != 0) {
    const u32 row = args.totals[2 * group + 1] - 1;
    if (!has_holder || precedes(batch, row, known, group) == args.wants_least) winner = args.known_groups + row;
  }
  args.references[group] = winner;
}

}  // namespace plinth
