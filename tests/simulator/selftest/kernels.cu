// Kernels that check the simulator: first correct ones, then ones with a deliberate fault.
#include "selftest/kernels.h"

namespace plinth {

constexpr unsigned kAllLanes = ~0u;

// The expected values are those of CUDA's programming guide.
PLINTH_KERNEL(check_collectives, Args, kThreads) {
  const unsigned lane = threadIdx.x % 32;
  assert(__shfl_sync(kAllLanes, threadIdx.x, 35) == threadIdx.x - lane + 3);
  assert(__shfl_up_sync(kAllLanes, -1.5 * lane, 2) == -1.5 * (lane < 2 ? lane : lane - 2));
  assert(__shfl_sync(kAllLanes, static_cast<int8_t>(-lane), lane ^ 5) == -static_cast<int>(lane ^ 5));
  assert(__ballot_sync(kAllLanes, lane & 2) == 0xcccccccc);
  assert(__any_sync(kAllLanes, lane == 7) && !__any_sync(kAllLanes, false));
  assert(__match_any_sync(kAllLanes, lane / 4) == 0xfu << lane / 4 * 4);
  if (lane < 8) assert(__ballot_sync(0xff, true) == 0xff);
  __syncwarp();
  assert(__syncthreads_count(lane == 0) == kThreads / 32);
  assert(__syncthreads_or(threadIdx.x == 9) && !__syncthreads_and(threadIdx.x != 9));
  if (threadIdx.x >= 64) return;
  assert(__syncthreads_count(true) == 64);
}

PLINTH_KERNEL(check_intrinsics, Args, 1) {
  assert(__clz(0) == 32 && __clzll(1) == 63 && __ffs(0) == 0 && __ffsll(1ll << 40) == 41 && __popcll(~0ull) == 64);
  assert(__brev(0x12345678) == 0x1e6a2c48);
  assert(__byte_perm(0x33221100, 0x77665544, 0x0527) == 0x00552277);
  assert(__funnelshift_l(0xf0000000, 1, 36) == 0x1f && __funnelshift_lc(5, 6, 36) == 5);
  assert(__funnelshift_r(0x10, 0xf, 36) == 0xf0000001 && __funnelshift_rc(5, 6, 36) == 6);
  assert(__umulhi(1u << 31, 6) == 3 && __umul64hi(1ull << 63, 6) == 3);
}

// Appends each thread's global index to a list, whose first word is its length.
PLINTH_KERNEL(record_order, Args, kThreads) {
  auto* list = reinterpret_cast<unsigned*>(args.data);
  list[1 + atomicAdd(list, 1u)] = blockIdx.x * blockDim.x + threadIdx.x;
}

// Each thread stores the index that a neighbour left in shared memory. If `n` is 0, it lacks its barrier.
PLINTH_KERNEL(exchange_in_block, Args, kThreads) {
  __shared__ uint8_t slots[kThreads];
  slots[threadIdx.x] = threadIdx.x;
  if (args.n) __syncthreads();
  args.data[blockIdx.x * kThreads + threadIdx.x] = slots[threadIdx.x ^ 32];
}

// The same within a warp.
PLINTH_KERNEL(exchange_in_warp, Args, kThreads) {
  __shared__ uint8_t slots[kThreads];
  slots[threadIdx.x] = threadIdx.x;
  if (args.n) __syncwarp();
  args.data[blockIdx.x * kThreads + threadIdx.x] = slots[threadIdx.x ^ 1];
}

// Every thread counts itself in one word, and then reads it. If `n` is 0, it lacks its barrier.
PLINTH_KERNEL(count_in_shared, Args, kThreads) {
  __shared__ unsigned counts[2];
  if (threadIdx.x < 2) counts[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&counts[blockIdx.x], 1u);
  if (args.n) __syncthreads();
  args.data[threadIdx.x] = counts[blockIdx.x];
}

// Two lanes write the same value to one place.
PLINTH_KERNEL(write_twice, Args, kThreads) {
  __shared__ uint8_t slots[kThreads];
  slots[threadIdx.x / 2] = 1;
  __syncthreads();
  args.data[0] = slots[args.n];
}

// A template, since the linker treats its static variables differently.
template <typename T>
T swap_with_shared(T value) {
  __shared__ T kept;
  const T old = kept;
  kept = value;
  return old;
}

PLINTH_KERNEL(read_fresh_shared, Args, 1) { args.data[blockIdx.x] = swap_with_shared<uint8_t>(1); }

PLINTH_KERNEL(read_byte, Args, 1) { args.data[0] = args.data[args.n]; }

PLINTH_KERNEL(write_byte, Args, 1) { args.data[args.n] = 1; }

PLINTH_KERNEL(read_word, Args, 1) { args.data[0] = *reinterpret_cast<const uint32_t*>(args.data + args.n) % 251; }

PLINTH_KERNEL(read_vector, Args, 1) {
  const uint4 vector = *reinterpret_cast<const uint4*>(args.data + args.n);
  args.data[0] = vector.x + vector.w;
}

PLINTH_KERNEL(copy_bytes, Args, 1) { memcpy(args.data, args.data + 32, args.n); }

PLINTH_KERNEL(index_shared_member, Args, 1) {
  __shared__ struct {
    uint8_t first[16], second[16];
  } storage;
  args.data[0] = storage.first[args.n];
}

PLINTH_KERNEL(offset_shared_pointer, Args, 1) {
  __shared__ uint8_t window[21];
  uint8_t* cursor = window;
  cursor[args.n] = 1;
  args.data[0] = window[args.data[1] % 21];
}

PLINTH_KERNEL(shift_by, Args, 1) { args.data[0] = 1u << args.n; }

PLINTH_KERNEL(square_in_32_bits, Args, 1) { args.data[0] = static_cast<int>(args.n) * static_cast<int>(args.n) / 7; }

PLINTH_KERNEL(assert_zero, Args, 1) { assert(args.n == 0); }

PLINTH_KERNEL(barrier_in_a_branch, Args, kThreads) {
  if (threadIdx.x < 48) __syncthreads();
}

PLINTH_KERNEL(different_barriers, Args, kThreads) {
  if (threadIdx.x < 64) {
    __syncthreads();
  } else {
    __syncthreads();
  }
}

PLINTH_KERNEL(collective_in_a_branch, Args, kThreads) {
  if (threadIdx.x % 32 < 16) __syncwarp();
  __syncthreads();
}

PLINTH_KERNEL(different_collectives, Args, kThreads) {
  args.data[0] = threadIdx.x % 2 ? __ballot_sync(kAllLanes, true) : __shfl_sync(kAllLanes, 1u, 0);
}

PLINTH_KERNEL(mask_without_caller, Args, kThreads) { __syncwarp(0xffff); }

}  // namespace plinth
