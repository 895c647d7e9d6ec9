// The allocation of device and pinned memory.
#include <cstdio>
#include <numeric>

#include "driver/call.h"
#include "runtime/memory.h"
#include "runtime/settings.h"

using namespace plinth::sim;

namespace {

size_t live_bytes[kDeviceCount];
size_t pinned_bytes;

struct Shortage {
  uint64_t first;
  uint64_t count;
  uint64_t asked = 0;
  uint64_t refused = 0;

  bool refuses_next() {
    const bool refuses = first > 0 && ++asked >= first && refused < count;
    refused += refuses;
    return refuses;
  }
};

Shortage shortage{.first = setting("PLINTH_SIM_FAIL_ALLOCATION"), .count = 1};

void free_from_host(MemoryKind kind, uintptr_t address) {
  Allocation* allocation = find_allocation(address);
  if (!allocation || allocation->begin != address || allocation->kind != kind) {
    fault("%#lx is freed, but no allocation of that kind starts there", address);
  }
  if (allocation->is_freed) fault("an allocation of %zu bytes is freed twice", allocation->bytes);
  require_context_of(allocation->device);
  run_all_work();  // so that a use that is still queued is on record
  end_life(*allocation, host_clock());
  (kind == MemoryKind::kDevice ? live_bytes[allocation->device] : pinned_bytes) -= allocation->bytes;
}

unsigned memory_type(MemoryKind kind) {
  return kind == MemoryKind::kDevice ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
}

// `allocation` is null for memory that the driver does not know.
void store_attribute(CUpointer_attribute attribute, const Allocation* allocation, void* value) {
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      *static_cast<unsigned*>(value) = allocation ? memory_type(allocation->kind) : 0;
      return;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      *static_cast<int*>(value) = allocation ? allocation->device : 0;
      return;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      *static_cast<CUdeviceptr*>(value) = allocation ? allocation->begin : 0;
      return;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      *static_cast<size_t*>(value) = allocation ? allocation->bytes : 0;
      return;
    default:
      fault("pointer attribute %d is not simulated", attribute);
  }
}

[[gnu::destructor]] void report_live_bytes() {
  if (setting("PLINTH_SIM_LIVE_BYTES")) {
    std::fprintf(stderr, "plinth simulator: %lu live bytes at exit\n", plinth_sim_live_bytes());
  }
}

}  // namespace

uint64_t plinth_sim_fail_allocations(uint64_t first, uint64_t count) {
  const std::lock_guard lock(driver_lock);
  return std::exchange(shortage, {.first = first, .count = count}).refused;
}

uint64_t plinth_sim_pinned_bytes() {
  const std::lock_guard lock(driver_lock);
  return pinned_bytes;
}

uint64_t plinth_sim_live_bytes() {
  const std::lock_guard lock(driver_lock);
  run_all_work();
  return std::reduce(std::begin(live_bytes), std::end(live_bytes));
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return call([&] {
    require(bytes > 0, CUDA_ERROR_INVALID_VALUE);
    const int device = current_device();
    require(!shortage.refuses_next() && bytes <= kDeviceMemoryBytes - live_bytes[device], CUDA_ERROR_OUT_OF_MEMORY);
    live_bytes[device] += bytes;
    *address = allocate(MemoryKind::kDevice, device, bytes);
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return call([&] { free_from_host(MemoryKind::kDevice, address); });
}

CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned) {
  return call([&] {
    require(!shortage.refuses_next() && bytes <= kDeviceMemoryBytes, CUDA_ERROR_OUT_OF_MEMORY);
    *address = reinterpret_cast<void*>(allocate(MemoryKind::kPinned, current_device(), bytes));
    pinned_bytes += bytes;
  });
}

CUresult cuMemFreeHost(void* address) {
  return call([&] { free_from_host(MemoryKind::kPinned, reinterpret_cast<uintptr_t>(address)); });
}

CUresult cuMemHostRegister(void* address, size_t bytes, unsigned) {
  return call([&] {
    require(!shortage.refuses_next() && bytes <= kDeviceMemoryBytes, CUDA_ERROR_OUT_OF_MEMORY);
    register_host_memory(reinterpret_cast<uintptr_t>(address), bytes, current_device());
    pinned_bytes += bytes;
  });
}

CUresult cuMemHostUnregister(void* address) {
  return call([&] {
    run_all_work();  // so that a use that is still queued is on record
    pinned_bytes -= unregister_host_memory(reinterpret_cast<uintptr_t>(address), host_clock());
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr address) {
  return call([&] {
    const Allocation* near = find_allocation(address);
    const bool is_known = near && !near->is_freed && near->contains(address, 1);
    for (unsigned i = 0; i < count; ++i) store_attribute(attributes[i], is_known ? near : nullptr, values[i]);
  });
}
