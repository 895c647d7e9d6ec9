// Takes an entry down a leaf's path, as far as the next list or the leaf.
#pragma once

#include "common/atomic.cuh"
#include "common/bitmap.cuh"
#include "common/extent.cuh"
#include "parquet/write/dense.cuh"

namespace plinth {

constexpr u64 ENDED = ~u64{0};

// Prefetches what a tile of entries will read first. A whole warp must call this.
PLINTH_DEVICE void prefetch_entries(const Descent& descent, u64 tile) {
  if (!descent.entries.empty()) return prefetch(descent.entries, tile * SHRED_TILE, SHRED_TILE);
  if (!descent.narrow_offsets.empty()) prefetch(descent.narrow_offsets, tile * SHRED_TILE, SHRED_TILE);
  if (!descent.wide_offsets.empty()) prefetch(descent.wide_offsets, tile * SHRED_TILE, SHRED_TILE);
}

// The outermost null ends an entry, so whatever lies under it is never looked at.
PLINTH_DEVICE ShredEntry descend(const Descent& descent, u64 index) {
  const ShredEntry entry = descent.entries.empty() ? ShredEntry{index, 0, 0} : descent.entries[index];
  if (entry.position == ENDED) return entry;
  for (u32 depth = 0; depth < descent.masks.size; ++depth) {
    const ShredMask& mask = descent.masks[depth];
    if (bit_at(mask.bits, mask.first + entry.position)) continue;
    if (mask.is_required) atomic_max(descent.fault[0], 1);
    return {ENDED, mask.definition, entry.repetition};
  }
  return {entry.position, descent.definition, entry.repetition};
}

// The elements of the list, or the bytes of the string, that an entry has reached. Offsets may hold anything.
PLINTH_DEVICE Extent range_of(const Descent& descent, const ShredEntry& entry) {
  if (entry.position == ENDED) return {0, 0};
  const auto offset = [&](u64 index) -> u64 {
    return descent.wide_offsets.empty() ? descent.narrow_offsets[index] : descent.wide_offsets[index];
  };
  return clamped(offset(entry.position), offset(entry.position + 1), descent.most_offset);
}

}  // namespace plinth
