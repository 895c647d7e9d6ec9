// What a compiled kernel calls in the simulator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <source_location>

namespace plinth::sim {

constexpr unsigned kWarpLanes = 32;
constexpr unsigned kMaxBlockThreads = 1024;
constexpr size_t kMaxArgumentBytes = 4096;

using KernelEntry = void (*)(const void* args);
void register_kernel(const char* name, unsigned block_threads, size_t argument_bytes, KernelEntry entry);

// Each is constant for the life of a thread, so the compiler may ask just once.
[[gnu::const]] unsigned thread_index();
[[gnu::const]] unsigned block_index();
[[gnu::const]] unsigned block_threads();
[[gnu::const]] unsigned grid_blocks();

enum class Collective { kSync, kBallot, kAny, kMatch, kShuffle, kShuffleUp };

// Waits for the lanes of `mask`. A shuffle returns the value of lane `source`, a match returns the lanes with an equal
// value, and a vote returns the lanes whose value is 1.
uint64_t warp_collective(Collective kind, unsigned mask, uint64_t value = 0, unsigned source = 0);

// Waits for the block, and returns how many of its threads voted.
unsigned block_barrier(bool vote, std::source_location site);

// Checks the access of an atomic, which the compiler must not take for a plain read and write.
void check_atomic(const void* address, size_t bytes);

}  // namespace plinth::sim
