//! Expressions as users build them, before any types are known.

use std::collections::{BTreeSet, HashSet};
use std::ops::{Add, Div, Mul, Neg, Not, Rem, Sub};
use std::sync::Arc;
use std::{mem, slice};

use super::Literal;
pub(super) use super::abi::ExprPart as Part;
use super::chain::Chain;
use super::functions::Function;
use crate::limits::{EXPRESSION_LEVELS, deeper};
use crate::{DataType, Overflow};

/// A value computed from each row of a batch, by the rules of Spark in ANSI mode. Clones are cheap.
///
/// Build one from [`col`] and [`lit`] with the methods here and the operators `+`, `-`, `*`, `/`, `%` and `!`, or parse
/// one from text. Building never fails: mistakes are reported when the expression meets a schema.
///
/// ```
/// use plinth::{Decimal, Expr, col, lit};
///
/// let built = (col("price") * (lit(1) - col("discount"))).gt(lit(Decimal::new(995, 1)));
/// let parsed: Expr = "price * (1 - discount) > 99.5".parse()?;
/// assert_eq!(built.to_string(), parsed.to_string());
/// # Ok::<(), plinth::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Expr {
    root: Root,
    depth: u32,
    /// Its parts, where one that is used twice counts twice.
    size: u64,
}

#[derive(Clone)]
enum Root {
    Node(Arc<Node>),
    Chain(Arc<Chain>),
    /// Stands for a tree beyond the limits, which is not kept.
    TooLarge,
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address() || deeper(|| self.node() == other.node())
    }
}

impl Drop for Expr {
    fn drop(&mut self) {
        deeper(|| self.root = Root::TooLarge);
    }
}

