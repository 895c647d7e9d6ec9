// The interpreter of the bytecode in abi.h. A whole warp is always at the same step, and each step works on several
// rows a thread, so that decoding it costs little for each row.
#pragma once

#include "expr/calendar.cuh"
#include "expr/division.cuh"
#include "expr/patterns.cuh"

namespace plinth::expr {

// `Math` is `Narrow` or `Wide`. A plain machine cannot divide, take parts of times, or match more than a prefix.
template <class Math, bool IS_PLAIN>
class Machine {
 public:
  using Word = typename Math::Word;
  static constexpr u32 ROWS = Math::ROWS;
  static constexpr u64 ALL_FIT = UINT64_MAX;

  struct Slot {
    Numbers<Word, ROWS> number;
    u32 active, pending;
  };

  // Slots are indexed at run time, and would take all the registers into local memory with them if they were members.
  PLINTH_DEVICE Machine(const ExprArgs& args, u64 warp_first_row, Slot (&slots)[EXPR_SLOTS])
      : args_(args), slots_(slots), first_(warp_first_row + lane_id()) {}

  // Evaluates and writes the warp's rows; all 32 lanes call it. Gives the row and step of the thread's first result
  // that did not fit, or ALL_FIT.
  PLINTH_DEVICE u64 run() {
    active_ = selected_rows();
    const Input<ExprStep> steps = args_.steps;
    // The compiler copies the number at each turn of a loop that may change it, so most tests have a loop of their own.
    for (const u32 count = steps.size; step_index_ < count;) {
      execute(steps[step_index_]);
      while (++step_index_ < count && execute_if_light(steps[step_index_])) {
      }
    }
    const bool is_boolean = args_.storage == Storage::Bits;
    if (is_boolean) {
      store_bits<ROWS>(args_.values.template as<u32>(), first_, truth_ & known_ & active_);
    } else {
      store_values(args_, first_, active_, number_.value);
    }
    if (!args_.validity.empty()) {
      store_bits<ROWS>(args_.validity, first_, active_ & (is_boolean ? known_ : number_.valid));
    }
    if constexpr (IS_WIDE) store_bits<ROWS>(args_.overflows, first_, overflowed_);
    if (misfit_ == NO_MISFIT) return ALL_FIT;
    return (first_ + (misfit_ >> EXPR_STEP_BITS) * WARP_SIZE) << EXPR_STEP_BITS | (misfit_ & low_bits(EXPR_STEP_BITS));
  }

 private:
  using Operand = Numbers<Word, ROWS>;
  static constexpr bool IS_WIDE = sizeof(Word) == sizeof(i128);
  static constexpr u32 NO_MISFIT = UINT32_MAX;

  PLINTH_DEVICE u32 selected_rows() const {
    const u64 left = first_ < args_.rows ? args_.rows - first_ : 0;
    const u32 rows = low_bits(lesser<u64>(ceil_div<u64>(left, WARP_SIZE), ROWS));
    const ColumnView& selection = args_.selection;
    if (selection.values.empty()) return rows;
    const u64 first = selection.first_row + first_;
    return load_bits<ROWS>(selection.values, first, rows) & load_validity<ROWS>(selection, first, rows);
  }

  // Does a step if it leaves the number alone and reads no column.
  PLINTH_DEVICE bool execute_if_light(const ExprStep& step) {
    const ExprOp op = step.op;
    if (op == ExprOp::CompareExact || op == ExprOp::CompareFloats) {
      if (step.operand != ExprOperand::Constant || step.is_wide) return false;
      const Operand operand = constant_of(step);
      answer(step, operand, op == ExprOp::CompareExact ? compare(step, operand) : compare_floats(step, operand));
      return true;
    }
    switch (op) {
      case ExprOp::OpenJunction:
        open(step);
        [[fallthrough]];
      case ExprOp::Decide:
        decide(step);
        break;
      case ExprOp::CloseJunction:
        close_junction(step);
        break;
      case ExprOp::OpenConditional:
        open(step).number.valid = 0;
        [[fallthrough]];
      case ExprOp::Choose:
        choose();
        break;
      case ExprOp::Keep:
        keep(slots_[step.index].number);
        break;
      case ExprOp::Hold:
        open(step).number = number_, active_ &= number_.valid;
        break;
      case ExprOp::IsNull:
        truth_ = ~number_.valid, known_ = ALL_LANES;
        break;
      case ExprOp::Not:
        truth_ = ~truth_;
        break;
      default:
        return false;
    }
    return true;
  }

