// Counts how often each basic block of a kernel runs, in counters that the fuzzer lends.
//
// g++ tells only the address of a block, so blocks are numbered as they are first reached. The simulator runs one
// thread at a time, and nothing here needs a lock.
#include <cstdint>
#include <cstdio>
#include <span>

#include "runtime/fault.h"
#include "runtime/memory.h"

namespace plinth::sim {
namespace {

// The linker's names for the ends of this library's code.
extern "C" [[gnu::visibility("hidden")]] std::byte __ehdr_start[], __etext[];

// Each block starts with a call, which is longer than this.
constexpr size_t kBytesPerSlot = 4;

std::span<uint8_t> counters;
uint32_t* number_at;  // for each slot of the code; 0 until a block there is reached
uint32_t blocks_reached;

[[gnu::destructor]] void report() { std::fprintf(stderr, "stat::kernel_blocks_reached: %u\n", blocks_reached); }

}  // namespace

extern "C" {

[[gnu::visibility("default")]] void plinth_sim_count_blocks(uint8_t* first, size_t count) {
  counters = {first, count};
  number_at = reinterpret_cast<uint32_t*>(reserve((__etext - __ehdr_start) / kBytesPerSlot * sizeof(uint32_t)));
}

void __sanitizer_cov_trace_pc() {
  if (!number_at) return;
  uint32_t& number = number_at[(static_cast<std::byte*>(__builtin_return_address(0)) - __ehdr_start) / kBytesPerSlot];
  if (number == 0 && (number = ++blocks_reached) == counters.size()) fault("the fuzzer has too few counters");
  // A counter that wrapped would look like a new behaviour.
  counters[number] += counters[number] < UINT8_MAX;
}

}  // extern "C"

}  // namespace plinth::sim