#[derive(PartialEq)]
pub(crate) enum Node {
    Column(String),
    Literal(Literal),
    Compare(Comparison, Expr, Expr),
    In(Expr, Vec<Expr>),
    Between(Expr, Expr, Expr),
    Match(Pattern, Expr, Expr),
    Part(Part, Expr),
    IsNull(Expr),
    Not(Expr),
    Negative(Expr),
    Junction(Junction, Vec<Expr>),
    If(Expr, Expr, Expr),
    Cast(Expr, DataType, Overflow),
    Arithmetic(Arithmetic, Expr, Expr, Overflow),
    /// Arithmetic on decimals, whose exact result is rounded to this type and not to the usual one.
    Rounded(Expr, DataType),
    Call(&'static Function, Vec<Expr>, Overflow),
    /// The same as another, but for its address.
    Alias(Expr),
    TooLarge,
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(crate) enum Junction {
    And,
    Or,
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// How a string's bytes are matched with those of another.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(crate) enum Pattern {
    Prefix,
    Suffix,
    Substring,
    Like,
}

/// The column with exactly this name, or else a struct's field by its path, such as `address.city`. A schema that has
/// several is refused when it meets this.
pub fn col(name: impl Into<String>) -> Expr {
    Expr::new(Node::Column(name.into()))
}

/// A constant: a boolean, a number, a string, bytes, or any [`Literal`].
pub fn lit(value: impl Into<Literal>) -> Expr {
    Expr::new(Node::Literal(value.into()))
}

impl Expr {
    /// `self = other`. NaN equals itself, and -0.0 equals 0.0.
    pub fn eq(self, other: Self) -> Self {
        self.compare(Comparison::Equal, other)
    }

    /// `self <> other`.
    pub fn ne(self, other: Self) -> Self {
        self.compare(Comparison::NotEqual, other)
    }

    /// `self < other`. NaN is greater than every number, and strings compare as unsigned bytes.
    pub fn lt(self, other: Self) -> Self {
        self.compare(Comparison::Less, other)
    }

    /// `self <= other`.
    pub fn le(self, other: Self) -> Self {
        self.compare(Comparison::LessOrEqual, other)
    }

    /// `self > other`.
    pub fn gt(self, other: Self) -> Self {
        self.compare(Comparison::Greater, other)
    }

    /// `self >= other`.
    pub fn ge(self, other: Self) -> Self {
        self.compare(Comparison::GreaterOrEqual, other)
    }

    /// True if the value equals one of the list, else null if it or one of the list is null. False for an empty list.
    pub fn is_in(self, list: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Node::In(self, list.into_iter().collect()))
    }

    /// `self >= low and self <= high`.
    pub fn between(self, low: Self, high: Self) -> Self {
        Self::new(Node::Between(self, low, high))
    }

    /// Whether a string's bytes begin with those of `prefix`.
    pub fn starts_with(self, prefix: Self) -> Self {
        Self::new(Node::Match(Pattern::Prefix, self, prefix))
    }

    /// Whether a string's bytes end with those of `suffix`.
    pub fn ends_with(self, suffix: Self) -> Self {
        Self::new(Node::Match(Pattern::Suffix, self, suffix))
    }

    /// Whether a string's bytes have those of `part` somewhere in them.
    pub fn contains(self, part: Self) -> Self {
        Self::new(Node::Match(Pattern::Substring, self, part))
    }

    /// Whether a whole string fits a pattern, where `%` is any text, `_` is any one character, and a backslash makes
    /// the next character stand for itself.
    pub fn like(self, pattern: Self) -> Self {
        Self::new(Node::Match(Pattern::Like, self, pattern))
    }

    /// The year of a date or timestamp. Every part is an int32 in the Gregorian calendar, and in UTC for an instant.
    pub fn year(self) -> Self {
        Self::new(Node::Part(Part::Year, self))
    }

    /// Its quarter, from 1 to 4.
    pub fn quarter(self) -> Self {
        Self::new(Node::Part(Part::Quarter, self))
    }

    /// Its month, from 1 to 12.
    pub fn month(self) -> Self {
        Self::new(Node::Part(Part::Month, self))
    }

    /// Its day of the month, from 1 to 31.
    pub fn day(self) -> Self {
        Self::new(Node::Part(Part::Day, self))
    }

    /// Its day of the week, from 1 for Sunday to 7.
    pub fn day_of_week(self) -> Self {
        Self::new(Node::Part(Part::DayOfWeek, self))
    }

    /// Its hour, from 0 to 23.
    pub fn hour(self) -> Self {
        Self::new(Node::Part(Part::Hour, self))
    }

    /// Its minute, from 0 to 59.
    pub fn minute(self) -> Self {
        Self::new(Node::Part(Part::Minute, self))
    }

    /// Its whole second, from 0 to 59.
    pub fn second(self) -> Self {
        Self::new(Node::Part(Part::Second, self))
    }

    /// Whether a value of any type is null.
    pub fn is_null(self) -> Self {
        Self::new(Node::IsNull(self))
    }

    /// Whether a value of any type is not null.
    pub fn is_not_null(self) -> Self {
        !self.is_null()
    }

    /// False if either is false, else null if either is null. `other` is not evaluated where `self` is false.
    pub fn and(self, other: Self) -> Self {
        self.join(Junction::And, other)
    }

    /// True if either is true, else null if either is null. `other` is not evaluated where `self` is true.
    pub fn or(self, other: Self) -> Self {
        self.join(Junction::Or, other)
    }

    /// `then` where this is true, and `otherwise` where it is false or null. Only the chosen one is evaluated.
    pub fn if_else(self, then: Self, otherwise: Self) -> Self {
        Self::new(Node::If(self, then, otherwise))
    }

    /// The value as another type that is not nested, by Spark's rules in UTC. A number is cut towards zero for an
    /// integer, and rounded half away from zero for a decimal. A value that does not fit is an overflow, and so is
    /// text that is malformed.
    pub fn cast(self, to: DataType) -> Self {
        Self::new(Node::Cast(self, to, Overflow::Raise))
    }

    /// The same cast, arithmetic or function, with another mode for its own result. Any other expression is left as it
    /// is.
    pub fn on_overflow(self, mode: Overflow) -> Self {
        match self.node() {
            Node::Cast(value, to, _) => Self::new(Node::Cast(value.clone(), to.clone(), mode)),
            Node::Arithmetic(operation, a, b, _) => Self::new(Node::Arithmetic(*operation, a.clone(), b.clone(), mode)),
            Node::Call(function, arguments, _) => Self::new(Node::Call(function, arguments.clone(), mode)),
            _ => self,
        }
    }

    /// The terms of an `and` in their order, or else just itself.
    pub fn conjuncts(&self) -> &[Self] {
        if let Node::Junction(Junction::And, terms) = self.node() { terms } else { slice::from_ref(self) }
    }

    /// The names of the columns that it reads, each once, in sorted order.
    pub fn columns(&self) -> Vec<&str> {
        Self::columns_of([self])
    }

    pub(crate) fn columns_of<'a>(exprs: impl IntoIterator<Item = &'a Self>) -> Vec<&'a str> {
        let (mut names, mut visited, mut unvisited) = (BTreeSet::new(), HashSet::new(), Vec::from_iter(exprs));
        while let Some(expr) = unvisited.pop() {
            match expr.node() {
                Node::Column(name) => _ = names.insert(name.as_str()),
                node if visited.insert(expr.address()) => unvisited.extend(node.children()),
                _ => {}
            }
        }
        names.into_iter().collect()
    }

    pub(crate) fn node(&self) -> &Node {
        match &self.root {
            Root::Node(node) => node,
            Root::Chain(chain) => chain.node(),
            Root::TooLarge => &Node::TooLarge,
        }
    }

    /// Whether a pass may treat it as a tree, and recurse on any stack.
    pub(crate) fn is_modest(&self) -> bool {
        self.depth <= 128 && self.size <= 1 << 20
    }

    /// Its clones have the same one, and nothing else does while it lives.
    pub(super) fn address(&self) -> usize {
        match &self.root {
            Root::Node(node) => Arc::as_ptr(node).addr(),
            Root::Chain(chain) => Arc::as_ptr(chain).addr(),
            Root::TooLarge => 0,
        }
    }

    pub(super) fn alias(&self) -> Self {
        Self::new(Node::Alias(self.clone()))
    }

    pub(super) fn as_chain(&self, junction: Junction) -> Option<&Chain> {
        match &self.root {
            Root::Chain(chain) if chain.junction == junction => Some(chain),
            _ => None,
        }
    }

    pub(super) fn into_chain(mut self) -> Option<Arc<Chain>> {
        if let Root::Chain(chain) = mem::replace(&mut self.root, Root::TooLarge) { Some(chain) } else { None }
    }

    pub(super) fn compare(self, comparison: Comparison, other: Self) -> Self {
        Self::new(Node::Compare(comparison, self, other))
    }

    /// A chain is one level and one part above its terms, so that a long one is not deep.
    fn join(self, junction: Junction, other: Self) -> Self {
        let of_terms = |side: &Self| match side.as_chain(junction) {
            Some(_) => (side.depth - 1, side.size - 1),
            None => (side.depth, side.size),
        };
        let ((left_depth, left_size), (right_depth, right_size)) = (of_terms(&self), of_terms(&other));
        let chain = Root::Chain(Arc::new(Chain::new(junction, self, other)));
        Self::within_limits(
            chain,
            1 + left_depth.max(right_depth),
            left_size.saturating_add(right_size).saturating_add(1),
        )
    }

    pub(crate) fn new(node: Node) -> Self {
        let children = node.children();
        let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
        let size = children.iter().map(|child| child.size).fold(1, u64::saturating_add);
        Self::within_limits(Root::Node(Arc::new(node)), depth, size)
    }

    fn within_limits(root: Root, depth: u32, size: u64) -> Self {
        match depth {
            ..=EXPRESSION_LEVELS => Self { root, depth, size },
            _ => Self { root: Root::TooLarge, depth: EXPRESSION_LEVELS, size },
        }
    }
}

