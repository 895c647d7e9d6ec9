// Where a string lies in its column's bytes, or a list in its elements.
#pragma once

#include "common/cursor.cuh"

namespace plinth {

struct Extent {
  u64 start, size;
};

// What lies between two offsets, which may hold anything, as far as it is below `limit`.
template <class Offset>
PLINTH_DEVICE Extent clamped(Offset start, Offset end, Offset limit) {
  end = lesser(end, limit);
  start = lesser(start, end);
  return {start, end - start};
}

// Eight bytes of an extent, lowest first, with zeros past its end. `offset` is at most its size.
PLINTH_DEVICE u64 word_at(Bytes bytes, Extent extent, u64 offset) {
  const u64 word = WideCursor(bytes).load64(extent.start + offset), left = extent.size - offset;
  return left >= 8 ? word : word & ((u64{1} << 8 * left) - 1);
}

}  // namespace plinth
