// Lets g++ compile a CUDA source. It is force-included ahead of each one.
#pragma once

#include <cassert>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "runtime/kernel_api.h"
#include "shim/atomics.h"
#include "shim/collectives.h"
#include "shim/intrinsics.h"

#define __device__
#define __host__
#define __noinline__
#define __forceinline__ inline
// Blocks run one at a time, so each has the variable to itself.
#define __shared__ static

#define PLINTH_KERNEL(name, Args, threads_per_block)                                                  \
  static void name(Args);                                                                             \
  [[gnu::constructor]] static void register_##name() {                                                \
    static_assert((threads_per_block) > 0 && (threads_per_block) <= ::plinth::sim::kMaxBlockThreads); \
    static_assert(sizeof(Args) <= ::plinth::sim::kMaxArgumentBytes);                                  \
    ::plinth::sim::register_kernel(#name, (threads_per_block), sizeof(Args),                          \
                                   [](const void* args) { name(*static_cast<const Args*>(args)); });  \
  }                                                                                                   \
  static void name([[maybe_unused]] const Args args)

struct uint3 {
  unsigned x, y, z;
};

#define threadIdx (uint3{::plinth::sim::thread_index(), 0, 0})
#define blockIdx (uint3{::plinth::sim::block_index(), 0, 0})
#define blockDim (uint3{::plinth::sim::block_threads(), 1, 1})
#define gridDim (uint3{::plinth::sim::grid_blocks(), 1, 1})

struct alignas(8) uint2 {
  unsigned x, y;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

inline uint2 make_uint2(unsigned x, unsigned y) { return {x, y}; }
inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }
