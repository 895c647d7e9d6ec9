// Evaluates an expression's bytecode over a batch, with every intermediate value in registers.
#include "common/atomic.cuh"
#include "expr/machine.cuh"
#include "expr/wide.cuh"

namespace plinth {

template <class Machine>
PLINTH_DEVICE void evaluate_tile(const ExprArgs& args) {
  typename Machine::Slot slots[EXPR_SLOTS];
  const u64 tile = warp_in_grid();
  if (tile * EXPR_TILE_ROWS >= args.rows) return;
  const bool fits = Machine(args, tile * EXPR_TILE_ROWS, slots).run() == Machine::ALL_FIT;
  if (any_lane(!fits) && lane_id() == 0) args.wide_tiles[atomic_add(args.status[0].wide_tiles, 1)] = tile;
}

// Evaluates every tile with 64-bit values.
//
// Work:    one warp for each tile.
// Reads:   the rows of args.columns that the selection and the program choose. String offsets are clamped.
// Writes:  the selected rows of args.values, and every word of a bitmap.
// Failure: a tile with a result that does not fit is added to args.wide_tiles.
PLINTH_RESIDENT_KERNEL(evaluate, ExprArgs, EXPR_THREADS, 4) { evaluate_tile<expr::Machine<expr::Narrow, false>>(args); }

// The same for a plain program, which needs fewer registers and so has more loads in flight.
PLINTH_RESIDENT_KERNEL(evaluate_plain, ExprArgs, EXPR_THREADS, 6) {
  evaluate_tile<expr::Machine<expr::Narrow, true>>(args);
}

// Evaluates those tiles again with 128-bit values.
//
// Work:    a grid of any size, whose warps take half a tile at a time.
// Reads:   as above, in args.wide_tiles.
// Writes:  as above, and args.overflows.
// Failure: args.status has the first row that overflowed, and the first step at which it did.
PLINTH_KERNEL(evaluate_wide, ExprArgs, EXPR_THREADS) {
  using Machine = expr::Machine<expr::Wide, false>;
  Machine::Slot slots[EXPR_SLOTS];
  constexpr u32 PART_ROWS = Machine::ROWS * WARP_SIZE, PARTS = EXPR_TILE_ROWS / PART_ROWS;
  const u64 parts = args.status[0].wide_tiles * PARTS;
  u64 overflow = Machine::ALL_FIT;
  for (u64 part = warp_in_grid(); part < parts; part += threads_in_grid() / WARP_SIZE) {
    const u64 first_row = args.wide_tiles[part / PARTS] * EXPR_TILE_ROWS + part % PARTS * PART_ROWS;
    overflow = lesser(overflow, Machine(args, first_row, slots).run());
  }
  if (overflow != Machine::ALL_FIT) atomic_max(args.status[0].overflow, ~overflow);
}

}  // namespace plinth
