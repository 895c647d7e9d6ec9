//! Gives each part of an expression its type, and inserts the casts that Spark would.

use std::sync::Arc;

use super::number::{self, Value};
use super::tree::{Arithmetic, Comparison, Junction, Node, Part, Pattern};
use super::typed::{Constant, Operation, Typed};
use super::types::{self, Class, MAX_DIGITS};
use super::{Expr, Literal};
use crate::error::error;
use crate::limits::{EXPRESSION_LEVELS, EXPRESSION_PARTS};
use crate::{DataType, Error, Result, Scalar, Schema};

type Checked = Result<Arc<Typed>>;

pub(super) fn check(expr: &Expr, schema: &Schema) -> Checked {
    Checker { expr, schema }.check()
}

/// Checks one node.
struct Checker<'a> {
    expr: &'a Expr,
    schema: &'a Schema,
}

impl Checker<'_> {
    fn check(&self) -> Checked {
        match self.expr.node() {
            Node::Column(name) => self.column(name),
            Node::Literal(literal) => self.literal(literal),
            Node::Compare(comparison, a, b) => self.compare(*comparison, self.child(a)?, self.child(b)?),
            Node::In(value, list) => self.is_in(value, list),
            Node::Between(value, low, high) => self.between(value, low, high),
            Node::Match(pattern, text, sought) => self.matches(*pattern, text, sought),
            Node::Part(part, time) => self.part(*part, self.child(time)?),
            Node::IsNull(value) => self.boolean(Operation::IsNull(self.child(value)?)),
            Node::Not(value) => self.boolean(Operation::Not(self.condition(value)?)),
            Node::Junction(junction, terms) => self.junction(*junction, terms),
            Node::If(condition, then, otherwise) => self.if_else(condition, then, otherwise),
            Node::Cast(value, to) => self.cast(value, to),
            Node::Arithmetic(operation, a, b) => self.arithmetic(*operation, a, b),
            Node::TooLarge => Err(too_large()),
        }
    }

    fn child(&self, expr: &Expr) -> Checked {
        check(expr, self.schema)
    }

    fn typed(&self, data_type: DataType, operation: Operation) -> Checked {
        Ok(Arc::new(Typed { data_type, operation, source: self.expr.clone() }))
    }

    fn boolean(&self, operation: Operation) -> Checked {
        self.typed(DataType::Boolean, operation)
    }

    fn column(&self, name: &str) -> Checked {
        let index = self.schema.find(name)?;
        match self.schema.fields()[index].data_type() {
            DataType::Null => self.literal(&Literal::NULL),
            data_type => self.typed(data_type.clone(), Operation::Column(index)),
        }
    }

    fn literal(&self, Literal { data_type, value }: &Literal) -> Checked {
        self.usable(data_type)?;
        let constant = match value {
            Scalar::Null | Scalar::Overflow => Constant::Fixed(Value::Null),
            Scalar::Boolean(value) => Constant::Fixed(Value::Exact((*value).into())),
            Scalar::Integer(value) => Constant::Fixed(Value::Exact(*value)),
            Scalar::Decimal(value) => Constant::Fixed(Value::Exact(value.unscaled.as_i128())),
            Scalar::Float(value) => Constant::Fixed(Value::Float(*value)),
            Scalar::Bytes(bytes) => Constant::Bytes(bytes.clone()),
        };
        let data_type = if *data_type == DataType::Float16 { &DataType::Float32 } else { data_type };
        self.typed(data_type.clone(), Operation::Constant(constant))
    }

    fn condition(&self, expr: &Expr) -> Checked {
        let condition = self.child(expr)?;
        match condition.class() {
            Class::Boolean | Class::Null => Ok(convert(condition, &DataType::Boolean)),
            _ => Err(error!(InvalidArgument, "in {}: {expr} is {}, not boolean", self.expr, condition.data_type)),
        }
    }

    fn junction(&self, junction: Junction, terms: &[Expr]) -> Checked {
        let terms = terms.iter().map(|term| self.condition(term)).collect::<Result<_>>()?;
        self.boolean(Operation::Junction(junction, terms))
    }

    fn compare(&self, comparison: Comparison, a: Arc<Typed>, b: Arc<Typed>) -> Checked {
        let (a, b) = (fit_literal(&a, &b), fit_literal(&b, &a));
        let common = self.compared_as(&a, std::slice::from_ref(&b))?;
        self.boolean(Operation::Compare(comparison, convert(a, &common), convert(b, &common)))
    }

    fn between(&self, value: &Expr, low: &Expr, high: &Expr) -> Checked {
        let value = self.child(value)?;
        let above = self.compare(Comparison::GreaterOrEqual, value.clone(), self.child(low)?)?;
        let below = self.compare(Comparison::LessOrEqual, value, self.child(high)?)?;
        self.boolean(Operation::Junction(Junction::And, vec![above, below]))
    }

    fn is_in(&self, value: &Expr, list: &[Expr]) -> Checked {
        let (value, list) = (self.child(value)?, list.iter().map(|item| self.child(item)).collect::<Result<Vec<_>>>()?);
        if list.is_empty() {
            return self.literal(&false.into());
        }
        let common = self.compared_as(&value, &list)?;
        let value = convert(value, &common);
        let equals = |item| self.boolean(Operation::Compare(Comparison::Equal, value.clone(), convert(item, &common)));
        self.boolean(Operation::Junction(Junction::Or, list.into_iter().map(equals).collect::<Result<_>>()?))
    }

    fn matches(&self, pattern: Pattern, text: &Expr, sought: &Expr) -> Checked {
        let (text, sought) = (self.child(text)?, self.child(sought)?);
        if ![&text, &sought].iter().all(|side| matches!(side.class(), Class::Bytes | Class::Null)) {
            return Err(self.mismatch(&text.data_type, &sought.data_type, "are not both strings"));
        }
        self.boolean(Operation::Match(pattern, convert(text, &DataType::Binary), convert(sought, &DataType::Binary)))
    }

    fn part(&self, part: Part, time: Arc<Typed>) -> Checked {
        let time = match &time.data_type {
            DataType::Date | DataType::Timestamp { .. } => time,
            DataType::Null => convert(time, &DataType::Date),
            other => return Err(error!(InvalidArgument, "in {}: {other} is not a date or a timestamp", self.expr)),
        };
        self.typed(if part == Part::Date { DataType::Date } else { DataType::Int32 }, Operation::Part(part, time))
    }

    fn if_else(&self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Checked {
        let (condition, then, otherwise) = (self.condition(condition)?, self.child(then)?, self.child(otherwise)?);
        let common = self.common(&then.data_type, &otherwise.data_type)?;
        self.typed(common.clone(), Operation::If(condition, convert(then, &common), convert(otherwise, &common)))
    }

    fn cast(&self, value: &Expr, to: &DataType) -> Checked {
        let value = self.child(value)?;
        if let (DataType::Timestamp { .. }, DataType::Date) = (&value.data_type, to) {
            return self.part(Part::Date, value);
        }
        let (from_class, to_class) = (self.usable(&value.data_type)?, self.usable(to)?);
        let is_numeric = to_class.is_number() && (from_class.is_number() || from_class == Class::Boolean);
        if *to == DataType::Float16 || !(is_numeric || from_class == Class::Null || value.data_type == *to) {
            return Err(error!(InvalidArgument, "in {}: {} cannot be cast to {to}", self.expr, value.data_type));
        }
        Ok(convert(value, to))
    }

    fn arithmetic(&self, operation: Arithmetic, a: &Expr, b: &Expr) -> Checked {
        let (a, b) = (self.child(a)?, self.child(b)?);
        if let Some(result) = types::date_result(operation, &a.data_type, &b.data_type) {
            return self.typed(result, Operation::Arithmetic(operation, a, b));
        }
        let (a, b) = (fit_literal(&a, &b), fit_literal(&b, &a));
        let is_quotient = |common: &DataType| {
            operation == Arithmetic::Divide && matches!(Class::of(common), Class::Integer | Class::Float)
        };
        let common = match &self.common(&a.data_type, &b.data_type)? {
            common if *common == DataType::Null || is_quotient(common) => DataType::Float64,
            common if Class::of(common).is_number() => common.clone(),
            _ => return Err(self.mismatch(&a.data_type, &b.data_type, "are not numbers")),
        };
        let is_decimal = Class::of(&common) == Class::Decimal;
        let [a, b] =
            [a, b].map(|side| if is_decimal && side.class() != Class::Null { side } else { convert(side, &common) });
        let result = if is_decimal { types::decimal_result(operation, &a.data_type, &b.data_type) } else { common };
        self.typed(result, Operation::Arithmetic(operation, a, b))
    }

    /// Times of different units compare as decimal seconds, which unlike the finer unit cannot overflow.
    fn compared_as(&self, value: &Typed, others: &[Arc<Typed>]) -> Result<DataType> {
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
                self.expr
            )),
            (Class::Opaque, _) => {
                Err(error!(InvalidArgument, "in {}: {data_type} can only be tested for null", self.expr))
            }
            (class, _) => Ok(class),
        }
    }

    fn mismatch(&self, a: &DataType, b: &DataType, problem: &str) -> Error {
        error!(InvalidArgument, "in {}: {a} and {b} {problem}", self.expr)
    }
}

