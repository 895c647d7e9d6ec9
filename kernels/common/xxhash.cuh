// XXH64 and XXH32. The input of each is stripes, which feed four chains, and then a tail.
#pragma once

#include "common/cursor.cuh"

namespace plinth::xxhash {

constexpr u32 CHAINS = 4, STRIPE = 8 * CHAINS;
constexpr u64 PRIME_1 = 0x9e3779b185ebca87, PRIME_2 = 0xc2b2ae3d27d4eb4f, PRIME_3 = 0x165667b19e3779f9,
              PRIME_4 = 0x85ebca77c2b2ae63, PRIME_5 = 0x27d4eb2f165667c5;

// A chain's state before any input, with a seed of 0.
PLINTH_DEVICE u64 start_of(u32 chain) {
  return chain == 0 ? PRIME_1 + PRIME_2 : chain == 1 ? PRIME_2 : chain == 2 ? 0 : 0 - PRIME_1;
}

// A chain's next state, given a word of input that has been multiplied by PRIME_2.
PLINTH_DEVICE u64 advance(u64 state, u64 product) { return rotate_left(state + product, 31) * PRIME_1; }

// The hash of `bytes`, given the chains' states after all its whole stripes. They may be anything that reads as a
// Cursor does.
template <class Source>
PLINTH_DEVICE u64 finish(const u64 (&states)[CHAINS], const Source& bytes, u64 seed = 0) {
  u32 position = bytes.size() / STRIPE * STRIPE;
  u64 hash = seed + PRIME_5;
  if (position > 0) {
    hash =
        rotate_left(states[0], 1) + rotate_left(states[1], 7) + rotate_left(states[2], 12) + rotate_left(states[3], 18);
#pragma unroll
    for (const u64 state : states) hash = (hash ^ advance(0, state * PRIME_2)) * PRIME_1 + PRIME_4;
  }
  hash += bytes.size();
  for (; bytes.holds(position, 8); position += 8) {
    hash = rotate_left(hash ^ advance(0, bytes.load64(position) * PRIME_2), 27) * PRIME_1 + PRIME_4;
  }
  if (bytes.holds(position, 4)) {
    hash = rotate_left(hash ^ bytes.load32(position) * PRIME_1, 23) * PRIME_2 + PRIME_3;
    position += 4;
  }
  for (; position < bytes.size(); ++position) hash = rotate_left(hash ^ bytes.byte(position) * PRIME_5, 11) * PRIME_1;
  hash = (hash ^ hash >> 33) * PRIME_2;
  hash = (hash ^ hash >> 29) * PRIME_3;
  return hash ^ hash >> 32;
}

// XXH64 of `bytes`, by one thread.
template <class Source>
PLINTH_DEVICE u64 of(const Source& bytes, u64 seed = 0) {
  u64 states[CHAINS] = {seed + start_of(0), seed + start_of(1), seed + start_of(2), seed + start_of(3)};
  for (u32 stripe = 0; bytes.holds(stripe, STRIPE); stripe += STRIPE) {
#pragma unroll
    for (u32 chain = 0; chain < CHAINS; ++chain) {
      states[chain] = advance(states[chain], bytes.load64(stripe + 8 * chain) * PRIME_2);
    }
  }
  return finish(states, bytes, seed);
}

// XXH32 of `input` with a seed of 0, by one thread.
PLINTH_DEVICE u32 xxh32(Bytes input) {
  constexpr u32 P1 = 0x9e3779b1, P2 = 0x85ebca77, P3 = 0xc2b2ae3d, P4 = 0x27d4eb2f, P5 = 0x165667b1;
  const auto step = [&](u32 state, u32 word) { return rotate_left(state + word * P2, 13) * P1; };
  const Cursor bytes(input);
  u32 a = P1 + P2, b = P2, c = 0, d = 0 - P1, position = 0;
  for (; bytes.holds(position, 16); position += 16) {
    const uint4 stripe = bytes.load128(position);
    a = step(a, stripe.x), b = step(b, stripe.y), c = step(c, stripe.z), d = step(d, stripe.w);
  }
  u32 hash = (position > 0 ? rotate_left(a, 1) + rotate_left(b, 7) + rotate_left(c, 12) + rotate_left(d, 18) : P5) +
             bytes.size();
  for (; bytes.holds(position, 4); position += 4) hash = rotate_left(hash + bytes.load32(position) * P3, 17) * P4;
  for (; position < bytes.size(); ++position) hash = rotate_left(hash + bytes.byte(position) * P5, 11) * P1;
  hash = (hash ^ hash >> 15) * P2;
  hash = (hash ^ hash >> 13) * P3;
  return hash ^ hash >> 16;
}

}  // namespace plinth::xxhash
