// Initialisation, devices and their primary contexts.
#include <cstdio>

#include "driver/call.h"
#include "runtime/settings.h"

using namespace plinth::sim;

struct CUctx_st {
  int device;
};

namespace {

const int architecture = setting("PLINTH_SIM_ARCHITECTURE", 90);
const int driver_version = setting("PLINTH_SIM_DRIVER_VERSION", CUDA_VERSION);

CUctx_st primary_contexts[kDeviceCount];

// A plain array, since destructors of the host's thread-local values may still call the driver.
constexpr unsigned kMaxContextDepth = 64;
thread_local CUcontext context_stack[kMaxContextDepth];
thread_local unsigned context_depth;

int attribute_value(CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return architecture / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return architecture % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return 2;
    default:
      fault("device attribute %d is not simulated", attribute);
  }
}

}  // namespace

int plinth::sim::current_device() {
  require(context_depth > 0, CUDA_ERROR_INVALID_CONTEXT);
  return context_stack[context_depth - 1]->device;
}

void plinth_sim_lose_device() {
  const std::lock_guard lock(driver_lock);
  is_device_lost = true;
}

CUresult cuInit(unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  const std::lock_guard lock(driver_lock);
  is_initialised = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = driver_version;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
#define NAME(code) \
  case code:       \
    *name = #code; \
    return CUDA_SUCCESS

  switch (error) {
    NAME(CUDA_SUCCESS);
    NAME(CUDA_ERROR_ILLEGAL_ADDRESS);
    NAME(CUDA_ERROR_INVALID_CONTEXT);
    NAME(CUDA_ERROR_INVALID_DEVICE);
    NAME(CUDA_ERROR_INVALID_HANDLE);
    NAME(CUDA_ERROR_INVALID_VALUE);
    NAME(CUDA_ERROR_NOT_FOUND);
    NAME(CUDA_ERROR_NOT_INITIALIZED);
    NAME(CUDA_ERROR_NOT_READY);
    NAME(CUDA_ERROR_OUT_OF_MEMORY);
    default:
      *name = nullptr;
      return CUDA_ERROR_INVALID_VALUE;
  }
#undef NAME
}

CUresult cuDeviceGetCount(int* count) {
  return call_on_host([&] { *count = kDeviceCount; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return call_on_host([&] {
    require_device(ordinal);
    *device = ordinal;
  });
}

CUresult cuDeviceGetName(char* name, int capacity, CUdevice device) {
  return call_on_host([&] {
    require_device(device);
    std::snprintf(name, capacity, "Plinth simulator");
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return call_on_host([&] {
    require_device(device);
    for (int at = 0; at < 16; ++at) uuid->bytes[at] = static_cast<char>(16 * (device + 1) + at);
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return call_on_host([&] {
    require_device(device);
    *value = attribute_value(attribute);
  });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return call_on_host([&] {
    require_device(device);
    *bytes = kDeviceMemoryBytes;
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return call_on_host([&] {
    require_device(device);
    primary_contexts[device].device = device;
    *context = &primary_contexts[device];
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return call_on_host([&] {
    require(context != nullptr, CUDA_ERROR_INVALID_VALUE);
    if (context_depth == kMaxContextDepth) fault("contexts are pushed and not popped");
    context_stack[context_depth++] = context;
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return call_on_host([&] {
    require(context_depth > 0, CUDA_ERROR_INVALID_CONTEXT);
    --context_depth;
    if (context) *context = context_stack[context_depth];
  });
}
