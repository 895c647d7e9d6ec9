// Lists the page headers of column chunks.
//
//   chunk := (header body)*      a header is Thrift, and gives its body's size
//
// Reading a header takes one thread microseconds. So the warp first guesses where the next 32 are, from a glance at
// each, and then reads one a lane. A guess is right if the page before ends there.
//
// Work:    one warp a chunk.
// Reads:   chunks[i].bytes, untrusted, through a bounded cursor.
// Writes:  appends to headers, and counts them in `found`. Once there is no room, it stops with a guess at its count.
// Failure: ends the chunk with a header that has a fault; other chunks still finish.
#include "common/atomic.cuh"
#include "common/warp.cuh"
#include "parquet/read/abi.h"
#include "parquet/read/thrift.cuh"

namespace plinth {
namespace {

enum PageType : u32 { DATA_PAGE, INDEX_PAGE, DICTIONARY_PAGE, DATA_PAGE_V2 };

// The ids of PageHeader's fields that hold the rest of each type's header.
constexpr u32 DATA_FIELD = 5, DICTIONARY_FIELD = 7, DATA_V2_FIELD = 8;

PLINTH_DEVICE void read_details(ThriftReader& thrift, u32 field, PageHeader& header) {
  thrift.fields([&](u32 id, u32 type) {
    if (id == 1) return thrift.natural(type, header.values);
    if (id == (field == DATA_V2_FIELD ? 4 : 2)) return thrift.natural(type, header.encoding);
    if (field == DATA_FIELD && id == 3) return thrift.natural(type, header.definition_encoding);
    if (field == DATA_FIELD && id == 4) return thrift.natural(type, header.repetition_encoding);
    if (field == DATA_V2_FIELD && id == 5) return thrift.natural(type, header.definition_bytes);
    if (field == DATA_V2_FIELD && id == 6) return thrift.natural(type, header.repetition_bytes);
    if (field == DATA_V2_FIELD && id == 7) header.is_compressed = type != ThriftReader::FALSE;
    return false;
  });
}

PLINTH_DEVICE PageHeader read_header(Bytes chunk, u64 position) {
  PageHeader header = {};
  header.page_type = header.compressed_bytes = header.uncompressed_bytes = header.values = header.encoding = NONE;
  header.is_compressed = true;
  ThriftReader thrift(chunk.from(position));
  thrift.fields([&](u32 id, u32 type) {
    if (id == 1) return thrift.natural(type, header.page_type);
    if (id == 2) return thrift.natural(type, header.uncompressed_bytes);
    if (id == 3) return thrift.natural(type, header.compressed_bytes);
    if (id == 4) return (header.has_crc = thrift.bits32(type, header.crc)) != 0;
    if (type != ThriftReader::STRUCT || (id != DATA_FIELD && id != DICTIONARY_FIELD && id != DATA_V2_FIELD)) {
      return false;
    }
    read_details(thrift, id, header);
    return true;
  });
  header.start = position;
  header.body = position + thrift.position();

  const bool has_values = header.page_type <= DATA_PAGE_V2 && header.page_type != INDEX_PAGE;
  const bool is_whole = header.page_type != NONE && header.compressed_bytes != NONE &&
                        header.uncompressed_bytes != NONE &&
                        (!has_values || (header.values != NONE && header.encoding != NONE));
  if (position == chunk.size) {
    header.fault = Fault::MissingPage;
  } else if (!thrift.is_sound() || !is_whole) {
    header.fault = Fault::BadHeader;
  } else if (header.compressed_bytes > chunk.size - header.body) {
    header.fault = Fault::BodyPastChunk;
  }
  return header;
}

constexpr u64 NOWHERE = ~u64{0};

// Where the header after the one at `position` probably is. A usual header starts with its type and its two sizes, each
// after the byte I32_FIELD. Its own length is not known, so the warp looks for the start of a data page's header.
PLINTH_DEVICE u64 guess_next(const WideCursor& chunk, u64 position) {
  constexpr u32 I32_FIELD = 0x15, LONGEST_HEADER = 8192;
  constexpr u32 V1_START = I32_FIELD * 0x10001 | 2 * DATA_PAGE << 8, V2_START = V1_START | 2 * DATA_PAGE_V2 << 8;
  position += 3;
  chunk.varint(position);
  if (chunk.byte(position++) != I32_FIELD) return NOWHERE;
  const u64 body_bytes = chunk.varint(position) / 2, low = position + body_bytes;
  for (u64 first = low; first < lesser(low + LONGEST_HEADER, chunk.size()); first += 4 * WARP_SIZE) {
    const u64 bytes = chunk.load64(first + 4 * lane_id());
    u32 found = 0;
#pragma unroll
    for (u32 byte = 0; byte < 4; ++byte) {
      const u32 start = bytes >> 8 * byte & 0xffffff;
      if (start == V1_START || start == V2_START) found |= 1 << byte;
    }
    const u32 lanes = ballot(found != 0);
    if (lanes != 0) return from_lane(first + 4 * lane_id() + lowest_bit(found), lowest_bit(lanes));
  }
  return NOWHERE;
}

// Lane 0 gets `position`, and each other lane a guess at the header after that of the lane before, or NOWHERE.
PLINTH_DEVICE u64 guess_headers(const WideCursor& chunk, u64 position) {
  u64 own = lane_id() == 0 ? position : NOWHERE;
  for (u32 lane = 1; lane < WARP_SIZE && position != NOWHERE; ++lane) {
    position = guess_next(chunk, position);
    if (lane_id() == lane) own = position;
  }
  return own;
}

}  // namespace

PLINTH_KERNEL(walk_headers, WalkArgs, WARP_JOB_THREADS) {
  if (warp_in_grid() >= args.chunks.size) return;
  const ChunkWalk chunk = args.chunks[warp_in_grid()];
  u64 count = 0;
  for (u64 position = 0, values = 0; values < chunk.values;) {
    if (position == chunk.bytes.size && chunk.values == ALL_VALUES) break;
    const u64 start = guess_headers(WideCursor(chunk.bytes), position);
    PageHeader header = start == NOWHERE ? PageHeader{} : read_header(chunk.bytes, start);
    header.chunk = warp_in_grid();
    const bool is_data = header.page_type == DATA_PAGE || header.page_type == DATA_PAGE_V2;
    const u64 end = header.body + header.compressed_bytes;
    values += inclusive_sum<u64>(is_data ? header.values : 0);
    const bool is_followed = from_lane(start, lane_id() + 1) == end && lane_id() + 1 < WARP_SIZE;
    const u32 last = lowest_bit(ballot(!is_followed || header.fault != Fault::None || values >= chunk.values));
    const u64 index = from_lane(lane_id() == 0 ? atomic_add(args.found[0], last + 1) : 0, 0) + lane_id();
    if (lane_id() <= last && index < args.headers.size) args.headers[index] = header;
    count += last + 1;
    if (from_lane(header.fault, last) != Fault::None) break;
    position = from_lane(end, last);
    values = from_lane(values, last);
    if (from_lane(index, last) < args.headers.size) continue;
    count *= ceil_div(chunk.bytes.size, position);
    break;
  }
  if (lane_id() == 0) args.found[1 + warp_in_grid()] = count;
}

}  // namespace plinth
