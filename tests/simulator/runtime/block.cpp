// A thread runs until it must wait, and a warp until none of its lanes can run. Threads therefore drift as far apart
// as the kernel's own synchronisation allows, which is what exposes a missing barrier.
#include "runtime/block.h"

#include <bit>

#include "runtime/fault.h"
#include "runtime/fiber.h"
#include "runtime/races.h"
#include "runtime/settings.h"
#include "runtime/warp.h"

namespace plinth::sim {
namespace {

struct Barrier {
  unsigned arrived, votes;
  std::source_location site;
};

struct {
  void (*body)();
  Fiber host;
  Fiber fibers[kMaxBlockThreads];
  Warp warps[kMaxBlockThreads / kWarpLanes];
  unsigned warp_count;
  unsigned thread;  // the one that is running
  Barrier barrier;
  unsigned barrier_threads;  // those of the warps that have not finished
  unsigned barrier_votes;    // at the barrier that opened last
  bool deadlocked;
} block;

Warp& own_warp() { return block.warps[block.thread / kWarpLanes]; }
unsigned own_lane() { return block.thread % kWarpLanes; }

unsigned pick_bit(uint32_t bits) {
  const unsigned start = random_below(32);
  return (start + std::countr_zero(std::rotr(bits, start))) % 32;
}

uint32_t warps_with(uint32_t Warp::* lanes) {
  uint32_t found = 0;
  for (unsigned i = 0; i < block.warp_count; ++i) found |= uint32_t{block.warps[i].*lanes != 0} << i;
  return found;
}

[[gnu::noinline]] unsigned pick_thread(uint32_t Warp::* lanes) {
  const unsigned warp = pick_bit(warps_with(lanes));
  return warp * kWarpLanes + pick_bit(block.warps[warp].*lanes);
}

unsigned pick_next_thread() {
  if (own_warp().runnable) return block.thread - own_lane() + pick_bit(own_warp().runnable);
  if (warps_with(&Warp::runnable)) return pick_thread(&Warp::runnable);
  // A stuck thread is woken to report it, so that the report shows where that thread waits.
  block.deadlocked = true;
  return pick_thread(&Warp::live);
}

[[noreturn]] void report_deadlock() {
  const Warp& warp = own_warp();
  fault(
      "deadlock: %u of %u threads are at a barrier; in this warp, lanes %08x are in a collective and %08x have exited",
      block.barrier.arrived, block.barrier_threads, warp.lanes_in_collectives(), warp.present & ~warp.live);
}

void switch_to(unsigned thread) {
  const unsigned from = block.thread;
  block.thread = thread;
  if (thread != from) switch_fiber(&block.fibers[from], block.fibers[thread]);
}

void wait_until_woken() {
  own_warp().runnable &= ~(1u << own_lane());
  switch_to(pick_next_thread());
  if (block.deadlocked) report_deadlock();
}

bool open_barrier_if_full() {
  if (block.barrier.arrived < block.barrier_threads) return false;
  block.barrier_votes = block.barrier.votes;
  block.barrier = {};
  order_block();
  for (unsigned i = 0; i < block.warp_count; ++i) block.warps[i].runnable = block.warps[i].live;
  return true;
}

void run_thread() {
  block.body();
  Warp& warp = own_warp();
  warp.live &= ~(1u << own_lane());
  if (!warp.live) {
    block.barrier_threads -= std::popcount(warp.present);
    if (block.barrier_threads == 0) switch_fiber(&block.fibers[block.thread], block.host);
    open_barrier_if_full();
  }
  wait_until_woken();  // nothing wakes a lane that is not live
}

}  // namespace

void run_block(unsigned threads, void (*body)()) {
  block.body = body;
  block.warp_count = (threads + kWarpLanes - 1) / kWarpLanes;
  block.barrier_threads = threads;
  order_block();
  for (unsigned i = 0; i < block.warp_count; ++i) block.warps[i].start(threads - i * kWarpLanes);
  for (unsigned i = 0; i < threads; ++i) block.fibers[i] = start_fiber(i, run_thread);
  block.thread = pick_thread(&Warp::runnable);
  switch_fiber(&block.host, block.fibers[block.thread]);
}

unsigned thread_index() { return block.thread; }

[[gnu::flatten]] uint64_t warp_collective(Collective kind, unsigned mask, uint64_t value, unsigned source) {
  Warp& warp = own_warp();
  const unsigned lane = own_lane();
  if (!warp.arrive(lane, kind, mask, value, source)) {
    wait_until_woken();
  } else if (kind == Collective::kSync && (mask & warp.present) == warp.present) {
    order_warp();
  }
  return warp.result(lane);
}

unsigned block_barrier(bool vote, std::source_location site) {
  Barrier& barrier = block.barrier;
  if (barrier.arrived++ == 0) barrier.site = site;
  if (site.line() != barrier.site.line()) {
    fault("threads wait at different barriers: %s:%u and %s:%u", barrier.site.file_name(), barrier.site.line(),
          site.file_name(), site.line());
  }
  barrier.votes += vote;
  if (!open_barrier_if_full()) wait_until_woken();
  return block.barrier_votes;
}

}  // namespace plinth::sim
