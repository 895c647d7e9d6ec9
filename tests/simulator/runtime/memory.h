// Device and pinned memory. No address is used twice, so a stale pointer always leads to its own dead allocation.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/clock.h"
#include "runtime/streams.h"

namespace plinth::sim {

// What fresh memory holds. As a length or an offset, it is far out of range.
constexpr uint8_t kPoison = 0xa5;
constexpr uint64_t kPoisonWord = 0x0101010101010101u * kPoison;

constexpr size_t kPageBytes = 4096;

// Address space that reads as zeros, and takes up memory only where it is written.
std::byte* reserve(size_t bytes);

enum class MemoryKind { kDevice, kPinned };

inline const char* name_of(MemoryKind kind) { return kind == MemoryKind::kDevice ? "device" : "pinned"; }

struct Allocation {
  uintptr_t begin;
  size_t bytes;
  MemoryKind kind;
  int device;
  bool is_freed = false;
  uint64_t last_operation = 0;  // the latest to be checked against it
  Clock uses{};

  bool contains(uintptr_t address, size_t length) const {
    return address - begin <= bytes && length <= bytes - (address - begin);
  }
};

// The address of new memory, which is full of poison.
uintptr_t allocate(MemoryKind kind, int device, size_t bytes);
// Faults unless every use of the memory comes before `now`.
void end_life(Allocation& allocation, const Clock& now);

// Each allocation owns whole granules of the arena: its bytes, and a granule of guard on either side.
constexpr size_t kArenaBytes = size_t{1} << 40;
constexpr size_t kGranuleBytes = 16 << 10;
extern const uintptr_t arena;
extern Allocation** const owners;

// The allocation that `address` is in or near, dead or alive. Null if it is foreign to the simulator.
inline Allocation* find_allocation(uintptr_t address) {
  return address - arena < kArenaBytes ? owners[(address - arena) / kGranuleBytes] : nullptr;
}

// Makes the host's own memory pinned. Copies can use it, but kernels cannot, since it lies outside the arena.
void register_host_memory(uintptr_t address, size_t bytes, int device);
// Gives how many bytes were registered there. Faults unless every use of them comes before `now`.
size_t unregister_host_memory(uintptr_t address, const Clock& now);
// The registered memory that holds `address`, or null.
Allocation* find_registered(uintptr_t address);

[[noreturn]] void report_out_of_bounds(const Allocation& allocation, uintptr_t address, size_t bytes,
                                       const char* access);

// Faults unless the range lies within the allocation. `access` names it, as in "read".
inline void check_bounds(const Allocation& allocation, uintptr_t address, size_t bytes, const char* access) {
  if (!allocation.contains(address, bytes)) report_out_of_bounds(allocation, address, bytes, access);
}

// Faults unless the running operation may use the allocation, and records that it did.
void check_use(Allocation& allocation);

}  // namespace plinth::sim
