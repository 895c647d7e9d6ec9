// Joins byte strings end to end. Work is shared by bytes of output, 16 a lane, so it is even whatever the lengths are.
#pragma once

#include "common/cursor.cuh"
#include "common/packed.cuh"
#include "common/search.cuh"

namespace plinth {

// `count` strings, some perhaps empty. String i is at `source[i]` in `input`, and goes to `start[i]`, up to
// `start[i + 1]`. Both arrays are shared memory.
template <class Offset, class Index = u32>
struct StringGather {
  const BasicCursor<Index> input;
  const Index* source;
  const Offset* start;
  const u32 count;

  // Writes the joined bytes from `begin` to `end` to the same places of `output`. A whole warp must call this.
  PLINTH_DEVICE void write(Offset begin, Offset end, Output<u8> output) const {
    // A wide load pays only for a string that fills much of it, and is not near the input's ends.
    const bool is_by_strings = input.size() >= 1024 && end - begin >= Offset{8} * count;
    const Offset lead = 16 - output.from(begin).count_before_aligned(16);
    // Positions are counted from `lead` bytes early here, so that none is negative.
    for (Offset vector = begin + 16 * lane_id(); vector < end + lead; vector += 16 * WARP_SIZE) {
      const Offset low = greater(vector, begin + lead) - lead, high = lesser(vector + 16, end + lead) - lead;
      if (low >= high) continue;
      const uint4 bytes = is_by_strings ? load_by_strings(low, high) : load_by_bytes(low, high);
      store(bytes, output.slice(low, high - low));
    }
  }

 private:
  // The string that holds the byte at `position`.
  PLINTH_DEVICE u32 find(Offset position) const {
    return last_at_most(count, position, [&](u32 string) { return start[string]; });
  }

  // Each string is loaded from as far before its start as it lands in the vector, and covers the rest of the vector.
  PLINTH_DEVICE uint4 load_by_strings(Offset low, Offset high) const {
    u32 string = find(low);
    uint4 bytes = input.load128(source[string] + static_cast<Index>(low - start[string]));
    while (start[++string] < high) {
      const u32 kept = start[string] - low;
      bytes = with_first(kept, bytes, input.load128(source[string] - kept));
    }
    return bytes;
  }

  PLINTH_DEVICE uint4 load_by_bytes(Offset low, Offset high) const {
    u32 string = find(low), words[4] = {};
    Index shift = source[string] - static_cast<Index>(start[string]);
    Offset next = start[string + 1];
#pragma unroll
    for (u32 i = 0; i < 16; ++i) {
      while (next <= low + i && next < high) {
        shift = source[++string] - static_cast<Index>(next);
        next = start[string + 1];
      }
      words[i / 4] |= input.byte(shift + static_cast<Index>(low + i)) << (8 * (i % 4));
    }
    return make_uint4(words[0], words[1], words[2], words[3]);
  }

  // `to` is a whole aligned vector, or the part of one at either end of the output.
  static PLINTH_DEVICE void store(uint4 bytes, Output<u8> to) {
    if (to.size == 16) {
      to.as<uint4>()[0] = bytes;
      return;
    }
    const u32 words[4] = {bytes.x, bytes.y, bytes.z, bytes.w};
#pragma unroll
    for (u32 i = 0; i < 15; ++i) {
      if (i < to.size) to[i] = words[i / 4] >> (8 * (i % 4));
    }
  }
};

}  // namespace plinth
