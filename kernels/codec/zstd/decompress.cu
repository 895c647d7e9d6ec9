// Decompresses Zstandard, RFC 8878, without dictionaries. `zstd/decode/walker.cuh` has the grammar.
//
// The one part that cannot be shared among threads is following the FSE states from sequence to sequence.
// `decompress_ahead.cu` has done that for every long block at once, and left checkpoints.
//
// Work:    one block a chunk, and then the next chunk that no other has taken. It takes the Zstd blocks in order.
// Reads:   inputs[i], untrusted, through a bounded cursor; first_checkpoints[i] and the checkpoints from there on.
// Writes:  outputs[i], up to the chunk's plain size; results[i]; its own share of `literals`.
// Failure: sets results[i].status; other chunks still finish.
#include "codec/zstd/decode/checksum.cuh"
#include "codec/zstd/decode/execute.cuh"
#include "codec/zstd/decode/huffman_stream.cuh"
#include "common/atomic.cuh"

namespace plinth {
namespace {

using namespace zstd;

// What is the same for all threads is kept here too, which leaves the registers to the executor.
struct Storage {
  u64 chunk;
  BlockWalker walker;
  SequenceJob job;
  SequenceContext sequences;
  HuffmanTable huffman;
  union {
    struct {
      Distribution distributions[FIELDS];
      HuffmanBuilder huffman;
    } builders;
    HuffmanWindow huffman_windows[HUFFMAN_STREAMS];
    BatchStorage batch;
    Checksum<LZ_THREADS> checksum;
  };
};

PLINTH_DEVICE void fill_bytes(Output<u8> to, u32 byte) {
  const u32 head = to.count_before_aligned(16), word = byte * 0x01010101;
  const Output<uint4> vectors = to.from(head).as<uint4>();
  for (u32 index = threadIdx.x; index < vectors.size; index += LZ_THREADS) {
    vectors[index] = make_uint4(word, word, word, word);
  }
  const u32 edge = threadIdx.x < head ? threadIdx.x : threadIdx.x + 16 * vectors.size;
  if (edge < to.size) to[edge] = byte;
}

class Decoder {
 public:
  PLINTH_DEVICE Decoder(Storage& storage, const ZstdDecodeArgs& args)
      : storage_(storage), args_(args), block_(storage.walker.block), job_(storage.job) {}

  PLINTH_DEVICE ChunkResult decompress() {
    if (threadIdx.x == 0) open_chunk();
    while (__syncthreads_or(threadIdx.x == 0 && open_block())) {
      const ChunkStatus status = decode_block();
      __syncthreads();
      if (status != ChunkStatus::Ok) return {status, 0};
      if (block_.is_last && !is_frame_sound()) return {ChunkStatus::Corrupt, 0};
      __syncthreads();
    }
    return {storage_.walker.status, written_};
  }

 private:
  PLINTH_DEVICE Cursor input() const { return Cursor(job_.input); }

  // Where literals go that are not stored as they are.
  PLINTH_DEVICE Output<u8> literal_buffer() const {
    return args_.literals.slice(blockIdx.x * args_.literals_per_block, block_.literals.count);
  }

  PLINTH_DEVICE void open_chunk() {
    job_.input = args_.chunks.inputs[storage_.chunk];
    job_.output = args_.chunks.outputs[storage_.chunk];
    storage_.walker.start();
  }

  PLINTH_DEVICE bool open_block() {
    if (!storage_.walker.next(input(), written_, job_.output.size)) return false;
    if (block_.is_first) storage_.sequences.offsets.start_from(RecentOffsets::of_new_frame());
    if (block_.type == BlockType::Compressed) {
      const Literals& literals = block_.literals;
      job_.literals = literals.type == LiteralsType::Raw ? job_.input.slice(literals.start, literals.count)
                                                         : literal_buffer().read_only();
      const u64 first = args_.first_checkpoints[storage_.chunk] + block_.first_checkpoint;
      job_.checkpoints = args_.checkpoints.slice(first, block_.checkpoints()).read_only();
    }
    return true;
  }

