//! Expressions whose types are known, and whose conversions are all explicit. They form a graph, in which equal parts
//! are one [`Term`].

use std::hash::{Hash, Hasher};
use std::ops::{Deref, RangeInclusive};
use std::sync::Arc;

use super::Expr;
use super::functions::Function;
use super::number::Value;
use super::tree::{Arithmetic, Comparison, Junction, Part, Pattern};
use super::types::{Class, column_range, exact_range};
use crate::limits::deeper;
use crate::{DataType, Error, Overflow};

/// A shared pointer to a [`Typed`]. Equality and hashing go by its address.
#[derive(Clone)]
pub(super) struct Term(Arc<Typed>);

pub(super) struct Typed {
    pub data_type: DataType,
    pub operation: Operation,
    /// What the user wrote, for messages.
    pub source: Expr,
    /// Its parts, where one that is used twice counts twice.
    pub size: u64,
    /// Whether its value may be a column's own.
    passes_on_a_column: bool,
}

/// Operands have one type, except that the decimals, integers and dates of `Arithmetic` keep their own.
#[derive(Clone, Eq, Hash, PartialEq)]
pub(super) enum Operation {
    Column(usize),
    Constant(Constant),
    Compare(Comparison, Term, Term),
    Match(Pattern, Term, Term),
    Part(Part, Term),
    IsNull(Term),
    Not(Term),
    /// It has at least one term.
    Junction(Junction, Vec<Term>),
    If(Term, Term, Term),
    /// Only integers and dates are left to wrap.
    Cast(Term, Overflow),
    Arithmetic(Arithmetic, Term, Term, Overflow),
    /// It becomes a stage of its own, so no evaluator meets it.
    In(Term, Arc<Set>),
    /// So does this.
    Call(&'static Function, Vec<Term>, Overflow),
    /// The second term, but an overflow where the first is true. That is a column of an earlier stage's overflows.
    Guarded(Term, Term),
}

/// A [`Value`] that owns its bytes. Floats are equal if their bits are.
#[derive(Clone, Eq, Hash, PartialEq)]
pub(super) enum Constant {
    Null,
    Exact(i128),
    Float(u64),
    Bytes(Vec<u8>),
}

/// The constants of a long `in`.
#[derive(Eq, Hash, PartialEq)]
pub(super) struct Set {
    /// In order, each once, and without the nulls.
    pub items: Vec<Constant>,
    pub has_null: bool,
}

impl Constant {
    pub fn of(value: Value<'_>) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Exact(number) => Self::Exact(number),
            Value::Float(number) => Self::Float(number.to_bits()),
            Value::Bytes(bytes) => Self::Bytes(bytes.to_vec()),
        }
    }

    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Null => Value::Null,
            Self::Exact(number) => Value::Exact(*number),
            Self::Float(bits) => Value::Float(f64::from_bits(*bits)),
            Self::Bytes(bytes) => Value::Bytes(bytes),
        }
    }
}

impl Operation {
    pub fn operands(&self) -> Vec<&Term> {
        match self {
            Self::Column(_) | Self::Constant(_) => vec![],
            Self::Part(_, a) | Self::IsNull(a) | Self::Not(a) | Self::Cast(a, _) | Self::In(a, _) => vec![a],
            Self::Compare(_, a, b) | Self::Match(_, a, b) | Self::Arithmetic(_, a, b, _) | Self::Guarded(a, b) => {
                vec![a, b]
            }
            Self::If(a, b, c) => vec![a, b, c],
            Self::Junction(_, terms) | Self::Call(_, terms, _) => terms.iter().collect(),
        }
    }

