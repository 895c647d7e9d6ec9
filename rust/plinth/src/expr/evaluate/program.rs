//! A compiled expression, and the parts of its steps.

use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};

use crate::column::Storage;
use crate::expr::abi::{EXPR_KEY_BYTES, ExprArithmetic, ExprOp, ExprOperand, ExprOrder, ExprOverflow, ExprStep};
use crate::expr::calendar::ticks_in_day;
use crate::expr::number::{Scaling, Value};
use crate::expr::tree::{Arithmetic, Comparison, Part, Pattern};
use crate::expr::typed::Term;
use crate::expr::types::exact_range;
use crate::{DataType, Overflow};

#[derive(Default)]
pub(in crate::expr) struct Program {
    pub steps: Vec<ExprStep>,
    pub sources: Vec<Source>,
    /// The bytes of all its constant strings.
    pub strings: Vec<u8>,
    /// The steps whose overflow is an error, and what each computes.
    pub raising_steps: Vec<(usize, Term)>,
    pub is_nullable: bool,
}

/// What a step's column index stands for.
#[derive(Clone)]
pub(in crate::expr) enum Source {
    Column(usize, Storage),
    /// Some of [`Program::strings`].
    String(Range<u64>),
}

impl Program {
    /// Whether it has none of the steps that take the most registers.
    pub fn is_plain(&self) -> bool {
        use ExprArithmetic::{Add, Multiply, Subtract, SubtractFrom};
        let is_column = |source: usize| matches!(self.sources[source], Source::Column(..));
        // No more of a string is compared than a constant has.
        let may_compare_far = |step: &ExprStep| {
            matches!(step.op, ExprOp::CompareStrings | ExprOp::StartsWith)
                && is_column(step.left as usize)
                && is_column(step.index as usize)
        };
        self.steps.iter().all(|step| {
            matches!(step.arithmetic, Add | Subtract | SubtractFrom | Multiply)
                && !matches!(step.op, ExprOp::EndsWith | ExprOp::Contains | ExprOp::Like | ExprOp::TakePart)
                && !may_compare_far(step)
        })
    }

    /// Whether some row may need more than 64 bits, or may overflow.
    pub fn may_be_wide(&self) -> bool {
        use ExprOp::{Exact, ExactToFloat, FloatToDecimal, FloatToInteger};
        let is_wide = |source: &Source| matches!(source, Source::Column(_, Storage::I128 | Storage::U64));
        let computes = |step: &ExprStep| matches!(step.op, Exact | ExactToFloat | FloatToInteger | FloatToDecimal);
        self.sources.iter().any(is_wide)
            || self.steps.iter().any(|step| step.is_wide || step.overflow != ExprOverflow::Never || computes(step))
    }
}

impl ExprStep {
    pub(super) fn new(op: ExprOp) -> Self {
        Self {
            op,
            operand: ExprOperand::None,
            order: ExprOrder::Equal,
            is_negated: false,
            index: 0,
            constant: [0; 2],
            arithmetic: ExprArithmetic::Add,
            left_up: 0,
            right_up: 0,
            down: 0,
            rounds: false,
            is_single: false,
            overflow: ExprOverflow::Never,
            is_wide: false,
            left: 0,
            least: [0; 2],
            greatest: [0; 2],
        }
    }

    /// Each comparison accepts just one of the three orders, or refuses just one.
    pub(super) fn comparing(op: ExprOp, comparison: Comparison) -> Self {
        let (order, is_negated) =
            match [Ordering::Less, Ordering::Equal, Ordering::Greater].map(|it| comparison.accepts(it)) {
                [less, equal, greater] if equal == greater => (ExprOrder::Less, !less),
                [less, equal, greater] if less == greater => (ExprOrder::Equal, !equal),
                [.., greater] => (ExprOrder::Greater, !greater),
            };
        Self { order, is_negated, ..Self::new(op) }
    }

    pub(super) fn exact(operation: Arithmetic, scaling: &Scaling, can_overflow: bool) -> Self {
        let [left_up, right_up, down] = [scaling.left_up, scaling.right_up, scaling.down].map(|digits| digits as u8);
        let checked = Self::checked(ExprOp::Exact, &scaling.range);
        Self { arithmetic: operation.into(), left_up, right_up, down, rounds: scaling.rounds, ..checked }
            .fallible(can_overflow)
    }

