//! The registry of functions. A new one is an entry here, and then every language has it through the text of
//! expressions.

use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;

use super::Literal;
use super::tree::{Expr, Node, lit};
use crate::compute::hash::{murmur3, xxhash64};
use crate::compute::strings::substring;
use crate::error::error;
use crate::{Column, DataType, Overflow, Result, Stream};

pub(crate) struct Function {
    pub name: &'static str,
    arguments: RangeInclusive<usize>,
    body: Body,
}

enum Body {
    /// It is short for another expression of its arguments.
    Expands(fn(Vec<Expr>) -> Expr),
    /// A primitive computes it, from a column for each argument.
    Computes(Primitive),
}

pub(super) struct Primitive {
    /// The type of its result, if it takes arguments of these types.
    pub result_type: fn(&[&DataType]) -> Option<DataType>,
    /// It is given the selection too, and must not read the other rows. It cannot fail for a row.
    pub run: fn(&Stream, &[Column], Option<&Column>) -> Result<Column>,
}

const ANY: usize = usize::MAX;

static FUNCTIONS: &[Function] = &[
    expands("+", 2..=2, |all| with(all, |[a, b]| a + b)),
    expands("-", 2..=2, |all| with(all, |[a, b]| a - b)),
    expands("*", 2..=2, |all| with(all, |[a, b]| a * b)),
    expands("/", 2..=2, |all| with(all, |[a, b]| a / b)),
    expands("%", 2..=2, |all| with(all, |[a, b]| a % b)),
    expands("=", 2..=2, |all| with(all, |[a, b]| a.eq(b))),
    expands("<", 2..=2, |all| with(all, |[a, b]| a.lt(b))),
    expands("<=", 2..=2, |all| with(all, |[a, b]| a.le(b))),
    expands(">", 2..=2, |all| with(all, |[a, b]| a.gt(b))),
    expands(">=", 2..=2, |all| with(all, |[a, b]| a.ge(b))),
    expands("and", 1..=ANY, |all| all.into_iter().reduce(Expr::and).expect("it takes at least one")),
    expands("or", 1..=ANY, |all| all.into_iter().reduce(Expr::or).expect("it takes at least one")),
    expands("not", 1..=1, |all| with(all, |[a]| !a)),
    expands("in", 1..=ANY, |mut all| all.remove(0).is_in(all)),
    expands("like", 2..=2, |all| with(all, |[text, pattern]| text.like(pattern))),
    expands("isnull", 1..=1, |all| with(all, |[a]| a.is_null())),
    expands("isnotnull", 1..=1, |all| with(all, |[a]| a.is_not_null())),
    expands("isnan", 1..=1, |all| with(all, |[a]| a.clone().is_not_null().and(a.eq(lit(f64::NAN))))),
    expands("equal_null", 2..=2, |all| with(all, equal_null)),
    expands("if", 3..=3, |all| with(all, |[condition, then, otherwise]| condition.if_else(then, otherwise))),
    expands("coalesce", 1..=ANY, coalesce),
    expands("nullif", 2..=2, |all| with(all, |[a, b]| a.clone().eq(b).if_else(lit(Literal::NULL), a))),
    expands("startswith", 2..=2, |all| with(all, |[text, sought]| text.starts_with(sought))),
    expands("endswith", 2..=2, |all| with(all, |[text, sought]| text.ends_with(sought))),
    expands("contains", 2..=2, |all| with(all, |[text, sought]| text.contains(sought))),
    expands("year", 1..=1, |all| with(all, |[time]| time.year())),
    expands("quarter", 1..=1, |all| with(all, |[time]| time.quarter())),
    expands("month", 1..=1, |all| with(all, |[time]| time.month())),
    expands("day", 1..=1, |all| with(all, |[time]| time.day())),
    expands("dayofweek", 1..=1, |all| with(all, |[time]| time.day_of_week())),
    expands("hour", 1..=1, |all| with(all, |[time]| time.hour())),
    expands("minute", 1..=1, |all| with(all, |[time]| time.minute())),
    expands("second", 1..=1, |all| with(all, |[time]| time.second())),
    expands("try_add", 2..=2, |all| with(all, |[a, b]| a + b).on_overflow(Overflow::Null)),
    expands("try_subtract", 2..=2, |all| with(all, |[a, b]| a - b).on_overflow(Overflow::Null)),
    expands("try_multiply", 2..=2, |all| with(all, |[a, b]| a * b).on_overflow(Overflow::Null)),
    expands("try_divide", 2..=2, |all| with(all, |[a, b]| a / b).on_overflow(Overflow::Null)),
    expands("try_mod", 2..=2, |all| with(all, |[a, b]| a % b).on_overflow(Overflow::Null)),
    expands("wrapping_add", 2..=2, |all| with(all, |[a, b]| a + b).on_overflow(Overflow::Wrap)),
    expands("wrapping_subtract", 2..=2, |all| with(all, |[a, b]| a - b).on_overflow(Overflow::Wrap)),
    expands("wrapping_multiply", 2..=2, |all| with(all, |[a, b]| a * b).on_overflow(Overflow::Wrap)),
    expands("wrapping_divide", 2..=2, |all| with(all, |[a, b]| a / b).on_overflow(Overflow::Wrap)),
    expands("wrapping_mod", 2..=2, |all| with(all, |[a, b]| a % b).on_overflow(Overflow::Wrap)),
    computes("hash", 1..=ANY, Primitive { result_type: |_| Some(DataType::Int32), run: murmur3 }),
    computes("xxhash64", 1..=ANY, Primitive { result_type: |_| Some(DataType::Int64), run: xxhash64 }),
    computes("substring", 3..=3, Primitive { result_type: type_of_substring, run: substring }),
];

