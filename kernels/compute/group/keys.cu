// Finds each row's group in a hash table with linear probing.
//
// The table holds no keys, only references to them. The first row to claim a slot for a new key is its founder, and
// the other rows compare themselves with that one, so nobody waits for a key to be copied. New groups are then numbered
// in the order of their founders, which keeps the totals of keys that are mostly distinct in the order of the rows.
#include "common/atomic.cuh"
#include "common/extent.cuh"
#include "compute/group/columns.cuh"

namespace plinth {
namespace {

using namespace group;

// Comparing keys is a chain of dependent loads, which more warps hide better than more rows do.
constexpr u32 ROWS_PER_THREAD = 2;

PLINTH_DEVICE u64 mix(u64 hash, u64 word) {
  const u64 product = (hash ^ word) * 0x9e3779b97f4a7c15;
  return product ^ product >> 32;
}

template <u32 COUNT>
PLINTH_DEVICE void mix_key(const Column& column, RowSet<COUNT> rows, u64 (&hashes)[COUNT]) {
  // Every key stirs the hash, so that it matters which of them are null.
  rows.each([&](u32 i) { hashes[i] = hashes[i] * 5 + 0x632be59bd9b4e019; });
  rows = rows.valid_in(column);
  u64 words[COUNT] = {};
  if (holds_numbers(column.storage)) {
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

PLINTH_DEVICE u32 finish_hash(u64 hash) { return hash * 0xd6e8feb86659fd93 >> 32; }

PLINTH_DEVICE bool are_equal(Place a, Place b) {
  const bool a_is_valid = is_valid(a.column, a.row), b_is_valid = is_valid(b.column, b.row);
  if (!a_is_valid || !b_is_valid) return a_is_valid == b_is_valid;
  if (holds_numbers(a.column.storage)) {
    return as_key(a.column, number_at(a.column, a.row)) == as_key(a.column, number_at(b.column, b.row));
  }
  const Extent x = extent_at(a.column, a.row), y = extent_at(b.column, b.row);
  if (x.size != y.size) return false;
  for (u64 done = 0; done < x.size; done += 8) {
    if (word_at(a.column.values, x, done) != word_at(b.column.values, y, done)) return false;
  }
  return true;
}

struct Table {
  const GroupKeysArgs& args;

  static PLINTH_DEVICE u64 entry(u32 hash, u32 reference) { return u64{hash} << 32 | (reference + 1); }
  static PLINTH_DEVICE u32 hash_in(u64 entry) { return entry >> 32; }
  static PLINTH_DEVICE u32 reference_in(u64 entry) { return static_cast<u32>(entry) - 1; }

  PLINTH_DEVICE u32 home(u32 hash) const { return __umulhi(hash, args.slots.size); }
  PLINTH_DEVICE u32 after(u32 slot) const { return slot + 1 == args.slots.size ? 0 : slot + 1; }

  // Fills a slot if it is empty, and gives what it held.
  PLINTH_DEVICE u64 claim(u32 slot, u64 entry) const { return atomic_compare_swap(args.slots[slot], 0, entry); }

  // The reference of a row's key, which is the row's own if it is the founder, or NO_GROUP if the table is crowded.
  // `seen` is what the key's home slot held. A slot is filled only once, so a stale read can only be of an empty one.
  PLINTH_DEVICE u32 find(u32 row, u32 hash, u64 seen) const {
    const u32 own = args.known_groups + row;
    for (u32 slot = home(hash), probes = 0; probes < args.most_probes; ++probes) {
      if (seen == 0) seen = claim(slot, entry(hash, own));
      if (seen == 0) return own;
      if (hash_in(seen) == hash && has_key(row, reference_in(seen))) return reference_in(seen);
      slot = after(slot);
      seen = args.slots[slot];
    }
    return NO_GROUP;
  }

  PLINTH_DEVICE bool has_key(u32 row, u32 reference) const {
    for (u32 key = 0; key < args.keys.size; ++key) {
      const GroupSources& sources = args.keys[key];
      if (!are_equal({sources.batch, row}, place_of(sources, args.known_groups, reference))) return false;
    }
    return true;
  }
};

// The group of a key that is known, or whose founder has been ranked.
PLINTH_DEVICE u32 group_of(const GroupKeysArgs& args, u32 reference) {
  if (reference < args.known_groups || reference == NO_GROUP) return reference;
  const u32 row = reference - args.known_groups, word = row / WARP_SIZE;
  return args.known_groups + args.ranks[word] + __popc(args.founders[word] & low_bits(row % WARP_SIZE));
}

}  // namespace

// Enters the known groups into an empty table.
//
// Work:    a thread for each group.
// Reads:   the known keys.
// Writes:  args.slots, of which there are more than groups.
// Failure: none.
PLINTH_KERNEL(group_index, GroupKeysArgs, GROUP_THREADS) {
  if (thread_in_grid() >= args.known_groups) return;
  const Table table = {args};
  const u32 group = thread_in_grid();
  u64 hashes[1] = {};
  for (u32 key = 0; key < args.keys.size; ++key) mix_key(args.keys[key].known, RowSet<1>{group, 0, 1}, hashes);
  const u32 hash = finish_hash(hashes[0]);
  for (u32 slot = table.home(hash); table.claim(slot, Table::entry(hash, group)) != 0;) slot = table.after(slot);
}

// Looks up every selected row's key, and enters those that are new.
//
// Work:    a grid that fills the card. A warp takes 64 rows at a time.
// Reads:   the keys and the selection.
// Writes:  args.slots; a reference for each row in args.groups; args.founders, and their counts in args.ranks.
// Failure: sets args.is_crowded, after which all that was written is useless.
PLINTH_RESIDENT_KERNEL(group_find, GroupKeysArgs, GROUP_THREADS, 6) {
  using Rows = RowSet<ROWS_PER_THREAD>;
  const Table table = {args};
  const u32 end = args.groups.size, step = threads_in_grid() * ROWS_PER_THREAD;
  for (u32 first = warp_in_grid() * WARP_SIZE * ROWS_PER_THREAD; first < end; first += step) {
    const Rows rows = Rows::below(end, first + lane_id(), WARP_SIZE).selected_by(args.selection);
    u64 hashes[ROWS_PER_THREAD] = {}, seen[ROWS_PER_THREAD] = {};
    for (u32 key = 0; key < args.keys.size; ++key) mix_key(args.keys[key].batch, rows, hashes);
    rows.each([&](u32 i) { seen[i] = args.slots[table.home(finish_hash(hashes[i]))]; });
#pragma unroll
    for (u32 i = 0; i < ROWS_PER_THREAD; ++i) {
      const u32 row = rows.row(i);
      const u32 reference = rows.has(i) ? table.find(row, finish_hash(hashes[i]), seen[i]) : NO_GROUP;
      if (any_lane(rows.has(i) && reference == NO_GROUP)) {
        if (lane_id() == 0) atomic_compare_swap(args.is_crowded[0], 0, 1);
        return;
      }
      const u32 founders = ballot(reference == args.known_groups + row);
      if (row >= end) continue;
      args.groups[row] = reference;
      if (lane_id() != 0) continue;
      args.founders[row / WARP_SIZE] = founders;
      args.ranks[row / WARP_SIZE] = __popc(founders);
    }
  }
}

// Replaces each reference to a founder with the number of its group.
//
// Work:    a grid that fills the card.
// Reads:   args.founders, and the running sums in args.ranks.
// Writes:  args.groups, args.slots and args.new_keys.
// Failure: none.
PLINTH_KERNEL(group_number, GroupKeysArgs, GROUP_THREADS) {
  using Rows = RowSet<ROWS_PER_THREAD>;
  const u32 end = args.groups.size, threads = threads_in_grid();
  for (u32 first = thread_in_grid(); first < end; first += threads * ROWS_PER_THREAD) {
    const Rows rows = Rows::below(end, first, threads);
    u32 references[ROWS_PER_THREAD] = {};
    rows.each([&](u32 i) { references[i] = args.groups[rows.row(i)]; });
    rows.each([&](u32 i) {
      const u32 group = args.groups[rows.row(i)] = group_of(args, references[i]);
      if (references[i] == args.known_groups + rows.row(i)) args.new_keys[group - args.known_groups] = references[i];
    });
  }
  for (u64 slot = thread_in_grid(); slot < args.slots.size; slot += threads) {
    const u64 entry = args.slots[slot];
    if (entry == 0 || Table::reference_in(entry) < args.known_groups) continue;
    args.slots[slot] = Table::entry(Table::hash_in(entry), group_of(args, Table::reference_in(entry)));
  }
}

}  // namespace plinth
