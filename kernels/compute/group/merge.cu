// Joins what groups know with what has been made of other rows.
//
// Failure: none.
#include "common/atomic.cuh"
#include "compute/group/abi.h"
#include "compute/order.cuh"

namespace plinth {

// Whoever makes a word of a sum wrap carries one into the next, so sums of several words need no lock.
//
// Work:    a thread for each of the other totals.
// Reads:   args.others and args.groups.
// Writes:  args.totals, atomically.
PLINTH_KERNEL(group_merge_totals, MergeTotalsArgs, GROUP_THREADS) {
  const u64 row = thread_in_grid();
  if (row >= args.others.size / args.words) return;
  const Input<u64> other = args.others.slice(row * args.words, args.words);
  const Output<u64> totals =
      args.totals.slice(u64{args.groups.empty() ? 0 : args.groups[row]} * args.words, args.words);
  atomic_add(totals[0], other[0]);
  if (args.are_extremes) return static_cast<void>(atomic_max(totals[1], other[1]));
  bool carry = false;
  for (u32 word = 1; word < args.words; ++word) {
    const u64 gain = other[word] + carry;
    if (gain != 0) carry = atomic_add(totals[word], gain) > ~gain;
  }
}

// Work:    a thread for each group.
// Reads:   args.totals, and the two values that compete.
// Writes:  args.winners and args.choices.
PLINTH_KERNEL(group_choose_extremes, ChooseExtremesArgs, GROUP_THREADS) {
  const u64 group = thread_in_grid();
  if (group >= args.winners.size) return;
  const bool has_holder = group < args.known.rows && is_valid(args.known, group);
  const u32 row = args.totals[2 * group + 1] - 1;
  const bool wins =
      args.totals[2 * group] != 0 && (!has_holder || precedes(args.column, row, args.known, group) == args.wants_least);
  args.winners[group] = wins ? row : ~0u;
  args.choices[group] = has_holder && !wins ? group : args.known.rows + group;
}

}  // namespace plinth
