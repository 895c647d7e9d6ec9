// Correct stream programs work, faulty ones are caught, and the controls for tests act.
#include <thread>
#include <vector>

#include "driver/call.h"
#include "runtime/memory.h"
#include "selftest/gpu.h"

using plinth::sim::kPoison;

namespace {

// Fills a byte with 7 on one stream, and reads it on the other.
uint8_t read_across_streams(bool with_wait) {
  const Gpu gpu;
  const CUdeviceptr data = gpu.allocate(1);
  ok(cuMemsetD8Async(data, 7, 1, gpu.stream));
  if (with_wait) gpu.wait(gpu.other_stream, gpu.stream);
  return gpu.download(data, 1, gpu.other_stream)[0];
}

CUresult try_allocation() {
  CUdeviceptr address;
  return cuMemAlloc(&address, 1);
}

}  // namespace

CASE(a_missing_stream_wait_shows) {
  expect(read_across_streams(true) == 7);
  expect(read_across_streams(false) == kPoison);
}

CASE(an_upload_reads_its_source_late) {
  const Gpu gpu;
  const CUdeviceptr data = gpu.allocate(1);
  uint8_t* staging = gpu.pinned(1);
  *staging = 1;
  ok(cuMemcpyHtoDAsync(data, staging, 1, gpu.stream));
  *staging = 2;
  expect(gpu.download(data, 1, gpu.stream)[0] == 2);
}

CASE(polling_an_event_makes_progress) {
  const Gpu gpu;
  CUevent start, end;
  float milliseconds = -1;
  ok(cuEventCreate(&start, 0));
  ok(cuEventCreate(&end, 0));
  ok(cuEventRecord(start, gpu.stream));
  ok(cuEventRecord(end, gpu.stream));
  expect(cuEventElapsedTime(&milliseconds, start, end) == CUDA_ERROR_NOT_READY);
  expect(cuEventQuery(end) == CUDA_ERROR_NOT_READY);
  while (cuEventQuery(end) == CUDA_ERROR_NOT_READY) continue;
  ok(cuEventElapsedTime(&milliseconds, start, end));
  expect(milliseconds >= 0);
}

CASE(work_outlives_its_stream) {
  const Gpu gpu;
  const CUdeviceptr data = gpu.allocate(1);
  ok(cuMemsetD8Async(data, 7, 1, gpu.other_stream));
  gpu.wait(gpu.stream, gpu.other_stream);
  ok(cuStreamDestroy(gpu.other_stream));
  expect(gpu.download(data, 1, gpu.stream)[0] == 7);
}

CASE(live_bytes_follow_frees) {
  const Gpu gpu;
  ok(cuMemFree(gpu.allocate(8)));
  gpu.allocate(100);
  expect(plinth_sim_live_bytes() == 100);
}

CASE(threads_share_the_driver) {
  const auto work = [](int ordinal) {
    const Gpu gpu(ordinal);
    for (int i = 0; i < 50; ++i) expect(gpu.run("exchange_in_block", 2, kThreads, 2 * kThreads, 1)[0] == 32);
  };
  std::vector<std::jthread> threads;
  for (int i = 0; i < 8; ++i) threads.emplace_back(work, i % 2);
}

CASE(calls_need_their_context) {
  const Gpu first(0), second(1);
  expect(cuStreamSynchronize(first.stream) == CUDA_ERROR_INVALID_CONTEXT);
  std::jthread([] { expect(try_allocation() == CUDA_ERROR_INVALID_CONTEXT); }).join();
  ok(cuCtxPopCurrent(nullptr));
  ok(cuStreamSynchronize(first.stream));
}

CASE(pointers_are_described) {
  const CUdeviceptr data = Gpu(1).allocate(100);
  unsigned type;
  int ordinal;
  CUdeviceptr start;
  size_t size;
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void* values[] = {&type, &ordinal, &start, &size};
  ok(cuPointerGetAttributes(4, attributes, values, data + 99));
  expect(type == CU_MEMORYTYPE_DEVICE && ordinal == 1 && start == data && size == 100);
  ok(cuPointerGetAttributes(4, attributes, values, data + 100));
  expect(type == 0 && start == 0 && size == 0);
}

