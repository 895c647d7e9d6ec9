// Finds the id of each row's key in a hash table.
//
// The first row to claim a slot for a new key enters a reference to itself, and the other rows compare themselves with
// that one. New keys are then numbered in the order of those rows, which keeps the totals of keys that are mostly
// distinct in the order of the rows.
#include "column/row_set.cuh"
#include "column/text.cuh"
#include "common/hash_table.cuh"
#include "compute/key_index/abi.h"
#include "compute/rows/abi.h"

namespace plinth {
namespace {

using Rows = RowSet<KEYS_PER_THREAD>;
using Numbers = RowSet<NUMBERS_PER_THREAD>;
using Keys = Input<ColumnView>;

// A tag is an entry without its reference: a hash, and this bit if the hash alone identifies the key.
constexpr u64 IS_UNIQUE = 1u << 31;

PLINTH_DEVICE u64 entry_of(u64 tag, u32 reference) { return tag | (reference + 1); }
PLINTH_DEVICE u64 tag_in(u64 entry) { return entry & -IS_UNIQUE; }
PLINTH_DEVICE u32 reference_in(u64 entry) { return entry % IS_UNIQUE - 1; }

// Each step can be undone, so numbers that differ still do.
PLINTH_DEVICE u32 scrambled(u32 number) {
  number *= 0x9e3779b1;
  return (number ^ number >> 15) * 0x6659fd93;
}

// A number's bits, made equal to those of every number that it equals.
PLINTH_DEVICE u64 as_key(const ColumnView& column, u64 bits) {
  return is_float(column.storage) ? normalized_float(bits, column.width) : bits;
}

template <Pace PACE, u32 COUNT>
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
    const Text text = {column.values, extents[i]};
    hashes[i] = text.mixed_into<PACE>(mix(hashes[i] + (extents[i].size << 56), words[i]), 8);
  });
}

// Here and in tag_numbers, `tags` must start as zeros.
template <Pace PACE = Pace::Strides, u32 COUNT>
PLINTH_DEVICE void tag_columns(Keys keys, RowSet<COUNT> rows, u64 (&tags)[COUNT]) {
  for (u32 column = 0; column < keys.size; ++column) mix_column<PACE>(keys[column], rows, tags);
  rows.each([&](u32 i) { tags[i] = u64{finish_hash(tags[i])} << 32; });
}

// For keys that are one number each. Most are below 2^32, and have unique tags. Only that of a null stays zero.
template <u32 COUNT>
PLINTH_DEVICE void tag_numbers(const ColumnView& column, RowSet<COUNT> rows, u64 (&tags)[COUNT]) {
  rows = rows.valid_in(column);
  load_numbers(column, rows, tags);
  rows.each([&](u32 i) {
    const u64 key = as_key(column, tags[i]);
    tags[i] = key >> 32 == 0 ? u64{scrambled(key)} << 32 | IS_UNIQUE : u64{finish_hash(mix(0, key)) | 1} << 32;
  });
}

PLINTH_DEVICE Probe<u64> start_probe(Input<u64> slots, u64 tag) { return {slots, static_cast<u32>(tag >> 32)}; }

// Tags the rows' keys, and starts the load of each one's first slot.
template <u32 COUNT>
PLINTH_DEVICE void start_probes(Keys keys, RowSet<COUNT> rows, Input<u64> slots, u64 (&tags)[COUNT],
                                Probe<u64> (&probes)[COUNT]) {
  keys.size == 1 && fits_a_word(keys[0].storage) ? tag_numbers(keys[0], rows, tags) : tag_columns(keys, rows, tags);
  rows.each([&](u32 i) { probes[i] = start_probe(slots, tags[i]); });
}

template <Pace PACE>
PLINTH_DEVICE bool are_equal(const ColumnView& a, u32 a_row, const ColumnView& b, u32 b_row) {
  const bool a_is_valid = is_valid(a, a_row), b_is_valid = is_valid(b, b_row);
  if (!a_is_valid || !b_is_valid) return a_is_valid == b_is_valid;
  if (fits_a_word(a.storage)) return as_key(a, number_at(a, a_row)) == as_key(a, number_at(b, b_row));
  return Text{a.values, extent_at(a, a_row)}.equals<PACE>({b.values, extent_at(b, b_row)});
}

