//! Cuts the graph of some expressions into stages, each of which makes one column in one pass.
//!
//! A part gets a stage of its own if a primitive computes it, as one does every string and nested value, if it is
//! costly and used more than once, or if it is too deep for the evaluator. It is then computed for every row, even
//! those that will not reach it. So such a stage does not fail: it makes a second column, of the rows that overflowed,
//! and whatever reaches one of those overflows too.

use std::collections::HashMap;
use std::sync::Arc;

use super::abi::EXPR_SLOTS;
use super::evaluate::Evaluation;
use super::tree::{Comparison, Junction};
use super::typed::{Constant, Operation, Set, Term};
use super::types::Class;
use crate::error::error;
use crate::limits::{EXPRESSION_PARTS, deeper};
use crate::{DataType, Overflow, Result};

/// Computing this many parts again, in registers, is cheaper than a trip through memory.
const MOST_REPEATED_PARTS: u64 = 16;
/// The CPU's evaluator recurses this deep for each row.
const MOST_LEVELS: u32 = 48;

/// Columns are numbered as *slots*: first the inputs, and then two for each stage, its values and its overflows.
pub(super) struct Stages {
    pub inputs: usize,
    pub list: Vec<Stage>,
    /// The slot of each expression's values.
    pub outputs: Vec<usize>,
}

pub(super) struct Stage {
    /// The slots of its columns.
    pub reads: Vec<usize>,
    pub action: Action,
}

pub(super) enum Action {
    Evaluate(Evaluation),
    /// Runs the term's function.
    Call(Term),
    /// Takes the branch that its first column names, as a value of this type.
    Choose(DataType),
    /// Gives the place of each value in the set, as an int32, or -1.
    LookUp(Arc<Set>),
    /// Makes one row, which a function's rows can share.
    Constant(DataType, Constant),
    /// Makes a column of such a row.
    Repeat,
}

impl Stages {
    /// The terms' columns must be below `inputs`.
    pub fn of(roots: &[Term], inputs: usize) -> Result<Self> {
        let stages = Self { inputs, list: Vec::new(), outputs: Vec::new() };
        let (uses, lowered, stored) = (count_uses(roots), HashMap::new(), HashMap::new());
        let mut planner = Planner { stages, uses, lowered, stored };
        for root in roots {
            let lowered = planner.lower(root)?;
            let slot = planner.output(&lowered)?;
            planner.stages.outputs.push(slot);
        }
        Ok(planner.stages)
    }

    /// The slot of a stage's values. The next has its overflows.
    pub fn slot_of(&self, stage: usize) -> usize {
        self.inputs + 2 * stage
    }

    pub fn stage_of(&self, slot: usize) -> usize {
        (slot - self.inputs) / 2
    }
}

#[expect(clippy::mutable_key_type, reason = "a term's hash is of its address")]
fn count_uses(roots: &[Term]) -> HashMap<Term, usize> {
    let (mut uses, mut unvisited) = (HashMap::new(), Vec::from_iter(roots));
    while let Some(term) = unvisited.pop() {
        if *uses.entry(term.clone()).and_modify(|count| *count += 1).or_insert(1) == 1 {
            unvisited.extend(term.operation.operands());
        }
    }
    uses
}

/// A tree that one pass can evaluate, whose columns are slots.
#[derive(Clone)]
struct Lowered {
    term: Term,
    levels: u32,
    /// No more of the kernel's slots than this are open at once.
    open_slots: u32,
    can_overflow: bool,
}

impl Lowered {
    /// The operands of `term` must be those that are given.
    fn new(term: Term, operands: &[Self]) -> Self {
        let most = |operands: &[Self], of: fn(&Self) -> u32| operands.iter().map(of).max().unwrap_or(0);
        let (levels, slots) = (|it: &Self| it.levels, |it: &Self| it.open_slots);
        let (levels, open_slots) = match (&term.operation, operands) {
            // Each `when` of a `case` takes the place of the one before.
            (Operation::If(.., last), [first @ .., otherwise]) if matches!(last.operation, Operation::If(..)) => {
                (otherwise.levels.max(1 + most(first, levels)), otherwise.open_slots.max(1 + most(first, slots)))
            }
            (Operation::Arithmetic(operation, ..), [a, b]) if b.term.is_leaf() && !operation.divides() => {
                (1 + a.levels, a.open_slots.max(1))
            }
            (_, [] | [_]) => (1 + most(operands, levels), most(operands, slots)),
            _ => (1 + most(operands, levels), 1 + most(operands, slots)),
        };
        let raises = matches!(
            term.operation,
            Operation::Cast(_, Overflow::Raise)
                | Operation::Arithmetic(.., Overflow::Raise)
                | Operation::Part(..)
                | Operation::Guarded(..)
        );
        Self { term, levels, open_slots, can_overflow: raises || operands.iter().any(|operand| operand.can_overflow) }
    }

