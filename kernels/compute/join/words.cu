// The indexes of join keys that pack into a word.
//
// Work:    JOINED_PER_THREAD rows a thread.
// Failure: none.
#include "common/hash_table.cuh"
#include "compute/join/abi.h"
#include "compute/keys/keys.cuh"

namespace plinth {
namespace {

constexpr u32 EACH = JOINED_PER_THREAD;
using Rows = RowSet<EACH>;

// Gives the rows whose keys are within the ranges of the built ones.
PLINTH_DEVICE Rows pack(const PackedKeys& packed, Rows rows, u64 (&words)[EACH]) {
  u32 at[EACH];
  own_rows(rows, at);
  return pack_fields(packed.keys, packed.fields, rows, at, words);
}

// A slot as a probe loads it. Its key is its word plus 1, so that 0 is an empty one. The word for which that wraps has
// the last slot to itself.
struct alignas(16) Slot {
  u64 key, row;
};

PLINTH_DEVICE u64 key_of(u64 word) { return word + 1 == 0 ? 1 : word + 1; }

// Probing starts at an even slot, since memory is fetched two slots at a time.
PLINTH_DEVICE u32 first_slot(u64 word, u32 slots) {
  return word + 1 == 0 ? slots - 1 : 2 * __umulhi(finish_hash(mix(0, word)), slots / 2);
}

PLINTH_DEVICE u32 next_slot(u32 slot, u32 slots) { return slot + 2 >= slots ? 0 : slot + 1; }

// Two bits of a word of the filter.
struct Mark {
  u32 place, bits;
};

PLINTH_DEVICE Mark mark_of(u64 word, u32 filter_words) {
  const u64 hash = mix(0, word);
  return {__umulhi(finish_hash(hash), filter_words), 1u << hash % 32 | 1u << (hash >> 5) % 32};
}

PLINTH_DEVICE Rows passing(Input<u32> filter, Rows rows, const u64 (&words)[EACH]) {
  if (filter.empty()) return rows;
  u32 missing[EACH] = {};
  rows.each([&](u32 i) {
    const Mark mark = mark_of(words[i], filter.size);
    missing[i] = mark.bits & ~filter[mark.place];
  });
  return rows.where([&](u32 i) { return missing[i] == 0; });
}

PLINTH_DEVICE void note_duplicate(const EnterArgs& args) {
  if (atomic_load(args.has_duplicates[0]) == 0) atomicExch(&args.has_duplicates[0], 1u);
}

}  // namespace

// Reads:   the selected rows' keys.
// Writes:  args.table, as a row plus 1 for each word, and args.has_duplicates.
PLINTH_KERNEL(enter_in_array, EnterArgs, JOIN_THREADS) {
  const Output<u32> array = args.table.as<u32>();
  u64 words[EACH] = {};
  u32 known[EACH] = {};
  const Rows rows = pack(args.packed, Rows::of_block_below(args.rows).selected_by(args.selection), words);
  // One key may be in millions of rows, and loads do not queue up as updates do.
  rows.each([&](u32 i) { known[i] = atomic_load(array[words[i]]); });
  rows.each([&](u32 i) { known[i] = known[i] != 0 ? known[i] : atomicCAS(&array[words[i]], 0u, rows.row(i) + 1); });
  if (rows.where([&](u32 i) { return known[i] != 0; }).wanted != 0) note_duplicate(args);
}

// The same for a hash table, which has more slots than rows, and for its filter.
PLINTH_KERNEL(enter_in_table, EnterArgs, JOIN_THREADS) {
  const Output<Slot> slots = args.table.as<Slot>();
  u64 words[EACH] = {}, known[EACH] = {};
  u32 at[EACH] = {};
  Rows left = pack(args.packed, Rows::of_block_below(args.rows).selected_by(args.selection), words);
  left.each([&](u32 i) { at[i] = first_slot(words[i], slots.size); });
  bool has_duplicate = false;
  while (left.wanted != 0) {
    left.each([&](u32 i) { known[i] = atomic_load(slots[at[i]].key); });
    left.each([&](u32 i) {
      if (known[i] == 0) known[i] = atomic_compare_swap(slots[at[i]].key, 0, key_of(words[i]));
    });
    left = left.where([&](u32 i) {
      const Mark mark = mark_of(words[i], args.filter.size);
      if (known[i] == 0) slots[at[i]].row = left.row(i);
      if (known[i] == 0 && !args.filter.empty()) atomicOr(&args.filter[mark.place], mark.bits);
      has_duplicate |= known[i] == key_of(words[i]);
      at[i] = next_slot(at[i], slots.size);
      return known[i] != 0 && known[i] != key_of(words[i]);
    });
  }
  if (has_duplicate) note_duplicate(args);
}

// Reads:   the keys, and args.table.
// Writes:  args.ids.
PLINTH_KERNEL(find_in_array, FindArgs, JOIN_THREADS) {
  const Rows all = Rows::of_block_below(args.ids.size);
  u64 words[EACH] = {};
  u32 found[EACH] = {};
  pack(args.packed, all, words).each([&](u32 i) { found[i] = args.table.as<const u32>()[words[i]]; });
  all.each([&](u32 i) { args.ids[all.row(i)] = found[i] - 1; });
}

PLINTH_KERNEL(find_in_table, FindArgs, JOIN_THREADS) {
  const Input<Slot> slots = args.table.as<const Slot>();
  const Rows all = Rows::of_block_below(args.ids.size);
  u64 words[EACH] = {};
  u32 at[EACH] = {}, found[EACH] = {};
  Rows left = passing(args.filter, pack(args.packed, all, words), words);
  left.each([&](u32 i) { at[i] = first_slot(words[i], slots.size); });
  while (left.wanted != 0) {
    Slot loaded[EACH] = {};
    left.each([&](u32 i) { loaded[i] = slots[at[i]]; });
    left = left.where([&](u32 i) {
      if (loaded[i].key == key_of(words[i])) found[i] = loaded[i].row + 1;
      at[i] = next_slot(at[i], slots.size);
      return loaded[i].key != 0 && found[i] == 0;
    });
  }
  all.each([&](u32 i) { args.ids[all.row(i)] = found[i] - 1; });
}

}  // namespace plinth
