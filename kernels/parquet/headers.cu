// Lists the page headers of column chunks.
//
//   chunk := (header body)*      a header is Thrift, and gives its body's size
//
// Work:    one warp a chunk, of which one lane walks: lanes on different chunks would only wait for each other.
// Reads:   chunks[i].bytes, untrusted, through a bounded cursor.
// Writes:  appends to headers while there is room, and counts them in `found`.
// Failure: ends the chunk with a header that has a fault; other chunks still finish.
#include "parquet/abi.h"
#include "parquet/thrift.cuh"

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

PLINTH_DEVICE void prefetch_header(const WideCursor& chunk, u64 position) {
  for (u32 sector = 0; sector < 4; ++sector) chunk.prefetch(position + 32 * sector);
}

// The next header is fetched while this one is read, on the guess that this one is as long as the last: `last_bytes`.
PLINTH_DEVICE PageHeader read_header(Bytes chunk, u64 position, u32 last_bytes) {
  PageHeader header = {};
  header.page_type = header.compressed_bytes = header.uncompressed_bytes = header.values = header.encoding = NONE;
  header.is_compressed = true;
  ThriftReader thrift(chunk.from(position));
  thrift.fields([&](u32 id, u32 type) {
    if (id == 1) return thrift.natural(type, header.page_type);
    if (id == 2) return thrift.natural(type, header.uncompressed_bytes);
    if (id == 3) {
      const bool is_read = thrift.natural(type, header.compressed_bytes);
      prefetch_header(WideCursor(chunk), position + header.compressed_bytes + last_bytes);
      return is_read;
    }
    if (id == 4) return (header.has_crc = thrift.bits32(type, header.crc)) != 0;
    if (type != ThriftReader::STRUCT || (id != DATA_FIELD && id != DICTIONARY_FIELD && id != DATA_V2_FIELD))
      return false;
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

}  // namespace

PLINTH_KERNEL(walk_headers, WalkArgs, WARP_JOB_THREADS) {
  if (lane_id() != 0 || warp_in_grid() >= args.chunks.size) return;
  const ChunkWalk chunk = args.chunks[warp_in_grid()];
  for (u64 position = 0, values = 0, last_bytes = 0, count = 0; values < chunk.values;) {
    if (position == chunk.bytes.size && chunk.values == ALL_VALUES) return;
    const u64 index = atomic_add(args.found[0], 1);
    PageHeader header = read_header(chunk.bytes, position, last_bytes);
    last_bytes = header.body - position;
    header.chunk = warp_in_grid();
    args.found[1 + header.chunk] = ++count;
    if (index < args.headers.size) args.headers[index] = header;
    if (header.fault != Fault::None) return;
    if (header.page_type == DATA_PAGE || header.page_type == DATA_PAGE_V2) values += header.values;
    position = header.body + header.compressed_bytes;
  }
}

}  // namespace plinth