template <Pace PACE = Pace::Strides>
PLINTH_DEVICE bool are_equal(Keys a, u32 a_row, Keys b, u32 b_row) {
  for (u32 column = 0; column < a.size; ++column) {
    if (!are_equal<PACE>(a[column], a_row, b[column], b_row)) return false;
  }
  return true;
}

// The reference of a row's key, which is the row's own if it entered it, or NO_ROW if the table is crowded.
template <Pace PACE>
PLINTH_DEVICE u32 insert(const KeyIndexArgs& args, u32 row, u64 tag, Probe<u64> probe) {
  const u32 own = args.known_count + row;
  const Probed outcome = probe.insert(args.slots, entry_of(tag, own), args.most_probes, [&](u64 entry) {
    if (tag_in(entry) != tag) return false;
    const u32 other = reference_in(entry);
    const bool is_known = other < args.known_count;
    return are_equal<PACE>(args.keys, row, is_known ? args.known : args.keys,
                           is_known ? other : other - args.known_count);
  });
  return outcome == Probed::Added ? own : outcome == Probed::Found ? reference_in(probe.entry()) : NO_ROW;
}

template <Pace PACE>
PLINTH_DEVICE void insert_each(const KeyIndexArgs& args, Rows rows, u32 (&references)[KEYS_PER_THREAD]) {
  u64 tags[KEYS_PER_THREAD] = {};
  Probe<u64> probes[KEYS_PER_THREAD];
  tag_columns<PACE>(args.keys, rows, tags);
  rows.each([&](u32 i) { probes[i] = start_probe(args.slots.read_only(), tags[i]); });
  rows.each([&](u32 i) { references[i] = insert<PACE>(args, rows.row(i), tags[i], probes[i]); });
}

// Whether the strings of a warp's rows are long on average, in any column. Each lane looks at some of the columns.
PLINTH_DEVICE bool has_long_keys(const KeyIndexArgs& args, u32 first) {
  constexpr u32 ROWS = WARP_SIZE * KEYS_PER_THREAD;
  const u32 last = lesser<u64>(u64{first} + ROWS, args.ids.size) - 1;
  bool is_long = false;
  for (u32 column = lane_id(); column < args.keys.size; column += WARP_SIZE) {
    const ColumnView& key = args.keys[column];
    if (fits_a_word(key.storage)) continue;
    const Extent tail = extent_at(key, last);
    is_long |= tail.start + tail.size - extent_at(key, first).start >= ROWS * strides::LONG;
  }
  return any_lane(is_long);
}

PLINTH_DEVICE void insert_all(const KeyIndexArgs& args, Rows rows, u32 (&references)[KEYS_PER_THREAD]) {
  has_long_keys(args, rows.first - lane_id()) ? insert_each<Pace::Strides>(args, rows, references)
                                              : insert_each<Pace::Words>(args, rows, references);
}

// The rows whose keys differ from those that they refer to, although their tags are equal.
PLINTH_DEVICE Numbers differing(const KeyIndexArgs& args, Numbers rows, const u32 (&references)[NUMBERS_PER_THREAD]) {
  if (rows.wanted == 0) return rows;
  const ColumnView& column = args.keys[0];
  const Numbers known = rows.where([&](u32 i) { return references[i] < args.known_count; });
  const Numbers fresh = rows.where([&](u32 i) { return !known.has(i); });
  u64 own[NUMBERS_PER_THREAD] = {}, others[NUMBERS_PER_THREAD] = {};
  load_numbers(args.known[0], known, [&](u32 i) { return references[i]; }, others);
  load_numbers(column, fresh, [&](u32 i) { return references[i] - args.known_count; }, others);
  load_numbers(column, rows, own);
  return rows.where([&](u32 i) { return as_key(column, own[i]) != as_key(column, others[i]); });
}

