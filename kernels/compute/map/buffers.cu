// The buffers of aggregates in Spark's own formats. `map.cuh` has the contract, and `compute/map/buffers.rs` the
// formats and the CPU code.

#include "compute/map/map.cuh"

namespace plinth::map {
namespace {

PLINTH_DEVICE u64 in_whole_words(u64 bytes) { return (bytes + 7) / 8 * 8; }

struct Value {
  const ColumnView& column;
  u64 row;
};

// The fewest bytes that hold a decimal in two's complement.
PLINTH_DEVICE u32 size_of_wide(i128 value) {
  u32 size = 1;
  while (size < 16 && value >> (8 * size - 1) != value >> 127) ++size;
  return size;
}

PLINTH_DEVICE u64 size_beyond_slot(const Value& value) {
  if (!is_valid(value.column, value.row) || fits_a_word(value.column.storage)) return 0;
  return value.column.storage == Storage::I128 ? size_of_wide(exact_at(value.column, value.row))
                                               : extent_at(value.column, value.row).size;
}

// Writes the null bits, the slots and then the longer values, after a header.
template <class ValueAt>
PLINTH_DEVICE void write_values(u64 count, u32 slot_bytes, ValueAt value_at, Out& out) {
  const auto pad = [&] { out.bytes(0, in_whole_words(out.size) - out.size); };
  for (u64 first = 0; first < count; first += 64) {
    u64 nulls = 0;
    for (u64 at = first; at < lesser(count, first + 64); ++at) {
      nulls |= u64{!is_valid(value_at(at).column, value_at(at).row)} << at % 64;
    }
    out.bytes(nulls, 8);
  }
  u64 end = in_whole_words(out.size + count * slot_bytes);
  for (u64 at = 0; at < count; ++at) {
    const Value value = value_at(at);
    const u64 size = size_beyond_slot(value);
    const bool is_number = fits_a_word(value.column.storage);
    out.bytes(!is_valid(value.column, value.row) ? 0
              : is_number                        ? number_at(value.column, value.row)
                                                 : end << 32 | size,
              slot_bytes);
    end += in_whole_words(size);
  }
  for (u64 at = 0; pad(), at < count; ++at) {
    const Value value = value_at(at);
    u64 size = size_beyond_slot(value);
    if (size != 0 && value.column.storage != Storage::I128) {
      out.text(text_at(value.column, value.row));
    } else {
      while (size > 0) out.byte(static_cast<u8>(exact_at(value.column, value.row) >> 8 * --size));
    }
  }
}

// Writes whether a value is there, and then its bytes. A slot of no bytes points to them.
PLINTH_DEVICE void write_flagged(const Text& whole, u64 header, u64 count, u64 place, u32 slot_bytes, Out& out) {
  const bool is_there = (whole.byte(header + place / 8) >> place % 8 & 1) == 0;
  const u64 slot =
      whole.word(header + (count + 63) / 64 * 8 + place * (header == 0 || slot_bytes == 0 ? 8 : slot_bytes));
  out.byte(is_there);
  if (!is_there) return;
  const Extent bytes = clamped<u64>(slot >> 32, (slot >> 32) + static_cast<u32>(slot), whole.size());
  slot_bytes == 0 ? out.text(whole.between(bytes.start, bytes.start + bytes.size)) : out.bytes(slot, slot_bytes);
}

PLINTH_DEVICE void read_flagged(const Text& flagged, const MapArgs& args, Out& out) {
  if (flagged.size() == 0 || flagged.byte(0) == 0) return out.null();
  if (args.pass != MapPass::Numbers) return out.text(flagged.from(1));
  if (args.width != 16) return out.number(flagged.word(1) & low_bytes(flagged.size() - 1));
  u128 value = static_cast<i8>(flagged.byte(1));
  for (u64 at = 2; at < flagged.size(); ++at) value = value << 8 | flagged.byte(at);
  out.number(value);
}

// A register of the HyperLogLog++ sketch whose words are the arguments from `first_word` on.
PLINTH_DEVICE u64 register_of(const Row& row, u32 first_word, u32 place) {
  return static_cast<u64>(row.integer(first_word + place / WORD_REGISTERS)) >> place % WORD_REGISTERS * REGISTER_BITS &
         low_bits(REGISTER_BITS);
}

// One word of a sketch, from a list of codes. Each code is a register's place above a rank.
PLINTH_DEVICE u64 sketch_word(const Row& row) {
  const Extent list = row.list();
  u64 word = 0;
  for (u64 at = list.start; at < list.start + list.size; ++at) {
    const u32 code = number_at(row.args.elements, at), place = code >> REGISTER_BITS;
    const u32 shift = place % WORD_REGISTERS * REGISTER_BITS;
    const u64 known = word >> shift & low_bits(REGISTER_BITS), rank = code & low_bits(REGISTER_BITS);
    if (place / WORD_REGISTERS == row.integer(1) && rank > known) word += (rank - known) << shift;
  }
  return word;
}

// The mean of the biases at the raw estimates that are nearest to one.
PLINTH_DEVICE double bias_at(double raw, Input<double> estimates, Input<double> biases) {
  u64 high = 0;
  while (high < estimates.size && estimates[high] < raw) ++high;
  u64 low = high + 1 - lesser<u64>(high + 1, BIAS_NEIGHBOURS);
  high = lesser<u64>(low + BIAS_NEIGHBOURS, estimates.size);
  for (; high < estimates.size && fabs(raw - estimates[high]) < fabs(raw - estimates[low]); ++low) ++high;
  double sum = 0;
  for (u64 at = low; at < high; ++at) sum += biases[at];
  return sum / (high - low);
}

// The distinct values that a sketch has seen: by linear counting if they are few, and else by HyperLogLog's estimate,
// less its bias. `compute/map/buffers.rs` lays out the table.
PLINTH_DEVICE double estimate(const Row& row) {
  const Input<double> table = row.table<double>(0);
  const double registers = table[0];
  double inverses = 0, zeros = 0;
  for (u32 place = 0; place < registers && 1 + place / WORD_REGISTERS < row.count(); ++place) {
    inverses += ldexp(1.0, -static_cast<i32>(register_of(row, 1, place))), zeros += register_of(row, 1, place) == 0;
  }
  const double raw = table[1] / inverses, counted = registers * log(registers / zeros);
  if (zeros > 0 && (counted <= table[2] || raw <= table[3])) return counted;
  const u64 known = (table.size - 4) / 2;
  return raw < 5 * registers ? raw - bias_at(raw, table.slice(4, known), table.slice(4 + known, known)) : raw;
}

PLINTH_DEVICE void compute(BufferOp op, const Row& row, Out& out) {
  switch (op) {
    case BufferOp::ToRow:
      if (!row.has(0)) return out.null();
      return write_values(
          row.count() - 1, 8, [&](u32 at) { return Value{row.column(1 + at), row.row_in(1 + at)}; }, out);
    case BufferOp::ToArray: {
      const Extent list = row.list();
      out.bytes(list.size, 8);
      const u32 slot_bytes = row.integer(1) == 0 ? 8 : row.integer(1);
      return write_values(
          list.size, slot_bytes, [&](u64 at) { return Value{row.args.elements, list.start + at}; }, out);
    }
    case BufferOp::ToLong:
      return out.number(row.integer(0));
    case BufferOp::FieldOfRow:
      return write_flagged(row.text(0), 0, row.integer(2), row.integer(3), row.integer(1), out);
    case BufferOp::ElementsOfArray:
      for (u64 place = 0, count = lesser(row.text(0).word(0), row.text(0).size()); place < count; ++place) {
        write_flagged(row.text(0), 8, count, place, row.integer(1), out), out.end_item();
      }
      return;
    case BufferOp::FromFlagged:
      return read_flagged(row.text(0), row.args, out);
    case BufferOp::Register: {
      const u64 hash = row.integer(0), bits = lesser<u64>(greater<i64>(row.integer(1), 1), 24);
      return out.number(hash >> (64 - bits) << REGISTER_BITS | (__clzll(hash << bits | u64{1} << (bits - 1)) + 1));
    }
    case BufferOp::Registers:
      for (u32 place = 0; place < row.count() * WORD_REGISTERS; ++place) {
        if (register_of(row, 0, place) != 0) {
          out.bytes(place << REGISTER_BITS | register_of(row, 0, place), 4), out.end_item();
        }
      }
      return;
    case BufferOp::SketchWord:
      return out.number(sketch_word(row));
    default:
      if (row.table<double>(0).size < 6) return out.fail();
      return out.number(static_cast<i64>(fmax(0.0, fmin(floor(estimate(row) + 0.5), 0x1p62))));
  }
}

}  // namespace

PLINTH_KERNEL(map_buffers, MapArgs, MAP_THREADS) {
  map_rows<BufferOp>(args, [](BufferOp op, const Row& row, Out& out) { compute(op, row, out); });
}

}  // namespace plinth::map
