//! Gives each part of an expression its type, and inserts the casts that Spark would. Equal parts become one term.

mod calls;
mod casts;

use std::collections::HashMap;
use std::slice;
use std::sync::Arc;

use super::number::{self, Scaling, Value};
use super::tree::{Arithmetic, Comparison, Junction, Node, Part, Pattern};
use super::typed::{Constant, Operation, Set, Term};
use super::types::{self, Class, MAX_DIGITS};
use super::{Expr, Literal, lit};
use crate::compute::keys;
use crate::error::error;
use crate::limits::{EXPRESSION_LEVELS, deeper};
use crate::{DataType, Error, Overflow, Result, Scalar, Schema};

/// Testing this many constants one by one, in registers, is quicker than a pass that looks them up.
const LONGEST_TESTED_LIST: usize = 16;

/// Checks expressions over one schema.
pub(super) struct Checker<'a> {
    schema: &'a Schema,
    /// By the address of each expression, which is kept so that no other takes it.
    checked: HashMap<usize, (Expr, Term)>,
    /// Each distinct term, by its type, its operation and whether it was written as a literal. A literal differs from a
    /// folded cast of one, since only the literal is fitted to a decimal.
    terms: HashMap<(DataType, Operation, bool), Term>,
}

impl<'a> Checker<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        Self { schema, checked: HashMap::new(), terms: HashMap::new() }
    }

    pub fn check(&mut self, expr: &Expr) -> Result<Term> {
        if let Some((_, known)) = self.checked.get(&expr.address()) {
            return Ok(known.clone());
        }
        let term = deeper(|| NodeChecker { checker: self, expr }.check())?;
        self.checked.insert(expr.address(), (expr.clone(), term.clone()));
        Ok(term)
    }

    /// An expression that checks as this term, so that a larger one can be written around it.
    fn expr_of(&mut self, term: &Term) -> Expr {
        let alias = term.source.alias();
        self.checked.insert(alias.address(), (alias.clone(), term.clone()));
        alias
    }

    fn term(&mut self, data_type: DataType, operation: Operation, source: &Expr) -> Term {
        let key = (data_type, operation, matches!(source.node(), Node::Literal(_)));
        self.terms
            .entry(key)
            .or_insert_with_key(|(to, operation, _)| Term::new(to.clone(), operation.clone(), source))
            .clone()
    }

    /// The value as another type. A constant is converted now, unless that overflows, since no row may ever choose it.
    fn cast(&mut self, value: Term, to: &DataType, mode: Overflow) -> Term {
        if value.data_type == *to || matches!(value.class(), Class::Bytes | Class::Opaque) {
            return value;
        }
        let folded = match &value.operation {
            _ if value.class() == Class::Null => Some(Constant::Null),
            Operation::Constant(constant) => number::cast(constant.value(), &value.data_type, to).map(Constant::of),
            _ => None,
        };
        let source = value.source.clone().cast(to.clone()).on_overflow(mode);
        self.term(to.clone(), folded.map_or(Operation::Cast(value, mode), Operation::Constant), &source)
    }
}

/// Checks one node, which its messages quote.
struct NodeChecker<'a, 'b> {
    checker: &'a mut Checker<'b>,
    expr: &'a Expr,
}

impl NodeChecker<'_, '_> {
    fn check(&mut self) -> Result<Term> {
        match self.expr.node() {
            Node::Column(name) => self.column(name),
            Node::Literal(literal) => self.literal(literal),
            Node::Compare(comparison, a, b) => self.compare(*comparison, a, b),
            Node::In(value, list) => self.is_in(value, list),
            Node::Between(value, low, high) => self.between(value, low, high),
            Node::Match(pattern, text, sought) => self.matches(*pattern, text, sought),
            Node::Part(part, time) => self.checker.check(time).and_then(|time| self.part(*part, time)),
            Node::IsNull(value) => self.checker.check(value).map(|value| self.boolean(Operation::IsNull(value))),
            Node::Not(value) => self.condition(value).map(|value| self.boolean(Operation::Not(value))),
            Node::Junction(junction, terms) => self.junction(*junction, terms),
            Node::If(condition, then, otherwise) => self.if_else(condition, then, otherwise),
            Node::Cast(value, to, mode) => self.checker.check(value).and_then(|value| self.cast_to(&value, to, *mode)),
            Node::Arithmetic(operation, a, b, mode) => self.arithmetic(*operation, a, b, *mode),
            Node::Negative(value) => self.negative(value),
            Node::Rounded(value, to) => self.rounded(value, to),
            Node::Call(function, arguments, mode) => self.call(function, arguments, *mode),
            Node::Alias(other) => self.checker.check(other),
            Node::TooLarge => Err(too_large()),
        }
    }