    /// Has `build` make an operation of some operands. Messages call it what they call `original`.
    fn of<const COUNT: usize>(
        original: &Term,
        to: DataType,
        operands: [Self; COUNT],
        build: impl FnOnce([Term; COUNT]) -> Operation,
    ) -> Self {
        let operation = build(operands.each_ref().map(|operand| operand.term.clone()));
        Self::new(Term::new(to, operation, &original.source), &operands)
    }

    fn leaf(original: &Term, to: DataType, operation: Operation) -> Self {
        Self::of(original, to, [], |[]| operation)
    }

    fn constant(original: &Term, to: DataType, number: usize) -> Self {
        Self::leaf(original, to, Operation::Constant(Constant::Exact(number as i128)))
    }

    /// The same value, except that it overflows in the rows that the slot of `failures` marks.
    fn guarded(self, failures: Option<usize>) -> Self {
        let (Some(slot), original) = (failures, self.term.clone()) else { return self };
        let failures = Self::leaf(&original, DataType::Boolean, Operation::Column(slot));
        Self::of(&original, original.data_type.clone(), [failures, self], |[a, b]| Operation::Guarded(a, b))
    }

    fn tested_for_null(self) -> Self {
        Self::of(&self.term.clone(), DataType::Boolean, [self], |[a]| Operation::IsNull(a))
    }

    fn if_else(self, then: Self, otherwise: Self) -> Self {
        let original = then.term.clone();
        Self::of(&original, original.data_type.clone(), [self, then, otherwise], |[a, b, c]| Operation::If(a, b, c))
    }
}

/// A slot or a constant, and the slot of the rows in which it has overflowed.
#[derive(Clone)]
struct Stored {
    leaf: Lowered,
    failures: Option<usize>,
}

impl Stored {
    fn in_slot(original: &Term, data_type: &DataType, slot: usize, failures: Option<usize>) -> Self {
        Self { leaf: Lowered::leaf(original, data_type.clone(), Operation::Column(slot)), failures }
    }

    /// The inverse of [`Self::read`]. It is `None` for a tree that has more to compute.
    fn of(lowered: &Lowered) -> Option<Self> {
        let (value, failures) = match &lowered.term.operation {
            Operation::Guarded(failures, value) => match failures.operation {
                Operation::Column(slot) => (value, Some(slot)),
                _ => return None,
            },
            _ => (&lowered.term, None),
        };
        value.is_leaf().then(|| Self { leaf: Lowered::new(value.clone(), &[]), failures })
    }

    fn read(self) -> Lowered {
        self.leaf.guarded(self.failures)
    }
}

struct Planner {
    stages: Stages,
    uses: HashMap<Term, usize>,
    lowered: HashMap<Term, Lowered>,
    /// The slot of each lowered term that has a stage, and whether that defers its overflows.
    stored: HashMap<(Term, bool), usize>,
}

impl Planner {
    fn lower(&mut self, term: &Term) -> Result<Lowered> {
        if let Some(known) = self.lowered.get(term) {
            return Ok(known.clone());
        }
        let mut lowered = deeper(|| match &term.operation {
            Operation::Call(function, arguments, mode) => {
                let arguments = self.store_all(arguments)?;
                let slot = self.apply(Action::Call(term.clone()), &arguments)?;
                let own = function.raises(*mode).then_some(slot + 1);
                let failures = self.failures_of(term, &arguments, function.takes_nulls(), own)?;
                Ok(Stored::in_slot(term, &term.data_type, slot, failures).read())
            }
            Operation::In(value, set) => self.look_up(term, set, value),
            Operation::If(..) if !is_evaluated(term) => self.choose(term),
            operation if !operation.operands().into_iter().all(is_evaluated) => {
                let operands = self.store_all(operation.operands())?;
                let failures = self.failures_of(term, &operands, false, None)?;
                Ok(with_operands(term, &Vec::from_iter(operands.into_iter().map(|it| it.leaf))).guarded(failures))
            }
            operation => {
                let operands = operation.operands().into_iter().map(|operand| self.lower(operand));
                Ok(with_operands(term, &operands.collect::<Result<Vec<_>>>()?))
            }
        })?;
        let is_costly = self.uses[term] > 1 && lowered.term.size > MOST_REPEATED_PARTS;
        if is_costly || lowered.levels >= MOST_LEVELS || lowered.open_slots >= EXPR_SLOTS - 2 {
            lowered = self.store(&lowered)?.read();
        }
        self.lowered.insert(term.clone(), lowered.clone());
        Ok(lowered)
    }