fn coalesce(values: Vec<Expr>) -> Expr {
    let first_valid = |later, value: Expr| value.clone().is_not_null().if_else(value, later);
    values.into_iter().rev().reduce(first_valid).expect("it takes at least one")
}

fn equal_null([a, b]: [Expr; 2]) -> Expr {
    a.clone().is_null().if_else(b.clone().is_null(), b.clone().is_not_null().and(a.eq(b)))
}

fn type_of_substring(arguments: &[&DataType]) -> Option<DataType> {
    let is_small = |number: &&DataType| matches!(number, DataType::Int8 | DataType::Int16 | DataType::Int32);
    (matches!(arguments[0], DataType::String | DataType::Binary) && arguments[1..].iter().all(is_small))
        .then(|| arguments[0].clone())
}

const fn expands(name: &'static str, arguments: RangeInclusive<usize>, expand: fn(Vec<Expr>) -> Expr) -> Function {
    Function { name, arguments, body: Body::Expands(expand) }
}

const fn computes(name: &'static str, arguments: RangeInclusive<usize>, primitive: Primitive) -> Function {
    Function { name, arguments, body: Body::Computes(primitive) }
}

fn with<const COUNT: usize>(arguments: Vec<Expr>, build: impl FnOnce([Expr; COUNT]) -> Expr) -> Expr {
    build(arguments.try_into().expect("the arguments were counted"))
}

impl Function {
    pub(super) fn primitive(&self) -> &Primitive {
        match &self.body {
            Body::Computes(primitive) => primitive,
            Body::Expands(_) => unreachable!("no call is made of it"),
        }
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl Expr {
    /// The function of this name, in any case, as the text of an expression would call it. An operator such as `+` or
    /// `and` is a function too.
    pub fn call(name: &str, arguments: impl IntoIterator<Item = Self>) -> Result<Self> {
        let arguments = Vec::from_iter(arguments);
        let takes = |function: &&Function| {
            function.name.eq_ignore_ascii_case(name) && function.arguments.contains(&arguments.len())
        };
        match FUNCTIONS.iter().find(takes) {
            Some(Function { body: Body::Expands(expand), .. }) => Ok(expand(arguments)),
            Some(function) => Ok(Self::new(Node::Call(function, arguments))),
            None => Err(error!(InvalidArgument, "no function {name} takes {} values", arguments.len())),
        }
    }
}