  // Does any other step. A program starts with one of these.
  PLINTH_DEVICE void execute(const ExprStep& step) {
    if (step.operand == ExprOperand::None) return execute_alone(step);
    Operand operand = fetch(step);
    switch (step.op) {
      case ExprOp::Load:
        number_ = operand;
        return;
      case ExprOp::CompareExact:
        return answer(step, operand, compare(step, operand));
      case ExprOp::CompareFloats:
        return answer(step, operand, compare_floats(step, operand));
      case ExprOp::Exact:
        if (!IS_PLAIN && step.arithmetic >= ExprArithmetic::Divide) return divide(step, operand);
        number_.valid &= operand.valid;
        return check(step, Math::exact(step, number_.value, operand.value));
      case ExprOp::Float:
        if (!IS_PLAIN && step.arithmetic >= ExprArithmetic::Divide) return divide(step, operand);
        return float_arithmetic(step, operand);
      default:
        if (IS_PLAIN || step.op <= ExprOp::StartsWith) return answer(step, operand, compare_strings(step, operand));
        return answer(step, operand, match_strings(step, active_ & number_.valid & operand.valid));
    }
  }

  // Those without an operand.
  PLINTH_DEVICE void execute_alone(const ExprStep& step) {
    if (!IS_PLAIN && step.op == ExprOp::TakePart) {
      return convert(step, [&](Word ticks) { return Checked<Word>{part_of(step, static_cast<i64>(ticks)), true}; });
    }
    switch (step.op) {
      case ExprOp::CloseConditional:
        return close_conditional(step);
      case ExprOp::TruthToNumber:
        number_.valid = known_;
        return each_row<ROWS>([&](u32 i) { number_.value[i] = has_row(truth_, i); });
      case ExprOp::ExactToFloat:
        return convert(step, Math::to_float(step));
      case ExprOp::FloatToInteger:
        return convert(step, Math::to_integer(step));
      default:
        assert(step.op == ExprOp::FloatToDecimal);
        number_.valid &= rows_where<ROWS>([&](u32 i) { return fabs(as_float(number_.value[i])) < INFINITY; });
        return convert(step, Math::to_decimal(step));
    }
  }

  PLINTH_DEVICE Operand fetch(const ExprStep& step) {
    if (step.operand == ExprOperand::Column) return load(args_.columns[step.index]);
    if (step.operand == ExprOperand::Slot) return close(step).number;
    Operand constant = constant_of(step);
    if (step.operand == ExprOperand::Null) constant.valid = 0;
    if (!IS_WIDE && step.is_wide) report(active_);
    return constant;
  }

  static PLINTH_DEVICE Operand constant_of(const ExprStep& step) {
    Operand constant = {{}, ALL_LANES};
    each_row<ROWS>([&](u32 i) { constant.value[i] = static_cast<Word>(to_i128(step.constant)); });
    return constant;
  }

  PLINTH_DEVICE Operand load(const ColumnView& column) {
    const u64 first = column.first_row + first_;
    Operand loaded;
    u32 too_wide = 0;
    if (column.storage == Storage::Strings) {
      load_keys(column, first, active_, loaded.value);
    } else {
      too_wide = load_values(column, first, active_, loaded.value);
    }
    loaded.valid = load_validity<ROWS>(column, first, active_);
    report(too_wide & loaded.valid);
    return loaded;
  }

  PLINTH_DEVICE void report(u32 misfits) {
    if (misfits != 0) misfit_ = lesser(misfit_, lowest_bit(misfits) << EXPR_STEP_BITS | step_index_);
    if constexpr (IS_WIDE) overflowed_ |= misfits;
  }

