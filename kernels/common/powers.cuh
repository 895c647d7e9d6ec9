// Powers of ten.

#pragma once

#include "common/kernel.cuh"

namespace plinth {

template <class T>
PLINTH_DEVICE T power_of_ten(u32 digits) {
  T power = 1;
#pragma unroll 1
  for (u32 i = 0; i < digits; ++i) power *= 10;
  return power;
}

}  // namespace plinth