    fn check_all(&mut self, exprs: &[Expr]) -> Result<Vec<Term>> {
        exprs.iter().map(|expr| self.checker.check(expr)).collect()
    }

    fn typed(&mut self, data_type: DataType, operation: Operation) -> Term {
        self.checker.term(data_type, operation, self.expr)
    }

    fn boolean(&mut self, operation: Operation) -> Term {
        self.typed(DataType::Boolean, operation)
    }

    fn convert(&mut self, value: Term, to: &DataType) -> Term {
        self.checker.cast(value, to, Overflow::Raise)
    }

    fn column(&mut self, name: &str) -> Result<Term> {
        let index = self.checker.schema.find(name)?;
        match self.checker.schema.fields()[index].data_type() {
            DataType::Null => self.literal(&Literal::NULL),
            data_type => Ok(self.typed(data_type.clone(), Operation::Column(index))),
        }
    }

    fn literal(&mut self, Literal { data_type, value }: &Literal) -> Result<Term> {
        self.usable(data_type)?;
        let constant = Constant::of(Value::of(value).expect("a usable decimal fits 128 bits"));
        let data_type = if *data_type == DataType::Float16 { &DataType::Float32 } else { data_type };
        Ok(self.typed(data_type.clone(), Operation::Constant(constant)))
    }

    fn condition(&mut self, expr: &Expr) -> Result<Term> {
        let condition = self.checker.check(expr)?;
        match condition.class() {
            Class::Boolean | Class::Null => Ok(self.convert(condition, &DataType::Boolean)),
            _ => Err(self.mistake(format_args!("{} is {}, not boolean", expr.brief(), condition.data_type))),
        }
    }

    fn junction(&mut self, junction: Junction, terms: &[Expr]) -> Result<Term> {
        let terms = terms.iter().map(|term| self.condition(term)).collect::<Result<_>>()?;
        Ok(self.boolean(Operation::Junction(junction, terms)))
    }

    fn compare(&mut self, comparison: Comparison, a: &Expr, b: &Expr) -> Result<Term> {
        let (a, b) = self.operands(a, b)?;
        let common = self.compared_as(&a, slice::from_ref(&b))?;
        let (a, b) = (self.comparable(a, &common)?, self.comparable(b, &common)?);
        Ok(self.boolean(Operation::Compare(comparison, a, b)))
    }

    /// Nested values compare by their keys.
    fn comparable(&mut self, value: Term, common: &DataType) -> Result<Term> {
        let value = self.convert(value, common);
        if value.class() != Class::Opaque {
            return Ok(value);
        }
        keys::check_type(common).map_err(|_| self.mistake(format_args!("{common} cannot be compared")))?;
        let key = Expr::of("order_key", [self.checker.expr_of(&value)]);
        self.checker.check(&key)
    }

    fn between(&mut self, value: &Expr, low: &Expr, high: &Expr) -> Result<Term> {
        let above = self.compare(Comparison::GreaterOrEqual, value, low)?;
        let below = self.compare(Comparison::LessOrEqual, value, high)?;
        Ok(self.boolean(Operation::Junction(Junction::And, vec![above, below])))
    }

