// Takes the levels off the front of every page, and turns those of flat columns into validity bits.
//
// A flat column's levels are one bit wide, so they are its validity already, and move a word at a time.
//
// Work:    one warp a page.
// Reads:   the page's levels, untrusted, through a bounded cursor.
// Writes:  the page's `values`, and which of them are wanted. For a flat column also each piece's values, the bits of
//          the wanted rows, and the column's nulls.
// Failure: sets faults[page]; other pages still finish.
#include "common/atomic.cuh"
#include "common/bitmap.cuh"
#include "parquet/read/level_reader.cuh"

namespace plinth {
namespace {

// `read(rows, validity, first_bit)` passes over the page's next rows, and gives how many have values.
template <class Read>
PLINTH_DEVICE void read_pieces(const DecodeArgs& args, u32 column, Output<Piece> pieces, Read read) {
  u32 rows = 0, values = 0, nulls = 0;
  for (u32 at = 0; at < pieces.size; ++at) {
    Piece& piece = pieces[at];
    if (piece.skip_rows > rows) values += read(piece.skip_rows - rows, Output<u32>{}, 0);
    const u32 taken = read(piece.rows, args.columns[column].validity, piece.first_row);
    if (lane_id() == 0) piece.first_value = values, piece.end_value = values + taken;
    rows = piece.skip_rows + piece.rows;
    values += taken;
    nulls += piece.rows - taken;
  }
  if (lane_id() == 0 && nulls > 0) atomic_add(args.totals[column].nulls, nulls);
}

// Another file of the batch may give a required column nulls, and so a validity.
PLINTH_DEVICE u32 read_required(u32 rows, Output<u32> validity, u64 first_bit) {
  for (u32 row = lane_id() * 32; row < rows && !validity.empty(); row += WARP_SIZE * 32) {
    set_bits(validity, first_bit + row, low_bits(rows - row));
  }
  return rows;
}

PLINTH_DEVICE Fault decode_flat(const DecodeArgs& args, const Page& page, Bytes definitions, Output<Piece> pieces) {
  if (page.definition_width == 0) {
    read_pieces(args, page.column, pieces, [](auto... rows) { return read_required(rows...); });
    return Fault::None;
  }
  LevelReader levels(definitions, page.definition_place, 1, page.entries);
  read_pieces(args, page.column, pieces, [&](auto... rows) { return levels.copy(rows...); });
  return levels.fault();
}

}  // namespace

PLINTH_KERNEL(decode_levels, DecodeArgs, WARP_JOB_THREADS) {
  const u64 index = warp_in_grid();
  if (index >= args.pages.size) return;
  Page& page = args.pages[index];
  const Output<Piece> pieces = args.pieces.slice(args.page_pieces[index].first, args.page_pieces[index].count);
  PageBody body;
  Fault fault = body.open(page, args.decompressed);
  if (fault == Fault::None && !page.is_nested) fault = decode_flat(args, page, body.definitions, pieces);
  __syncwarp();
  if (lane_id() != 0) return;
  report(args.faults[index], fault);
  page.values = body.values;
  if (pieces.empty()) return;
  page.skip_values = pieces[0].first_value;
  page.value_count = pieces[pieces.size - 1].end_value;
}

}  // namespace plinth