    pub(super) fn float(operation: Arithmetic, result: &DataType) -> Self {
        let is_single = *result == DataType::Float32;
        Self { arithmetic: operation.into(), is_single, ..Self::new(ExprOp::Float) }.fallible(operation.divides())
    }

    pub(super) fn part(part: Part, of: &DataType) -> Self {
        let can_overflow = part.of(*exact_range(of).end(), of).is_none();
        Self { left: ticks_in_day(of) as u64, ..Self::checked(ExprOp::TakePart, &part.range()) }
            .fallible(can_overflow)
            .at(part as u32)
    }

    pub(super) fn matching(pattern: Pattern) -> Self {
        Self::new(match pattern {
            Pattern::Prefix => ExprOp::StartsWith,
            Pattern::Suffix => ExprOp::EndsWith,
            Pattern::Substring => ExprOp::Contains,
            Pattern::Like => ExprOp::Like,
        })
    }

    pub(super) fn checked(op: ExprOp, range: &RangeInclusive<i128>) -> Self {
        Self { least: words(*range.start()), greatest: words(*range.end()), ..Self::new(op) }.fallible(true)
    }

    fn fallible(self, can_overflow: bool) -> Self {
        Self { overflow: if can_overflow { ExprOverflow::Raise } else { ExprOverflow::Never }, ..self }
    }

    pub(super) fn in_mode(self, mode: Overflow) -> Self {
        let overflow = match mode {
            _ if self.overflow == ExprOverflow::Never => ExprOverflow::Never,
            Overflow::Raise => ExprOverflow::Raise,
            Overflow::Wrap => ExprOverflow::Wrap,
            Overflow::Null => ExprOverflow::Null,
        };
        Self { overflow, ..self }
    }

    pub(super) fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    /// The step that gives the same result with its number and its operand exchanged.
    pub(super) fn swapped(self) -> Self {
        let order = match self.order {
            ExprOrder::Less => ExprOrder::Greater,
            ExprOrder::Equal => ExprOrder::Equal,
            ExprOrder::Greater => ExprOrder::Less,
        };
        let arithmetic = match self.arithmetic {
            ExprArithmetic::Subtract => ExprArithmetic::SubtractFrom,
            ExprArithmetic::SubtractFrom => ExprArithmetic::Subtract,
            ExprArithmetic::Divide => ExprArithmetic::DivideInto,
            ExprArithmetic::DivideInto => ExprArithmetic::Divide,
            ExprArithmetic::Remainder => ExprArithmetic::RemainderOf,
            ExprArithmetic::RemainderOf => ExprArithmetic::Remainder,
            commutative @ (ExprArithmetic::Add | ExprArithmetic::Multiply) => commutative,
        };
        Self { order, arithmetic, left_up: self.right_up, right_up: self.left_up, ..self }
    }

    pub(super) fn with_constant(self, constant: Value<'_>) -> Self {
        let number = match constant {
            Value::Null => return Self { operand: ExprOperand::Null, ..self },
            Value::Exact(number) => number,
            Value::Float(number) => (number.to_bits() as i64).into(),
            Value::Bytes(bytes) => string_key(bytes).into(),
        };
        // Scaled here, it need not be scaled for every row.
        let scaled = 10i128.checked_pow(self.right_up.into()).and_then(|factor| number.checked_mul(factor));
        let (number, right_up) = scaled.map_or((number, self.right_up), |scaled| (scaled, 0));
        let is_wide = i64::try_from(number).is_err();
        Self { operand: ExprOperand::Constant, constant: words(number), right_up, is_wide, ..self }
    }
}

impl From<Arithmetic> for ExprArithmetic {
    fn from(operation: Arithmetic) -> Self {
        match operation {
            Arithmetic::Add => Self::Add,
            Arithmetic::Subtract => Self::Subtract,
            Arithmetic::Multiply => Self::Multiply,
            Arithmetic::Divide => Self::Divide,
            Arithmetic::Remainder => Self::Remainder,
        }
    }
}

fn words(number: i128) -> [u64; 2] {
    [number as u64, (number >> 64) as u64]
}

/// The number for a string, as `kernels/expr/strings.cuh` describes it.
fn string_key(string: &[u8]) -> i64 {
    const KEY_BYTES: usize = EXPR_KEY_BYTES as usize;
    let (mut key, kept) = ([0; 8], string.len().min(KEY_BYTES));
    key[..kept].copy_from_slice(&string[..kept]);
    key[KEY_BYTES] = string.len().min(KEY_BYTES + 1) as u8;
    i64::from_be_bytes(key) ^ i64::MIN
}
