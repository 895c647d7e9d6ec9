// Brings a table from pinned memory to the device. A copy engine would do it only once it had run out of other streams'
// copies, which during a file's upload is at the very end.
//
// Work:    one block for every TABLE_BLOCK_BYTES.
// Reads:   from, which is pinned host memory.
// Writes:  to, which has the same size.
// Failure: none.
#include "common/copy.cuh"
#include "device/abi.h"

namespace plinth {

PLINTH_KERNEL(copy_table, CopyTableArgs, TABLE_THREADS) {
  const u64 first = blockIdx.x * TABLE_BLOCK_BYTES, size = lesser(TABLE_BLOCK_BYTES, args.to.size - first);
  copy_bytes<TABLE_THREADS>(Cursor(args.from.slice(first, size)), 0, args.to.slice(first, size), threadIdx.x);
}

}  // namespace plinth
