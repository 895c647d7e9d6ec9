// Pools, and the allocation of device and pinned memory.
#include <cstdio>
#include <numeric>

#include "driver/call.h"
#include "runtime/memory.h"
#include "runtime/settings.h"

using namespace plinth::sim;

namespace {

struct Pool {
  int device;
};

Handles<CUmemoryPool, Pool> pools("memory pool");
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

Allocation& promise_device_memory(int device, size_t bytes) {
  const auto fits = [&] { return bytes <= kDeviceMemoryBytes - live_bytes[device]; };
  if (!fits()) run_all_work();  // for the frees among it
  require(!shortage.refuses_next() && fits(), CUDA_ERROR_OUT_OF_MEMORY);
  live_bytes[device] += bytes;
  return promise_allocation(MemoryKind::kDevice, device, bytes);
}

Allocation& claim_for_free(MemoryKind kind, uintptr_t address) {
  Allocation* allocation = find_allocation(address);
  if (!allocation || allocation->begin != address || allocation->kind != kind) {
    fault("%#lx is freed, but no allocation of that kind starts there", address);
  }
  if (allocation->free_requested) fault("an allocation of %zu bytes is freed twice", allocation->bytes);
  require_context_of(allocation->device);
  allocation->free_requested = true;
  return *allocation;
}

void release(Allocation& allocation, const Clock& now) {
  end_life(allocation, now);
  (allocation.kind == MemoryKind::kDevice ? live_bytes[allocation.device] : pinned_bytes) -= allocation.bytes;
}

void free_from_host(MemoryKind kind, uintptr_t address) {
  Allocation& allocation = claim_for_free(kind, address);
  run_all_work();  // so that a use that is still queued is on record
  release(allocation, host_clock());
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

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return call([&] {
    require(properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED, CUDA_ERROR_INVALID_VALUE);
    require(properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE, CUDA_ERROR_INVALID_VALUE);
    require_device(properties->location.id);
    *pool = pools.add({properties->location.id});
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool) {
  fault("a pool is destroyed, which can hang or crash the real driver while frees are queued");
}

// A simulated pool caches nothing, so there is nothing to tune or trim.

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute, void*) {
  return call([&] { pools.find(pool); });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t) {
  return call([&] { pools.find(pool); });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool, CUstream stream_handle) {
  return call([&] {
    Stream& stream = own_stream(stream_handle);
    const int device = pools.own(pool).device;
    *address = 0;
    if (bytes == 0) return;
    Allocation& allocation = promise_device_memory(device, bytes);
    enqueue(stream, [&allocation] { begin_life(allocation, running_operation->clock); });
    *address = allocation.begin;
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream_handle) {
  return call([&] {
    Stream& stream = own_stream(stream_handle);
    if (address == 0) return;
    Allocation& allocation = claim_for_free(MemoryKind::kDevice, address);
    enqueue(stream, [&allocation] { release(allocation, running_operation->clock); });
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return call([&] {
    require(bytes > 0, CUDA_ERROR_INVALID_VALUE);
    Allocation& allocation = promise_device_memory(current_device(), bytes);
    begin_life(allocation, host_clock());
    *address = allocation.begin;
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return call([&] { free_from_host(MemoryKind::kDevice, address); });
}

CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned) {
  return call([&] {
    require(!shortage.refuses_next() && bytes <= kDeviceMemoryBytes, CUDA_ERROR_OUT_OF_MEMORY);
    Allocation& allocation = promise_allocation(MemoryKind::kPinned, current_device(), bytes);
    pinned_bytes += bytes;
    begin_life(allocation, host_clock());
    *address = reinterpret_cast<void*>(allocation.begin);
  });
}

CUresult cuMemFreeHost(void* address) {
  return call([&] { free_from_host(MemoryKind::kPinned, reinterpret_cast<uintptr_t>(address)); });
}

CUresult cuMemHostRegister(void* address, size_t bytes, unsigned) {
  return call([&] {
    require(!shortage.refuses_next() && bytes <= kDeviceMemoryBytes, CUDA_ERROR_OUT_OF_MEMORY);
    register_host_memory(reinterpret_cast<uintptr_t>(address), bytes, current_device(), host_clock());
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
    const bool is_known = near && !near->free_requested && near->contains(address, 1);
    for (unsigned i = 0; i < count; ++i) store_attribute(attributes[i], is_known ? near : nullptr, values[i]);
  });
}