    fn is_in(&mut self, value: &Expr, list: &[Expr]) -> Result<Term> {
        let (value, list) = (self.checker.check(value)?, self.check_all(list)?);
        if list.is_empty() {
            return self.literal(&false.into());
        }
        let common = self.compared_as(&value, &list)?;
        let value = self.comparable(value, &common)?;
        let list = list.into_iter().map(|item| self.comparable(item, &common)).collect::<Result<Vec<_>>>()?;
        if let Some(set) = set_of(&value, &list) {
            return Ok(self.boolean(Operation::In(value, Arc::new(set))));
        }
        let tests =
            list.into_iter().map(|item| self.boolean(Operation::Compare(Comparison::Equal, value.clone(), item)));
        let tests = tests.collect();
        Ok(self.boolean(Operation::Junction(Junction::Or, tests)))
    }

    fn matches(&mut self, pattern: Pattern, text: &Expr, sought: &Expr) -> Result<Term> {
        let (text, sought) = (self.checker.check(text)?, self.checker.check(sought)?);
        if ![&text, &sought].iter().all(|side| matches!(side.class(), Class::Bytes | Class::Null)) {
            return Err(self.mismatch(&text.data_type, &sought.data_type, "are not both strings"));
        }
        let [text, sought] = [text, sought].map(|side| self.convert(side, &DataType::Binary));
        Ok(self.boolean(Operation::Match(pattern, text, sought)))
    }

    fn part(&mut self, part: Part, time: Term) -> Result<Term> {
        let time = match &time.data_type {
            DataType::Date | DataType::Timestamp { .. } => time,
            DataType::Null => self.convert(time, &DataType::Date),
            other => return Err(self.mistake(format_args!("{other} is not a date or a timestamp"))),
        };
        Ok(self.typed(if part == Part::Date { DataType::Date } else { DataType::Int32 }, Operation::Part(part, time)))
    }

