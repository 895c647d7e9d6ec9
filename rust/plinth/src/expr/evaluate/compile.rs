//! Turns a typed expression into the bytecode of `abi`.

use super::program::{Program, Source};
use crate::column::Storage;
use crate::error::error;
use crate::expr::abi::{EXPR_SLOTS, EXPR_STEP_BITS, ExprOp, ExprOperand, ExprOverflow, ExprStep};
use crate::expr::number::{Scaling, Value};
use crate::expr::tree::{Arithmetic, Comparison, Junction};
use crate::expr::typed::{Constant, Operation, Term};
use crate::expr::types::{Class, exact_range, scale_of};
use crate::{DataType, Overflow, Result};

/// `has_nulls` says which of the expression's columns have a validity.
pub(super) fn compile(expr: &Term, has_nulls: &[bool]) -> Result<Program> {
    let program = Program { is_nullable: expr.is_nullable(has_nulls), ..Program::default() };
    let mut compiler = Compiler { has_nulls, program, open_slots: 0, held: None };
    if expr.class() == Class::Boolean {
        compiler.truth(expr)?
    } else {
        compiler.number(expr)?
    };
    Ok(compiler.program)
}

struct Compiler<'a> {
    has_nulls: &'a [bool],
    program: Program,
    open_slots: u32,
    /// What the number is known to be for every active row, and how many slots were open when it was computed.
    held: Option<(&'a Term, u32)>,
}

impl<'a> Compiler<'a> {
    /// Emits steps that leave a boolean expression's value in the truth.
    fn truth(&mut self, expr: &'a Term) -> Result<()> {
        match &expr.operation {
            Operation::Compare(comparison, a, b) => match a.class() {
                Class::Bytes => self.strings(ExprStep::comparing(ExprOp::CompareStrings, *comparison), a, b),
                Class::Float => self.binary(ExprStep::comparing(ExprOp::CompareFloats, *comparison), a, b),
                _ => self.binary(ExprStep::comparing(ExprOp::CompareExact, *comparison), a, b),
            },
            Operation::Match(pattern, a, b) => self.strings(ExprStep::matching(*pattern), a, b),
            Operation::IsNull(a) => self.is_null(a),
            Operation::Not(a) => self.truth(a).and_then(|()| self.emit(ExprStep::new(ExprOp::Not))),
            Operation::Junction(junction, terms) => self.junction(*junction, terms),
            _ => self.number(expr).and_then(|()| self.number_to_truth()),
        }
    }

    /// Emits steps that leave any expression's value in the number.
    fn number(&mut self, expr: &'a Term) -> Result<()> {
        if self.held.is_some_and(|(held, _)| is_same(held, expr)) {
            return Ok(());
        }
        match &expr.operation {
            Operation::Column(_) | Operation::Constant(_) => self.emit_with(ExprStep::new(ExprOp::Load), expr),
            Operation::If(..) => self.conditional(expr),
            Operation::Guarded(..) => self.guarded(expr),
            Operation::In(..) | Operation::Call(..) => unreachable!("it is a stage of its own"),
            Operation::Cast(a, mode) => self.unary(expr, cast_step(a, &expr.data_type).map(|it| it.in_mode(*mode)), a),
            Operation::Part(part, a) => self.unary(expr, Some(ExprStep::part(*part, &a.data_type)), a),
            Operation::Arithmetic(operation, a, b, mode) => self.arithmetic(expr, *operation, a, b, *mode),
            _ => self.truth(expr).and_then(|()| self.emit(ExprStep::new(ExprOp::TruthToNumber))),
        }?;
        self.held = Some((expr, self.open_slots));
        Ok(())
    }

    /// A row that an earlier stage marked has a 1 where only 0 is in range.
    fn guarded(&mut self, mut expr: &'a Term) -> Result<()> {
        while let Operation::Guarded(overflows, value) = &expr.operation {
            self.unary(
                expr,
                Some(ExprStep::checked(ExprOp::Exact, &(0..=0)).with_constant(Value::Exact(0))),
                overflows,
            )?;
            expr = value;
        }
        self.number(expr)
    }

    fn number_to_truth(&mut self) -> Result<()> {
        self.emit(ExprStep::comparing(ExprOp::CompareExact, Comparison::NotEqual).with_constant(Value::Exact(0)))
    }

