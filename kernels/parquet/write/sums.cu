// Turns the counts of tiles or values into where each starts.
#include "common/block.cuh"
#include "parquet/write/cuda/abi.h"

namespace plinth {

// Work:    one block per job.
// Reads:   numbers.
// Writes:  the same, and their total.
// Failure: none.
PLINTH_KERNEL(write_running_sums, TiledJobs<RunningSumJob>, WRITE_BLOCK_THREADS) {
  __shared__ BlockScan<u64, WRITE_BLOCK_THREADS> scan;
  const RunningSumJob job = args.jobs[blockIdx.x].job;
  const u64 total = scan.sum_in_place(job.numbers);
  if (threadIdx.x == 0 && !job.total.empty()) job.total[0] = total;
}

}  // namespace plinth
