// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "column/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block that evaluates.
constexpr static const uint32_t EXPR_THREADS = 128;

// The rows that a warp takes through a program together.
constexpr static const uint32_t EXPR_TILE_ROWS = 256;

// How many slots can be open. More would outgrow the local memory that the driver keeps for each thread.
constexpr static const uint32_t EXPR_SLOTS = 10;

// The low bits of `ExprStatus::overflow`, which hold the index of a step.
constexpr static const uint32_t EXPR_STEP_BITS = 20;

// How many of a string's bytes its number holds.
constexpr static const uint32_t EXPR_KEY_BYTES = 7;

enum class ExprOp : uint8_t {
  // number = operand
  Load,
  // truth = number has `order` to operand, inverted if `is_negated`
  CompareExact,
  CompareFloats,
  // The same, where the whole strings are in the columns `left` and `index`.
  CompareStrings,
  StartsWith,
  EndsWith,
  Contains,
  Like,
  // number = (number × 10^`left_up`  `arithmetic`  operand × 10^`right_up`) / 10^`down`
  Exact,
  // number = number `arithmetic` operand, rounded to 32 bits if `is_single`
  Float,
  // number = the float nearest to number / 10^`down`
  ExactToFloat,
  FloatToInteger,
  // number = number × 10^`left_up`, rounded
  FloatToDecimal,
  // number = the part `index` of a time, which is the number of ticks of which `left` make a day
  TakePart,
  // truth = number is null
  IsNull,
  Not,
  // number = truth
  TruthToNumber,
  // Opens slot `index` with the number, and leaves active only the rows where that is not null.
  Hold,
  // Opens slot `index`, then decides.
  OpenJunction,
  // Ends the rows where truth is true, or false if `is_negated`.
  Decide,
  // Decides, closes slot `index`, and sets truth to the junction's result.
  CloseJunction,
  // Opens slot `index`, then chooses.
  OpenConditional,
  // Makes the rows where truth is not true pending.
  Choose,
  // Puts the active rows' numbers in slot `index`, and turns to the pending rows.
  Keep,
  // Takes the other rows' numbers from slot `index`, and closes it.
  CloseConditional,
};

enum class ExprOperand : uint8_t {
  None,
  Null,
  Constant,
  Column,
  // Reading a slot closes it.
  Slot,
};

enum class ExprOrder : uint8_t {
  Less,
  Equal,
  Greater,
};

enum class ExprArithmetic : uint8_t {
  Add,
  Subtract,
  // The operand less the number.
  SubtractFrom,
  Multiply,
  // It rounds half away from zero. In these four, a divisor of zero is an overflow.
  Divide,
  Remainder,
  // The same two, where the number is the divisor.
  DivideInto,
  RemainderOf,
};

// What becomes of a result that is outside `least..=greatest`, or of a division by zero.
enum class ExprOverflow : uint8_t {
  // There can be none.
  Never,
  Raise,
  Wrap,
  Null,
};

// What is taken from a date or a timestamp.
enum class ExprPart : uint32_t {
  Date,
  Year,
  Quarter,
  Month,
  Day,
  DayOfWeek,
  Hour,
  Minute,
  Second,
};

// Integers of 128 bits have their low word first.
struct ExprStep {
  ExprOp op;
  ExprOperand operand;
  ExprOrder order;
  bool is_negated;
  // A column, a slot or an `ExprPart`.
  uint32_t index;
  uint64_t constant[2];
  ExprArithmetic arithmetic;
  uint8_t left_up;
  uint8_t right_up;
  uint8_t down;
  // Whether `down` rounds half away from zero, rather than towards it.
  bool rounds;
  bool is_single;
  ExprOverflow overflow;
  // Whether `constant` needs more than 64 bits.
  bool is_wide;
  uint64_t left;
  uint64_t least[2];
  uint64_t greatest[2];
};

// It starts as zeros.
struct ExprStatus {
  // How many of `ExprArgs::wide_tiles` are filled.
  uint64_t wide_tiles;
  // The complement of the first overflow's row and step, so that the greatest is the first, and 0 is none.
  uint64_t overflow;
};

struct ExprArgs {
  Input<ExprStep> steps;
  Input<ColumnView> columns;
  ColumnView selection;
  uint64_t rows;
  // The result is the truth if this is `Bits`, else the number.
  Storage storage;
  // Bitmaps are written in whole 32-bit words.
  Output<uint8_t> values;
  Output<uint32_t> validity;
  // If it is not empty, it starts as zeros, and gets a bit for each row that overflows.
  Output<uint32_t> overflows;
  // The tiles that 64 bits were not enough for. These two are empty if the program can have none.
  Output<uint64_t> wide_tiles;
  Output<ExprStatus> status;
};

}  // namespace plinth