// Inserts keys that are one number each. The rows go in step, so that all their loads are in flight at once: first
// to an entry with their tag, and then to its key.
PLINTH_DEVICE void insert_all(const KeyIndexArgs& args, Numbers rows, u32 (&references)[NUMBERS_PER_THREAD]) {
  u64 tags[NUMBERS_PER_THREAD] = {};
  Probe<u64> probes[NUMBERS_PER_THREAD];
  tag_numbers(args.keys[0], rows, tags);
  rows.each([&](u32 i) { probes[i] = start_probe(args.slots.read_only(), tags[i]); });
  for (u32 step = 0; rows.wanted != 0;) {
    Numbers unsure = {rows.first, rows.stride, 0};
    for (; rows.wanted != 0 && step < args.most_probes; ++step) {
      rows = rows.where([&](u32 i) {
        const u32 own = args.known_count + rows.row(i);
        // A reference that it has already is to another key with its tag.
        const auto may_match = [&](u64 entry) {
          return tag_in(entry) == tags[i] && reference_in(entry) != references[i];
        };
        const Probed outcome = probes[i].insert(args.slots, entry_of(tags[i], own), 1, may_match);
        references[i] = outcome == Probed::Added   ? own
                        : outcome == Probed::Found ? reference_in(probes[i].entry())
                                                   : NO_ROW;
        unsure.wanted |= u32{outcome == Probed::Found && tags[i] != 0 && !(tags[i] & IS_UNIQUE)} << i;
        return outcome == Probed::Unfinished;
      });
    }
    if (rows.wanted != 0) return rows.each([&](u32 i) { references[i] = NO_ROW; });
    rows = differing(args, unsure, references);
  }
}

// A warp takes COUNT rows for each lane at a time.
template <u32 COUNT>
PLINTH_DEVICE void insert_rows(const KeyIndexArgs& args) {
  const u32 end = args.ids.size;
  for (u32 first = warp_in_grid() * WARP_SIZE * COUNT; first < end; first += threads_in_grid() * COUNT) {
    const auto rows = RowSet<COUNT>::below(end, first + lane_id(), WARP_SIZE).selected_by(args.selection);
    u32 references[COUNT];
    for (u32& reference : references) reference = NO_ROW;
    insert_all(args, rows, references);
    if (any_lane(rows.where([&](u32 i) { return references[i] == NO_ROW; }).wanted != 0)) {
      if (lane_id() == 0) atomic_max(args.crowded_at[0], first + 1);
      return;
    }
#pragma unroll
    for (u32 i = 0; i < COUNT; ++i) {
      const u32 row = rows.row(i), entered = ballot(references[i] == args.known_count + row);
      if (row >= end) continue;
      args.ids[row] = references[i];
      if (lane_id() != 0) continue;
      args.entered[row / WARP_SIZE] = entered;
      args.ranks[row / WARP_SIZE] = __popc(entered);
    }
  }
}

// The ids of keys that are known, or whose rows have been ranked. An empty slot's reference is NO_ROW, and stays so.
PLINTH_DEVICE void ids_of(const KeyIndexArgs& args, Numbers places, const u32 (&references)[NUMBERS_PER_THREAD],
                          u32 (&ids)[NUMBERS_PER_THREAD]) {
  const Numbers fresh =
      places.where([&](u32 i) { return references[i] >= args.known_count && references[i] != NO_ROW; });
  const auto row_of = [&](u32 i) { return references[i] - args.known_count; };
  u64 ranks[NUMBERS_PER_THREAD] = {};
  places.each([&](u32 i) { ids[i] = references[i]; });
  fresh.each([&](u32 i) { ranks[i] = args.ranks[row_of(i) / WARP_SIZE]; });
  fresh.each([&](u32 i) {
    ids[i] = args.known_count + (ranks[i] >> 32) + __popc(ranks[i] & low_bits(row_of(i) % WARP_SIZE));
  });
}

template <class Bits>
PLINTH_DEVICE void normalize(Output<Bits> floats) {
  if (thread_in_grid() < floats.size) {
    floats[thread_in_grid()] = normalized_float(floats[thread_in_grid()], sizeof(Bits));
  }
}

}  // namespace

