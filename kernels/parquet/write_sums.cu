// Turns the counts of tiles or values into where each starts.
#include "common/block.cuh"
#include "parquet/write/cuda/abi.h"

using namespace plinth;

// Work:    one block per job.
// Reads:   numbers.
// Writes:  the same, and their total.
// Failure: none.
PLINTH_KERNEL(write_running_sums, TiledJobs<RunningSumJob>, WRITE_BLOCK_THREADS) {
  constexpr u32 EACH = 8;
  __shared__ BlockScan<u64, WRITE_BLOCK_THREADS> scan;
  const RunningSumJob job = args.jobs[blockIdx.x].job;
  u64 total = 0;
  for (u64 start = 0; start < job.numbers.size; start += EACH * WRITE_BLOCK_THREADS) {
    const u64 first = start + EACH * threadIdx.x;
    u64 before[EACH], own = 0;
#pragma unroll
    for (u32 i = 0; i < EACH; ++i) {
      before[i] = own;
      if (first + i < job.numbers.size) own += job.numbers[first + i];
    }
    const Prefix<u64> prefix = scan.sum(own);
#pragma unroll
    for (u32 i = 0; i < EACH; ++i) {
      if (first + i < job.numbers.size) job.numbers[first + i] = total + prefix.before + before[i];
    }
    total += prefix.total;
    __syncthreads();
  }
  if (threadIdx.x == 0 && !job.total.empty()) job.total[0] = total;
}