    fn is_null(&mut self, value: &'a Term) -> Result<()> {
        if let Operation::Column(index) = value.operation {
            let index = self.source(Source::Column(index, Storage::Opaque));
            self.emit(ExprStep { operand: ExprOperand::Column, index, ..ExprStep::new(ExprOp::Load) })?;
        } else {
            self.number(value)?;
        }
        self.emit(ExprStep::new(ExprOp::IsNull))
    }

    /// The first term comes before the slot opens, so that what nests to the left needs no more slots.
    fn junction(&mut self, junction: Junction, terms: &'a [Term]) -> Result<()> {
        let step = |op| ExprStep { is_negated: junction == Junction::And, ..ExprStep::new(op) };
        self.truth(&terms[0])?;
        let [_, middle @ .., last] = terms else { return Ok(()) };
        let slot = self.open(step(ExprOp::OpenJunction))?;
        for term in middle {
            self.truth(term)?;
            self.emit(step(ExprOp::Decide))?;
        }
        self.truth(last)?;
        self.close(step(ExprOp::CloseJunction).at(slot))
    }

    /// A chain of conditionals, each the last branch of the one before, shares one slot.
    fn conditional(&mut self, mut expr: &'a Term) -> Result<()> {
        let slot = self.open_slots;
        while let Operation::If(condition, then, otherwise) = &expr.operation {
            self.truth(condition)?;
            if self.open_slots == slot {
                self.open(ExprStep::new(ExprOp::OpenConditional))?;
            } else {
                self.emit(ExprStep::new(ExprOp::Choose))?;
            }
            self.number(then)?;
            self.emit(ExprStep::new(ExprOp::Keep).at(slot))?;
            self.forget_inside(slot);
            expr = otherwise;
        }
        self.number(expr)?;
        self.close(ExprStep::new(ExprOp::CloseConditional).at(slot))
    }

    /// A number holds only the start of a string, so the step names both columns. Strings are always leaves.
    fn strings(&mut self, test: ExprStep, a: &'a Term, b: &'a Term) -> Result<()> {
        self.number(a)?;
        let left = self.source_of(a).into();
        self.emit_with(ExprStep { left, ..test }, b)
    }

    fn arithmetic(
        &mut self,
        expr: &'a Term,
        operation: Arithmetic,
        a: &'a Term,
        b: &'a Term,
        mode: Overflow,
    ) -> Result<()> {
        let step = if expr.class() == Class::Float {
            ExprStep::float(operation, &expr.data_type)
        } else {
            let scaling = Scaling::of_arithmetic(operation, &a.data_type, &b.data_type, &expr.data_type);
            let can_overflow = scaling.can_fail(operation, a.range(), b.range());
            ExprStep::exact(operation, &scaling, can_overflow)
        };
        let step = step.in_mode(mode);
        // Spark evaluates a divisor first.
        if operation.divides() { self.binary(step.swapped(), b, a) } else { self.binary(step, a, b) }?;
        self.blame(expr);
        Ok(())
    }

    fn unary(&mut self, expr: &'a Term, step: Option<ExprStep>, value: &'a Term) -> Result<()> {
        self.number(value)?;
        if let Some(step) = step {
            self.emit(step)?;
            self.blame(expr);
        }
        Ok(())
    }

    /// A leaf is the step's operand. Where there is none, or a null on the left must keep the right from being
    /// evaluated, the left waits in a slot.
    fn binary(&mut self, step: ExprStep, a: &'a Term, b: &'a Term) -> Result<()> {
        let is_constant = matches!(a.operation, Operation::Constant(_));
        if b.is_leaf() && !is_constant {
            self.number(a)?;
            self.emit_with(step, b)
        } else if a.is_leaf() && !a.is_nullable(self.has_nulls) {
            self.number(b)?;
            self.emit_with(step.swapped(), a)
        } else {
            self.number(a)?;
            let index = self.open(ExprStep::new(ExprOp::Hold))?;
            self.number(b)?;
            self.close(ExprStep { operand: ExprOperand::Slot, index, ..step.swapped() })
        }
    }

