// Turns a block's sequences into output, with all threads: each decodes a few from its own checkpoint.
#pragma once

#include "codec/lz/execute.cuh"
#include "codec/zstd/decode/recent_offsets.cuh"
#include "common/block.cuh"

namespace plinth::zstd {

// The sequences that are decoded at once.
constexpr u32 BATCH = LZ_THREADS * STRIDE;

using SequenceWindow = BitWindow<1536>;
static_assert((WARP_SIZE * STRIDE + 1) * MOST_SEQUENCE_BITS <= SequenceWindow::DEPTH);
static_assert(ZSTD_LONG_CHAIN <= WARP_SIZE * STRIDE, "one warp's window holds a block that has no checkpoints");

// What lasts from block to block. Lives in shared memory.
struct SequenceContext {
  SequenceTables tables;
  OffsetScan<LZ_THREADS> offsets;
  BitStream stream;
};

// Lives in shared memory.
struct BatchStorage {
  union {
    SequenceWindow windows[LZ_THREADS / WARP_SIZE];
    // Two for a sequence, and one for the literals after the last.
    LzPieces<2 * BATCH + 1> pieces;
  };
  BlockScan<u64, LZ_THREADS> scan;
  LzExecutor<LZ_THREADS> executor;
};

// What some sequences add up to, packed so that one scan sums it all.
struct Totals {
  u64 packed;

  // Sizes that no block can hold are cut to ones that still cannot be.
  static PLINTH_DEVICE Totals of(u32 bytes, u32 literals, u32 pieces) {
    return {u64{lesser(bytes, MOST_BLOCK_BYTES + 1)} << 38 | u64{lesser(literals, MOST_BLOCK_BYTES + 1)} << 12 |
            pieces};
  }

  PLINTH_DEVICE u32 bytes() const { return packed >> 38; }
  PLINTH_DEVICE u32 literals() const { return packed >> 12 & low_bits(26); }
  PLINTH_DEVICE u32 pieces() const { return packed & low_bits(12); }
};

// Where one block's sequences come from and go to.
struct SequenceJob {
  Bytes input, literals;
  Input<ZstdCheckpoint> checkpoints;
  Output<u8> output;
};

class SequenceExecutor {
 public:
  PLINTH_DEVICE SequenceExecutor(SequenceContext& context, BatchStorage& storage, const BlockWalker& walker,
                                 const SequenceJob& job, u32& written)
      : context_(context), storage_(storage), walker_(walker), job_(job), written_(written) {}

  // The whole block must call this, after a barrier. If all is well, it ends with one.
  PLINTH_DEVICE ChunkStatus run() {
    for (u32 first = 0; first < walker_.block.sequences; first += BATCH) {
      const ChunkStatus status = run_batch(first);
      if (status != ChunkStatus::Ok) return status;
    }
    return ChunkStatus::Ok;
  }

 private:
  // One thread's share of a batch. Its distances and offsets are in terms of unknowns.
  struct Run {
    Sequence sequences[STRIDE];
    RecentOffsets offsets;
    Totals totals;
    bool is_sound;
  };

  PLINTH_DEVICE ChunkStatus run_batch(u32 first) {
    const Block& block = walker_.block;
    const Run run = decode(first + STRIDE * threadIdx.x);
    const RecentOffsets in_warp = context_.offsets.begin(run.offsets);
    const Prefix<u64> prefix = storage_.scan.sum(run.totals.packed);
    const RecentOffsets offsets = context_.offsets.finish(in_warp);

    const Totals total = {prefix.total};
    const u32 literals_end = literals_read_ + total.literals(), sequences_end = written_ + total.bytes();
    if (literals_end > block.literals.count) return ChunkStatus::Corrupt;
    const u32 tail = first + BATCH >= block.sequences ? block.literals.count - literals_end : 0;
    if (sequences_end + tail > block.limit) return block.past_limit;

    const bool is_sound = store_pieces(run, offsets, {prefix.before}) && run.is_sound;
    const u32 pieces = total.pieces() + (tail > 0);
    if (threadIdx.x == 0) {
      storage_.pieces.set_literal(total.pieces(), sequences_end, literals_end);
      storage_.pieces.start[pieces] = sequences_end + tail;
    }
    if (!__syncthreads_and(is_sound)) return ChunkStatus::Corrupt;

    if (threadIdx.x == LZ_THREADS - 1) context_.offsets.start_from(offsets.substitute(run.offsets));
    literals_read_ = literals_end;
    written_ = sequences_end + tail;
    storage_.executor.run(storage_.pieces, pieces, job_.literals, job_.output);
    return ChunkStatus::Ok;
  }

