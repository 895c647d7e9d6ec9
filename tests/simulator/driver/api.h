// All that the library exports: part of CUDA's driver API, and the controls for tests.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
#include <cuda.h>

extern "C" {

// Of the device and pinned allocations from now, `count` fail for lack of memory, from the `first` on. The next one
// is number 1, and a `first` of 0 turns this off. Returns how many had failed since the last call.
uint64_t plinth_sim_fail_allocations(uint64_t first, uint64_t count);

// While this is on, `cuEventQuery` always says that work is pending. A pool then allocates where it would reuse.
void plinth_sim_stall_queries(bool is_on);

// Runs all queued work, and returns the bytes of device memory that are not freed.
uint64_t plinth_sim_live_bytes();

// The same for pinned memory.
uint64_t plinth_sim_pinned_bytes();

// Every later call that needs a context returns `CUDA_ERROR_ILLEGAL_ADDRESS`, as after a fault on a real device.
void plinth_sim_lose_device();
}
#pragma GCC visibility pop
