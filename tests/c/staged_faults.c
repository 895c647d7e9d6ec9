// Makes the CUDA driver fail, for the tests of every language. Rust's and Java's compile this file when they run.
//
// It declares the few driver calls that it makes, so it needs no CUDA toolkit.

#include "staged_faults.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { ILLEGAL_ADDRESS = 700 };

static const char STORE_TO_NOWHERE[] =
    ".version 7.0\n"
    ".target sm_70\n"
    ".address_size 64\n"
    ".visible .entry store_to_nowhere() {\n"
    "  .reg .b64 %address;\n"
    "  mov.u64 %address, 8;\n"
    "  st.volatile.global.u64 [%address], %address;\n"
    "  ret;\n"
    "}\n";

// A function of the driver, or null.
static void* find(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return driver ? dlsym(driver, name) : NULL;
}

static void expect(int wanted, int status, const char* name) {
  if (status != wanted) {
    fprintf(stderr, "%s gave CUDA status %d, not %d\n", name, status, wanted);
    exit(EXIT_FAILURE);
  }
}

#define CALL(name, parameters, arguments) expect(0, ((int(*) parameters)find(#name))arguments, #name)

static void launch_bad_kernel(void) {
  int device;
  void *context, *module, *kernel;
  CALL(cuDeviceGet, (int*, int), (&device, 0));
  CALL(cuDevicePrimaryCtxRetain, (void**, int), (&context, device));
  CALL(cuCtxPushCurrent_v2, (void*), (context));
  CALL(cuModuleLoadData, (void**, const void*), (&module, STORE_TO_NOWHERE));
  CALL(cuModuleGetFunction, (void**, void*, const char*), (&kernel, module, "store_to_nowhere"));
  CALL(cuLaunchKernel,
       (void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**),
       (kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
  expect(ILLEGAL_ADDRESS, ((int (*)(void))find("cuCtxSynchronize"))(), "cuCtxSynchronize");
  // Whether a lost context can be popped is the driver's affair.
  ((int (*)(void**))find("cuCtxPopCurrent_v2"))(&context);
}

void lose_device(void) {
  void (*simulate)(void) = (void (*)(void))find("plinth_sim_lose_device");
  (simulate ? simulate : launch_bad_kernel)();
}

// The native methods of dev.plinth.StagedFaults.

void Java_dev_plinth_StagedFaults_loseDevice(void* env, void* self) {
  (void)env, (void)self;
  lose_device();
}

int64_t Java_dev_plinth_StagedFaults_failAllocations(void* env, void* self, int64_t first, int64_t count) {
  (void)env, (void)self;
  return ((uint64_t (*)(uint64_t, uint64_t))find("plinth_sim_fail_allocations"))(first, count);
}
