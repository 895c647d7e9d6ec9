// Lays the encoded segments of each chunk end to end in its output.
#include "codec/matches/segment.cuh"
#include "common/copy.cuh"
#include "common/warp.cuh"

namespace plinth {

// Work:    one warp a segment. That of a chunk's first segment does the whole chunk.
// Reads:   sizes, whose sum over a chunk is below 2^32.
// Writes:  offsets, and each chunk's result.
// Failure: a chunk whose output is too small gets that status.
PLINTH_KERNEL(lz_place, SegmentArgs, SEGMENT_THREADS) {
  if (warp_in_grid() >= args.segments.size) return;
  const SegmentView first(args, warp_in_grid());
  if (!first.is_first()) return;

  const u32 count = greater(1u, ceil_div<u32>(first.chunk_bytes().size, SEGMENT_BYTES));
  u32 total = 0;
  for (u32 done = 0; done < count; done += WARP_SIZE) {
    const bool is_segment = done + lane_id() < count;
    const u32 index = first.index + done + lane_id();
    const u32 size = is_segment ? args.sizes[index] : 0;
    const u32 end = total + inclusive_sum(size);
    if (is_segment) args.offsets[index] = end - size;
    total = from_lane(end, WARP_SIZE - 1);
  }
  if (lane_id() != 0) return;
  const bool fits = total <= args.chunks.outputs[first.chunk].size;
  args.chunks.results[first.chunk] = {fits ? ChunkStatus::Ok : ChunkStatus::OutputTooSmall, fits ? total : 0};
}

// Work:    one block a segment.
// Reads:   the start of the segment's slot.
// Writes:  its place in the chunk's output.
// Failure: a chunk that does not fit is left unwritten.
PLINTH_KERNEL(lz_gather, SlotArgs, SEGMENT_THREADS) {
  const SegmentView segment(args.round, blockIdx.x);
  if (!segment.fits()) return;
  const Output<u8> output = segment.output();
  const Cursor encoded(segment.slot(args.slots).slice(0, output.size).read_only());
  copy_bytes<SEGMENT_THREADS>(encoded, 0, output, threadIdx.x);
}

}  // namespace plinth
