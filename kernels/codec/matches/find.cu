// Finds the sequences of each segment, for every LZ encoder.
//
// A block takes its segment a tile at a time. All positions look up a candidate, and then each thread picks matches in
// its own stretch of the tile. A match may run on over later stretches, whose own matches give way to it:
//
//   stretches   |               |               |               |
//   picked       aaaaa  bbbbbbbbbbbb
//                                cccccccc  ddddddddddddddddd
//                                                eeee ffffff ggggg
//   kept         aaaaa  bbbbbbbbbbbbccccc  ddddddddddddddddd ggggg
#include "codec/matches/segment.cuh"
#include "codec/matches/stretch.cuh"
#include "codec/matches/stride.cuh"
#include "common/block.cuh"

namespace plinth {
namespace {

// A number of sequences, and where the last of them ends.
struct Progress {
  u32 count, end;

  static PLINTH_DEVICE Progress then(Progress a, Progress b) { return {a.count + b.count, greater(a.end, b.end)}; }
};

template <Coding CODING>
struct Storage {
  Candidates<CODING> candidates;
  StrideFinder stride;
  BlockScan<u32, SEGMENT_THREADS> ends;
  BlockScan<Progress, SEGMENT_THREADS> progress;
};

template <Coding CODING>
class Finder {
 public:
  PLINTH_DEVICE Finder(Storage<CODING>& storage, const SegmentView& segment, const MatchRules& rules)
      : storage_(storage),
        window_(window_of(segment, rules)),
        longest_(rules.longest),
        sequences_(segment.room_for_sequences()),
        done_{0, window_.begin} {}

  // Gives the number of sequences.
  PLINTH_DEVICE u32 run() {
    if (window_.limit <= window_.begin) return 0;
    if constexpr (CODING == Coding::Entropy) {
      window_.stride = storage_.stride.find(window_.bytes, window_.begin, window_.limit - window_.begin);
    }
    storage_.candidates.clear();
    storage_.candidates.enter_history(window_);
    for (u32 tile = window_.begin; tile < window_.limit; tile += MATCH_TILE) {
      if (done_.end < tile + MATCH_TILE) parse_tile(tile);
    }
    return done_.count;
  }

 private:
  static PLINTH_DEVICE Window window_of(const SegmentView& segment, const MatchRules& rules) {
    const u32 history = lesser(rules.history, segment.start);
    const Cursor bytes(segment.chunk_bytes().from(segment.start - history));
    const u32 limit = lesser(history + segment.size, bytes.size() - lesser(bytes.size(), rules.literal_tail));
    return {bytes, history, limit, rules.farthest, 0};
  }

  PLINTH_DEVICE void parse_tile(u32 tile) {
    window_.bytes.prefetch(tile + MATCH_TILE + threadIdx.x * STRETCH);
    storage_.candidates.find(window_, tile);
    Stretch<CODING> stretch(window_, storage_.candidates, tile);
    stretch.parse(done_.end);
    stretch.trim(storage_.ends.scan(stretch.end(), [](u32 a, u32 b) { return greater(a, b); }).before);

    const Progress own = {stretch.inner_count() + pieces_of(stretch.last()), stretch.end()};
    const Prefix<Progress> prefix = storage_.progress.scan(own, [](auto a, auto b) { return Progress::then(a, b); });
    Progress at = Progress::then(done_, prefix.before);
    stretch.for_each_inner([&](const Match& match) { write(match, at); });
    write_in_pieces(stretch.last(), at);
    done_ = Progress::then(done_, prefix.total);
  }

  PLINTH_DEVICE u32 pieces_of(const Match& match) const {
    return match.end == 0 ? 0 : ceil_div(match.end - match.start, longest_);
  }

  PLINTH_DEVICE void write_in_pieces(const Match& match, Progress& at) const {
    for (u32 start = match.start; start < match.end; start = at.end) {
      const u32 end = match.end - start <= longest_ ? match.end : lesser(start + longest_, match.end - SHORTEST_MATCH);
      write({start, end, match.distance}, at);
    }
  }

  PLINTH_DEVICE void write(const Match& match, Progress& at) const {
    sequences_[at.count] = {static_cast<u16>(match.start - window_.begin), static_cast<u16>(match.start - at.end),
                            static_cast<u16>(match.end - match.start), static_cast<u16>(match.distance)};
    at = {at.count + 1, match.end};
  }

  Storage<CODING>& storage_;
  Window window_;
  const u32 longest_;
  const Output<Sequence> sequences_;
  Progress done_;
};

// Work:    one block a segment.
// Reads:   the segment's chunk, through a bounded cursor.
// Writes:  the segment's sequences and their count.
// Failure: none.
template <Coding CODING>
PLINTH_DEVICE void find_sequences(const MatchArgs& args, Storage<CODING>& storage) {
  const u32 count = Finder<CODING>(storage, SegmentView(args.round, blockIdx.x), args.rules).run();
  if (threadIdx.x == 0) args.round.counts[blockIdx.x] = count;
}

}  // namespace

PLINTH_KERNEL(lz_match_for_bytes, MatchArgs, SEGMENT_THREADS) {
  __shared__ Storage<Coding::Bytes> storage;
  find_sequences(args, storage);
}

PLINTH_KERNEL(lz_match_for_entropy, MatchArgs, SEGMENT_THREADS) {
  __shared__ Storage<Coding::Entropy> storage;
  find_sequences(args, storage);
}

}  // namespace plinth
