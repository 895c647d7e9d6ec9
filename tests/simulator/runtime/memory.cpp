#include "runtime/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <span>

#include "runtime/fault.h"
#include "runtime/written.h"

namespace plinth::sim {
namespace {

// Device memory gets the alignment that CUDA promises, and no more.
constexpr size_t kDeviceAlignment = 256;

// Each range with a protection of its own costs two of the 65,530 mappings that Linux allows a process.
constexpr size_t kMostSealedRanges = 4096;

size_t granules_used;

// By where each ends.
auto& registered = *new std::map<uintptr_t, Allocation*>;

[[noreturn]] void misuse(const Allocation& allocation, const char* what) {
  fault("a %s allocation of %zu bytes is %s", name_of(allocation.kind), allocation.bytes, what);
}

// Makes any access to some pages fault, until many more have been sealed.
void seal(std::span<std::byte> pages) {
  static auto& sealed = *new std::deque<std::span<std::byte>>;
  mprotect(pages.data(), pages.size(), PROT_NONE);
  sealed.push_back(pages);
  if (sealed.size() <= kMostSealedRanges) return;
  mprotect(sealed.front().data(), sealed.front().size(), PROT_READ | PROT_WRITE);
  sealed.pop_front();
}

void release_pages(const Allocation& allocation) {
  const uintptr_t first_page = allocation.begin / kPageBytes * kPageBytes;
  const size_t bytes = allocation.begin + allocation.bytes - first_page;
  madvise(reinterpret_cast<void*>(first_page), bytes, MADV_DONTNEED);
  // The host's own accesses are not instrumented, so they are left to the hardware.
  if (allocation.kind == MemoryKind::kPinned) seal({reinterpret_cast<std::byte*>(first_page), bytes});
}

}  // namespace

const uintptr_t arena = reinterpret_cast<uintptr_t>(reserve(kArenaBytes));
Allocation** const owners = reinterpret_cast<Allocation**>(reserve(kArenaBytes / kGranuleBytes * sizeof(Allocation*)));

std::byte* reserve(size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) fault("cannot reserve %zu bytes of address space", bytes);
  madvise(start, bytes, MADV_DONTDUMP);
  return static_cast<std::byte*>(start);
}

uintptr_t allocate(MemoryKind kind, int device, size_t bytes) {
  const size_t lead = kGranuleBytes + (kind == MemoryKind::kDevice ? kDeviceAlignment : 0);
  const size_t granules = (lead + bytes + kGranuleBytes - 1) / kGranuleBytes + 1;
  if (granules > kArenaBytes / kGranuleBytes - granules_used) fault("the simulator has used up its address space");
  auto* allocation = new Allocation{arena + granules_used * kGranuleBytes + lead, bytes, kind, device};
  std::fill_n(owners + granules_used, granules, allocation);
  granules_used += granules;
  std::memset(reinterpret_cast<void*>(allocation->begin), kPoison, bytes);
  return allocation->begin;
}

void end_life(Allocation& allocation, const Clock& now) {
  if (!now.includes(allocation.uses)) misuse(allocation, "freed without a wait for a stream that uses it");
  release_pages(allocation);
  forget_written(allocation);
  allocation.is_freed = true;
  allocation.uses = Clock();
}

void register_host_memory(uintptr_t address, size_t bytes, int device) {
  const auto next = registered.upper_bound(address);
  if (next != registered.end() && next->second->begin < address + bytes) misuse(*next->second, "registered twice");
  registered[address + bytes] = new Allocation{address, bytes, MemoryKind::kPinned, device};
}

size_t unregister_host_memory(uintptr_t address, const Clock& now) {
  Allocation* allocation = find_registered(address);
  if (!allocation || allocation->begin != address) fault("%#lx is unregistered, but was not registered", address);
  if (!now.includes(allocation->uses)) misuse(*allocation, "unregistered without a wait for a stream that uses it");
  const size_t bytes = allocation->bytes;
  registered.erase(address + bytes);
  delete allocation;
  return bytes;
}

Allocation* find_registered(uintptr_t address) {
  const auto next = registered.upper_bound(address);
  return next != registered.end() && next->second->begin <= address ? next->second : nullptr;
}

void report_out_of_bounds(const Allocation& allocation, uintptr_t address, size_t bytes, const char* access) {
  fault("out-of-bounds %s of %zu bytes at offset %td of a %s allocation of %zu bytes", access, bytes,
        static_cast<ptrdiff_t>(address - allocation.begin), name_of(allocation.kind), allocation.bytes);
}

void check_use(Allocation& allocation) {
  const Operation& operation = *running_operation;
  if (allocation.is_freed) misuse(allocation, "used after its free");
  if (allocation.kind == MemoryKind::kDevice && allocation.device != operation.device) {
    misuse(allocation, "used on another device");
  }
  allocation.uses.advance(operation.stream, operation.clock[operation.stream]);
  allocation.last_operation = operation.id;
}

}  // namespace plinth::sim
