// The serial part of decompressing Zstandard, done ahead for all blocks of all chunks at once.
//
// Where a sequence's bits are, and what they mean, depends on the sequence before. These kernels follow that chain and
// compute nothing else. They leave a checkpoint every few sequences, from which `decompress.cu` decodes with all
// its threads. A chain needs nothing from the blocks before it but a table's description, so a long chunk has many at
// once.
//
// Neither kernel reports a fault. The decoder reads the same headers and tables, and stops at the same fault before it
// would use a checkpoint that was not written.
#include "codec/zstd/decode/sequences.cuh"
#include "common/atomic.cuh"

namespace plinth {
namespace {

using namespace zstd;

// The lanes that follow one chain. They all take every step, and share the rest of the work.
constexpr u32 TEAM = WARP_SIZE / ZSTD_CHAINS_PER_WARP;
static_assert(TEAM == FIELDS + 1, "a lane for each table, and one to find the stream");

// The sequences that a team steps over at a time.
constexpr u32 LEAP = TEAM * STRIDE;

using Window = BitWindow<512>;
static_assert((LEAP + 1) * MOST_SEQUENCE_BITS <= Window::DEPTH);

// The tables decide how many chains a multiprocessor holds: five blocks of this fit in 228 KB.
struct Storage {
  SequenceTables tables[ZSTD_CHAINS_PER_WARP];
  union {
    Distribution distributions[WARP_SIZE];
    Window windows[ZSTD_CHAINS_PER_WARP];
  };
};

PLINTH_DEVICE u32 team() { return lane_id() / TEAM; }
PLINTH_DEVICE u32 rank() { return lane_id() % TEAM; }

// Builds every team's tables, and gives the caller's stream. Its top is negative if anything is wrong.
PLINTH_DEVICE BitStream build_tables(Storage& storage, const Cursor& input, const ZstdChain& chain) {
  const u32 end = read_distributions(input, rank() < FIELDS ? chain.table_sources[rank()] : chain.modes,
                                     lesser(rank(), FIELDS - 1), storage.distributions[lane_id()]);
  const u32 faults = ballot(end == NOWHERE);
  __syncwarp();
  for (u32 lane = 0; lane < WARP_SIZE; ++lane) {
    if (lane % TEAM == FIELDS || (faults >> lane & 1)) continue;
    storage.tables[lane / TEAM].build(lane % TEAM, storage.distributions[lane]);
  }
  const u32 start = from_lane(end, team() * TEAM + FIELDS);
  const bool has_fault = faults >> (team() * TEAM) & low_bits(TEAM);
  return BitStream::between(input, start, has_fault ? start : chain.end);
}

// Steps over one stride for each lane of the team, and gives the reader as it was before the caller's. With one warp to
// a scheduler nothing hides a branch, so there is only one in all these steps.
PLINTH_DEVICE SequenceReader leap(SequenceReader& reader, const SequenceTables& tables, const Window& window) {
  const SequenceReader start = reader;
  SequenceReader own = reader;
  FseEntry seen = {0};
#pragma unroll
  for (u32 step = 0; step < LEAP; ++step) {
    if (step % STRIDE == 0 && step / STRIDE == rank()) own = reader;
    seen.word |= reader.skip_narrow(tables, window).word;
  }
  if (seen.value_bits() < 32) return own;

  reader = start;
#pragma unroll 1
  for (u32 step = 0; step < LEAP; ++step) {
    if (step == STRIDE * rank()) own = reader;
    reader.read(tables, window, false);
  }
  return own;
}

// A whole warp must call this. A team with no checkpoints to write only keeps the others company.
PLINTH_DEVICE void follow_chain(const SequenceTables& tables, Window& window, const Cursor& input, BitStream stream,
                                Output<ZstdCheckpoint> checkpoints) {
  const u32 count = checkpoints.size;
  i32 bottom = window.fill<TEAM>(input, stream.start, stream.top, rank());
  __syncwarp();
  SequenceReader reader = {};
  if (count > 0) reader = SequenceReader::open(tables, window, stream.top - bottom);

  for (u32 done = 0; any_lane(done < count);) {
    // All teams stop when one is low, since refilling one window takes as long as refilling all.
    for (bool goes_on = true; goes_on; done += TEAM) {
      bool must_stop = false;
      if (done < count) {
        const ZstdCheckpoint checkpoint = leap(reader, tables, window).checkpoint(bottom);
        if (done + rank() < count) checkpoints[done + rank()] = checkpoint;
        must_stop = reader.height < Window::FLOOR + LEAP * MOST_SEQUENCE_BITS || done + TEAM >= count;
      }
      goes_on = !any_lane(must_stop);
    }
    const i32 place = bottom + static_cast<i32>(reader.height);
    __syncwarp();
    if (done < count) {
      bottom = window.fill<TEAM>(input, stream.start, place, rank());
      reader.height = place - bottom;
      input.prefetch(stream.start + bottom / 8 - CACHE_LINE * (rank() + 1));
    }
    __syncwarp();
  }
}

}  // namespace

// Lists the blocks that have long chains.
//
// Work:    one thread a chunk.
// Reads:   inputs[i], untrusted, through a bounded cursor.
// Writes:  first_checkpoints[i], and at most one chain for each ZSTD_BYTES_PER_CHAIN of outputs[i].
// Failure: lists the blocks before the fault.
PLINTH_KERNEL(zstd_list_chains, ZstdDecodeArgs, ZSTD_AHEAD_THREADS) {
  const u64 chunk = thread_in_grid();
  if (chunk >= args.chunks.inputs.size) return;
  const Cursor input(args.chunks.inputs[chunk]);
  const u32 capacity = args.chunks.outputs[chunk].size;
  const u64 first_checkpoint = atomic_add(args.counters[0].checkpoints, capacity / ZSTD_BYTES_PER_CHECKPOINT);
  args.first_checkpoints[chunk] = first_checkpoint;

  BlockWalker walker;
  walker.start();
  const Block& block = walker.block;
  for (u32 least_written = 0; walker.next(input, least_written, capacity); least_written += block.least_bytes) {
    if (block.checkpoints() == 0) continue;
    const u32(&sources)[FIELDS] = walker.frame.table_sources;
    args.chains[atomic_add(args.counters[0].chains, 1)] = {
        chunk,     first_checkpoint + block.first_checkpoint, block.checkpoints(), block.modes,
        block.end, {sources[0], sources[1], sources[2]}};
  }
}

// Writes the checkpoints of the listed chains.
//
// Work:    one warp for ZSTD_CHAINS_PER_WARP chains at a time.
// Reads:   chains, and their inputs through a bounded cursor.
// Writes:  each chain's checkpoints.
// Failure: writes none for a chain with a wrong table. Past the start of a stream, places are negative.
PLINTH_KERNEL(zstd_follow_chains, ZstdDecodeArgs, ZSTD_AHEAD_THREADS) {
  __shared__ Storage storage;
  const u64 count = args.counters[0].chains;
  for (u64 first = u64{blockIdx.x} * ZSTD_CHAINS_PER_WARP; first < count; first += gridDim.x * ZSTD_CHAINS_PER_WARP) {
    const ZstdChain& chain = args.chains[lesser(first + team(), count - 1)];
    const Cursor input(args.chunks.inputs[chain.chunk]);
    const BitStream stream = build_tables(storage, input, chain);
    const bool is_wanted = first + team() < count && stream.top >= 0;
    follow_chain(storage.tables[team()], storage.windows[team()], input, stream,
                 args.checkpoints.slice(chain.first_checkpoint, is_wanted ? chain.checkpoints : 0));
    __syncwarp();
  }
}

}  // namespace plinth
