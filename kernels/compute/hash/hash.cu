// Spark's hash of each row: Murmur3 of each value that is not null, seeded with the hash of those before it.
//
// Work:    a thread for each row.
// Reads:   the selected rows of args.columns. String offsets are clamped.
// Writes:  args.hashes.
// Failure: none.
#include "column/view.cuh"
#include "compute/hash/abi.h"
#include "compute/numbers.cuh"

namespace plinth {
namespace {

struct Murmur3 {
  u32 state;

  static PLINTH_DEVICE u32 rotate(u32 word, u32 count) { return __funnelshift_l(word, word, count); }

  PLINTH_DEVICE void add(u32 word) {
    state = rotate(state ^ rotate(word * 0xcc9e2d51, 15) * 0x1b873593, 13) * 5 + 0xe6546b64;
  }

  // Unlike the standard hash, Spark's takes each byte after the last word as a signed word of its own.
  PLINTH_DEVICE void add_byte(u32 byte) { add(static_cast<i8>(byte)); }

  PLINTH_DEVICE u32 finish(u32 size) const {
    u32 hash = state ^ size;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
  }
};

PLINTH_DEVICE u32 hash_number(u64 bits, u32 size, Murmur3 hash) {
  hash.add(bits);
  if (size == 8) hash.add(bits >> 32);
  return hash.finish(size);
}

PLINTH_DEVICE u32 hash_string(const ColumnView& column, u64 row, Murmur3 hash) {
  const Extent string = extent_at(column, row);
  const WideCursor bytes(column.values);
  u64 done = 0;
  for (; done + 4 <= string.size; done += 4) hash.add(bytes.load32(string.start + done));
  for (; done < string.size; ++done) hash.add_byte(bytes.byte(string.start + done));
  return hash.finish(string.size);
}

// An unsigned integer has a byte of zeros above its own.
PLINTH_DEVICE u32 hash_big_integer(const ColumnView& column, u64 row, Murmur3 hash) {
  const Extent value = extent_at(column, row);
  const Cursor bytes(column.values.slice(value.start, value.size));
  u32 size = value.size + is_unsigned(column.storage);
  while (size > 1 && bytes.byte(size - 1) == (bytes.byte(size - 2) >= 0x80 ? 0xff : 0)) --size;
  u32 left = size;
  for (; left >= 4; left -= 4) hash.add(__byte_perm(bytes.load32(left - 4), 0, 0x0123));
  for (; left > 0; --left) hash.add_byte(bytes.byte(left - 1));
  return hash.finish(size);
}

PLINTH_DEVICE u32 hash_value(const ColumnView& column, u64 row, HashedAs hashed_as, Murmur3 hash) {
  if (hashed_as == HashedAs::ByteString) return hash_string(column, row, hash);
  if (hashed_as == HashedAs::BigInteger) return hash_big_integer(column, row, hash);
  const u32 size = hashed_as == HashedAs::Long || hashed_as == HashedAs::Double ? 8 : 4;
  u64 bits = number_at(column, row);
  if (column.storage == Storage::F16) bits = __float_as_uint(Float16::term(bits));
  if (is_float(column.storage)) bits = normalized_float(bits, size);
  return hash_number(is_signed(column.storage) ? sign_extended(bits, column.width) : bits, size, hash);
}

}  // namespace

PLINTH_KERNEL(hash_rows, HashArgs, HASH_THREADS) {
  const u64 row = thread_in_grid();
  if (row >= args.hashes.size) return;
  u32 hash = args.seed;
  const u32 columns = is_selected(args.selection, row) ? args.columns.size : 0;
  for (u32 index = 0; index < columns; ++index) {
    const ColumnView& column = args.columns[index];
    if (is_valid(column, row)) hash = hash_value(column, row, args.hashed_as[index], {hash});
  }
  args.hashes[row] = hash;
}

}  // namespace plinth
