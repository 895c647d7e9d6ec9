// Reading a number that other threads may be changing with atomics.
#pragma once

#include "common/kernel.cuh"

namespace plinth {

// A relaxed atomic load, which is what a volatile one is in PTX. Unlike an atomic update, many can be served at once.
template <class T>
PLINTH_DEVICE T atomic_load(const T& place) {
  return *static_cast<const volatile T*>(&place);
}

}  // namespace plinth
