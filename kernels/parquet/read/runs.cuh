// Parquet's hybrid of run-length encoding and bit-packing, which holds levels, dictionary indices and booleans.
//
//   stream := run*
//   run    := LEB128(count << 1)        value      `count` copies of a value in ceil(width / 8) bytes
//           | LEB128(groups << 1 | 1)   bits       8 * `groups` values of `width` bits each
#pragma once

#include "common/cursor.cuh"
#include "common/warp.cuh"

namespace plinth {

struct Run {
  // At most 2^31, which is more than a page has.
  u32 count;
  bool is_packed;
  // The repeated value, or the position of the packed ones.
  u32 value_or_position;
  // Where the next run starts.
  u32 next;
};

// Reads the run at `position`, which must be inside the stream. Writers may cut the padding off a last packed run, so a
// run has only the values whose bytes are there.
PLINTH_DEVICE Run read_run(const Cursor& stream, u32 position, u32 width) {
  constexpr u64 MOST = u64{1} << 31;
  const u64 header = stream.varint(position);
  if (position > stream.size()) return {0, false, 0, stream.size()};
  const u32 left = stream.size() - position;
  const u32 count = lesser(header / 2, MOST);
  if (header % 2 == 0) {
    const u32 bytes = ceil_div(width, 8u);
    if (bytes > left) return {0, false, 0, stream.size()};
    return {count, false, bytes == 1 ? stream.byte(position) : stream.bits(position, 0, 8 * bytes), position + bytes};
  }
  if (u64{count} * width > left) {
    return {static_cast<u32>(lesser(u64{left} * 8 / width, MOST)), true, position, stream.size()};
  }
  return {static_cast<u32>(lesser(u64{count} * 8, MOST)), true, position, position + count * width};
}

}  // namespace plinth
