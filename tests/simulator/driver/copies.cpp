// Copies and fills. Their bounds are checked at the call, and their order among the streams when they run.
#include <cstring>

#include "driver/call.h"
#include "runtime/memory.h"
#include "runtime/written.h"

using namespace plinth::sim;

namespace {

struct Place {
  MemoryKind kind;
  uintptr_t address;

  void* pointer() const { return reinterpret_cast<void*>(address); }
};

Place on_device(CUdeviceptr address) { return {MemoryKind::kDevice, address}; }
Place on_host(const void* address) { return {MemoryKind::kPinned, reinterpret_cast<uintptr_t>(address)}; }

Allocation& allocation_at(Place place, size_t bytes, const char* access) {
  Allocation* allocation = find_allocation(place.address);
  if (!allocation) allocation = find_registered(place.address);
  if (!allocation || allocation->kind != place.kind) {
    fault("%s at %p, which is not %s memory", access, place.pointer(), name_of(place.kind));
  }
  check_bounds(*allocation, place.address, bytes, access);
  return *allocation;
}

CUresult copy(Place to, Place from, size_t bytes, CUstream stream_handle) {
  return call([&] {
    Stream& stream = own_stream(stream_handle);
    if (bytes == 0) return;
    Allocation& source = allocation_at(from, bytes, "copy source");
    Allocation& destination = allocation_at(to, bytes, "copy destination");
    if (to.address < from.address + bytes && from.address < to.address + bytes) fault("a copy overlaps itself");
    enqueue(stream, [=, &source, &destination] {
      check_use(source);
      check_use(destination);
      check_written(source, from.address, bytes, "copy");
      if (to.kind == MemoryKind::kDevice) mark_written(to.address, bytes);
      std::memcpy(to.pointer(), from.pointer(), bytes);
    });
  });
}

}  // namespace

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return copy(on_device(to), on_host(from), bytes, stream);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(on_host(to), on_device(from), bytes, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(on_device(to), on_device(from), bytes, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream_handle) {
  return call([&] {
    Stream& stream = own_stream(stream_handle);
    if (bytes == 0) return;
    Allocation& destination = allocation_at(on_device(to), bytes, "fill");
    enqueue(stream, [=, &destination] {
      check_use(destination);
      mark_written(to, bytes);
      std::memset(on_device(to).pointer(), value, bytes);
    });
  });
}
