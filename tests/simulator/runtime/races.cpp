#include "runtime/races.h"

#include <array>
#include <span>

#include "runtime/fault.h"
#include "runtime/kernel_api.h"
#include "runtime/memory.h"
#include "runtime/shared_memory.h"

namespace plinth::sim {
namespace {

// Time moves on at each barrier.
uint64_t now = 1, block_barrier_time = 1, warp_barrier_time[kMaxBlockThreads / kWarpLanes];

// The threads that last touched a byte in one way, none of them ordered after another.
struct Visitors {
  static constexpr uint8_t kSeveral = 0xff;

  uint64_t time : 48;
  uint8_t warp, lane;

  bool come_before(const Visitors& own) const {
    return time < block_barrier_time || (warp == own.warp && (lane == own.lane || time < warp_barrier_time[warp]));
  }

  void add(const Visitors& own) {
    *this = come_before(own) ? own : Visitors{own.time, warp == own.warp ? warp : kSeveral, kSeveral};
  }
};

constexpr std::array kAccessNames = {"a read", "a write", "an atomic"};

using History = std::array<Visitors, kAccessNames.size()>;

// One for each byte of shared memory.
History* const histories =
    reinterpret_cast<History*>(reserve((shared_memory_end - shared_memory_begin) * sizeof(History)));

}  // namespace

void check_for_race(Access access, uintptr_t address, size_t bytes) {
  const Visitors own = {now, static_cast<uint8_t>(thread_index() / kWarpLanes),
                        static_cast<uint8_t>(thread_index() % kWarpLanes)};
  const size_t kind = static_cast<size_t>(access);
  for (History& history : std::span(histories + (address - reinterpret_cast<uintptr_t>(shared_memory_begin)), bytes)) {
    for (size_t earlier = 0; earlier < history.size(); ++earlier) {
      if ((earlier == kind && access != Access::kWrite) || history[earlier].come_before(own)) continue;
      fault("%s in shared memory races with %s by another %s", kAccessNames[kind], kAccessNames[earlier],
            history[earlier].warp == own.warp ? "lane" : "warp");
    }
    history[kind].add(own);
  }
}

void order_block() { block_barrier_time = ++now; }
void order_warp() { warp_barrier_time[thread_index() / kWarpLanes] = ++now; }

}  // namespace plinth::sim