CASE(chosen_allocations_fail) {
  const Gpu gpu;
  void* pinned;
  plinth_sim_fail_allocations(2, 2);
  ok(try_allocation());
  expect(try_allocation() == CUDA_ERROR_OUT_OF_MEMORY);
  expect(cuMemHostAlloc(&pinned, 8, 0) == CUDA_ERROR_OUT_OF_MEMORY);
  ok(try_allocation());
  expect(plinth_sim_fail_allocations(0, 0) == 2);
}

CASE(a_lost_device_stays_lost) {
  const Gpu gpu;
  plinth_sim_lose_device();
  expect(cuStreamSynchronize(gpu.stream) == CUDA_ERROR_ILLEGAL_ADDRESS);
  expect(try_allocation() == CUDA_ERROR_ILLEGAL_ADDRESS);
}

CASE(variables_control_it_too,
     .environment = "PLINTH_SIM_FAIL_ALLOCATION=1 PLINTH_SIM_LOSE_DEVICE=1 PLINTH_SIM_LIVE_BYTES=1",
     .must_print = {": 24 live bytes at exit"}) {
  const Gpu gpu;
  expect(try_allocation() == CUDA_ERROR_OUT_OF_MEMORY);
  gpu.launch("write_byte", 1, 1, gpu.allocate(24));
  expect(cuStreamSynchronize(gpu.stream) == CUDA_ERROR_ILLEGAL_ADDRESS);
}

FAULT(use_after_free, "used after its free", "in kernel write_byte") {
  const Gpu gpu;
  const CUdeviceptr data = gpu.allocate(8);
  ok(cuMemFree(data));
  gpu.launch("write_byte", 1, 1, data);
  ok(cuStreamSynchronize(gpu.stream));
}

FAULT(free_that_races_with_a_use, "freed without a wait for a stream that uses it") {
  const Gpu gpu;
  const CUdeviceptr data = gpu.allocate(8);
  ok(cuMemsetD8Async(data, 7, 8, gpu.stream));
  ok(cuMemFree(data));
}

FAULT(double_free, "freed twice") {
  const Gpu gpu;
  const CUdeviceptr data = gpu.allocate(8);
  ok(cuMemFree(data));
  ok(cuMemFree(data));
}

FAULT(pinned_memory_freed_during_an_upload, "pinned allocation of 8 bytes is freed without a wait") {
  const Gpu gpu;
  uint8_t* staging = gpu.pinned(8);
  ok(cuMemcpyHtoDAsync(gpu.allocate(8), staging, 8, gpu.stream));
  ok(cuMemFreeHost(staging));
}

CASE(host_write_to_freed_pinned_memory, .must_die = true) {
  const Gpu gpu;
  uint8_t* staging = gpu.pinned(8);
  ok(cuMemFreeHost(staging));
  *static_cast<volatile uint8_t*>(staging) = 1;
}

FAULT(copy_past_the_end, "out-of-bounds copy source of 9 bytes") {
  const Gpu gpu;
  gpu.download(gpu.allocate(8), 9, gpu.stream);
}

FAULT(copy_from_pageable_memory, "not pinned memory") {
  const Gpu gpu;
  const uint8_t pageable = 1;
  ok(cuMemcpyHtoDAsync(gpu.allocate(1), &pageable, 1, gpu.stream));
}

FAULT(memory_of_another_device, "used on another device") {
  const Gpu first(0);
  const CUdeviceptr data = first.allocate(8);
  const Gpu second(1);
  second.download(data, 8, second.stream);
}

STRICT_FAULT(wait_during_a_launch, "two threads call the driver at once") {
  const auto launch = [] { cuLaunchKernel(nullptr, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr); };
  const std::lock_guard keeps_the_first_in_its_call(plinth::sim::driver_lock);
  const std::jthread first(launch), second(cuCtxSynchronize);
}

FAULT(default_stream, "a default stream is used") {
  const Gpu gpu;
  ok(cuStreamSynchronize(nullptr));
}

FAULT(destroyed_stream, "not a live stream") {
  const Gpu gpu;
  ok(cuStreamDestroy(gpu.stream));
  ok(cuStreamSynchronize(gpu.stream));
}
