#include "runtime/written.h"

#include <sys/mman.h>

#include <cstring>

#include "runtime/fault.h"
#include "runtime/settings.h"

namespace plinth::sim {
namespace {

// A flag for each byte of the arena. No address is used twice, and no two allocations share a page.
std::byte* const is_written = is_strict ? reserve(kArenaBytes) : nullptr;

}  // namespace

void mark_written(uintptr_t address, size_t bytes) {
  if (is_strict) std::memset(is_written + (address - arena), true, bytes);
}

void forget_written(const Allocation& allocation) {
  const size_t offset = allocation.begin - arena, lead = offset % kPageBytes;
  if (is_strict) madvise(is_written + offset - lead, lead + allocation.bytes, MADV_DONTNEED);
}

void check_written(const Allocation& allocation, uintptr_t address, size_t bytes, const char* access) {
  if (!is_strict || allocation.kind == MemoryKind::kPinned) return;
  if (const void* flag = std::memchr(is_written + (address - arena), false, bytes)) {
    fault("%s of %zu bytes at offset %zu of a device allocation of %zu bytes, whose byte %zu was never written", access,
          bytes, address - allocation.begin, allocation.bytes,
          arena + (static_cast<const std::byte*>(flag) - is_written) - allocation.begin);
  }
}

}  // namespace plinth::sim
