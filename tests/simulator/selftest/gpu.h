// A simulated device, set up through the driver API, with shorthands for calls that must succeed.
#pragma once

#include <span>

#include "driver/api.h"
#include "selftest/harness.h"
#include "selftest/kernels.h"

inline void ok(CUresult result, std::source_location site = std::source_location::current()) {
  expect(result == CUDA_SUCCESS, site);
}

// Its context stays current on the thread that made it.
struct Gpu {
  CUmodule module;
  CUstream stream, other_stream;

  explicit Gpu(int ordinal = 0) {
    CUcontext context;
    ok(cuInit(0));
    ok(cuDevicePrimaryCtxRetain(&context, ordinal));
    ok(cuCtxPushCurrent(context));
    ok(cuModuleLoadData(&module, nullptr));
    ok(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    ok(cuStreamCreate(&other_stream, CU_STREAM_NON_BLOCKING));
  }

  static CUdeviceptr allocate(size_t bytes) {
    CUdeviceptr address;
    ok(cuMemAlloc(&address, bytes));
    return address;
  }

  static uint8_t* pinned(size_t bytes) {
    void* address;
    ok(cuMemHostAlloc(&address, bytes, 0));
    return static_cast<uint8_t*>(address);
  }

  void launch(const char* name, unsigned blocks, unsigned threads, CUdeviceptr data, int64_t n = 0) const {
    CUfunction function;
    Args args{reinterpret_cast<uint8_t*>(data), n};
    void* parameters[] = {&args};
    ok(cuModuleGetFunction(&function, module, name));
    ok(cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, parameters, nullptr));
  }

  static std::span<uint8_t> download(CUdeviceptr from, size_t bytes, CUstream on) {
    uint8_t* to = pinned(bytes);
    ok(cuMemcpyDtoHAsync(to, from, bytes, on));
    ok(cuStreamSynchronize(on));
    return {to, bytes};
  }

  // Launches a kernel on a fresh allocation, and returns what it left there.
  std::span<uint8_t> run(const char* name, unsigned blocks, unsigned threads, size_t bytes, int64_t n = 0) const {
    const CUdeviceptr data = allocate(bytes);
    launch(name, blocks, threads, data, n);
    return download(data, bytes, stream);
  }

  static void wait(CUstream waiting, CUstream awaited) {
    CUevent event;
    ok(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    ok(cuEventRecord(event, awaited));
    ok(cuStreamWaitEvent(waiting, event, 0));
    ok(cuEventDestroy(event));
  }
};
