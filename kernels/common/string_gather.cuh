// Joins byte strings end to end, with a warp.
//
// Work is shared by bytes of output, 16 a lane, so it is even whatever the lengths are. Where most strings are much
// shorter than that, each lane copies a string to shared memory instead, from which the warp stores vectors.
#pragma once

#include "common/cursor.cuh"
#include "common/packed.cuh"
#include "common/search.cuh"
#include "common/warp.cuh"

namespace plinth {

// Lives in shared memory, one for each warp.
union StringStage {
  static constexpr u32 BYTES = 1024;

  uint4 vectors[BYTES / 16];
  u8 bytes[BYTES];
};

// `count` strings, some perhaps empty. String i is at `source[i]` in `input`, and goes to `start[i]`, up to
// `start[i + 1]`. Both arrays are shared memory.
template <class Offset, class Index = u32>
struct StringGather {
  const BasicCursor<Index> input;
  const Index* source;
  const Offset* start;
  const u32 count;
  StringStage& stage;

  // Writes the joined bytes from `begin` to `end` to the same places of `output`. A whole warp must call this.
  PLINTH_DEVICE void write(Offset begin, Offset end, Output<u8> output) const {
    // A wide load pays only for a string that fills much of it, and is not near the input's ends.
    const bool is_by_vectors = input.size() >= 1024 && end - begin >= Offset{8} * count;
    is_by_vectors ? write_by_vectors(begin, end, output) : write_by_strings(begin, end, output);
  }

 private:
  PLINTH_DEVICE void write_by_vectors(Offset begin, Offset end, Output<u8> output) const {
    const Offset lead = 16 - output.from(begin).count_before_aligned(16);
    // Positions are counted from `lead` bytes early here, so that none is negative.
    for (Offset vector = begin + 16 * lane_id(); vector < end + lead; vector += 16 * WARP_SIZE) {
      const Offset low = greater(vector, begin + lead) - lead, high = lesser(vector + 16, end + lead) - lead;
      if (low < high) store(load(low, high), output.slice(low, high - low));
    }
  }

  PLINTH_DEVICE void write_by_strings(Offset low, Offset end, Output<u8> output) const {
    for (u32 first = low == 0 ? 0 : find(low); low < end;) {
      // Bytes lie in the stage's vectors as they will in the output's.
      const u32 lead = (16 - output.from(low).count_before_aligned(16)) % 16;
      const u32 size = lesser<Offset>(end - low, StringStage::BYTES - lead);
      for (u32 finished = WARP_SIZE; finished == WARP_SIZE; first += finished) {
        const u32 string = first + lane_id();
        finished = __popc(ballot(string < count && stage_part(string, low, low + size, stage.bytes + lead)));
      }
      __syncwarp();
      flush(lead, output.slice(low, size));
      __syncwarp();
      low += size;
    }
  }

  // Copies what a string has between `low` and `high`, and says whether it has nothing after.
  PLINTH_DEVICE bool stage_part(u32 string, Offset low, Offset high, u8* to) const {
    const Offset own_start = start[string], own_end = start[string + 1];
    const Offset begin = lesser(greater(own_start, low), high), end = greater(lesser(own_end, high), begin);
    copy(source[string] + static_cast<Index>(begin - own_start), end - begin, to + (begin - low));
    return own_end <= high;
  }

  PLINTH_DEVICE void copy(Index position, u32 size, u8* to) const {
    if (!input.holds(position, size)) [[unlikely]] {
#pragma unroll 1
      for (u32 i = 0; i < size; ++i) to[i] = input.byte(position + i);
      return;
    }
    const Bytes from = input.part(position, size);
#pragma unroll 1
    for (u32 done = 0; done < size; done += 4) {
      u32 bytes[4];
#pragma unroll
      for (u32 i = 0; i < 4; ++i) bytes[i] = i < size - done ? from[u64{done} + i] : 0;
#pragma unroll
      for (u32 i = 0; i < 4; ++i) {
        if (i < size - done) to[done + i] = bytes[i];
      }
    }
  }

  PLINTH_DEVICE void flush(u32 lead, Output<u8> to) const {
    const u32 head = to.count_before_aligned(16);
    const Output<uint4> vectors = to.from(head).as<uint4>();
    for (u32 i = lane_id(); i < vectors.size; i += WARP_SIZE) vectors[i] = stage.vectors[(lead + head) / 16 + i];
    const u32 edge = lane_id() < head ? lane_id() : lane_id() + 16 * vectors.size;
    if (edge < to.size) to[edge] = stage.bytes[lead + edge];
  }

  // The string that holds the byte at `position`.
  PLINTH_DEVICE u32 find(Offset position) const {
    return last_at_most(count, position, [&](u32 string) { return start[string]; });
  }

  // Each string is loaded from as far before its start as it lands in the vector, and covers the rest of the vector.
  PLINTH_DEVICE uint4 load(Offset low, Offset high) const {
    u32 string = find(low);
    uint4 bytes = input.load128(source[string] + static_cast<Index>(low - start[string]));
    while (start[++string] < high) {
      const u32 kept = start[string] - low;
      bytes = with_first(kept, bytes, input.load128(source[string] - kept));
    }
    return bytes;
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