  // Decodes the sequences from `first` on. Those past the block's last are left with no literals and no match.
  PLINTH_DEVICE Run decode(u32 first) const {
    const u32 count = walker_.block.sequences;
    Run run = {{}, RecentOffsets::unknown(), {0}, true};
    if (!any_lane(first < count)) return run;
    SequenceWindow& window = storage_.windows[warp_in_block()];
    i32 bottom;
    SequenceReader reader = seek(window, lesser(first, count - 1) / STRIDE, bottom);

    u32 bytes = 0, literals = 0, pieces = 0;
#pragma unroll
    for (u32 i = 0; i < STRIDE; ++i) {
      if (first + i >= count) break;
      Sequence& sequence = run.sequences[i];
      sequence = reader.read(context_.tables, window, first + i == count - 1);
      sequence.offset = run.offsets.use(sequence);
      bytes += sequence.literals + sequence.match;
      literals += sequence.literals;
      pieces += 1 + (sequence.literals > 0);
    }
    run.totals = Totals::of(bytes, literals, pieces);
    const i32 place = bottom + static_cast<i32>(reader.height);
    if (first < count) run.is_sound = first + STRIDE >= count ? place == 0 : place >= 0;
    return run;
  }

  // Fills the warp's window, and finds the start of a run in it. A short chain is followed from its start instead.
  PLINTH_DEVICE SequenceReader seek(SequenceWindow& window, u32 run, i32& bottom) const {
    const BitStream stream = context_.stream;
    const bool has_checkpoints = !job_.checkpoints.empty();
    const ZstdCheckpoint checkpoint = has_checkpoints ? job_.checkpoints[run] : 0;
    const i32 top = has_checkpoints ? from_lane(place_of(checkpoint), 0) : stream.top;
    bottom = window.fill<WARP_SIZE>(Cursor(job_.input), stream.start, top, lane_id());
    prefetch_next_batch(run, stream.start + bottom / 8);
    __syncwarp();
    if (has_checkpoints) return SequenceReader::resume(checkpoint, bottom);
    SequenceReader reader = SequenceReader::open(context_.tables, window, stream.top - bottom);
#pragma unroll 1
    for (u32 before = 0; before < run * STRIDE; ++before) reader.read(context_.tables, window, false);
    return reader;
  }

  // Its bits are somewhere below the window's.
  PLINTH_DEVICE void prefetch_next_batch(u32 run, u32 window_position) const {
    Cursor(job_.checkpoints.as<const u8>()).prefetch((run + LZ_THREADS) * sizeof(ZstdCheckpoint));
    Cursor(job_.input).prefetch(window_position - lane_id() * CACHE_LINE);
  }

  // Says whether all the matches start inside the frame.
  PLINTH_DEVICE bool store_pieces(const Run& run, const RecentOffsets& offsets, Totals before) const {
    u32 piece = before.pieces(), position = written_ + before.bytes(), literal = literals_read_ + before.literals();
    bool is_sound = true;
#pragma unroll
    for (const Sequence& sequence : run.sequences) {
      if (sequence.match == 0) break;
      if (sequence.literals > 0) storage_.pieces.set_literal(piece++, position, literal);
      position += sequence.literals;
      literal += sequence.literals;
      const u32 distance = offsets.substitute(sequence.offset);
      storage_.pieces.set_match(piece++, position, distance);
      is_sound &= distance - 1 < position - walker_.frame.start;
      position += sequence.match;
    }
    return is_sound;
  }

  SequenceContext& context_;
  BatchStorage& storage_;
  const BlockWalker& walker_;
  const SequenceJob& job_;
  u32& written_;
  u32 literals_read_ = 0;
};

}  // namespace plinth::zstd