    /// The same operation on what `change` makes of each operand.
    pub fn map_operands(&self, mut change: impl FnMut(&Term) -> Term) -> Self {
        match self {
            Self::Column(_) | Self::Constant(_) => self.clone(),
            Self::Compare(comparison, a, b) => Self::Compare(*comparison, change(a), change(b)),
            Self::Match(pattern, a, b) => Self::Match(*pattern, change(a), change(b)),
            Self::Part(part, a) => Self::Part(*part, change(a)),
            Self::IsNull(a) => Self::IsNull(change(a)),
            Self::Not(a) => Self::Not(change(a)),
            Self::Junction(junction, terms) => Self::Junction(*junction, terms.iter().map(change).collect()),
            Self::If(a, b, c) => Self::If(change(a), change(b), change(c)),
            Self::Cast(a, mode) => Self::Cast(change(a), *mode),
            Self::Arithmetic(operation, a, b, mode) => Self::Arithmetic(*operation, change(a), change(b), *mode),
            Self::In(a, set) => Self::In(change(a), set.clone()),
            Self::Call(function, terms, mode) => Self::Call(function, terms.iter().map(change).collect(), *mode),
            Self::Guarded(a, b) => Self::Guarded(change(a), change(b)),
        }
    }
}

impl Term {
    pub fn new(data_type: DataType, operation: Operation, source: &Expr) -> Self {
        let size = operation.operands().iter().map(|operand| operand.size).fold(1, u64::saturating_add);
        let passes_on_a_column = match &operation {
            Operation::Column(_) | Operation::Guarded(..) => true,
            Operation::If(_, a, b) => a.passes_on_a_column || b.passes_on_a_column,
            _ => false,
        };
        Self(Arc::new(Typed { data_type, operation, source: source.clone(), size, passes_on_a_column }))
    }

    /// Another way to the same value.
    pub fn computed_by(&self, operation: Operation) -> Self {
        Self::new(self.data_type.clone(), operation, &self.source)
    }
}

impl Deref for Term {
    type Target = Typed;

    fn deref(&self) -> &Typed {
        &self.0
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl Drop for Typed {
    fn drop(&mut self) {
        deeper(|| self.operation = Operation::Column(0));
    }
}

impl Typed {
    pub fn class(&self) -> Class {
        Class::of(&self.data_type)
    }

    pub fn constant(&self) -> Option<&Constant> {
        if let Operation::Constant(constant) = &self.operation { Some(constant) } else { None }
    }

    /// Its value, if it is a constant integer.
    pub fn as_integer(&self) -> Option<i128> {
        if let Some(Constant::Exact(number)) = self.constant() { Some(*number) } else { None }
    }

    pub fn is_leaf(&self) -> bool {
        matches!(self.operation, Operation::Column(_) | Operation::Constant(_))
    }

    /// The unscaled values that it may have. What is computed is held to its type, and what comes from a column is not.
    pub fn range(&self) -> RangeInclusive<i128> {
        if self.passes_on_a_column { column_range(&self.data_type) } else { exact_range(&self.data_type) }
    }

    /// Whether it may be null in some row, given which of its columns have nulls.
    pub fn is_nullable(&self, has_nulls: &[bool]) -> bool {
        deeper(|| match &self.operation {
            Operation::Column(index) => has_nulls[*index],
            Operation::Constant(constant) => *constant == Constant::Null,
            Operation::IsNull(_) => false,
            Operation::Cast(_, Overflow::Null) | Operation::Arithmetic(.., Overflow::Null) => true,
            Operation::Cast(a, _) if (a.class(), self.class()) == (Class::Float, Class::Decimal) => true,
            Operation::If(_, a, b) => a.is_nullable(has_nulls) || b.is_nullable(has_nulls),
            other => other.operands().iter().any(|operand| operand.is_nullable(has_nulls)),
        })
    }

    pub fn overflow(&self, row: u64) -> Error {
        let Self { source, data_type, .. } = self;
        let cause = match self.operation {
            Operation::Call(..) => {
                return Error::in_row("failure", row, format_args!("{} has no result", source.brief()));
            }
            Operation::Arithmetic(Arithmetic::Divide, ..) if self.class() == Class::Decimal => {
                format!("divides by zero, or does not fit {data_type}")
            }
            Operation::Arithmetic(operation, ..) if operation.divides() => "divides by zero".into(),
            _ => format!("does not fit {data_type}"),
        };
        Error::in_row("overflow", row, format_args!("{} {cause}", source.brief()))
    }
}