pub(super) fn too_large() -> Error {
    error!(
        InvalidArgument,
        "an expression can be at most {EXPRESSION_LEVELS} levels deep, and have at most {EXPRESSION_PARTS} parts"
    )
}

/// Beside a decimal, an integer literal has only the digits that it needs, so that the result loses fewer.
fn fit_literal(value: &Arc<Typed>, other: &Typed) -> Arc<Typed> {
    let is_fitted = matches!(value.data_type, DataType::Int16 | DataType::Int32 | DataType::Int64);
    match value.source.node() {
        Node::Literal(Literal { value: Scalar::Integer(number), .. })
            if is_fitted && other.class() == Class::Decimal =>
        {
            let digits = number.unsigned_abs().checked_ilog10().unwrap_or(0) + 1;
            convert(value.clone(), &types::decimal(digits as i32, 0))
        }
        _ => value.clone(),
    }
}

/// The value as another type. A constant is converted now, unless that overflows, since no row may ever choose it.
fn convert(value: Arc<Typed>, to: &DataType) -> Arc<Typed> {
    if value.data_type == *to || value.class() == Class::Bytes {
        return value;
    }
    let folded = match &value.operation {
        _ if value.class() == Class::Null => Some(Value::Null),
        Operation::Constant(Constant::Fixed(constant)) => number::cast(*constant, &value.data_type, to),
        _ => None,
    };
    let source = value.source.clone().cast(to.clone());
    let operation = folded.map_or(Operation::Cast(value), |constant| Operation::Constant(Constant::Fixed(constant)));
    Arc::new(Typed { data_type: to.clone(), operation, source })
}
