// CUDA's barriers and warp collectives: the points at which a simulated thread lets others run.
#pragma once

#include <bit>
#include <cstdint>
#include <source_location>
#include <type_traits>

#include "runtime/kernel_api.h"

namespace plinth::sim {

// The types that CUDA's overloads accept. It promotes the narrower ones to `int`.
template <typename T>
concept Word = std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

template <Word T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <Word T>
T shuffle(Collective kind, unsigned mask, T value, unsigned source) {
  const uint64_t bits = warp_collective(kind, mask, std::bit_cast<BitsOf<T>>(value), source);
  return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
}

}  // namespace plinth::sim

inline int __syncthreads_count(int predicate, std::source_location site = std::source_location::current()) {
  return plinth::sim::block_barrier(predicate != 0, site);
}
inline int __syncthreads_or(int predicate, std::source_location site = std::source_location::current()) {
  return __syncthreads_count(predicate, site) != 0;
}
inline int __syncthreads_and(int predicate, std::source_location site = std::source_location::current()) {
  return __syncthreads_count(!predicate, site) == 0;
}
inline void __syncthreads(std::source_location site = std::source_location::current()) { __syncthreads_count(0, site); }

inline void __syncwarp(unsigned mask = ~0u) { plinth::sim::warp_collective(plinth::sim::Collective::kSync, mask); }

inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return plinth::sim::warp_collective(plinth::sim::Collective::kBallot, mask, predicate != 0);
}
inline int __any_sync(unsigned mask, int predicate) {
  return plinth::sim::warp_collective(plinth::sim::Collective::kAny, mask, predicate != 0) != 0;
}
inline unsigned __match_any_sync(unsigned mask, auto value) {
  const auto bits = std::bit_cast<plinth::sim::BitsOf<decltype(+value)>>(+value);
  return plinth::sim::warp_collective(plinth::sim::Collective::kMatch, mask, bits);
}

// Like the hardware, shuffles read only the low five bits of their operand.
inline auto __shfl_sync(unsigned mask, auto value, int source) {
  return plinth::sim::shuffle(plinth::sim::Collective::kShuffle, mask, +value, source & 31);
}

inline auto __shfl_up_sync(unsigned mask, auto value, unsigned delta) {
  const unsigned own = plinth::sim::thread_index() % 32, source = own >= delta % 32 ? own - delta % 32 : own;
  return plinth::sim::shuffle(plinth::sim::Collective::kShuffleUp, mask, +value, source);
}