    fn emit_with(&mut self, step: ExprStep, leaf: &'a Term) -> Result<()> {
        let step = match &leaf.operation {
            Operation::Constant(constant) if leaf.class() != Class::Bytes => step.with_constant(constant.value()),
            Operation::Constant(constant) => step.with_constant(constant.value()).at(self.source_of(leaf)),
            _ => ExprStep { operand: ExprOperand::Column, index: self.source_of(leaf), ..step },
        };
        self.emit(step)
    }

    fn emit(&mut self, step: ExprStep) -> Result<()> {
        use ExprOp::*;
        if self.program.steps.len() >> EXPR_STEP_BITS != 0 {
            return Err(error!(Unsupported, "the expression takes more than 2^{EXPR_STEP_BITS} steps on a GPU"));
        }
        if matches!(
            step.op,
            Load | Exact
                | Float
                | ExactToFloat
                | FloatToInteger
                | FloatToDecimal
                | TakePart
                | TruthToNumber
                | CloseConditional
        ) {
            self.held = None;
        }
        self.program.steps.push(step);
        Ok(())
    }

    /// Notes what the last step computes, if its overflow is an error.
    fn blame(&mut self, expr: &'a Term) {
        let last = self.program.steps.len() - 1;
        if self.program.steps[last].overflow == ExprOverflow::Raise {
            self.program.raising_steps.push((last, expr.clone()));
        }
    }

    fn open(&mut self, step: ExprStep) -> Result<u32> {
        let slot = self.open_slots;
        if slot == EXPR_SLOTS {
            return Err(error!(Internal, "a stage needs more than {EXPR_SLOTS} slots"));
        }
        self.open_slots += 1;
        self.emit(step.at(slot)).map(|()| slot)
    }

    fn close(&mut self, step: ExprStep) -> Result<()> {
        self.open_slots -= 1;
        self.forget_inside(self.open_slots);
        self.emit(step)
    }

    /// Rows are about to be active that were not while this slot was open.
    fn forget_inside(&mut self, slot: u32) {
        self.held = self.held.filter(|(_, open_slots)| *open_slots <= slot);
    }

    /// A null has no bytes, and they are never asked for.
    fn source_of(&mut self, leaf: &Term) -> u32 {
        let start = self.program.strings.len() as u64;
        match &leaf.operation {
            Operation::Column(index) => return self.source(Source::Column(*index, Storage::of(&leaf.data_type))),
            Operation::Constant(Constant::Bytes(bytes)) => self.program.strings.extend(bytes),
            _ => {}
        }
        self.source(Source::String(start..self.program.strings.len() as u64))
    }

    fn source(&mut self, source: Source) -> u32 {
        self.program.sources.push(source);
        self.program.sources.len() as u32 - 1
    }
}

/// There is none where the number stays as it is.
fn cast_step(value: &Term, to: &DataType) -> Option<ExprStep> {
    let (from, is_single) = (&value.data_type, *to == DataType::Float32);
    match (Class::of(from), Class::of(to)) {
        (Class::Float, Class::Float) => {
            is_single.then(|| ExprStep::float(Arithmetic::Multiply, to).with_constant(Value::Float(1.0)))
        }
        (Class::Float, Class::Decimal) => Some(ExprStep {
            left_up: scale_of(to) as u8,
            ..ExprStep::checked(ExprOp::FloatToDecimal, &exact_range(to))
        }),
        (Class::Float, _) => Some(ExprStep::checked(ExprOp::FloatToInteger, &exact_range(to))),
        (_, Class::Float) => {
            Some(ExprStep { down: scale_of(from) as u8, is_single, ..ExprStep::new(ExprOp::ExactToFloat) })
        }
        _ => {
            let scaling = Scaling::of_cast(from, to);
            let can_overflow = scaling.can_fail(Arithmetic::Add, value.range(), 0..=0);
            let step = ExprStep::exact(Arithmetic::Add, &scaling, can_overflow).with_constant(Value::Exact(0));
            (can_overflow || scale_of(from) != scale_of(to)).then_some(step)
        }
    }
}

fn is_same(a: &Term, b: &Term) -> bool {
    a == b || matches!((&a.operation, &b.operation), (Operation::Column(a), Operation::Column(b)) if a == b)
}