  // Deals with the rows that count, among `misfits`, as the step's mode says. The narrow machine only reports them,
  // since it cannot tell an overflow from a result that needs more bits.
  PLINTH_DEVICE void settle(const ExprStep& step, u32 misfits) {
    misfits &= number_.valid & active_;
    if (!IS_WIDE || step.overflow <= ExprOverflow::Raise) return report(misfits);
    if (step.overflow == ExprOverflow::Null) {
      number_.valid &= ~misfits;
      return;
    }
    const u128 least = to_i128(step.least), mask = to_i128(step.greatest) - least;
    each_row<ROWS>([&](u32 i) { number_.value[i] = ((number_.value[i] - least) & mask) + least; });
  }

  // The same, and for the rows where the number is outside the step's range.
  PLINTH_DEVICE void check(const ExprStep& step, u32 misfits) {
    if (step.overflow != ExprOverflow::Never) {
      const Word least = Math::bound(to_i128(step.least)), greatest = Math::bound(to_i128(step.greatest));
      misfits |= rows_where<ROWS>([&](u32 i) { return number_.value[i] < least || number_.value[i] > greatest; });
    }
    settle(step, misfits);
  }

  template <class Convert>
  PLINTH_DEVICE void convert(const ExprStep& step, Convert convert_one) {
    check(step, rows_where<ROWS>([&](u32 i) {
            const Checked<Word> result = convert_one(number_.value[i]);
            number_.value[i] = result.value;
            return !result.fits;
          }));
  }

  PLINTH_DEVICE void float_arithmetic(const ExprStep& step, const Operand& operand) {
    const auto assign = [&](auto combine) {
      each_row<ROWS>([&](u32 i) {
        number_.value[i] = as_number(combine(as_float(number_.value[i]), as_float(operand.value[i])));
      });
    };
    switch (step.arithmetic) {
      case ExprArithmetic::Add:
        assign([](double a, double b) { return a + b; });
        break;
      case ExprArithmetic::Subtract:
        assign([](double a, double b) { return a - b; });
        break;
      case ExprArithmetic::SubtractFrom:
        assign([](double a, double b) { return b - a; });
        break;
      default:
        assign([](double a, double b) { return a * b; });
        break;
    }
    if (step.is_single) assign([](double result, double) { return static_cast<float>(result); });
    number_.valid &= operand.valid;
  }

  PLINTH_DEVICE void divide(const ExprStep& step, const Operand& operand) {
    number_.valid &= operand.valid;
    const u32 misfits = rows_where<ROWS>([&](u32 i) {
      const Division<Word> division(step, number_.value[i], operand.value[i]);
      const Checked<Word> result = step.op == ExprOp::Float ? division.of_floats() : Math::divide(division);
      number_.value[i] = result.value;
      return !result.fits;
    });
    step.op == ExprOp::Float ? settle(step, misfits) : check(step, misfits);
  }

  PLINTH_DEVICE void answer(const ExprStep& step, const Operand& operand, u32 holds) {
    truth_ = step.is_negated ? ~holds : holds;
    known_ = number_.valid & operand.valid;
  }

  template <class Less, class Equal>
  PLINTH_DEVICE u32 rows_in_order(ExprOrder order, const Operand& operand, Less less, Equal equal) const {
    const Word(&a)[ROWS] = number_.value, (&b)[ROWS] = operand.value;
    if (order == ExprOrder::Less) return rows_where<ROWS>([&](u32 i) { return less(a[i], b[i]); });
    if (order == ExprOrder::Greater) return rows_where<ROWS>([&](u32 i) { return less(b[i], a[i]); });
    return rows_where<ROWS>([&](u32 i) { return equal(a[i], b[i]); });
  }

  PLINTH_DEVICE u32 compare(const ExprStep& step, const Operand& operand) const {
    return rows_in_order(
        step.order, operand, [](Word a, Word b) { return a < b; }, [](Word a, Word b) { return a == b; });
  }