impl Node {
    fn children(&self) -> Vec<&Expr> {
        match self {
            Self::Column(_) | Self::Literal(_) | Self::TooLarge => vec![],
            Self::IsNull(a) | Self::Not(a) | Self::Cast(a, ..) | Self::Part(_, a) | Self::Rounded(a, _) => vec![a],
            Self::Compare(_, a, b) | Self::Match(_, a, b) | Self::Arithmetic(_, a, b, _) => vec![a, b],
            Self::Between(a, b, c) | Self::If(a, b, c) => vec![a, b, c],
            Self::In(value, list) => [value].into_iter().chain(list).collect(),
            Self::Junction(_, terms) | Self::Call(_, terms, _) => terms.iter().collect(),
            Self::Negative(a) | Self::Alias(a) => vec![a],
        }
    }
}

impl Comparison {
    /// Whether it holds when its left side has this order to its right.
    pub fn accepts(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

impl Arithmetic {
    pub fn divides(self) -> bool {
        matches!(self, Self::Divide | Self::Remainder)
    }
}

macro_rules! operators {
    ($($trait:ident::$method:ident => $operation:ident,)+) => {$(
        impl $trait for Expr {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                Self::new(Node::Arithmetic(Arithmetic::$operation, self, other, Overflow::Raise))
            }
        }
    )+};
}

operators! {
    Add::add => Add,
    Sub::sub => Subtract,
    Mul::mul => Multiply,
    Div::div => Divide,
    Rem::rem => Remainder,
}

impl Not for Expr {
    type Output = Self;
    fn not(self) -> Self {
        Self::new(Node::Not(self))
    }
}

impl Neg for Expr {
    type Output = Self;
    fn neg(self) -> Self {
        Self::new(Node::Negative(self))
    }
}
