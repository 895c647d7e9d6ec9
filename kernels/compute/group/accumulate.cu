// Adds a column's values to the totals of their groups.
//
// Each block gathers what it can in cells of shared memory, and commits those once, at its end. Few groups have up to
// 32 cells each, so that the lanes of a warp do not meet. Groups that outnumber the cells take them as they come, and
// the rest go straight to their totals: a frequent group most likely comes early, and that is the one that would
// contend.
//
// Work:    a grid that fills the card.
// Reads:   args.rows of args.column, fewer than 2^31, and their groups or their selection.
// Writes:  args.totals and args.other_bands, atomically.
// Failure: none.
#include "common/atomic.cuh"
#include "compute/group/operations.cuh"
#include "compute/rows/abi.h"

namespace plinth {
namespace {

using namespace group;

constexpr u32 SHARED_BYTES = 48 * 1024;

template <class Operation>
class Accumulator {
 public:
  using Term = typename Operation::Term;
  static constexpr u32 CELLS = SHARED_BYTES / (2 * sizeof(u32) + sizeof(Term)) / WARP_SIZE * WARP_SIZE;

  struct Cells {
    Term term[CELLS];
    u32 count[CELLS];
    // Which group has taken the cell, where there are too few for all.
    u32 owner[CELLS];
  };

  PLINTH_DEVICE Accumulator(const Operation& operation, Cells& cells)
      : operation_(operation), args_(operation.args), cells_(cells), copies_(copies_for(args_.group_count)) {}

  PLINTH_DEVICE void run() {
    for (u32 cell = threadIdx.x; cell < cells_in_use(); cell += ACCUMULATE_THREADS) {
      cells_.term[cell] = {};
      cells_.count[cell] = 0;
      cells_.owner[cell] = NO_ROW;
    }
    __syncthreads();
    for (u32 first = blockIdx.x * TILE; first < args_.rows; first += gridDim.x * TILE) {
      add_rows(Rows::below(args_.rows, first + threadIdx.x, ACCUMULATE_THREADS));
    }
    __syncthreads();
    commit_cells();
  }

 private:
  static constexpr u32 ROWS = Operation::ROWS, TILE = ROWS * ACCUMULATE_THREADS;
  using Rows = RowSet<ROWS>;

  // The cells of each group: a power of two, or 0 if groups must compete for them.
  static PLINTH_DEVICE u32 copies_for(u32 groups) {
    return groups > CELLS ? 0 : lesser(WARP_SIZE, 0x80000000u >> __clz(CELLS / groups));
  }

  PLINTH_DEVICE u32 cells_in_use() const { return copies_ == 0 ? CELLS : args_.group_count * copies_; }

  PLINTH_DEVICE void add_rows(Rows rows) {
    u32 groups[ROWS] = {};
    if (args_.groups.empty()) {
      rows = rows.selected_by(args_.selection);
    } else {
      rows.each([&](u32 i) { groups[i] = args_.groups[rows.row(i)]; });
      rows = rows.where([&](u32 i) { return groups[i] != NO_ROW; });
    }
    rows = rows.valid_in(args_.column);
    typename Operation::Value values[ROWS] = {};
    rows = operation_.load(rows, values);
    if (copies_ == 0) {
      rows.each([&](u32 i) { add_competing(groups[i], operation_.term(values[i])); });
    } else {
      rows.each([&](u32 i) { add(groups[i] * copies_ + (threadIdx.x & (copies_ - 1)), operation_.term(values[i])); });
    }
  }

  PLINTH_DEVICE void add(u32 cell, const Term& term) {
    atomicAdd(&cells_.count[cell], 1u);
    operation_.add(cells_.term[cell], term);
  }

  PLINTH_DEVICE void add_competing(u32 group, const Term& term) {
    const u32 cell = group % CELLS, owner = atomicCAS(&cells_.owner[cell], NO_ROW, group);
    if (owner == NO_ROW || owner == group) return add(cell, term);
    commit(group, 1, term);
  }

  PLINTH_DEVICE void commit_cells() const {
    const u32 copies = greater(copies_, 1u);
    for (u32 first = threadIdx.x * copies; first < cells_in_use(); first += ACCUMULATE_THREADS * copies) {
      Term term = {};
      u32 count = 0;
      for (u32 cell = first; cell < first + copies; ++cell) {
        term = operation_.merge(term, cells_.term[cell]);
        count += cells_.count[cell];
      }
      if (count != 0) commit(copies_ == 0 ? cells_.owner[first] : first / copies, count, term);
    }
  }

  PLINTH_DEVICE void commit(u32 group, u32 count, const Term& term) const {
    const Output<u64> totals = args_.totals.slice(u64{group} * args_.words, args_.words);
    if (operation_.commit(totals.from(1), term) || args_.needs_count) atomic_add(totals[0], count);
  }

  const Operation operation_;
  const AccumulateArgs& args_;
  Cells& cells_;
  const u32 copies_;
};

template <class Operation>
PLINTH_DEVICE void accumulate(const Operation& operation) {
  __shared__ typename Accumulator<Operation>::Cells cells;
  Accumulator<Operation>(operation, cells).run();
}

}  // namespace

#define ACCUMULATE_KERNEL(name) PLINTH_RESIDENT_KERNEL(name, AccumulateArgs, ACCUMULATE_THREADS, 3)

ACCUMULATE_KERNEL(group_count) { accumulate(Count{args}); }
ACCUMULATE_KERNEL(group_sum_integers) { accumulate(IntegerSum{{args}, {}}); }
ACCUMULATE_KERNEL(group_sum_i128) { accumulate(WideSum<2>{{}, args}); }
ACCUMULATE_KERNEL(group_sum_i256) { accumulate(WideSum<4>{{}, args}); }
ACCUMULATE_KERNEL(group_sum_floats) { accumulate(FloatSum{{}, args}); }
ACCUMULATE_KERNEL(group_number_extreme) { accumulate(NumberExtreme{{args}}); }
ACCUMULATE_KERNEL(group_row_of_extreme) { accumulate(RowOfExtreme{args}); }

}  // namespace plinth