// Work:    a thread for each known key.
// Reads:   args.known.
// Writes:  args.slots, which start empty, and of which there are more than keys.
// Failure: none.
PLINTH_KERNEL(enter_known_keys, KeyIndexArgs, KEY_THREADS) {
  if (thread_in_grid() >= args.known_count) return;
  const u32 id = thread_in_grid();
  u64 tags[1] = {};
  Probe<u64> probes[1];
  start_probes(args.known, RowSet<1>{id, 0, 1}, args.slots.read_only(), tags, probes);
  probes[0].insert(args.slots, entry_of(tags[0], id), args.most_probes, [](u64) { return false; });
}

// Looks up every selected row's key, and enters those that are new.
//
// Work:    a grid that fills the card.
// Reads:   the keys and the selection.
// Writes:  args.slots; a reference for each row in args.ids; args.entered, and its counts in args.ranks.
// Failure: sets args.crowded_at, after which all that was written is useless.
PLINTH_RESIDENT_KERNEL(insert_keys, KeyIndexArgs, KEY_THREADS, 6) { insert_rows<KEYS_PER_THREAD>(args); }

// The same for one column whose values fit a word.
PLINTH_RESIDENT_KERNEL(insert_numbers, KeyIndexArgs, KEY_THREADS, 4) { insert_rows<NUMBERS_PER_THREAD>(args); }

// Puts each word of args.entered beside its rank, since every row will load both from a place of its own.
//
// Work:    a thread for each word.
// Writes:  args.ranks, in place.
// Failure: none.
PLINTH_KERNEL(pair_ranks, KeyIndexArgs, KEY_THREADS) {
  const u64 word = thread_in_grid();
  if (word < args.ranks.size) args.ranks[word] = args.ranks[word] << 32 | args.entered[word];
}

// Replaces each reference to a row with its key's id.
//
// Work:    a grid that fills the card.
// Reads:   args.ranks, once they are paired.
// Writes:  args.ids, args.slots and args.new_rows.
// Failure: none.
PLINTH_KERNEL(number_keys, KeyIndexArgs, KEY_THREADS) {
  const u32 end = args.ids.size, threads = threads_in_grid();
  for (u32 first = thread_in_grid(); first < end; first += threads * NUMBERS_PER_THREAD) {
    const Numbers rows = Numbers::below(end, first, threads);
    u32 references[NUMBERS_PER_THREAD] = {}, ids[NUMBERS_PER_THREAD] = {};
    rows.each([&](u32 i) { references[i] = args.ids[rows.row(i)]; });
    ids_of(args, rows, references, ids);
    rows.each([&](u32 i) {
      args.ids[rows.row(i)] = ids[i];
      if (references[i] == args.known_count + rows.row(i)) args.new_rows[ids[i] - args.known_count] = rows.row(i);
    });
  }
  for (u64 first = thread_in_grid(); first < args.slots.size; first += threads * NUMBERS_PER_THREAD) {
    const Output<u64> slots = args.slots.from(first);
    const Numbers places = Numbers::below(slots.size, 0, threads);
    u64 entries[NUMBERS_PER_THREAD] = {};
    u32 references[NUMBERS_PER_THREAD] = {}, ids[NUMBERS_PER_THREAD] = {};
    places.each([&](u32 i) { entries[i] = slots[places.row(i)], references[i] = reference_in(entries[i]); });
    ids_of(args, places, references, ids);
    places.each([&](u32 i) {
      if (ids[i] != references[i]) slots[places.row(i)] = entry_of(tag_in(entries[i]), ids[i]);
    });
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
    u64 tags[KEYS_PER_THREAD] = {};
    Probe<u64> probes[KEYS_PER_THREAD];
    start_probes(args.keys, rows, args.slots, tags, probes);
    all.each([&](u32 i) {
      const bool is_there = probes[i].find(args.slots, [&](u64 entry) {
        return tag_in(entry) == tags[i] &&
               ((tags[i] & IS_UNIQUE) || are_equal(args.keys, rows.row(i), args.known, reference_in(entry)));
      });
      args.ids[rows.row(i)] = is_there ? reference_in(probes[i].entry()) : NO_ROW;
    });
  }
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
