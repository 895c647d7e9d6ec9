// The functions that g++'s sanitizer instrumentation calls from kernels, and those that the Makefile redirects here.
#include <cstdint>
#include <cstring>
#include <span>

#include "runtime/fault.h"
#include "runtime/fiber.h"
#include "runtime/kernel_api.h"
#include "runtime/memory.h"
#include "runtime/races.h"
#include "runtime/settings.h"
#include "runtime/shared_memory.h"
#include "runtime/written.h"

namespace plinth::sim {
namespace {

// The linker's names for the ends of this library, which holds the kernels' constants and arguments.
extern "C" [[gnu::visibility("hidden")]] std::byte __ehdr_start[], _end[];

bool is_in_image(uintptr_t address) {
  return address >= reinterpret_cast<uintptr_t>(__ehdr_start) && address < reinterpret_cast<uintptr_t>(_end);
}

[[gnu::always_inline]] inline void check_access(const void* pointer, size_t bytes, Access kind) {
  const char* access = kind == Access::kRead ? "read" : "write";
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  if (bytes == 0 || is_on_a_fiber_stack(address)) return;
  if (is_shared_memory(address)) {
    if (overruns_shared_memory(address, bytes)) fault("out-of-bounds %s of %zu bytes in shared memory", access, bytes);
    if (is_strict) check_for_race(kind, address, bytes);
  } else if (Allocation* allocation = find_allocation(address)) {
    check_bounds(*allocation, address, bytes, access);
    if (allocation->last_operation != running_operation->id) check_use(*allocation);
    if (is_strict && kind != Access::kWrite) check_written(*allocation, address, bytes, "read");
    if (is_strict && kind == Access::kWrite) mark_written(address, bytes);
  } else if (!is_in_image(address)) {
    fault("%s of %zu bytes at %p, which is not device memory", access, bytes, pointer);
  }
}

// The layouts are those of g++'s sanitizer ABI. Every record of undefined behaviour starts with a `Site`.
struct Site {
  const char* file;
  uint32_t line, column;
};

struct Global {
  uintptr_t begin;
  size_t bytes, bytes_with_guard;
  uintptr_t unused[5];
};

[[noreturn]] void undefined(const Site& site, const char* what) { fault("%s:%u: %s", site.file, site.line, what); }

}  // namespace

void check_atomic(const void* address, size_t bytes) { check_access(address, bytes, Access::kAtomic); }

extern "C" {

#define PLINTH_SIM_ACCESS_HOOKS(bytes)                                                          \
  void __asan_load##bytes(const void* address) { check_access(address, bytes, Access::kRead); } \
  void __asan_store##bytes(const void* address) { check_access(address, bytes, Access::kWrite); }

PLINTH_SIM_ACCESS_HOOKS(1)
PLINTH_SIM_ACCESS_HOOKS(2)
PLINTH_SIM_ACCESS_HOOKS(4)
PLINTH_SIM_ACCESS_HOOKS(8)
PLINTH_SIM_ACCESS_HOOKS(16)
void __asan_loadN(const void* address, size_t bytes) { check_access(address, bytes, Access::kRead); }
void __asan_storeN(const void* address, size_t bytes) { check_access(address, bytes, Access::kWrite); }

void __asan_register_globals(const Global* globals, size_t count) {
  for (const auto& [begin, bytes, bytes_with_guard, _] : std::span(globals, count)) {
    if (is_shared_memory(begin)) add_shared_memory_guard(begin + bytes, bytes_with_guard - bytes);
  }
}

// The instrumentation calls these too, for checks that the simulator does not make.
void __asan_unregister_globals(const Global*, size_t) {}
void __asan_before_dynamic_init(const char*) {}
void __asan_after_dynamic_init() {}
void __asan_handle_no_return() {}

void __ubsan_handle_type_mismatch_v1_abort(const Site& site) { undefined(site, "misaligned access"); }
void __ubsan_handle_out_of_bounds_abort(const Site& site) { undefined(site, "array index out of bounds"); }
void __ubsan_handle_shift_out_of_bounds_abort(const Site& site) { undefined(site, "shift out of range"); }
void __ubsan_handle_add_overflow_abort(const Site& site) { undefined(site, "signed overflow"); }
void __ubsan_handle_sub_overflow_abort(const Site& site) { undefined(site, "signed overflow"); }
void __ubsan_handle_mul_overflow_abort(const Site& site) { undefined(site, "signed overflow"); }
void __ubsan_handle_negate_overflow_abort(const Site& site) { undefined(site, "signed overflow"); }
void __ubsan_handle_divrem_overflow_abort(const Site& site) { undefined(site, "division by zero, or its overflow"); }

void* checked_memmove(void* to, const void* from, size_t bytes) {
  check_access(from, bytes, Access::kRead);
  check_access(to, bytes, Access::kWrite);
  return std::memmove(to, from, bytes);
}

void* checked_memcpy(void* to, const void* from, size_t bytes) { return checked_memmove(to, from, bytes); }

void* checked_memset(void* to, int value, size_t bytes) {
  check_access(to, bytes, Access::kWrite);
  return std::memset(to, value, bytes);
}

void checked_assert_fail(const char* condition, const char* file, unsigned line, const char*) {
  fault("%s:%u: assertion failed: %s", file, line, condition);
}

}  // extern "C"

}  // namespace plinth::sim