    /// Adds a stage for a primitive, after those of its constants.
    fn apply(&mut self, action: Action, arguments: &[Stored]) -> Result<usize> {
        let reads = arguments.iter().map(|argument| self.slot(&argument.leaf, false)).collect::<Result<_>>()?;
        Ok(self.add(Stage { reads, action }))
    }

    /// The slot that marks the rows in which an operation fails: where one of its operands does, or where its `own`
    /// slot says so. As in Spark, the operands after a null one do not count, unless it `takes_nulls`.
    fn failures_of(
        &mut self,
        original: &Term,
        operands: &[Stored],
        takes_nulls: bool,
        own: Option<usize>,
    ) -> Result<Option<usize>> {
        let operands = &operands[..operands.iter().rposition(|it| it.failures.is_some()).map_or(0, |last| last + 1)];
        if let ([], _) | ([_], None) = (operands, own) {
            return Ok(operands.first().map_or(own, |only| only.failures));
        }
        let goes_on = Lowered::constant(original, DataType::Boolean, 0);
        let stops =
            |operand: &Stored| if takes_nulls { goes_on.clone() } else { operand.leaf.clone().tested_for_null() };
        let tests = operands.iter().map(|operand| stops(operand).guarded(operand.failures));
        let tests = Vec::from_iter(tests.chain([goes_on.clone().guarded(own)]));
        let any = Operation::Junction(Junction::Or, tests.iter().map(|test| test.term.clone()).collect());
        Ok(self.store(&Lowered::new(goes_on.term.computed_by(any), &tests))?.failures)
    }

    /// A chain of conditionals, as the place of each row's branch and then a choice among the branches' columns.
    fn choose(&mut self, original: &Term) -> Result<Lowered> {
        let (mut rest, mut conditions, mut branches) = (original, Vec::new(), Vec::new());
        while let Operation::If(condition, then, otherwise) = &rest.operation
            && (rest == original || self.uses[rest] == 1)
        {
            conditions.push(self.lower(condition)?);
            branches.push(then);
            rest = otherwise;
        }
        let branches = self.store_all(branches.into_iter().chain([rest]))?;
        let place_of =
            |place: usize| Lowered::constant(original, DataType::Int32, place).guarded(branches[place].failures);
        let last = place_of(conditions.len());
        let places =
            conditions.into_iter().enumerate().rfold(last, |rest, (place, it)| it.if_else(place_of(place), rest));
        let places = self.store(&places)?;
        let slot =
            self.apply(Action::Choose(original.data_type.clone()), &[vec![places.clone()], branches].concat())?;
        Ok(Stored::in_slot(original, &original.data_type, slot, places.failures).read())
    }

    /// `if(value is null, null, place >= 0)`. If the set has a null, `if(place >= 0, true, null)`.
    fn look_up(&mut self, original: &Term, set: &Arc<Set>, value: &Term) -> Result<Lowered> {
        let value = self.store_all([value])?;
        let place = self.apply(Action::LookUp(set.clone()), &value)?;
        let sides = [
            Stored::in_slot(original, &DataType::Int32, place, None).leaf,
            Lowered::constant(original, DataType::Int32, 0),
        ];
        let is_found = Lowered::of(original, DataType::Boolean, sides, |[a, b]| {
            Operation::Compare(Comparison::GreaterOrEqual, a, b)
        });
        let null = Lowered::leaf(original, DataType::Boolean, Operation::Constant(Constant::Null));
        let result = match set.has_null {
            true => is_found.if_else(Lowered::constant(original, DataType::Boolean, 1), null),
            false => value[0].leaf.clone().tested_for_null().if_else(null, is_found),
        };
        Ok(result.guarded(value[0].failures))
    }

