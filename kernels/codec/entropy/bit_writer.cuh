// A stream of bits that a warp writes together, lower lanes first. Bits fill each byte from its lowest.
//
// An encoder finds that a form is too large by writing it, so whatever lies past the end of the output is counted and
// dropped.
#pragma once

#include "common/span.cuh"
#include "common/warp.cuh"

namespace plinth {

// Up to 64 bits, of which the lowest comes first.
struct Bits {
  u64 value = 0;
  u32 count = 0;

  PLINTH_DEVICE Bits then(Bits next) const { return {value | next.value << count, count + next.count}; }
  PLINTH_DEVICE Bits only_if(bool is_wanted) const { return is_wanted ? *this : Bits{}; }
};

// Writes a field of whole bytes, which all lanes must agree on, and gives the position after it.
PLINTH_DEVICE u32 write_field(Output<u8> output, u32 position, Bits field) {
  const u32 bytes = field.count / 8, own = position + lane_id();
  if (lane_id() < bytes && own < output.size) output[own] = field.value >> (8 * lane_id());
  __syncwarp();
  return position + bytes;
}

// Lives in shared memory.
struct BitBuffer {
  static constexpr u32 WORDS = 256;
  // The most that one put may add, over all lanes.
  static constexpr u32 MOST_BITS = 32 * WORDS - 16;

  union {
    u32 words[WORDS];
    u8 bytes[4 * WORDS];
  };
};

// All lanes must call each function together.
class BitWriter {
 public:
  PLINTH_DEVICE BitWriter(BitBuffer& buffer, Output<u8> output, u32 position)
      : buffer_(buffer), output_(output), position_(position) {
    clear(buffer_.words);
  }

  // Appends each lane's bits.
  PLINTH_DEVICE void put(Bits bits) {
    u32 place = claim(bits.count);
    set(place, bits);
  }

  // Appends bits that all lanes agree on, once.
  PLINTH_DEVICE void put_once(Bits bits) { put(bits.only_if(lane_id() == 0)); }

  // Appends several pieces from each lane.
  template <u32 PIECES>
  PLINTH_DEVICE void put(const Bits (&pieces)[PIECES]) {
    u32 count = 0;
#pragma unroll
    for (const Bits& piece : pieces) count += piece.count;
    u32 place = claim(count);
#pragma unroll
    for (const Bits& piece : pieces) set(place, piece);
  }

  PLINTH_DEVICE bool is_at_byte() const { return filled_ % 8 == 0; }

  // Pads with zeros to a whole byte, writes all that is left, and gives the position after it. More bits may follow.
  PLINTH_DEVICE u32 finish() {
    filled_ = ceil_div(filled_, 8u) * 8;
    flush();
    return position_;
  }

 private:
  // Makes room for `count` bits from each lane, and gives each the place at which to set() them.
  PLINTH_DEVICE u32 claim(u32 count) {
    const u32 end = inclusive_sum(count), total = from_lane(end, WARP_SIZE - 1);
    assert(total <= BitBuffer::MOST_BITS);
    if (filled_ + total > BitBuffer::MOST_BITS) flush();
    const u32 place = filled_ + end - count;
    filled_ += total;
    return place;
  }

  PLINTH_DEVICE void set(u32& place, Bits bits) {
    const u32 low = bits.value, high = bits.value >> 32;
    const u32 words[] = {low << (place % 32), __funnelshift_l(low, high, place), __funnelshift_l(high, 0, place)};
#pragma unroll
    for (u32 i = 0; i < 3; ++i) {
      if (words[i] != 0) atomicOr(&buffer_.words[place / 32 + i], words[i]);
    }
    place += bits.count;
  }

  // Writes the whole bytes, and keeps the bits after them.
  PLINTH_DEVICE void flush() {
    __syncwarp();
    const u32 whole = filled_ / 8, rest = buffer_.bytes[whole], room = output_.size;
    const u32 kept = position_ < room ? lesser(whole, room - position_) : 0;
    for (u32 index = lane_id(); index < kept; index += WARP_SIZE) output_[position_ + index] = buffer_.bytes[index];
    __syncwarp();
    for (u32 index = lane_id(); index <= whole / 4; index += WARP_SIZE) buffer_.words[index] = index == 0 ? rest : 0;
    __syncwarp();
    position_ += whole;
    filled_ %= 8;
  }

  BitBuffer& buffer_;
  const Output<u8> output_;
  u32 position_, filled_ = 0;
};

}  // namespace plinth
