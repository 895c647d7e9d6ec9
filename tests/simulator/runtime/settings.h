// The simulator's environment variables, and the seeded randomness behind every order that it picks.
#pragma once

#include <cstdint>
#include <cstdlib>

namespace plinth::sim {

// A numeric environment variable, or `otherwise` if it is not set.
inline uint64_t setting(const char* name, uint64_t otherwise = 0) {
  const char* text = std::getenv(name);
  return text ? std::strtoull(text, nullptr, 0) : otherwise;
}

// Whether races in shared memory, reads of unwritten device memory and overlapping calls are faults.
inline const bool is_strict = setting("PLINTH_SIM_STRICT") != 0;

inline const uint64_t seed = setting("PLINTH_SIM_SEED");
inline uint64_t random_state = seed;

// A linear congruential generator, since one number is drawn at every switch between threads.
inline uint32_t random_below(uint32_t limit) {
  random_state = random_state * 6364136223846793005 + 1442695040888963407;
  return (random_state >> 32) * limit >> 32;
}

}  // namespace plinth::sim
