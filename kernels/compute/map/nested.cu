// Functions of lists, and the rows and keys that nested values are made with. `map.cuh` has the contract, and
// `compute/map/nested.rs` the CPU code.

#include "common/bits.cuh"
#include "compute/map/map.cuh"
#include "compute/order.cuh"

namespace plinth::map {
namespace {

PLINTH_DEVICE u64 rank_at(const ColumnView& column, u64 row) { return rank_of_key(column, number_at(column, row)); }

// The place in the first argument's list of the first element that equals the second, or else its size.
PLINTH_DEVICE u64 find(const Row& row, bool& has_null) {
  const ColumnView& elements = row.args.elements;
  const Extent list = row.list();
  for (u64 place = 0; place < list.size; ++place) {
    const u64 at = list.start + place;
    if (!is_valid(elements, at)) {
      has_null = true;
    } else if (fits_a_word(elements.storage)) {
      if (rank_at(elements, at) == rank_at(row.column(1), row.row_in(1))) return place;
    } else if (const Text own = text_at(elements, at), sought = row.text(1); own.size() == sought.size()) {
      if (own.has_at(0, sought)) return place;
    }
  }
  return list.size;
}

PLINTH_DEVICE void write_flat_key(const Row& row, Out& out) {
  const ColumnView& column = row.column(0);
  if (fits_a_word(column.storage)) return out.bytes(swap_bytes(rank_at(column, row.row_in(0))), 8);
  const Text text = row.text(0);
  for (u64 at = 0; at < text.size(); ++at) {
    if (column.storage != Storage::Strings) {
      out.byte(text.byte(text.size() - 1 - at) ^ (at == 0 ? 0x80 : 0));
    } else if (out.byte(text.byte(at)); text.byte(at) == 0) {
      out.byte(0xff);
    }
  }
  if (column.storage == Storage::Strings) out.bytes(0, 2);
}

PLINTH_DEVICE void write_key(NestedOp op, const Row& row, Out& out) {
  out.byte(row.has(0) ? KEY_OF_VALUE : KEY_OF_NULL);
  if (!row.has(0)) return;
  if (op == NestedOp::FlatKey) return write_flat_key(row, out);
  for (u32 place = 1; place < row.count(); ++place) out.text(row.text(place));
  if (op == NestedOp::StructKey) return;
  const Extent list = row.list();
  for (u64 at = list.start; at < list.start + list.size; ++at) out.text(text_at(row.args.elements, at));
  out.byte(0);
}

PLINTH_DEVICE void element_row(const Extent& list, i64 place, Out& out) {
  static_cast<u64>(place) < list.size ? out.number(list.start + place) : out.fail();
}

PLINTH_DEVICE void compute(NestedOp op, const Row& row, Out& out) {
  if (op >= NestedOp::FlatKey) return write_key(op, row, out);
  if (op == NestedOp::RowNumber) return out.number(row.row);
  if (op == NestedOp::ChosenRow) return out.number(row.integer(0) * row.args.rows + row.row);
  if (op == NestedOp::Interleaved) {
    const u64 each = row.integer(0);
    return out.number(row.row % each * (row.args.rows / each) + row.row / each);
  }
  const Extent list = row.list();
  if (op == NestedOp::Size) return out.number(list.size);
  if (op == NestedOp::RowFromZero) return element_row(list, row.integer(1), out);
  if (op == NestedOp::RowFromOne) {
    const i64 ordinal = row.integer(1);
    return element_row(list, ordinal < 0 ? ordinal + static_cast<i64>(list.size) : ordinal - 1, out);
  }
  bool has_null = false;
  const u64 place = find(row, has_null);
  if (place == list.size) {
    return op == NestedOp::RowOfKey || (op == NestedOp::Contains && has_null) ? out.null() : void();
  }
  out.number(op == NestedOp::RowOfKey ? list.start + place : place + 1);
}

}  // namespace

PLINTH_KERNEL(map_nested, MapArgs, MAP_THREADS) {
  map_rows<NestedOp>(args, [](NestedOp op, const Row& row, Out& out) { compute(op, row, out); });
}

}  // namespace plinth::map
