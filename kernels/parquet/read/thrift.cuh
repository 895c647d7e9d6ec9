// Thrift's compact protocol, as far as page headers need it.
//
//   struct := field* 0x00
//   field  := 0b ddddtttt value      its id is d more than the last one's; if d is 0, a zigzag id comes first
#pragma once

#include "common/cursor.cuh"

namespace plinth {

// Reads for one thread. After any error it is unsound, and every loop over it ends.
class ThriftReader {
 public:
  enum Type : u32 { STOP, TRUE, FALSE, I8, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID };

  PLINTH_DEVICE explicit ThriftReader(Bytes bytes) : input_(bytes.slice(0, lesser<u64>(bytes.size, INT32_MAX))) {}

  PLINTH_DEVICE u32 position() const { return position_; }
  PLINTH_DEVICE bool is_sound() const { return position_ <= input_.size(); }

  // Calls `read(id, type)` for each field of a struct. It must read the value and give true, or give false to skip it.
  template <u32 DEPTH = 0, class Read>
  PLINTH_DEVICE void fields(Read read) {
    for (u32 id = 0; is_sound();) {
      const u32 header = input_.byte(position_++), type = header % 16;
      if (type == STOP) return;
      id = header >= 16 ? id + header / 16 : input_.varint(position_) / 2;
      if (!read(id, type) && type != TRUE && type != FALSE) skip<DEPTH>(type);
    }
  }

  // Reads a size, a count or an enum, which may not be negative. Gives false for a field that is not an integer.
  PLINTH_DEVICE bool natural(u32 type, u32& value) {
    if (type < I16 || type > I64) return false;
    const u64 zigzag = input_.varint(position_);
    if (zigzag % 2 != 0 || zigzag > UINT32_MAX) fail();
    value = zigzag / 2;
    return true;
  }

  // The same for the bits of any 32-bit integer.
  PLINTH_DEVICE bool bits32(u32 type, u32& value) {
    if (type < I16 || type > I64) return false;
    value = from_zigzag(input_.varint(position_));
    return true;
  }

 private:
  // Statistics nest one deep. This leaves room for what later versions of the format may add.
  static constexpr u32 DEEPEST = 4;

  PLINTH_DEVICE void fail() { position_ = input_.size() + 1; }

  PLINTH_DEVICE void step(u64 bytes) {
    position_ = input_.holds(position_, bytes) ? position_ + bytes : input_.size() + 1;
  }

  template <u32 DEPTH>
  __device__ __noinline__ void skip(u32 type) {
    if (type >= TRUE && type <= I8) {
      step(1);
    } else if (type >= I16 && type <= I64) {
      input_.varint(position_);
    } else if (type == DOUBLE || type == UUID) {
      step(type == DOUBLE ? 8 : 16);
    } else if (type == BINARY) {
      step(input_.varint(position_));
    } else if constexpr (DEPTH < DEEPEST) {
      skip_container<DEPTH + 1>(type);
    } else {
      fail();
    }
  }

  // Every value takes at least a byte, so a false count runs into the input's end.
  template <u32 DEPTH>
  PLINTH_DEVICE void skip_container(u32 type) {
    if (type == STRUCT) {
      fields<DEPTH>([](u32, u32) { return false; });
    } else if (type == LIST || type == SET) {
      const u32 header = input_.byte(position_++);
      u64 count = header / 16 < 15 ? header / 16 : input_.varint(position_);
      for (; count > 0 && is_sound(); --count) skip<DEPTH>(header % 16);
    } else if (type == MAP) {
      u64 count = input_.varint(position_);
      for (const u32 types = count > 0 ? input_.byte(position_++) : 0; count > 0 && is_sound(); --count) {
        skip<DEPTH>(types / 16);
        skip<DEPTH>(types % 16);
      }
    } else {
      fail();
    }
  }

  const Cursor input_;
  u32 position_ = 0;
};

}  // namespace plinth
