// Streams and events. Queued work refers to neither, so both may be destroyed while it is pending.
#include <chrono>
#include <memory>
#include <optional>

#include "driver/call.h"

using namespace plinth::sim;

namespace {

using Time = std::chrono::steady_clock::time_point;

struct Event {
  int device;
  bool is_timed;
  Clock clock{};
  std::shared_ptr<std::optional<Time>> reached{};  // null until it is recorded, and empty until that has run
};

Handles<CUstream, Stream> streams("stream");
Handles<CUevent, Event> events("event");
bool are_queries_stalled;

Time time_of(const Event& event) {
  require(event.is_timed && event.reached, CUDA_ERROR_INVALID_HANDLE);
  require(event.reached->has_value(), CUDA_ERROR_NOT_READY);
  return **event.reached;
}

}  // namespace

Stream& plinth::sim::own_stream(CUstream handle) {
  if (!handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD) fault("a default stream is used");
  return streams.own(handle);
}

void plinth_sim_stall_queries(bool is_on) {
  const std::lock_guard lock(driver_lock);
  are_queries_stalled = is_on;
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return call([&] { *stream = streams.add(new_stream(current_device())); });
}

CUresult cuStreamDestroy(CUstream stream) {
  return call([&] {
    own_stream(stream);
    streams.remove(stream);
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return call([&] { wait_for(own_stream(stream).clock); });
}

// Tests share a process, so if this counted as a wait it would hide the waits that other tests' work lacks.
CUresult cuCtxSynchronize() { return call(run_all_work); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return call([&] { own_stream(stream).clock.join(events.find(event).clock); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return call(
      [&] { *event = events.add({.device = current_device(), .is_timed = !(flags & CU_EVENT_DISABLE_TIMING)}); });
}

CUresult cuEventDestroy(CUevent event) {
  return call([&] {
    events.own(event);
    events.remove(event);
  });
}

CUresult cuEventRecord(CUevent event_handle, CUstream stream_handle) {
  return call([&] {
    Event& event = events.own(event_handle);
    Stream& stream = own_stream(stream_handle);
    event.reached = std::make_shared<std::optional<Time>>();
    enqueue(stream, [reached = event.reached] { *reached = Time::clock::now(); });
    event.clock = stream.clock;
  });
}

CUresult cuEventQuery(CUevent event) {
  return call([&] { require(poll(events.own(event).clock) && !are_queries_stalled, CUDA_ERROR_NOT_READY); });
}

CUresult cuEventSynchronize(CUevent event) {
  return call([&] { wait_for(events.own(event).clock); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return call([&] {
    const auto elapsed = time_of(events.own(end)) - time_of(events.own(start));
    *milliseconds = std::chrono::duration<float, std::milli>(elapsed).count();
  });
}
