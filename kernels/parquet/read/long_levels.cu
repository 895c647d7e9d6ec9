// Undoes the runs of pages that have very many levels, so that no warp has to walk them alone.
//
// Work:    one block a page.
// Reads:   the page's levels, untrusted, through a bounded cursor.
// Writes:  its room, which its `levels` then point to; its `values`, now without levels. A page whose levels are
//          short, or are not in runs, stays as it is.
// Failure: sets faults[page]; other pages still finish.
#include "parquet/read/level_reader.cuh"
#include "parquet/read/run_split.cuh"

namespace plinth {
namespace {

// One warp walks fewer bytes of runs than this in the time that it takes to share them.
constexpr u32 LEAST_BYTES = 4096;

PLINTH_DEVICE Fault unroll(RunSplitter& splitter, Bytes levels, u32 width, u32 entries, Output<u32> to) {
  if (width == 0) return Fault::None;
  const RunShare share = splitter.split(levels, width, entries);
  if (share.begin == share.end) return Fault::None;
  LevelReader reader(levels.from(share.position), Levels::Apart, width, entries);
  reader.copy(share.end - share.begin, to, u64{share.begin} * width);
  return reader.fault();
}

}  // namespace

PLINTH_KERNEL(unroll_levels, LongPageArgs, LONG_PAGE_THREADS) {
  __shared__ RunSplitter splitters[2];
  const LongPage job = args.long_pages[blockIdx.x];
  Page& page = args.pages[job.page];
  PageBody body;
  // A later kernel reports a body that does not open.
  if (body.open(page, args.decompressed) != Fault::None) return;
  if (page.repetition_place == Levels::BitPacked || page.definition_place == Levels::BitPacked) return;
  if (body.repetitions.size + body.definitions.size < LEAST_BYTES) return;

  const u32 words = ceil_div(page.entries, 32u) * page.repetition_width;
  const Fault faults[] = {
      unroll(splitters[0], body.repetitions, page.repetition_width, page.entries, job.room.slice(0, words)),
      unroll(splitters[1], body.definitions, page.definition_width, page.entries, job.room.from(words)),
  };
  __syncthreads();
  if (lane_id() == 0) report(args.faults[job.page], faults[faults[0] == Fault::None]);
  if (threadIdx.x != 0) return;
  page.levels = job.room.as<const u8>();
  page.repetition_bytes = 4 * words;
  page.values = body.values;
  page.job = NONE;
  page.repetition_place = page.definition_place = Levels::Unrolled;
}

}  // namespace plinth
