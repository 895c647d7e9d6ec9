// Finds reads of device memory that nothing has written, as compute-sanitizer's initcheck does. It is no excuse that
// the value goes unused. A range must lie inside one allocation. Nothing is done unless the simulator is strict.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/memory.h"

namespace plinth::sim {

void mark_written(uintptr_t address, size_t bytes);

// Gives back the memory that kept track of a dead allocation.
void forget_written(const Allocation& allocation);

// `access` names it, as in "read". The host's writes cannot be seen, so pinned memory always passes.
void check_written(const Allocation& allocation, uintptr_t address, size_t bytes, const char* access);

}  // namespace plinth::sim
