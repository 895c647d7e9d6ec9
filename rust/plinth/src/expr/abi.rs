//! The bytecode of expressions. cbindgen writes `kernels/expr/abi.h` from this file.
//!
//! A program runs from its first step to its last, with no jumps. For each row the machine holds:
//!
//! ```text
//! number    an integer, unscaled decimal, double, or the first bytes of a string; or null
//! truth     true, false or null
//! active    whether the row is being evaluated: one that is not reads no column, and cannot overflow
//! pending   in a junction, whether a term was null; in a conditional, whether no branch has been chosen
//! slots     a saved number, active and pending for each open junction, conditional or left operand
//! ```

use bytemuck::NoUninit;

use crate::column::{ColumnView, Storage};
use crate::device::{Input, Output};

/// The threads of a block that evaluates.
pub const EXPR_THREADS: u32 = 128;
/// The rows that a warp takes through a program together.
pub const EXPR_TILE_ROWS: u32 = 256;
/// How many slots can be open. More would outgrow the local memory that the driver keeps for each thread.
pub const EXPR_SLOTS: u32 = 10;
/// The low bits of `ExprStatus::overflow`, which hold the index of a step.
pub const EXPR_STEP_BITS: u32 = 20;
/// How many of a string's bytes its number holds.
pub const EXPR_KEY_BYTES: u32 = 7;

#[derive(Clone, Copy, Eq, NoUninit, PartialEq)]
#[repr(u8)]
pub enum ExprOp {
    /// number = operand
    Load,
    /// truth = number has `order` to operand, inverted if `is_negated`
    CompareExact,
    CompareFloats,
    /// The same, where the whole strings are in the columns `left` and `index`.
    CompareStrings,
    StartsWith,
    EndsWith,
    Contains,
    Like,
    /// number = (number × 10^`left_up`  `arithmetic`  operand × 10^`right_up`) / 10^`down`
    Exact,
    /// number = number `arithmetic` operand, rounded to 32 bits if `is_single`
    Float,
    /// number = the float nearest to number / 10^`down`
    ExactToFloat,
    FloatToInteger,
    /// number = number × 10^`left_up`, rounded
    FloatToDecimal,
    /// number = the part `index` of a time, which is the number of ticks of which `left` make a day
    TakePart,
    /// truth = number is null
    IsNull,
    Not,
    /// number = truth
    TruthToNumber,
    /// Opens slot `index` with the number, and leaves active only the rows where that is not null.
    Hold,
    /// Opens slot `index`, then decides.
    OpenJunction,
    /// Ends the rows where truth is true, or false if `is_negated`.
    Decide,
    /// Decides, closes slot `index`, and sets truth to the junction's result.
    CloseJunction,
    /// Opens slot `index`, then chooses.
    OpenConditional,
    /// Makes the rows where truth is not true pending.
    Choose,
    /// Puts the active rows' numbers in slot `index`, and turns to the pending rows.
    Keep,
    /// Takes the other rows' numbers from slot `index`, and closes it.
    CloseConditional,
}

#[derive(Clone, Copy, Eq, NoUninit, PartialEq)]
#[repr(u8)]
pub enum ExprOperand {
    None,
    Null,
    Constant,
    Column,
    /// Reading a slot closes it.
    Slot,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(u8)]
pub enum ExprOrder {
    Less,
    Equal,
    Greater,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(u8)]
pub enum ExprArithmetic {
    Add,
    Subtract,
    /// The operand less the number.
    SubtractFrom,
    Multiply,
    /// It rounds half away from zero. In these four, a divisor of zero is an overflow.
    Divide,
    Remainder,
    /// The same two, where the number is the divisor.
    DivideInto,
    RemainderOf,
}

/// What becomes of a result that is outside `least..=greatest`, or of a division by zero.
#[derive(Clone, Copy, Eq, NoUninit, PartialEq)]
#[repr(u8)]
pub enum ExprOverflow {
    /// There can be none.
    Never,
    Raise,
    Wrap,
    Null,
}

/// What is taken from a date or a timestamp.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
#[repr(u32)]
pub enum ExprPart {
    Date,
    Year,
    Quarter,
    Month,
    Day,
    DayOfWeek,
    Hour,
    Minute,
    Second,
}

/// Integers of 128 bits have their low word first.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct ExprStep {
    pub op: ExprOp,
    pub operand: ExprOperand,
    pub order: ExprOrder,
    pub is_negated: bool,
    /// A column, a slot or an `ExprPart`.
    pub index: u32,
    pub constant: [u64; 2],
    pub arithmetic: ExprArithmetic,
    pub left_up: u8,
    pub right_up: u8,
    pub down: u8,
    /// Whether `down` rounds half away from zero, rather than towards it.
    pub rounds: bool,
    pub is_single: bool,
    pub overflow: ExprOverflow,
    /// Whether `constant` needs more than 64 bits.
    pub is_wide: bool,
    pub left: u64,
    pub least: [u64; 2],
    pub greatest: [u64; 2],
}

/// It starts as zeros.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct ExprStatus {
    /// How many of `ExprArgs::wide_tiles` are filled.
    pub wide_tiles: u64,
    /// The complement of the first overflow's row and step, so that the greatest is the first, and 0 is none.
    pub overflow: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ExprArgs {
    pub steps: Input<ExprStep>,
    pub columns: Input<ColumnView>,
    pub selection: ColumnView,
    pub rows: u64,
    /// The result is the truth if this is `Bits`, else the number.
    pub storage: Storage,
    /// Bitmaps are written in whole 32-bit words.
    pub values: Output<u8>,
    pub validity: Output<u32>,
    /// If it is not empty, it starts as zeros, and gets a bit for each row that overflows.
    pub overflows: Output<u32>,
    /// The tiles that 64 bits were not enough for. These two are empty if the program can have none.
    pub wide_tiles: Output<u64>,
    pub status: Output<ExprStatus>,
}
