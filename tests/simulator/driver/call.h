// What the driver's entry points share: one lock, errors, contexts and handles.
//
// What CUDA defines as an error is returned as one. What it leaves undefined, or Plinth must never do, is a fault.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "driver/api.h"
#include "runtime/fault.h"
#include "runtime/settings.h"
#include "runtime/streams.h"

namespace plinth::sim {

constexpr int kDeviceCount = 2;
constexpr size_t kDeviceMemoryBytes = size_t{8} << 30;

// Held for the whole of every call, and so while stream work runs.
inline std::mutex driver_lock;
inline bool is_initialised;
inline bool is_device_lost;

// Ends the enclosing `call` with `error`, unless the condition holds.
inline void require(bool condition, CUresult error) {
  if (!condition) throw error;
}

// A call that goes on working after a fault, as those that only describe a card or pick a context do.
CUresult call_on_host(auto body) {
  const std::lock_guard lock(driver_lock);
  if (!is_initialised) return CUDA_ERROR_NOT_INITIALIZED;
  try {
    body();
    return CUDA_SUCCESS;
  } catch (CUresult error) {
    return error;
  }
}

// Until the result is dropped. The yield lets another thread that is about to call get here.
inline std::unique_lock<std::mutex> expect_no_other_call() {
  static std::mutex calling;
  std::unique_lock turn(calling, std::try_to_lock);
  if (!turn) fault("two threads call the driver at once, which racecheck may not follow");
  std::this_thread::yield();
  return turn;
}

CUresult call(auto body) {
  const auto turn = is_strict ? expect_no_other_call() : std::unique_lock<std::mutex>();
  return call_on_host([&] {
    require(!is_device_lost, CUDA_ERROR_ILLEGAL_ADDRESS);
    body();
  });
}

inline void require_device(int device) { require(device >= 0 && device < kDeviceCount, CUDA_ERROR_INVALID_DEVICE); }

// The device of the calling thread's context, which it requires.
int current_device();

inline void require_context_of(int device) { require(current_device() == device, CUDA_ERROR_INVALID_CONTEXT); }

// A stream of the current context.
Stream& own_stream(CUstream handle);

// The first handle, clear of those that CUDA gives its default streams.
inline uintptr_t next_handle = 0x1000;

// The objects behind one type of handle. No handle is issued twice, so a stale one is noticed.
template <typename Handle, typename Object>
class Handles {
 public:
  explicit Handles(const char* kind) : kind_(kind) {}

  Handle add(Object object) {
    const auto handle = reinterpret_cast<Handle>(next_handle++);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  // An object of any context.
  Object& find(Handle handle) {
    const auto found = objects_.find(handle);
    if (found == objects_.end()) fault("%p is not a live %s", static_cast<void*>(handle), kind_);
    return found->second;
  }

  // An object of the current context.
  Object& own(Handle handle) {
    Object& object = find(handle);
    require_context_of(object.device);
    return object;
  }

  void remove(Handle handle) {
    find(handle);
    objects_.erase(handle);
  }

 private:
  const char* kind_;
  // Never destroyed, since other threads may call the driver while the process exits.
  std::map<Handle, Object>& objects_ = *new std::map<Handle, Object>;
};

}  // namespace plinth::sim
