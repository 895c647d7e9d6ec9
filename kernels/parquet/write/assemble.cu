// Moves the parts of pages to their places. Outputs may lie at any address.
#include "common/copy.cuh"
#include "common/string_gather.cuh"
#include "parquet/write/tiles.cuh"

namespace plinth {
namespace {

// A warp joins this many values at a time.
constexpr u32 HELD_VALUES = 128, EACH = HELD_VALUES / WARP_SIZE;

// The parts of some values that fall in a tile, as `StringGather` takes them.
struct HeldValues {
  u64 source[HELD_VALUES];
  u32 start[HELD_VALUES + 1];
  StringStage stage;
};

// A warp's work on one tile of the joined bytes.
class TileJoiner {
 public:
  PLINTH_DEVICE TileJoiner(const JoinValuesJob& job, u64 tile, HeldValues& held)
      : job_(job),
        held_(held),
        count_(job.starts.size - 1),
        origin_(job.starts[0]),
        begin_(tile * COPY_TILE),
        end_(lesser(begin_ + COPY_TILE, job.to.size)) {}

  PLINTH_DEVICE void write() const {
    u64 first = first_value();
    prefetch(job_.input, source_of(first) + (begin_ - start_of(first)),
             job_.lengths == JoinLengths::Kept ? 0 : COPY_TILE);
    for (u32 done = 0; done < end_ - begin_; first += HELD_VALUES) {
      const u32 count = hold(first), reached = held_.start[count];
      const StringGather<u32, u64> gather = {WideCursor(job_.input), held_.source, held_.start, count, held_.stage};
      gather.write(done, reached, job_.to.slice(begin_, end_ - begin_));
      __syncwarp();
      if (job_.lengths == JoinLengths::Added) add_lengths(first, count);
      done = reached;
    }
  }

 private:
  PLINTH_DEVICE u64 start_of(u64 value) const {
    return job_.starts[value] - origin_ - (job_.lengths == JoinLengths::Dropped ? STRING_PREFIX * value : 0);
  }

  // The value that holds the tile's first byte. The lanes search together, since each step waits for memory.
  PLINTH_DEVICE u64 first_value() const {
    u64 low = 0;
    for (u64 stride = count_; stride > 1;) {
      stride = ceil_div<u64>(stride, WARP_SIZE);
      const u64 value = low + lane_id() * stride;
      low += (__popc(ballot(value < count_ && start_of(value) <= begin_)) - 1) * stride;
    }
    return low;
  }

  // The room for a length is first filled with whatever lies before the string.
  PLINTH_DEVICE u64 source_of(u64 value) const {
    if (job_.lengths == JoinLengths::Dropped) return job_.starts[value] + STRING_PREFIX;
    return job_.sources[value] - (job_.lengths == JoinLengths::Added ? STRING_PREFIX : 0);
  }

  // Takes the values from `first` on, and gives their number.
  PLINTH_DEVICE u32 hold(u64 first) const {
    const u32 count = lesser<u64>(HELD_VALUES, count_ - first);
    u64 starts[EACH], sources[EACH];
#pragma unroll
    for (u32 i = 0; i < EACH; ++i) {
      const u64 value = first + lesser(i * WARP_SIZE + lane_id(), count - 1);
      starts[i] = start_of(value), sources[i] = source_of(value);
    }
    const auto in_tile = [&](u64 position) { return lesser(greater(position, begin_), end_); };
    const u32 reached = in_tile(start_of(first + count)) - begin_;
    if (reached < end_ - begin_) {
      prefetch(job_.starts, first + count, HELD_VALUES);
      prefetch(job_.sources, first + count, HELD_VALUES);
    }
#pragma unroll
    for (u32 i = 0; i < EACH; ++i) {
      const u32 at = i * WARP_SIZE + lane_id();
      held_.start[at] = at < count ? in_tile(starts[i]) - begin_ : reached;
      held_.source[at] = sources[i] + (in_tile(starts[i]) - starts[i]);
    }
    if (lane_id() == 0) held_.start[HELD_VALUES] = reached;
    __syncwarp();
    return count;
  }

