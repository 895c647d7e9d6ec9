// What every kernel file starts from: short integer names, the way to declare a kernel, and a thread's coordinates.
#pragma once

#include <cassert>
#include <cstdint>

// Declares a kernel whose one parameter is `args`. The simulator has its own definition.
#ifndef PLINTH_KERNEL
#define PLINTH_KERNEL(name, Args, threads) \
  extern "C" __global__ void __launch_bounds__(threads) name(const __grid_constant__ Args args)
#endif

// The same, held to so few registers that `blocks` blocks fit on a multiprocessor. `blocks` is capped by the threads
// that one holds: 1,024 on sm_75, and otherwise 1,536, the fewest of any card that may run or reassemble the code.
#if __CUDA_ARCH__ == 750
#define PLINTH_RESIDENT_THREADS 1024
#else
#define PLINTH_RESIDENT_THREADS 1536
#endif

#ifdef __CUDACC__
#define PLINTH_RESIDENT_KERNEL(name, Args, threads, blocks)                                                     \
  extern "C" __global__ void __launch_bounds__(                                                                 \
      threads, (blocks) * (threads) < PLINTH_RESIDENT_THREADS ? (blocks) : PLINTH_RESIDENT_THREADS / (threads)) \
      name(const __grid_constant__ Args args)
#else
#define PLINTH_RESIDENT_KERNEL(name, Args, threads, blocks) PLINTH_KERNEL(name, Args, threads)
#endif

#define PLINTH_DEVICE __device__ __forceinline__

namespace plinth {

using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using i128 = __int128;
using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using u128 = unsigned __int128;

constexpr u32 WARP_SIZE = 32;
constexpr u32 ALL_LANES = 0xffffffff;

PLINTH_DEVICE u32 lane_id() { return threadIdx.x % WARP_SIZE; }
PLINTH_DEVICE u32 warp_in_block() { return threadIdx.x / WARP_SIZE; }
PLINTH_DEVICE u64 thread_in_grid() { return u64{blockIdx.x} * blockDim.x + threadIdx.x; }
PLINTH_DEVICE u64 warp_in_grid() { return thread_in_grid() / WARP_SIZE; }
PLINTH_DEVICE u64 threads_in_grid() { return u64{gridDim.x} * blockDim.x; }

// Unlike CUDA's min and max, these refuse to mix types.
template <class T>
PLINTH_DEVICE T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
PLINTH_DEVICE T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
PLINTH_DEVICE T ceil_div(T value, T step) {
  return (value + step - 1) / step;
}

}  // namespace plinth
