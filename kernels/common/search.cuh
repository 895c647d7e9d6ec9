// Binary search.
#pragma once

#include "common/kernel.cuh"

namespace plinth {

// The last of `count` places whose `key(place)` is at most `wanted`. Keys may not fall, and the first is at most it.
template <class Place, class Value, class Key>
PLINTH_DEVICE Place last_at_most(Place count, Value wanted, Key key) {
  Place low = 0;
  for (; count > 1; count -= count / 2) {
    if (key(low + count / 2) <= wanted) low += count / 2;
  }
  return low;
}

}  // namespace plinth
