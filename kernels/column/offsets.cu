// Checks the offsets that a caller supplies.
#include "column/abi.h"
#include "common/atomic.cuh"

namespace plinth {

// Work:    a thread an offset.
// Reads:   narrow or wide, untrusted.
// Writes:  first_bad, only if an offset is bad.
// Failure: none.
PLINTH_KERNEL(check_offsets, CheckOffsetsArgs, CHECK_OFFSETS_THREADS) {
  const u64 index = thread_in_grid();
  const auto is_bad = [&](auto offsets) {
    if (index >= offsets.size) return false;
    return offsets[index] > args.limit || (index > 0 && offsets[index] < offsets[index - 1]);
  };
  if (!is_bad(args.offsets.narrow) && !is_bad(args.offsets.wide)) return;
  // Every offset may be bad, and loads do not queue up as updates do.
  if (~index > atomic_load(args.first_bad[0])) atomic_max(args.first_bad[0], ~index);
}

}  // namespace plinth
