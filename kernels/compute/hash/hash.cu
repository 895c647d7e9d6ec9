// Spark's hashes of each row: that of each value that is not null, seeded with the hash of those before it.
//
// Work:    HASHED_PER_THREAD rows a thread.
// Reads:   the selected rows of args.nodes. Offsets are clamped.
// Writes:  args.hashes.
// Failure: none.
#include "column/row_set.cuh"
#include "common/xxhash.cuh"
#include "compute/hash/abi.h"
#include "compute/hash/murmur3.cuh"
#include "compute/numbers.cuh"

namespace plinth {
namespace {

using Rows = RowSet<HASHED_PER_THREAD>;

// The type of a hash chooses its function.
template <class Source>
PLINTH_DEVICE u32 hash_bytes(const Source& bytes, u32 seed) {
  return murmur3(bytes, seed);
}

template <class Source>
PLINTH_DEVICE u64 hash_bytes(const Source& bytes, u64 seed) {
  return xxhash::of(bytes, seed);
}

// The fewest bytes that hold an integer in two's complement, highest first. They read as a Cursor does.
class BigInteger {
 public:
  // An unsigned integer has a byte of zeros above its own.
  PLINTH_DEVICE BigInteger(Bytes stored, bool is_unsigned) : stored_(stored), size_(stored.size + is_unsigned) {
    while (size_ > 1 && byte(0) == (byte(1) >= 0x80 ? 0xff : 0)) --size_;
  }

  PLINTH_DEVICE u32 size() const { return size_; }
  PLINTH_DEVICE bool holds(u32 position, u32 count) const { return position + count <= size_; }
  PLINTH_DEVICE u64 load64(u32 position) const { return swap_bytes(stored_.load64(size_ - 8 - position)); }
  PLINTH_DEVICE u32 load32(u32 position) const { return __byte_perm(stored_.load32(size_ - 4 - position), 0, 0x0123); }
  PLINTH_DEVICE u32 byte(u32 position) const { return stored_.byte(size_ - 1 - position); }

 private:
  Cursor stored_;
  u32 size_;
};

PLINTH_DEVICE bool is_number(HashedAs hashed_as) { return hashed_as <= HashedAs::Double; }

template <class Hash>
PLINTH_DEVICE Hash hash_number(const HashNode& node, u64 bits, Hash seed) {
  const ColumnView& column = node.column;
  const bool is_long = node.hashed_as == HashedAs::Long || node.hashed_as == HashedAs::Double;
  if (column.storage == Storage::F16) bits = __float_as_uint(Float16::term(bits));
  if (is_float(column.storage)) bits = normalized_float(bits, is_long ? 8 : 4);
  if (is_signed(column.storage)) bits = sign_extended(bits, column.width);
  return is_long ? hash_bytes(NumberBytes<8>{bits}, seed) : hash_bytes(NumberBytes<4>{bits}, seed);
}

// Hashes all that one row has of the node at `root`, in order. It is not inlined, since it is large and seldom hot.
template <class Hash>
__device__ __noinline__ Hash hash_tree(Input<HashNode> nodes, u32 root, u64 row, Hash hash) {
  // The lists that the walk is in: the innermost one's node, and the row of each.
  u32 list = 0, depth = 0;
  u64 list_rows[MOST_LIST_LEVELS];
  const auto elements = [&](u32 index, u64 of_row) {
    const ColumnView& column = nodes[index].column;
    const auto offset = [&](u64 place) { return position_at(column.offsets, column.first_row + place); };
    return clamped(offset(of_row), offset(of_row + 1), nodes[index + 1].column.rows);
  };
  for (u32 index = root; depth > 0 || index < nodes[root].end;) {
    if (depth > 0 && index == nodes[list].end) {
      const Extent all = elements(list, list_rows[depth - 1]);
      if (++row < all.start + all.size) {
        index = list + 1;
      } else {
        row = list_rows[--depth], list = nodes[list].outer_list;
      }
      continue;
    }
    const HashNode& node = nodes[index];
    if (!is_valid(node.column, row) || (node.hashed_as == HashedAs::List && elements(index, row).size == 0)) {
      index = node.end;
      continue;
    }
    if (node.hashed_as == HashedAs::List) {
      list = index, list_rows[depth++] = row, row = elements(index, row).start;
    } else if (is_number(node.hashed_as)) {
      hash = hash_number(node, number_at(node.column, row), hash);
    } else if (node.hashed_as != HashedAs::Struct) {
      // Spark has no string of 2 GiB.
      const Extent value = extent_at(node.column, row);
      const Bytes bytes = node.column.values.slice(value.start, lesser<u64>(value.size, 1u << 31));
      hash = node.hashed_as == HashedAs::ByteString
                 ? hash_bytes(Cursor(bytes), hash)
                 : hash_bytes(BigInteger(bytes, is_unsigned(node.column.storage)), hash);
    }
    ++index;
  }
  return hash;
}

template <class Hash>
PLINTH_DEVICE void hash_rows(const HashArgs& args) {
  // A batch may have more rows than a RowSet can number.
  const u64 first = u64{blockIdx.x} * HASH_THREADS * HASHED_PER_THREAD;
  const Output<Hash> hashes = args.hashes.as<Hash>().from(first);
  const Rows all = Rows::below(lesser<u64>(hashes.size, ~0u), threadIdx.x, HASH_THREADS);
  const Rows rows = all.where([&](u32 i) { return is_selected(args.selection, first + all.row(i)); });
  const auto row_of = [&](u32 i) { return first + rows.row(i); };
  Hash own[HASHED_PER_THREAD];
  for (Hash& hash : own) hash = args.seed;
  for (u32 index = 0; index < args.nodes.size; index = args.nodes[index].end) {
    const HashNode node = args.nodes[index];
    const Rows valid = rows.where([&](u32 i) { return is_valid(node.column, row_of(i)); });
    if (is_number(node.hashed_as)) {
      u64 numbers[HASHED_PER_THREAD] = {};
      load_numbers(node.column, valid, row_of, numbers);
      valid.each([&](u32 i) { own[i] = hash_number(node, numbers[i], own[i]); });
    } else {
      valid.each([&](u32 i) { own[i] = hash_tree(args.nodes, index, row_of(i), own[i]); });
    }
  }
  all.each([&](u32 i) {
    const i32 remainder = args.partitions == 0 ? 0 : static_cast<i32>(own[i]) % args.partitions;
    hashes[all.row(i)] = args.partitions == 0 ? own[i] : remainder + (remainder < 0 ? args.partitions : 0);
  });
}

}  // namespace

PLINTH_KERNEL(murmur3_of_rows, HashArgs, HASH_THREADS) { hash_rows<u32>(args); }
PLINTH_KERNEL(xxhash64_of_rows, HashArgs, HASH_THREADS) { hash_rows<u64>(args); }

}  // namespace plinth
