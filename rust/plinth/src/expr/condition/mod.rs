//! Judges a boolean expression by summaries of its columns, with no rows, so that a scan can skip what cannot pass.
//!
//! This is interval analysis. An [`Extent`] bounds each column, and every operation maps the values that are `Possible`
//! for its operands to those for its result.

mod extent;
mod possible;

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

pub(crate) use self::extent::Extent;
use self::extent::uncast;
use self::possible::{Interval, Possible};
use super::Expr;
use super::check::Checker;
use super::number::Value;
use super::tree::{Comparison, Junction};
use super::typed::{Constant, Operation, Set, Term};
use super::types::Class;
use crate::error::error;
use crate::limits::deeper;
use crate::{Overflow, Result, Scalar, Schema};

/// A part of up to this size is judged again wherever it is used, which is quicker than remembering it.
const MOST_REPEATED_PARTS: u64 = 16;

/// A boolean expression that has met its schema. Its methods take an [`Extent`] for each of the schema's fields.
pub(crate) struct Condition(Term);

/// What may happen if a condition is evaluated for some rows. A flag that is false is a guarantee.
#[derive(Clone, Copy)]
pub(crate) struct Verdict {
    pub may_pass: bool,
    /// Whether it may be false or null.
    pub may_refuse: bool,
    pub may_overflow: bool,
}

impl Verdict {
    /// Whether leaving the rows unread changes neither the result nor the error.
    pub fn rules_out(self) -> bool {
        !self.may_pass && !self.may_overflow
    }

    pub fn passes_all(self) -> bool {
        !self.may_refuse && !self.may_overflow
    }
}

/// Says whether a column surely lacks a value of its stored type, as a dictionary or a Bloom filter can.
pub(crate) type Lacks<'a> = &'a mut dyn FnMut(usize, Scalar) -> bool;

impl Condition {
    pub fn new(expr: &Expr, schema: &Schema) -> Result<Self> {
        let typed = Checker::new(schema).check(expr)?;
        match typed.class() {
            Class::Boolean | Class::Null => Ok(Self(typed)),
            _ => Err(error!(InvalidArgument, "{} is {}, not boolean", expr.brief(), typed.data_type)),
        }
    }

    pub fn judge(&self, extents: &[Extent]) -> Verdict {
        Judge::new(extents, None).verdict(&self.0)
    }

    /// The same, asking about each constant that a column may equal. The questions do not depend on the answers.
    pub fn judge_asking(&self, extents: &[Extent], lacks: Lacks<'_>) -> Verdict {
        Judge::new(extents, Some(lacks)).verdict(&self.0)
    }

    /// A guess at the share of the rows that pass, if values are spread evenly between their bounds.
    pub fn share_passing(&self, extents: &[Extent]) -> f64 {
        if self.0.source.is_modest() { Judge::new(extents, None).share(&self.0) } else { 1.0 }
    }
}

struct Judge<'a, 'b> {
    extents: &'a [Extent],
    lacks: Option<Lacks<'b>>,
    judged: HashMap<&'a Term, Possible<'a>>,
}

impl<'a, 'b> Judge<'a, 'b> {
    fn new(extents: &'a [Extent], lacks: Option<Lacks<'b>>) -> Self {
        Self { extents, lacks, judged: HashMap::new() }
    }

    fn verdict(&mut self, condition: &'a Term) -> Verdict {
        let found = self.possible(condition);
        Verdict {
            may_pass: found.may_be(true),
            may_refuse: found.may_be(false) || found.null,
            may_overflow: found.overflow,
        }
    }

