// Gives decimals and offsets the widths that another library uses.
#include "column/abi.h"
#include "common/bitmap.cuh"

namespace plinth {

// Work:    a thread a value.
// Reads:   values.from and validity.
// Writes:  values.to, sign-extended or cut.
// Failure: sets overflow if cutting changes a value that counts.
PLINTH_KERNEL(resize_decimals, ResizeDecimalsArgs, RESIZE_THREADS) {
  const Resize& values = args.values;
  const u64 row = thread_in_grid();
  if (row * values.to_words >= values.to.size) return;
  const Input<u32> from = values.from.slice(row * values.from_words, values.from_words);
  const Output<u32> to = values.to.slice(row * values.to_words, values.to_words);
  const u32 kept = lesser(values.from_words, values.to_words);
  const u32 sign = from[kept - 1] >> 31 != 0 ? ~0u : 0u;
  for (u32 word = 0; word < to.size; ++word) to[word] = word < kept ? from[word] : sign;

  if (row < args.first_row || (!args.validity.empty() && !bit_at(args.validity, row))) return;
  for (u32 word = kept; word < from.size; ++word) {
    if (from[word] != sign) atomicExch(&args.overflow[0], 1u);
  }
}

// Work:    a thread an offset.
// Reads:   offsets.from, untrusted.
// Writes:  offsets.to, each from 0 to end - start.
// Failure: none.
PLINTH_KERNEL(rebase_offsets, RebaseOffsetsArgs, RESIZE_THREADS) {
  const Resize& offsets = args.offsets;
  const u64 row = thread_in_grid();
  if (row * offsets.to_words >= offsets.to.size) return;
  const Input<u32> from = offsets.from.slice(row * offsets.from_words, offsets.from_words);
  const u64 stored = from[0] | (from.size == 2 ? u64{from[1]} << 32 : 0);
  const u64 rebased = lesser(greater(stored, args.start), args.end) - args.start;
  for (u32 word = 0; word < offsets.to_words; ++word) {
    offsets.to[row * offsets.to_words + word] = static_cast<u32>(rebased >> 32 * word);
  }
}

}  // namespace plinth
