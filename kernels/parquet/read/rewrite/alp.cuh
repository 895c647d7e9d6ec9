// ALP, which stores most floats as integers with a decimal scale. Numbers are little-endian, and have these bytes:
//
//   page   := mode (1)  packing (1)  log of a vector's values (1)  values (4)  each vector's offset (4)  vectors
//   vector := exponent (1)  factor (1)  exceptions (2)  base (as a float)  bit width (1)
//             each value less the base, packed  each exception's place (2)  each exception's float
//
// A value is its integer * 10^factor * 10^-exponent, rounded at each step. Offsets count from the first of them.
#pragma once

#include "common/cursor.cuh"
#include "common/warp.cuh"

namespace plinth {

class AlpPage {
 public:
  PLINTH_DEVICE explicit AlpPage(Cursor input) : input_(input), log_(input.byte(2)), values_(input.load32(3)) {}

  // Whether the header is sound, and claims from `least` to `most` values.
  PLINTH_DEVICE bool has(u32 least, u32 most) const {
    const bool is_known = input_.byte(0) == 0 && input_.byte(1) == 0 && log_ >= 3 && log_ <= 15;
    return is_known && values_ >= least && values_ <= most && input_.holds(HEADER_BYTES, u64{4} * vectors()) &&
           start_of(0) == HEADER_BYTES + u64{4} * vectors();
  }

  // Writes the bits of the first `count` floats, which it has, and says whether the caller's vectors were sound. A
  // whole block must call this, and its warps take turns.
  template <class Word>
  PLINTH_DEVICE bool unpack(u32 count, Output<Word> out) const {
    for (u32 vector = warp_in_block(); u64{vector} << log_ < count; vector += blockDim.x / WARP_SIZE) {
      const u32 first = vector << log_;
      if (!unpack_vector(vector, lesser(count - first, 1u << log_), out.from(first))) return false;
    }
    return true;
  }

 private:
  static constexpr u32 HEADER_BYTES = 7;

  PLINTH_DEVICE u32 vectors() const { return ceil_div(u64{values_}, u64{1} << log_); }

  PLINTH_DEVICE u64 start_of(u32 vector) const {
    return vector == vectors() ? input_.size() : u64{HEADER_BYTES} + input_.load32(HEADER_BYTES + 4 * vector);
  }

  template <class Word>
  PLINTH_DEVICE bool unpack_vector(u32 vector, u32 wanted, Output<Word> out) const {
    constexpr u32 WIDTH = sizeof(Word), MOST_EXPONENT = WIDTH == 4 ? 10 : 18;
    const u64 start = start_of(vector), end = start_of(vector + 1);
    if (start > end || end > input_.size()) return false;
    const u32 exponent = input_.byte(start), factor = input_.byte(start + 1),
              exceptions = input_.bits(start + 2, 0, 16);
    const u32 size = lesser(values_ - (vector << log_), 1u << log_), bits = input_.byte(start + 4 + WIDTH);
    const u32 packed = start + 5 + WIDTH, places = packed + ceil_div(size * bits, 8u), floats = places + 2 * exceptions;
    if (exponent > MOST_EXPONENT || factor > exponent || exceptions > size || bits > 8 * WIDTH) return false;
    if (floats + WIDTH * exceptions != end) return false;

    const Word base = input_.load<Word>(start + 4);
    const u64 up = power_of_ten(factor), down = power_of_ten(exponent);
    for (u32 at = lane_id(); at < wanted; at += WARP_SIZE) {
      const u64 high = bits > 32 ? input_.bits(packed, at * bits + 32, bits - 32) : 0;
      const u64 excess = high << 32 | input_.bits(packed, at * bits, lesser(bits, 32u));
      out[at] = scaled(static_cast<Word>(base + excess), up, down);
    }
    __syncwarp();

    const auto place = [&](u32 exception) { return input_.bits(places + 2 * exception, 0, 16); };
    bool is_inside = true, is_ordered = true;
    for (u32 at = lane_id(); at < exceptions; at += WARP_SIZE) {
      is_inside &= place(at) < size;
      is_ordered &= at == 0 || place(at - 1) < place(at);
    }
    // Out of order they may repeat a place, and then the last must win.
    const u32 lanes = __ballot_sync(ALL_LANES, is_ordered) == ALL_LANES ? WARP_SIZE : 1;
    for (u32 at = lane_id(); lane_id() < lanes && at < exceptions; at += lanes) {
      if (place(at) < wanted) out[place(at)] = input_.load<Word>(floats + WIDTH * at);
    }
    return __ballot_sync(ALL_LANES, is_inside) == ALL_LANES;
  }

  static PLINTH_DEVICE u64 power_of_ten(u32 exponent) {
    u64 power = 1;
    for (u32 i = 0; i < exponent; ++i) power *= 10;
    return power;
  }

  // Each of these powers is exact as a float, so its reciprocal is the float that is nearest to the negative power.
  static PLINTH_DEVICE u32 scaled(u32 integer, float up, float down) {
    return __float_as_uint(static_cast<float>(static_cast<i32>(integer)) * up * (1 / down));
  }

  static PLINTH_DEVICE u64 scaled(u64 integer, double up, double down) {
    return __double_as_longlong(static_cast<double>(static_cast<i64>(integer)) * up * (1 / down));
  }

  const Cursor input_;
  const u32 log_, values_;
};

}  // namespace plinth
