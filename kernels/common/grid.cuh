// One launch may serve many jobs, each of one or more tiles. `device/grid.rs` lists them.
#pragma once

#include "common/search.cuh"
#include "device/abi.h"

namespace plinth {

// Calls `work(job, tile)` for the grid's `index`th tile, if there is one. Tiles are counted from each job's first.
template <class Job, class Work>
PLINTH_DEVICE void with_tile(const TiledJobs<Job>& grid, u64 index, Work work) {
  if (index >= grid.tiles) return;
  const u64 owner = last_at_most(grid.jobs.size, index, [&](u64 job) { return grid.jobs[job].first_tile; });
  // A copy need not be loaded again after each store.
  const Tiled<Job> tiled = grid.jobs[owner];
  work(tiled.job, index - tiled.first_tile);
}

}  // namespace plinth
