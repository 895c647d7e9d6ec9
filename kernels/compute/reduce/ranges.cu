// Reduces ranges of a column's rows: each list's elements, each of some frames, or each row with those before it.
//
// Work:    a launch for each level of the tree, with a warp a node. Then one more, with a warp for each 32 lists or
//          each SCAN_ROWS rows. No warp waits for another, and the tree bounds what a list of any length costs it.
// Reads:   args.column, the offsets and validity in args.lists, and the levels of args.nodes made so far.
// Writes:  one level of args.nodes, or args.results.
// Failure: a result that does not fit is noted in args.results.overflow. Offsets are clamped.
#include "compute/reduce/results.cuh"
#include "compute/reduce/tree.cuh"

// With -G, inlined functions share no stack, and every pass of every fold in one frame would take 70 KB a thread. The
// driver sets that much aside for each thread that the card can hold.
#ifdef __CUDACC_DEBUG__
#define PLINTH_PASS __device__ __noinline__
#else
#define PLINTH_PASS PLINTH_DEVICE
#endif

namespace plinth::fold {
namespace {

// The longest list that a lane folds alone.
constexpr u64 SHORT_LIST = 64;

struct RowRange {
  u64 begin, end;

  PLINTH_DEVICE RowRange within(RowRange outer) const {
    const u64 first = lesser(greater(begin, outer.begin), outer.end);
    return {first, lesser(greater(end, first), outer.end)};
  }
};

// The rows that matter. A slice of lists may use few of its column's elements.
PLINTH_DEVICE RowRange rows_in_use(const RangeArgs& args) {
  const Layout lists = {args.lists, 1};
  const RowRange all = {0, args.column.rows};
  return args.lists.rows == 0 ? all : RowRange{lists.start_of(0), lists.start_of(args.lists.rows)}.within(all);
}

template <class Fold>
PLINTH_PASS void build_level(const RangeArgs& args, const Tree<Fold>& tree) {
  u64 rows_in_node = 1;
  for (u32 level = 0; level < args.level; ++level) rows_in_node *= FOLD_FAN;
  const RowRange used = rows_in_use(args);
  const u64 node = warp_in_grid();
  if (node * rows_in_node >= used.begin && (node + 1) * rows_in_node <= used.end) tree.build(args.level, node);
}

template <class Fold>
PLINTH_PASS void reduce_lists(const RangeArgs& args, const Tree<Fold>& tree) {
  const Layout lists = {args.lists, 1};
  const u64 list = thread_in_grid();
  if (list - lane_id() >= args.results.count) return;
  const bool is_frame = list < args.starts.size,
             is_valid = is_frame || (list < args.lists.rows && lists.is_valid(list));
  RowRange own = {};
  if (is_valid) {
    own = is_frame ? RowRange{args.starts[list], args.ends[list]}
                   : RowRange{lists.start_of(list), lists.start_of(list + 1)};
    own = own.within(rows_in_use(args));
  }

  Counted<Fold> state = {};
  const bool is_short = own.end - own.begin <= SHORT_LIST;
#pragma unroll 1
  for (u64 row = own.begin; is_short && row < own.end; ++row) state = merge(tree.fold, state, of_row(tree.fold, row));
#pragma unroll 1
  for (u32 waiting = ballot(!is_short); waiting != 0;) {
    const RowRange range = from_lane(own, lowest_bit(waiting));
    const bool is_own = own.begin == range.begin && own.end == range.end;
    const Counted<Fold> found = tree.of_rows(range.begin, range.end);
    if (is_own) state = found;
    waiting &= ~ballot(is_own);
  }
  const Results results = {args.results};
  results.store(list, is_valid ? results.cell_of(tree.fold, state, own.begin) : Cell{});
}

template <class Fold>
PLINTH_PASS void scan(const RangeArgs& args, const Tree<Fold>& tree) {
  constexpr u32 ROWS_AHEAD = 4 * WARP_SIZE;
  const u64 begin = warp_in_grid() * SCAN_ROWS, end = lesser(begin + SCAN_ROWS, args.column.rows);
  if (begin >= end) return;
  const Fold& fold = tree.fold;
  const Results results = {args.results};
  Counted<Fold> before = tree.of_rows(0, begin);
#pragma unroll 1
  for (u64 row = begin + lane_id(); row - lane_id() < end; row += WARP_SIZE) {
    fold.values.prefetch(row + ROWS_AHEAD);
    const Counted<Fold> own = row < end ? of_row(fold, row) : Counted<Fold>{};
    const Counted<Fold> inclusive = merge(fold, before, merge_up_to_lane(fold, own));
    const Counted<Fold> rotated = from_lane(inclusive, lane_id() - 1);
    const Counted<Fold> state = args.pass == FoldPass::InclusiveScan ? inclusive : lane_id() == 0 ? before : rotated;
    results.store(row, row < end ? results.cell_of(fold, state, 0) : Cell{});
    before = from_lane(inclusive, WARP_SIZE - 1);
  }
}

template <class Fold>
PLINTH_DEVICE void run_pass(const RangeArgs& args, const Fold& fold) {
  const Tree<Fold> tree = {fold, args.nodes};
  if (args.pass == FoldPass::Tree) {
    build_level(args, tree);
  } else if (args.pass == FoldPass::Lists) {
    reduce_lists(args, tree);
  } else {
    scan(args, tree);
  }
}

template <class Values>
PLINTH_DEVICE void reduce_ranges(const RangeArgs& args) {
  const Values values = {{args.column, args.unit}};
  const u32 wanted = args.wanted;
  if (wanted & (WANT_MIN | WANT_MAX)) return run_pass(args, Extreme<Values>{values, (wanted & WANT_MAX) != 0});
  if constexpr (Values::MAY_BE_INTEGERS) {
    if (wanted & (WANT_EXACT_PRODUCT | WANT_EXACT_SQUARES)) {
      return run_pass(args, ExactPowers<Values>{values, wanted == WANT_EXACT_PRODUCT});
    }
  }
  if constexpr (Values::ARE_NUMBERS) {
    if (wanted & (WANT_PRODUCT | WANT_SQUARES)) {
      return run_pass(args, RealPowers<Values>{values, wanted == WANT_PRODUCT});
    }
    if (wanted & WANT_SUM) return run_pass(args, Sum<Values>{values});
    if (wanted & WANT_SPREAD) return run_pass(args, Spread<Values>{values});
    run_pass(args, Nonzeros<Values>{values});
  }
}

}  // namespace

PLINTH_KERNEL(reduce_ranges_64, RangeArgs, FOLD_THREADS) { reduce_ranges<Integers<1>>(args); }
PLINTH_KERNEL(reduce_ranges_128, RangeArgs, FOLD_THREADS) { reduce_ranges<Integers<2>>(args); }
PLINTH_KERNEL(reduce_ranges_256, RangeArgs, FOLD_THREADS) { reduce_ranges<Integers<4>>(args); }
PLINTH_KERNEL(reduce_ranges_floats, RangeArgs, FOLD_THREADS) { reduce_ranges<Floats>(args); }
PLINTH_KERNEL(reduce_ranges_strings, RangeArgs, FOLD_THREADS) { reduce_ranges<ByteStrings>(args); }

}  // namespace plinth::fold
