// The CRC-32 of each of some pieces of memory.
#include "codec/abi.h"
#include "codec/crc32.cuh"

namespace plinth {

// Work:    one block an input.
// Reads:   inputs[i], through a bounded cursor.
// Writes:  crcs[i].
// Failure: none. The host compares them.
PLINTH_KERNEL(crcs, CrcArgs, CRC_THREADS) {
  __shared__ BlockCrc32<CRC_THREADS> storage;
  const u32 crc = storage.of(args.inputs[blockIdx.x]);
  if (threadIdx.x == 0) args.crcs[blockIdx.x] = crc;
}

}  // namespace plinth
