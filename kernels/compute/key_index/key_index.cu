// Finds the id of each row's key in a hash table.
//
// The first row to claim a slot for a new key enters a reference to itself, and the other rows compare themselves with
// that one. New keys are then numbered in the order of those rows, which keeps the totals of keys that are mostly
// distinct in the order of the rows.
#include "column/row_set.cuh"
#include "common/hash_table.cuh"
#include "compute/key_index/abi.h"
#include "compute/rows/abi.h"

namespace plinth {
namespace {

using Rows = RowSet<KEYS_PER_THREAD>;
using Keys = Input<ColumnView>;

PLINTH_DEVICE u64 entry_of(u32 hash, u32 reference) { return u64{hash} << 32 | (reference + 1); }
PLINTH_DEVICE u32 hash_in(u64 entry) { return entry >> 32; }
PLINTH_DEVICE u32 reference_in(u64 entry) { return static_cast<u32>(entry) - 1; }

// A number's bits, made equal to those of every number that it equals.
PLINTH_DEVICE u64 as_key(const ColumnView& column, u64 bits) {
  return is_float(column.storage) ? normalized_float(bits, column.width) : bits;
}

template <u32 COUNT>
PLINTH_DEVICE void mix_column(const ColumnView& column, RowSet<COUNT> rows, u64 (&hashes)[COUNT]) {
  // Every column stirs the hash, so that it matters which of them are null.
  rows.each([&](u32 i) { hashes[i] = hashes[i] * 5 + 0x632be59bd9b4e019; });
  rows = rows.valid_in(column);
  u64 words[COUNT] = {};
  if (fits_a_word(column.storage)) {
    load_numbers(column, rows, words);
    return rows.each([&](u32 i) { hashes[i] = mix(hashes[i], as_key(column, words[i])); });
  }
  Extent extents[COUNT] = {};
  rows.each([&](u32 i) { extents[i] = extent_at(column, rows.row(i)); });
  rows.each([&](u32 i) { words[i] = word_at(column.values, extents[i], 0); });
  rows.each([&](u32 i) {
    hashes[i] = mix(hashes[i] + (extents[i].size << 56), words[i]);
    for (u64 done = 8; done < extents[i].size; done += 8)
      hashes[i] = mix(hashes[i], word_at(column.values, extents[i], done));
  });
}

template <u32 COUNT>
PLINTH_DEVICE void hash_keys(Keys keys, RowSet<COUNT> rows, u32 (&hashes)[COUNT]) {
  u64 mixed[COUNT] = {};
  for (u32 column = 0; column < keys.size; ++column) mix_column(keys[column], rows, mixed);
  rows.each([&](u32 i) { hashes[i] = finish_hash(mixed[i]); });
}

// Hashes the rows' keys, and starts the load of each one's first slot.
template <u32 COUNT>
PLINTH_DEVICE void start_probes(Keys keys, RowSet<COUNT> rows, Input<u64> slots, u32 (&hashes)[COUNT],
                                Probe<u64> (&probes)[COUNT]) {
  hash_keys(keys, rows, hashes);
  rows.each([&](u32 i) { probes[i] = {slots, hashes[i]}; });
}

PLINTH_DEVICE bool are_equal(const ColumnView& a, u32 a_row, const ColumnView& b, u32 b_row) {
  const bool a_is_valid = is_valid(a, a_row), b_is_valid = is_valid(b, b_row);
  if (!a_is_valid || !b_is_valid) return a_is_valid == b_is_valid;
  if (fits_a_word(a.storage)) return as_key(a, number_at(a, a_row)) == as_key(a, number_at(b, b_row));
  const Extent x = extent_at(a, a_row), y = extent_at(b, b_row);
  if (x.size != y.size) return false;
  for (u64 done = 0; done < x.size; done += 8) {
    if (word_at(a.values, x, done) != word_at(b.values, y, done)) return false;
  }
  return true;
}

PLINTH_DEVICE bool are_equal(Keys a, u32 a_row, Keys b, u32 b_row) {
  for (u32 column = 0; column < a.size; ++column) {
    if (!are_equal(a[column], a_row, b[column], b_row)) return false;
  }
  return true;
}

// The reference of a row's key, which is the row's own if it entered it, or NO_ROW if the table is crowded.
PLINTH_DEVICE u32 insert(const KeyIndexArgs& args, u32 row, u32 hash, Probe<u64> probe) {
  const u32 own = args.known_count + row;
  const Probed outcome = probe.insert(args.slots, entry_of(hash, own), args.most_probes, [&](u64 entry) {
    const u32 other = reference_in(entry);
    const bool is_known = other < args.known_count;
    return hash_in(entry) == hash &&
           are_equal(args.keys, row, is_known ? args.known : args.keys, is_known ? other : other - args.known_count);
  });
  return outcome == Probed::Added ? own : outcome == Probed::Found ? reference_in(probe.entry()) : NO_ROW;
}

// The id of a key that is known, or whose row has been ranked.
PLINTH_DEVICE u32 id_of(const KeyIndexArgs& args, u32 reference) {
  if (reference < args.known_count || reference == NO_ROW) return reference;
  const u32 row = reference - args.known_count, word = row / WARP_SIZE;
  return args.known_count + args.ranks[word] + __popc(args.entered[word] & low_bits(row % WARP_SIZE));
}

template <class Bits>
PLINTH_DEVICE void normalize(Output<Bits> floats) {
  if (thread_in_grid() < floats.size)
    floats[thread_in_grid()] = normalized_float(floats[thread_in_grid()], sizeof(Bits));
}

}  // namespace

// Work:    a thread for each known key.
// Reads:   args.known.
// Writes:  args.slots, which start empty, and of which there are more than keys.
// Failure: none.
PLINTH_KERNEL(enter_known_keys, KeyIndexArgs, KEY_THREADS) {
  if (thread_in_grid() >= args.known_count) return;
  const u32 id = thread_in_grid();
  u32 hashes[1];
  Probe<u64> probes[1];
  start_probes(args.known, RowSet<1>{id, 0, 1}, args.slots.read_only(), hashes, probes);
  probes[0].insert(args.slots, entry_of(hashes[0], id), args.most_probes, [](u64) { return false; });
}

// Looks up every selected row's key, and enters those that are new.
//
// Work:    a grid that fills the card. A warp takes 64 rows at a time.
// Reads:   the keys and the selection.
// Writes:  args.slots; a reference for each row in args.ids; args.entered, and its counts in args.ranks.
// Failure: sets args.is_crowded, after which all that was written is useless.
PLINTH_RESIDENT_KERNEL(insert_keys, KeyIndexArgs, KEY_THREADS, 6) {
  const u32 end = args.ids.size, step = threads_in_grid() * KEYS_PER_THREAD;
  for (u32 first = warp_in_grid() * WARP_SIZE * KEYS_PER_THREAD; first < end; first += step) {
    const Rows rows = Rows::below(end, first + lane_id(), WARP_SIZE).selected_by(args.selection);
    u32 hashes[KEYS_PER_THREAD] = {};
    Probe<u64> probes[KEYS_PER_THREAD];
    start_probes(args.keys, rows, args.slots.read_only(), hashes, probes);
#pragma unroll
    for (u32 i = 0; i < KEYS_PER_THREAD; ++i) {
      const u32 row = rows.row(i), reference = rows.has(i) ? insert(args, row, hashes[i], probes[i]) : NO_ROW;
      if (any_lane(rows.has(i) && reference == NO_ROW)) {
        if (lane_id() == 0) atomic_max(args.is_crowded[0], 1);
        return;
      }
      const u32 entered = ballot(reference == args.known_count + row);
      if (row >= end) continue;
      args.ids[row] = reference;
      if (lane_id() != 0) continue;
      args.entered[row / WARP_SIZE] = entered;
      args.ranks[row / WARP_SIZE] = __popc(entered);
    }
  }
}

// Replaces each reference to a row with its key's id.
//
// Work:    a grid that fills the card.
// Reads:   args.entered, and the prefix sums in args.ranks.
// Writes:  args.ids, args.slots and args.new_rows.
// Failure: none.
PLINTH_KERNEL(number_keys, KeyIndexArgs, KEY_THREADS) {
  const u32 end = args.ids.size, threads = threads_in_grid();
  for (u32 first = thread_in_grid(); first < end; first += threads * KEYS_PER_THREAD) {
    const Rows rows = Rows::below(end, first, threads);
    u32 references[KEYS_PER_THREAD] = {};
    rows.each([&](u32 i) { references[i] = args.ids[rows.row(i)]; });
    rows.each([&](u32 i) {
      const u32 id = args.ids[rows.row(i)] = id_of(args, references[i]);
      if (references[i] == args.known_count + rows.row(i)) args.new_rows[id - args.known_count] = rows.row(i);
    });
  }
  for (u64 slot = thread_in_grid(); slot < args.slots.size; slot += threads) {
    const u64 entry = args.slots[slot];
    if (entry == 0 || reference_in(entry) < args.known_count) continue;
    args.slots[slot] = entry_of(hash_in(entry), id_of(args, reference_in(entry)));
  }
}

// Work:    a grid that fills the card.
// Reads:   the keys, the selection and args.slots.
// Writes:  args.ids.
// Failure: none.
PLINTH_KERNEL(probe_keys, ProbeArgs, KEY_THREADS) {
  const u32 end = args.ids.size, threads = threads_in_grid();
  for (u32 first = thread_in_grid(); first < end; first += threads * KEYS_PER_THREAD) {
    const Rows all = Rows::below(end, first, threads), rows = all.selected_by(args.selection);
    u32 hashes[KEYS_PER_THREAD] = {};
    Probe<u64> probes[KEYS_PER_THREAD];
    start_probes(args.keys, rows, args.slots, hashes, probes);
    all.each([&](u32 i) {
      const bool is_there = probes[i].find(args.slots, [&](u64 entry) {
        return hash_in(entry) == hashes[i] && are_equal(args.keys, rows.row(i), args.known, reference_in(entry));
      });
      args.ids[rows.row(i)] = is_there ? reference_in(probes[i].entry()) : NO_ROW;
    });
  }
}

// Work:    KEYS_PER_THREAD rows a thread.
// Reads:   args.keys.
// Writes:  args.regions.
// Failure: none.
PLINTH_KERNEL(find_table_regions, RegionArgs, KEY_THREADS) {
  const Rows rows = Rows::of_block_below(args.regions.size);
  u32 hashes[KEYS_PER_THREAD] = {};
  hash_keys(args.keys, rows, hashes);
  rows.each([&](u32 i) { args.regions[rows.row(i)] = __umulhi(hashes[i], TABLE_REGIONS); });
}

// Work:    a thread for each float.
// Writes:  args.floats, in place.
// Failure: none.
PLINTH_KERNEL(normalize_floats, NormalizeArgs, KEY_THREADS) {
  if (args.width == 8) normalize(args.floats.as<u64>());
  if (args.width == 4) normalize(args.floats.as<u32>());
  if (args.width == 2) normalize(args.floats.as<u16>());
}

}  // namespace plinth
