// Modules and launches. A module's image is ignored: its kernels were compiled into the simulator, under their names.
#include <climits>
#include <vector>

#include "driver/call.h"
#include "runtime/grid.h"
#include "runtime/settings.h"

using namespace plinth::sim;

namespace {

// Low, so that a grid sized to fill the device is small and its loops go round.
constexpr int kBlocksPerMultiprocessor = 2;

struct Module {
  int device;
};

struct Function {
  int device;
  const Kernel* kernel;
};

Handles<CUmodule, Module> modules("module");
Handles<CUfunction, Function> functions("function");
uint64_t launches_until_loss = setting("PLINTH_SIM_LOSE_DEVICE");

void check_block_size(const Kernel& kernel, unsigned threads) {
  if (threads != kernel.block_threads) {
    fault("kernel %s is declared with %u threads a block, not %u", kernel.name, kernel.block_threads, threads);
  }
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void*) {
  return call([&] { *module = modules.add({current_device()}); });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return call([&] {
    const Kernel* kernel = find_kernel(name);
    require(kernel != nullptr, CUDA_ERROR_NOT_FOUND);
    *function = functions.add({modules.own(module).device, kernel});
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads, size_t) {
  return call([&] {
    check_block_size(*functions.own(function).kernel, threads);
    *blocks = kBlocksPerMultiprocessor;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned dynamic_shared_bytes, CUstream stream_handle,
                        void** parameters, void**) {
  return call([&] {
    Stream& stream = own_stream(stream_handle);
    const Kernel& kernel = *functions.own(function).kernel;
    require(grid_x > 0 && grid_x <= INT_MAX, CUDA_ERROR_INVALID_VALUE);
    if (grid_y != 1 || grid_z != 1 || block_y != 1 || block_z != 1 || dynamic_shared_bytes != 0) {
      fault("kernel %s is launched in several dimensions, or with dynamic shared memory", kernel.name);
    }
    check_block_size(kernel, block_x);
    const auto* first = static_cast<const std::byte*>(parameters[0]);
    const std::vector args(first, first + kernel.argument_bytes);
    enqueue(stream, [=, &kernel] { run_grid(kernel, grid_x, args); });
    is_device_lost = launches_until_loss > 0 && --launches_until_loss == 0;
  });
}