    fn possible(&mut self, expr: &'a Term) -> Possible<'a> {
        if expr.size <= MOST_REPEATED_PARTS {
            return self.work_out(expr);
        }
        let found = self.judged.get(expr).copied().unwrap_or_else(|| deeper(|| self.work_out(expr)));
        *self.judged.entry(expr).or_insert(found)
    }

    fn work_out(&mut self, expr: &'a Term) -> Possible<'a> {
        match &expr.operation {
            Operation::Column(index) => self.extents[*index].possible(&expr.data_type),
            Operation::Constant(constant) => Possible::only(constant.value()),
            Operation::Compare(comparison, a, b) => self.compare(*comparison, a, b),
            Operation::Match(pattern, text, sought) => self.possible(text).matches(*pattern, self.possible(sought)),
            Operation::Part(part, time) => self.possible(time).part(*part, &time.data_type),
            Operation::IsNull(value) => {
                let value = self.possible(value);
                Possible { overflow: value.overflow, ..Possible::truths(value.has_values(), value.null) }
            }
            Operation::Not(value) => {
                let value = self.possible(value);
                Possible::truths(value.may_be(true), value.may_be(false)).or(value.without_values())
            }
            Operation::Junction(junction, terms) => self.junction(*junction == Junction::Or, terms),
            Operation::If(condition, then, otherwise) => self.conditional(condition, then, otherwise),
            Operation::Cast(value, mode) => {
                let from = self.possible(value);
                in_mode(from.cast(&value.data_type, &expr.data_type), *mode, from.overflow)
            }
            Operation::Arithmetic(operation, a, b, mode) => {
                let (left, right, types) =
                    (self.possible(a), self.possible(b), [&a.data_type, &b.data_type, &expr.data_type]);
                in_mode(left.arithmetic(*operation, right, types), *mode, left.overflow || right.overflow)
            }
            Operation::In(value, set) => self.is_in(value, set),
            Operation::Call(function, arguments, mode) => {
                let overflow = arguments
                    .iter()
                    .fold(function.raises(*mode), |any, argument| any | self.possible(argument).overflow);
                Possible { overflow, ..Possible::failure(&expr.data_type) }
            }
            Operation::Guarded(..) => unreachable!("only stages have them"),
        }
    }

    fn is_in(&mut self, value: &'a Term, set: &'a Set) -> Possible<'a> {
        let values = self.possible(value);
        let can_have = |order, item: &Constant| values.can_have(order, Possible::only(item.value()));
        let start =
            set.items.partition_point(|item| !can_have(Ordering::Less, item) && !can_have(Ordering::Equal, item));
        let end =
            set.items.partition_point(|item| can_have(Ordering::Greater, item) || can_have(Ordering::Equal, item));
        let mut within = set.items[start.min(end)..end].iter().filter(|item| can_have(Ordering::Equal, item));
        let may_be_found = match self.lacks {
            Some(_) => within.fold(false, |any, item| any | !self.lacks_value(value, item)),
            None => within.next().is_some(),
        };
        let answers =
            Possible { null: set.has_null, ..Possible::truths(values.has_values() && !set.has_null, may_be_found) };
        answers.or(values.without_values())
    }

    fn compare(&mut self, comparison: Comparison, a: &'a Term, b: &'a Term) -> Possible<'a> {
        let (left, right) = (self.possible(a), self.possible(b));
        let tests_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter().filter(|&order| {
            left.can_have(order, right) && !(order.is_eq() && tests_equality && self.never_meet(a, b))
        });
        let truths = orders.map(|order| Possible::only(Value::Exact(comparison.accepts(order).into())));
        truths.fold(left.without_values().or(right.without_values()), Possible::or)
    }

    /// Whether one side is a constant, and the other a column that lacks it.
    fn never_meet(&mut self, a: &Term, b: &Term) -> bool {
        match (&a.operation, &b.operation) {
            (_, Operation::Constant(constant)) => self.lacks_value(a, constant),
            (Operation::Constant(constant), _) => self.lacks_value(b, constant),
            _ => false,
        }
    }

    fn lacks_value(&mut self, side: &Term, constant: &Constant) -> bool {
        let Some(lacks) = &mut self.lacks else { return false };
        stored_value(self.extents, side, constant.value()).is_some_and(|(column, value)| lacks(column, value))
    }

