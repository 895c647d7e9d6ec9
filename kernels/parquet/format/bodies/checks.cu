// Checksums and checks of pages' bodies as they are stored.
#include "codec/abi.h"
#include "codec/cascaded/abi.h"
#include "codec/crc32.cuh"
#include "parquet/format/bodies/abi.h"

namespace plinth {

// Work:    one block a page.
// Reads:   stamps[i].body, through a bounded cursor.
// Writes:  stamps[i].crc.
// Failure: none.
PLINTH_KERNEL(stamp_crcs, StampArgs, BODY_THREADS) {
  __shared__ BlockCrc32<BODY_THREADS> storage;
  const CrcStamp stamp = args.stamps[blockIdx.x];
  const u32 crc = storage.of(stamp.body), zigzag = crc << 1 ^ (0 - (crc >> 31));
  if (threadIdx.x < stamp.crc.size) {
    const bool is_last = threadIdx.x + 1 == stamp.crc.size;
    stamp.crc[threadIdx.x] = (zigzag >> 7 * threadIdx.x & 0x7f) | (is_last ? 0 : 0x80);
  }
}

// Cascaded pages bear the codec id of LZO. Those without the magic are real LZO, which is no damage.
//
// Work:    one thread a page, after Cascaded's decoder.
// Reads:   inputs[i], through a bounded cursor.
// Writes:  nothing but failures.
// Failure: sets results[i].status.
PLINTH_KERNEL(refuse_lzo, CodecArgs, BODY_THREADS) {
  const u64 page = thread_in_grid();
  if (page < args.inputs.size && Cursor(args.inputs[page]).load32(0) != CASCADED_MAGIC) {
    args.results[page].status = ChunkStatus::Unsupported;
  }
}

}  // namespace plinth