    fn if_else(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Result<Term> {
        let condition = self.condition(condition)?;
        let (then, otherwise) = (self.checker.check(then)?, self.checker.check(otherwise)?);
        let common = self.common(&then.data_type, &otherwise.data_type)?;
        if common == DataType::Null {
            return self.literal(&Literal::NULL);
        }
        let [then, otherwise] = [then, otherwise].map(|branch| self.convert(branch, &common));
        Ok(self.typed(common, Operation::If(condition, then, otherwise)))
    }

    fn arithmetic(&mut self, operation: Arithmetic, a: &Expr, b: &Expr, mode: Overflow) -> Result<Term> {
        let (left, right) = (self.checker.check(a)?, self.checker.check(b)?);
        if let Some(result) = types::date_result(operation, &left.data_type, &right.data_type) {
            return Ok(self.typed(result, Operation::Arithmetic(operation, left, right, mode)));
        }
        let (a, b) = self.operands(a, b)?;
        let is_quotient = |common: &DataType| {
            operation == Arithmetic::Divide && matches!(Class::of(common), Class::Integer | Class::Float)
        };
        let common = match &self.common(&a.data_type, &b.data_type)? {
            common if *common == DataType::Null || is_quotient(common) => DataType::Float64,
            common if Class::of(common).is_number() => common.clone(),
            _ => return Err(self.mismatch(&a.data_type, &b.data_type, "are not numbers")),
        };
        let is_decimal = Class::of(&common) == Class::Decimal;
        let [a, b] = [a, b]
            .map(|side| if is_decimal && side.class() != Class::Null { side } else { self.convert(side, &common) });
        let mode = mode_for(mode, Class::of(&common) == Class::Integer && !operation.divides());
        let result = if is_decimal { types::decimal_result(operation, &a.data_type, &b.data_type) } else { common };
        Ok(self.typed(result, Operation::Arithmetic(operation, a, b, mode)))
    }

    /// Negates a value by multiplying it by -1, in a type that does not widen the result.
    fn negative(&mut self, value: &Expr) -> Result<Term> {
        match self.checker.check(value)?.data_type.clone() {
            DataType::Float16 | DataType::Float32 => self.checker.check(&(value.clone() * lit(-1f32))),
            decimal @ DataType::Decimal { .. } => self.rounded(&(value.clone() * lit(-1i8)), &decimal),
            number if number == DataType::Null || Class::of(&number).is_number() => {
                self.checker.check(&(value.clone() * lit(-1i8)))
            }
            other => Err(self.mistake(format_args!("{} is {other}, not a number", value.brief()))),
        }
    }

    fn rounded(&mut self, expr: &Expr, to: &DataType) -> Result<Term> {
        let usual = self.checker.check(expr)?;
        match (&usual.operation, usual.class(), self.usable(to)?) {
            (Operation::Arithmetic(operation, a, b, _), Class::Decimal, Class::Decimal)
                if Scaling::reaches(*operation, &a.data_type, &b.data_type, to) =>
            {
                Ok(self.typed(to.clone(), usual.operation.clone()))
            }
            _ => Err(self.mistake(format_args!("{} cannot be computed as {to}", expr.brief()))),
        }
    }

    /// Beside a decimal, an integer literal has only the digits that it needs, so that the result loses fewer.
    fn operands(&mut self, a: &Expr, b: &Expr) -> Result<(Term, Term)> {
        let (a, b) = (self.checker.check(a)?, self.checker.check(b)?);
        let mut fitted = |value: &Term, other: &Term| {
            let is_fitted = matches!(value.data_type, DataType::Int16 | DataType::Int32 | DataType::Int64);
            match value.source.node() {
                Node::Literal(Literal { value: Scalar::Integer(number), .. })
                    if is_fitted && other.class() == Class::Decimal =>
                {
                    let digits = number.unsigned_abs().checked_ilog10().unwrap_or(0) + 1;
                    self.convert(value.clone(), &types::decimal(digits as i32, 0))
                }
                _ => value.clone(),
            }
        };
        Ok((fitted(&a, &b), fitted(&b, &a)))
    }

    /// Times of different units compare as decimal seconds, which unlike the finer unit cannot overflow.
    fn compared_as(&self, value: &Term, others: &[Term]) -> Result<DataType> {
        let common = others.iter().try_fold(value.data_type.clone(), |all, each| self.common(&all, &each.data_type))?;
        let is_uniform = value.data_type == common && others.iter().all(|other| other.data_type == common);
        Ok(match Class::of(&common) {
            Class::Temporal if !is_uniform => types::decimal(MAX_DIGITS.into(), types::scale_of(&common) as i32),
            _ => common,
        })
    }

    fn common(&self, a: &DataType, b: &DataType) -> Result<DataType> {
        self.usable(a).and(self.usable(b))?;
        types::common(a, b).ok_or_else(|| self.mismatch(a, b, "have no common type"))
    }

    fn usable(&self, data_type: &DataType) -> Result<Class> {
        match (Class::of(data_type), data_type) {
            (Class::Opaque, DataType::Decimal { .. }) => Err(error!(
                Unsupported,
                "in {}: {data_type} is beyond Spark's decimals, where 0 <= scale <= precision <= {MAX_DIGITS}",
                self.expr.brief()
            )),
            (class, _) => Ok(class),
        }
    }

    fn mismatch(&self, a: &DataType, b: &DataType, problem: &str) -> Error {
        self.mistake(format_args!("{a} and {b} {problem}"))
    }

    fn mistake(&self, problem: std::fmt::Arguments<'_>) -> Error {
        error!(InvalidArgument, "in {}: {problem}", self.expr.brief())
    }
}

pub(super) fn too_large() -> Error {
    error!(InvalidArgument, "an expression can be at most {EXPRESSION_LEVELS} levels deep")
}

/// What cannot wrap is null instead.
fn mode_for(mode: Overflow, can_wrap: bool) -> Overflow {
    if mode == Overflow::Wrap && !can_wrap { Overflow::Null } else { mode }
}

/// The list as a set, if it is long and constant, and the value can be a column of keys.
fn set_of(value: &Term, list: &[Term]) -> Option<Set> {
    let is_key = value.class() != Class::Boolean && value.class() != Class::Null;
    let constant = |item: &Term| item.constant().cloned();
    let mut items = (is_key && list.len() > LONGEST_TESTED_LIST)
        .then(|| list.iter().map(constant).collect::<Option<Vec<_>>>())??;
    items.retain(|item| *item != Constant::Null);
    let has_null = items.len() < list.len();
    items.sort_by(|a, b| number::order(a.value(), b.value()));
    items.dedup_by(|a, b| number::order(a.value(), b.value()).is_eq());
    Some(Set { items, has_null })
}