    /// A term that no row reaches cannot overflow.
    fn junction(&mut self, decisive: bool, terms: &'a [Term]) -> Possible<'a> {
        let (mut some_decides, mut none_decides, mut is_reached) = (false, true, true);
        let (mut null, mut overflow) = (false, false);
        for term in terms {
            let term = self.possible(term);
            overflow |= is_reached && term.overflow;
            null |= term.null;
            some_decides |= term.may_be(decisive);
            none_decides &= term.may_be(!decisive);
            is_reached &= term.may_be(!decisive) || term.null;
        }
        let (may_be_false, may_be_true) =
            if decisive { (none_decides, some_decides) } else { (some_decides, none_decides) };
        Possible { null: null && is_reached, overflow, ..Possible::truths(may_be_false, may_be_true) }
    }

    fn conditional(&mut self, condition: &'a Term, then: &'a Term, otherwise: &'a Term) -> Possible<'a> {
        let Verdict { may_pass, may_refuse, may_overflow } = self.verdict(condition);
        let branches = [(may_pass, self.possible(then)), (may_refuse, self.possible(otherwise))];
        let chosen = branches.into_iter().filter_map(|(is_chosen, branch)| is_chosen.then_some(branch));
        chosen.fold(Possible { overflow: may_overflow, ..Possible::default() }, Possible::or)
    }

    /// A test that bounds say nothing of counts as rarely true.
    fn share(&mut self, condition: &'a Term) -> f64 {
        match &condition.operation {
            Operation::Not(inner) => 1.0 - self.share(inner),
            Operation::Junction(Junction::And, terms) => self.share_of_all(terms),
            Operation::Junction(Junction::Or, terms) => {
                1.0 - terms.iter().map(|term| 1.0 - self.share(term)).product::<f64>()
            }
            Operation::Compare(comparison, a, b) if self.verdict(condition).may_pass => {
                match (comparison, share_below(self.possible(a), self.possible(b))) {
                    (Comparison::NotEqual, _) => 1.0,
                    (Comparison::Less | Comparison::LessOrEqual, Some(below)) => below,
                    (Comparison::Greater | Comparison::GreaterOrEqual, Some(below)) => 1.0 - below,
                    _ => self.certainty(condition),
                }
            }
            _ => self.certainty(condition),
        }
    }

    /// Terms count as independent, but for those on one column: each end of a range refuses other rows.
    fn share_of_all(&mut self, terms: &'a [Term]) -> f64 {
        let mut refused = BTreeMap::<_, f64>::new();
        for (place, term) in terms.iter().enumerate() {
            let column =
                if let Operation::Compare(_, a, b) = &term.operation { column_of(a).or(column_of(b)) } else { None };
            *refused.entry(column.ok_or(place)).or_default() += 1.0 - self.share(term);
        }
        refused.values().map(|share| (1.0 - share).max(0.0)).product()
    }

    fn certainty(&mut self, condition: &'a Term) -> f64 {
        let found = self.possible(condition);
        f64::from(found.may_be(true) && !found.may_be(false))
    }
}

/// An operation that does not raise has only the overflows that it `inherits`.
fn in_mode(results: Possible<'_>, mode: Overflow, inherits: bool) -> Possible<'_> {
    Possible { overflow: if mode == Overflow::Raise { results.overflow } else { inherits }, ..results }
}

/// The column that `side` is, under any casts.
fn column_of(side: &Term) -> Option<usize> {
    match &side.operation {
        Operation::Column(index) => Some(*index),
        Operation::Cast(inner, _) => column_of(inner),
        _ => None,
    }
}

/// That column, and the only value stored in it that could make `side` equal `value`.
fn stored_value(extents: &[Extent], side: &Term, value: Value<'_>) -> Option<(usize, Scalar)> {
    match &side.operation {
        Operation::Column(index) => Some((*index, extents[*index].stored(value, &side.data_type)?)),
        // Wrapping gives one value for many.
        Operation::Cast(inner, Overflow::Raise | Overflow::Null) => {
            deeper(|| stored_value(extents, inner, uncast(value, &inner.data_type, &side.data_type)?))
        }
        _ => None,
    }
}

/// How much of the range of `a - b` is negative, for numbers that have such a range.
fn share_below(a: Possible<'_>, b: Possible<'_>) -> Option<f64> {
    let ends = |interval: Interval<'_>| match (interval.low, interval.high) {
        (Value::Exact(low), Value::Exact(high)) => Some((low as f64, high as f64)),
        (Value::Float(low), Value::Float(high)) => Some((low, high)),
        _ => None,
    };
    let ((a_low, a_high), (b_low, b_high)) = (ends(a.interval?)?, ends(b.interval?)?);
    let share = (b_high - a_low) / (a_high - a_low + b_high - b_low);
    share.is_finite().then(|| share.clamp(0.0, 1.0))
}
