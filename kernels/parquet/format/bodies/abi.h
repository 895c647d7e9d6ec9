// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

constexpr static const uint32_t BODY_THREADS = 64;

// A page that is being written.
struct CrcStamp {
  Bytes body;
  // The five bytes of its header that hold the CRC, as a zigzag varint.
  Output<uint8_t> crc;
};

struct StampArgs {
  Input<CrcStamp> stamps;
};

}  // namespace plinth