  PLINTH_DEVICE ChunkStatus decode_block() {
    if (block_.type == BlockType::Rle) {
      fill_bytes(take_output(), input().byte(block_.start));
    } else if (block_.type == BlockType::Raw) {
      copy_bytes<LZ_THREADS>(input(), block_.start, take_output(), threadIdx.x);
    } else if (!__syncthreads_and(build_tables()) || !__syncthreads_and(unpack_literals())) {
      return ChunkStatus::Corrupt;
    } else if (block_.sequences == 0) {
      copy_bytes<LZ_THREADS>(Cursor(job_.literals), 0, take_output(), threadIdx.x);
    } else {
      return SequenceExecutor(storage_.sequences, storage_.batch, storage_.walker, job_, written_).run();
    }
    return ChunkStatus::Ok;
  }

  // The output of a block that has no sequences.
  PLINTH_DEVICE Output<u8> take_output() {
    written_ += block_.least_bytes;
    return job_.output.slice(written_ - block_.least_bytes, block_.least_bytes);
  }

  // A warp for each table that the block describes.
  PLINTH_DEVICE bool build_tables() const {
    const u32 warp = warp_in_block();
    if (warp < FIELDS) return block_.sequences == 0 || build_sequence_table(warp);
    if (warp > FIELDS || block_.literals.type != LiteralsType::Compressed) return true;
    return storage_.builders.huffman.build(input(), block_.literals.start, storage_.huffman);
  }

  PLINTH_DEVICE bool build_sequence_table(u32 field) const {
    Distribution& distribution = storage_.builders.distributions[field];
    const u32 end = from_lane(lane_id() == 0 ? read_distributions(input(), block_.modes, field, distribution) : 0, 0);
    if (end == NOWHERE) return false;
    __syncwarp();
    if (storage_.walker.frame.table_sources[field] == block_.modes) {
      storage_.sequences.tables.build(field, distribution);
    }
    if (field + 1 < FIELDS || lane_id() != 0) return true;
    storage_.sequences.stream = BitStream::between(input(), end, block_.end);
    return storage_.sequences.stream.top >= 0;
  }

  PLINTH_DEVICE bool unpack_literals() const {
    const Literals& literals = block_.literals;
    if (literals.type == LiteralsType::Raw) return true;
    if (literals.type == LiteralsType::Rle) {
      fill_bytes(literal_buffer(), input().byte(literals.start));
      return true;
    }
    const u32 warp = warp_in_block();
    return warp >= HUFFMAN_STREAMS ||
           decode_literals(input(), literals, warp, {storage_.huffman, storage_.huffman_windows[warp]},
                           literal_buffer());
  }

  PLINTH_DEVICE bool is_frame_sound() const {
    const Frame& frame = storage_.walker.frame;
    if (frame.has_size && written_ != frame.limit) return false;
    if (!frame.has_checksum) return true;
    const u32 checksum =
        storage_.checksum.of(Cursor(job_.output.slice(frame.start, written_ - frame.start).read_only()));
    return __syncthreads_or(threadIdx.x == 0 && checksum == input().load32(block_.end));
  }

  Storage& storage_;
  const ZstdDecodeArgs& args_;
  const Block& block_;
  SequenceJob& job_;
  u32 written_ = 0;
};

}  // namespace

// A fifth block would spill as much as it gains.
PLINTH_RESIDENT_KERNEL(zstd_decompress, ZstdDecodeArgs, LZ_THREADS, 4) {
  __shared__ Storage storage;
  while (true) {
    if (threadIdx.x == 0) storage.chunk = atomic_add(args.counters[0].chunks, 1);
    __syncthreads();
    if (storage.chunk >= args.chunks.inputs.size) return;
    const ChunkResult result = Decoder(storage, args).decompress();
    if (threadIdx.x == 0) args.chunks.results[storage.chunk] = result;
    __syncthreads();
  }
}

}  // namespace plinth
