//! Cuts the graph of some expressions into stages, each of which makes one column in one pass.
//!
//! A part gets a stage of its own if a primitive computes it, if it is costly and used more than once, or if it is too
//! deep for the evaluator. It is then computed for every row, even those that will not reach it. So such a stage does
//! not fail: it makes a second column, of the rows that overflowed, and whatever reaches one of those overflows too.

use std::collections::HashMap;
use std::sync::Arc;

use super::abi::EXPR_SLOTS;
use super::cuda::ProgramCache;
use super::functions::Function;
use super::tree::Comparison;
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
    pub work: Work,
}

pub(super) enum Work {
    Evaluate(Evaluation),
    Call(&'static Function),
    /// Gives the place of each value in the set, as an int32, or -1.
    LookUp(Arc<Set>),
    Nulls,
}

pub(super) struct Evaluation {
    /// Its columns are places in [`Stage::reads`].
    pub expr: Term,
    /// Whether an overflow is noted in a column, and is not an error.
    pub defers: bool,
    pub programs: ProgramCache,
}

impl Stages {
    /// The terms' columns must be below `inputs`.
    pub fn of(roots: &[Term], inputs: usize) -> Result<Self> {
        let stages = Self { inputs, list: Vec::new(), outputs: Vec::new() };
        let (uses, lowered, stored) = (count_uses(roots), HashMap::new(), HashMap::new());
        let mut planner = Planner { stages, uses, lowered, stored };
        for root in roots {
            let lowered = planner.lower(root)?;
            let slot = planner.store(&lowered, false)?;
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
        let operands = term.operation.operands().into_iter().map(|operand| deeper(|| self.lower(operand)));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let mut lowered = match &term.operation {
            Operation::Call(function, _) => {
                self.apply(term, Work::Call(function), term.data_type.clone(), &operands)?
            }
            Operation::In(_, set) => self.look_up(term, set, &operands[0])?,
            operation => {
                let mut next = operands.iter().map(|operand| operand.term.clone());
                Lowered::new(
                    term.computed_by(operation.map_operands(|_| next.next().expect("each was lowered"))),
                    &operands,
                )
            }
        };
        let is_costly = self.uses[term] > 1 && lowered.term.size > MOST_REPEATED_PARTS;
        let is_deep = lowered.levels >= MOST_LEVELS || lowered.open_slots >= EXPR_SLOTS - 2;
        if (is_costly || is_deep) && !matches!(term.class(), Class::Bytes | Class::Null) {
            let slot = self.store(&lowered, true)?;
            lowered = read(term, term.data_type.clone(), slot, lowered.can_overflow.then_some(slot));
        }
        self.lowered.insert(term.clone(), lowered.clone());
        Ok(lowered)
    }

    /// Adds a stage for a primitive, after those of its arguments.
    fn apply(&mut self, original: &Term, work: Work, result: DataType, arguments: &[Lowered]) -> Result<Lowered> {
        let reads = arguments.iter().map(|argument| self.store(argument, true)).collect::<Result<Vec<_>>>()?;
        let fallible =
            Vec::from_iter(reads.iter().zip(arguments).filter(|(_, it)| it.can_overflow).map(|(slot, _)| *slot));
        Ok(read(original, result, self.add(Stage { reads, work }), fallible))
    }

    /// `if(value is null, null, place >= 0)`. If the set has a null, `if(place >= 0, true, null)`.
    fn look_up(&mut self, original: &Term, set: &Arc<Set>, value: &Lowered) -> Result<Lowered> {
        let place = self.apply(original, Work::LookUp(set.clone()), DataType::Int32, std::slice::from_ref(value))?;
        let constant = |to, constant| Lowered::leaf(original, to, Operation::Constant(constant));
        let (zero, null) = (constant(DataType::Int32, Constant::Exact(0)), constant(DataType::Boolean, Constant::Null));
        let is_found = Lowered::of(original, DataType::Boolean, [place, zero], |[a, b]| {
            Operation::Compare(Comparison::GreaterOrEqual, a, b)
        });
        let branches = if set.has_null {
            [is_found, constant(DataType::Boolean, Constant::Exact(1)), null]
        } else {
            let slot = self.store(value, true)?;
            let stored = read(original, value.term.data_type.clone(), slot, value.can_overflow.then_some(slot));
            [Lowered::of(original, DataType::Boolean, [stored], |[a]| Operation::IsNull(a)), null, is_found]
        };
        Ok(Lowered::of(original, DataType::Boolean, branches, |[condition, a, b]| Operation::If(condition, a, b)))
    }

    /// The slot that holds a term's values, for which it adds a stage if need be.
    fn store(&mut self, lowered: &Lowered, defers: bool) -> Result<usize> {
        let (term, defers) = (&lowered.term, defers && lowered.can_overflow);
        if let Some(known) = self.stored.get(&(term.clone(), defers)) {
            return Ok(*known);
        }
        let stage = match (&term.operation, term.class()) {
            (Operation::Column(slot), _) => return Ok(*slot),
            (_, Class::Null) => Stage { reads: Vec::new(), work: Work::Nulls },
            (_, Class::Bytes) => {
                return Err(error!(
                    Unsupported,
                    "{} would make new strings, which can only be tested",
                    term.source.brief()
                ));
            }
            _ if term.size > EXPRESSION_PARTS => {
                return Err(error!(
                    Unsupported,
                    "{} has over {EXPRESSION_PARTS} parts that cannot be cut up",
                    term.source.brief()
                ));
            }
            _ => {
                let mut places = Places::default();
                let expr = places.renumber(term);
                Stage {
                    reads: places.slots,
                    work: Work::Evaluate(Evaluation { expr, defers, programs: ProgramCache::default() }),
                }
            }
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

/// The values in a slot, which overflow wherever those in one of the `fallible` slots did.
fn read(
    original: &Term,
    data_type: DataType,
    slot: usize,
    fallible: impl IntoIterator<Item = usize, IntoIter: DoubleEndedIterator>,
) -> Lowered {
    let values = Lowered::leaf(original, data_type.clone(), Operation::Column(slot));
    fallible.into_iter().rfold(values, |values, slot| {
        let overflows = Lowered::leaf(original, DataType::Boolean, Operation::Column(slot + 1));
        Lowered::of(original, data_type.clone(), [overflows, values], |[overflows, values]| {
            Operation::Guarded(overflows, values)
        })
    })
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