  // NaN is greatest, and equals itself.
  PLINTH_DEVICE u32 compare_floats(const ExprStep& step, const Operand& operand) const {
    const auto is_nan = [](Word a) { return as_float(a) != as_float(a); };
    const auto less = [&](Word a, Word b) { return !(as_float(a) >= as_float(b)) && !is_nan(a); };
    const auto equal = [&](Word a, Word b) { return as_float(a) == as_float(b) || (is_nan(a) && is_nan(b)); };
    return rows_in_order(step.order, operand, less, equal);
  }

  PLINTH_DEVICE u32 compare_strings(const ExprStep& step, const Operand& operand) const {
    const Word(&a)[ROWS] = number_.value, (&b)[ROWS] = operand.value;
    constexpr Pace PACE = IS_PLAIN ? Pace::Words : Pace::Strides;
    const bool is_prefix = step.op == ExprOp::StartsWith;
    const u32 starts = rows_where<ROWS>([&](u32 i) { return key_starts_with(a[i], b[i]); });
    const u32 is_long = rows_where<ROWS>([&](u32 i) { return key_length(b[i]) == LONG_STRING; });
    u32 undecided = starts & is_long & active_ & number_.valid & operand.valid;
    u32 holds = (is_prefix ? starts : compare(step, operand)) & ~undecided;
    for (; undecided != 0; undecided &= undecided - 1) {
      const u32 i = lowest_bit(undecided);
      const ColumnView &left = args_.columns[step.left], &right = args_.columns[step.index];
      holds |= u32{order_of_strings<PACE>(left, right, first_ + i * WARP_SIZE, is_prefix) == step.order} << i;
    }
    return holds;
  }

  PLINTH_DEVICE u32 match_strings(const ExprStep& step, u32 rows) const {
    u32 holds = 0;
    for (; rows != 0; rows &= rows - 1) {
      const u32 i = lowest_bit(rows);
      holds |= u32{matches(step.op, args_.columns[step.left], args_.columns[step.index], first_ + i * WARP_SIZE)} << i;
    }
    return holds;
  }

  PLINTH_DEVICE Slot& open(const ExprStep& step) {
    Slot& slot = slots_[step.index];
    slot.active = active_, slot.pending = pending_;
    pending_ = 0;
    return slot;
  }

  PLINTH_DEVICE const Slot& close(const ExprStep& step) {
    const Slot& slot = slots_[step.index];
    active_ = slot.active, pending_ = slot.pending;
    return slot;
  }

  PLINTH_DEVICE void decide(const ExprStep& step) {
    pending_ |= ~known_;
    active_ &= ~(known_ & (step.is_negated ? ~truth_ : truth_));
  }

  // The rows that are still active are those that no term decided.
  PLINTH_DEVICE void close_junction(const ExprStep& step) {
    decide(step);
    truth_ = step.is_negated ? active_ : ~active_;
    known_ = ~(active_ & pending_);
    close(step);
  }

  PLINTH_DEVICE void choose() {
    pending_ = active_ & ~(truth_ & known_);
    active_ &= ~pending_;
  }

  PLINTH_DEVICE void keep(Operand& kept) {
    each_row<ROWS>([&](u32 i) {
      if (has_row(active_, i)) kept.value[i] = number_.value[i];
    });
    kept.valid |= number_.valid & active_;
    active_ = pending_;
  }

  PLINTH_DEVICE void close_conditional(const ExprStep& step) {
    const u32 last_branch = active_;
    const Operand& kept = close(step).number;
    each_row<ROWS>([&](u32 i) {
      if (has_row(active_ & ~last_branch, i)) number_.value[i] = kept.value[i];
    });
    number_.valid = (number_.valid & last_branch) | kept.valid;
  }

  const ExprArgs& args_;
  Slot (&slots_)[EXPR_SLOTS];
  const u64 first_;
  Numbers<Word, ROWS> number_ = {};
  u32 truth_ = 0, known_ = 0, active_ = 0, pending_ = 0;
  u32 overflowed_ = 0, step_index_ = 0;
  // Which of the thread's rows, above which step.
  u32 misfit_ = NO_MISFIT;
};

}  // namespace plinth::expr
