// Correct kernels give CUDA's results, and faulty ones are caught.
#include <algorithm>
#include <cstring>
#include <vector>

#include "runtime/memory.h"
#include "selftest/gpu.h"

using plinth::sim::kPoison;

namespace {

constexpr char kSourceLine[] = "selftest/kernels.cu:";

// On an allocation of 61 bytes, which ends at no word's boundary.
void run_one_thread(const char* kernel, int64_t n) { Gpu().run(kernel, 1, 1, 61, n); }
void run_one_block(const char* kernel, int64_t n = 0) { Gpu().run(kernel, 1, kThreads, 1, n); }

bool exchanges_correctly(const char* kernel, unsigned distance, bool with_barrier) {
  const auto results = Gpu().run(kernel, 3, kThreads, 3 * kThreads, with_barrier);
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i] != (i % kThreads ^ distance)) return false;
  }
  return true;
}

}  // namespace

CASE(collectives_follow_cuda) { run_one_block("check_collectives"); }
CASE(intrinsics_follow_cuda) { run_one_thread("check_intrinsics", 0); }

CASE(every_thread_runs_once_and_out_of_order) {
  const Gpu gpu;
  std::vector<unsigned> order(20 * kThreads);
  const size_t bytes = order.size() * sizeof(unsigned);
  const CUdeviceptr list = gpu.allocate(sizeof(unsigned) + bytes);
  ok(cuMemsetD8Async(list, 0, sizeof(unsigned), gpu.stream));
  gpu.launch("record_order", 20, kThreads, list);
  std::memcpy(order.data(), gpu.download(list + sizeof(unsigned), bytes, gpu.stream).data(), bytes);

  expect(!std::ranges::is_sorted(order, {}, [](unsigned thread) { return thread / kThreads; }));
  expect(!std::is_sorted(order.begin(), order.begin() + 32));
  std::ranges::sort(order);
  for (size_t i = 0; i < order.size(); ++i) expect(order[i] == i);
}

CASE(a_missing_barrier_shows) {
  expect(exchanges_correctly("exchange_in_block", 32, true));
  expect(!exchanges_correctly("exchange_in_block", 32, false));
}

CASE(a_missing_warp_barrier_shows) {
  expect(exchanges_correctly("exchange_in_warp", 1, true));
  expect(!exchanges_correctly("exchange_in_warp", 1, false));
}

CASE(shared_memory_is_poisoned_for_each_block) {
  expect(std::ranges::count(Gpu().run("read_fresh_shared", 4, 1, 4), kPoison) == 4);
}

CASE(the_last_byte_is_in_bounds) {
  expect(Gpu().run("write_byte", 1, 1, 61, 60)[60] == 1);
  run_one_thread("copy_bytes", 29);
  run_one_thread("offset_shared_pointer", 20);
}

FAULT(misaligned_word, "misaligned", kSourceLine) { run_one_thread("read_word", 2); }
FAULT(misaligned_vector, "misaligned", kSourceLine) { run_one_thread("read_vector", 8); }
FAULT(read_past_the_end, "read of 1 bytes at offset 61", kSourceLine) { run_one_thread("read_byte", 61); }
FAULT(read_before_the_start, "read of 1 bytes at offset -1", kSourceLine) { run_one_thread("read_byte", -1); }
FAULT(write_past_the_end, "write of 1 bytes at offset 61", kSourceLine) { run_one_thread("write_byte", 61); }
FAULT(word_across_the_end, "read of 4 bytes at offset 60", kSourceLine) { run_one_thread("read_word", 60); }
FAULT(memcpy_past_the_end, "read of 30 bytes at offset 32", kSourceLine) { run_one_thread("copy_bytes", 30); }
FAULT(index_into_the_next_member, "index out of bounds", kSourceLine) { run_one_thread("index_shared_member", 16); }
FAULT(write_past_shared_memory, "in shared memory", kSourceLine) { run_one_thread("offset_shared_pointer", 21); }
FAULT(shift_by_the_width, "shift out of range", kSourceLine) { run_one_thread("shift_by", 32); }
FAULT(signed_overflow, "signed overflow", kSourceLine) { run_one_thread("square_in_32_bits", 50'000); }
FAULT(failed_assertion, "assertion failed: args.n == 0", kSourceLine) { run_one_thread("assert_zero", 1); }

STRICT_FAULT(race_of_warps, "in shared memory races with", "another warp") {
  exchanges_correctly("exchange_in_block", 32, false);
}
STRICT_FAULT(race_of_lanes, "in shared memory races with", "another lane") {
  exchanges_correctly("exchange_in_warp", 1, false);
}
STRICT_FAULT(race_to_write_one_value, "a write in shared memory races with a write", kSourceLine) {
  run_one_block("write_twice");
}
STRICT_FAULT(race_with_an_atomic, "an atomic in shared memory races with a read") {
  Gpu().run("count_in_shared", 1, kThreads, kThreads, false);
}
STRICT_FAULT(read_of_unwritten_memory, "whose byte 5 was never written", kSourceLine) {
  run_one_thread("read_byte", 5);
}
STRICT_FAULT(download_of_unwritten_memory, "copy of 61 bytes", "whose byte 1 was never written") {
  run_one_thread("write_byte", 0);
}

CASE(barriers_and_atomics_pass_the_strict_checks, .environment = kStrict) {
  expect(exchanges_correctly("exchange_in_block", 32, true));
  expect(exchanges_correctly("exchange_in_warp", 1, true));
  expect(std::ranges::count(Gpu().run("count_in_shared", 1, kThreads, kThreads, true), kThreads) == kThreads);
}

FAULT(host_pointer_in_a_kernel, "not device memory", kSourceLine) {
  const Gpu gpu;
  std::vector<uint8_t> pageable(1);
  gpu.launch("write_byte", 1, 1, reinterpret_cast<CUdeviceptr>(pageable.data()));
  ok(cuStreamSynchronize(gpu.stream));
}

FAULT(barrier_in_a_branch, "deadlock: 48 of 64", kSourceLine) { run_one_block("barrier_in_a_branch"); }
FAULT(different_barriers, "different barriers", kSourceLine) { run_one_block("different_barriers"); }
FAULT(collective_in_a_branch, "lanes 0000ffff are in a collective") { run_one_block("collective_in_a_branch"); }
FAULT(different_collectives, "different collectives", kSourceLine) { run_one_block("different_collectives"); }
FAULT(mask_without_caller, "leaves it out") { run_one_block("mask_without_caller"); }
FAULT(wrong_block_size, "declared with 1 threads a block, not 128") { run_one_block("write_byte"); }
