// Takes entries through one level of lists.
//
// Each row starts as one entry. At every list on a leaf's path, an entry with elements is replaced by one for each:
//
//   rows          [a, null]         null     []       as (position, definition, repetition)
//   entries       0,0,0             1,0,0    2,0,0
//   unnested      0,2,0   1,2,1     -,0,0    -,1,0
//   at the leaf   0,3,0   -,2,1     -,0,0    -,1,0
#include "common/search.cuh"
#include "parquet/write/descent.cuh"
#include "parquet/write/tiles.cuh"

namespace plinth {

// Counts the entries that a list makes.
//
// Work:    one warp per tile of old entries.
// Reads:   the descent, whose offsets are untrusted.
// Writes:  starts, and in tile_starts the tile's count.
// Failure: reports a null in a required field.
PLINTH_KERNEL(write_count_elements, TiledJobs<UnnestJob>, WRITE_THREADS) {
  with_tile(args, warp_in_grid(), [](const UnnestJob& job, u64 tile) {
    prefetch_entries(job.descent, tile);
    u64 total = 0;
    for_each_step<SHRED_TILE>(tile, job.descent.count, [&](u64 index, bool is_there) {
      const u64 count = is_there ? greater<u64>(1, range_of(job.descent, descend(job.descent, index)).size) : 0;
      const u64 end = total + inclusive_sum(count);
      if (is_there) job.starts[index] = end - count;
      total = from_lane(end, WARP_SIZE - 1);
    });
    if (lane_id() == 0) job.tile_starts[tile] = total;
  });
}

// Makes those entries. Each finds the old one that it comes from, so work is even whatever the lists' lengths are.
//
// Work:    one warp per tile of new entries.
// Reads:   the descent, starts and tile_starts.
// Writes:  unnested.
// Failure: none.
PLINTH_KERNEL(write_unnest, TiledJobs<UnnestJob>, WRITE_THREADS) {
  with_tile(args, warp_in_grid(), [](const UnnestJob& job, u64 tile) {
    const Descent& descent = job.descent;
    for_each_item<SHRED_TILE>(tile, job.unnested.size, [&](u64 index) {
      const u64 old_tile = last_at_most(job.tile_starts.size, index, [&](u64 at) { return job.tile_starts[at]; });
      const u64 in_tile = index - job.tile_starts[old_tile], first = old_tile * SHRED_TILE;
      const u32 count = lesser<u64>(SHRED_TILE, descent.count - first);
      const u64 old = first + last_at_most(count, in_tile, [&](u32 at) { return job.starts[first + at]; });

      const ShredEntry list = descend(descent, old);
      const Extent elements = range_of(descent, list);
      const u64 element = in_tile - job.starts[old];
      job.unnested[index] = element >= elements.size ? ShredEntry{ENDED, list.definition, list.repetition}
                                                     : ShredEntry{elements.start + element, list.definition + 1,
                                                                  element == 0 ? list.repetition : descent.repetition};
    });
  });
}

}  // namespace plinth