  // A length may straddle two tiles.
  PLINTH_DEVICE void add_lengths(u64 first, u32 count) const {
    for (u32 at = lane_id(); at < count; at += WARP_SIZE) {
      const u64 start = start_of(first + at), length = start_of(first + at + 1) - start - STRING_PREFIX;
#pragma unroll
      for (u32 byte = 0; byte < STRING_PREFIX; ++byte) {
        if (start + byte >= begin_ && start + byte < end_) job_.to[start + byte] = length >> 8 * byte;
      }
    }
  }

  const JoinValuesJob& job_;
  HeldValues& held_;
  const u64 count_, origin_, begin_, end_;
};

}  // namespace

// Work:    one warp per tile of the output, so it is even whatever the values' lengths are.
// Reads:   the input, through a bounded cursor.
// Writes:  all of `to`.
// Failure: none.
PLINTH_KERNEL(write_join_values, TiledJobs<JoinValuesJob>, WRITE_THREADS) {
  __shared__ HeldValues held[WRITE_THREADS / WARP_SIZE];
  with_tile(args, warp_in_grid(),
            [](const JoinValuesJob& job, u64 tile) { TileJoiner(job, tile, held[warp_in_block()]).write(); });
}

// Work:    one warp per encoded tile.
// Reads:   its slot, and the sizes up to its own.
// Writes:  its part of `to`.
// Failure: none.
PLINTH_KERNEL(write_join_tiles, TiledJobs<JoinTilesJob>, WRITE_THREADS) {
  with_tile(args, warp_in_grid(), [](const JoinTilesJob& job, u64 tile) {
    u32 before = 0;
    for (u64 other = lane_id(); other < tile; other += WARP_SIZE) before += job.tiles.sizes[other];
    const u32 size = job.tiles.sizes[tile];
    const Cursor coded(slot_of(job.tiles, tile).slice(0, size).read_only());
    copy_bytes<WARP_SIZE>(coded, 0, job.to.slice(warp_sum(before), size), lane_id());
  });
}

// Work:    one warp per tile of the output.
// Reads:   as many bytes of `from`.
// Writes:  all of `to`.
// Failure: none.
PLINTH_KERNEL(write_copy, TiledJobs<MoveBytesJob>, WRITE_THREADS) {
  with_tile(args, warp_in_grid(), [](const MoveBytesJob& job, u64 tile) {
    const u64 first = tile * COPY_TILE;
    const Output<u8> to = job.to.slice(first, lesser<u64>(COPY_TILE, job.to.size - first));
    copy_bytes<WARP_SIZE>(Cursor(job.from), first, to, lane_id());
  });
}

// Makes PLAIN booleans of bytes that are 0 or 1.
//
// Work:    one warp per tile of the output.
// Reads:   eight bytes of `from` for each, with zeros past its end.
// Writes:  all of `to`.
// Failure: none.
PLINTH_KERNEL(write_pack_booleans, TiledJobs<MoveBytesJob>, WRITE_THREADS) {
  with_tile(args, warp_in_grid(), [](const MoveBytesJob& job, u64 tile) {
    for_each_item<COPY_TILE>(tile, job.to.size, [&](u64 index) {
      // The product has byte i's bit at bit 56 + i.
      job.to[index] = WideCursor(job.from).load64(8 * index) * 0x0102040810204080 >> 56;
    });
  });
}

// Makes BYTE_STREAM_SPLIT of PLAIN values.
//
// Work:    one warp per tile of values.
// Reads:   `from`.
// Writes:  all of `to`.
// Failure: none.
PLINTH_KERNEL(write_split_bytes, TiledJobs<MoveBytesJob>, WRITE_THREADS) {
  with_tile(args, warp_in_grid(), [](const MoveBytesJob& job, u64 tile) {
    const u64 count = job.from.size / job.width;
    for_each_item<COPY_TILE>(tile, count, [&](u64 value) {
      for (u32 byte = 0; byte < job.width; ++byte) job.to[byte * count + value] = job.from[value * job.width + byte];
    });
  });
}

}  // namespace plinth
