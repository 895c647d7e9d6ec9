// Decompresses raw Snappy, whose grammar is in snappy/elements.cuh.
//
// One block decodes a chunk. But where that would leave the card idle, the host cuts the chunk into fragments, in the
// hope that its writer started afresh with each, as the common ones do:
//
//   snappy_guess         each stretch of input guesses where its first element starts, and measures from there
//   snappy_join          follows the true chain over the stretches, and measures again those that guessed wrong
//   snappy_decompress    decodes each fragment from the stretch that it begins in
//   snappy_retry         decodes the chunk whole after all, if it is wrong or a match reaches out of its fragment
//
// Reads:   inputs[i], untrusted, through a bounded cursor.
// Failure: sets results[i].status; other chunks still finish.
#include "codec/snappy/abi.h"
#include "codec/snappy/elements.cuh"
#include "common/atomic.cuh"
#include "common/search.cuh"

namespace plinth {
namespace {

// A chain that starts at a wrong byte has nearly always met the true one within so many.
constexpr u32 RUN_UP = LZ_WINDOW - SNAPPY_STRETCH_BYTES;

struct JoinStorage {
  LzParser parser;
  SnappyStretch guesses[LZ_THREADS];
  LzPlace after;
};

// The last cut whose `field` is at most `value`, or else the first.
PLINTH_DEVICE const SnappyCut& find_cut(const SnappyArgs& args, u64 SnappyCut::* field, u64 value) {
  return args.cuts[last_at_most(args.cuts.size, value, [&](u64 cut) { return args.cuts[cut].*field; })];
}

PLINTH_DEVICE Output<SnappyStretch> stretches_of(const SnappyArgs& args, const SnappyCut& cut) {
  return args.stretches.slice(cut.first_stretch,
                              ceil_div<u64>(args.chunks.inputs[cut.chunk].size, SNAPPY_STRETCH_BYTES));
}

PLINTH_DEVICE u32 end_of_stretch(const Cursor& input, u32 stretch) {
  return lesser((stretch + 1) * SNAPPY_STRETCH_BYTES, input.size());
}

PLINTH_DEVICE void set_beginning(SnappyStretch& stretch, LzPlace place) {
  stretch.input_begin = place.read;
  stretch.output_begin = place.written;
}

// The true place after a stretch, given that before it. The whole block must call this.
PLINTH_DEVICE LzPlace pass_stretch(JoinStorage& storage, const Cursor& input, u32 stretch, LzPlace place) {
  const SnappyStretch guess = storage.guesses[stretch % LZ_THREADS];
  const u32 end = end_of_stretch(input, stretch);
  if (place.read >= end || place.written > MOST_CHUNK_BYTES) return place;
  if (place.read == guess.input_begin) {
    return {guess.input_end, place.written + (guess.output_end - guess.output_begin)};
  }
  const LzElements<Snappy> own(storage.parser, input, place, end - place.read);
  if (own.has_last) storage.after = own.after;
  __syncthreads();
  return storage.after;
}

// What one block decodes.
struct Task {
  u64 chunk;
  // The chunk's stated size. There is nothing to decode unless the status is `Ok`.
  ChunkResult stated;
  LzPlace from;
  LzPart part;
};

PLINTH_DEVICE Task whole_chunk(const CodecArgs& args, u64 chunk) {
  Task task = {chunk, {}, {}, LzPart::whole()};
  task.stated = read_snappy_header(Cursor(args.inputs[chunk]), args.outputs[chunk].size, task.from.read);
  return task;
}

PLINTH_DEVICE Task fragment(const SnappyArgs& args, u64 index) {
  const SnappyCut& cut = find_cut(args, &SnappyCut::first_fragment, index);
  const u32 begin = (index - cut.first_fragment) * SNAPPY_FRAGMENT_BYTES, size = args.chunks.results[cut.chunk].size;
  const Output<SnappyStretch> stretches = stretches_of(args, cut);
  const u64 stretch = last_at_most(stretches.size, begin, [&](u64 i) { return stretches[i].output_begin; });
  const LzPlace from = {stretches[stretch].input_begin, stretches[stretch].output_begin};
  return {cut.chunk, {ChunkStatus::Ok, size}, from, {begin, SNAPPY_FRAGMENT_BYTES}};
}

// Gives the plain bytes up to where the task stopped. The whole block must call this.
PLINTH_DEVICE ChunkResult decode(const CodecArgs& args, const Task& task) {
  __shared__ LzStorage storage;
  if (task.stated.status != ChunkStatus::Ok) return task.stated;
  const Output<u8> output = args.outputs[task.chunk].slice(0, task.stated.size);
  const ChunkResult result = LzDecoder<Snappy>(storage, args.inputs[task.chunk], task.from, output, task.part).run();
  const bool is_whole = result.size >= lesser(task.stated.size, task.part.begin + task.part.size);
  return result.status == ChunkStatus::Ok && is_whole ? result : ChunkResult{ChunkStatus::Corrupt, 0};
}

}  // namespace

// Work:    one block a stretch.
// Writes:  the stretch, with output counted from anywhere.
PLINTH_KERNEL(snappy_guess, SnappyArgs, LZ_THREADS) {
  __shared__ LzParser parser;
  const SnappyCut& cut = find_cut(args, &SnappyCut::first_stretch, blockIdx.x);
  const Cursor input(args.chunks.inputs[cut.chunk]);
  const u32 stretch = blockIdx.x - cut.first_stretch;
  u32 start = stretch * SNAPPY_STRETCH_BYTES - RUN_UP;
  if (stretch == 0) read_snappy_header(input, 0, start);
  const LzElements<Snappy> own(parser, input, {start, 0}, end_of_stretch(input, stretch) - start);
  SnappyStretch& guess = args.stretches[blockIdx.x];
  if (threadIdx.x == (stretch == 0 ? 0 : RUN_UP / LzFinder::SEGMENT)) set_beginning(guess, own.first);
  if (own.has_last) {
    guess.input_end = own.after.read;
    guess.output_end = own.after.written;
  }
}

// Work:    one block a cut.
// Writes:  the true beginning of each of its stretches, and its result, with a size of 0 unless the sizes add up.
PLINTH_KERNEL(snappy_join, SnappyArgs, LZ_THREADS) {
  __shared__ JoinStorage storage;
  const SnappyCut& cut = args.cuts[blockIdx.x];
  const Cursor input(args.chunks.inputs[cut.chunk]);
  const Output<SnappyStretch> stretches = stretches_of(args, cut);
  const Task whole = whole_chunk(args.chunks, cut.chunk);
  LzPlace place = whole.from;
  for (u32 first = 0; first < stretches.size; first += LZ_THREADS) {
    const u32 own = first + threadIdx.x;
    __syncthreads();
    if (own < stretches.size) storage.guesses[threadIdx.x] = stretches[own];
    __syncthreads();
    for (u32 stretch = first; stretch < lesser<u64>(first + LZ_THREADS, stretches.size); ++stretch) {
      if (stretch == own) set_beginning(stretches[own], place);
      place = pass_stretch(storage, input, stretch, place);
    }
  }
  const bool adds_up = place.read == input.size() && place.written == whole.stated.size;
  if (threadIdx.x == 0) args.chunks.results[cut.chunk] = adds_up ? whole.stated : ChunkResult{ChunkStatus::Corrupt, 0};
}

// Work:    one block a chunk that is not cut, and then one a fragment.
// Writes:  outputs[i], up to the chunk's plain size, and results[i]; of a cut chunk's, only a failure.
PLINTH_RESIDENT_KERNEL(snappy_decompress, SnappyArgs, LZ_THREADS, LZ_RESIDENT_BLOCKS) {
  const u64 chunks = args.chunks.inputs.size;
  const bool is_fragment = blockIdx.x >= chunks;
  if (!args.cuts.empty() && find_cut(args, &SnappyCut::chunk, blockIdx.x).chunk == blockIdx.x) return;
  const Task task = is_fragment ? fragment(args, blockIdx.x - chunks) : whole_chunk(args.chunks, blockIdx.x);
  if (is_fragment && task.part.begin >= task.stated.size) return;
  const ChunkResult result = decode(args.chunks, task);
  if (threadIdx.x != 0) return;
  if (!is_fragment) {
    args.chunks.results[task.chunk] = result;
  } else if (result.status != ChunkStatus::Ok) {
    atomic_set(args.chunks.results[task.chunk].status, result.status);
  }
}

// Work:    one block a cut.
// Writes:  outputs[i] and results[i], if the chunk has failed so far.
PLINTH_KERNEL(snappy_retry, SnappyArgs, LZ_THREADS) {
  const u64 chunk = args.cuts[blockIdx.x].chunk;
  if (__syncthreads_and(args.chunks.results[chunk].status == ChunkStatus::Ok)) return;
  const ChunkResult result = decode(args.chunks, whole_chunk(args.chunks, chunk));
  if (threadIdx.x == 0) args.chunks.results[chunk] = result;
}

}  // namespace plinth
