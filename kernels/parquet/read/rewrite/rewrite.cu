// Rewrites pages as plain ones, up to their last wanted value, in three steps. The host allocates after the first.
//
//   DELTA_BINARY_PACKED      := deltas                                  see rewrite/deltas.cuh
//   DELTA_LENGTH_BYTE_ARRAY  := deltas (lengths)  the values' bytes
//   DELTA_BYTE_ARRAY         := deltas (prefixes)  deltas (lengths)  the suffixes' bytes
//   BYTE_STREAM_SPLIT        := every value's first byte  every value's second byte  ...
//   ALP                      := vectors of scaled integers              see rewrite/alp.cuh
//
// Byte arrays come out end to end with no lengths between them, and the page's `starts` says where each is.
//
// Reads:   the page's values, untrusted, through a bounded cursor.
// Failure: sets faults[page]; other pages still finish.
#include "common/search.cuh"
#include "parquet/read/rewrite/alp.cuh"
#include "parquet/read/rewrite/deltas.cuh"
#include "parquet/read/rewrite/prefixes.cuh"

namespace plinth {
namespace {

// Whole groups of the widest integers.
constexpr u32 ROOM_ALIGNMENT = GROUP_VALUES * sizeof(u64);

struct Storage {
  BlockScan<u32, REWRITE_THREADS> narrow[2];
  BlockScan<u64, REWRITE_THREADS> wide[2];
  // Of each thread's last value, for this round and the one before.
  u32 last_lengths[2][REWRITE_THREADS];
};

template <class T>
PLINTH_DEVICE Fault unpack_integers(BlockScan<T, REWRITE_THREADS>& scan, const Page& page, const Room& room) {
  struct alignas(16) Group {
    T values[GROUP_VALUES];
  };
  const Cursor input(page.values);
  const u32 count = page.value_count;
  DeltaReader<T> reader(input, 0, count);
  for (u32 first = 0; first < count; first += ROUND_VALUES) {
    Group group;
    if (!__syncthreads_and(reader.read(first, scan, group.values))) return Fault::BadDeltas;
    const u32 index = first / GROUP_VALUES + threadIdx.x;
    if (index * GROUP_VALUES < count) room.bytes.as<Group>()[index] = group;
  }
  return Fault::None;
}

// Lists where the values of a DELTA_LENGTH_BYTE_ARRAY page start. Their bytes stay where they are.
PLINTH_DEVICE Fault unpack_lengths(Storage& storage, const Page& page, const Room& room) {
  const Cursor input(page.values);
  const u32 count = page.value_count;
  DeltaReader<u32> reader(input, 0, count);
  u64 position = reader.end();
  for (u32 first = 0; first < count; first += ROUND_VALUES) {
    const u32 own = first + threadIdx.x * GROUP_VALUES;
    u32 lengths[GROUP_VALUES];
    const bool is_sound = reader.read(first, storage.narrow[0], lengths);
    u64 bytes = 0;
#pragma unroll
    for (u32 i = 0; i < GROUP_VALUES; ++i) bytes += own + i < count ? lengths[i] : 0;
    const Prefix<u64> prefix = storage.wide[0].sum(bytes);
    u32 start = position + prefix.before;
#pragma unroll
    for (u32 i = 0; i < GROUP_VALUES; start += lengths[i++]) {
      if (own + i < count) room.starts[own + i] = start;
    }
    position += prefix.total;
    if (!__syncthreads_and(is_sound)) return Fault::BadDeltas;
    if (position > input.size()) return Fault::ShortValues;
  }
  if (threadIdx.x == 0) room.starts[count] = position;
  return Fault::None;
}

// Checks the values of a DELTA_BYTE_ARRAY page, calls `use(value, prefix, its suffix's position, its start)` for each,
// and adds up their `bytes`. Where each has its own length, those before the wanted ones count as empty.
template <class Use>
PLINTH_DEVICE Fault read_prefixed(Storage& storage, const Page& page, u64& bytes, Use use) {
  const Cursor input(page.values);
  const u32 count = page.value_count, first_kept = page.has_lengths ? page.skip_values : 0;
  DeltaReader<u32> prefix_reader(input, 0, count), suffix_reader(input, prefix_reader.end(), count);
  if (!prefix_reader.has_wanted() || !suffix_reader.has_wanted()) return Fault::BadDeltas;
  u64 position = suffix_reader.end();
  for (u32 first = 0, round = 0; first < count; first += ROUND_VALUES, round ^= 1) {
    const u32 own = first + threadIdx.x * GROUP_VALUES;
    u32 prefixes[GROUP_VALUES], suffixes[GROUP_VALUES];
    bool is_sound = prefix_reader.read(first, storage.narrow[0], prefixes);
    is_sound &= suffix_reader.read(first, storage.narrow[1], suffixes);
    const auto kept_length = [&](u32 i) { return own + i >= first_kept ? u64{prefixes[i]} + suffixes[i] : 0; };
    u64 suffix_bytes = 0, kept_bytes = 0;
#pragma unroll
    for (u32 i = 0; i < GROUP_VALUES; ++i) {
      if (own + i >= count) prefixes[i] = suffixes[i] = 0;
      suffix_bytes += suffixes[i];
      kept_bytes += kept_length(i);
    }
    storage.last_lengths[round][threadIdx.x] = prefixes[GROUP_VALUES - 1] + suffixes[GROUP_VALUES - 1];
    const Prefix<u64> stored = storage.wide[0].sum(suffix_bytes), kept = storage.wide[1].sum(kept_bytes);

    u32 length = own == 0 ? 0 : storage.last_lengths[round ^ (threadIdx.x == 0)][(threadIdx.x - 1) % REWRITE_THREADS];
    u32 suffix_position = position + stored.before, start = bytes + kept.before;
#pragma unroll
    for (u32 i = 0; i < GROUP_VALUES; ++i) {
      if (own + i >= count) break;
      is_sound &= prefixes[i] <= length;
      length = prefixes[i] + suffixes[i];
      is_sound &= page.has_lengths || length == page.stored_width;
      use(own + i, prefixes[i], suffix_position, start);
      suffix_position += suffixes[i];
      start += kept_length(i);
    }
    position += stored.total;
    bytes += kept.total;
    if (!__syncthreads_and(is_sound)) return Fault::BadDeltas;
    if (position > input.size()) return Fault::ShortValues;
  }
  return Fault::None;
}

PLINTH_DEVICE Fault unpack_prefixed(Storage& storage, const Page& page, const Room& room) {
  const PrefixedValues values(room);
  u64 bytes = 0;
  const Fault fault = read_prefixed(storage, page, bytes, [&](u32 value, u32 prefix, u32 suffix_position, u32 start) {
    values.set(value, prefix, suffix_position);
    room.starts[value] = start;
  });
  if (threadIdx.x == 0) room.starts[page.value_count] = bytes;
  if (fault == Fault::None) values.link();
  return fault;
}

PLINTH_DEVICE Fault measure(Storage& storage, const Page& page, Scheme scheme, RoomSize& size) {
  const Cursor input(page.values);
  const u32 count = page.value_count, width = page.stored_width;
  u64 bytes = u64{count} * width;
  if (scheme == Scheme::ByteStreamSplit) {
    if (bytes > input.size() || (width > 0 && input.size() % width != 0)) return Fault::ShortValues;
  } else if (scheme == Scheme::DeltaByteArray) {
    bytes = 0;
    const Fault fault = read_prefixed(storage, page, bytes, [](u32, u32, u32, u32) {});
    if (fault != Fault::None) return fault;
  } else if (scheme == Scheme::Alp) {
    if (!AlpPage(input).has(count, page.entries)) return Fault::BadAlp;
  } else if (const MiniblockSeeker stream(input, 0); stream.count < count) {
    return Fault::BadDeltas;
  }
  if (bytes > MOST_CHUNK_BYTES - ROOM_ALIGNMENT) return Fault::PageTooLarge;
  size.bytes = ceil_div(static_cast<u32>(bytes), ROOM_ALIGNMENT) * ROOM_ALIGNMENT;
  size.origins = scheme == Scheme::DeltaByteArray ? count : 0;
  size.starts = page.has_lengths || scheme == Scheme::DeltaByteArray ? count + 1 : 0;
  return Fault::None;
}

PLINTH_DEVICE Fault unpack(Storage& storage, const Page& page, Scheme scheme, const Room& room) {
  if (scheme == Scheme::ByteStreamSplit) return Fault::None;
  if (scheme == Scheme::DeltaLengthByteArray) return unpack_lengths(storage, page, room);
  if (scheme == Scheme::DeltaByteArray) return unpack_prefixed(storage, page, room);
  if (scheme == Scheme::Alp) {
    const AlpPage alp{Cursor(page.values)};
    const bool is_sound = page.stored_width == 4 ? alp.unpack(page.value_count, room.bytes.as<u32>())
                                                 : alp.unpack(page.value_count, room.bytes.as<u64>());
    return __syncthreads_and(is_sound) ? Fault::None : Fault::BadAlp;
  }
  return page.stored_width == 4 ? unpack_integers(storage.narrow[0], page, room)
                                : unpack_integers(storage.wide[0], page, room);
}

// The 16 bytes at `low` of the values of a BYTE_STREAM_SPLIT page.
PLINTH_DEVICE uint4 join_streams(const Cursor& streams, u32 width, u32 low) {
  const u32 values = streams.size() / width;
  u32 words[4] = {}, value = low / width, stream = low % width;
#pragma unroll
  for (u32 i = 0; i < 16; ++i) {
    words[i / 4] |= streams.byte(stream * values + value) << (8 * (i % 4));
    if (++stream == width) stream = 0, ++value;
  }
  return make_uint4(words[0], words[1], words[2], words[3]);
}

PLINTH_DEVICE bool has_work(const RewriteArgs& args, u32 page) {
  return args.faults[page] == Fault::None && args.pages[page].value_count > args.pages[page].skip_values;
}

}  // namespace

// Work:    one block a page.
// Writes:  sizes[i].
PLINTH_KERNEL(measure_rewrites, RewriteArgs, REWRITE_THREADS) {
  __shared__ Storage storage;
  const Rewrite rewrite = args.rewrites[blockIdx.x];
  RoomSize size = {};
  const bool is_wanted = has_work(args, rewrite.page);
  const Fault fault = is_wanted ? measure(storage, args.pages[rewrite.page], rewrite.scheme, size) : Fault::None;
  __syncthreads();
  if (threadIdx.x != 0) return;
  args.sizes[blockIdx.x] = size;
  if (is_wanted) args.faults[rewrite.page] = fault;
}

// Work:    one block a page.
// Writes:  all of rooms[i] but the bytes that gather_bytes makes; encoded[i]; the page's `values` and `starts`.
PLINTH_KERNEL(unpack_pages, RewriteArgs, REWRITE_THREADS) {
  __shared__ Storage storage;
  const Rewrite rewrite = args.rewrites[blockIdx.x];
  if (!has_work(args, rewrite.page)) return;
  Page& page = args.pages[rewrite.page];
  const Room room = args.rooms[blockIdx.x];
  const Fault fault = unpack(storage, page, rewrite.scheme, room);
  __syncthreads();
  if (threadIdx.x != 0) return;
  args.encoded[blockIdx.x] = page.values;
  args.faults[rewrite.page] = fault;
  if (rewrite.scheme != Scheme::DeltaLengthByteArray) page.values = room.bytes.read_only();
  page.starts = room.starts;
  page.length_bytes = 0;
}

// Work:    one block for each GATHER_BYTES of the pages that are DELTA_BYTE_ARRAY or BYTE_STREAM_SPLIT.
// Writes:  the bytes of their rooms.
PLINTH_KERNEL(gather_bytes, RewriteArgs, REWRITE_THREADS) {
  const u64 index = last_at_most(args.rooms.size, u64{blockIdx.x}, [&](u64 i) { return args.rooms[i].first_block; });
  const Rewrite rewrite = args.rewrites[index];
  const Room room = args.rooms[index];
  const Cursor encoded(args.encoded[index]);
  const u32 width = args.pages[rewrite.page].stored_width, begin = (blockIdx.x - room.first_block) * GATHER_BYTES;
  const u32 end = lesser<u64>(begin + GATHER_BYTES, room.bytes.size);
  for (u32 low = begin + 16 * threadIdx.x; low < end; low += 16 * REWRITE_THREADS) {
    room.bytes.as<uint4>()[low / 16] = rewrite.scheme == Scheme::ByteStreamSplit
                                           ? join_streams(encoded, width, low)
                                           : PrefixedValues(room).vector(encoded, low);
  }
}

}  // namespace plinth