    fn store_all<'a>(&mut self, terms: impl IntoIterator<Item = &'a Term>) -> Result<Vec<Stored>> {
        terms.into_iter().map(|term| self.lower(term).and_then(|lowered| self.store(&lowered))).collect()
    }

    /// Adds a stage that notes its overflows, if need be.
    fn store(&mut self, lowered: &Lowered) -> Result<Stored> {
        if let Some(stored) = Stored::of(lowered) {
            return Ok(stored);
        }
        let (term, slot) = (&lowered.term, self.slot(lowered, lowered.can_overflow)?);
        Ok(Stored::in_slot(term, &term.data_type, slot, lowered.can_overflow.then_some(slot + 1)))
    }

    /// The slot of a result, whose overflows are errors.
    fn output(&mut self, lowered: &Lowered) -> Result<usize> {
        let Some(Stored { leaf, failures }) = Stored::of(lowered) else { return self.slot(lowered, false) };
        if failures.is_some() {
            self.slot(&Lowered::constant(&leaf.term, DataType::Boolean, 0).guarded(failures), false)?;
        }
        let stage = match leaf.term.constant() {
            None => return self.slot(&leaf, false),
            Some(_) if is_evaluated(&leaf.term) && leaf.term.data_type != DataType::Null => {
                evaluation(&leaf.term, false)
            }
            Some(_) => Stage { reads: vec![self.slot(&leaf, false)?], action: Action::Repeat },
        };
        Ok(self.add(stage))
    }

    /// The slot that holds a term's values, for which it adds a stage if need be.
    fn slot(&mut self, lowered: &Lowered, defers: bool) -> Result<usize> {
        let term = &lowered.term;
        if let Some(known) = self.stored.get(&(term.clone(), defers)) {
            return Ok(*known);
        }
        let stage = match &term.operation {
            Operation::Column(slot) => return Ok(*slot),
            Operation::Constant(constant) => {
                Stage { reads: Vec::new(), action: Action::Constant(term.data_type.clone(), constant.clone()) }
            }
            _ if term.size > EXPRESSION_PARTS => {
                let brief = term.source.brief();
                return Err(error!(Unsupported, "{brief} has over {EXPRESSION_PARTS} parts that cannot be cut up"));
            }
            _ => evaluation(term, defers),
        };
        let slot = self.add(stage);
        self.stored.insert((term.clone(), defers), slot);
        Ok(slot)
    }

    fn add(&mut self, stage: Stage) -> usize {
        self.stages.list.push(stage);
        self.stages.slot_of(self.stages.list.len() - 1)
    }
}

fn evaluation(term: &Term, defers: bool) -> Stage {
    let mut places = Places::default();
    let evaluation = Evaluation::new(places.renumber(term), defers);
    Stage { reads: places.slots, action: Action::Evaluate(evaluation) }
}

/// Whether the evaluator can hold its values. Others it can only test, as leaves.
fn is_evaluated(term: &Term) -> bool {
    !matches!(term.class(), Class::Bytes | Class::Opaque)
}

fn with_operands(term: &Term, operands: &[Lowered]) -> Lowered {
    let mut next = operands.iter().map(|operand| operand.term.clone());
    Lowered::new(term.computed_by(term.operation.map_operands(|_| next.next().expect("each was lowered"))), operands)
}

/// Numbers the slots that one stage reads from 0, so that its cost does not grow with the others.
#[derive(Default)]
struct Places {
    slots: Vec<usize>,
    of_slots: HashMap<usize, usize>,
    renumbered: HashMap<Term, Term>,
}

impl Places {
    fn renumber(&mut self, term: &Term) -> Term {
        if let Some(known) = self.renumbered.get(term) {
            return known.clone();
        }
        let new = term.computed_by(match &term.operation {
            Operation::Column(slot) => Operation::Column(*self.of_slots.entry(*slot).or_insert_with(|| {
                self.slots.push(*slot);
                self.slots.len() - 1
            })),
            operation => operation.map_operands(|operand| deeper(|| self.renumber(operand))),
        });
        self.renumbered.insert(term.clone(), new.clone());
        new
    }
}
